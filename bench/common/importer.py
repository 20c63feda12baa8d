"""Builds a PostgreSQL database from a set's schema, with its identifiers, comments, keys and rows."""

import itertools
import re
import sqlite3
import tempfile
from collections.abc import Sequence
from contextlib import closing
from pathlib import Path

import psycopg
from psycopg.sql import SQL, Composable, Identifier

from .data import Record, read_bytes

Rows = dict[str, list[Sequence[object]]]
#: The first pattern that a declared type matches gives its type in PostgreSQL.
TYPES = {
    "geometry": "geometry",
    "int": "bigint",
    "real|floa|doub|dec|num": "numeric",
    "time": "timestamp",
    "date": "date",
    "bool": "boolean",
    "blob": "bytea",
}


def sqlite_rows(path: Path, schema: Record) -> Rows:
    with tempfile.NamedTemporaryFile() as file:
        Path(file.name).write_bytes(read_bytes(path))
        with closing(sqlite3.connect(f"file:{file.name}?immutable=1", uri=True)) as db:
            db.text_factory = lambda raw: raw.decode(errors="replace")
            query = SQL("SELECT {} FROM {}")
            return {
                table["name"]: db.execute(
                    query.format(name_list(_column_names(table)), Identifier(table["name"])).as_string()
                ).fetchall()
                for table in schema["tables"]
            }


def sample_rows(schema: Record) -> Rows:
    """For a set that has no rows: each column's samples, side by side."""
    return {
        table["name"]: list(itertools.zip_longest(*(c.get("samples", []) for c in table["columns"])))
        for table in schema["tables"]
    }


def create(db: psycopg.Connection, schema: Record, rows: Rows) -> int:
    """Returns how many foreign keys PostgreSQL accepted. SQLite's types and keys are only advice."""
    if any(column_type(column) == "geometry" for table in schema["tables"] for column in table["columns"]):
        db.execute("CREATE EXTENSION postgis")
    for table in schema["tables"]:
        _create_table(db, table, rows.get(table["name"], []))
    return sum(_add_foreign_key(db, key) for key in schema["foreign_keys"])


def _create_table(db: psycopg.Connection, table: Record, rows: list[Sequence[object]]) -> None:
    name = Identifier(table["name"])
    columns = SQL(", ").join(SQL("{} text").format(Identifier(column)) for column in _column_names(table))
    db.execute(SQL("CREATE TABLE {} ({})").format(name, columns))
    db.execute(SQL("COMMENT ON TABLE {} IS {}").format(name, table.get("comment")))
    with db.cursor().copy(SQL("COPY {} FROM STDIN").format(name)) as copy:
        for row in rows:
            copy.write_row([None if cell == "" else cell for cell in row])
    for column in table["columns"]:
        if comment := column.get("comment"):
            db.execute(SQL("COMMENT ON COLUMN {}.{} IS {}").format(name, Identifier(column["name"]), comment))
        if type_name := column_type(column):
            _try_type(db, table["name"], column["name"], type_name)
    if key := table.get("primary_key"):
        _try(db, SQL("ALTER TABLE {} ADD PRIMARY KEY ({})").format(name, name_list(key)))


def _add_foreign_key(db: psycopg.Connection, key: Record) -> bool:
    table, parent, referenced = Identifier(key["table"]), Identifier(key["ref_table"]), key["ref_columns"]
    add = SQL("ALTER TABLE {} ADD FOREIGN KEY ({}) REFERENCES {} ({}) NOT VALID").format(
        table, name_list(key["columns"]), parent, name_list(referenced)
    )
    if _try(db, add):
        return True
    _try(db, SQL("ALTER TABLE {} ADD UNIQUE ({})").format(parent, name_list(referenced)))
    types = (
        db.execute(SQL("SELECT {} FROM {} LIMIT 0").format(name_list(referenced), parent)).description or []
    )
    for column, wanted in zip(key["columns"], types, strict=True):
        _try_type(db, key["table"], column, wanted.type_display)
    return _try(db, add)


def _try_type(db: psycopg.Connection, table: str, column: str, type_name: str) -> None:
    change = SQL("ALTER TABLE {0} ALTER {1} TYPE {2} USING {1}::text::{2}")
    _try(db, change.format(Identifier(table), Identifier(column), SQL(type_name)))


def _try(db: psycopg.Connection, statement: Composable) -> bool:
    try:
        db.execute(statement.as_bytes(db))
    except (psycopg.DataError, psycopg.IntegrityError, psycopg.ProgrammingError):
        return False
    return True


def column_type(column: Record) -> str | None:
    declared = (column.get("type") or "").lower()
    return next((name for pattern, name in TYPES.items() if re.search(pattern, declared)), None)


def _column_names(table: Record) -> list[str]:
    return [column["name"] for column in table["columns"]]


def name_list(names: list[str]) -> Composable:
    return SQL(", ").join(map(Identifier, names))
