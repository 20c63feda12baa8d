"""A role learns nothing from grasp that it could not select."""

import json

import pytest
from psycopg import errors

from asking import columns, everything, joins, prune, tables

QUESTION = "pay of each member of staff per team"


@pytest.fixture
def db(db):
    db.execute("""
        CREATE TABLE team (id int PRIMARY KEY, title text);
        CREATE TABLE staff (id int PRIMARY KEY, name text);
        CREATE TABLE payroll (slip int PRIMARY KEY, worker int REFERENCES staff, squad int REFERENCES team,
                              band text CHECK (band IN ('hushhush', 'b')));
        COMMENT ON TABLE payroll IS 'confidential'; COMMENT ON COLUMN payroll.band IS 'classified';
        CREATE ROLE clerk LOGIN; CREATE ROLE finance;
        GRANT SELECT ON team, staff TO clerk; GRANT SELECT ON payroll TO finance;
    """)
    return db


@pytest.fixture
def clerk(db, connect):
    return connect(user="clerk")


def all_output(connection):
    rows = connection.execute("SELECT * FROM grasp_explain(%s)", [QUESTION]).fetchall()
    status = connection.execute("SELECT grasp_status()").fetchone()
    return json.dumps(
        [everything(connection), prune(connection, QUESTION, engine="rules", max_depth=3), rows, status]
    )


def assert_hidden(connection, *words):
    output = all_output(connection)
    assert "staff" in output
    assert [word for word in words if word in output] == []


def test_a_hidden_table_is_as_good_as_absent(db, clerk):
    assert_hidden(clerk, "payroll", "confidential", "classified", "hushhush", "squad")
    with pytest.raises(errors.InsufficientPrivilege) as caught:
        prune(clerk, QUESTION, include_tables=["payroll"])
    assert "payroll" not in str(caught.value)
    before = prune(clerk, QUESTION)
    db.execute("DROP TABLE payroll")
    assert prune(clerk, QUESTION) == before


def test_a_column_grant_shows_those_columns_alone(db, clerk):
    everything(clerk)
    db.execute("GRANT SELECT (worker) ON payroll TO clerk")
    answer = everything(clerk)
    assert list(columns(answer, "payroll")) == ["worker"]
    assert joins(answer) == {"payroll(worker) -> staff(id)"}
    assert_hidden(clerk, "slip", "squad", "band", "classified", "hushhush")
    db.execute("ALTER TABLE payroll RENAME worker TO x; ALTER TABLE payroll RENAME squad TO worker")
    assert list(columns(everything(clerk), "payroll")) == ["x"]
    db.execute("REVOKE SELECT (x) ON payroll FROM clerk; GRANT INSERT, UPDATE (slip) ON payroll TO clerk")
    assert_hidden(clerk, "payroll")


def test_set_role_and_security_definer_switch_the_view(db):
    db.execute("""
        CREATE FUNCTION as_clerk() RETURNS jsonb SECURITY DEFINER RETURN grasp_prune('pay', margin => 2);
        ALTER FUNCTION as_clerk OWNER TO clerk;
    """)
    for _ in range(2):
        assert "payroll" in tables(everything(db))
        assert set(tables(db.execute("SELECT as_clerk()").fetchone()[0])) == {"team", "staff"}
        db.execute("SET ROLE clerk")
        assert_hidden(db, "payroll")
        db.execute("RESET ROLE")


@pytest.mark.parametrize("isolation", ["READ COMMITTED", "REPEATABLE READ"])
def test_every_way_to_gain_or_lose_a_privilege_shows_at_once(db, dbname, clerk, isolation):
    db.execute("CREATE ROLE middle; GRANT middle TO clerk")
    clerk.execute(f"BEGIN ISOLATION LEVEL {isolation}")
    assert_hidden(clerk, "payroll")
    for gain, loss in [
        ("GRANT SELECT ON payroll TO clerk", "REVOKE SELECT ON payroll FROM clerk"),
        ("GRANT SELECT ON payroll TO PUBLIC", "REVOKE SELECT ON payroll FROM PUBLIC"),
        ("GRANT finance TO clerk", "REVOKE finance FROM clerk"),
        ("GRANT finance TO middle", "REVOKE finance FROM middle"),
        ("GRANT pg_read_all_data TO clerk", "REVOKE pg_read_all_data FROM clerk"),
        ("ALTER ROLE clerk SUPERUSER", "ALTER ROLE clerk NOSUPERUSER"),
        ("ALTER TABLE payroll OWNER TO clerk", "ALTER TABLE payroll OWNER TO postgres"),
        (
            "GRANT SELECT ON payroll TO pg_database_owner; ALTER DATABASE {} OWNER TO clerk",
            "ALTER DATABASE {} OWNER TO postgres",
        ),
    ]:
        db.execute(gain.format(dbname))
        assert "payroll" in tables(everything(clerk)), gain
        db.execute(loss.format(dbname))
        assert "payroll" not in tables(everything(clerk)), loss


def test_a_schema_needs_usage(db, clerk):
    db.execute("CREATE SCHEMA hr; ALTER TABLE payroll SET SCHEMA hr; GRANT SELECT ON hr.payroll TO clerk")
    assert_hidden(clerk, "payroll")
    with pytest.raises(errors.InsufficientPrivilege):
        everything(clerk, schemas=["hr"])
    db.execute("GRANT USAGE ON SCHEMA hr TO clerk")
    assert "payroll" in tables(everything(clerk))
    db.execute("REVOKE USAGE ON SCHEMA hr FROM clerk")
    assert_hidden(clerk, "payroll")


def test_a_child_folds_only_into_a_parent_that_shows_as_much(db, clerk):
    db.execute("""
        CREATE TABLE ledger (year int, owner int) PARTITION BY LIST (year);
        CREATE TABLE recent PARTITION OF ledger FOR VALUES IN (1);
        ALTER TABLE recent ADD FOREIGN KEY (owner) REFERENCES staff;
        GRANT SELECT ON recent TO clerk;
    """)
    assert_hidden(clerk, "ledger")
    assert joins(everything(clerk)) == {"recent(owner) -> staff(id)"}
    db.execute("GRANT SELECT (year) ON ledger TO clerk")
    assert {"ledger", "recent"} <= set(tables(everything(clerk)))
    db.execute("GRANT SELECT ON ledger TO clerk; REVOKE SELECT ON recent FROM clerk")
    assert_hidden(clerk, "recent")
    assert joins(everything(clerk)) == {"ledger(owner) -> staff(id)"}
