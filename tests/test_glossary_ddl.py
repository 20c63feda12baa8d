"""The glossary through renames, swaps, drops, dumps and restores."""

import random

import pytest

from asking import joins, prune
from glossary import SHOP, context, rows, term_targets

EXAMPLE = "SELECT c.name, sum(o.total) FROM orders o JOIN customers c ON c.id = o.client GROUP BY 1"
ENTRIES = f"""
    SELECT grasp_add_term('revenue', 'orders', 'total', 'Net of refunds');
    SELECT grasp_add_example('revenue of customers', '{EXAMPLE}');
    SELECT grasp_add_join('orders', '{{client}}', 'customers', '{{id}}');
"""
DANGLING = """SELECT dangling FROM grasp_terms UNION ALL SELECT dangling FROM grasp_examples
              UNION ALL SELECT dangling FROM grasp_joins"""


@pytest.fixture
def shop(db):
    db.execute(SHOP + ENTRIES)
    return db


def swap(connection, table, schema="public"):
    """As dbt rebuilds a table."""
    for statement in [
        "CREATE TABLE {s}.{t}_tmp (LIKE {s}.{t})",
        "ALTER TABLE {s}.{t} RENAME TO {t}_backup",
        "ALTER TABLE {s}.{t}_tmp RENAME TO {t}",
        "DROP TABLE {s}.{t}_backup",
    ]:
        connection.execute(statement.format(s=schema, t=table))


def assert_bound(connection, schema, table, column):
    listing = "SELECT schema_name, table_name, column_name FROM grasp_terms"
    assert rows(connection, listing) == [(schema, table, column)]
    assert rows(connection, DANGLING) == [(False,)] * 3
    assert term_targets(connection, "revenue") == {f"{schema}.{table}"}
    answer = prune(connection, "revenue of customers", engine="rules")
    assert joins(answer, "user") == {f"{table}(client) -> customers(id)"}
    [(sql,)] = rows(connection, "SELECT sql FROM grasp_examples")
    connection.execute(sql)
    assert sql in context(connection, "revenue of customers")


def test_entries_follow_every_kind_of_rename(shop, connect):
    other = connect()
    assert_bound(other, "public", "orders", "total")
    for statement, expected in [
        ("ALTER TABLE orders RENAME TO sale", ("public", "sale", "total")),
        ("ALTER TABLE sale RENAME total TO amount", ("public", "sale", "amount")),
        ("CREATE SCHEMA shop; ALTER TABLE sale SET SCHEMA shop", ("shop", "sale", "amount")),
        ("ALTER SCHEMA shop RENAME TO mart", ("mart", "sale", "amount")),
        ("BEGIN; ALTER TABLE mart.sale RENAME TO undone; ROLLBACK", ("mart", "sale", "amount")),
        ("DO $$ BEGIN ALTER TABLE mart.sale RENAME amount TO net; END $$", ("mart", "sale", "net")),
        ("SET session_replication_role = replica; ALTER TABLE mart.sale RENAME TO s", ("mart", "s", "net")),
    ]:
        shop.execute(statement)
        assert_bound(other, *expected)


def test_a_swap_before_and_after_a_rename(shop):
    swap(shop, "orders")
    assert_bound(shop, "public", "orders", "total")
    shop.execute("ALTER TABLE orders RENAME total TO amount; ALTER TABLE orders RENAME TO sale")
    for _ in range(3):
        swap(shop, "sale")
        assert_bound(shop, "public", "sale", "amount")
    assert rows(shop, "SELECT count(*) FROM grasp_internal.renames") == [(3,)]


def test_the_original_name_wins_while_it_exists(shop):
    shop.execute("ALTER TABLE orders RENAME TO archive; CREATE TABLE orders (LIKE archive)")
    assert_bound(shop, "public", "orders", "total")
    shop.execute("SELECT grasp_add_term('later', 'orders'); DROP TABLE orders")
    assert term_targets(shop, "later") == set()
    shop.execute("SELECT grasp_remove_dangling()")
    assert_bound(shop, "public", "archive", "total")


def test_random_ddl_never_loses_the_object(shop):
    rng, schema, table, column = random.Random(4), "public", "orders", "total"
    shop.execute("CREATE SCHEMA one; CREATE SCHEMA two")
    schemas = ["one", "two"]
    for step in range(60):
        name, action = f"{schema}.{table}", rng.randrange(5)
        if action == 0:
            table = rng.choice([it for it in ["orders", "t1", "t2", "t3"] if it != table])
            shop.execute(f"ALTER TABLE {name} RENAME TO {table}")
        elif action == 1:
            old, column = column, rng.choice([it for it in ["total", "c1", "c2"] if it != column])
            shop.execute(f"ALTER TABLE {name} RENAME {old} TO {column}")
        elif action == 2:
            schema = rng.choice([it for it in ["public", *schemas] if it != schema])
            shop.execute(f"ALTER TABLE {name} SET SCHEMA {schema}")
        elif action == 3:
            old, schemas = schemas[0], [schemas[1], f"s{step}"]
            shop.execute(f"ALTER SCHEMA {old} RENAME TO {schemas[1]}")
            schema = schemas[1] if schema == old else schema
        else:
            swap(shop, table, schema)
        assert_bound(shop, schema, table, column)


