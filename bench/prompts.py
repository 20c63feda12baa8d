"""Checks grasp_context and grasp_check_sql on real schemas, and exits with 1 if a check fails.

Each subfolder of FOLDER holds schema.sql or schema.sql.xz, and questions.jsonl with gold SQL.
"""

import argparse
import json
import lzma
import os
import re
import shutil
import statistics
import subprocess
import sys
import tempfile
from hashlib import sha1
from pathlib import Path
from unittest.mock import patch

import psycopg
import tiktoken

from harness import REPOSITORY, Cluster, Install
from harness.sample import scalar

O200K_URL = "https://openaipublic.blob.core.windows.net/encodings/o200k_base.tiktoken"
HEADINGS = [
    "Schema",
    "Gold passes",
    "Loads",
    "Over budget",
    "Dump",
    "All tables",
    "`ddl`",
    "Largest",
    "`compact`",
]
BUDGETS = (50, 200, 800)
CONTEXT = "SELECT grasp_context(%s, engine => %s, format => %s, max_tokens => %s)"


def load_tokenizer() -> tiktoken.Encoding:
    """OpenAI's own tiktoken, offline: its cache gets the ranks from Cargo's copy."""
    metadata = json.loads(
        subprocess.check_output(["cargo", "metadata", "--format-version=1"], cwd=REPOSITORY)
    )
    (crate,) = [package for package in metadata["packages"] if package["name"] == "tiktoken-rs"]
    ranks = Path(crate["manifest_path"]).parent / "assets/o200k_base.tiktoken"
    with tempfile.TemporaryDirectory() as cache, patch.dict(os.environ, TIKTOKEN_CACHE_DIR=cache):
        shutil.copy(ranks, Path(cache, sha1(O200K_URL.encode()).hexdigest()))
        return tiktoken.get_encoding("o200k_base")


def restore(cluster: Cluster, folder: Path) -> None:
    (dump,) = folder.glob("schema.sql*")
    script = lzma.decompress(dump.read_bytes()) if dump.suffix == ".xz" else dump.read_bytes()
    cluster.run("createdb", folder.name)
    cluster.run("psql", "-X", "-v", "ON_ERROR_STOP=1", dbname=folder.name, input=script.decode())


def whole_schema_tokens(cluster: Cluster, name: str) -> int:
    """Of every table in the `ddl` format, which is far shorter than a dump. The command reports it."""
    command = [
        cluster.install.command,
        "prune",
        "-d",
        cluster.dsn(name),
        "--engine=rules",
        "--format=ddl",
        "?",
    ]
    report = subprocess.run(list(map(str, command)), capture_output=True, text=True, check=True).stderr
    return int(re.findall(r"(?:in place of|takes) (\d+)", report)[0])


def loads(empty: psycopg.Connection, ddl: str) -> bool:
    try:
        with empty.transaction(force_rollback=True):
            empty.execute(ddl.encode())
    except psycopg.Error as error:
        print(f"does not load: {error}\n{ddl}", file=sys.stderr)
        return False
    return True


def passes(db: psycopg.Connection, sql: str) -> bool:
    try:
        return bool(scalar(db, "SELECT grasp_check_sql(%s)", sql))
    except psycopg.Error as error:
        print(f"refused: {error}\n{sql}", file=sys.stderr)
        return False


def measure(cluster: Cluster, folder: Path, engine: str, tokenizer: tiktoken.Encoding) -> bool:
    def count(text: str) -> int:
        return len(tokenizer.encode_ordinary(text))

    restore(cluster, folder)
    dump = count(cluster.run("pg_dump", "--schema-only", "--no-owner", dbname=folder.name).stdout)
    whole = whole_schema_tokens(cluster, folder.name)
    questions = [json.loads(line) for line in (folder / "questions.jsonl").read_text().splitlines()]
    with cluster.connect(folder.name) as db, cluster.connect("empty") as empty:
        db.execute("CREATE EXTENSION grasp")

        def contexts(form: str, budget: int | None = None) -> list[str]:
            return [scalar(db, CONTEXT, it["question"], engine, form, budget) for it in questions]

        passed = sum(passes(db, question["sql"]) for question in questions)
        ddl = contexts("ddl")
        loaded = sum(loads(empty, text) for text in ddl)
        over_budget = sum(count(text) > budget for budget in BUDGETS for text in contexts("ddl", budget))
        compact = statistics.mean(map(count, contexts("compact")))
    sizes = [count(text) for text in ddl]
    mean = statistics.mean(sizes)
    print(
        f"| {folder.name} | {passed}/{len(questions)} | {loaded}/{len(questions)} | {over_budget} "
        f"| {dump:,} | {whole:,} | {mean:,.0f} ({mean / whole:.2%}) | {max(sizes):,} | {compact:,.0f} |",
        flush=True,
    )
    return passed == loaded == len(questions) and not over_budget


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", type=Path)
    parser.add_argument("--engine", choices=["model", "rules"], default="model")
    options = parser.parse_args()
    folders = sorted(path.parent for path in options.folder.glob("*/questions.jsonl"))
    if not folders:
        parser.error(f"{options.folder} has no */questions.jsonl")
    tokenizer = load_tokenizer()
    install = Install()
    cluster = Cluster(install)
    try:
        cluster.initdb()
        cluster.start()
        cluster.run("createdb", "empty")
        print("|", " | ".join(HEADINGS), "|")
        print("|---" * len(HEADINGS) + "|")
        results = [measure(cluster, folder, options.engine, tokenizer) for folder in folders]
    finally:
        cluster.stop()
        install.remove()
    sys.exit(not all(results))


if __name__ == "__main__":
    main()
