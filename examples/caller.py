"""Sends one request over Kafka and prints its result: python3 examples/caller.py JSON

It needs `pip install confluent-kafka`, and reads BERTH_KAFKA_BROKERS and BERTH_CELL.
"""

import json
import os
import sys
import time
import uuid
from unicodedata import category

from confluent_kafka import Consumer, KafkaException, Producer, TopicPartition

TIMEOUT_SECONDS = 10
ATTEMPTS = 3


class Berth:
    def __init__(self, brokers: str, cell: str):
        self.cell = cell
        self.producer = Producer({"bootstrap.servers": brokers})
        self.consumer = Consumer(
            {
                "bootstrap.servers": brokers,
                # The library requires a group id, but this caller joins no group and commits no offsets.
                "group.id": f"{cell}.caller",
                "enable.auto.commit": False,
                # Skip the results of aborted transactions, which never took effect.
                "isolation.level": "read_committed",
            }
        )
        # The starting offsets are set before anything is sent, so no result can be missed.
        self.consumer.assign(self._end_offsets(f"{cell}.results"))

    def request(self, message: dict) -> dict:
        """Every attempt has the same id, so the request takes effect once."""
        message = {"id": str(uuid.uuid4()), **message}
        for _ in range(ATTEMPTS):
            self.producer.produce(f"{self.cell}.requests", json.dumps(message), key=message.get("workload"))
            self.producer.flush(TIMEOUT_SECONDS)
            if result := self._result_of(message):
                return result
        raise TimeoutError(f"no result for the id {message['id']}; the request may still take effect")

    def close(self) -> None:
        self.consumer.close()

    def _end_offsets(self, topic: str) -> list[TopicPartition]:
        metadata = self.consumer.list_topics(topic, TIMEOUT_SECONDS).topics[topic]
        if metadata.error:
            raise KafkaException(metadata.error)
        ends = [TopicPartition(topic, number) for number in metadata.partitions]
        for end in ends:
            _, end.offset = self.consumer.get_watermark_offsets(end, TIMEOUT_SECONDS)
        return ends

    def _result_of(self, message: dict) -> dict | None:
        deadline = time.monotonic() + TIMEOUT_SECONDS
        while time.monotonic() < deadline:
            record = self.consumer.poll(1)
            if record is None or record.error():
                continue
            result = json.loads(record.value())
            # An id is unique only within its workload. A notification has the same id, but no position.
            if "position" in result and all(result.get(key) == message.get(key) for key in ("id", "workload")):
                return result
        return None


def is_name(value: object) -> bool:
    return isinstance(value, str) and 0 < len(value) <= 255 and all(category(each) != "Cc" for each in value)


def main() -> int:
    if len(sys.argv) != 2:
        sys.exit(__doc__)
    request = json.loads(sys.argv[1])
    if not isinstance(request, dict):
        sys.exit("the request must be one JSON object")
    if not all(is_name(request[key]) for key in ("id", "workload") if key in request):
        sys.exit("id and workload must be text of 1 to 255 characters, as the result is found by them")
    berth = Berth(os.environ.get("BERTH_KAFKA_BROKERS", "127.0.0.1:9092"), os.environ.get("BERTH_CELL", "berth"))
    try:
        result = berth.request(request)
    finally:
        berth.close()
    print(json.dumps(result))
    return int(result["status"] in ("refused", "invalid"))


if __name__ == "__main__":
    try:
        sys.exit(main())
    except (KafkaException, TimeoutError, json.JSONDecodeError) as error:
        sys.exit(f"{type(error).__name__}: {error}")
