"""The lineage of Kafka Connect's connectors. Sources come first: they tell the sinks what a topic holds."""

from collections.abc import Iterator, Mapping
from dataclasses import replace

from lineage_assets.connectors.kafka.configs import Connector, UntracedError, pattern_of
from lineage_assets.connectors.kafka.options import Connection
from lineage_assets.connectors.kafka.producers import Surroundings, producer_of
from lineage_assets.connectors.kafka.sinks import sink_of
from lineage_assets.connectors.kafka.topics import Topic, as_columns, fitted
from lineage_assets.connectors.kafka.transforms import transformed
from lineage_assets.connectors.kafka.values import Value, definition_of
from lineage_assets.model.catalog import Catalog
from lineage_assets.model.dataset import Dataset, DatasetKind, Job
from lineage_assets.model.definition import Definition, Edge, Gap, GapKind, Subtype
from lineage_assets.model.errors import LineageError
from lineage_assets.model.lineage import Lineage
from lineage_assets.model.names import ColumnRef, DatasetRef, is_location
from lineage_assets.model.record import UNKNOWN, merged
from lineage_assets.model.variants import unite


def is_sink(connector: Connector) -> bool:
    settings = connector.settings
    return bool(settings.raw("topics", "topics.regex")) and "Source" not in connector.class_name


class Cluster:
    def __init__(
        self,
        namespace: str,
        declared: Mapping[str, Topic],
        broken: Mapping[str, str],
        connections: Mapping[str, Connection],
        known: Catalog,
    ) -> None:
        """`broken` says, for each topic whose schema could not be read, where that schema is."""
        self._namespace, self._declared, self._broken = namespace, declared, broken
        self._connections, self._known = connections, known
        self._topics = dict(declared)

    def lineage(self, connector: Connector) -> Lineage:
        found: list[Definition] = []
        try:
            found.extend(self._consumed(connector) if is_sink(connector) else self._produced(connector))
        except UntracedError as error:
            found.append(_untraced(connector, Gap(error.kind, str(error))))
        by_target: dict[DatasetRef | None, list[Definition]] = {}
        for definition in found:
            by_target.setdefault(definition.dataset, []).append(definition)
        named = dict.fromkeys(ref for d in found for ref in (d.dataset, *d.inputs) if ref)
        return Lineage(
            tuple(unite(group) if len(group) > 1 else group[0] for group in by_target.values()),
            tuple(dataset for ref in named if (dataset := self._described(ref, ref in by_target))),
            (Job(connector.name, "kafka-connect", properties=(("class", connector.class_name),)),),
        )

    def _described(self, ref: DatasetRef, written: bool) -> Dataset | None:
        if ref.namespace != self._namespace:
            return Dataset(ref, DatasetKind.FILE) if is_location(ref) else None
        declared = self._declared.get(ref.name)
        if written and not (declared and declared.value):
            return self._topic(ref.name).dataset()
        return Topic(ref).dataset()

    def _topic(self, name: str) -> Topic:
        if name in self._broken:
            raise LineageError(f"the schema of topic {name} cannot be read; mend {self._broken[name]}")
        return self._topics.get(name) or Topic(DatasetRef(name, self._namespace))

    def _stated(self, connector: Connector) -> Connection:
        return self._connections.get(connector.name) or Connection()

    def _produced(self, connector: Connector) -> Iterator[Definition]:
        settings = connector.settings
        if (producer := producer_of(connector.class_name)) is None:
            name = settings.fixed("kafka.topic", "topic")
            yield _untraced(connector, _unknown_class(connector), self._topic(name).ref if name else None)
            return
        for made in producer(settings, Surroundings(self._stated(connector), self._known, self._declared)):
            if isinstance(made, Gap):
                yield _untraced(connector, made)
            elif record := transformed(made, settings):
                topic = self._topic(record.topic)
                declared = self._declared.get(record.topic)
                value = fitted(record.value, declared.value if declared else None)
                if not (declared and declared.value):
                    shape = UNKNOWN if record.opaque else value.shape
                    shape = merged([topic.value, shape]) if topic.value else shape
                    self._topics[record.topic] = replace(topic, value=shape)
                yield replace(definition_of(connector, record, topic.ref, as_columns(value)), creates=True)

    def _consumed(self, connector: Connector) -> Iterator[Definition]:
        settings = connector.settings
        names = settings.listed("topics")
        if regex := settings.text("topics.regex"):
            names = sorted(filter(pattern_of(regex).fullmatch, {*self._topics, *self._broken}))
            if not names:
                message = "No known topic matches its `topics.regex`. Add their schemas, or `registry`."
                yield _untraced(connector, Gap(GapKind.UNKNOWN_SCHEMA, message))
        sink = sink_of(connector.class_name)
        for topic in map(self._topic, names):
            try:
                if sink is None:
                    raise UntracedError(_unknown_class(connector).message)
                if record := transformed(topic.record(), settings):
                    if record.value.members is None:
                        value = record.value
                        whole = Value(members={}, rest=ColumnRef(topic.ref))
                        record = replace(record, value=replace(whole, edges=value.edges))
                    yield definition_of(connector, record, *sink(record, settings, self._stated(connector)))
            except UntracedError as error:
                yield _untraced(connector, Gap(error.kind, str(error), sources=(topic.ref,)))


def _unknown_class(connector: Connector) -> Gap:
    message = f"The connector class {connector.class_name} is not known. Write a mapping contract."
    return Gap(GapKind.UNSUPPORTED, message)


def _untraced(connector: Connector, gap: Gap, target: DatasetRef | None = None) -> Definition:
    line = connector.line
    edges = tuple(Edge(ColumnRef(ref), None, Subtype.TRANSFORMATION, line=line) for ref in gap.sources)
    gaps = (replace(gap, line=line),)
    return Definition(target, connector.name, edges=edges, gaps=gaps, file=connector.file, line=line)
