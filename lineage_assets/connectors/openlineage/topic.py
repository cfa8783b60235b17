"""Events in a Kafka topic. It joins no consumer group and commits nothing, so other readers never notice."""

import logging
import time
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager
from typing import Any

from lineage_assets.connectors.openlineage.files import Complain, values_in
from lineage_assets.model.errors import LineageError, MissingExtraError
from lineage_assets.model.text import decode_text

PATIENCE = 30.0
"""The seconds for which the brokers may stay silent."""

_LOG = logging.getLogger(__name__)
_LOG.addHandler(logging.NullHandler())


class Topic:
    def __init__(self, brokers: Sequence[str], name: str, settings: Mapping[str, str]) -> None:
        self._brokers, self._name, self._settings = ",".join(brokers), name, settings

    def ends(self) -> dict[int, int]:
        """The offset after the last message of each partition that holds any."""
        with self._consumer() as consumer:
            return self._ends(consumer)

    def read(self, complain: Complain) -> Iterator[tuple[str, object]]:
        """All that the topic held when the reading began."""
        with self._consumer() as consumer:
            from confluent_kafka import OFFSET_BEGINNING, KafkaError, KafkaException, TopicPartition

            ends, heard = self._ends(consumer), time.monotonic()
            consumer.assign([TopicPartition(self._name, number, OFFSET_BEGINNING) for number in ends])
            while ends:
                message = consumer.poll(1.0)
                if message is None:
                    if time.monotonic() - heard > PATIENCE:
                        raise LineageError(f"Kafka at {self._brokers} stopped answering")
                    continue
                number, error = message.partition(), message.error()
                if error and error.code() != KafkaError._PARTITION_EOF:
                    raise KafkaException(error)
                if not error and number in ends and message.value():
                    yield from _values(
                        message.value(), f"{self._name}[{number}]@{message.offset()}", complain
                    )
                if error or message.offset() + 1 >= ends.get(number, 0):
                    ends.pop(number, None)
                heard = time.monotonic()

    def _ends(self, consumer: Any) -> dict[int, int]:
        from confluent_kafka import TopicPartition

        # Asking for the topic by name would make some brokers create it.
        topic = consumer.list_topics(timeout=PATIENCE).topics.get(self._name)
        if topic is None or topic.error:
            raise LineageError(
                f"Kafka at {self._brokers} has no topic {self._name}, or does not let it be read"
            )
        marks = {
            number: consumer.get_watermark_offsets(TopicPartition(self._name, number), timeout=PATIENCE)
            for number in sorted(topic.partitions)
        }
        return {number: high for number, (low, high) in marks.items() if high > low}

    @contextmanager
    def _consumer(self) -> Iterator[Any]:
        try:
            from confluent_kafka import Consumer, KafkaException
        except ImportError:
            raise MissingExtraError("kafka", "Reading a Kafka topic") from None
        fixed = {"enable.auto.commit": False, "enable.partition.eof": True, "allow.auto.create.topics": False}
        usual = {"group.id": "lineage-assets", "auto.offset.reset": "earliest", "logger": _LOG}
        try:
            consumer = Consumer({**usual, **self._settings, **fixed, "bootstrap.servers": self._brokers})
            try:
                yield consumer
            finally:
                consumer.close()
        except KafkaException as error:
            raise LineageError(f"Kafka at {self._brokers} could not be read: {error.args[0].str()}") from None


def _values(data: bytes, place: str, complain: Complain) -> Iterator[tuple[str, object]]:
    try:
        text = decode_text(data)
    except ValueError:
        complain(place, "it is not JSON text")
    else:
        yield from values_in(text, lambda _: place, complain)
