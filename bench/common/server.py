"""A throwaway server with the staged grasp, into which the sets are loaded on first use."""

import json
import sys
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from pathlib import Path

from harness import Cluster, Install

from . import importer
from .data import Record, read_bytes, records, schemas, stored


class Server:
    def __init__(self, cluster: Cluster, data: Path) -> None:
        self.cluster, self.install, self.data = cluster, cluster.install, data
        self._loaded: set[str] = set()

    def grasp(self, *arguments: object) -> str:
        return self.cluster.run(str(self.install.command), *arguments, timeout=None).stdout

    def psql(self, database: str, *arguments: object) -> None:
        options = ["--no-psqlrc", "--quiet", "--set=ON_ERROR_STOP=1"]
        self.cluster.run("psql", *options, *arguments, dbname=database, timeout=None)

    def load(self, set_name: str, database: str) -> str:
        """Returns the database's name."""
        if database in self._loaded:
            return database
        self._loaded.add(database)
        self.cluster.run("createdb", database)
        folder = self.data / set_name
        scripts = [folder / database / "schema.sql", folder / f"databases/{database}.sql"]
        if script := next(filter(stored, scripts), None):
            file = self.cluster.write_file("restore.sql", read_bytes(script))
            self.psql(database, "--file", file)
        else:
            self._import(folder, database)
        with self.cluster.connect(database) as db:
            db.execute("CREATE EXTENSION grasp")
            db.execute("VACUUM ANALYZE")
        return database

    def load_split(self, set_name: str, split: str) -> list[str]:
        databases = sorted({question["db"] for question in records(self.data / set_name, split)})
        return [self.load(set_name, database) for database in databases]

    def tables(self, database: str) -> list[Record]:
        """The relations that grasp is offered, under qualified names."""
        lines = self.grasp("schema", "--dbname", self.cluster.dsn(database)).splitlines()
        return [table | {"name": f"{table['schema']}.{table['name']}"} for table in map(json.loads, lines)]

    def _import(self, folder: Path, database: str) -> None:
        schema, file = schemas(folder)[database], folder / f"databases/{database}.sqlite"
        if stored(file):
            rows = importer.sqlite_rows(file, schema)
        else:
            # Samples side by side would break the keys, so only a schema without any gets them.
            rows = {} if schema["foreign_keys"] else importer.sample_rows(schema)
        with self.cluster.connect(database) as db:
            refused = len(schema["foreign_keys"]) - importer.create(db, schema, rows)
        if refused:
            print(f"[{database}: the rows do not allow {refused} of its foreign keys]", file=sys.stderr)


@contextmanager
def running_server(data: Path) -> Iterator[Server]:
    with ExitStack() as cleanup:
        install = Install()
        cleanup.callback(install.remove)
        cluster = Cluster(install)
        cleanup.callback(cluster.stop)
        cluster.initdb()
        # `load` analyzes; a worker that woke later would change answers and timings.
        cluster.start(autovacuum="off", shared_buffers="256MB", max_wal_size="4GB")
        yield Server(cluster, data)
        if crashes := cluster.new_crashes():
            raise RuntimeError("\n".join(crashes))
