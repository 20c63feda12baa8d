"""The command line of a benchmark, and the Markdown that it prints."""

import argparse
import sys
import time
from collections.abc import Callable, Iterable, Mapping, Sequence
from pathlib import Path
from typing import TypeVar

Subject = TypeVar("Subject")


def parse_options(program: str, description: str | None, sections: Iterable[str]) -> argparse.Namespace:
    names = list(sections)
    parser = argparse.ArgumentParser(program, description=description)
    parser.add_argument("data", type=Path, help="the folder that holds spider/, real/ and the other sets")
    parser.add_argument("sections", nargs="*", help=f"any of {', '.join(names)} (default: all)")
    options = parser.parse_args()
    if not (options.data / "real").is_dir():
        parser.error(f"{options.data} has no real/ folder")
    if unknown := [name for name in options.sections if name not in names]:
        parser.error(f"no such section: {', '.join(unknown)} (choose from {', '.join(names)})")
    options.sections = options.sections or names
    return options


def run_sections(sections: Mapping[str, Callable[[Subject], None]], names: list[str], on: Subject) -> None:
    for name in names:
        start = time.monotonic()
        sections[name](on)
        print(f"[{name}: {time.monotonic() - start:.0f} s]", file=sys.stderr)


def print_table(title: str, header: Sequence[str], rows: Iterable[Sequence[object]], note: str = "") -> None:
    """Prints each row as soon as it is measured."""
    print(f"### {title}\n\n| {' | '.join(header)} |\n{'|---' * len(header)}|", flush=True)
    for row in rows:
        print(f"| {' | '.join(map(str, row))} |", flush=True)
    print(f"\n{note}\n" if note else "", flush=True)


def percent(share: float) -> str:
    return f"{100 * share:.1f}%"
