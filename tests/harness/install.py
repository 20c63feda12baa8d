"""A private copy of PostgreSQL with grasp installed, where the server's user can read it."""

import os
import pwd
import re
import shutil
import subprocess
import tempfile
from pathlib import Path

REPOSITORY = Path(__file__).resolve().parents[2]
# PostgreSQL refuses to run as root.
SERVER_USER = pwd.getpwnam("nobody") if os.geteuid() == 0 else None


def temporary_root() -> Path:
    """Memory, if it has room and may hold programs: some disks take half a minute to delete a cluster."""
    memory = Path("/dev/shm")
    if shutil.disk_usage(memory).free > 4 << 30 and not os.statvfs(memory).f_flag & os.ST_NOEXEC:
        return memory
    return Path("/tmp")


def server_folder(parent: Path | None = None) -> Path:
    """A new folder that only the server's user (and root) can enter."""
    folder = Path(tempfile.mkdtemp(prefix="grasp-", dir=parent or temporary_root()))
    if SERVER_USER:
        os.chown(folder, SERVER_USER.pw_uid, SERVER_USER.pw_gid)
    return folder


class Install:
    def __init__(self, pg_config: str | None = None) -> None:
        self.pg_config = pg_config or os.environ.get("PG_CONFIG", "pg_config")
        self.version = int(re.findall(r"\d+", self._setting("version"))[0])
        self.stage = REPOSITORY / f"build/stage/pg{self.version}"
        if not self.stage.is_dir():
            raise FileNotFoundError(f"{self.stage} is missing: run `make stage`")

        self.root = server_folder()
        self.bindir = self._relocated("bindir")
        self.pkglibdir = self._relocated("pkglibdir")
        self.extension_dir = self._relocated("sharedir") / "extension"
        self.library = self.pkglibdir / "grasp.so"
        self.runtime = self.pkglibdir / "grasp/libonnxruntime.so"
        self.model = self.extension_dir / "grasp/model"
        self.command = self.bindir / "grasp"
        subprocess.run(
            [REPOSITORY / "scripts/private-postgres.sh", self.stage, self.root],
            env={**os.environ, "PG_CONFIG": self.pg_config},
            check=True,
        )

    def remove(self) -> None:
        shutil.rmtree(self.root)

    def _setting(self, name: str) -> str:
        return subprocess.check_output([self.pg_config, f"--{name}"], text=True).strip()

    def _relocated(self, name: str) -> Path:
        return self.root / self._setting(name).lstrip("/")
