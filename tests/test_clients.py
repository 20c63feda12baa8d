"""The programs in examples/ run, and docs/clients.md shows them as they are. test_docs.py runs psql's."""

import re
import sys

import pytest

from harness import REPOSITORY
from harness.sample import NEEDED, QUESTION

COMMANDS = {
    "psycopg": [sys.executable, "examples/ask_psycopg.py", QUESTION],
    "langchain": [sys.executable, "examples/langchain_retriever.py", QUESTION],
    "node-postgres": ["node", "examples/node/ask.mjs", QUESTION],
}


@pytest.mark.parametrize("client", COMMANDS)
def test_example(client, cluster, dbname, sample):
    output = cluster.run(*COMMANDS[client], dbname=dbname, cwd=REPOSITORY).stdout
    assert set(re.findall(r"\w+", output)) >= NEEDED
    assert "refunds.order_id = orders.id" in output


def test_the_manual_quotes_the_examples():
    blocks = re.findall(
        r"^```(?:python|js)\n(.*?)^```", (REPOSITORY / "docs/clients.md").read_text(), re.M | re.S
    )
    sources = [(REPOSITORY / command[1]).read_text() for command in COMMANDS.values()]
    assert len(blocks) == len(sources)
    assert [block for block in blocks if not any(block in source for source in sources)] == []
