"""The database under load, and the pgbench clients that check every answer they get."""

import itertools
import re

from harness import Cluster
from harness.sample import SAMPLE

ADJECTIVES = ["daily", "archived", "draft", "regional", "seasonal", "imported", "planned", "audited"]
NOUNS = ["campaign", "invoice", "vehicle", "greenhouse", "voucher", "shift", "survey", "contract", "pallet"]
QUESTIONS = [
    "Which customers in Lisbon bought {}?",
    "What is the average review of {} in each region?",
    "How much {} is in stock at Old Quarry?",
    "Which courier was late with orders of {} last month?",
    "Total refunds on {} by supplier",
    "Which gold customers who ordered {} booked a workshop?",
    "Did any seasonal campaign or voucher mention {}?",
]
SUBJECTS = ["lavender", "rosemary", "fig trees", "pruning shears", "herbs", "tools", "bulbs", "compost"]

# Each answer is compared with the one that a quiet server gave.
SCRIPT = """
\\set id random(1, :questions)
INSERT INTO load.wrong
SELECT id, answer
FROM (SELECT id, expected, grasp_prune(question, '{public}') AS answer
      FROM load.questions WHERE id = :id OFFSET 0) q
WHERE answer IS DISTINCT FROM expected;
"""


def filler_tables(count: int) -> list[str]:
    names = itertools.cycle(itertools.product(ADJECTIVES, NOUNS))
    return [
        f"{adjective}_{noun}_{number}" for number, (adjective, noun) in zip(range(count), names, strict=False)
    ]


def create_database(cluster: Cluster, fillers: list[str]) -> None:
    with cluster.connect() as db:
        db.execute(b"CREATE EXTENSION grasp;" + SAMPLE)
        for number, name in enumerate(fillers):
            parent = fillers[number // 4] if number else "stores"
            db.execute(f"""CREATE TABLE {name} (
                id int PRIMARY KEY, parent_id int REFERENCES {parent},
                title text, cost numeric, made_at date)""")
        db.execute("""
            CREATE SCHEMA load;
            CREATE TABLE load.questions (id serial PRIMARY KEY, question text, expected jsonb);
            CREATE TABLE load.wrong (id int, answer jsonb);
            ANALYZE
        """)
        for question, subject in itertools.product(QUESTIONS, SUBJECTS):
            db.execute("INSERT INTO load.questions (question) VALUES (%s)", [question.format(subject)])
        db.execute("UPDATE load.questions SET expected = grasp_prune(question, '{public}')")


def run_pgbench(cluster: Cluster, dsn: str, clients: int, seconds: int) -> float:
    """Returns calls per second. Raises if any client failed."""
    result = cluster.run(
        "pgbench",
        *("--no-vacuum", f"--client={clients}", f"--time={seconds}", "--file=-"),
        *(f"--define=questions={len(QUESTIONS) * len(SUBJECTS)}", dsn),
        input=SCRIPT,
        timeout=seconds + 120,
    )
    [rate] = re.findall(r"^tps = ([\d.]+)", result.stdout, re.MULTILINE)
    return float(rate)
