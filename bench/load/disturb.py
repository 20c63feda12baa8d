"""What goes on beside the load: DDL, cancels and terminates. Each step raises if the server misbehaves."""

import itertools
import random
import threading
import time
from collections import Counter

import psycopg

from harness import Cluster
from harness.sample import scalar, wait_until

from .pooler import MAIN_POOL, SPARE_POOL, pool_dsn

PAUSE_SECONDS = 0.1
ENDLESS_QUERY = "SELECT count(grasp_prune('refunds above ' || n)) FROM generate_series(1, 100000) n"


def disturb(cluster: Cluster, fillers: list[str], stop: threading.Event) -> Counter[str]:
    randomness = random.Random(0)
    done: Counter[str] = Counter()
    with cluster.connect() as admin:
        admin.execute("CREATE SCHEMA churn; CREATE TABLE churn.parcel_0 (weight real)")
        for number in itertools.count(1):
            invalidate(admin, randomness.choice(fillers))
            rename_and_check(cluster, admin, number)
            done["rounds of DDL"] += 1
            delay = randomness.uniform(0.01, 0.2)
            if number % 2:
                interrupt(cluster, admin, MAIN_POOL, "pg_cancel_backend", psycopg.errors.QueryCanceled, delay)
                done["cancels"] += 1
            else:
                interrupt(
                    cluster, admin, SPARE_POOL, "pg_terminate_backend", psycopg.errors.AdminShutdown, delay
                )
                done["terminates"] += 1
            if stop.wait(PAUSE_SECONDS):
                break
    return done


def invalidate(admin: psycopg.Connection, table: str) -> None:
    """Changes that make backends reload, and must not change an answer."""
    for statement in (
        f"CREATE INDEX spare_index ON {table} (made_at)",
        "DROP INDEX spare_index",
        f"BEGIN; ALTER TABLE {table} RENAME TO refunds_by_supplier; ROLLBACK",
        f"GRANT SELECT ON {table} TO PUBLIC",
        f"ANALYZE {table}",
        "CREATE TEMP TABLE scratch (amount int); DROP TABLE scratch",
    ):
        admin.execute(statement)


def rename_and_check(cluster: Cluster, admin: psycopg.Connection, number: int) -> None:
    admin.execute(f"ALTER TABLE churn.parcel_{number - 1} RENAME TO parcel_{number}")
    with psycopg.connect(pool_dsn(cluster, MAIN_POOL)) as client:
        answer = scalar(client, "SELECT grasp_prune('the weight of each parcel', '{churn}')")
    if [table["name"] for table in answer["tables"]] != [f"parcel_{number}"]:
        raise RuntimeError(f"a stale answer after the rename to parcel_{number}: {answer}")


def interrupt(
    cluster: Cluster,
    admin: psycopg.Connection,
    pool: str,
    function: str,
    error: type[Exception],
    delay: float,
) -> None:
    # The open transaction keeps the backend ours, so the signal cannot reach one of pgbench's calls.
    with psycopg.connect(pool_dsn(cluster, pool)) as victim:
        pid = scalar(victim, "SELECT pg_backend_pid()")
        victim.execute("SET LOCAL statement_timeout = '60s'")

        def signal() -> None:
            wait_until(
                lambda: scalar(admin, "SELECT state = 'active' FROM pg_stat_activity WHERE pid = %s", pid)
            )
            time.sleep(delay)
            admin.execute(f"SELECT {function}({pid})")

        sender = threading.Thread(target=signal)
        sender.start()
        try:
            victim.execute(ENDLESS_QUERY)
        except error as raised:
            if "timeout" in str(raised):
                raise RuntimeError(f"{function} was ignored") from raised
        finally:
            sender.join()
