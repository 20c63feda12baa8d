"""What the glossary's tests share."""

from asking import prune

SHOP = """
    CREATE TABLE customers (id int PRIMARY KEY, name text);
    CREATE TABLE orders (id int PRIMARY KEY, client int, total numeric);
    CREATE TABLE payroll (person text, salary numeric);
"""


def rows(connection, query, *parameters):
    return connection.execute(query, parameters or None).fetchall()


def context(connection, question, engine="rules"):
    return rows(connection, "SELECT grasp_context(%s, engine => %s)", question, engine)[0][0]


def term_targets(connection, question):
    """The tables that terms in the question point at."""
    kept = prune(connection, question, engine="rules")["tables"]
    return {f"{table['schema']}.{table['name']}" for table in kept if table["reason"] == "term"}
