"""grasp_prune, grasp_explain and grasp_status: the contract, bad input, settings and cancel."""

import threading
import time

import psycopg
import pytest
from psycopg import errors

from asking import catalog_cache, columns, everything, joins, prune, tables

QUESTION = "What is the population of the three districts with the largest area?"


@pytest.fixture
def db(db):
    db.execute("""
        CREATE TABLE district (id int PRIMARY KEY, name text, population int, area_km real);
        CREATE TABLE office (id int PRIMARY KEY, district_id int REFERENCES district, street text);
        CREATE TABLE product (id int PRIMARY KEY, title text, price numeric(8, 2));
    """)
    return db


def test_the_answer_has_the_documented_shape(db):
    answer = prune(db, "offices in each district with its population")
    keys = {"question", "status", "warnings", "tables", "joins", "values", "thresholds", "truncated"}
    assert set(answer) == keys
    assert {"district", "office"} <= set(tables(answer))
    assert tables(answer)["district"].keys() >= {"schema", "name", "kind", "score", "reason", "columns"}
    assert columns(answer, "district")["population"]["type"] == "integer"
    assert joins(answer) == {"office(district_id) -> district(id)"}
    assert answer["joins"][0]["condition"] == "office.district_id = district.id"


def test_the_largest_districts_need_population_and_area(db):
    assert {"population", "area_km"} <= set(columns(prune(db, QUESTION), "district"))


def test_explain_lists_what_prune_keeps_and_the_misses(db):
    rows = db.execute("SELECT * FROM grasp_explain(%s, margin => 0)", [QUESTION]).fetchall()
    answer = prune(db, QUESTION, margin=0)
    kept = {(table, column) for _, table, column, _, _, is_kept, _ in rows if is_kept}
    assert kept == {(table, column) for table in tables(answer) for column in [None, *columns(answer, table)]}
    assert any(not row[5] and row[3] < row[4] for row in rows)


def test_only_a_null_question_gives_null(db):
    assert db.execute("SELECT grasp_prune(NULL)").fetchone() == (None,)
    assert db.execute("SELECT * FROM grasp_explain(NULL)").fetchall() == []
    nulls = db.execute("SELECT grasp_prune(%s, NULL, NULL, NULL, NULL, NULL, NULL, NULL)", [QUESTION])
    assert nulls.fetchone()[0] == prune(db, QUESTION)


@pytest.mark.parametrize("engine", ["model", "rules"])
def test_no_tables_give_an_empty_answer(db, engine):
    assert prune(db, QUESTION, schemas=[], engine=engine)["tables"] == []
    db.execute("DROP TABLE office, district, product")
    answer = prune(db, QUESTION, engine=engine)
    assert (answer["tables"], answer["joins"], answer["status"]) == ([], [], "no_match")


def test_a_question_longer_than_the_window_is_answered(db):
    question = ("population of each district " * 300)[:8192]
    assert "district" in tables(prune(db, question))


def test_bad_input_gets_a_sqlstate_and_a_hint(db):
    for question, options, sqlstate, fragment in [
        ("", {}, "22023", "empty"),
        (" \n\t", {}, "22023", "empty"),
        ("x" * 8193, {}, "54000", "8193"),
        ("q", {"schemas": ["public", "nowhere"]}, "3F000", "nowhere"),
        ("q", {"schemas": ["public", None]}, "22004", "schemas"),
        ("q", {"engine": "magic"}, "22023", "magic"),
        ("q", {"max_tables": 0}, "22023", "max_tables"),
        ("q", {"margin": -0.1}, "22023", "margin"),
        ("q", {"margin": float("nan")}, "22023", "margin"),
        ("q", {"max_depth": -1}, "22023", "max_depth"),
        ("q", {"include_tables": [None]}, "22004", "include_tables"),
        ("q", {"include_tables": ["office", "office_pkey"]}, "42501", "element 2"),
        ("q", {"include_tables": ["office"], "exclude_tables": ["office"]}, "22023", "exclude_tables"),
    ]:
        with pytest.raises(psycopg.Error) as caught:
            prune(db, question, **options)
        assert caught.value.sqlstate == sqlstate, options
        assert fragment in caught.value.diag.message_primary
        assert caught.value.diag.message_hint
    assert "district" in tables(prune(db, QUESTION))


def test_schemas_include_and_exclude(db):
    db.execute('CREATE SCHEMA "Old"; CREATE TABLE "Old".ward (id int, population int)')
    assert set(tables(everything(db, schemas=["Old"]))) == {"ward"}
    assert set(tables(everything(db, schemas=["Old"], include_tables=["office"]))) == {"ward", "office"}
    assert set(tables(everything(db, exclude_tables=["district", "product"]))) == {"ward", "office"}
    assert "product" in tables(prune(db, QUESTION, include_tables=["product", "product"], margin=0))


