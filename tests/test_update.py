"""ALTER EXTENSION grasp UPDATE takes each released version to what a fresh install has, losing nothing."""

import shutil

import pytest

from harness import REPOSITORY
from harness.sample import SAMPLE, assert_taught, glossary, scalar, teach

RELEASED = sorted((REPOSITORY / "sql/released").glob("grasp--*.sql"))


@pytest.fixture
def server(new_install, new_cluster):
    return new_cluster(new_install())


def definitions(server, dbname):
    """The extension's objects as pg_dump writes them, which it does once they are no longer members."""
    with server.connect(dbname) as db:
        db.execute(
            "DELETE FROM pg_depend WHERE deptype = 'e'; DELETE FROM pg_init_privs WHERE privtype = 'e'"
        )
    dump = server.run("pg_dump", "--schema-only", dbname=dbname).stdout
    # psql's \restrict lines hold a random key.
    return [line for line in dump.splitlines() if not line.startswith("\\")]


def check_update(server, version):
    with server.connect() as admin:
        admin.execute("CREATE DATABASE updated")
        admin.execute("CREATE DATABASE fresh")
    with server.connect("fresh") as db:
        db.execute(b"CREATE EXTENSION grasp;" + SAMPLE)
        teach(db)
        taught = glossary(db)
    with server.connect("updated") as db:
        db.execute(f"CREATE EXTENSION grasp VERSION '{version}';".encode() + SAMPLE)
        teach(db)
        db.execute("ALTER EXTENSION grasp UPDATE")
        assert_taught(db, taught)
    assert definitions(server, "updated") == definitions(server, "fresh"), "the update script is incomplete"


def invent_release(server, update_script):
    """Adds a version `previous`, which has one function too many."""
    with server.connect() as db:
        version = scalar(db, "SELECT default_version FROM pg_available_extensions WHERE name = 'grasp'")
    folder = server.install.extension_dir
    current = (folder / f"grasp--{version}.sql").read_text()
    for name, text in {
        "grasp--previous.sql": f"{current}\nCREATE FUNCTION grasp_retired() RETURNS int RETURN 1;",
        f"grasp--previous--{version}.sql": update_script,
    }.items():
        (folder / name).write_text(text)
        (folder / name).chmod(0o644)


@pytest.mark.parametrize(
    "script", [None, *RELEASED], ids=lambda script: script.stem if script else "rehearsal"
)
def test_update(server, script):
    if script:
        shutil.copy(script, server.install.extension_dir)
        check_update(server, script.stem.removeprefix("grasp--"))
    else:
        invent_release(server, "DROP FUNCTION grasp_retired();")
        check_update(server, "previous")


def test_an_incomplete_update_script_is_noticed(server):
    invent_release(server, "")
    with pytest.raises(AssertionError, match="incomplete"):
        check_update(server, "previous")
