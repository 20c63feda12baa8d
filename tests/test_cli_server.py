"""`grasp prune` over a connection: what it may see, what it may read, and how it connects."""

import json
import socket
import subprocess

import pytest

from asking import columns, joins, prune, tables
from harness.sample import SAMPLE


@pytest.fixture
def dbname(new_database):
    """Like a managed server's, this database has no extension."""
    return new_database(extension=False)


@pytest.fixture
def run(grasp_cli, cluster, dbname):
    def call(*arguments, user="postgres", **variables):
        return grasp_cli("prune", *arguments, env=cluster.environment(dbname, user) | variables).stdout

    return call


@pytest.fixture
def ask(run):
    return lambda *arguments, **options: json.loads(run("--json", "--engine=rules", *arguments, **options))


@pytest.fixture
def context(run):
    return lambda *arguments, **options: run("--format=ddl", "--engine=rules", *arguments, **options)


def values(answer):
    return {found["value"] for found in answer["values"]}


@pytest.mark.parametrize("engine", ["model", "rules"])
def test_the_answer_is_the_one_that_the_extension_gives(db, run, engine):
    db.execute(SAMPLE)
    questions = ["total refunds per store", "orders of gold customers", "products by category"]
    answers = [json.loads(run("--json", "--engine", engine, question)) for question in questions]
    db.execute("CREATE EXTENSION grasp")
    assert answers == [prune(db, question, engine=engine) for question in questions]
    assert {"refunds", "stores"} <= set(tables(answers[0]))


def test_a_role_learns_only_what_it_may_select(db, ask, context):
    db.execute("""
        CREATE TABLE payroll (note text); INSERT INTO payroll VALUES ('Big Bonus');
        CREATE TABLE staff (name text, illness text, api_key text);
        INSERT INTO staff VALUES ('Ada Quill', 'Hay Fever', 'Open Sesame');
        CREATE ROLE clerk LOGIN; GRANT SELECT (name, api_key) ON staff TO clerk; ANALYZE""")
    question = "staff payroll: ada quill, big bonus, hay fever, open sesame"
    assert values(ask(question)) == {"Ada Quill", "Big Bonus", "Hay Fever"}
    answer = ask(question, user="clerk")
    assert (set(tables(answer)), values(answer)) == ({"staff"}, {"Ada Quill"})
    assert set(columns(answer, "staff")) == {"name", "api_key"}
    text = context("staff payroll", user="clerk")
    assert "Ada Quill" in text
    assert not [word for word in ["payroll", "illness", "Hay", "Sesame"] if word in text]


def test_values_and_samples_obey_row_security(db, ask, context):
    db.execute("""
        CREATE TABLE ticket (owner name, title text) PARTITION BY LIST (owner);
        CREATE TABLE ticket_all PARTITION OF ticket DEFAULT;
        CREATE TABLE memo (owner name, title text);
        INSERT INTO ticket VALUES ('b', 'Broken Kettle');
        INSERT INTO memo VALUES ('a', 'Lost Keys'), ('b', 'Wet Floor');
        ALTER TABLE ticket ENABLE ROW LEVEL SECURITY;
        CREATE POLICY own ON ticket USING (owner = current_user);
        ALTER TABLE memo ENABLE ROW LEVEL SECURITY; CREATE POLICY own ON memo USING (owner = current_user);
        CREATE ROLE a LOGIN; GRANT SELECT ON ALL TABLES IN SCHEMA public TO a; ANALYZE""")
    assert values(ask("tickets and memos: broken kettle, lost keys, wet floor", user="a")) == {"Lost Keys"}
    text = context("tickets and memos", user="a")
    assert "Lost Keys" in text and "Kettle" not in text and "Floor" not in text


def test_nothing_is_scanned_evaluated_or_waited_for(db, connect, ask, context):
    db.execute("""
        CREATE VIEW nap AS SELECT pg_sleep(600)::text AS dream;
        CREATE TABLE held (state text CHECK (state IN ('open', 'shut')), name text);
        INSERT INTO held VALUES ('open', 'x');
        CREATE TABLE shift (name text, tags text[]) PARTITION BY LIST (name);
        CREATE TABLE shift_all PARTITION OF shift DEFAULT;
        INSERT INTO shift VALUES ('Night Owl', '{"Extra Pay"}');
        CREATE TABLE big WITH (autovacuum_enabled = off) AS
            SELECT 'Deep Blue'::text AS colour FROM generate_series(1, 50000);
        CREATE FOREIGN DATA WRAPPER nothing; CREATE SERVER far FOREIGN DATA WRAPPER nothing;
        CREATE FOREIGN TABLE remote (name text) SERVER far""")
    question = "nap, held, shift, big, remote: night owl, extra pay, deep blue"
    assert values(ask(question)) == {"Night Owl", "Extra Pay"}
    db.execute("ANALYZE big")
    connect(autocommit=False).execute("LOCK held")
    answer = ask(question)
    assert set(tables(answer)) == {"nap", "held", "shift", "big", "remote"}
    assert values(answer) == {"Night Owl", "Extra Pay", "Deep Blue"}
    text = context("nap, held, shift, big, remote")
    assert "Night Owl" in text and "Deep Blue" in text


