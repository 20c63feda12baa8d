"""grasp_sql against a mock LLM: both protocols, each failure, and the repairs."""

import os
import ssl
import subprocess
import threading
import time

import psycopg
import pytest

from llm_mock import DISCONNECT, HANG, MockLlm, Response, Says, Stream

KEY = "sk-test-0123456789abcdef"
QUESTION = "total refund amount"
GOOD = "SELECT sum(amount) FROM refund"
AT_ONCE = {"retry-after-ms": "1"}

both_protocols = pytest.mark.parametrize("protocol", ["openai", "anthropic"])


def configure(connection, **settings):
    for name, value in settings.items():
        connection.execute("SELECT set_config(%s, %s, false)", [f"grasp.llm_{name}", str(value)])


@pytest.fixture
def protocol():
    return "openai"


@pytest.fixture
def llm(db, cluster, protocol):
    db.execute("""
        CREATE TABLE refund (id int PRIMARY KEY, amount numeric, reason text);
        INSERT INTO refund VALUES (1, 4711, 'Cracked Pot'), (2, 5, 'Wilted Fern');
    """)
    with MockLlm() as mock:
        key_file = cluster.write_file("llm.key", f"{KEY}\r\n")
        configure(db, url=mock.url, model="m", protocol=protocol, api_key_file=key_file)
        mock.will(GOOD)
        yield mock


def ask(connection, question=QUESTION, options=""):
    return connection.execute(f"SELECT grasp_sql(%s {options})", [question]).fetchone()[0]


def failure(connection, **arguments):
    with pytest.raises(psycopg.Error) as caught:
        ask(connection, **arguments)
    assert connection.execute("SELECT 1").fetchone() == (1,)
    return caught.value


def test_nothing_is_sent_until_a_superuser_allows_it(db, connect):
    assert "grasp.llm_url is not set" in str(failure(db))
    db.execute("CREATE ROLE analyst LOGIN")
    assert failure(connect(user="analyst")).sqlstate == "42501"

    db.execute("GRANT EXECUTE ON FUNCTION grasp_sql TO analyst")
    analyst = connect(user="analyst")
    with MockLlm() as mock:
        # Before the library is loaded, any role can set a placeholder.
        configure(analyst, url=mock.url, model="m")
        assert failure(analyst).sqlstate == "55000"
        assert not mock.requests
    settings = db.execute("SELECT context FROM pg_settings WHERE name LIKE 'grasp.llm%'").fetchall()
    assert set(settings) == {("superuser",)}
    assert db.execute("SHOW grasp.llm_timeout").fetchone() == ("1min",)


def test_the_openai_request(db, llm):
    assert ask(db) == GOOD
    (request,) = llm.requests
    assert request.path == "/v1/chat/completions"
    assert request.headers["authorization"] == f"Bearer {KEY}"
    assert [message["role"] for message in request.body["messages"]] == ["system", "user"]
    assert request.body.keys() == {"model", "stream", "messages", "max_tokens"}
    assert QUESTION in request.prompt and "CREATE TABLE public.refund" in request.prompt

    configure(db, temperature=0, api_key_file="", url=llm.url.replace("127.0.0.1", "localhost") + "/")
    assert ask(db) == GOOD
    assert llm.requests[1].body["temperature"] == 0 and "authorization" not in llm.requests[1].headers
    assert ask(db, None) is None


@pytest.mark.parametrize("protocol", ["anthropic"])
def test_the_anthropic_request(db, llm):
    llm.will("SELECT nothing", GOOD)
    assert ask(db) == GOOD
    request = llm.requests[1]
    assert request.path == "/v1/messages"
    assert request.headers["x-api-key"] == KEY and "authorization" not in request.headers
    assert request.headers["anthropic-version"] == "2023-06-01"
    assert [message["role"] for message in request.body["messages"]] == ["user", "assistant", "user"]
    assert request.body.keys() == {"model", "stream", "system", "messages", "max_tokens"}


def test_the_token_cap_takes_the_name_that_the_server_knows(db, llm):
    message = "Unsupported parameter: 'max_tokens' is not supported. Use 'max_completion_tokens' instead."
    refusal = Response(400, {"error": {"message": message, "code": "unsupported_parameter"}})
    llm.will(lambda request: refusal if "max_tokens" in request.body else GOOD)
    assert ask(db) == GOOD
    assert llm.requests[1].body["max_completion_tokens"] == 8192


