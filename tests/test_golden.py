"""Runs each pg_test/sql/NAME.sql in a new database and compares psql's output with expected/NAME.out."""

import subprocess

import pytest

from harness import REPOSITORY

FOLDER = REPOSITORY / "pg_test"


@pytest.mark.parametrize("name", sorted(path.stem for path in FOLDER.glob("sql/*.sql")))
def test_golden(name, cluster, dbname, request):
    script = (FOLDER / f"sql/{name}.sql").read_text()
    output = cluster.run(
        "psql", "-X", "-a", "-q", dbname=dbname, input=script, stderr=subprocess.STDOUT
    ).stdout
    expected = FOLDER / f"expected/{name}.out"
    if request.config.getoption("--update-golden"):
        expected.parent.mkdir(exist_ok=True)
        expected.write_text(output)
    assert output == expected.read_text()
