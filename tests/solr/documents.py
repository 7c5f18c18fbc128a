from datetime import UTC, datetime

from enricher.book import Book
from enricher.solr.proposals import ProposalFields, Proposed

ODD_IDS = [
    "plain",
    "(DE-627)12 34",
    "a,b",
    "a",
    "doi:10.1007/978-3#x?y=z&w+%20",
    'say "no"',
    "back\\slash",
    "ends in\\",
    "${rows}",
    "{!lucene}*:*",
    " padded ",
    "tab\tand\nline\r",
    "a\x01",
    "Größe 書 😀",
    "private\ue000use",
    "007",
    "shard!key",
]


def ebook(book_id, **parts):
    return Book(book_id, electronic=True, title="Optik für Ingenieure", **parts)


def put(solr, *documents, core="biblio"):
    solr.core(core).add(documents)
    solr.core(core).commit()


def hits(solr, query="*:*", core="biblio", **parameters):
    return sorted(document["id"] for document in solr.core(core).search(query, rows=1000, **parameters).docs)


def proposals(book_id, status="pending", subjects=("Optik", "Laser")):
    targets = {
        "subjects": Proposed(subjects, [f"gnd:{name}" for name in subjects], [0.9, 0.25][: len(subjects)]),
        "classes": Proposed(["530.10 Physik"], ["530.10"], [0.5]),
    }
    return ProposalFields(book_id, "ZDB-2-PHA", status, "m1", datetime(2026, 1, 14, 9, 30, tzinfo=UTC), targets)
