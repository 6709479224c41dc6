"""A server as a group would run it, in real processes on loopback: gunicorn, Redis and `amoeboid worker`."""

import contextlib
import os
import re
import shutil
import socket
import subprocess
import sys
import time
from pathlib import Path

import psutil
import requests

from amoeboid.version import VERSION
from amoeboid.workspace.configuration import Configuration
from amoeboid.workspace.home import Workspace

CHECKOUT = Path(__file__).parents[2]
NGINX = shutil.which("nginx") or shutil.which("nginx", path="/usr/sbin")


def wait_until(condition, seconds=240):
    """The condition's first true value. The first job may have kernels to compile, hence the patience."""
    deadline = time.monotonic() + seconds
    while not (value := condition()):
        if time.monotonic() > deadline:
            raise TimeoutError(f"still false after {seconds} s")
        time.sleep(0.03)
    return value


def free_port():
    with socket.create_server(("127.0.0.1", 0)) as listener:
        return listener.getsockname()[1]


def await_port(port):
    def listening():
        with socket.socket() as probe:
            return probe.connect_ex(("127.0.0.1", port)) == 0

    wait_until(listening)


def make_certificate(folder):
    """A self-signed certificate for loopback, and its key."""
    certificate, key = Path(folder, "certificate.pem"), Path(folder, "key.pem")
    command = "openssl req -x509 -newkey ec -pkeyopt ec_paramgen_curve:P-256 -nodes -days 1 -subj /CN=loopback -addext"
    files = ["-out", certificate, "-keyout", key]
    subprocess.run([*command.split(), "subjectAltName=IP:127.0.0.1", *files], check=True, capture_output=True)
    return certificate, key


class Deployment:
    """Keywords are fields of `Configuration`. Leaving the `with` block ends every process that was started.

    With `tls`, from `make_certificate`, the public address is that of `start_proxy`.
    """

    def __init__(self, folder, *, redis=False, prefix="/", tls=None, **settings):
        self.folder, self.home = Path(folder), Path(folder) / "home"
        self.log, self.full_disk = self.folder / "log", self.folder / "full-disk"
        self._listener = socket.create_server(("127.0.0.1", 0))
        self._web_port, self._redis_port, self._proxy_port = self._listener.getsockname()[1], free_port(), free_port()
        self._web_url = f"http://127.0.0.1:{self._web_port}{prefix}"
        self.tls, self.url = tls, f"https://127.0.0.1:{self._proxy_port}{prefix}" if tls else self._web_url
        if redis:
            settings["redis_url"] = f"redis://127.0.0.1:{self._redis_port}/0"
        settings["url"] = self.url
        self.workspace = Workspace(self.home, Configuration.of(settings))
        (self.home / f"compiled-{VERSION}").touch()  # no warm-up beside what is measured
        self._environment = {name: value for name, value in os.environ.items() if not name.startswith("AMOEBOID_")}
        self._environment |= {f"AMOEBOID_{name.upper()}": str(value) for name, value in settings.items()}
        self._environment |= {
            "AMOEBOID_HOME": str(self.home),
            "PYTHONPATH": str(Path(__file__).with_name("full_disk")),
            "FULL_DISK": str(self.full_disk),
        }
        if tls:  # to trust a mock provider
            self._environment["REQUESTS_CA_BUNDLE"] = str(tls[0])
        self._processes = []

    def __enter__(self):
        return self

    def __exit__(self, *_):
        for process in self._processes:
            self.end(process)
        self._listener.close()

    def start(self, *command, **options):
        with self.log.open("ab") as log:
            process = subprocess.Popen(command, cwd=CHECKOUT, env=self._environment, stdout=log, stderr=log, **options)
        self._processes.append(process)
        return process

    def end(self, process):
        """Kill it with all its descendants."""
        if process.poll() is None:
            family = psutil.Process(process.pid).children(recursive=True)
            process.kill()
            for member in family:
                with contextlib.suppress(psutil.NoSuchProcess):
                    member.kill()
        process.wait()

    def start_web(self, workers=1):
        descriptor = self._listener.fileno()
        flags = [f"--bind=fd://{descriptor}", f"--workers={workers}", "--no-control-socket"]
        process = self.start(sys.executable, "-m", "gunicorn", *flags, "app:server", pass_fds=[descriptor])
        self.await_web()
        return process

    def await_web(self):
        """The socket is ours and stays open, so a request waits there until a web worker is up."""
        requests.get(f"{self._web_url}health", timeout=240).raise_for_status()

    def start_waitress(self):
        self._listener.close()
        process = self.start(sys.executable, "-m", "amoeboid", "serve", f"--port={self._web_port}", "--no-browser")
        await_port(self._web_port)
        return process

    def start_proxy(self):
        """nginx, with the very block that the guide gives."""
        block = re.search(r"```nginx\n(.*?)```", (CHECKOUT / "docs/server.md").read_text("utf-8"), re.S)[1]
        spools = " ".join(f"{kind}_temp_path {kind};" for kind in ("client_body", "proxy", "fastcgi", "uwsgi", "scgi"))
        (self.folder / "nginx.conf").write_text(f"""
            daemon off; master_process off; pid nginx.pid; events {{}}
            http {{ access_log off; {spools}
                server {{
                    listen 127.0.0.1:{self._proxy_port} ssl;
                    ssl_certificate {self.tls[0]}; ssl_certificate_key {self.tls[1]};
                    {block.replace(":8050", f":{self._web_port}")}
                }}
            }}""")
        process = self.start(NGINX, "-p", self.folder, "-c", "nginx.conf", "-e", "stderr")
        await_port(self._proxy_port)
        return process

    def start_worker(self, core=None):
        held = () if core is None else ("taskset", "--cpu-list", str(core))
        return self.start(*held, sys.executable, "-m", "amoeboid", "worker")

    def start_redis(self):
        flags = ["--bind", "127.0.0.1", "--port", str(self._redis_port), "--save", "", "--dir", str(self.folder)]
        process = self.start("redis-server", *flags)
        await_port(self._redis_port)
        return process
