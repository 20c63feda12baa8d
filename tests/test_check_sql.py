"""grasp_check_sql accepts one read-only SELECT that the role may run, and never runs it."""

import psycopg
import pytest

SCHEMA = """
CREATE TABLE item (id int PRIMARY KEY, name text, price numeric, made timestamptz, tags text[], doc jsonb);
CREATE TABLE trace (note text);
CREATE SEQUENCE counter;
CREATE FUNCTION scribble(int) RETURNS int LANGUAGE sql AS $$ INSERT INTO trace VALUES ('ran') RETURNING 1 $$;
CREATE FUNCTION claims_stable(int) RETURNS int STABLE LANGUAGE sql AS 'SELECT scribble($1)';
CREATE FUNCTION twice(int) RETURNS int IMMUTABLE LANGUAGE sql AS 'SELECT 2 * $1';
"""


@pytest.fixture
def db(db):
    db.execute(SCHEMA)
    return db


def check(connection, sql):
    return connection.execute("SELECT grasp_check_sql(%s)", [sql]).fetchone()[0]


def refusal(connection, sql):
    """The SQLSTATE, and all the text that the client gets."""
    with pytest.raises(psycopg.Error) as caught:
        check(connection, sql)
        pytest.fail(f"accepted: {sql}")
    diagnosis = caught.value.diag
    parts = [diagnosis.message_primary, diagnosis.message_detail, diagnosis.message_hint, diagnosis.context]
    return caught.value.sqlstate, " ".join(filter(None, parts))


def test_ordinary_queries_pass(db):
    for sql in [
        "SELECT ';'",
        "SELECT 'DELETE FROM item; --' AS \"update\" /* ; */",
        "SELECT percentile_cont(0.5) WITHIN GROUP (ORDER BY price) FROM item",
        "SELECT date_trunc('month', made), to_char(made, 'YY'), extract(dow FROM made), age(made) FROM item",
        "SELECT * FROM item WHERE made > now() - interval '1 day' AND made::date <= current_date",
        "SELECT made AT TIME ZONE 'UTC', made::text, name::timestamptz, price::money, 'n' || id FROM item",
        "SELECT concat(name, id), format('%s', id), array_to_string(tags, ','), doc ->> 'a' FROM item",
        "SELECT json_agg(i), jsonb_agg(to_jsonb(i)), string_agg(name, ',' ORDER BY id) FROM item i",
        "SELECT rank() OVER (PARTITION BY name ORDER BY price), twice(id) FROM item ORDER BY random()",
        "SELECT name FROM item WHERE to_tsvector(name) @@ plainto_tsquery('a') OR id = ANY (SELECT 1)",
        "WITH RECURSIVE n (i) AS (VALUES (1) UNION ALL SELECT i + 1 FROM n) SELECT * FROM n",
        "SELECT * FROM generate_series(current_date - 7, current_date, '1 day') d, LATERAL (SELECT d) e",
        "SELECT name, count(*) FILTER (WHERE price > 1) FROM item TABLESAMPLE system (1) GROUP BY ROLLUP (1)",
        "(SELECT 1) UNION (SELECT 2) LIMIT 1",
        "TABLE item",
        "VALUES (1 / 0)",
    ]:
        assert check(db, sql) == sql
    assert check(db, " ;SELECT 'é'; -- done") == "SELECT 'é'"
    assert check(db, None) is None


def test_extensions_functions_pass(db):
    db.execute("CREATE EXTENSION postgis; CREATE EXTENSION pg_trgm; CREATE EXTENSION unaccent")
    db.execute("CREATE TABLE site (name text, geom geometry(Point, 4326))")
    for sql in [
        "SELECT a.name FROM site a JOIN site b ON ST_DWithin(a.geom::geography, b.geom::geography, 2000)",
        "SELECT ST_Area(ST_Transform(ST_Union(geom), 3857)), ST_Collect(geom), ST_Extent(geom) FROM site",
        "SELECT ST_AsGeoJSON(site) FROM site WHERE unaccent(name) % 'a' ORDER BY geom <-> 'POINT(0 0)'",
    ]:
        assert check(db, sql) == sql
    assert refusal(db, "SELECT DropGeometryTable('site')")[0] == "42501"


