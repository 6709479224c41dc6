"""The set-up behind the README's commands, with a pip and an amoeboid that only say how they were called."""

import shutil
import subprocess
import sys
from pathlib import Path

import pytest

FAKE_PIP = """
import pathlib, sys
print("pip", *sys.argv[1:])
sys.exit(pathlib.Path("offline").exists())
"""


@pytest.fixture
def checkout(tmp_path):
    """`python -m` looks in the checkout first."""
    folder = tmp_path / "my clone"
    shutil.copytree(Path(__file__).parents[1] / "scripts", folder / "scripts")
    (folder / "pip.py").write_text(FAKE_PIP)
    (folder / "amoeboid.py").write_text("import sys; print(sys.prefix, sys.argv[1:]); sys.exit(7)")
    for name in ("requirements.txt", "pyproject.toml"):
        (folder / name).touch()
    return folder


def test_start_installs_once_and_again_after_a_failure_or_a_change(checkout):
    def start():
        command = [sys.executable, checkout / "scripts" / "start", "--home", "my data"]
        ended = subprocess.run(command, cwd=checkout.parent, capture_output=True, text=True)
        return ended.returncode, "pip install" in ended.stdout, ended.stdout.splitlines()[-1]

    (checkout / "offline").touch()
    assert start()[:2] == (1, True)
    (checkout / "offline").unlink()
    said = f"{checkout / '.venv'} ['--home', 'my data']"
    assert [start(), start()] == [(7, True, said), (7, False, said)]
    (checkout / "requirements.txt").write_text("numpy")
    assert start() == (7, True, said)
