"""A long-running program, in a process group of its own."""

import os
import signal
import socket
import subprocess
from collections.abc import Mapping, Sequence
from contextlib import suppress
from pathlib import Path

LOOPBACK = "127.0.0.1"

# Kills the group when standard input closes, so that it ends with its starter even if that is killed.
_TETHERED = ["sh", "-c", 'exec 3<&0 </dev/null; (read _ <&3; kill -9 0) & exec "$@" 3<&-', "sh"]


class DeploymentError(Exception):
    """Says what did not start, and why."""


def free_port() -> int:
    return free_ports(1)[0]


def free_ports(count: int) -> list[int]:
    """All are held until the last is found, so that they differ."""
    probes = [socket.create_server((LOOPBACK, 0)) for _ in range(count)]
    ports = [probe.getsockname()[1] for probe in probes]
    for probe in probes:
        probe.close()
    return ports


def is_listening(port: int) -> bool:
    with socket.socket() as probe:
        return probe.connect_ex((LOOPBACK, port)) == 0


class Process:
    def __init__(self, command: Sequence[object], log: Path, folder: Path, env: Mapping[str, str]) -> None:
        self._command, self._log, self._folder, self._env = list(map(str, command)), log, folder, env
        self._child: subprocess.Popen[bytes] | None = None
        self._log_start = 0

    @property
    def pid(self) -> int | None:
        """None unless it has been started, and has been neither stopped nor killed."""
        return self._child.pid if self._child else None

    def start(self) -> None:
        self.kill()
        with self._log.open("ab") as log:
            self._log_start = log.tell()
            self._child = subprocess.Popen(
                [*_TETHERED, *self._command],
                stdin=subprocess.PIPE,
                stdout=log,
                stderr=log,
                cwd=self._folder,
                env=self._env,
                start_new_session=True,
            )

    def has_died(self) -> bool:
        """Whether it has ended by itself."""
        child = self._child
        return child is not None and child.poll() is not None and self._child is child

    def log(self, since_start: bool = False) -> str:
        data = self._log.read_bytes() if self._log.exists() else b""
        return data[self._log_start if since_start else 0 :].decode(errors="replace")

    def terminate(self) -> None:
        if self._child:
            _signal_group(self._child, signal.SIGTERM)

    def kill(self, patience: float = 0) -> None:
        """As a lost machine would: it and all its children, with no chance to clean up."""
        child, self._child = self._child, None
        if child:
            try:
                with suppress(subprocess.TimeoutExpired):
                    child.wait(patience)
            finally:
                _signal_group(child, signal.SIGKILL)
                child.communicate()


def _signal_group(leader: subprocess.Popen[bytes], number: int) -> None:
    with suppress(ProcessLookupError, PermissionError):  # macOS gives the second for a group of zombies.
        os.killpg(leader.pid, number)