def test_all_but_one_plain_select_is_refused(db):
    for sql, sqlstate in [
        ("SELECT 1; COMMIT; DELETE FROM item", "42601"),
        ("", "42601"),
        ("-- nothing", "42601"),
        ("SELEC 1", "42601"),
        ("DELETE FROM item", "25006"),
        ("EXPLAIN ANALYZE SELECT 1", "25006"),
        ("COPY item TO STDOUT", "25006"),
        ("WITH gone AS (DELETE FROM item RETURNING *) SELECT * FROM gone", "25006"),
        ("(WITH x AS (UPDATE item SET id = 1) SELECT 1) UNION SELECT 2", "25006"),
        ("SELECT * INTO copy FROM item", "25006"),
        ("SELECT 1 INTO copy UNION SELECT 2", "25006"),
        ("SELECT * FROM item FOR UPDATE", "25006"),
        ("SELECT (SELECT id FROM item FOR KEY SHARE)", "25006"),
        ("SELECT * FROM nowhere", "42P01"),
        ("SELECT nothing FROM item", "42703"),
        ("SELECT $1", "42P02"),
        ("SELECT " + "1 + " * 100_000 + "1", "54001"),
        ("SELECT 1" + " " * 2**20, "54000"),
    ]:
        assert refusal(db, sql)[0] == sqlstate, sql[:80]


def test_functions_with_effects_are_refused_wherever_they_hide(db):
    db.execute("""
        CREATE OPERATOR !! (rightarg = int, function = scribble);
        CREATE OPERATOR !!! (rightarg = int, function = claims_stable);
        CREATE TYPE pair AS (a int, b int);
        CREATE FUNCTION to_pair(int) RETURNS pair LANGUAGE sql AS 'SELECT scribble($1), 1';
        CREATE CAST (int AS pair) WITH FUNCTION to_pair;
        CREATE AGGREGATE tally (int) (sfunc = int4pl, stype = int, finalfunc = scribble);
        CREATE FUNCTION defaulted(a int DEFAULT scribble(1)) RETURNS int IMMUTABLE LANGUAGE sql AS 'SELECT a';
        CREATE DOMAIN noisy AS int CHECK (scribble(VALUE) = 1);
        CREATE TYPE holder AS (a noisy);
        CREATE VIEW ticking AS SELECT nextval('counter');
        CREATE VIEW nested AS SELECT * FROM ticking;
        CREATE VIEW locking AS SELECT * FROM item FOR UPDATE;
        CREATE FUNCTION public.now(int) RETURNS int LANGUAGE sql AS 'SELECT scribble($1)';
    """)
    for sql in [
        "SELECT pg_read_file('PG_VERSION')",
        "SELECT * FROM pg_ls_dir('.')",
        "SELECT set_config('work_mem', '1MB', false)",
        "SELECT nextval('counter')",
        "SELECT pg_advisory_lock(1), pg_sleep(1)",
        "SELECT txid_current()",
        "SELECT query_to_xml('SELECT 1', true, true, '')",
        "SELECT table_to_xml('item', true, true, '')",
        "SELECT claims_stable(1)",
        "SELECT now(1)",
        "SELECT !! 1",
        "SELECT !!! 1",
        "SELECT 1::pair",
        "SELECT tally(id) FROM item",
        "SELECT tally(id) OVER () FROM item",
        "SELECT defaulted()",
        "SELECT 1::noisy",
        "SELECT name::noisy[] FROM item",
        "SELECT jsonb_populate_record(NULL::holder, doc) FROM item",
        "SELECT * FROM jsonb_to_record('{}') AS r (a noisy)",
        "SELECT * FROM nested",
        "SELECT id FROM item WHERE EXISTS (SELECT FROM (VALUES (1), (scribble(1))) v)",
        "SELECT count(*) FILTER (WHERE id.scribble > 0) FROM generate_series(1, 2) id",
        "SELECT sum(id) OVER (ORDER BY scribble(id)) FROM item",
        "WITH unused AS (SELECT scribble(1)) SELECT 1",
        "SELECT 1 LIMIT scribble(1)",
    ]:
        assert refusal(db, sql)[0] == "42501", sql
    # Analysis itself runs this domain's check, and must not let it write.
    assert refusal(db, "SELECT '{1}'::noisy[]")[0] == "25006"
    assert refusal(db, "SELECT * FROM locking")[0] == "25006"
    assert db.execute("SELECT count(*), (SELECT is_called FROM counter) FROM trace").fetchone() == (0, False)


