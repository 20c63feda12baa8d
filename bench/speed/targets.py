"""Each target, beside what was measured."""

from collections.abc import Iterator

from common.report import print_table

from .measurements import LARGE_CATALOG, LONG_SESSION, MIGRATION_STATEMENTS, Measurements
from .timing import Times

Row = list[object]
MOST_MB = 60
#: Allocators settle by about this much after the caches are full.
LEVEL_MB = 4


def verdict(is_met: bool) -> str:
    return "yes" if is_met else "**no**"


def compared(work: str, ours: Times, against: str, theirs: Times) -> Row:
    return [work, f"{ours.median:,.1f} ms", against, f"{theirs.median:,.1f} ms"]


def faster(work: str, ours: Times, against: str, theirs: Times, target: float) -> Row:
    ratio = theirs.median / ours.median
    return [
        *compared(work, ours, against, theirs),
        f"{ratio:.1f} times faster",
        f"≥ {target}",
        verdict(ratio >= target),
    ]


def within(work: str, ours: Times, against: str, theirs: Times, target: float) -> Row:
    ratio = ours.median / theirs.median
    return [
        *compared(work, ours, against, theirs),
        f"{ratio:.2f} times",
        f"≤ {target}",
        verdict(ratio <= target),
    ]


def rows(measured: Measurements) -> Iterator[Row]:
    spider, bert = measured.spider[1], measured.bert
    yield faster("Warm, Spider dev", spider, "One BERT-base fp32 pass", bert, 20)

    gitlab, session = measured.gitlab_visit, measured.long_session
    first = len(gitlab.new_questions)
    for when, times in (
        (f"a connection's first {first}", gitlab.new_questions),
        ("steady state", session.real),
    ):
        yield within(f"Warm, gitlab, questions not asked before: {when}", times, "Spider dev", spider, 6)
    yield within("First call of a connection, gitlab", gitlab.first_calls, "That BERT-base pass", bert, 3)
    work = "First answer after `CREATE EXTENSION`, gitlab"
    yield faster(work, measured.installation, "Embedding every table", measured.embedding, 10)
    before, after = measured.alter
    yield within("Call after one `ALTER TABLE`, gitlab", after, "The same call before it", before, 2)
    work = f"{LARGE_CATALOG:,} tables, warm, questions not asked before"
    yield within(work, measured.large_visit.new_questions, "gitlab", gitlab.new_questions, 2)
    plain, installed = measured.migration
    yield within(
        f"A migration of {MIGRATION_STATEMENTS:,} statements", installed, "Without grasp", plain, 1.05
    )

    half, end = (session.memory[asked].private for asked in (LONG_SESSION // 2, LONG_SESSION))
    yield [
        f"Private memory after {LONG_SESSION:,} gitlab questions",
        f"{end:.1f} MB",
        f"After {LONG_SESSION // 2}",
        f"{half:.1f} MB",
        f"{end - half:+.1f} MB",
        f"≤ {MOST_MB} MB, and level",
        verdict(end <= MOST_MB and end - half <= LEVEL_MB),
    ]


def report(measured: Measurements) -> None:
    header = ["Work, one core", "Measured", "Against", "Measured", "Ratio", "Target", "Met"]
    print_table("Targets", header, rows(measured), "Times are medians, through SQL.")
