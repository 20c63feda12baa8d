"""Fails on a crash, a wrong answer or growing memory, and prints how throughput scales to a second core."""

import argparse
import os
import re
import sys
import threading
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack
from pathlib import Path

from harness import Cluster, Install
from harness.sample import scalar

from .disturb import disturb
from .pooler import MAIN_POOL, pgbouncer, pool_dsn
from .workload import create_database, filler_tables, run_pgbench

#: Allocators settle by about this much after the caches are full.
ALLOWED_GROWTH_MB = 4


def parse_options() -> argparse.Namespace:
    parser = argparse.ArgumentParser(
        "load", description=__doc__, formatter_class=argparse.ArgumentDefaultsHelpFormatter
    )
    parser.add_argument("--seconds", type=int, default=300, help="length of the disturbed run")
    parser.add_argument(
        "--scaling-seconds", type=int, default=30, help="length of each run on one and two cores"
    )
    parser.add_argument("--clients", type=int, default=32, help="pgbench clients")
    parser.add_argument("--pool-size", type=int, default=8, help="backends behind PgBouncer")
    parser.add_argument("--tables", type=int, default=1000, help="tables to add to the demo's")
    return parser.parse_args()


def pool_backends(cluster: Cluster) -> list[int]:
    with cluster.connect() as db:
        return [
            pid
            for (pid,) in db.execute(
                "SELECT pid FROM pg_stat_activity WHERE application_name = %s", [MAIN_POOL]
            )
        ]


def private_megabytes(cluster: Cluster) -> dict[int, float]:
    statuses = {pid: Path(f"/proc/{pid}/status").read_text() for pid in pool_backends(cluster)}
    return {pid: int(re.findall(r"RssAnon:\s*(\d+)", status)[0]) / 1024 for pid, status in statuses.items()}


def disturbed_run(cluster: Cluster, fillers: list[str], options: argparse.Namespace) -> list[str]:
    """Returns what went wrong. Memory is compared between the middle of the run and its end."""
    stop = threading.Event()
    rates, memory = [], []
    with ThreadPoolExecutor() as pool:
        disturbances = pool.submit(disturb, cluster, fillers, stop)
        try:
            for _ in range(2):
                rates.append(
                    run_pgbench(cluster, pool_dsn(cluster, MAIN_POOL), options.clients, options.seconds // 2)
                )
                memory.append(private_megabytes(cluster))
        finally:
            stop.set()
    middle, end = memory
    growth = max(end[pid] - middle[pid] for pid in middle.keys() & end.keys())
    print(f"{options.clients} clients for {options.seconds} s: {sum(rates) / 2:.0f} calls/s")
    print("beside them:", ", ".join(f"{count} {kind}" for kind, count in disturbances.result().items()))
    print(
        f"private memory per backend: at most {max(end.values()):.1f} MB, {growth:+.1f} MB in the second half"
    )
    return [f"a backend grew by {growth:.1f} MB"] if growth > ALLOWED_GROWTH_MB else []


def report_scaling(cluster: Cluster, options: argparse.Namespace) -> None:
    cores = sorted(os.sched_getaffinity(0))
    rates = []
    for count in (1, 2):
        for pid in pool_backends(cluster):
            os.sched_setaffinity(pid, cores[:count])
        rates.append(
            run_pgbench(cluster, pool_dsn(cluster, MAIN_POOL), options.clients, options.scaling_seconds)
        )
    print(f"one core: {rates[0]:.0f} calls/s; two: {rates[1]:.0f} calls/s; {rates[1] / rates[0]:.2f} times")


def main() -> None:
    options = parse_options()
    fillers = filler_tables(options.tables)
    with ExitStack() as cleanup:
        install = Install()
        cleanup.callback(install.remove)
        cluster = Cluster(install)
        cleanup.callback(cluster.stop)
        cluster.initdb()
        cluster.start()
        create_database(cluster, fillers)
        cleanup.enter_context(pgbouncer(cluster, options.pool_size))

        problems = disturbed_run(cluster, fillers, options)
        report_scaling(cluster, options)
        crashes = cluster.new_crashes()
        with cluster.connect() as db:
            wrong = scalar(db, "SELECT count(*) FROM load.wrong")
            print(f"{wrong} wrong answers, {len(crashes)} crashes")
            query = "SELECT expected, answer FROM load.wrong JOIN load.questions USING (id) LIMIT 1"
            problems += [f"expected {expected}\nbut got {answer}" for expected, answer in db.execute(query)]
    sys.exit("\n".join(problems + crashes) or None)


if __name__ == "__main__":
    main()