def test_samples_show_shapes_as_text_in_any_encoding(new_database, connect, cluster, context):
    latin = new_database("ENCODING LATIN1 LOCALE 'C'", extension=False)
    connect(latin).execute("""
        CREATE SCHEMA gis; CREATE EXTENSION postgis SCHEMA gis;
        CREATE TABLE "café" ("it's" text, spot gis.geometry(Point, 4326), settings jsonb);
        INSERT INTO "café" VALUES ('Crème', 'SRID=4326;POINT(1 2)', '{"password": "hunter2"}')""")
    text = context("cafés 订单", "--dbname", cluster.dsn(latin))
    assert "Crème" in text and "POINT(1 2)" in text and "hunter2" not in text


def test_where_the_extension_is_installed_its_glossary_and_policy_count(db, dbname, ask, context):
    db.execute(f"""
        CREATE SCHEMA "My Tools"; CREATE EXTENSION grasp SCHEMA "My Tools";
        SET search_path = public, "My Tools";
        CREATE TABLE sale (amount int, code text); CREATE TABLE zone (tag text);
        CREATE TABLE audit_log (id int);
        INSERT INTO zone VALUES ('North End');
        SELECT grasp_add_term('revenue', 'sale', 'amount', 'net of tax');
        SELECT grasp_add_join('sale', '{{code}}', 'zone', '{{tag}}');
        SELECT grasp_add_example('revenue of all time', 'SELECT sum(amount) FROM sale');
        CREATE ROLE clerk LOGIN; GRANT SELECT ON sale, zone, audit_log TO clerk;
        GRANT USAGE ON SCHEMA "My Tools" TO clerk;
        ALTER DATABASE {dbname} SET grasp.exclude = 'audit_*'""")
    question = "revenue in the zone north end, from the audit log"
    answer = ask(question, user="clerk")
    assert (set(tables(answer)), values(answer)) == ({"sale", "zone"}, {"North End"})
    assert joins(answer, "user") == {"sale(code) -> zone(tag)"}
    text = context("revenue of all time", user="clerk")
    assert "net of tax" in text and "SELECT sum(amount)" in text

    db.execute(f"ALTER DATABASE {dbname} SET grasp.match_values = off")
    assert "North End" not in context(question, user="clerk")


def test_tls_and_password_files_work_as_in_psql(new_cluster, grasp_cli, tmp_path):
    def certificate(name):
        paths = ["-keyout", tmp_path / f"{name}.key", "-out", tmp_path / f"{name}.crt"]
        options = "req -x509 -nodes -newkey ec -pkeyopt ec_paramgen_curve:P-256 -subj /CN=localhost"
        subprocess.run(["openssl", *options.split(), *paths], check=True, capture_output=True)
        return tmp_path / f"{name}.crt"

    own, other = certificate("own"), certificate("other")
    with socket.create_server(("127.0.0.1", 0)) as probe:
        port = probe.getsockname()[1]
    server = new_cluster(start=False)
    server.initdb()
    server.start(
        listen_addresses="127.0.0.1",
        port=port,
        ssl="on",
        ssl_cert_file=server.write_file("server.crt", own.read_text()),
        ssl_key_file=server.write_file("server.key", own.with_suffix(".key").read_text()),
        hba_file=server.write_file(
            "hba", "local all all trust\nhostssl all all 127.0.0.1/32 scram-sha-256\n"
        ),
    )
    server.run("psql", "-c", "CREATE TABLE invoice (id int); ALTER ROLE postgres PASSWORD 'p@ss'")
    (tmp_path / "passwords").write_text("*:*:*:postgres:p@ss\n")
    (tmp_path / "passwords").chmod(0o600)

    def attempt(password, settings, **variables):
        url = f"postgresql://postgres{password}@localhost:{port}/postgres?hostaddr=127.0.0.1&{settings}"
        variables["HOME"] = str(tmp_path)
        result = grasp_cli("prune", "--engine=rules", "-d", url, "invoices", env=variables, check=False)
        return result.stdout + result.stderr

    assert "public.invoice" in attempt(":p%40ss", f"sslmode=verify-full&sslrootcert={own}")
    assert "public.invoice" in attempt("", "sslmode=require", PGPASSFILE=str(tmp_path / "passwords"))
    assert "certificate verify failed" in attempt(":p%40ss", f"sslmode=verify-full&sslrootcert={other}")
    refused = attempt(":not-this", "sslmode=require")
    assert "password authentication failed" in refused and "not-this" not in refused
