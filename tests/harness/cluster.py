"""One throwaway server, reachable only through a socket in its own folder."""

import os
import re
import subprocess
from pathlib import Path
from typing import Any

import psycopg
from psycopg.conninfo import make_conninfo

from .install import SERVER_USER, Install, server_folder

CRASH = re.compile(r"^.*(was terminated by signal|terminating any other active|PANIC: ).*$", re.MULTILINE)
SETTINGS = {
    "listen_addresses": "",
    "fsync": "off",
    "shared_buffers": "32MB",
    "max_prepared_transactions": "4",
    "max_locks_per_transaction": "512",
    "timezone": "UTC",
}


def clean_environment() -> dict[str, str]:
    """Ours, less what would point a program at another server or model, or change its errors."""
    return {k: v for k, v in os.environ.items() if not k.startswith(("PG", "GRASP_", "RUST_BACKTRACE"))}


class Cluster:
    def __init__(self, install: Install) -> None:
        self.install = install
        self.version = install.version
        self.port = 5432
        #: Holds the socket. Put here the files that the server must read.
        self.folder = server_folder(install.root)
        self.data = self.folder / "data"
        self.log = self.folder / "server.log"
        self._checked_log = 0

    def initdb(self) -> None:
        options = [
            "--no-sync",
            "--data-checksums",
            "--auth=trust",
            "--username=postgres",
            "--encoding=UTF8",
            "--locale=C.UTF-8",
        ]
        self.run_as_server("initdb", *options, self.data)

    def configure(self, **settings: object) -> None:
        """Adds to postgresql.conf; it takes effect on the next start."""
        self.port = int(str(settings.get("port", self.port)))
        with (self.data / "postgresql.conf").open("a") as file:
            file.writelines(f"{name} = '{value}'\n" for name, value in settings.items())

    def start(self, **settings: object) -> None:
        self.configure(**{**SETTINGS, "unix_socket_directories": self.folder, **settings})
        self.run_as_server("pg_ctl", "start", "--wait", "--pgdata", self.data, "--log", self.log)

    def stop(self) -> None:
        if (self.data / "postmaster.pid").exists():
            self.run_as_server("pg_ctl", "stop", "--wait", "--mode=fast", "--pgdata", self.data)

    def dsn(self, dbname: str = "postgres", user: str = "postgres") -> str:
        return make_conninfo(host=str(self.folder), port=self.port, dbname=dbname, user=user)

    def environment(self, dbname: str = "postgres", user: str = "postgres") -> dict[str, str]:
        """An environment in which libpq's clients connect to this server."""
        libpq = {"PGHOST": str(self.folder), "PGPORT": str(self.port), "PGDATABASE": dbname, "PGUSER": user}
        path = f"{self.install.bindir}{os.pathsep}{os.environ['PATH']}"
        return {**clean_environment(), **libpq, "PATH": path}

    def connect(self, dbname: str = "postgres", user: str = "postgres", **options: Any) -> psycopg.Connection:
        return psycopg.connect(self.dsn(dbname, user), **{"autocommit": True, **options})

    def run(
        self,
        program: str,
        *arguments: object,
        dbname: str = "postgres",
        user: str = "postgres",
        **options: Any,
    ) -> subprocess.CompletedProcess[str]:
        """Runs psql, pg_dump or the like against this server. Raises on failure unless check=False."""
        return self._run([program, *arguments], env=self.environment(dbname, user), **options)

    def run_as_server(self, program: str, *arguments: object) -> subprocess.CompletedProcess[str]:
        identity: dict[str, Any] = {}
        if SERVER_USER:
            identity = {"user": SERVER_USER.pw_uid, "group": SERVER_USER.pw_gid, "extra_groups": []}
        return self._run([program, *arguments], env=self.environment(), cwd=self.folder, **identity)

    def _run(
        self, command: list[object], check: bool = True, **options: Any
    ) -> subprocess.CompletedProcess[str]:
        defaults: dict[str, Any] = {"stdout": subprocess.PIPE, "stderr": subprocess.PIPE, "timeout": 300}
        result = subprocess.run(list(map(str, command)), text=True, **defaults | options)
        if check and result.returncode != 0:
            raise RuntimeError(f"{command} failed:\n{result.stdout}{result.stderr}{self.log_text()[-2000:]}")
        return result

    def write_file(self, name: str, content: str | bytes) -> Path:
        """Writes a file that belongs to the server's user, with mode 0600."""
        path = self.folder / name
        path.write_bytes(content.encode() if isinstance(content, str) else content)
        path.chmod(0o600)
        if SERVER_USER:
            os.chown(path, SERVER_USER.pw_uid, SERVER_USER.pw_gid)
        return path

    def log_text(self) -> str:
        return self.log.read_text(errors="replace") if self.log.exists() else ""

    def new_crashes(self) -> list[str]:
        """The log's lines about crashed backends since the last call."""
        text = self.log_text()
        start, self._checked_log = self._checked_log, len(text)
        return [match.group() for match in CRASH.finditer(text, start)]
