"""What users stored comes through pg_dump, pg_restore and pg_upgrade."""

import os

import pytest

from harness.sample import JARGON, SAMPLE, assert_taught, glossary, kept_tables, teach

PSQL = ("psql", "-X", "-q", "-v", "ON_ERROR_STOP=1")


@pytest.fixture
def taught(sample):
    teach(sample)
    return glossary(sample)


@pytest.mark.parametrize("options", [[], ["--single-transaction"]], ids=["plain", "one transaction"])
def test_plain_dump(cluster, dbname, taught, new_database, connect, options):
    copy = new_database(extension=False)
    cluster.run(*PSQL, *options, dbname=copy, input=cluster.run("pg_dump", dbname=dbname).stdout)
    restored = connect(copy)
    assert_taught(restored, taught)

    restored.execute("SELECT grasp_add_term('shop', 'stores'); ALTER TABLE workshops RENAME TO classes")
    assert kept_tables(restored, f"{JARGON} and shops", "rules") >= {"classes", "stores"}


def test_parallel_dump_and_restore_over_the_old_objects(
    cluster, dbname, taught, new_database, connect, tmp_path
):
    copy = new_database(extension=False)
    cluster.run("pg_dump", "--format=directory", "--jobs=3", "--file", tmp_path, dbname=dbname)
    for options in ([], ["--clean"]):
        cluster.run("pg_restore", "--exit-on-error", "--jobs=3", *options, "--dbname", copy, tmp_path)
        assert_taught(connect(copy), taught)


def test_dump_and_restore_as_the_database_owner(cluster, admin, new_database, connect, tmp_path):
    admin.execute("CREATE ROLE owner LOGIN")
    source, copy = new_database("OWNER owner"), new_database("OWNER owner")
    connect(source, "owner").execute(SAMPLE)
    teach(connect(source))

    dump = tmp_path / "dump"
    cluster.run("pg_dump", "--format=custom", "--file", dump, dbname=source, user="owner")
    # Only its owner may comment on an extension, so that holds for any that a superuser installed.
    cluster.run("pg_restore", "--exit-on-error", "--no-comments", "--dbname", copy, dump, user="owner")
    assert_taught(connect(copy, "owner"), glossary(connect(source)))


def test_pg_upgrade(new_install, new_cluster):
    """From the PostgreSQL that GRASP_OLD_PG_CONFIG names, or else between two clusters of one version."""
    old = new_cluster(new_install(os.environ.get("GRASP_OLD_PG_CONFIG")))
    with old.connect() as db:
        db.execute(b"CREATE EXTENSION grasp;" + SAMPLE)
        teach(db)
        db.execute("ALTER TABLE deliveries RENAME TO shipments")
        taught = glossary(db)
    old.stop()

    new = new_cluster(start=False)
    new.initdb()
    new.run_as_server(
        "pg_upgrade",
        *("--no-sync", "--username=postgres", "--new-options=-c fsync=off"),
        *("--old-bindir", old.install.bindir, "--old-datadir", old.data),
        *("--new-bindir", new.install.bindir, "--new-datadir", new.data),
    )
    new.start()
    with new.connect() as db:
        assert_taught(db, taught)
