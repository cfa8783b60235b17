"""Ways to move data that are recognized, but not read. Each is a gap."""

import re
from typing import TYPE_CHECKING

from lineage_assets.frames.ends.connections import makers
from lineage_assets.frames.python.values import Made, Value, as_text, listed
from lineage_assets.model.definition import Gap, GapKind

if TYPE_CHECKING:
    from lineage_assets.frames.run import Run

_ONLY_OF_ORM = ("add_all", "bulk_save_objects", "bulk_insert_mappings", "bulk_update_mappings")
_ORM_METHODS = ("add", "merge", "delete", "get", "scalars", *_ONLY_OF_ORM)
_SHELLS = ("subprocess.", "os.system", "os.popen")
_DATA_TOOLS = re.compile(
    r"(?:^|[\s;|&/])(?:psql|pg_dump|pg_restore|mysql|mysqldump|sqlite3|duckdb|sqlcmd|sqlplus|sqlldr|bcp|snowsql|bq"
    r"|gsutil|gcloud|aws|az|azcopy|hdfs|hive|beeline|spark-submit|spark-sql|sqoop|rclone|curl|wget)(?:\s|$)"
)


def unread_call(run: "Run", made: Made) -> Value:
    name, method = made.callee.name, made.callee.last
    if name.startswith(_SHELLS) and _DATA_TOOLS.search(" ".join(map(as_text, listed(made.get(0, "args"))))):
        note_unread(run, "this command", made)
    elif method in _ORM_METHODS:
        is_session = any(
            one.callee.name.startswith(("sqlalchemy.orm", "sqlmodel")) for one in makers(made.callee)
        )
        if is_session or method in _ONLY_OF_ORM or name.lower().endswith(("session.add", "session.merge")):
            note_unread(run, f"the ORM's {method}()", made)
    return NotImplemented


def note_unread(run: "Run", what: str, made: Made | None = None) -> None:
    sources = run.tracer.datasets(run.traces_in(made.args)) if made else ()
    message = f"What {what} does with the data is not read. Declare it in a mapping."
    run.ledger.gaps.add(Gap(GapKind.OPAQUE_CODE, message, line=run.tracer.spot().line, sources=sources))