def test_settings_are_the_defaults_of_the_arguments(db):
    db.execute("SET grasp.margin = 2; SET grasp.max_tables = 2")
    answer = prune(db, QUESTION)
    assert (len(answer["tables"]), answer["truncated"]) == (2, True)
    assert len(prune(db, QUESTION, max_tables=3)["tables"]) == 3
    for setting in ["margin = -0.5", "margin = 3", "max_tables = 0", "device = tpu", "misspelt = 1"]:
        with pytest.raises((errors.InvalidParameterValue, errors.InvalidName)):
            db.execute(f"SET grasp.{setting}")


def test_policy_settings_are_for_superusers(db, dbname, connect):
    db.execute(f"""
        CREATE ROLE analyst LOGIN; GRANT SELECT ON ALL TABLES IN SCHEMA public TO analyst;
        ALTER DATABASE {dbname} SET grasp.exclude = 'product'
    """)
    analyst = connect(user="analyst")
    # The server accepts this until the library is loaded, and then discards it.
    analyst.execute("SET grasp.exclude = ''")
    assert set(tables(everything(analyst))) == {"district", "office"}
    for setting in [
        "exclude = ''",
        "match_values = on",
        "notify = on",
        "model_path = 'x'",
        "onnxruntime_path = 'x'",
        "device = cpu",
    ]:
        with pytest.raises(errors.InsufficientPrivilege):
            analyst.execute(f"SET grasp.{setting}")


def test_a_connection_option_does_not_undo_the_policy(db, dbname, connect):
    db.execute(f"CREATE ROLE analyst LOGIN; ALTER DATABASE {dbname} SET grasp.exclude = '*'")
    with pytest.raises(errors.InsufficientPrivilege, match="grasp.exclude"):
        prune(connect(user="analyst", options="-c grasp.Exclude="), QUESTION, engine="rules")
    assert (
        prune(connect(user="analyst", options="-c grasp.max_tables=3"), QUESTION, engine="rules")["tables"]
        == []
    )
    assert prune(connect(options="-c grasp.exclude="), QUESTION, engine="rules")["tables"]


def test_status_and_refresh(db):
    before = prune(db, QUESTION)
    status = db.execute("SELECT grasp_status()").fetchone()[0]
    assert (status["error"], status["device"]) == (None, "cpu")
    assert status["model"]["name"]
    assert status["caches"]["catalog"]["relations"] == 3
    db.execute("SELECT grasp_refresh()")
    assert catalog_cache(db)["relations"] == 0
    assert prune(db, QUESTION) == before


def test_a_call_leaves_settings_and_locks_as_they_were(db):
    db.execute("ALTER TABLE office ADD kind text CHECK (kind IN ('main', 'branch')); LOAD 'grasp'")
    settings = "SELECT name, setting FROM pg_settings"
    with db.transaction():
        before = db.execute(settings).fetchall()
        prune(db, "main offices")
        assert db.execute(settings).fetchall() == before
        locks = "SELECT count(*) FROM pg_locks WHERE relation = 'office'::regclass AND pid = pg_backend_pid()"
        assert db.execute(locks).fetchone() == (0,)
        assert db.execute("SELECT pg_current_xact_id_if_assigned()").fetchone() == (None,)


BULK = (
    "SELECT count(grasp_prune('population of district ' || n)) FROM (SELECT generate_series(1, 1000000) n) s"
)


def test_a_timeout_at_any_point_leaves_the_caches_right(db):
    expected = prune(db, QUESTION)
    for milliseconds in [1, 2, 3, 5, 8, 13, 21, 55, 200]:
        db.execute("SELECT grasp_refresh()")
        with pytest.raises(errors.QueryCanceled):
            db.execute(f"BEGIN; SET LOCAL statement_timeout = {milliseconds}; {BULK}")
        db.execute("ROLLBACK")
        assert prune(db, QUESTION) == expected


def test_cancel_and_terminate_are_obeyed(db, admin):
    for function, error in [
        ("pg_cancel_backend", errors.QueryCanceled),
        ("pg_terminate_backend", errors.AdminShutdown),
    ]:
        timer = threading.Timer(0.5, admin.execute, [f"SELECT {function}({db.info.backend_pid})"])
        timer.start()
        started = time.monotonic()
        with pytest.raises(error):
            db.execute(BULK)
        timer.join()
        assert time.monotonic() - started < 20
