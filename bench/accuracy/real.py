"""The real schemas, restored from their dumps and asked through SQL."""

from matplotlib import rc_context
from matplotlib.figure import Figure
from matplotlib.ticker import MultipleLocator, PercentFormatter

from common.report import percent, print_table
from harness import REPOSITORY

from .evaluator import Evaluator
from .outcomes import BASELINES, COLUMNS_HEADER, HEADER, Outcomes

LARGE = ("gitlab", "musicbrainz", "adventureworks")
PLOT = REPOSITORY / "docs/completeness.svg"
#: Multiples of the default margin.
SWEEP = (0, 0.25, 0.5, 0.75, 1, 1.25, 1.5, 2, 3)
PLOTTED_TABLES = 20
#: Above the default, so that the margin alone sets the size.
SWEEP_MAX_TABLES = 40


def ask(evaluator: Evaluator, *options: str) -> Outcomes:
    return evaluator.through_sql("real", *options, split="questions").outcomes


def tables(evaluator: Evaluator) -> None:
    outcomes = ask(evaluator)
    groups = {
        "All": outcomes,
        f"{', '.join(LARGE)}, without `value`": outcomes.where(
            lambda result: result["db"] in LARGE and result["kind"] != "value"
        ),
    }
    for field, label in (("db", "Schema {}"), ("kind", "Kind `{}`")):
        for outcome in sorted(outcomes, key=lambda outcome: outcome.result[field]):
            groups.setdefault(label.format(outcome.result[field]), Outcomes()).append(outcome)
    print_table(
        "Real schemas through SQL, default settings, no glossary",
        ["", *HEADER, *COLUMNS_HEADER],
        ([label, *group.cells(), *group.column_cells()] for label, group in groups.items()),
    )


def plot(evaluator: Evaluator) -> None:
    sweep = {
        margin: ask(evaluator, f"--margin={margin}", f"--max-tables={SWEEP_MAX_TABLES}")
        for margin in map(evaluator.scaled_margin, SWEEP)
    }
    draw(list(sweep.values()), ask(evaluator))
    print_table(
        f"Real schemas by margin, with max_tables {SWEEP_MAX_TABLES}",
        ["Margin", *HEADER, *COLUMNS_HEADER],
        ([f"{margin:g}", *group.cells(), *group.column_cells()] for margin, group in sweep.items()),
        f"![Completeness against tables kept]({PLOT.name})",
    )


def draw(sweep: list[Outcomes], default: Outcomes) -> None:
    figure = Figure(figsize=(6, 3.6), layout="constrained")
    axes = figure.subplots()
    axes.plot([*map(Outcomes.tables_kept, sweep)], [*map(Outcomes.completeness, sweep)], ".-", label="grasp")
    label = f"grasp's defaults ({percent(default.completeness())} in {default.tables_kept():.1f})"
    axes.plot(default.tables_kept(), default.completeness(), "o", color="C0", markersize=8, label=label)
    tops = range(1, 2 * PLOTTED_TABLES)
    for baseline, style in zip(reversed(BASELINES), ("--", ":"), strict=True):
        shares = [default.search_completeness(baseline, top) for top in tops]
        axes.plot([*map(default.search_kept, tops)], shares, style, label=baseline)
    axes.set(xlim=(0, PLOTTED_TABLES), ylim=(0, 1))
    axes.set(xlabel="Mean tables kept", ylabel="Answers with every needed table")
    axes.xaxis.set_major_locator(MultipleLocator(2))
    axes.yaxis.set_major_formatter(PercentFormatter(1))
    axes.spines[["top", "right"]].set_visible(False)
    axes.grid(alpha=0.25)
    axes.legend(loc="lower right", frameon=False)
    PLOT.parent.mkdir(exist_ok=True)
    # Text stays text, and the same figures give the same file.
    with rc_context({"svg.fonttype": "none", "svg.hashsalt": "grasp"}):
        figure.savefig(PLOT, metadata={"Date": None, "Creator": None})
