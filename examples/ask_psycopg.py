"""python examples/ask_psycopg.py QUESTION; connects by libpq's variables (PGHOST, PGDATABASE, ...)."""

import sys

import psycopg

with psycopg.connect() as connection:
    [(answer,)] = connection.execute("SELECT grasp_prune(%s)", [sys.argv[1]])

for table in answer["tables"]:
    print(table["name"], [column["name"] for column in table["columns"]])
for join in answer["joins"]:
    print(join["condition"])
