from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import TYPE_CHECKING, Any

import click
import msgspec

from enricher.cli.invocation import FILE, FOLDER, Invocation
from enricher.vocabulary import caption

if TYPE_CHECKING:
    from enricher.model.related import Kind, Related

KINDS: "tuple[Kind, ...]" = ("subjects", "classes", "authors")


@click.command()
@click.option(
    "--model", "folder", type=FOLDER, metavar="DIR", help="The model's folder.  [default: the daemon's model]"
)
@click.option("--subject", metavar="HEADING", help="Start from this heading: its name, notation or URI.")
@click.option("--class", "class_", metavar="CLASS", help="Start from this class: its notation, name or URI.")
@click.option("--author", metavar="NAME", help="Start from this author.")
@click.option("--books", type=FILE, help="List the likely authors of each book in this file.")
@click.option("--list", "wanted", type=click.Choice(KINDS), help="What to list.  [default: more of the same kind]")
@click.option("--limit", type=click.IntRange(1), default=10, show_default=True, metavar="N", help="How many.")
@click.option("--format", "form", type=click.Choice(["table", "jsonl"]), default="table", show_default=True)
@click.pass_obj
def related(
    invocation: Invocation,
    folder: Path | None,
    subject: str | None,
    class_: str | None,
    author: str | None,
    books: Path | None,
    wanted: "Kind | None",
    limit: int,
    form: str,
) -> None:
    """List related headings, classes or authors, or a book's likely authors."""
    starts = [(kind, name) for kind, name in zip(KINDS, (subject, class_, author), strict=True) if name]
    if len(starts) + bool(books) != 1:
        raise click.UsageError("Give one of --subject, --class, --author and --books.")
    if books and wanted not in (None, "authors"):
        raise click.UsageError("--books lists authors. `enricher suggest` lists a book's headings and classes.")
    if not (folder or invocation.config_path):
        raise click.UsageError("Name a model with --model.")
    from enricher.model.model import Model
    from enricher.model.related import CatalogueGraph
    from enricher.terminal import printable

    graph = CatalogueGraph(Model.load(folder or invocation.config.current_model))
    lines: list[str] = []
    if books:
        asked = list(invocation.books([books]))
        for book, authors in zip(asked, graph.likely_authors(asked, limit), strict=True):
            if form == "jsonl":
                lines.append(_json({"id": book.id, "authors": list(map(_fields, authors))}))
            else:
                lines += map(printable, (f"{book.id}  {book.title}", *_table(authors, "authors"), ""))
    else:
        ((kind, name),) = starts
        found = graph.nearest(kind, name, wanted or kind, limit)
        lines += map(_json, map(_fields, found)) if form == "jsonl" else map(printable, _table(found, wanted or kind))
    click.echo("".join(f"{line}\n" for line in lines), nl=False)


def _json(value: dict[str, Any]) -> str:
    return msgspec.json.encode(value).decode()


def _fields(one: "Related") -> dict[str, Any]:
    label = {"uri": one.label.uri or None, "notation": one.label.notation or None, "label": one.label.name}
    return label | {"score": one.score, "books": one.books}


def _table(found: "Sequence[Related]", kind: "Kind") -> Iterator[str]:
    yield "  score  books" if found else f"  No {kind} are related to it."
    for label, score, books in found:
        yield f"  {score:5.2f}  {books:5}  {caption(kind, label.name, label.notation)}"
