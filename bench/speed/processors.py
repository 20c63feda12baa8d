"""Whether scores agree on a processor without VNNI, where int8 kernels can saturate."""

import json

from common.data import Record, records
from common.report import print_table

from .measurements import Measurements

EMULATOR = ["qemu-x86_64", "-cpu", "Haswell"]
#: Large enough to need the ranker and both passes.
DATABASE = "adventureworks"
QUESTIONS = 3


def scored(answer: Record) -> dict[tuple[str, ...], Record]:
    items: dict[tuple[str, ...], Record] = {}
    for table in answer["tables"]:
        name = table["schema"], table["name"]
        items |= {name: table} | {(*name, column["name"]): column for column in table["columns"]}
    return {name: item for name, item in items.items() if item["score"] is not None}


def report(measured: Measurements) -> None:
    folder = measured.server.data / "real" / DATABASE
    questions = "\n".join(record["question"] for record in records(folder, "questions")[:QUESTIONS])
    command = [str(measured.server.install.command), "prune", f"--schema={folder / 'schema.sql'}", "--json"]
    # The widest margin keeps everything that was scored.
    command += ["--questions=-", "--margin=2", "--max-tables=1000"]
    native, emulated = (
        [scored(json.loads(line)) for line in measured.cluster.run(*run, input=questions).stdout.splitlines()]
        for run in (command, EMULATOR + command)
    )
    both, alone = [], 0
    for ours, theirs in zip(native, emulated, strict=True):
        both += [(ours[name], theirs[name]) for name in ours.keys() & theirs.keys()]
        alone += len(ours.keys() ^ theirs.keys())
    largest = max(abs(one["score"] - other["score"]) for one, other in both)
    crossed = sum((one["reason"] == "model") != (other["reason"] == "model") for one, other in both)
    print_table(
        "AVX2 alone against this processor",
        ["Questions", "Scores compared", "Largest difference", "Crossed the threshold", "Scored by one only"],
        [[len(native), len(both), f"{largest:.4f}", crossed, alone]],
        f"`grasp prune` on {DATABASE}, under `{' '.join(EMULATOR)}`.",
    )
