"""The command reads from SQL files the schema that a server would hold after running them."""

import json
import random
import subprocess
from pathlib import Path

import pytest

HISTORY = Path(__file__).parent / "ddl/history.sql"
SHOP = """CREATE TABLE client (id int PRIMARY KEY, name text);
CREATE TABLE invoice (client_id int REFERENCES client);
COMMENT ON TABLE client IS 'Café owners,
mostly';
"""


@pytest.fixture
def listing(grasp_cli):
    """Each table by its dotted name. A warning fails the test."""

    def read(*arguments, **options):
        result = grasp_cli("schema", *arguments, **options)
        assert result.stderr == ""
        return {f"{it['schema']}.{it['name']}": it for it in map(json.loads, result.stdout.splitlines())}

    return read


@pytest.fixture
def refusal(grasp_cli):
    def read(*arguments, **options):
        result = grasp_cli("schema", "--schema", *arguments, check=False, **options)
        assert (result.returncode, result.stdout) == (1, "")
        return result.stderr

    return read


def column_names(table):
    return [column["name"] for column in table["columns"]]


def test_migrations_and_their_dumps_match_the_live_catalog(cluster, new_database, listing):
    dbname = new_database(extension=False)
    cluster.run("psql", "--no-psqlrc", "--file", HISTORY, dbname=dbname)
    live = listing("--dbname", cluster.dsn(dbname))
    assert len(live) == 31
    assert listing("--schema", HISTORY) == live

    # A dump can reorder a child's columns, so it is compared with what it restores to.
    copy = new_database(extension=False)
    cluster.run("psql", "--no-psqlrc", input=cluster.run("pg_dump", dbname=dbname).stdout, dbname=copy)
    live = listing("--dbname", cluster.dsn(copy))
    assert len(live) == 31
    for flags in (["--schema-only"], ["--create", "--clean"], ["--inserts", "--quote-all-identifiers"]):
        assert listing("--schema", "-", input=cluster.run("pg_dump", *flags, dbname=dbname).stdout) == live


def random_statement(choose):
    table, other, column, second = choose("abcd"), choose("abcd"), choose("wxyz"), choose("wxyz")
    return choose(
        [
            f"CREATE TABLE {table} ({column} int PRIMARY KEY, note text CHECK (note IN ('{second}', 'n')))",
            f"CREATE TABLE {table} (LIKE {other} INCLUDING ALL)",
            f"CREATE TABLE {table} ({column} int) INHERITS ({other})",
            f"CREATE VIEW {table}_view AS SELECT * FROM {other}",
            f"ALTER TABLE {table} ADD {column} int REFERENCES {other}",
            f"ALTER TABLE {table} ADD {column} int NOT NULL",
            f"ALTER TABLE {table} DROP {column} CASCADE",
            f"ALTER TABLE {table} RENAME {column} TO {second}",
            f"ALTER TABLE {table} RENAME TO {other}",
            f"ALTER TABLE {table} ALTER {column} TYPE bigint",
            f"ALTER TABLE {table} DROP CONSTRAINT {other}_{column}_fkey",
            f"COMMENT ON COLUMN {table}.{column} IS '{second}'",
            f"DROP TABLE {table} CASCADE",
        ]
    )


def test_random_migrations_match_the_live_catalog(cluster, new_database, listing):
    dbname, choose, script = new_database(extension=False), random.Random(7).choice, []
    with cluster.connect(dbname) as connection:
        for number in range(30):
            start = f"CREATE SCHEMA s{number}; SET search_path = s{number}"
            for statement in [start, *(random_statement(choose) for _ in range(80))]:
                if connection.pgconn.exec_(statement.encode()).error_message == b"":
                    script.append(statement)
    assert len(script) > 500
    assert listing("--schema", "-", input=";\n".join(script)) == listing("--dbname", cluster.dsn(dbname))


@pytest.mark.parametrize(
    "saved",
    [
        SHOP.encode("utf-8-sig"),
        SHOP.encode("utf-16"),
        SHOP.replace("\n", "\r\n").encode(),
        SHOP.replace(" (", "\u00a0(").encode(),
        b"SET client_encoding = 'LATIN1';\n" + SHOP.encode("latin-1"),
        b"\\restrict abc\n" + SHOP.encode() + b"\\unrestrict abc\n",
    ],
    ids=["bom", "utf-16", "crlf", "no-break-spaces", "latin1-dump", "restrict"],
)
def test_a_file_reads_the_same_however_it_was_saved(listing, tmp_path, saved):
    (tmp_path / "saved.sql").write_bytes(saved)
    assert listing("--schema", tmp_path / "saved.sql") == listing("--schema", "-", input=SHOP)


def test_not_null_as_postgresql_18_dumps_it(listing):
    tables = listing(
        "--schema",
        "-",
        input="""CREATE TABLE a (x int CONSTRAINT x_set NOT NULL, y int,
                                 z int GENERATED ALWAYS AS (y) VIRTUAL);
                 CREATE TABLE b (more int, NOT NULL y) INHERITS (a);
                 ALTER TABLE a DROP CONSTRAINT x_set;""",
    )
    assert [column["not_null"] for column in tables["public.b"]["columns"]] == [False, True, False, False]


def test_a_folder_runs_in_version_order_without_its_down_migrations(listing, tmp_path):
    (tmp_path / "V10__c").mkdir()
    for name, text in {
        "V1__a.sql": "CREATE TABLE t (a int); SET search_path = elsewhere;",
        "V1.1__b.sql": "-- migrate:up\nALTER TABLE t ADD b int;\n-- migrate:down\nDROP TABLE t;",
        "V2__rename.up.sql": "ALTER TABLE t RENAME b TO c;",
        "V2__rename.down.sql": "DROP TABLE t;",
        "U2__rename.sql": "DROP TABLE t;",
        "V3__break_down.sql": "ALTER TABLE t ADD e int;",
        "V10__c/up.sql": "ALTER TABLE t RENAME c TO d;",
        "V10__c/down.sql": "DROP TABLE t;",
        "notes.txt": "not SQL",
    }.items():
        (tmp_path / name).write_text(text)
    assert column_names(listing("--schema", tmp_path)["public.t"]) == ["a", "d", "e"]