@both_protocols
def test_cell_values_stay_home_by_default(db, llm):
    question = "refund amount and reason for a cracked pot"
    llm.will("SELECT * FROM nowhere", GOOD)
    ask(db, question, ", sample_rows => 5")
    for request in llm.requests:
        assert not [value for value in ["Cracked Pot", "Wilted Fern", "4711"] if value in request.prompt]
    configure(db, send_values="on")
    ask(db, question)
    assert "reason = 'Cracked Pot'" in llm.requests[-1].prompt and "4711" in llm.requests[-1].prompt


@both_protocols
def test_replies_are_unwrapped_and_never_run(db, llm):
    for sql in ["SELECT ';'", "SELECT percentile_cont(0.5) WITHIN GROUP (ORDER BY 1 / 0) FROM refund"]:
        llm.will(f"<think>DELETE FROM refund?</think>\nSure:\n```sql\n{sql};\n```\nEnjoy.")
        assert ask(db) == sql


@both_protocols
def test_an_unsafe_query_is_refused_after_bounded_repairs(db, llm):
    db.execute("CREATE SEQUENCE counter")
    for sql, cause in [
        ("SELECT 1; COMMIT; DELETE FROM refund", "one statement"),
        ("WITH gone AS (DELETE FROM refund RETURNING *) SELECT * FROM gone", "writes"),
        ("SELECT * INTO copy FROM refund", "SELECT INTO"),
        ("SELECT * FROM refund FOR UPDATE", "FOR UPDATE"),
        ("SELECT pg_read_file('PG_VERSION')", "pg_read_file"),
        ("SELECT set_config('work_mem', '1MB', false)", "set_config"),
        ("SELECT nextval('counter')", "nextval"),
        ("I cannot help with that.", "syntax error"),
    ]:
        llm.will(sql)
        error = failure(db)
        assert cause in error.diag.message_primary and sql in error.diag.message_detail
        assert len(llm.requests) == 3 and cause in llm.requests[-1].body["messages"][-1]["content"]
    assert db.execute("SELECT count(*) FROM refund").fetchone() == (2,)


def add_fillers(db):
    db.execute("".join(f"CREATE TABLE filler_{n} (id int, c{n} text);" for n in range(60)))


@both_protocols
def test_a_missing_table_is_repaired_with_a_wider_schema(db, llm):
    add_fillers(db)
    db.execute("CREATE TABLE warehouse (id int, city text)")
    llm.will("SELECT city FROM warehouses", "SELECT city FROM warehouse")
    assert ask(db, options=", max_tables => 1") == "SELECT city FROM warehouse"
    first, second = (request.prompt for request in llm.requests)
    assert "public.warehouse" not in first
    assert 'relation "warehouses" does not exist' in second
    assert "public.warehouse" in second and "public.refund" in second


def test_an_unsure_answer_is_widened_at_once(db, llm):
    question, options = "zzz qqq", ", engine => 'rules'"
    context = db.execute(f"SELECT grasp_context(%s {options})", [question]).fetchone()[0]
    assert "refund" not in context
    ask(db, question, options)
    assert "amount numeric" in llm.requests[0].prompt


def test_what_the_role_cannot_read_is_neither_sent_nor_accepted(db, llm):
    db.execute("""
        CREATE TABLE payroll (salary int);
        CREATE TABLE draft (note text);
        CREATE ROLE analyst;
        GRANT SELECT ON refund, draft TO analyst;
        GRANT EXECUTE ON FUNCTION grasp_sql TO analyst;
        SET ROLE analyst;
    """)
    llm.will("SELECT * FROM payrolls", "SELECT * FROM payroll", "SELECT * FROM draft")
    assert failure(db, options=", exclude_tables => '{draft}'").sqlstate == "42501"
    assert "salary" not in llm.requests[-1].prompt and "public.draft" not in llm.requests[-1].prompt


@both_protocols
def test_each_failure_names_its_cause(db, llm):
    quota = {"error": {"message": "pay up", "code": "insufficient_quota"}}
    context = {"error": {"message": "too long", "type": "exceed_context_size_error", "code": 400}}
    for step, cause, requests in [
        (Says(GOOD, cut_off=True), "cut off", 1),
        (Says(None, cut_off=True), "cut off", 1),
        (Says(None, refused=True), "refused", 1),
        (Says(None), "empty", 1),
        (Response(200, b"<html>"), "not JSON", 1),
        (Response(200, b"[" * 100_000), "not JSON", 1),
        (Response(200, {"result": 1}), "malformed", 1),
        (Response(200, {"error": "upstream fell over"}), "upstream fell over", 1),
        (Response(401, {"type": "error", "error": {"message": "bad key"}}), "grasp.llm_api_key_file", 1),
        (Response(404, {"error": "no such model"}), "HTTP 404: no such model", 1),
        (Response(400, {"object": "error", "message": "flat", "code": 400}), "HTTP 400: flat", 1),
        (Response(422, {"detail": [{"msg": "field required"}]}), "field required", 1),
        (Response(400, context), "Shorten the prompt", 1),
        (Response(429, quota, AT_ONCE), "quota", 1),
        (Response(429, {"error": "slow down"}, AT_ONCE), "HTTP 429: slow down", 3),
        (Response(429, {"error": "tomorrow"}, {"Retry-After": "121"}), "tomorrow", 1),
        (Response(529, b"over\x00loaded\xff", AT_ONCE), "HTTP 529: over loaded", 3),
        (Response(500, b"", {"x-should-retry": "false"}), "HTTP 500", 1),
        (Stream(b" " * 65536), "too large", 1),
    ]:
        llm.will(step)
        assert cause in str(failure(db)), step
        assert len(llm.requests) == requests, step


