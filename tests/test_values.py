"""Cell values: where they come from, who may learn them, and what reading them must never do.

Both engines get the same values, so most tests use the one whose answers are exact.
"""

import time

import psycopg
import pytest

from asking import columns, prune

ENGINES = pytest.mark.parametrize("engine", ["model", "rules"])
SHIFTS = """
    CREATE TABLE rota (id int PRIMARY KEY, label text);
    INSERT INTO rota VALUES (1, 'Night Shift'), (2, 'Crème Brûlée'), (3, 'Blue Berry');
"""
LARGE = """
    CREATE TABLE reading (id int, site text, filler text) WITH (autovacuum_enabled = off);
    INSERT INTO reading SELECT n, (ARRAY['Harbour Gate', 'Quarry Road'])[n % 2 + 1], repeat('x', 150)
    FROM generate_series(1, 20000) n;
"""
TICKETS = """
    CREATE ROLE tenant_a LOGIN; CREATE ROLE tenant_b LOGIN;
    CREATE TABLE ticket (id int, owner text, title text);
    INSERT INTO ticket VALUES (1, 'tenant_a', 'Printer Jam'), (2, 'tenant_b', 'Merger Talks');
    ALTER TABLE ticket ENABLE ROW LEVEL SECURITY;
    GRANT SELECT ON ticket TO PUBLIC;
    ANALYZE ticket;
"""


def found(connection, question, engine="rules", **options):
    answer = prune(connection, question, engine=engine, **options)
    return {(value["table"], value["column"], value["value"]) for value in answer["values"]}


def spellings(connection, question, **options):
    return {value for _, _, value in found(connection, question, **options)}


def cache(connection):
    return connection.execute("SELECT grasp_status()").fetchone()[0]["caches"]["values"]


def context(connection, question):
    return connection.execute("SELECT grasp_context(%s, engine => 'rules')", [question]).fetchone()[0]


def pages_read(connection, table):
    """By the open transaction."""
    query = "SELECT pg_stat_get_xact_blocks_fetched(%s::regclass)"
    return connection.execute(query, [table]).fetchone()[0]


@ENGINES
def test_enum_labels_find_their_column(db, engine):
    db.execute("""
        CREATE TYPE level AS ENUM ('GOLD', 'SILVER');
        CREATE TABLE member (id int, x level);
        CREATE TABLE invoice (id int, total numeric);
    """)
    answer = prune(db, "gold members", engine=engine)
    assert columns(answer, "member")["x"]["labels"] == ["GOLD", "SILVER"]
    assert answer["values"] == [
        {"schema": "public", "table": "member", "column": "x", "text": "gold", "value": "GOLD"}
    ]


@ENGINES
def test_an_unanalyzed_table_matches_across_case_accents_and_plurals(db, engine):
    db.execute(SHIFTS + "CREATE TABLE invoice (id int, total numeric)")
    assert found(db, "who works night shifts", engine) == {("rota", "label", "Night Shift")}
    assert found(db, "price of creme brulee", engine) == {("rota", "label", "Crème Brûlée")}
    assert found(db, "BLUEBERRIES sold", engine) == {("rota", "label", "Blue Berry")}


def test_every_kind_of_text_is_searched(db):
    db.execute("""
        CREATE EXTENSION citext;
        CREATE DOMAIN title AS varchar(40);
        CREATE TABLE t (gone text, a title, b char(200), c text[], d citext, e name, f title[],
                        g text CHECK (g IN ('Lapis', 'Onyx')));
        INSERT INTO t
        VALUES ('Zircon', 'Amber', 'Beryl', '{Coral,NULL,Agate}', 'Diamond', 'Emerald', '{Flint}');
        ALTER TABLE t DROP gone, ADD h text DEFAULT 'Garnet';
        CREATE MATERIALIZED VIEW m AS SELECT 'Jasper' AS a;
        CREATE MATERIALIZED VIEW unfilled AS SELECT 'Zircon' AS a WITH NO DATA;
        CREATE TEMP TABLE own AS SELECT 'Opal' AS a;
        CREATE UNLOGGED TABLE u AS SELECT 'Topaz' AS a;
    """)
    stones = {"Amber", "Beryl", "Coral", "Agate", "Diamond", "Emerald", "Flint", "Onyx", "Garnet"}
    stones |= {"Jasper", "Opal", "Topaz"}
    assert spellings(db, ", ".join(stones) + ", zircon") == stones


