"""Single values that the daemon remembers from one start to the next."""

import sqlite3
from typing import Any, Literal, TypeVar

import msgspec

from enricher.store.database import Store

Value = TypeVar("Value")
Name = Literal["holdings", "settled_records", "last_good_cycle", "last_failures"]


def read_note(connection: sqlite3.Connection, name: Name, default: Value) -> Value:
    row = connection.execute("SELECT value FROM notes WHERE name = ?", (name,)).fetchone()
    return msgspec.json.decode(row[0], type=type(default)) if row else default


def write_note(store: Store, name: Name, value: Any) -> None:
    with store.transaction() as connection:
        connection.execute("INSERT OR REPLACE INTO notes VALUES (?, ?)", (name, msgspec.json.encode(value).decode()))
