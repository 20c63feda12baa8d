"""Fixtures for tests against a real server. Run `make stage` first; PG_CONFIG picks the PostgreSQL."""

import itertools
import subprocess
import time

import psycopg
import pytest
from psycopg import sql

from harness import Cluster, Install
from harness.cluster import clean_environment
from harness.sample import SAMPLE

DATABASE_NUMBERS = itertools.count(1)


def pytest_addoption(parser):
    parser.addoption("--update-golden", action="store_true", help="rewrite pg_test/expected")


@pytest.fixture(scope="session")
def install():
    """The private install, shared by all tests: do not change its files."""
    install = Install()
    yield install
    install.remove()


@pytest.fixture(scope="session")
def cluster(install):
    """The server that tests share. Its superuser is `postgres`, and every role is trusted."""
    cluster = Cluster(install)
    cluster.initdb()
    cluster.start()
    yield cluster
    cluster.stop()
    assert not cluster.new_crashes()


@pytest.fixture
def new_cluster(install, new_install):
    """Makes a server for this test alone: `new_cluster(port=..., ssl="on")` takes settings.

    It depends on `new_install` so that servers stop before their files go.
    """
    clusters = []

    def make(install=install, start=True, **settings):
        clusters.append(cluster := Cluster(install))
        if start:
            cluster.initdb()
            cluster.start(**settings)
        return cluster

    yield make
    for cluster in reversed(clusters):
        cluster.stop()
    assert not [line for cluster in clusters for line in cluster.new_crashes()]


@pytest.fixture
def admin(cluster):
    """A connection to `postgres`. Afterwards, drops the databases and roles that the test made."""
    queries = {"DATABASE": "SELECT datname FROM pg_database", "ROLE": "SELECT rolname FROM pg_roles"}
    with connect_after_recovery(cluster) as connection:
        before = {kind: set(connection.execute(query)) for kind, query in queries.items()}
        yield connection
    with connect_after_recovery(cluster) as connection:
        for kind, query in queries.items():
            drop = "DROP DATABASE {} WITH (FORCE)" if kind == "DATABASE" else "DROP ROLE {}"
            for (name,) in set(connection.execute(query)) - before[kind]:
                connection.execute(sql.SQL(drop).format(sql.Identifier(name)))
    assert not cluster.new_crashes()


def connect_after_recovery(cluster):
    """Outwaits a restart, so that a crash fails one test and not all the later ones."""
    for _ in range(100):
        try:
            return cluster.connect()
        except psycopg.OperationalError:
            time.sleep(0.1)
    return cluster.connect()


@pytest.fixture
def new_database(cluster, admin):
    """Makes a database and returns its name. `options` is the rest of CREATE DATABASE."""

    def make(options="", extension=True):
        name = f"test_{next(DATABASE_NUMBERS)}"
        admin.execute(f"CREATE DATABASE {name} TEMPLATE template0 {options}")
        if extension:
            with cluster.connect(name) as connection:
                connection.execute("CREATE EXTENSION grasp")
        return name

    return make


@pytest.fixture
def dbname(new_database):
    """The name of this test's database, which has the extension."""
    return new_database()


@pytest.fixture
def connect(cluster, dbname):
    """Opens more connections: `connect(user="alice")`, `connect(dbname=other, autocommit=False)`."""
    connections = []

    def open_connection(dbname=dbname, user="postgres", **options):
        connections.append(cluster.connect(dbname, user, **options))
        return connections[-1]

    yield open_connection
    for connection in connections:
        connection.close()


@pytest.fixture
def db(connect):
    """A superuser's autocommit connection to this test's database."""
    return connect()


@pytest.fixture
def sample(db):
    """`db`, holding the demo's database."""
    db.execute(SAMPLE)
    return db


@pytest.fixture
def new_install():
    """Makes an install that this test may change."""
    installs = []

    def make(pg_config=None):
        installs.append(Install(pg_config))
        return installs[-1]

    yield make
    for install in installs:
        install.remove()


@pytest.fixture(scope="session")
def grasp_cli(install):
    """Runs the installed command: `grasp_cli("prune", ..., input=text, env={...}, check=False)`."""

    def run(*arguments, env=None, check=True, **options):
        options = {"capture_output": True, "text": True, "timeout": 120, **options}
        environment = {**clean_environment(), **(env or {})}
        result = subprocess.run([install.command, *map(str, arguments)], env=environment, **options)
        assert not check or result.returncode == 0, result.stderr
        return result

    return run
