"""Seeded inputs: questions that nobody has asked, a catalog of 10,000 tables and a long migration."""

import itertools
import random
from collections.abc import Iterator

import psycopg
from psycopg.sql import SQL, Composable, Identifier

from common.data import Record, words
from common.importer import column_type, name_list

QUESTIONS = [
    "How many {table} have a {column}?",
    "What is the latest {column} of each of the {table}, with its {other_table}?",
    "List the {table} and their {other_column} for every one of the {other_table} since last month",
    "Which {other_table} have the most {table} by {column}?",
    "Average {column} of {table} this year",
]
MIGRATION_STEP = [
    "CREATE TABLE t{n} (id bigint PRIMARY KEY, parent_id bigint, title text, spare int, made_at timestamptz)",
    "CREATE INDEX ON t{n} (parent_id)",
    "ALTER TABLE t{n} ADD FOREIGN KEY (parent_id) REFERENCES t{parent}",
    "ALTER TABLE t{n} ADD COLUMN state int NOT NULL DEFAULT 0",
    "ALTER TABLE t{n} RENAME COLUMN title TO name",
    "ALTER TABLE t{n} DROP COLUMN spare",
    "COMMENT ON COLUMN t{n}.state IS 'Where it stands'",
    "GRANT SELECT ON t{n} TO PUBLIC",
    "CREATE VIEW v{n} AS SELECT id, name FROM t{n}",
    "DROP VIEW v{n}",
]


def generated_questions(tables: list[Record], count: int) -> list[str]:
    """All different, and spread evenly over the tables, which is harder on caches than real use."""
    rng = random.Random(0)
    questions: dict[str, None] = {}
    while len(questions) < count:
        names = {}
        for prefix, table in zip(("", "other_"), rng.sample(tables, 2), strict=True):
            names[f"{prefix}table"] = words(table["name"].partition(".")[2])
            names[f"{prefix}column"] = words(rng.choice(table["columns"])["name"])
        questions[rng.choice(QUESTIONS).format(**names)] = None
    return list(questions)


def migration(statements: int) -> str:
    steps = range(statements // len(MIGRATION_STEP))
    return "".join(f"{line.format(n=n, parent=n // 2)};\n" for n in steps for line in MIGRATION_STEP)


def add_applications(db: psycopg.Connection, applications: list[Record], count: int) -> None:
    """Adds `count` tables, empty, taking the applications in turn and each into a schema of its own."""
    for number, application in enumerate(itertools.cycle(applications)):
        tables = application["tables"][:count]
        statements = _application(f"{application['db']}_{number}", tables, application["foreign_keys"])
        db.execute(SQL(";").join(statements).as_bytes(db))
        if not (count := count - len(tables)):
            return


def _application(schema: str, tables: list[Record], keys: list[Record]) -> Iterator[Composable]:
    def name(table: str) -> Identifier:
        return Identifier(schema, table.removeprefix("public.").replace(".", "_"))

    primary = {table["name"]: table.get("primary_key") or [] for table in tables}
    keys = [
        key for key in keys if key["table"] in primary and primary.get(key["ref_table"]) == key["ref_columns"]
    ]
    # One type for both ends of every key, whatever the source's dialect allowed.
    key_columns = {(key["table"], column) for key in keys for column in key["columns"]}
    key_columns |= {(table, column) for table, columns in primary.items() for column in columns}

    yield SQL("CREATE SCHEMA {}").format(Identifier(schema))
    for table in tables:
        parts = []
        for column in table["columns"]:
            kind = "bigint" if (table["name"], column["name"]) in key_columns else column_type(column)
            kind = "text" if kind in (None, "geometry") else kind
            parts.append(SQL("{} {}").format(Identifier(column["name"]), SQL(str(kind))))
        if primary[table["name"]]:
            parts.append(SQL("PRIMARY KEY ({})").format(name_list(primary[table["name"]])))
        yield SQL("CREATE TABLE {} ({})").format(name(table["name"]), SQL(", ").join(parts))
    for key in keys:
        yield SQL("ALTER TABLE {} ADD FOREIGN KEY ({}) REFERENCES {} NOT VALID").format(
            name(key["table"]), name_list(key["columns"]), name(key["ref_table"])
        )
