"""A throwaway PostgreSQL server."""

import subprocess

from deploy import postgres
from deploy.processes import free_port

__all__ = ["Postgres", "free_port"]

_STOP_WHEN_INPUT_ENDS = 'read _; kill -QUIT "$(head -n 1 "$0")"'


class Postgres(postgres.Postgres):
    """It keeps a query log, and ends with the test's process even if that is killed."""

    def __init__(self):
        super().__init__(settings={"fsync": "off", "shared_preload_libraries": "pg_stat_statements"})
        self._watcher = None

    def __enter__(self):
        command = ["sh", "-c", _STOP_WHEN_INPUT_ENDS, self.folder / "data" / "postmaster.pid"]
        self._watcher = subprocess.Popen(command, stdin=subprocess.PIPE, start_new_session=True)
        return super().__enter__()

    def __exit__(self, *_):
        try:
            super().__exit__()
        finally:
            self._watcher.kill()
            self._watcher.communicate()
