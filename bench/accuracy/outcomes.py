"""What grasp and the baselines did with each question, and the figures of any group of questions."""

from collections.abc import Callable
from dataclasses import dataclass
from itertools import count
from statistics import fmean

from common.data import Record
from common.report import percent

BASELINES = ("BM25", "MiniLM")
HEADER = ["Questions", "Every table", "Tables kept", "Search keeps", *BASELINES]
COLUMNS_HEADER = ["Every column", "Columns kept"]


@dataclass(frozen=True)
class Outcome:
    #: One of the `results` of `grasp eval --json`.
    result: Record
    #: The database's tables, under the names that `result` uses.
    tables: dict[str, Record]
    #: How many tables each baseline must keep to miss none.
    depths: dict[str, int]


class Outcomes(list[Outcome]):
    def where(self, test: Callable[[Record], object]) -> "Outcomes":
        return Outcomes(outcome for outcome in self if test(outcome.result))

    def mean(self, measure: Callable[[Record], float]) -> float:
        return fmean(measure(outcome.result) for outcome in self)

    def completeness(self) -> float:
        return self.mean(lambda result: not result["missing_tables"])

    def tables_kept(self) -> float:
        return self.mean(lambda result: len(result["answer"]["tables"]))

    def search_kept(self, top: int) -> float:
        return fmean(min(top, len(outcome.tables)) for outcome in self)

    def search_completeness(self, baseline: str, top: int) -> float:
        return fmean(outcome.depths[baseline] <= top for outcome in self)

    def cells(self) -> list[object]:
        """Under HEADER. The searches keep the fewest tables that make their mean no less than grasp's."""
        kept = self.tables_kept()
        top = next(top for top in count(1) if self.search_kept(top) >= kept)
        searches = [percent(self.search_completeness(baseline, top)) for baseline in BASELINES]
        return [f"{len(self):,}", percent(self.completeness()), f"{kept:.1f}", f"top {top}", *searches]

    def column_cells(self) -> list[object]:
        """Under COLUMNS_HEADER. An answer that lacks a table lacks its columns too, even those of `*`."""
        complete = self.mean(lambda result: not result["missing_tables"] and not result["missing_columns"])
        kept = self.mean(lambda result: sum(len(table["columns"]) for table in result["answer"]["tables"]))
        is_labelled = any(outcome.result["needed_columns"] for outcome in self)
        return [percent(complete) if is_labelled else "not labelled", f"{kept:.1f}"]
