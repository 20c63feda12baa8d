"""`grasp prune` on SQL files: its formats, options, terms and bulk questions."""

import json

import pytest

from asking import joins, prune, tables

SCHOOL = """
CREATE TABLE student (id int PRIMARY KEY, name text, password text, hobbies text[]);
CREATE TABLE course (id int PRIMARY KEY, title text);
CREATE TABLE enrolment (student_id int REFERENCES student, course_id int REFERENCES course, fee numeric);
CREATE SCHEMA estate;
CREATE TABLE estate.building (id int PRIMARY KEY, floors int);
CREATE TABLE estate.boiler (id int PRIMARY KEY, building_id int REFERENCES estate.building);
"""
ROWS = """
COPY student (id, name, password, hobbies) FROM stdin;
1	Ada Quill	swordfish	{"Rock Climbing",chess}
2	\\N	\\N	\\N
\\.
INSERT INTO course (title) VALUES ('Órgano Barroco');
"""
QUESTION = "which courses does each student take"


@pytest.fixture
def run(grasp_cli, tmp_path):
    (tmp_path / "school.sql").write_text(SCHOOL + ROWS)
    return lambda *arguments, **options: grasp_cli(
        "prune", "--schema", "school.sql", *arguments, cwd=tmp_path, **options
    )


@pytest.fixture
def ask(run):
    return lambda *arguments, **options: json.loads(
        run("--json", "--engine=rules", *arguments, **options).stdout
    )


@pytest.mark.parametrize("engine", ["model", "rules"])
def test_the_json_is_that_of_sql(run, db, engine):
    db.execute(SCHOOL)
    answer = json.loads(run("--json", "--engine", engine, QUESTION).stdout)
    assert answer == prune(db, QUESTION, engine=engine)
    assert {"student", "course"} <= set(tables(answer))


def test_the_default_engine_finds_the_junction(run):
    assert joins(json.loads(run("--json", QUESTION).stdout)) >= {
        "enrolment(student_id) -> student(id)",
        "enrolment(course_id) -> course(id)",
    }


def test_the_rules_engine_needs_no_model(run):
    missing = {"GRASP_MODEL": "no-model", "GRASP_ONNXRUNTIME": "no-runtime"}
    assert "estate.boiler" in run("--engine=rules", "boilers", env=missing).stdout
    result = run("boilers", env=missing, check=False)
    assert result.returncode == 1 and "no-model" in result.stderr and "hint: " in result.stderr


def test_the_table_is_aligned_and_cannot_steer_a_terminal(grasp_cli):
    script = 'CREATE TABLE 订单 (金额 numeric, "a\x1b[2Jb" text); CREATE TABLE other ();'
    assert grasp_cli("prune", "--schema=-", "--engine=rules", "订单", input=script).stdout.splitlines() == [
        "TABLE / COLUMN    TYPE     REASON",
        'public."订单"     table    name',
        '  "金额"          numeric  name',
        '  U&"a\\001B[2Jb"  text     name',
        "",
        "Kept 1 of 2 tables and 2 of 2 columns.",
    ]


def test_rows_in_the_file_give_values_but_no_secrets(ask):
    question = "students like ada quill, into rock climbing, in the course organo barroco, or swordfish"
    values = {(found["column"], found["value"]) for found in ask(question)["values"]}
    assert values == {("name", "Ada Quill"), ("hobbies", "Rock Climbing"), ("title", "Órgano Barroco")}
    assert ask(question, "--no-values")["values"] == []


def test_the_context_goes_to_stdout_and_the_tokens_to_stderr(run, db):
    result = run("--engine=rules", "--format=ddl", "--sample-rows=0", "boilers")
    db.execute(result.stdout)
    assert db.execute("SELECT count(building_id) FROM estate.boiler").fetchone() == (0,)
    used, _, _, _, _, whole, saved, *_ = result.stderr.replace(":", "").split()
    assert 0 < int(used) == int(whole) - int(saved)

    text = run("--engine=rules", "--format=compact", "students").stdout
    assert "Ada Quill" in text and "swordfish" not in text
    assert int(run("--engine=rules", "--format=ddl", "--max-tokens=30", QUESTION).stderr.split()[0]) <= 30


def test_options_choose_the_tables(ask):
    assert set(tables(ask("students and boilers", "--schemas=estate"))) == {"boiler"}
    assert set(tables(ask("students and boilers", "--exclude=estate.*", "--exclude=x"))) == {"student"}
    assert set(tables(ask("boilers", "--max-depth=1"))) == {"boiler", "building"}
    assert tables(ask("boilers", "--include=Public.Course"))["course"]["reason"] == "included"
    assert ask("students and boilers", "--max-tables=1")["truncated"]


def test_terms_change_the_answer_and_reach_the_prompt(run, ask):
    terms = (
        'term,table,column,definition\nincome,Enrolment,FEE,"fees paid, in euros"\nheating,estate.boiler\n'
    )
    assert ask("income and heating")["status"] == "no_match"
    answer = ask("income and heating", "--terms=-", input=terms)
    assert {name: table["reason"] for name, table in tables(answer).items()} == {
        "enrolment": "term",
        "boiler": "term",
    }
    assert set(tables(ask("income and heating", "--terms=-", "--schemas=estate", input=terms))) == {"boiler"}
    assert (
        "fees paid, in euros"
        in run("income", "--terms=-", "--format=ddl", "--engine=rules", input=terms).stdout
    )


@pytest.mark.parametrize(
    "questions", ["boilers\r\n\r\ncourses", '{"question": "boilers"}\n{"question": "courses"}']
)
def test_questions_in_bulk_are_answered_in_order(run, ask, questions):
    lines = run("--json", "--engine=rules", "--questions=-", input=questions).stdout
    assert list(map(json.loads, lines.splitlines())) == [ask("boilers"), ask("courses")]


@pytest.mark.parametrize(
    ("arguments", "stdin", "message"),
    [
        ([" "], "", "the question is empty"),
        (["x" * 9000], "", "over the limit of 8192"),
        (["q", "--max-tables=0"], "", "max_tables is out of range"),
        (["q", "--margin", "-1"], "", "margin is out of range"),
        (["q", "--sample-rows=101"], "", "sample_rows is out of range"),
        (["q", "--schemas=nowhere"], "", 'schema "nowhere" does not exist'),
        (["q", "--exclude=a b"], "", "in --exclude, a comma"),
        (["q", "--include=nothing"], "", 'there is no table "nothing"'),
        (["q", "--terms=-"], "term,table\nx,student\ny,pupil", 'line 3: there is no table "pupil"'),
        (["q", "--terms=-"], "x,student,age", 'line 1: public.student has no column "age"'),
        (
            ["q", "--schema=-", "--include=boiler"],
            "CREATE TABLE x.boiler ()",
            "may be estate.boiler or x.boiler",
        ),
        (["--questions=-"], "fine\n" + "x" * 9000, "line 2: the question has 9000 bytes"),
        (["--questions=-"], '{"text": "q"}', "line 1: JSON must be one object"),
        (["--questions=-"], '// notes\n{"question": "q"}', "line 1: JSON must be one object"),
        (["--questions=-", "--terms=-"], "", "only one option can read standard input"),
    ],
    ids=lambda value: value[:30] if isinstance(value, str) else "",
)
def test_bad_input_names_its_cause_and_prints_no_answer(run, arguments, stdin, message):
    result = run("--engine=rules", *arguments, input=stdin, check=False)
    assert (result.returncode, result.stdout) == (1, "")
    assert message in result.stderr
