"""After any DDL, the next call in every connection is right, and little is read again."""

import random

import psycopg
import pytest

from asking import catalog_cache, columns, everything, joins, prune, tables


@pytest.fixture
def db(db):
    db.execute("""
        CREATE TYPE mood AS ENUM ('calm');
        CREATE TABLE author (id int PRIMARY KEY, mood mood);
        CREATE TABLE book (id int PRIMARY KEY, writer int REFERENCES author);
    """)
    everything(db)
    return db


@pytest.fixture
def other(connect):
    return connect()


def test_a_rename_shows_once_it_commits(db, other):
    other.execute("BEGIN; ALTER TABLE book RENAME TO novel")
    assert set(tables(everything(db))) == {"author", "book"}
    other.execute("ROLLBACK")
    assert set(tables(everything(db))) == {"author", "book"}
    other.execute("ALTER TABLE book RENAME TO novel")
    assert set(tables(everything(db))) == {"author", "novel"}


@pytest.mark.parametrize("isolation", ["REPEATABLE READ", "SERIALIZABLE"])
def test_an_old_snapshot_does_not_hold_the_catalog_back(db, other, isolation):
    db.execute(f"BEGIN ISOLATION LEVEL {isolation} READ ONLY; SELECT count(*) FROM pg_class")
    other.execute("""
        ALTER TABLE book RENAME TO novel; COMMENT ON TABLE novel IS 'fiction';
        ALTER TABLE novel ADD cover text CHECK (cover IN ('hard', 'soft')); ALTER TYPE mood ADD VALUE 'cross';
    """)
    answer = everything(db)
    assert tables(answer)["novel"]["comment"] == "fiction"
    assert columns(answer, "novel")["cover"]["labels"] == ["hard", "soft"]
    assert columns(answer, "author")["mood"]["labels"] == ["calm", "cross"]
    db.execute("COMMIT")
    assert everything(db) == answer


def test_own_changes_and_their_rollback(db):
    before = everything(db)
    db.execute("BEGIN; COMMENT ON COLUMN book.id IS 'isbn'")
    commented = everything(db)
    assert columns(commented, "book")["id"]["comment"] == "isbn"
    db.execute("SAVEPOINT s; DROP TABLE author CASCADE; CREATE TABLE shelf (a int)")
    assert set(tables(everything(db))) == {"book", "shelf"}
    db.execute("ROLLBACK TO s")
    assert everything(db) == commented
    db.execute("ROLLBACK")
    assert everything(db) == before


def test_a_prepared_transaction_shows_once_it_commits(db, other):
    db.execute("SET grasp.notify = on; BEGIN; COMMENT ON TABLE book IS 'bound'; CREATE TABLE shelf (a int)")
    inside = everything(db)
    db.execute("PREPARE TRANSACTION 'shelf'")
    try:
        assert set(tables(everything(db))) == {"author", "book"}
    finally:
        other.execute("COMMIT PREPARED 'shelf'")
    assert everything(db) == inside


def test_changes_that_the_server_does_not_announce(db, connect, other):
    other.execute("CREATE ROLE keeper LOGIN; ALTER TABLE book OWNER TO keeper")
    everything(db)
    connect(user="keeper").execute("COMMENT ON TABLE book IS 'one'")
    assert tables(everything(db))["book"]["comment"] == "one"
    other.execute("SET session_replication_role = replica; COMMENT ON TABLE book IS NULL")
    assert "comment" not in tables(everything(db))["book"]
    other.execute("ALTER EXTENSION plpgsql ADD TABLE book")
    assert set(tables(everything(db))) == {"author"}
    other.execute("ALTER EXTENSION plpgsql DROP TABLE book")
    assert set(tables(everything(db))) == {"author", "book"}
    other.execute("DROP EXTENSION grasp; COMMENT ON TABLE book IS 'two'; CREATE EXTENSION grasp")
    assert tables(everything(db))["book"]["comment"] == "two"