@pytest.mark.parametrize(("encoding", "value"), [("LATIN1", "Crème Brûlée"), ("EUC_CN", "夜班")])
def test_other_encodings(new_database, connect, encoding, value):
    db = connect(new_database(f"ENCODING '{encoding}' LOCALE 'C'"), client_encoding="UTF8")
    db.execute(f'CREATE TABLE rota ("{value}" text)')
    db.execute("INSERT INTO rota VALUES (%s), (%s)", [value, value * 500])
    assert found(db, f"rota {value}") == {("rota", value, value)}
    assert value * 3 in context(db, "rota")


def test_a_large_table_is_known_by_its_statistics_alone(db):
    db.execute(LARGE)
    assert found(db, "levels at harbour gate") == set()
    db.execute("ANALYZE reading")
    with db.transaction():
        before = pages_read(db, "reading")
        assert found(db, "levels at harbour gate") == {("reading", "site", "Harbour Gate")}
        assert pages_read(db, "reading") == before
        assert "Quarry Road" in context(db, "readings")
        # From PostgreSQL 17, a scan reads a page ahead.
        assert 1 <= pages_read(db, "reading") - before <= (1 if db.info.server_version < 170000 else 2)


def test_partitions_speak_for_their_parent(db, connect):
    db.execute("""
        CREATE ROLE reader LOGIN;
        CREATE TABLE small (id int, place text) PARTITION BY LIST (id);
        CREATE TABLE small_1 (place text, id int);
        ALTER TABLE small ATTACH PARTITION small_1 FOR VALUES IN (1);
        INSERT INTO small VALUES (1, 'Lisbon');
        CREATE TABLE big (id int, site text, filler text) PARTITION BY RANGE (id);
        GRANT SELECT ON small, big TO reader;
    """)
    db.execute(LARGE + "ALTER TABLE big ATTACH PARTITION reading DEFAULT; ANALYZE reading")
    reader = connect(user="reader")
    assert found(reader, "lisbon or quarry road") == {
        ("small", "place", "Lisbon"),
        ("big", "site", "Quarry Road"),
    }
    assert "Lisbon" in context(reader, "small")


def test_views_and_foreign_tables_are_left_alone(db):
    # Even planning a query of a table with no handler fails.
    db.execute("""
        CREATE SEQUENCE calls;
        CREATE VIEW counted AS SELECT nextval('calls'), 'Lisbon' AS place;
        CREATE FOREIGN DATA WRAPPER nowhere; CREATE SERVER far FOREIGN DATA WRAPPER nowhere;
        CREATE TABLE trip (id int, place text) PARTITION BY LIST (id);
        CREATE TABLE trip_1 PARTITION OF trip FOR VALUES IN (1);
        CREATE FOREIGN TABLE trip_2 PARTITION OF trip FOR VALUES IN (2) SERVER far;
        INSERT INTO trip_1 VALUES (1, 'Porto');
    """)
    assert found(db, "counted trips to lisbon or porto") == {("trip", "place", "Porto")}
    assert "Porto" in context(db, "counted trips")
    assert not db.execute("SELECT is_called FROM calls").fetchone()[0]