@both_protocols
def test_passing_failures_are_retried_after_the_wait(db, llm):
    llm.will(DISCONNECT, Response(503, b"busy", {"Retry-After": "0.2"}), GOOD)
    assert ask(db) == GOOD
    first, second, third = (request.time for request in llm.requests)
    assert second - first >= 0.375 and third - second >= 0.2


def test_bad_settings_name_their_cause(db, llm, cluster):
    os.mkfifo(pipe := cluster.folder / "llm.pipe")
    for key_file, cause in [(cluster.folder / "absent", "No such file"), (pipe, "not a regular file")]:
        configure(db, api_key_file=key_file)
        assert cause in str(failure(db))
    configure(db, api_key_file="", retries=0, url=llm.url.removeprefix("http://"))
    assert "URL is invalid" in str(failure(db))
    configure(db, url=llm.url, model="")
    assert "grasp.llm_model is not set" in str(failure(db))
    assert not llm.requests
    with MockLlm() as stopped:
        configure(db, url=stopped.url, model="m")
    assert "Connection refused" in str(failure(db))


@both_protocols
def test_the_key_is_never_shown_or_redirected(db, llm, cluster):
    with MockLlm() as elsewhere:
        llm.will(Response(307, headers={"Location": f"{elsewhere.url}/chat/completions"}))
        assert "redirect" in str(failure(db))
        assert not elsewhere.requests
    for step in [Response(401, {"error": f"{'x' * 490}{KEY}"}), Response(400, KEY.encode()), f"SELECT {KEY}"]:
        llm.will(step)
        assert KEY[:10] not in str(failure(db))
    assert KEY[:10] not in cluster.log_text() + str(db.execute("SHOW ALL").fetchall())


@pytest.mark.parametrize("step", [HANG, Stream(b" ", pause=0.02)])
def test_a_slow_reply_times_out(db, llm, step):
    configure(db, timeout="300ms")
    llm.will(step)
    assert "timed out after 300ms" in str(failure(db))


@pytest.mark.parametrize("step", [HANG, Response(429, headers={"Retry-After": "50"})])
def test_cancel_ends_the_wait(db, llm, step):
    def cancel_soon(request):
        threading.Timer(0.1, db.cancel).start()
        return step

    llm.will(cancel_soon, GOOD)
    assert failure(db).sqlstate == "57014"
    assert time.monotonic() - llm.requests[0].time < 10
    assert ask(db) == GOOD


def test_terminate_ends_the_wait(db, llm, admin):
    pid = db.info.backend_pid
    llm.will(lambda request: admin.execute("SELECT pg_terminate_backend(%s)", [pid]) and HANG)
    with pytest.raises(psycopg.errors.AdminShutdown):
        ask(db)


def test_https_needs_a_trusted_certificate(new_cluster, cluster, monkeypatch):
    certificate, key = cluster.folder / "llm.crt", cluster.folder / "llm.pem"
    options = "-x509 -newkey ec -pkeyopt ec_paramgen_curve:prime256v1 -nodes -subj /CN=llm"
    extensions = "-addext subjectAltName=IP:127.0.0.1 -addext basicConstraints=critical,CA:FALSE"
    command = ["openssl", "req", *options.split(), *extensions.split(), "-out", certificate, "-keyout", key]
    subprocess.run(command, check=True, capture_output=True)
    certificate.chmod(0o644)
    tls = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
    tls.load_cert_chain(certificate, key)
    monkeypatch.setenv("SSL_CERT_FILE", str(certificate))

    with MockLlm(tls) as mock, cluster.connect() as wary, new_cluster().connect() as trusting:
        for connection in [wary, trusting]:
            connection.execute("BEGIN; CREATE EXTENSION grasp")
            configure(connection, url=mock.url, model="m", retries=0)
        assert ask(trusting) == "SELECT 1"
        with pytest.raises(psycopg.Error, match="certificate"):
            ask(wary)
