"""Checks that each dump reads the same from its file as from a live catalog, and times the reading.

Run `make stage`, then `PYTHONPATH=tests python bench/dumps.py FOLDER`. Each subfolder of FOLDER holds a
schema.sql or schema.sql.xz.
"""

import argparse
import json
import lzma
import re
import subprocess
import sys
import time
from pathlib import Path
from typing import Any

from harness import Cluster, Install

Listing = dict[tuple[str, str], dict[str, Any]]
VIEWS = ("view", "materialized_view")
COPIES = 10


def listing(install: Install, *arguments: object) -> Listing:
    output = subprocess.check_output([install.command, "schema", *map(str, arguments)])
    return {(table["schema"], table["name"]): table for table in map(json.loads, output.splitlines())}


def best_seconds(install: Install, file: Path) -> float:
    def once() -> float:
        start = time.perf_counter()
        subprocess.run([install.command, "schema", "--schema", file], stdout=subprocess.DEVNULL, check=True)
        return time.perf_counter() - start

    return min(once() for _ in range(3))


def comparable(table: dict[str, Any] | None) -> dict[str, Any] | None:
    """Everything about a base table. Only a server can type every expression of a view."""
    if table is None or table["kind"] not in VIEWS:
        return table
    return {**table, "columns": [(column["name"], column["comment"]) for column in table["columns"]]}


def view_types(tables: Listing) -> list[str]:
    return [
        column["type"] for table in tables.values() if table["kind"] in VIEWS for column in table["columns"]
    ]


def enlarged(script: str) -> str:
    """Copies of the script, each moved aside to make room for the next."""
    schemas = ["public", *re.findall(r"^CREATE SCHEMA (\w+);", script, re.MULTILINE)]

    def move(copy: int) -> str:
        return "".join(f'ALTER SCHEMA "{name}" RENAME TO "{name}_{copy}";\n' for name in schemas)

    return "".join(script + move(copy) for copy in range(COPIES))


def check(cluster: Cluster, dump: Path) -> bool:
    name, install = dump.parent.name, cluster.install
    content = lzma.decompress(dump.read_bytes()) if dump.suffix == ".xz" else dump.read_bytes()
    file = cluster.write_file("dump.sql", content)
    cluster.run("createdb", name)
    cluster.run("psql", "--no-psqlrc", "--set=ON_ERROR_STOP=1", "--file", file, dbname=name)
    read, live = listing(install, "--schema", file), listing(install, "--dbname", cluster.dsn(name))
    different = [key for key in sorted(read | live) if comparable(read.get(key)) != comparable(live.get(key))]

    base = [table for table in live.values() if table["kind"] not in VIEWS]
    columns = [column for table in base for column in table["columns"]]
    larger = cluster.write_file("larger.sql", enlarged(content.decode()))
    same_types = sum(ours == theirs for ours, theirs in zip(view_types(read), view_types(live), strict=False))
    cells = [
        name,
        f"{len(content) / 1e6:.1f}",
        len(base),
        len(columns),
        sum(item["comment"] is not None for item in base + columns),
        sum(len(table["foreign_keys"]) for table in base),
        len(different),
        f"{same_types} of {len(view_types(live))}",
        f"{best_seconds(install, file):.2f}",
        f"{best_seconds(install, larger):.2f}",
    ]
    print("|", " | ".join(map(str, cells)), "|", flush=True)
    for key in different[:3]:
        print(f"file: {read.get(key)}\nlive: {live.get(key)}", file=sys.stderr)
    return not different


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", type=Path)
    dumps = sorted(parser.parse_args().folder.glob("*/schema.sql*"))
    if not dumps:
        parser.error("found no */schema.sql")
    print(
        "| Dump | MB | Tables | Columns | Comments | Foreign keys | Relations that differ "
        f"| View columns typed alike | Seconds | Seconds for {COPIES} copies |\n{'|---' * 10}|"
    )
    cluster = Cluster(Install())
    try:
        cluster.initdb()
        cluster.start()
        results = [check(cluster, dump) for dump in dumps]
    finally:
        cluster.stop()
        cluster.install.remove()
    sys.exit(0 if all(results) else 1)


if __name__ == "__main__":
    main()
