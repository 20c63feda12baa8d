"""`grasp mcp`, driven by the official Python client."""

import asyncio
import os

import pytest
from mcp import ClientSession, StdioServerParameters, stdio_client

from harness.sample import SAMPLE


@pytest.fixture
def converse(install):
    """Runs `await script(session)` against a new server."""

    def run(script, *arguments, env=None):
        async def connect():
            server = StdioServerParameters(
                command=str(install.command), args=["mcp", *map(str, arguments)], env=env
            )
            async with stdio_client(server) as streams, ClientSession(*streams) as session:
                assert (await session.initialize()).server_info.name == "grasp"
                await script(session)

        asyncio.run(asyncio.wait_for(connect(), 60))

    return run


async def call(session, tool, fails=False, **arguments):
    result = await session.call_tool(tool, arguments)
    [content] = result.content
    assert result.is_error == fails, content.text
    return content.text


def test_the_tools_answer_from_a_file(converse, tmp_path):
    (tmp_path / "shop.sql").write_bytes(SAMPLE)

    async def script(session):
        tools = {tool.name: tool for tool in (await session.list_tools()).tools}
        required = {name: tool.input_schema["required"] for name, tool in tools.items()}
        assert required == {"find_schema": ["question"], "describe_table": ["table"]}
        assert all(tool.annotations.read_only_hint for tool in tools.values())

        text = await call(session, "find_schema", question="total refunds per store")
        assert "CREATE TABLE public.refunds" in text and "salaries" not in text
        text = await call(session, "find_schema", question="refunds", include_tables=["salaries"])
        assert "CREATE TABLE public.salaries" in text

    converse(script, "--schema", tmp_path / "shop.sql")


def test_describe_table_shows_keys_both_ways_and_follows_the_file(converse, tmp_path):
    file = tmp_path / "shop.sql"
    file.write_text("""
        CREATE TABLE client (id int PRIMARY KEY);
        CREATE TABLE "Invoice" (id int PRIMARY KEY, buyer int REFERENCES client, x7 int);
        COMMENT ON COLUMN "Invoice".x7 IS 'delay in days';
        CREATE TABLE payment (invoice_id int REFERENCES "Invoice");""")

    async def script(session):
        text = await call(session, "describe_table", table="invoice")
        assert "delay in days" in text
        assert 'public."Invoice" (buyer) REFERENCES public.client (id)' in text
        assert 'public.payment (invoice_id) REFERENCES public."Invoice" (id)' in text

        file.write_text("CREATE TABLE oops (")
        os.utime(file, (1, 1))
        assert "line 1: syntax error" in await call(session, "describe_table", table="client", fails=True)
        file.write_text("CREATE TABLE client (phone text)")
        assert "phone text" in await call(session, "describe_table", table="client")

    converse(script, "--schema", file, "--engine=rules")


def test_a_live_server_is_followed_through_ddl_grants_and_lost_connections(
    converse, cluster, new_database, connect
):
    dbname = new_database(extension=False)
    db = connect(dbname)
    db.execute("""
        CREATE TABLE memo (title text); INSERT INTO memo VALUES ('Lost Keys');
        CREATE TABLE payroll (pay int); CREATE ROLE agent LOGIN; GRANT SELECT ON memo TO agent""")

    async def script(session):
        assert "Lost Keys" in await call(session, "find_schema", question="memos or notes on lost keys")
        assert "no table" in await call(session, "describe_table", table="payroll", fails=True)

        db.execute("ALTER TABLE memo ENABLE ROW LEVEL SECURITY")
        assert "Lost Keys" not in await call(session, "find_schema", question="memos or notes on lost keys")
        db.execute("ALTER TABLE memo RENAME TO note; GRANT SELECT ON payroll TO agent")
        assert "public.note" in await call(session, "find_schema", question="memos or notes")
        assert "pay integer" in await call(session, "describe_table", table="payroll")

        activity = "FROM pg_stat_activity WHERE usename = 'agent'"
        assert db.execute(f"SELECT application_name, state {activity}").fetchall() == [("grasp", "idle")]
        db.execute("ALTER ROLE agent NOLOGIN; REVOKE SELECT ON payroll FROM agent")
        db.execute(f"SELECT pg_terminate_backend(pid, 5000) {activity}")
        assert "not permitted to log in" in await call(session, "describe_table", table="note", fails=True)
        db.execute("ALTER ROLE agent LOGIN")
        assert "title text" in await call(session, "describe_table", table="note")
        assert "no table" in await call(session, "describe_table", table="payroll", fails=True)

    converse(script, "--engine=rules", env=cluster.environment(dbname, "agent"))


def test_a_term_added_in_sql_counts_at_once(converse, cluster, dbname, db):
    db.execute("CREATE TABLE t1 (c1 numeric); CREATE TABLE t2 (c2 text)")

    async def script(session):
        assert "t1" not in await call(session, "find_schema", question="turnover")
        db.execute("SELECT grasp_add_term('turnover', 't1', 'c1', 'net of tax')")
        assert "net of tax" in await call(session, "find_schema", question="turnover")

    converse(script, "--engine=rules", "--dbname", cluster.dsn(dbname))


def test_bad_calls_are_errors_and_no_argument_runs_as_sql(converse, cluster, dbname, db):
    db.execute("CREATE TABLE memo (title text)")

    async def script(session):
        assert "the question is empty" in await call(session, "find_schema", question="", fails=True)
        assert "out of range" in await call(
            session, "find_schema", question="memos", max_tokens=0, fails=True
        )
        assert "no table" in await call(session, "describe_table", table="memo; DROP TABLE memo", fails=True)
        assert "public.memo" in await call(session, "find_schema", question="memo'; DROP TABLE memo; --\0")

    converse(script, "--engine=rules", "--dbname", cluster.dsn(dbname))
    assert db.execute("SELECT count(*) FROM memo").fetchone() == (0,)


def test_it_starts_only_with_a_usable_source_and_ends_with_its_input(grasp_cli, tmp_path):
    assert "carries the protocol" in grasp_cli("mcp", "--schema=-", input="", check=False).stderr
    result = grasp_cli("mcp", "--dbname", f"host={tmp_path}", input="", check=False)
    assert (result.returncode, result.stdout) == (1, "") and str(tmp_path) in result.stderr
    (tmp_path / "shop.sql").write_text("CREATE TABLE t ()")
    assert grasp_cli("mcp", "--engine=rules", "--schema", tmp_path / "shop.sql", input="").stdout == ""
