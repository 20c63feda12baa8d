"""The demo's database, and checks that several kinds of test make on it."""

import time
from collections.abc import Callable
from typing import Any

import psycopg

from .install import REPOSITORY

SAMPLE = (REPOSITORY / "demo/sample.sql").read_bytes()
QUESTION = "What is the total amount of refunds for each store?"
NEEDED = {"refunds", "orders", "stores"}
#: Shares no word with the schema, so only the glossary can answer it.
JARGON = "List the zorbles"


def scalar(connection: psycopg.Connection, query: str, *parameters: object) -> Any:
    [(value,)] = connection.execute(query.encode(), parameters or None)
    return value


def kept_tables(connection: psycopg.Connection, question: str = QUESTION, engine: str = "model") -> set[str]:
    answer = scalar(connection, "SELECT grasp_prune(%s, engine => %s)", question, engine)
    return {table["name"] for table in answer["tables"]}


def teach(connection: psycopg.Connection) -> None:
    """Stores one term, one example and one join."""
    connection.execute("""
        SELECT grasp_add_term('zorble', 'public.workshops', 'title', 'A class that we teach');
        SELECT grasp_add_example('How many couriers?', 'SELECT count(courier) FROM public.deliveries');
        SELECT grasp_add_join('public.customers', '{city}', 'public.regions', '{name}');
    """)


def glossary(connection: psycopg.Connection) -> dict[str, list[str]]:
    """The three views' rows, less the times and OIDs, which differ between databases."""
    query = "SELECT (to_jsonb(v) - 'added_at' - 'reads')::text FROM {} v ORDER BY 1"
    return {
        view: [row for (row,) in connection.execute(query.format(view).encode())]
        for view in ("grasp_terms", "grasp_examples", "grasp_joins")
    }


def assert_taught(connection: psycopg.Connection, expected: dict[str, list[str]]) -> None:
    """Checks that what `teach` stored is all there and in use."""
    assert all(expected.values())
    assert glossary(connection) == expected
    assert kept_tables(connection, JARGON, "rules") == {"workshops"}
    assert kept_tables(connection) >= NEEDED


def wait_until(condition: Callable[[], object], seconds: float = 60) -> None:
    deadline = time.monotonic() + seconds
    while not condition():
        if time.monotonic() > deadline:
            raise TimeoutError(f"still false after {seconds} s: {condition}")
        time.sleep(0.02)