def test_a_key_follows_the_column_that_it_references(db, other):
    other.execute("ALTER TABLE author RENAME id TO code; ALTER TABLE author RENAME mood TO id")
    assert joins(everything(db)) == {"book(writer) -> author(code)"}


CHURN = """DO $$ BEGIN FOR n IN 1..{} LOOP
    CREATE TEMP TABLE t (a serial PRIMARY KEY, b text); DROP TABLE t;
END LOOP; END $$"""


def test_only_what_changed_is_read_again(db, other):
    db.execute("CREATE TABLE child (CHECK (id > 0)) INHERITS (book); COMMENT ON TABLE child IS 'x'")
    for connection, statement, expected in [
        (other, CHURN.format(3), 0),
        (db, CHURN.format(3), 0),
        # So many messages overflow the server's queue, which then reports that anything may have changed.
        (other, CHURN.format(150), 0),
        (other, "VACUUM ANALYZE", 0),
        (other, "CREATE SCHEMA unused; CREATE ROLE unused", 0),
        (other, "ALTER TABLE author ADD born date", 1),
        (other, "ALTER TYPE mood RENAME TO temper", 1),
    ]:
        everything(db)
        before = catalog_cache(db)["relations_read"]
        connection.execute(statement)
        everything(db)
        assert catalog_cache(db)["relations_read"] - before == expected, statement


def test_changes_survive_an_overflow_of_messages(db, other, connect):
    other.execute(f"""
        COMMENT ON COLUMN book.id IS 'isbn'; ALTER TYPE mood RENAME VALUE 'calm' TO 'still';
        ALTER TABLE author RENAME id TO code; CREATE TABLE shelf (a int); {CHURN.format(150)}
    """)
    assert everything(db) == everything(connect())


def test_notify_is_opt_in_and_only_for_lasting_changes(db, other):
    def notified(statement):
        other.execute(statement)
        other.execute("NOTIFY fence")
        channels = []
        while "fence" not in channels:
            channels += [it.channel for it in db.notifies(timeout=30, stop_after=1)]
        return channels.count("grasp_schema_changed")

    db.execute("LISTEN grasp_schema_changed; LISTEN fence")
    assert notified("CREATE TABLE a ()") == 0
    other.execute("SET grasp.notify = on")
    assert notified("CREATE TABLE b (); CREATE TABLE c ()") == 1
    assert notified("DROP TABLE b") == 1
    assert notified("GRANT SELECT ON c TO PUBLIC") == 1
    assert notified(CHURN.format(1)) == 0
    assert notified("BEGIN; CREATE TABLE d (); ROLLBACK") == 0
    assert notified("BEGIN; SAVEPOINT s; CREATE TABLE d (); ROLLBACK TO s; COMMIT") == 0
    assert notified("BEGIN; DROP TABLE c; SAVEPOINT s; CREATE TABLE d (); ROLLBACK TO s; COMMIT") == 1


