"""One Solr core or collection, through pysolr. Every answer is checked to be Solr's, and complete."""

from collections.abc import Iterable, Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from itertools import islice
from operator import itemgetter
from typing import Any, TypeVar

import msgspec
import pysolr

from enricher.config.solr import SolrSettings
from enricher.errors import UnavailableError
from enricher.solr.transport import Transport

Document = dict[str, Any]
Item = TypeVar("Item")

BATCH = 1000  # whole records in a request
ID_BATCH = 10_000  # bare ids in a request

_EVERY_REQUEST = {
    "wt": "json",
    "indent": "false",
    "omitHeader": "false",
    "echoParams": "none",
    "expandMacros": "false",  # `${x}` in an id is text
}
# Whatever defaults the library gave its search handler.
_PLAIN_SEARCH = {
    "defType": "lucene",
    "fq": "*:*",
    "group": "false",
    "facet": "false",
    "hl": "false",
    "spellcheck": "false",
    "shards.tolerant": "requireZkConnected",  # fail rather than leave out a shard
}


def batches(items: Iterable[Item], size: int) -> Iterator[list[Item]]:
    rest = iter(items)
    while batch := list(islice(rest, size)):
        yield batch


def one_ahead(answers: Iterator[Item]) -> Iterator[Item]:
    """Let Solr work on the next answer while the caller has this one."""
    answer = next(answers, None)
    reader = ThreadPoolExecutor(1)
    try:
        while answer is not None:
            following = reader.submit(next, answers, None)
            yield answer
            answer = following.result()
    finally:
        reader.shutdown(wait=False)


def among(key: str, ids: Sequence[str]) -> dict[str, str]:
    """The query for exactly these records, whatever characters their ids hold."""
    letters = "".join(ids)
    separator = next(chr(code) for code in range(0xE000, 0x110000) if chr(code) not in letters)
    return {
        "q": f"{{!terms f={key} separator=$between v=$wanted}}",
        "between": separator,
        "wanted": separator.join(ids),
    }


class Core:
    def __init__(self, url: str, settings: SolrSettings, key: str = "id") -> None:
        self.url = url
        self.key = key
        self._transport = Transport(url, settings)
        # An update that `_version_` forbids is skipped. By default it would end its batch half done.
        self._transport.params = _EVERY_REQUEST | {"failOnVersionConflicts": "false"}
        self._solr = pysolr.Solr(url, decoder=self, encoder=self, session=self._transport, always_commit=False)

    def encode(self, documents: list[Document]) -> str:
        """pysolr's encoder: its own takes several times as long."""
        return msgspec.json.encode(documents).decode()

    def decode(self, body: str | bytes) -> Document:
        """Also pysolr's decoder. pysolr itself would take `{}` for no hits, and a proxy's page for a good update."""
        try:
            answer: Document = msgspec.json.decode(body)
            header = answer["responseHeader"]
            whole = header["status"] == 0 and not header.get("partialResults") and not header.get("errors")
        except (ValueError, LookupError, TypeError):
            raise self._not_solr() from None
        if not whole:
            raise UnavailableError(f"Solr at {self.url} did only part of what was asked")
        return answer

    def search(self, q: str = "*:*", **parameters: Any) -> pysolr.Results:
        """One page. Use `.docs`: iterating over the result would fetch further pages."""
        results = self._solr.search(q, **_PLAIN_SEARCH | parameters)
        if "docs" not in results.raw_response.get("response", ()):
            raise self._not_solr()
        # In SolrCloud, a commit between the two phases of a search drops records from the page.
        if len(results.docs) < min(results.hits, parameters["rows"]) and "cursorMark" not in parameters:
            raise self._short()
        return results

    def count(self, q: str = "*:*", **parameters: Any) -> int:
        return int(self.search(q, rows=0, **parameters).hits)

    def matching(self, ids: Sequence[str], query: str) -> set[str]:
        """Those of the ids whose records match. Where all do, or none, a count tells without reading a record."""
        asked = among(self.key, ids) | {"fq": query}
        if (count := self.count(**asked)) in (0, len(ids)):
            return set(ids) if count else set()
        return {document[self.key] for document in self.search(**asked, fl=self.key, rows=len(ids)).docs}

    def versions(self, filters: Sequence[str]) -> Iterator[list[tuple[str, int]]]:
        """Pages of the id and `_version_` of all matching records."""
        query = {"q": "*:*", "fl": f"{self.key},_version_", "sort": f"{self.key} asc"}
        # By cursor, since `start` skips records when the result shrinks meanwhile.
        cursor, seen, totals = "*", 0, set()
        while (page := self.search(**query, fq=filters, rows=ID_BATCH, cursorMark=cursor)).nextCursorMark != cursor:
            if not (cursor := page.nextCursorMark):
                raise self._not_solr()
            seen += len(page.docs)
            totals.add(page.hits)
            try:
                yield list(map(itemgetter(self.key, "_version_"), page.docs))
            except KeyError as missing:
                raise UnavailableError(f"Solr at {self.url} sent a record without {missing}") from None
        if totals <= {page.hits} and seen < page.hits:
            raise self._short()

    def latest(self, ids: Sequence[str], fields: Sequence[str]) -> list[Document]:
        """The records as they are now, committed or not."""
        # With a lone `id`, the answer would have another shape.
        asked = {"id": [*ids, *ids[:1]], "fl": ",".join(fields)}
        answer = self.decode(self._transport.post(f"{self.url}/get", data=asked).content)
        documents: list[Document] = self._part(answer, "response")["docs"]
        return list({document[self.key]: document for document in documents}.values())

    def schema(self, topic: str, part: str, **parameters: str) -> Any:
        """One part of an answer of the Schema API."""
        answer = self.decode(self._transport.get(f"{self.url}/schema/{topic}", params=parameters).content)
        return self._part(answer, part)

    def add(self, documents: Iterable[Document]) -> None:
        """Replace whole records."""
        for batch in batches(documents, BATCH):
            self._update(batch)  # pysolr would look at every value, and copy every record

    def set_fields(self, documents: Iterable[Document]) -> None:
        """Change the given fields of those records that exist. None removes a field."""
        for batch in batches(documents, BATCH):
            changes = {name: "set" for document in batch for name in document if name != self.key}
            # `_version_` 1 means "must exist". Without it, the update of a deleted book would create a ghost.
            self.decode(self._solr.add([document | {"_version_": 1} for document in batch], fieldUpdates=changes))

    def delete(self, ids: Iterable[str]) -> None:
        # As JSON: pysolr deletes by XML, strips control characters from the ids, and so may hit another record.
        for batch in batches(ids, BATCH):
            self._update({"delete": batch})

    def commit(self) -> None:
        self.decode(self._solr.commit())

    def _update(self, commands: object) -> None:
        body, headers = msgspec.json.encode(commands), {"Content-Type": "application/json"}
        self.decode(self._transport.post(f"{self.url}/update", data=body, headers=headers).content)

    def _part(self, answer: Document, name: str) -> Any:
        if name not in answer:
            raise self._not_solr()
        return answer[name]

    def _short(self) -> UnavailableError:
        return UnavailableError(f"Solr at {self.url} sent fewer records than it found")

    def _not_solr(self) -> UnavailableError:
        return UnavailableError(f"The answer from {self.url} is not Solr's. Is a proxy or a sign-in page in between?")