@pytest.mark.parametrize("drop", ["DROP TABLE orders", "ALTER TABLE orders DROP total, DROP client"])
def test_entries_dangle_until_their_object_is_back(shop, connect, drop):
    shop.execute(f"CREATE ROLE reader LOGIN; GRANT SELECT ON customers, orders TO reader; {drop}")
    assert rows(shop, DANGLING) == [(True,)] * 3
    assert rows(connect(user="reader"), DANGLING) == []
    text = context(shop, "revenue of customers and orders")
    assert "Net of refunds" not in text
    assert "SELECT" not in text
    with shop.transaction(force_rollback=True):
        assert rows(shop, "SELECT grasp_remove_dangling()") == [(3,)]
    shop.execute("DROP TABLE IF EXISTS orders; CREATE VIEW orders AS SELECT 1 AS client, 2 AS total")
    assert_bound(shop, "public", "orders", "total")
    shop.execute("ALTER VIEW orders RENAME total TO amount; ALTER VIEW orders RENAME TO sale")
    assert_bound(shop, "public", "sale", "amount")


def test_a_star_outlives_a_column(db):
    db.execute(SHOP + "SELECT grasp_add_example('q', 'SELECT * FROM orders'); ALTER TABLE orders DROP total")
    assert rows(db, DANGLING) == [(False,)]


def test_an_open_write_neither_blocks_a_rename_nor_misses_it(db, connect):
    db.execute(SHOP + "SET statement_timeout = '10s'")
    writer = connect(autocommit=False)
    writer.execute(ENTRIES)
    db.execute("ALTER TABLE orders RENAME TO sale")
    writer.commit()
    writer.execute("SELECT grasp_remove_term('revenue')")
    db.execute("ALTER TABLE sale RENAME total TO amount")
    writer.rollback()
    assert_bound(db, "public", "sale", "amount")


def test_a_rename_by_a_plain_role_under_an_old_snapshot_in_a_prepared_transaction(db, connect):
    db.execute(
        SHOP + "CREATE ROLE dev LOGIN; ALTER TABLE orders OWNER TO dev; GRANT ALL ON SCHEMA public TO dev"
    )
    dev = connect(user="dev")
    dev.execute("BEGIN ISOLATION LEVEL REPEATABLE READ; SELECT 1")
    db.execute(ENTRIES)
    dev.execute("ALTER TABLE orders RENAME TO sale; PREPARE TRANSACTION 'rename'")
    db.execute("COMMIT PREPARED 'rename'")
    assert_bound(db, "public", "sale", "total")


def test_example_sql_takes_the_new_names(db):
    db.execute(SHOP)
    cases = {
        "SELECT total, 'total' FROM orders -- orders": "SELECT \"Sum\", 'total' FROM sale -- orders",
        'SELECT"orders" . "total", orders.* FROM public.orders': 'SELECT sale."Sum", sale.* FROM public.sale',
        "SELECT public.orders.total FROM orders": 'SELECT public.sale."Sum" FROM sale',
        "SELECT o.id, c.id FROM orders o, customers c": "SELECT o.key, c.id FROM sale o, customers c",
        "SELECT s.total FROM (SELECT * FROM orders) s": 'SELECT s."Sum" FROM (SELECT * FROM sale) s',
        # In these the text alone does not tell which name is meant.
        "SELECT 1 FROM orders JOIN customers USING (id)": None,
        "SELECT sum(total) AS total FROM orders ORDER BY total": None,
        "WITH orders AS (SELECT client FROM orders) SELECT client FROM orders": None,
    }
    for sql in cases:
        db.execute("SELECT grasp_add_example(%s, %s)", [sql, sql])
    db.execute("ALTER TABLE orders RENAME TO sale")
    db.execute('ALTER TABLE sale RENAME total TO "Sum"; ALTER TABLE sale RENAME id TO key')
    current = dict(rows(db, "SELECT question, sql FROM grasp_examples"))
    for sql, expected in cases.items():
        if expected:
            assert current[sql] == expected
            db.execute(expected)
        else:
            assert current[sql].startswith("-- public.orders has since been renamed to public.sale\n")
            assert current[sql].endswith(f"\n{sql}")


@pytest.mark.parametrize("user", ["postgres", "keeper"])
def test_rename_dump_and_restore(cluster, admin, new_database, connect, user):
    admin.execute("CREATE ROLE keeper LOGIN")
    source, copy, partial = (new_database("OWNER keeper") for _ in range(3))
    connect(source, user).execute(SHOP)
    connect(source).execute(
        ENTRIES + "ALTER TABLE orders RENAME total TO amount; ALTER TABLE orders RENAME TO sale"
    )
    listener = connect(copy)
    assert term_targets(listener, "revenue") == set()
    for target, options in [(copy, []), (partial, ["--exclude-table=sale"])]:
        # Only a superuser may comment on the extension.
        dump = cluster.run("pg_dump", "--no-comments", *options, dbname=source, user=user).stdout
        cluster.run("psql", "-v", "ON_ERROR_STOP=1", dbname=target, user=user, input=dump)
    assert_bound(listener, "public", "sale", "amount")
    listener.execute("ALTER TABLE sale RENAME TO deal")
    assert_bound(listener, "public", "deal", "amount")
    assert rows(connect(partial, user), DANGLING) == [(True,)] * 3
