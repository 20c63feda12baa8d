"""PgBouncer in transaction mode, on a socket in the cluster's folder."""

import os
import shutil
import subprocess
from collections.abc import Iterator
from contextlib import contextmanager

from psycopg.conninfo import make_conninfo

from harness import Cluster
from harness.install import SERVER_USER
from harness.sample import wait_until

PORT = 6432
MAIN_POOL = "main"
#: Backends that get terminated come from here. In the main pool their replacement would hide a leak.
SPARE_POOL = "spare"


def pool_dsn(cluster: Cluster, pool: str) -> str:
    return make_conninfo(cluster.dsn(pool), port=PORT, application_name=pool)


@contextmanager
def pgbouncer(cluster: Cluster, pool_size: int) -> Iterator[None]:
    server = f"host={cluster.folder} port={cluster.port} dbname=postgres user=postgres"
    settings = [
        "[databases]",
        f"{MAIN_POOL} = {server}",
        f"{SPARE_POOL} = {server}",
        "[pgbouncer]",
        f"unix_socket_dir = {cluster.folder}",
        f"listen_port = {PORT}",
        "auth_type = any",
        "pool_mode = transaction",
        f"default_pool_size = {pool_size}",
        "max_client_conn = 1000",
    ]
    program = shutil.which("pgbouncer", path=f"{os.environ['PATH']}:/usr/sbin") or "pgbouncer"
    user = ["--user", SERVER_USER.pw_name] if SERVER_USER else []
    configuration = cluster.write_file("pgbouncer.ini", "\n".join(settings) + "\n")
    with subprocess.Popen([program, "--quiet", *user, configuration]) as process:
        try:
            wait_until((cluster.folder / f".s.PGSQL.{PORT}").exists)
            yield
        finally:
            process.terminate()
