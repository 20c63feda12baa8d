"""grasp eval --execute against a mock LLM."""

import json

import pytest

from llm_mock import MockLlm, Response, Says

SCHEMA = """
CREATE TABLE refund (id int PRIMARY KEY, amount numeric, reason text);
CREATE TABLE warehouse (city text);
INSERT INTO refund VALUES (1, 10.50, 'Cracked Pot'), (2, 1, 'Wilted Fern'), (3, 1, NULL);
"""
ALL = "SELECT id, amount FROM refund"
# The set's SQL, what the LLM says with the pruned schema, and the verdict.
CASES = [
    (ALL, "```sql\nSELECT amount::real, id FROM refund ORDER BY id DESC; -- swapped\n```", "right"),
    ("SELECT avg(amount) FROM refund", "SELECT sum(amount)::real / 3 FROM refund -- close", "right"),
    (f"{ALL} ORDER BY id", f"{ALL} ORDER BY id DESC", "wrong"),
    ("SELECT amount FROM refund", "SELECT DISTINCT amount FROM refund", "wrong"),
    ("SELECT 12345678", "SELECT 12345679", "wrong"),
    (ALL, "SELECT generate_series(1, 1e12), 1", "wrong"),
    (ALL, "SELECT 1 / (id - 1) FROM refund", "failed"),
    (ALL, "DELETE FROM refund", "refused"),
    (ALL, "SELECT pg_read_file('PG_VERSION')", "refused"),
    (ALL, Says(ALL, cut_off=True), "unanswered"),
]


@pytest.fixture
def evaluate(db, dbname, cluster, grasp_cli, tmp_path):
    db.execute(SCHEMA)
    gold = [sql for sql, _, _ in CASES] + ["SELECT another_dialect()"]
    questions = (
        {"id": str(n), "db": dbname, "question": f"refund reasons #{n}", "sql": sql, "tables": ["refund"]}
        for n, sql in enumerate(gold)
    )
    (tmp_path / "dev.jsonl").write_text("\n".join(map(json.dumps, questions)))

    def run(llm, *options, **arguments):
        target = ["--server", cluster.dsn(), "--llm-url", llm.url, "--llm-model", "m", "--engine", "rules"]
        return grasp_cli("eval", tmp_path, "--execute", *target, *options, **arguments)

    return run


def answer(request):
    """Always right with the full schema."""
    gold, reply, _ = CASES[int(request.prompt.rpartition("#")[2])]
    return gold if "warehouse" in request.prompt else reply


def test_each_verdict(evaluate, db):
    with MockLlm() as llm:
        llm.will(answer)
        report = json.loads(evaluate(llm, "--json").stdout)
    full, pruned = report["schemas"]["full"], report["schemas"]["pruned"]
    assert [result["outcome"] for result in pruned["results"]] == [verdict for _, _, verdict in CASES]
    assert (report["questions"], report["left_out"], full["accuracy"], pruned["accuracy"]) == (10, 1, 1, 0.2)
    assert pruned["mean_tokens"] < full["mean_tokens"]
    assert not [request for request in llm.requests if "Cracked Pot" in request.prompt]
    assert db.execute("SELECT count(*) FROM refund").fetchone() == (3,)


def test_values_are_sent_on_request(evaluate):
    with MockLlm() as llm:
        llm.will(answer)
        table = evaluate(llm, "--llm-send-values", "--llm-protocol", "anthropic").stdout
    assert table.splitlines()[-1].split()[:6] == ["pruned", "0.200", "4", "1", "2", "1"]
    assert "Cracked Pot" in llm.requests[1].prompt and llm.requests[1].path == "/v1/messages"


def test_a_broken_setup_gives_no_figure(evaluate, db):
    with MockLlm() as llm:
        llm.will(Response(401, {"error": "bad key"}))
        result = evaluate(llm, check=False)
        assert result.returncode == 1 and "HTTP 401" in result.stderr and not result.stdout
        db.execute("DROP EXTENSION grasp")
        assert "grasp extension" in evaluate(llm, check=False).stderr
