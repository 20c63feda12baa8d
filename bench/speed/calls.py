"""The SQL functions: their times and the memory behind them."""

from statistics import fmean

from common.report import print_table

from .measurements import LARGE_CATALOG, LONG_SESSION, Measurements, Visit
from .timing import HEADER, PRUNE, Times, ask, milliseconds

STEADY = 250
FUNCTIONS = {
    "`grasp_prune`": PRUNE,
    "`grasp_explain`": "SELECT * FROM grasp_explain(%s)",
    "`grasp_context`": "SELECT grasp_context(%s)",
    "`grasp_context`, `max_tokens => 500`": "SELECT grasp_context(%s, max_tokens => 500)",
    "`grasp_prune`, rules engine": "SELECT grasp_prune(%s, engine => 'rules')::text",
}


def print_times(title: str, times: dict[str, Times], note: str = "") -> None:
    print_table(title, ["", *HEADER], ([label, *each.cells()] for label, each in times.items()), note)


def spider(measured: Measurements) -> None:
    first, warm = measured.spider
    tokens = fmean(sequence["ids"].numel() for sequence in measured.paper.sequences)
    times = {
        "`grasp_prune`, warm": warm,
        "`grasp_prune`, first call of a connection": first,
        "One BERT-base pass, fp32": measured.bert,
        "The paper's whole network on BERT-base, fp32": measured.paper.network_passes(),
    }
    note = f"A seeded sample of the questions. BERT runs in PyTorch, on {tokens:.0f} tokens on average."
    print_times("Spider dev", times, note)


def gitlab(measured: Measurements) -> None:
    visit, session = measured.gitlab_visit, measured.long_session
    times = {
        "`CREATE EXTENSION` and the first answer": measured.installation,
        "Embedding every table with MiniLM int8": measured.embedding,
        "First call of a connection": visit.first_calls,
        f"Its next {len(visit.new_questions)} questions, not asked before": visit.new_questions,
        "The same questions again": visit.repeated_questions,
        f"Questions not asked before, after {LONG_SESSION:,} others": session.real,
        f"The last {STEADY} of those others, which are generated": Times(session.generated[-STEADY:]),
        "A call after one `ALTER TABLE`": measured.alter[1],
    }
    print_times(f"gitlab, {len(measured.gitlab_tables)} tables", times)


def memory(measured: Measurements) -> None:
    print_table(
        "Memory of one backend, gitlab",
        ["Questions asked", "Private MB", "Anonymous MB"],
        (
            [f"{asked:,}", *(f"{size:.1f}" for size in sizes)]
            for asked, sizes in measured.long_session.memory.items()
        ),
        "From `smaps_rollup`, while a second backend has the model loaded.",
    )


def functions(measured: Measurements) -> None:
    db, questions = measured.long_session.db, measured.questions
    times = {}
    for label, query in FUNCTIONS.items():
        ask(db, questions[:1], query)
        times[label] = ask(db, questions, query)
    db.execute("CREATE TEMPORARY TABLE asked AS SELECT unnest(%s::text[]) AS q", [questions])
    bulk = [milliseconds(db.execute, "SELECT grasp_prune(q)::text FROM asked") for _ in range(2)]
    db.execute("DROP TABLE asked")
    times["`SELECT grasp_prune(q) FROM questions`, per row"] = Times(each / len(questions) for each in bulk)
    print_times("Each function on gitlab, warm, questions asked before", times)


def scale(measured: Measurements) -> None:
    def figures(visit: Visit, tables: int) -> list[float]:
        calls = [visit.first_calls, visit.new_questions, visit.repeated_questions]
        return [tables, *(times.median for times in calls), visit.memory.private]

    labels = ["Tables", "First call, ms", "Questions not asked before, ms", "Asked again, ms", "Private MB"]
    small = figures(measured.gitlab_visit, len(measured.gitlab_tables))
    large = figures(measured.large_visit, LARGE_CATALOG)
    print_table(
        "Ten times the catalog",
        ["", "gitlab", "gitlab and more", "Ratio"],
        (
            [label, f"{one:,.0f}", f"{other:,.0f}", f"{other / one:.1f}"]
            for label, one, other in zip(labels, small, large, strict=True)
        ),
        "The added tables are those of the `apps` schemas, with their keys. Times are medians over gitlab's "
        "questions.",
    )