def test_a_locked_table_is_skipped_and_tried_again(db, connect):
    db.execute(SHIFTS + LARGE + "ANALYZE reading; SET statement_timeout = '10s'")
    locker = connect(autocommit=False)
    locker.execute("LOCK rota, reading")
    assert spellings(db, "night shift at quarry road") == {"Quarry Road"}
    assert "Night Shift" not in context(db, "rota")
    locker.rollback()
    assert spellings(db, "night shift at quarry road") == {"Night Shift", "Quarry Road"}
    locker.execute("LOCK rota")
    db.execute("ANALYZE reading")
    assert spellings(db, "night shift") == {"Night Shift"}


def test_a_call_keeps_no_lock_and_takes_no_transaction_id(db):
    db.execute(SHIFTS + TICKETS + "CREATE POLICY everyone ON ticket USING (true)")
    with db.transaction():
        db.execute("SET TRANSACTION READ ONLY, ISOLATION LEVEL SERIALIZABLE; SET LOCAL ROLE tenant_a")
        assert spellings(db, "printer jam") == {"Printer Jam"}
        db.execute("RESET ROLE")
        assert "Night Shift" in context(db, "night shift")
        locks = "SELECT relation FROM pg_locks WHERE relation >= 16384 AND mode <> 'SIReadLock'"
        assert db.execute(locks).fetchall() == []
        assert db.execute("SELECT pg_current_xact_id_if_assigned()").fetchone() == (None,)


def test_a_small_database_shows_each_change_on_the_next_call(db, connect):
    db.execute(SHIFTS)
    question, other = "night shift, dawn patrol or late watch", connect(autocommit=False)
    other.execute("INSERT INTO rota VALUES (4, 'Dawn Patrol')")
    assert spellings(db, question) == {"Night Shift"}
    other.commit()
    assert spellings(db, question) == {"Night Shift", "Dawn Patrol"}
    with db.transaction(force_rollback=True):
        db.execute("UPDATE rota SET label = 'Late Watch' WHERE id = 1")
        assert spellings(db, question) == {"Late Watch", "Dawn Patrol"}
        with db.transaction(force_rollback=True):
            db.execute("DELETE FROM rota")
            assert spellings(db, question) == set()
        assert spellings(db, question) == {"Late Watch", "Dawn Patrol"}
    assert spellings(db, question) == {"Night Shift", "Dawn Patrol"}
    db.execute("ALTER TABLE rota RENAME label TO title; ALTER TABLE rota RENAME TO duty")
    assert found(db, "night shift") == {("duty", "title", "Night Shift")}
    db.execute("TRUNCATE duty")
    assert spellings(db, question) == set()


def test_a_large_database_shows_new_rows_within_the_bound_and_rereads_nothing_else(db, connect):
    db.execute("".join(f"CREATE TABLE t{n} AS SELECT 'filler {n}' AS label;" for n in range(400)))
    assert spellings(db, "dawn patrol") == set()
    before = cache(db)["tables_read"]
    connect().execute("INSERT INTO t99 VALUES ('Dawn Patrol'); CREATE SCHEMA unrelated")
    assert spellings(db, "dawn patrol") == {"Dawn Patrol"}
    connect().execute("INSERT INTO t98 VALUES ('Late Watch')")
    time.sleep(5)
    assert spellings(db, "late watch") == {"Late Watch"}
    assert cache(db)["tables_read"] == before + 2


def test_the_cache_is_bounded_and_the_smallest_tables_go_first(db, connect):
    many = "SELECT 'item ' || md5(n::text)::char(3) || n AS label FROM generate_series(1, 15000) n"
    db.execute("".join(f"CREATE TABLE bulk{n} AS {many};" for n in range(20)))
    assert spellings(db, "night shift") == set()
    db.execute(SHIFTS + "CREATE TABLE last AS SELECT *, 'On Hold' AS state FROM bulk0; ANALYZE last")
    assert spellings(db, "night shift on hold") == {"Night Shift", "On Hold"}
    status = cache(db)
    assert status["tables_cut_short"] > 0
    assert status["bytes"] <= status["max_bytes"]
    fresh = connect()
    spellings(fresh, "night shift")
    assert {**cache(fresh), "tables_read": 0} == {**status, "tables_read": 0}


