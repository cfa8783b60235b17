"""A PostgreSQL server on loopback, from Debian's or conda-forge's programs."""

import os
import pwd
import shlex
import shutil
import subprocess
import tempfile
import uuid
from collections.abc import Mapping
from pathlib import Path
from typing import Self

import psycopg
from psycopg import sql

from deploy.processes import LOOPBACK, DeploymentError, free_port

__all__ = ["Postgres", "free_port"]


class Postgres:
    def __init__(self, folder: Path | None = None, settings: Mapping[str, object] | None = None) -> None:
        """Without a `folder`, the data lasts only as long as the `with` block."""
        self.port = free_port()
        self._programs, self._user = _programs(), _user()
        self._is_kept = folder is not None
        self.folder = self._reachable(folder.absolute()) if folder else self._new_folder(None)
        self._settings = {"port": self.port, "listen_addresses": LOOPBACK, "unix_socket_directories": ""}
        self._settings |= settings or {}

    def __enter__(self) -> Self:
        try:
            if not (self.folder / "data" / "PG_VERSION").exists():
                self._run("initdb", "--auth=trust", "--username=postgres", "--encoding=UTF8", "--no-sync")
            self._shut_down()  # One whose starter was killed.
            self.start()
        except BaseException:
            self.__exit__()
            raise
        return self

    def __exit__(self, *_: object) -> None:
        self._shut_down()
        if not self._is_kept:
            shutil.rmtree(self.folder)

    def start(self) -> None:
        options = shlex.join(f"--{name}={value}" for name, value in self._settings.items())
        self._run("pg_ctl", "start", "--timeout=300", "-l", str(self.folder / "log"), "-o", options)

    def stop(self) -> None:
        """As a crash would: the next start has to recover."""
        self._run("pg_ctl", "stop", "--timeout=300", "--mode=immediate")

    def new_database(self) -> str:
        return self.database(f"db_{uuid.uuid4().hex[:8]}")

    def database(self, name: str) -> str:
        """Its URL. It is created if it is missing."""
        with psycopg.connect(self.url("postgres"), autocommit=True) as connection:
            if not connection.execute("SELECT 1 FROM pg_database WHERE datname = %s", [name]).fetchone():
                connection.execute(sql.SQL("CREATE DATABASE {}").format(sql.Identifier(name)))
        return self.url(name)

    def url(self, database: str) -> str:
        return f"postgresql://postgres@{LOOPBACK}:{self.port}/{database}"

    def _shut_down(self) -> None:
        if (self.folder / "data" / "postmaster.pid").exists():
            self._run("pg_ctl", "stop", f"--mode={'fast' if self._is_kept else 'immediate'}", check=False)

    def _reachable(self, folder: Path) -> Path:
        """Where the server's user cannot go, as under /root, the folder is a link to one where it can."""
        folder.mkdir(parents=True, exist_ok=True)
        if self._user:
            shutil.chown(folder, self._user)
            if subprocess.run(["test", "-w", folder.resolve()], user=self._user, check=False).returncode:
                folder.rmdir()
                folder.symlink_to(self._new_folder("/var/tmp"))
        return folder.resolve()

    def _new_folder(self, parent: str | None) -> Path:
        folder = Path(tempfile.mkdtemp(prefix="lineage-postgres-", dir=parent))
        if self._user:
            shutil.chown(folder, self._user)
        return folder

    def _run(self, program: str, *args: str, check: bool = True) -> None:
        command = [str(self._programs / program), "-D", str(self.folder / "data"), *args]
        try:
            done = subprocess.run(
                command,
                user=self._user,
                cwd=self.folder,
                stdin=subprocess.DEVNULL,
                capture_output=True,
                text=True,
                start_new_session=True,
                check=False,
            )
        except PermissionError:
            raise DeploymentError(
                f"PostgreSQL does not run as root, and the user {self._user} cannot run {command[0]}. "
                "Install it in a folder that all may read."
            ) from None
        if check and done.returncode:
            log = self.folder / "log"
            told = log.read_text(errors="replace")[-2000:] if log.exists() else ""
            raise DeploymentError(f"{program} failed: {done.stderr.strip()}\n{told}")


def _programs() -> Path:
    """Debian keeps them off the PATH."""
    if found := shutil.which("initdb"):
        return Path(found).resolve().parent
    if debian := list(Path("/usr/lib/postgresql").glob("*/bin/initdb")):
        return max(debian, key=lambda path: float(path.parts[-3])).parent
    raise DeploymentError("PostgreSQL is not installed. Install `postgresql`, from Debian or conda-forge.")


def _user() -> str | None:
    """The server refuses to run as root, and conda-forge's package brings no user."""
    if os.geteuid() != 0:
        return None
    return "postgres" if any(user.pw_name == "postgres" for user in pwd.getpwall()) else "nobody"
