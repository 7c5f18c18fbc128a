"""Addresses that keep the queue's filters, and the notice that follows an action."""

from typing import Any
from urllib.parse import quote, urlencode

import msgspec
from flask import flash, g, request, url_for

from enricher.web import forms
from enricher.web.site import site


def here() -> str:
    query = urlencode(list(request.args.items(multi=True)))
    return quote(request.path) + (query and f"?{query}")


def within(endpoint: str, **values: Any) -> str:
    """A page's address with the present filters, which `values` may override."""
    if "filters" not in g:
        g.filters = msgspec.to_builtins(forms.selection())
    return url_for(endpoint, **(g.filters | values))


def catalogue_link(catalogue_id: str) -> str | None:
    link = site().config.review.catalogue_link
    return link and link.replace("{id}", quote(catalogue_id, safe=""))


def notify(text: str, action: int | None = None, book: int | None = None) -> None:
    """Shown on the next page, with a button to undo the action and a link back to the book."""
    flash({"text": text, "action": action, "book": book})  # type: ignore[arg-type]
