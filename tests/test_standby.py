"""Every read path works where nothing can be written: on a hot standby and in a read-only transaction."""

import psycopg
import pytest

from harness.sample import JARGON, NEEDED, QUESTION, SAMPLE, glossary, kept_tables, scalar, teach, wait_until

UNLOGGED = "CREATE UNLOGGED TABLE baskets (colour text); INSERT INTO baskets VALUES ('mauve')"


def check_read_paths(db):
    assert kept_tables(db) >= NEEDED
    assert "refunds" in kept_tables(db, engine="rules")
    assert scalar(db, "SELECT count(*) FROM grasp_explain(%s) WHERE kept", QUESTION) > 0
    assert "Pedal Post" in scalar(db, "SELECT grasp_context('Deliveries by the courier pedal post')")
    assert "baskets" in scalar(db, "SELECT grasp_context('Count the mauve baskets')")
    assert all(glossary(db).values())
    for call in (
        "grasp_check_sql('SELECT 1 FROM stores')",
        "grasp_evaluate()",
        "grasp_refresh()",
        "grasp_status()",
    ):
        assert db.execute(f"SELECT * FROM {call}").fetchall()


def test_read_only_transaction(sample):
    teach(sample)
    sample.execute(UNLOGGED)
    sample.execute("BEGIN ISOLATION LEVEL SERIALIZABLE READ ONLY")
    check_read_paths(sample)
    assert scalar(sample, "SELECT pg_current_xact_id_if_assigned()") is None
    with pytest.raises(psycopg.errors.ReadOnlySqlTransaction):
        sample.execute("SELECT grasp_add_term('shop', 'stores')")


@pytest.fixture
def pair(new_cluster):
    """Connections to a primary and its standby, and a function that runs SQL and waits for its replay."""
    primary_cluster = new_cluster()
    with primary_cluster.connect() as primary:
        primary.execute(b"CREATE EXTENSION grasp;" + SAMPLE + UNLOGGED.encode())
        standby_cluster = new_cluster(start=False)
        options = ["--write-recovery-conf", "--checkpoint=fast", "--no-sync"]
        primary_cluster.run_as_server("pg_basebackup", *options, "--pgdata", standby_cluster.data)
        standby_cluster.start()
        with standby_cluster.connect() as standby:

            def replicate(statement):
                primary.execute(statement)
                position = scalar(primary, "SELECT pg_current_wal_lsn()")
                wait_until(lambda: scalar(standby, "SELECT pg_last_wal_replay_lsn() >= %s::pg_lsn", position))

            yield primary, standby, replicate


def test_standby_answers_as_the_primary_does(pair):
    primary, standby, replicate = pair
    teach(primary)
    replicate("ANALYZE")
    assert scalar(standby, "SELECT pg_is_in_recovery()")
    check_read_paths(standby)
    query = "SELECT grasp_prune(%s)"
    assert scalar(standby, query, QUESTION) == scalar(primary, query, QUESTION)


def test_standby_follows_ddl_glossary_and_privileges(pair):
    _, standby, replicate = pair
    assert "refunds" in kept_tables(standby)

    replicate("ALTER TABLE refunds RENAME TO store_refunds")
    assert kept_tables(standby) & {"refunds", "store_refunds"} == {"store_refunds"}

    replicate("COMMENT ON TABLE store_refunds IS 'Money handed back'")
    assert "Money handed back" in scalar(standby, "SELECT grasp_context(%s)", QUESTION)

    assert kept_tables(standby, JARGON, "rules") == set()
    replicate("SELECT grasp_add_term('zorble', 'workshops')")
    assert kept_tables(standby, JARGON, "rules") == {"workshops"}
    replicate("ALTER TABLE workshops RENAME TO classes")
    assert kept_tables(standby, JARGON, "rules") == {"classes"}
    replicate("SELECT grasp_remove_term('zorble')")
    assert kept_tables(standby, JARGON, "rules") == set()

    replicate("CREATE ROLE analyst; GRANT SELECT ON stores, store_refunds TO analyst")
    standby.execute("SET ROLE analyst")
    assert "store_refunds" in kept_tables(standby)
    replicate("REVOKE SELECT ON store_refunds FROM analyst")
    assert kept_tables(standby) <= {"stores"}
