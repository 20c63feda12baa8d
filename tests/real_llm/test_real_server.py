"""The protocol against a real server; `make test-llm` runs it. The model is too small to judge its SQL."""

import os

import psycopg
import pytest


@pytest.fixture
def db(db):
    db.execute("CREATE TABLE refund (id int PRIMARY KEY, amount numeric)")
    settings = {"url": os.environ["LLM_URL"], "model": os.environ["LLM_MODEL"], "timeout": "5min"}
    for name, value in {**settings, "temperature": "0", "max_tokens": "300", "repairs": "1"}.items():
        db.execute("SELECT set_config(%s, %s, false)", [f"grasp.llm_{name}", value])
    return db


def test_a_whole_reply_reaches_the_check(db):
    try:
        (sql,) = db.execute("SELECT grasp_sql('What is the sum of all refund amounts?')").fetchone()
    except psycopg.Error as error:
        print(error)
        assert "failed the check" in str(error) and "Attempt 2 was" in str(error)
    else:
        print(sql)
        db.execute(sql)


def test_a_cut_off_reply_is_recognised(db):
    db.execute("SET grasp.llm_max_tokens = 2")
    with pytest.raises(psycopg.errors.ProgramLimitExceeded, match="cut off"):
        db.execute("SELECT grasp_sql('What is the sum of all refund amounts?')")


def test_the_servers_own_error_is_passed_on(db):
    db.execute("SELECT set_config('grasp.llm_url', %s, false)", [os.environ["LLM_URL"] + "/nowhere"])
    with pytest.raises(psycopg.Error, match="HTTP 404: Not Found"):
        db.execute("SELECT grasp_sql('refunds')")