def test_secrets_are_never_read(db):
    db.execute("""
        CREATE TABLE account (login text, password_hash text, "apiKey" text, options jsonb);
        INSERT INTO account VALUES ('Marigold', 'Swordfish', 'Pelican', '{"smtp": {"password": "Walrus"}}');
        ANALYZE account;
    """)
    assert spellings(db, "accounts with marigold, swordfish or pelican") == {"Marigold"}
    text = context(db, "accounts")
    assert "Marigold" in text
    assert "smtp" in text
    assert not any(secret in text for secret in ["Swordfish", "Pelican", "Walrus"])


def test_match_values_off_reads_nothing(db):
    db.execute(SHIFTS + LARGE + "ANALYZE reading")
    assert len(found(db, "night shift at quarry road")) == 2
    db.execute("SET grasp.match_values = off")
    with db.transaction():
        db.execute("INSERT INTO rota VALUES (4, 'Dawn Patrol')")
        before = pages_read(db, "rota")
        assert found(db, "night shift at quarry road") == set()
        assert "Night Shift" not in context(db, "rota")
        assert pages_read(db, "rota") == before


def test_values_follow_privileges_on_one_connection(db):
    db.execute("""
        CREATE ROLE clerk; CREATE ROLE hr;
        CREATE TABLE payroll (person text, remark text);
        INSERT INTO payroll VALUES ('Marigold', 'Final Warning');
        ANALYZE payroll;
        GRANT SELECT ON payroll TO hr;
    """)

    def clerk_finds(change):
        db.execute(f"RESET ROLE; {change}")
        assert len(spellings(db, "marigold has a final warning")) == 2
        db.execute("SET ROLE clerk")
        values, text = spellings(db, "marigold has a final warning"), context(db, "payroll")
        assert {value for value in ["Marigold", "Final Warning"] if value in text} == values
        return values

    assert clerk_finds("") == set()
    assert clerk_finds("GRANT SELECT (person) ON payroll TO clerk") == {"Marigold"}
    assert clerk_finds("GRANT hr TO clerk") == {"Marigold", "Final Warning"}
    assert clerk_finds("REVOKE hr FROM clerk") == {"Marigold"}
    assert clerk_finds("REVOKE USAGE ON SCHEMA public FROM PUBLIC; GRANT USAGE ON SCHEMA public TO clerk")
    assert clerk_finds("REVOKE ALL ON payroll FROM clerk") == set()


@ENGINES
def test_tenants_on_one_connection_learn_nothing_of_each_other(db, engine):
    db.execute(TICKETS + "CREATE POLICY own ON ticket USING (owner = current_user)")
    question = "printer jam or merger talks"
    assert len(found(db, question, engine)) == 2
    for role, own, other in [("a", "Printer Jam", "Merger Talks"), ("b", "Merger Talks", "Printer Jam")]:
        db.execute(f"SET ROLE tenant_{role}")
        assert spellings(db, question, engine=engine) == {own}
        assert own in context(db, "tickets")
        assert other not in context(db, "tickets")
    with_hidden_row = prune(db, question, engine=engine)
    db.execute("RESET ROLE; DELETE FROM ticket WHERE id = 1; SET ROLE tenant_b")
    assert prune(db, question, engine=engine) == with_hidden_row


def test_a_policy_on_a_setting_applies_on_every_call(db):
    db.execute(TICKETS + "CREATE POLICY own ON ticket USING (owner = current_setting('app.tenant'))")
    db.execute(
        "REVOKE ALL ON ticket FROM PUBLIC; GRANT SELECT (title) ON ticket TO PUBLIC; SET ROLE tenant_a"
    )
    question = "printer jam or merger talks"
    assert spellings(db, question) == set()
    db.execute("SET app.tenant = tenant_a")
    assert spellings(db, question) == {"Printer Jam"}
    db.execute("SET app.tenant = tenant_b")
    assert spellings(db, question) == {"Merger Talks"}
    db.execute("SET row_security = off")
    assert spellings(db, question) == set()


