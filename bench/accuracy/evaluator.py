"""Runs `grasp eval`, and the baselines on the same questions and tables."""

import json
from collections import defaultdict
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path

import numpy as np

from common.data import Record, document, records, schemas
from common.server import Server
from harness import REPOSITORY

from .outcomes import BASELINES, Outcome, Outcomes
from .search import EmbeddingSearch, Search, bm25

TRAINING_DATA = REPOSITORY / "training/data"
MIX = json.loads((TRAINING_DATA / "mix.json").read_text())
WIDEST_MARGIN = 2


@dataclass(frozen=True)
class Run:
    #: The figures of `grasp eval` over all the questions.
    figures: Record
    outcomes: Outcomes


def comparable(table: str, database: str) -> str:
    """A table's name as `grasp eval` reports it."""
    schema, dot, name = table.partition(".")
    return (name if dot and schema in ("public", database) else table).lower()


class Evaluator:
    def __init__(self, server: Server) -> None:
        self.server, self.data = server, server.data
        self.model = json.loads((server.install.model / "model.json").read_text())
        self.margin: float = self.model["margin"]
        self._searches: dict[str, Search] = dict(zip(BASELINES, [bm25, EmbeddingSearch()], strict=True))

    def scaled_margin(self, factor: float) -> float:
        return min(round(factor * self.margin, 3), WIDEST_MARGIN)

    def through_sql(self, name: str, *options: str, split: str = "dev", only: str | None = None) -> Run:
        databases = [self.server.load(name, only)] if only else self.server.load_split(name, split)
        server = f"--server={self.server.cluster.dsn()}"
        return self._run(
            [self.data / name], split, [server, f"--db={','.join(databases)}", *options], self.server.tables
        )

    def locally(self, name: str, *options: str, split: str = "dev") -> Run:
        folders = self.folders(name)
        tables = {db: schema["tables"] for folder in folders for db, schema in schemas(folder).items()}
        if "--one-database" in options:
            everything = [table | {"name": f"{db}.{table['name']}"} for db in tables for table in tables[db]]
            tables = dict.fromkeys(tables, everything)
        return self._run(folders, split, list(options), tables.__getitem__)

    def folders(self, name: str) -> list[Path]:
        """The repository adds to some of the sets."""
        folders = [root / name for root in (self.data, TRAINING_DATA) if (root / name).is_dir()]
        if not folders:
            raise FileNotFoundError(f"{self.data} has no set named {name}")
        return folders

    def _run(
        self, folders: list[Path], split: str, options: list[str], tables_of: Callable[[str], list[Record]]
    ) -> Run:
        report = json.loads(self.server.grasp("eval", *folders, f"--split={split}", "--json", *options))
        questions = (question for folder in folders for question in records(folder, split))
        accepted = {
            question["id"]: [labels["tables"] for labels in [question, *question["alternatives"]]]
            for question in questions
            if question.get("alternatives")
        }
        by_database = defaultdict(list)
        for result in report["results"]:
            by_database[result["db"]].append(result)
        outcomes = Outcomes()
        for database, results in by_database.items():
            outcomes += self._compare(database, tables_of(database), results, accepted)
        return Run(report["groups"]["all"], outcomes)

    def _compare(
        self, database: str, tables: list[Record], results: list[Record], accepted: dict[str, list[list[str]]]
    ) -> list[Outcome]:
        named = {comparable(table["name"], database): table for table in tables}
        places = {name: place for place, name in enumerate(named)}
        documents = [document(table) for table in named.values()]
        questions = [result["answer"]["question"] for result in results]
        ranks = {
            baseline: np.argsort(np.argsort(-search(documents, questions), kind="stable")) + 1
            for baseline, search in self._searches.items()
        }
        outcomes = []
        for row, result in enumerate(results):
            answers = accepted.get(result["id"], [result["needed_tables"]])
            needs = [[places[comparable(name, database)] for name in answer] for answer in answers]
            depths = {
                baseline: min(int(rank[row, need].max(initial=0)) for need in needs)
                for baseline, rank in ranks.items()
            }
            outcomes.append(Outcome(result, named, depths))
        return outcomes
