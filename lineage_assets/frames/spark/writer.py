"""`df.write`, `df.writeStream` and `df.writeTo`."""

from collections.abc import Mapping, Sequence

from lineage_assets.frames import relations
from lineage_assets.frames.columns.tables import is_name, renamed_in_order
from lineage_assets.frames.ends import access
from lineage_assets.frames.ends.connections import database_of, text_of
from lineage_assets.frames.ends.names import topic_ref
from lineage_assets.frames.python.values import Made, Outside, Unknown, Value
from lineage_assets.frames.spark.sources import FILE_FORMATS, Options, catalog_of
from lineage_assets.frames.values import Frame
from lineage_assets.model.definition import GapKind
from lineage_assets.sql.flow.relation import Relation
from lineage_assets.sql.flow.trace import GUESSED, Trace, stand_in

SETTERS = set(
    "bucketBy clusterBy foreach foreachBatch format mode option options outputMode partitionBy partitionedBy "
    "queryName sortBy tableProperty trigger using".split()
)
_CREATES = ("create", "createOrReplace", "replace")
_ADDS = ("append", "overwrite", "overwritePartitions")


class Writer(Options):
    kind = "pyspark.DataFrameWriter"

    def __init__(self, frame: Frame, options: Mapping[str, Value] | None = None) -> None:
        super().__init__(frame.run, options)
        self._frame = frame

    def traces(self) -> Sequence[Trace]:
        return self._frame.traces()

    def method(self, name: str, made: Made) -> Value:
        if name in SETTERS:
            return self.set(name, made)
        run, relation, first = self.run, self._frame.relation, made.get(0, "path", "name", "tableName", "url")
        self.set("options", made)
        mode = made.get(1 if name in FILE_FORMATS else 2) or self.options.get("mode")
        creates = name not in ("toTable", "start") and mode in (
            None,
            "overwrite",
            "error",
            "errorifexists",
            "ignore",
        )
        if name in ("saveAsTable", "toTable"):
            access.write_table(run, first, catalog_of(run), relation, creates)
        elif name in _CREATES or name in _ADDS:
            access.write_table(run, self.options.get("table"), catalog_of(run), relation, name in _CREATES)
        elif name == "insertInto":
            access.write_table(run, first, catalog_of(run), self._by_position(first), creates=False)
        elif name == "jdbc":
            access.write_table(run, made.get(1, "table"), database_of(first), relation, creates)
        elif name in FILE_FORMATS:
            access.write_file(run, first, relation, creates)
        elif name in ("save", "start"):
            self.options["path"] = first or self.options.get("path")
            self._save(relation, creates)
        else:
            return super().method(name, made)
        return Outside("pyspark.query")

    def _save(self, relation: Relation, creates: bool) -> None:
        run, options = self.run, self.options
        if "foreachbatch" in options:
            run.apply(options["foreachbatch"], self._frame, Unknown("batch_id"))
        elif self.format == "kafka":
            topic = topic_ref(text_of(options.get("topic")), text_of(options.get("kafka.bootstrap.servers")))
            access.write(run, topic, relation, creates=False)
        elif self.table is not None:
            access.write_table(run, self.table, self.database, relation, creates)
        elif self.format not in ("console", "noop"):
            access.write_file(run, options["path"], relation, creates)

    def _by_position(self, table: Value) -> Relation:
        """`insertInto` ignores the frame's names."""
        run, relation = self.run, self._frame.state
        ref = run.ledger.table(text_of(table), catalog_of(run)) if is_name(table) else None
        columns = run.ledger.columns_of(ref) if ref else None
        if columns and (relation.unlisted or len(columns) == len(relation.entries)):
            return renamed_in_order(run.tracer, relation, list(columns))
        message = "insertInto matches columns by position, and the table's are not known. Give its schema."
        gap = run.tracer.gap(GapKind.UNKNOWN_SCHEMA, message, relation.values)
        guessed = relations.mapped(self._frame.relation, lambda t: stand_in(t, t.fingerprint, GUESSED))
        return guessed.shaped([gap])
