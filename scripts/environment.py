"""Makes .venv match a file of pinned requirements, on any system: `python scripts/environment.py requirements.lock`.

It must start under whichever Python is at hand, if only to say that this one is too old.
"""

import os
import shutil
import signal
import subprocess
import sys
from pathlib import Path

CHECKOUT = Path(__file__).resolve().parents[1]
VENV = CHECKOUT / ".venv"
PROGRAMS = VENV / ("Scripts" if os.name == "nt" else "bin")
PYTHON = PROGRAMS / ("python.exe" if os.name == "nt" else "python")


def set_up(requirements):
    os.chdir(CHECKOUT)
    stamp = VENV / f"{requirements}.installed"
    wanted = Path(requirements).read_bytes() + Path("pyproject.toml").read_bytes()
    if PYTHON.exists() and stamp.exists() and stamp.read_bytes() == wanted:
        return
    print("Installing the dependencies into .venv. This takes a minute or two, once.", flush=True)
    if not (PYTHON.exists() and shutil.which("pip", path=PROGRAMS)):  # also after an attempt that failed half way
        if sys.version_info < (3, 11):  # noqa: UP036
            sys.exit(f"amoeboid needs Python 3.11 or newer, and {sys.executable} is {sys.version.split()[0]}.")
        _step(sys.executable, "-m", "venv", VENV)
    _step(PYTHON, "-m", "pip", "install", "--quiet", "--requirement", requirements, "--editable", ".")
    stamp.write_bytes(wanted)


def run_module(*arguments):
    """Hand over to a module in .venv."""
    os.environ["PATH"] = os.pathsep.join([str(PROGRAMS), os.environ.get("PATH", "")])
    command = [str(PYTHON), "-m", *arguments]
    if os.name != "nt":
        os.execv(PYTHON, command)
    # There, `exec` would give the prompt back at once. Ctrl+C reaches both processes, and is for the new one.
    signal.signal(signal.SIGINT, lambda *_: None)
    sys.exit(subprocess.call(command))


def _step(*command):
    if subprocess.call(command):
        sys.exit("The installation failed, for the reason above. Run this again once that is mended.")


if __name__ == "__main__":
    set_up(sys.argv[1])
