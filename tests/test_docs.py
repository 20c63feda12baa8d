"""Runs the manual's examples on the demo's database, one page at a time. CONTRIBUTING.md has the rules."""

import re
import subprocess

import pytest

from harness import REPOSITORY

PAGES = [REPOSITORY / "README.md", *sorted(REPOSITORY.glob("docs/*.md"))]
BLOCK = re.compile(
    r"^(?P<excuse><!-- not run: .+ -->\n+)?```(?P<language>\w*)\n(?P<code>(?s:.*?))^```\n"
    r"(?:\n*```text\n(?P<output>(?s:.*?))^```\n)?",
    re.MULTILINE,
)


def command_for(block):
    if block["excuse"]:
        return None
    if block["language"] == "sql":
        # psql would end each line of one long value with a plus sign.
        is_text = re.search(r"^SELECT (grasp_context|jsonb_pretty)\(", block["code"], re.MULTILINE)
        return [
            "psql",
            "-X",
            "-q",
            "-v",
            "ON_ERROR_STOP=1",
            "-P",
            "footer=off",
            *(["-A", "-t"] if is_text else []),
        ]
    if block["language"] == "sh" and block["code"].startswith(("grasp ", "psql ", "pg_dump ")):
        return ["bash", "-e", "-o", "pipefail"]
    return None


@pytest.mark.parametrize(
    "page",
    [page for page in PAGES if any(map(command_for, BLOCK.finditer(page.read_text())))],
    ids=lambda page: page.name,
)
def test_examples_run(page, new_cluster, tmp_path, request):
    # A server of its own, because examples change settings and roles.
    cluster = new_cluster()
    cluster.run("psql", "-X", "-c", "CREATE EXTENSION grasp", "-f", REPOSITORY / "demo/sample.sql")
    for folder in ("demo", "examples"):
        (tmp_path / folder).symlink_to(REPOSITORY / folder)

    def run(block):
        if not (command := command_for(block)):
            return block[0]
        output = cluster.run(*command, input=block["code"], cwd=tmp_path, stderr=subprocess.STDOUT).stdout
        if block["output"] is None:
            return block[0]
        assert output.strip(), f"the page shows output, but there is none from:\n{block['code']}"
        lines = "".join(f"{line.rstrip()}\n" for line in output.rstrip().splitlines())
        return f"{block.string[block.start() : block.start('output')]}{lines}```\n"

    text = BLOCK.sub(run, page.read_text())
    if request.config.getoption("--update-golden"):
        page.write_text(text)


def test_links_lead_somewhere():
    broken = [
        f"{page.name}: {target}"
        for page in [*PAGES, REPOSITORY / "CONTRIBUTING.md"]
        for target in re.findall(r"\]\((?!https?:)([^)#]+)", page.read_text())
        if not (page.parent / target).exists()
    ]
    assert broken == []


def test_reference_names_every_function_and_setting(db):
    db.execute("LOAD 'grasp'")
    names = db.execute("""
        SELECT name FROM pg_settings WHERE name LIKE 'grasp.%'
        UNION SELECT proname::text FROM pg_proc
        WHERE proname LIKE 'grasp\\_%' AND proname NOT LIKE 'grasp\\_internal%'
    """)
    reference = "".join((REPOSITORY / f"docs/{page}.md").read_text() for page in ("reference", "prompts"))
    assert [name for (name,) in names if not re.search(rf"`{name}\b", reference)] == []