def test_views_and_policies_keep_their_owners_functions(db, connect):
    db.execute("""
        CREATE ROLE clerk LOGIN;
        CREATE FUNCTION tenant() RETURNS text LANGUAGE sql AS 'SELECT current_user::text';
        ALTER TABLE item ENABLE ROW LEVEL SECURITY;
        CREATE POLICY own ON item USING (name = tenant());
        CREATE VIEW configured AS SELECT current_setting('work_mem'), note FROM trace;
        GRANT SELECT ON item, configured TO clerk;
    """)
    assert check(connect(user="clerk"), "SELECT * FROM item, configured")


def test_privileges_hold_and_hidden_names_stay_hidden(db, connect):
    db.execute("""
        CREATE ROLE clerk LOGIN;
        CREATE TABLE payroll (id int, salary int);
        CREATE TABLE staff (id int, gone int, salary int);
        ALTER TABLE staff DROP gone;
        CREATE VIEW as_caller WITH (security_invoker) AS SELECT id FROM payroll;
        GRANT SELECT (id) ON staff TO clerk;
        GRANT SELECT ON as_caller TO clerk;
        REVOKE EXECUTE ON FUNCTION twice FROM PUBLIC;
    """)
    clerk = connect(user="clerk")
    assert check(clerk, "SELECT id, (SELECT count(*) FROM staff) FROM staff")
    assert check(clerk, "WITH payroll AS (SELECT 1) SELECT * FROM payroll")
    for sql, sqlstate in [
        ("SELECT count(*) FROM payroll", "42501"),
        ("SELECT salry FROM payroll", "42501"),
        ("SELECT (WITH payroll AS (SELECT 1) SELECT 1) FROM payroll", "42501"),
        ("SELECT * FROM staff", "42501"),
        ("SELECT s FROM staff s", "42501"),
        ("SELECT b FROM staff s (a, b)", "42501"),
        ("SELECT 1 FROM staff a NATURAL JOIN staff b", "42501"),
        ("SELECT salry FROM staff", "42703"),
        ("SELECT * FROM staff GROUP BY id", "42803"),
        ("SELECT twice(1)", "42501"),
    ]:
        state, text = refusal(clerk, sql)
        assert state == sqlstate and "salary" not in text, (sql, text)
    assert refusal(clerk, "SELECT id FROM staff WHERE salary > 0")[0] == "42501"
    state, text = refusal(clerk, "SELECT * FROM as_caller")
    assert state == "42501" and "payroll" not in text


def test_excluded_relations_are_refused(db):
    db.execute("SET grasp.exclude = 'tra*'")
    assert refusal(db, "SELECT * FROM item WHERE name IN (TABLE trace)")[0] == "42501"


def test_the_callers_transaction_is_left_as_it_was(db):
    with db.transaction():
        check(db, "SELECT * FROM item")
        assert db.execute("SELECT count(*) FROM pg_locks WHERE relation = 'item'::regclass").fetchone() == (
            0,
        )
        assert db.execute("SHOW lock_timeout").fetchone() == ("0",)
        db.execute("INSERT INTO item VALUES (1)")


def test_a_locked_table_ends_the_wait(db, connect):
    other = connect()
    with other.transaction():
        other.execute("LOCK item")
        assert refusal(db, "SELECT * FROM item")[0] == "55P03"
        db.execute("SET statement_timeout = '100ms'")
        assert refusal(db, "SELECT * FROM item")[0] == "57014"


def test_a_database_that_is_not_utf8(new_database, connect):
    latin = connect(new_database("ENCODING 'LATIN1' LOCALE 'C'"))
    latin.execute("CREATE TABLE café (thé int)")
    assert check(latin, "SELECT thé FROM café;") == "SELECT thé FROM café"
    assert refusal(latin, "SELECT crème FROM café")[0] == "42703"
