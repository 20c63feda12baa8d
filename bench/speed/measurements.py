"""Each measurement is taken once, by the first section that needs it."""

import random
from dataclasses import dataclass
from functools import cached_property

import psycopg
from psycopg.sql import SQL, Identifier

from common.data import Record, document, records, schemas
from common.minilm import INT8, MiniLM
from common.server import Server

from . import workloads
from .paper import Paper
from .timing import Memory, Times, ask, backend_memory, milliseconds

SPIDER_QUESTIONS = 50
LONG_SESSION = 1_000
LARGE_CATALOG = 10_000
MIGRATION_STATEMENTS = 5_000
COLD_RUNS = 5
#: Opens a connection without using up a real question.
OPENER = "How many users signed up last week?"


@dataclass(frozen=True)
class Visit:
    """What new connections to one database see."""

    first_calls: Times
    new_questions: Times
    repeated_questions: Times
    memory: Memory


@dataclass(frozen=True)
class LongSession:
    """One connection, left open, after many generated questions and then the real ones."""

    db: psycopg.Connection
    generated: Times
    real: Times
    #: By the number of questions asked.
    memory: dict[int, Memory]


class Measurements:
    def __init__(self, server: Server) -> None:
        self.server, self.cluster = server, server.cluster
        self.questions = [record["question"] for record in records(server.data / "real/gitlab", "questions")]

    @cached_property
    def spider_sample(self) -> list[Record]:
        return random.Random(0).sample(records(self.server.data / "spider", "dev"), SPIDER_QUESTIONS)

    @cached_property
    def spider(self) -> tuple[Times, Times]:
        """The first call of a connection to each database, and warm calls."""
        first, warm = Times(), Times()
        for database in sorted({record["db"] for record in self.spider_sample}):
            with self.cluster.connect(self.server.load("spider", database)) as db:
                first += ask(db, [OPENER])
                warm += ask(
                    db, (record["question"] for record in self.spider_sample if record["db"] == database)
                )
        return first, warm

    @cached_property
    def paper(self) -> Paper:
        known = schemas(self.server.data / "spider")
        return Paper([(record["question"], known[record["db"]]) for record in self.spider_sample])

    @cached_property
    def bert(self) -> Times:
        return self.paper.bare_passes()

    @cached_property
    def gitlab(self) -> str:
        return self.server.load("real", "gitlab")

    @cached_property
    def gitlab_tables(self) -> list[Record]:
        return [table for table in self.server.tables(self.gitlab) if not table["kind"].endswith("view")]

    @cached_property
    def gitlab_visit(self) -> Visit:
        return self._visit(self.gitlab)

    @cached_property
    def large_visit(self) -> Visit:
        self.cluster.run("createdb", "--template", self.gitlab, "--strategy=file_copy", "large")
        applications = list(schemas(self.server.data / "apps").values())
        with self.cluster.connect("large") as db:
            workloads.add_applications(db, applications, LARGE_CATALOG - len(self.gitlab_tables))
            db.execute("ANALYZE pg_class, pg_attribute, pg_constraint, pg_depend, pg_index, pg_type")
        return self._visit("large")

    @cached_property
    def long_session(self) -> LongSession:
        # A database that has a connection cannot be copied, so this one stays in a copy of its own.
        self.cluster.run("createdb", "--template", self.gitlab, "--strategy=file_copy", "long_session")
        db, generated, memory = self.cluster.connect("long_session"), Times(), {}
        with self.cluster.connect("long_session") as neighbour:
            ask(neighbour, [OPENER])
            for question in workloads.generated_questions(self.gitlab_tables, LONG_SESSION):
                generated += ask(db, [question])
                if len(generated) in (1, 100) or len(generated) % (LONG_SESSION // 4) == 0:
                    memory[len(generated)] = backend_memory(db)
        return LongSession(db, generated, ask(db, self.questions), memory)

    @cached_property
    def alter(self) -> tuple[Times, Times]:
        """The same question before and after another connection adds a column to a table."""
        db, before, after = self.long_session.db, Times(), Times()
        tables = random.Random(0).sample(self.gitlab_tables, len(self.questions))
        with self.cluster.connect(db.info.dbname) as other:
            for question, table in zip(self.questions, tables, strict=True):
                before += ask(db, [question])
                name = Identifier(*table["name"].split(".", 1))
                other.execute(SQL("ALTER TABLE {} ADD COLUMN last_reviewed_by bigint").format(name))
                after += ask(db, [question])
        return before, after

    @cached_property
    def installation(self) -> Times:
        """CREATE EXTENSION and the first answer, in a new connection."""
        times = Times()
        for question in self.questions[:COLD_RUNS]:
            self.server.psql(self.gitlab, "--command=DROP EXTENSION grasp")
            with self.cluster.connect(self.gitlab) as db:
                times.append(milliseconds(db.execute, "CREATE EXTENSION grasp") + ask(db, [question])[0])
        return times

    @cached_property
    def embedding(self) -> Times:
        """Every table of gitlab, with the model already loaded."""
        model, documents = MiniLM(INT8), [document(table) for table in self.gitlab_tables]
        model.embed(OPENER)
        return Times([sum(milliseconds(model.embed, text) for text in documents)])

    @cached_property
    def migration(self) -> tuple[Times, Times]:
        """Without the extension and with it, in an order that cancels drift."""
        script = self.cluster.write_file("migration.sql", workloads.migration(MIGRATION_STATEMENTS))
        times = Times(), Times()

        for is_installed in (False, True, True, False) * 2:
            self.cluster.run("createdb", "ddl")
            if is_installed:
                self.server.psql("ddl", "--command=CREATE EXTENSION grasp")
            times[is_installed].append(milliseconds(self.server.psql, "ddl", "--file", script))
            self.cluster.run("dropdb", "ddl")
        return times

    def _visit(self, database: str) -> Visit:
        first_calls = Times()
        # The neighbour fills the page cache and shares the mapped files, as a pool's other backends do.
        with self.cluster.connect(database) as neighbour:
            ask(neighbour, [OPENER])
            for question in self.questions[:COLD_RUNS]:
                with self.cluster.connect(database) as db:
                    first_calls += ask(db, [question])
            with self.cluster.connect(database) as db:
                ask(db, [OPENER])
                return Visit(
                    first_calls, ask(db, self.questions), ask(db, self.questions), backend_memory(db)
                )
