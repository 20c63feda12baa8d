"""The rules engine on the 35-table schema of the article that describes it, and the model without terms."""

import re
from functools import cache
from statistics import fmean, median

from common.data import Record, schemas
from common.report import percent, print_table
from common.server import Server

from .evaluator import Evaluator, Run
from .outcomes import HEADER

SET = "ecommerce35"
LAYERS = {1: "Rules: table names", 2: "Rules: and terms", 3: "Rules: and columns (all layers)"}


@cache
def ddl_tokens(server: Server, tables: frozenset[str]) -> int:
    """o200k tokens of these whole tables as DDL. The command counts them as what it saves tokens against."""
    if not tables:
        return 0
    source = f"--schema={server.data / SET / 'schema.sql'}"
    hidden = [f"--exclude={name}" for name in relations(server) - tables]
    arguments = ["prune", source, *hidden, "--engine=rules", "--format=ddl", "anything"]
    report = server.cluster.run(str(server.install.command), *arguments).stderr
    [tokens] = re.findall(r"(?:in place of|as DDL takes) (\d+)", report)
    return int(tokens)


@cache
def relations(server: Server) -> frozenset[str]:
    [database] = server.load_split(SET, "dev")
    return frozenset(table["name"].partition(".")[2] for table in server.tables(database))


def hits(result: Record) -> int:
    return len(result["needed_tables"]) - len(result["missing_tables"])


def row(label: str, server: Server, run: Run) -> list[object]:
    [schema] = schemas(server.data / SET).values()
    whole = ddl_tokens(server, frozenset(table["name"] for table in schema["tables"]))
    outcomes = run.outcomes
    kept = [frozenset(table["name"] for table in outcome.result["answer"]["tables"]) for outcome in outcomes]
    shares = [
        run.figures["tables"]["precision"],
        run.figures["tables"]["recall"],
        outcomes.mean(lambda result: hits(result) / max(1, len(result["answer"]["tables"]))),
        outcomes.mean(lambda result: hits(result) / len(result["needed_tables"])),
    ]
    saved = 1 - fmean(ddl_tokens(server, tables) for tables in kept) / whole
    milliseconds = median(outcome.result["ms"] for outcome in outcomes)
    return [label, *(f"{share:.3f}" for share in shares), percent(saved), f"{milliseconds:.2f}"]


def report(evaluator: Evaluator) -> None:
    runs = {
        label: evaluator.locally(SET, "--engine=rules", "--terms", f"--layers={layers}")
        for layers, label in LAYERS.items()
    }
    runs["Model, no terms, through SQL"] = evaluator.through_sql(SET)
    print_table(
        f"{SET}: the article's measures",
        ["Engine", "Precision", "Recall", "Mean precision", "Mean recall", "Fewer tokens", "Median ms"],
        (row(label, evaluator.server, run) for label, run in runs.items()),
        "Precision and recall are micro-averaged; the means are over questions, like the article's "
        "(0.93 and 1.00). Tokens compare the kept tables' whole DDL with all 35 tables', as grasp writes it, "
        "in o200k (the article: 93%). The rules engine's time is the core's alone.",
    )
    print_table(
        f"{SET}: completeness",
        ["Engine", *HEADER],
        ([label, *run.outcomes.cells()] for label, run in runs.items()),
    )
