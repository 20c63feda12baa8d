"""The public benchmarks, and what stored examples add."""

from common.report import print_table

from .evaluator import MIX, WIDEST_MARGIN, Evaluator, Run
from .outcomes import COLUMNS_HEADER, HEADER

OTHERS = {
    "Spider-Syn": ("spider-syn", "dev"),
    "Spider-Realistic": ("spider-realistic", "dev"),
    "BEAVER": ("beaver", "dev"),
    "FIBEN": ("fiben", "dev"),
    "SNAILS": ("snails", "dev"),
    "SNAILS, least natural names": ("snails", "dev_least"),
    "Spider2-Lite": ("spider2-lite", "dev"),
    "SpatialSQL, English": ("spatialsql", "dev"),
    "SpatialSQL, Chinese": ("spatialsql", "dev_zh"),
}


def row(label: object, run: Run) -> list[object]:
    return [label, *run.outcomes.cells(), *run.outcomes.column_cells()]


def spider(evaluator: Evaluator) -> None:
    run = evaluator.through_sql("spider")
    print_table(
        "Spider dev through SQL, by the paper's rule",
        ["", "Precision", "Recall", "F1", "The paper's F1"],
        (
            [
                kind.title(),
                *(f"{run.figures[kind]['paper'][x]:.3f}" for x in ("precision", "recall", "f1")),
                f1,
            ]
            for kind, f1 in (("tables", 0.962), ("columns", 0.901))
        ),
    )
    print_table("Spider dev through SQL, default settings", ["", *HEADER, *COLUMNS_HEADER], [row("dev", run)])


def one_database(evaluator: Evaluator) -> None:
    options = ("--one-database", "--max-tables=15")
    print_table(
        "Spider dev, with all of Spider's schemas in one database and max_tables 15",
        ["Margin", *HEADER, *COLUMNS_HEADER],
        (
            row(f"{margin:g}", evaluator.locally("spider", *options, f"--margin={margin}"))
            for margin in (evaluator.margin, WIDEST_MARGIN)
        ),
    )


def bird(evaluator: Evaluator) -> None:
    margins = map(evaluator.scaled_margin, (0.5, 1, 1.5))
    print_table(
        "BIRD dev with its evidence appended",
        ["Margin", *HEADER, "Every table and column", "Columns kept"],
        (
            row(f"{margin:g}", evaluator.locally("bird", "--evidence", f"--margin={margin}"))
            for margin in margins
        ),
    )


def others(evaluator: Evaluator) -> None:
    print_table(
        "Other sets, default settings",
        ["Set", *HEADER, *COLUMNS_HEADER],
        (row(label, evaluator.locally(name, split=split)) for label, (name, split) in OTHERS.items()),
    )


def examples(evaluator: Evaluator) -> None:
    databases = f"--db={','.join(MIX['held_out'])}"
    print_table(
        "Stored examples, on the application schemas held out of training",
        ["Examples per database", *HEADER, *COLUMNS_HEADER],
        (row(n, evaluator.locally("apps", databases, f"--examples={n}", split="train")) for n in (0, 10, 50)),
        "The examples come from one half of a database's questions; the other half is asked.",
    )
