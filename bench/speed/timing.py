"""Milliseconds of calls, and the memory of the backend that answers them."""

import re
import time
from collections.abc import Callable, Iterable
from pathlib import Path
from statistics import fmean, median, quantiles
from typing import NamedTuple

import psycopg

# As text, so that the client's JSON parser is not timed.
PRUNE = "SELECT grasp_prune(%s)::text"
HEADER = ["Runs", "Median ms", "Mean ms", "95th percentile"]


class Times(list[float]):
    @property
    def median(self) -> float:
        return median(self)

    def cells(self) -> list[object]:
        """Under HEADER."""
        tail = f"{quantiles(self, n=20, method='inclusive')[-1]:,.1f}" if len(self) >= 20 else ""
        return [len(self), f"{self.median:,.1f}", f"{fmean(self):,.1f}", tail]


class Memory(NamedTuple):
    """In MB. Mapped files count as private unless another process maps them too."""

    private: float
    anonymous: float


def milliseconds(work: Callable[..., object], *arguments: object) -> float:
    start = time.perf_counter()
    work(*arguments)
    return 1000 * (time.perf_counter() - start)


def ask(db: psycopg.Connection, questions: Iterable[str], query: str = PRUNE) -> Times:
    return Times(milliseconds(db.execute, query, [question]) for question in questions)


def backend_memory(db: psycopg.Connection) -> Memory:
    rollup = Path(f"/proc/{db.info.backend_pid}/smaps_rollup").read_text()
    sizes = {name: int(size) / 1024 for name, size in re.findall(r"(\w+):\s+(\d+) kB", rollup)}
    return Memory(sizes["Private_Clean"] + sizes["Private_Dirty"], sizes["Anonymous"])
