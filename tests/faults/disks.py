"""Ways to run out of disk."""

import errno
import shutil
import subprocess
from contextlib import contextmanager

import psycopg


class SmallDisk:
    def __init__(self, folder):
        self.folder = folder

    @contextmanager
    def full(self, spare=0):
        """`spare` bytes stay free."""
        filler = self.folder / "filler"
        try:
            with filler.open("wb", buffering=0) as file:
                try:
                    while True:
                        file.write(bytes(2**20))
                except OSError as error:
                    if error.errno != errno.ENOSPC:
                        raise
                file.truncate(file.tell() - spare)
            yield
        finally:
            filler.unlink()


class RefusingDisk:
    """Stands in for a tmpfs: a trigger gives the same error. A file-size limit would crash PostgreSQL."""

    def __init__(self, url):
        self._url = url

    @contextmanager
    def full(self):
        with psycopg.connect(self._url, autocommit=True) as admin:
            admin.execute(
                "CREATE FUNCTION refuse() RETURNS trigger LANGUAGE plpgsql AS 'BEGIN RAISE disk_full; END';"
                "CREATE TRIGGER refuse BEFORE INSERT ON lineage_now_edges EXECUTE FUNCTION refuse()"
            )
            yield
            admin.execute("DROP FUNCTION refuse CASCADE")


@contextmanager
def small_disk(folder, megabytes):
    """A tmpfs on the new `folder`, or None where mounting is not allowed."""
    folder.mkdir()
    mount = ["mount", "-t", "tmpfs", "-o", f"size={megabytes}m,mode=777", "tmpfs", folder]
    if not shutil.which("mount") or subprocess.run(mount, capture_output=True, check=False).returncode:
        yield None
        return
    try:
        yield SmallDisk(folder)
    finally:
        subprocess.run(["umount", "--lazy", folder], check=True)
