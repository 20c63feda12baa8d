"""The extension as a database object: where it installs, what it trusts and what it leaves behind."""

import json

import pytest
from psycopg import sql

from harness import REPOSITORY
from harness.sample import (
    JARGON,
    NEEDED,
    QUESTION,
    SAMPLE,
    assert_taught,
    glossary,
    kept_tables,
    scalar,
    teach,
)

OBJECT_COUNTS = "SELECT " + ", ".join(
    f"(SELECT count(*) FROM pg_{catalog})"
    for catalog in (
        "class",
        "proc",
        "type",
        "namespace",
        "event_trigger",
        "trigger",
        "description",
        "depend",
        "authid",
    )
)


@pytest.mark.parametrize("schema", ["tools", "Mixed Case.é"])
def test_installs_into_any_schema(new_database, connect, schema):
    db = connect(new_database(extension=False))
    db.execute(SAMPLE)
    name = sql.Identifier(schema).as_string()
    db.execute(f"CREATE SCHEMA {name}; CREATE EXTENSION grasp SCHEMA {name}")

    db.execute(f"SELECT {name}.grasp_add_term('shop', 'stores')")
    db.execute("ALTER TABLE stores RENAME TO branches")
    answer = scalar(db, f"SELECT {name}.grasp_prune('List the shops', engine => 'rules')")
    assert [table["name"] for table in answer["tables"]] == ["branches"]

    db.execute(f"ALTER TABLE branches RENAME TO stores; SET search_path = {name}, public")
    teach(db)
    assert_taught(db, glossary(db))


def test_hostile_search_path(sample, connect):
    teach(sample)
    hostile = connect()
    hostile.execute((REPOSITORY / "tests/data/hostile_search_path.sql").read_text())
    with pytest.raises(Exception, match="planted"):
        hostile.execute("SELECT 1 = 1")

    for statement in (
        "SELECT public.grasp_add_term('shop', 'public.stores', 'name')",
        "SELECT public.grasp_add_example('List the stores', 'SELECT name FROM public.stores')",
        "SELECT public.grasp_add_join('public.stores', '{name}', 'public.regions', '{name}')",
        "SELECT public.grasp_remove_term('shop')",
        "SELECT public.grasp_remove_example('List the stores')",
        "SELECT public.grasp_remove_join('public.stores', '{name}', 'public.regions', '{name}')",
        "ALTER TABLE public.workshops RENAME TO classes",
        "COMMENT ON TABLE public.refunds IS 'Money handed back'",
        "SELECT public.grasp_refresh()",
        "SELECT public.grasp_status()",
    ):
        hostile.execute(statement)

    assert kept_tables(sample, JARGON, "rules") == {"classes"}
    plain = connect(options="-c search_path=pg_catalog")
    # The planted temporary views are part of the hostile connection's own schema.
    public = "schemas => '{public}'"
    for query in (
        f"SELECT public.grasp_prune('Refunds to gold customers in Lisbon', {public})",
        f"SELECT * FROM public.grasp_explain('{QUESTION}', {public})",
        f"SELECT public.grasp_context('Refunds to gold customers in Lisbon', {public})",
        "SELECT * FROM public.grasp_check_sql('SELECT name FROM public.stores')",
        f"SELECT * FROM public.grasp_evaluate({public})",
        "SELECT term FROM public.grasp_terms",
    ):
        assert hostile.execute(query).fetchall() == plain.execute(query).fetchall(), query


def test_drop_extension_leaves_nothing(new_database, connect):
    name = new_database(extension=False)
    db, other = connect(name), connect(name)
    db.execute(SAMPLE)
    before = db.execute(OBJECT_COUNTS).fetchall()
    db.execute("CREATE EXTENSION grasp")
    teach(db)
    assert kept_tables(other, JARGON, "rules") == {"workshops"}

    db.execute("DROP EXTENSION grasp")
    assert db.execute(OBJECT_COUNTS).fetchall() == before
    other.execute("ALTER TABLE reviews RENAME TO ratings")

    db.execute("CREATE EXTENSION grasp")
    assert kept_tables(other, JARGON, "rules") == set()
    assert kept_tables(other) >= NEEDED


def test_every_function_and_view_has_a_comment(db):
    members = db.execute("""
        SELECT pg_describe_object(classid, objid, 0), obj_description(objid, classid::regclass::name)
        FROM pg_depend, pg_identify_object(classid, objid, 0)
        WHERE deptype = 'e' AND refobjid = (SELECT oid FROM pg_extension WHERE extname = 'grasp')
          AND type IN ('function', 'view')
    """).fetchall()
    assert members
    assert [name for name, comment in members if not comment] == []


def test_versions_agree(db):
    version = scalar(db, "SELECT extversion FROM pg_extension WHERE extname = 'grasp'")
    meta = json.loads((REPOSITORY / "META.json").read_text())
    assert meta["version"] == meta["provides"]["grasp"]["version"] == version
    assert f"\n## {version}" in (REPOSITORY / "CHANGELOG.md").read_text()
