"""Real processes for the tests, each on a free loopback port."""

import os
import shutil
import socket
import subprocess
import sys
import tempfile
import time
from contextlib import contextmanager
from pathlib import Path

import requests

MANAGE = [sys.executable, str(Path(__file__).parents[2] / "manage.py")]


def free_port():
    with socket.create_server(("127.0.0.1", 0)) as listener:
        return listener.getsockname()[1]


def eventually(check, seconds=300):
    deadline = time.monotonic() + seconds
    while not (result := check()):
        assert time.monotonic() < deadline, "gave up waiting"
        time.sleep(0.3)
    return result


class Product:
    """`sitemonitor serve`, with its web server and Celery worker."""

    def __init__(self, folder, **env):
        self.port = free_port()
        self.url = f"http://127.0.0.1:{self.port}"
        self.env = {
            **os.environ,
            "SITEMONITOR_DATA": str(folder),
            "DJANGO_SETTINGS_MODULE": "sitemonitor.settings",
            **env,
        }
        self.log = Path(f"{folder}.log")
        self.session = requests.Session()
        self.session.trust_env = False

    def __enter__(self):
        with self.log.open("w") as log:
            command = [*MANAGE, "serve", "--port", str(self.port)]
            self.process = subprocess.Popen(command, env=self.env, stdout=log, stderr=log)
        eventually(lambda: self.process.poll() is not None or "is running" in self.log.read_text())
        assert self.process.poll() is None, self.log.read_text()
        assert self.session.get(f"{self.url}/healthz").status_code == 200
        return self

    def __exit__(self, *_):
        self.process.terminate()
        self.process.wait(30)
        print(self.log.read_text())

    def run(self, *arguments):
        return subprocess.run([*MANAGE, *arguments], env=self.env, capture_output=True, text=True, check=True).stdout

    def sign_in_by_token(self):
        self.run("createsuperuser", "--noinput", "--username", "root", "--email", "root@example.org")
        self.use_token(self.run("drf_create_token", "root").split()[2])

    def use_token(self, key):
        self.session.headers["Authorization"] = f"Token {key}"

    def call(self, method, path, **options):
        reply = self.session.request(method, f"{self.url}/api/v1/{path}", **options)
        assert reply.ok, reply.text
        return reply.json()

    def finished(self, recording):
        def ended():
            row = self.call("GET", f"recordings/{recording['id']}/")
            return row["status"] not in ("queued", "running") and row

        return eventually(ended)


def postgres_programs():
    found = sorted(Path("/usr/lib/postgresql").glob("*/bin/initdb")) or [shutil.which("initdb")]
    return found[-1] and Path(found[-1]).resolve().parent


@contextmanager
def postgres(programs):
    user = "postgres" if os.geteuid() == 0 else None  # It refuses to run as root.
    with tempfile.TemporaryDirectory() as folder:
        if user:
            shutil.chown(folder, user)

        def run(program, *arguments):
            subprocess.run(
                [f"{programs}/{program}", "-D", f"{folder}/db", *arguments], user=user, cwd=folder, check=True
            )

        port = free_port()
        run("initdb", "--no-sync", "--auth=trust", "--username=test", "--encoding=UTF8")
        run("pg_ctl", "-l", f"{folder}/log", "-o", f"-F -h 127.0.0.1 -p {port} -k {folder}", "start")
        try:
            yield f"postgres://test@127.0.0.1:{port}/postgres"
        finally:
            run("pg_ctl", "-m", "immediate", "stop")


@contextmanager
def redis(program):
    port = free_port()
    with subprocess.Popen([program, "--bind", "127.0.0.1", "--port", str(port), "--save", ""]) as server:
        try:
            yield f"redis://127.0.0.1:{port}/0"
        finally:
            server.terminate()
