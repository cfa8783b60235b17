"""The names that a notebook has without importing them, and the calls that its magics become."""

import re

from lineage_assets.frames.ends.connections import database_of, spark_session
from lineage_assets.frames.ends.databases import query_result
from lineage_assets.frames.ends.names import Database
from lineage_assets.frames.ends.unread import note_unread
from lineage_assets.frames.python.values import Class, Instance, Made, Native, Outside, Value, as_text
from lineage_assets.frames.run import Run
from lineage_assets.model.definition import Gap, GapKind

_RUNS_CODE = ("bash", "sh", "script", "scala", "r", "R", "perl", "ruby", "run")
_HARMLESS = re.compile(
    r"\s*(?:(?:\S*python\S*|\{sys.executable\}) -m )?(?:pip3?|uv|conda|mamba|apt|apt-get|git|jupyter"
    r"|nvidia-smi|ls|dir|pwd|cd|mkdir|echo|cat|head|tail|wc|du|df|which|date)\b(?:\"[^\"]*\"|'[^']*'|>=|[^;|&>\"'])*+"
)
"""Commands that install or look, with nothing chained to them and no output sent on."""
_SPARK = (None, "", "spark", "databricks")


def predefined(run: Run) -> dict[str, Value]:
    magics = _Magics(run)
    calls = {"run_cell_magic": Native(magics.cell), "run_line_magic": Native(magics.line)}
    return {
        "get_ipython": Native(lambda made: Instance(Class("shell", [], {}), calls)),
        "spark": magics.spark,
        "display": Outside("IPython.display.display"),
        "dbutils": Outside("settings.dbutils"),
    }


class _Magics:
    def __init__(self, run: Run) -> None:
        self._run = run
        self._database: Database | None = None
        self.spark = spark_session(run.machine)

    def line(self, made: Made) -> Value:
        name, rest = (as_text(made.get(n)) for n in range(2))
        if name == "sql" and len(rest.split()) == 1:
            self._database = database_of(self._run.machine.scope.names.get(rest, rest))
            return None
        return self._magic(name, made.get(1))

    def cell(self, made: Made) -> Value:
        if url := re.search(r"\w\S*://\S*", as_text(made.get(1))):
            self._database = database_of(url[0])
        return self._magic(as_text(made.get(0)), made.get(2))

    def _magic(self, name: str, text: Value) -> Value:
        run = self._run
        if name == "bigquery":
            return run.frame("pandas", query_result(run, text, Database("bigquery", "bigquery")).relation)
        if name == "sql" and self._database is None and run.ledger.default.dialect in _SPARK:
            return run.apply(run.machine.attribute(self.spark, "sql"), text)
        if name == "sql":
            return query_result(run, text, self._database or Database())
        line = run.tracer.spot().line
        if name == "invalid":
            message = "This cell is not valid Python, and was left out. Correct it."
            run.ledger.gaps.add(Gap(GapKind.UNPARSED, message, line=line))
        elif name in _RUNS_CODE:
            note_unread(run, f"%{name}")
        elif name in ("system", "sx") and not _HARMLESS.fullmatch(as_text(text)):
            note_unread(run, "this command")
        return Outside(f"%{name}")