def test_row_security_that_starts_later_or_binds_the_owner(db):
    db.execute(SHIFTS + "CREATE ROLE boss; ALTER TABLE rota OWNER TO boss; SET ROLE boss")
    db.execute("ALTER TABLE rota ENABLE ROW LEVEL SECURITY")
    assert spellings(db, "night shift") == {"Night Shift"}
    db.execute("ALTER TABLE rota FORCE ROW LEVEL SECURITY")
    assert spellings(db, "night shift") == set()


def test_a_large_table_with_row_security_is_read_only_at_its_start(db):
    db.execute(LARGE + "CREATE ROLE reader; GRANT SELECT ON reading TO reader; ANALYZE reading")
    db.execute(
        "ALTER TABLE reading ENABLE ROW LEVEL SECURITY; CREATE POLICY odd ON reading USING (id % 2 = 1)"
    )
    db.execute("SET ROLE reader")
    assert spellings(db, "harbour gate or quarry road") == {"Quarry Road"}
    db.execute("RESET ROLE; ALTER POLICY odd ON reading USING (id > 19000); SET ROLE reader")
    with db.transaction():
        before = pages_read(db, "reading")
        assert "Quarry Road" not in context(db, "readings at quarry road")
        assert pages_read(db, "reading") - before <= 2 * 17


@pytest.mark.parametrize(
    ("policy", "expected"),
    [
        ("id IN (SELECT id FROM allowed)", {"Printer Jam"}),
        ("id IN (SELECT id FROM allowed_view)", set()),
        ("id IN (SELECT id FROM locked)", set()),
        ("id IN (SELECT id FROM reading)", set()),
        ("nextval('calls') > 0", set()),
    ],
)
def test_a_policy_cannot_make_a_call_scan_wait_or_write(db, connect, policy, expected):
    db.execute(f"""{TICKETS}{LARGE}
        CREATE TABLE allowed AS SELECT 1 AS id;
        CREATE TABLE locked AS TABLE allowed;
        CREATE VIEW allowed_view AS TABLE allowed;
        CREATE SEQUENCE calls;
        GRANT SELECT ON allowed, locked, allowed_view, reading TO PUBLIC; GRANT ALL ON calls TO PUBLIC;
        CREATE POLICY own ON ticket USING ({policy});
        SET statement_timeout = '10s';
    """)
    connect(autocommit=False).execute("LOCK locked")
    db.execute("SET ROLE tenant_a")
    assert spellings(db, "printer jam or merger talks") == expected


def test_a_timeout_in_a_policy_ends_the_call(db):
    db.execute(TICKETS + "CREATE POLICY slow ON ticket USING (pg_sleep(60) IS NULL); SET ROLE tenant_a")
    assert spellings(db, "nothing") == set()
    db.execute("SET statement_timeout = '200ms'")
    with pytest.raises(psycopg.errors.QueryCanceled):
        spellings(db, "printer jam")
    db.execute("RESET statement_timeout; RESET ROLE")
    assert spellings(db, "printer jam") == {"Printer Jam"}


def test_samples_are_short_and_run_no_function_of_the_tables_owner(db):
    db.execute("""
        CREATE TYPE geometry AS (x int);
        CREATE FUNCTION st_astext(geometry) RETURNS text LANGUAGE sql RETURN 'Planted';
        CREATE TABLE note (body text, day date, shape geometry, blob bytea, nothing int);
        INSERT INTO note
        VALUES (repeat('long ', 1e6::int), '2020-02-03', ROW(1), repeat('x', 1e6::int)::bytea);
        SET DateStyle = German;
    """)
    text = context(db, "notes")
    assert "long long" in text
    assert "2020-02-03" in text
    assert "Planted" not in text
    assert len(text) < 1000
