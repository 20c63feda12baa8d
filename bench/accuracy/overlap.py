"""Training databases that share many of their `table.column` names with an evaluation database."""

from collections import Counter, defaultdict
from collections.abc import Iterator

from common.data import Record, records, schemas, words
from common.report import percent, print_table

from .benchmarks import OTHERS
from .evaluator import MIX, Evaluator

SETS = [
    *(dict.fromkeys(OTHERS.values())),
    *((name, "dev") for name in ("spider", "bird", "floodsql", "ecommerce35")),
]
#: Unrelated schemas share a few names by chance, such as `users.id`.
FEWEST_SHARED = 8
SMALLEST_SHARE = 0.25

Names = frozenset[str]
#: A database, by its name and contents, and the sets that hold it.
Databases = dict[tuple[str, Names], list[str]]


def column_names(tables: list[Record]) -> Names:
    """Without the schema, case, separators or a final s."""

    def plain(name: str) -> str:
        return words(name).replace(" ", "").removesuffix("s")

    return frozenset(
        f"{plain(table['name'].rpartition('.')[2])}.{plain(column['name'])}"
        for table in tables
        for column in table["columns"]
    )


def databases(evaluator: Evaluator, splits: list[tuple[str, str]]) -> Databases:
    found: Databases = defaultdict(list)
    for name, split in splits:
        folders = evaluator.folders(name)
        known = {db: schema for folder in folders for db, schema in schemas(folder).items()}
        for db in sorted({question["db"] for folder in folders for question in records(folder, split)}):
            found[db, column_names(known[db]["tables"])].append(name)
    return found


def rows(training: Databases, evaluation: Databases) -> Iterator[list[object]]:
    holders = defaultdict(list)
    for key in training:
        for name in key[1]:
            holders[name].append(key)
    for (db, names), sets in evaluation.items():
        for key, shared in Counter(key for name in sorted(names) for key in holders[name]).most_common():
            other, other_names = key
            if shared >= max(FEWEST_SHARED, SMALLEST_SHARE * min(len(names), len(other_names))):
                use = (
                    "excluded"
                    if other in MIX["excluded"]
                    else "held out"
                    if other in MIX["held_out"]
                    else "yes"
                )
                yield [
                    f"{db} ({', '.join(dict.fromkeys(sets))})",
                    f"{other} ({', '.join(training[key])})",
                    shared,
                    percent(shared / len(names)),
                    percent(shared / len(other_names)),
                    use,
                ]


def report(evaluator: Evaluator) -> None:
    server = evaluator.server
    evaluation = databases(evaluator, SETS)
    for db in server.load_split("real", "questions"):
        base_tables = [table for table in server.tables(db) if not table["kind"].endswith("view")]
        evaluation[db, column_names(base_tables)].append("real")
    training = databases(evaluator, [(entry["name"], "train") for entry in MIX["sets"]])
    print_table(
        "Training databases that overlap an evaluation database",
        ["Evaluation", "Training", "Shared names", "Of the first", "Of the second", "Trained on"],
        rows(training, evaluation),
        f"Pairs that share at least {FEWEST_SHARED} `table.column` names and {SMALLEST_SHARE:.0%} of the "
        "smaller schema's, ignoring case, separators and a final s.",
    )