def test_files_may_include_others_and_refer_to_later_ones(listing, refusal, tmp_path):
    (tmp_path / "all.sql").write_text("\\ir 'the invoice.sql'\n")
    (tmp_path / "the invoice.sql").write_text("CREATE TABLE invoice (buyer int REFERENCES client);")
    tables = listing("--schema", tmp_path / "all.sql", "--schema", "-", input=SHOP.splitlines()[0])
    key = {"columns": ["buyer"], "ref_table": "public.client", "ref_columns": ["id"]}
    assert tables["public.invoice"]["foreign_keys"] == [key]
    (tmp_path / "the invoice.sql").write_text("\\i all.sql\n")
    assert "include each other" in refusal(tmp_path / "all.sql")


def test_each_unparsable_statement_is_reported_with_its_line(grasp_cli, refusal):
    script = (
        "CREATE TABLE a (x int);\n\nCREAT TABLE b ();\n-- note\n"
        "CREATE TABLE c (\n  x int,\n  y int,,\n  z int\n);\n"
        "CREATE TABLE d (x int);\nCOMMENT ON TABLE d IS 'open;\n"
    )
    assert refusal("-", input=script).splitlines()[:3] == [
        'error: standard input, line 3: syntax error at or near "CREAT"',
        'error: standard input, line 7: syntax error at or near ",", in the statement from line 5',
        'error: standard input, line 11: unterminated quoted string at or near "\'open;"',
    ]
    result = grasp_cli("schema", "--schema", "-", "--skip-errors", input=script)
    assert [json.loads(line)["name"] for line in result.stdout.splitlines()] == ["a", "d"]
    assert result.stderr.count("warning: standard input, line") == 3


def test_what_a_server_would_refuse_is_a_warning(grasp_cli):
    script = """CREATE TABLE a (owner int REFERENCES auth.users);
                ALTER TABLE b ADD x int;
                CREATE TABLE a (other int);
                DO $$ BEGIN EXECUTE 'CREATE TABLE ' || 'c ()'; END $$;"""
    result = grasp_cli("schema", "--schema", "-", input=script)
    assert column_names(json.loads(result.stdout)) == ["owner"]
    assert [line.removeprefix("warning: standard input, ") for line in result.stderr.splitlines()] == [
        'line 2: "b" is not defined',
        'line 3: "a" is already defined; the first definition stands',
        "line 4: a DO block may change tables in ways that only a server can follow",
        'line 1: a foreign key is left out: "auth.users" is not defined',
    ]


def test_files_that_are_not_sql_text_name_the_cause(refusal, tmp_path):
    for content, cause in [
        (b"PGDMP\x01\x0e\x00", "pg_restore"),
        (b"\x1f\x8b\x08\x00\x00", "unpack it"),
        (SHOP.encode("latin-1"), "line 3: the text is not UTF-8"),
        (b"CREATE TABLE t (a int);\nCOPY t FROM stdin;\n1\n", "line 2: the COPY data has no closing"),
        (b"\\connect a\nCREATE TABLE t ();\n\\connect b\nCREATE TABLE u ();", "line 4: a second database"),
    ]:
        (tmp_path / "file").write_bytes(content)
        assert cause in refusal(tmp_path / "file")
    assert "could not read" in refusal(tmp_path / "missing.sql")


def test_long_real_expressions_are_read(listing):
    unions, sums = " UNION ALL ".join(["SELECT 1 AS a"] * 1000), " + ".join(["1"] * 1000)
    tables = listing("--schema", "-", input=f"CREATE VIEW u AS {unions}; CREATE VIEW s AS SELECT {sums} AS a")
    assert [table["columns"][0]["type"] for table in tables.values()] == ["integer", "integer"]


@pytest.mark.parametrize(
    "query",
    [
        "SELECT " + "(" * 100_000 + "1" + ")" * 100_000,
        "SELECT " + "1 + " * 100_000 + "1",
        "SELECT 1" + " UNION SELECT 1" * 100_000,
        "WITH t0 AS (SELECT 1)"
        + "".join(f", t{n + 1} AS (SELECT *, * FROM t{n})" for n in range(64))
        + " TABLE t64",
        "SELECT 1 FROM t" + ", t" * 100_000,
        "SELECT '" + "x" * 5_000_000 + "'",
    ],
    ids=["parentheses", "operators", "unions", "doubling-stars", "tables", "length"],
)
def test_sql_past_a_limit_is_refused_with_its_line(refusal, query):
    assert refusal("-", input=f"\nCREATE VIEW v AS {query}").startswith("error: standard input, line 2: ")


def test_a_huge_file_is_refused_unread(refusal, tmp_path):
    with (tmp_path / "huge.sql").open("wb") as file:
        file.truncate(2 << 30)
    assert "over the limit of 1024 MB" in refusal(tmp_path / "huge.sql")


def test_a_closed_pipe_ends_the_command_quietly(install):
    script = "".join(f"CREATE TABLE t{number} (id int);" for number in range(2000))
    command = f"set -o pipefail; '{install.command}' schema --schema - | head -c 1"
    result = subprocess.run(["bash", "-c", command], input=script, capture_output=True, text=True)
    assert (result.returncode, result.stdout, result.stderr) == (0, "{", "")
