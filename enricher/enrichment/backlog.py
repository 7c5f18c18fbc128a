"""The books that await fetching."""

from collections.abc import Iterator, Mapping
from itertools import islice
from typing import IO

import msgspec

from enricher import metrics

BATCH = 1000


class Backlog:
    """Ids with their stamps. They wait in a temporary file, so that memory does not grow with their number."""

    def __init__(self, file: IO[bytes]) -> None:
        self._file = file
        self.count = 0

    def add(self, stamps: Mapping[str, str]) -> None:
        self._file.write(msgspec.json.Encoder().encode_lines(stamps.items()))
        self.count += len(stamps)

    def batches(self) -> Iterator[dict[str, str]]:
        self._file.seek(0)
        metrics.backlog.set(self.count)
        decoder = msgspec.json.Decoder(tuple[str, str])
        while lines := b"".join(islice(self._file, BATCH)):
            yield dict(decoder.decode_lines(lines))

    def done(self, count: int) -> None:
        self.count -= count
        metrics.backlog.set(self.count)
