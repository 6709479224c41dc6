"""Our own modules as background processes, which yield to the server and end with it."""

import os
import subprocess
import sys

import psutil

from amoeboid.analysis.numerics import end_with
from amoeboid.location import PACKAGE

_PARENT = "AMOEBOID_PARENT_PID"


def start_module(module: str, *arguments: str, pipe: int = subprocess.DEVNULL) -> "subprocess.Popen[bytes]":
    """Run it in a new interpreter, where it calls `settle_in`. Forking a threaded server gives wrong sums and hangs."""
    path = os.pathsep.join(filter(None, [str(PACKAGE.parent), os.environ.get("PYTHONPATH")]))
    command = [sys.executable, "-P", "-m", module, *arguments]
    environment = {**os.environ, "PYTHONPATH": path, _PARENT: str(os.getpid())}
    # In a process group of its own, it is spared Ctrl+C and its traceback. Windows ignores `process_group`.
    flags = getattr(subprocess, "CREATE_NEW_PROCESS_GROUP", 0)
    return subprocess.Popen(command, stdin=pipe, stdout=pipe, env=environment, process_group=0, creationflags=flags)


def settle_in(niceness: int) -> None:
    end_with(int(os.environ[_PARENT]))
    if sys.platform == "win32":
        psutil.Process().nice(psutil.BELOW_NORMAL_PRIORITY_CLASS)
    else:
        os.nice(niceness)
