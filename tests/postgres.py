"""A throwaway Postgres server. Ask for `postgres_url`: an empty database of the test's own.

The server listens only on a socket in its own folder, so parallel test runs cannot collide.
"""

import contextlib
import itertools
import os
import shutil
import signal
import subprocess
import tempfile
from pathlib import Path

import pytest

PASSWORD = "not-on-the-command-line"
_numbers = itertools.count()


def find_programs():
    """Debian keeps the server's programs off the PATH."""
    debian = sorted(Path("/usr/lib/postgresql").glob("*/bin/initdb"), key=lambda path: float(path.parts[-3]))
    initdb = shutil.which("initdb") or (debian[-1] if debian else None)
    return Path(initdb).resolve().parent if initdb else None


class Server:
    def __init__(self, programs, folder):
        self.programs, self._folder = programs, folder
        self._user = "nobody" if os.geteuid() == 0 else None  # Postgres refuses to run as root
        self._url = f"postgresql://seedgate:{PASSWORD}@/postgres?host={folder}&port=5432"
        (folder / "password").write_text(PASSWORD)
        if self._user:
            shutil.chown(folder, self._user)
            shutil.chown(folder / "password", self._user)
        self._run(
            "initdb", "-U", "seedgate", "-A", "scram-sha-256", "--pwfile=password", "-E", "UTF8", "--no-locale", "-N"
        )

    def start(self):
        self._run("pg_ctl", "start", "-l", "log", "-o", f"-h '' -k {self._folder} -p 5432 -c fsync=off")

    def stop(self):
        self._run("pg_ctl", "stop", "-m", "fast")

    @contextlib.contextmanager
    def frozen(self):
        """Its processes stand still, while the kernel goes on accepting connections and data for them."""
        master = int((self._folder / "data" / "postmaster.pid").read_text().split()[0])
        os.kill(master, signal.SIGSTOP)
        children = subprocess.run(["pgrep", "-P", str(master)], capture_output=True, text=True).stdout.split()

        def send(number):
            for pid in (*map(int, children), master):
                with contextlib.suppress(ProcessLookupError):
                    os.kill(pid, number)

        send(signal.SIGSTOP)
        try:
            yield
        finally:
            send(signal.SIGCONT)

    def execute(self, statement):
        import psycopg

        with psycopg.connect(self._url, autocommit=True) as connection:
            connection.execute(statement)

    @contextlib.contextmanager
    def empty_schema(self):
        """Yields its address. To Seedgate it is an empty database, and it is much quicker to make."""
        name = f"test_{next(_numbers)}"
        self.execute(f"CREATE SCHEMA {name}")
        yield f"{self._url}&options=-csearch_path%3D{name}"
        self.execute(f"DROP SCHEMA {name} CASCADE")

    def _run(self, program, *arguments):
        command = [self.programs / program, *arguments, "-D", "data"]
        ended = subprocess.run(command, cwd=self._folder, user=self._user, capture_output=True, text=True)
        assert not ended.returncode, ended.stdout + ended.stderr


@pytest.fixture(scope="session")
def postgres_server():
    for module in ("psycopg", "procrastinate"):
        pytest.importorskip(module, reason="the Postgres tests need the `postgres` extra")
    if not (programs := find_programs()):
        pytest.skip("Postgres's programs (initdb, pg_ctl) were not found, so the Postgres tests did not run")
    # Not pytest's own folder: that is closed to other users, and may be too long a path for a socket.
    with tempfile.TemporaryDirectory(prefix="seedgate-pg-", dir="/tmp") as folder:
        server = Server(programs, Path(folder))
        server.start()
        yield server
        server.stop()


@pytest.fixture
def postgres_url(postgres_server, monkeypatch):
    monkeypatch.setenv("PATH", str(postgres_server.programs), prepend=os.pathsep)  # its own version of pg_dump
    with postgres_server.empty_schema() as url:
        yield url