STATEMENTS = """
    CREATE TABLE {t} (a int PRIMARY KEY, b text, c {type}); GRANT SELECT ON {t} TO reader
    CREATE TABLE {t} (a int PRIMARY KEY REFERENCES {u}, b text, c {type}); GRANT SELECT ON {t} TO crew
    CREATE TABLE {t} (a int PRIMARY KEY, b text, c {type}) PARTITION BY LIST (a); GRANT SELECT ON {t} TO crew
    CREATE TABLE {t} PARTITION OF {u} FOR VALUES IN ({n})
    CREATE TABLE {t} () INHERITS ({u}); GRANT SELECT ON {t} TO reader
    CREATE OR REPLACE VIEW {t} AS SELECT * FROM {u}; GRANT SELECT ON {t} TO reader
    DROP TABLE {t} CASCADE
    ALTER TABLE {t} RENAME TO {new_table}
    ALTER TABLE {t} SET SCHEMA {schema}
    ALTER TABLE {t} ADD {c} {type}
    ALTER TABLE {t} DROP {c} CASCADE
    ALTER TABLE {t} RENAME {c} TO {d}
    ALTER TABLE {t} ALTER {c} TYPE varchar({n})
    ALTER TABLE {t} ADD CONSTRAINT k FOREIGN KEY ({c}) REFERENCES {u}
    ALTER TABLE {t} ADD CONSTRAINT k CHECK ({c} IN ('v{n}', 'w'))
    ALTER TABLE {t} DROP CONSTRAINT k
    ALTER TABLE {t} INHERIT {u}
    ALTER TABLE {t} NO INHERIT {u}
    ALTER TABLE {t} ATTACH PARTITION {u} FOR VALUES IN ({n})
    ALTER TABLE {t} DETACH PARTITION {u}
    COMMENT ON TABLE {t} IS 'note {n}'
    COMMENT ON COLUMN {t}.{c} IS 'note {n}'
    GRANT SELECT ON {t} TO {role}
    GRANT SELECT ({c}) ON {t} TO {role}
    REVOKE SELECT ON {t} FROM {role}
    GRANT crew TO reader
    REVOKE crew FROM reader
    GRANT USAGE ON SCHEMA {side} TO reader
    REVOKE USAGE ON SCHEMA {side} FROM reader
    ALTER SCHEMA {side} RENAME TO {other_side}
    ALTER TYPE {enum} ADD VALUE 'v{n}'
    ALTER TYPE {enum} RENAME TO {other_enum}
    ALTER DOMAIN code ADD CONSTRAINT k CHECK (VALUE IN ('v{n}', 'w'))
    ALTER DOMAIN code DROP CONSTRAINT k
""".strip().splitlines()


def random_statement(generator, connection):
    pick = generator.choice
    schemas = ["public", "public", "east", "west"]
    relations = "SELECT oid::regclass::text FROM pg_class WHERE relname ~ '^t[0-9]$' ORDER BY 1"
    existing = [name for (name,) in connection.execute(relations)] or ["t0"]
    template, new_table = pick(STATEMENTS).strip(), f"t{generator.randrange(10)}"
    side, other_side = generator.sample(["east", "west"], 2)
    enum, other_enum = generator.sample(["mood", "temper"], 2)
    return template.format(
        t=f"{pick(schemas)}.{new_table}" if template.startswith("CREATE") else pick(existing),
        u=pick(existing),
        c=pick("abcd"),
        d=pick("abcd"),
        n=generator.randrange(1, 99),
        type=pick(["int", "code", "code[]", enum]),
        role=pick(["reader", "crew"]),
        schema=pick(schemas),
        new_table=new_table,
        side=side,
        other_side=other_side,
        enum=enum,
        other_enum=other_enum,
    )


@pytest.mark.parametrize("seed", [1, 2])
def test_random_ddl_gives_the_answers_of_a_fresh_connection(db, cluster, dbname, connect, seed):
    generator = random.Random(seed)
    db.execute("CREATE ROLE reader LOGIN; CREATE ROLE crew; CREATE SCHEMA east; CREATE DOMAIN code AS text")
    reader, answers = connect(user="reader"), set()
    for _ in range(25):
        done = []
        while len(done) < 6:
            statement = random_statement(generator, db)
            try:
                with db.transaction(force_rollback=generator.random() < 0.2):
                    db.execute(statement)
                    prune(db, "a", engine="rules")
            except (psycopg.ProgrammingError, psycopg.NotSupportedError, psycopg.DataError):
                continue
            done.append(statement)
            if generator.random() < 0.5:
                prune(reader, "a", engine="rules")
        with cluster.connect(dbname) as fresh:
            assert everything(db) == everything(fresh), done
            fresh.execute("SET ROLE reader")
            answers.add(str(answer := everything(reader)))
            assert answer == everything(fresh), done
    assert len(answers) > 15
