"""Terms, examples and joins: what they do to answers, who may see and write them, and bad input."""

import psycopg
import pytest

from asking import columns, joins, prune, tables
from glossary import SHOP, context, rows, term_targets

ENGINES = pytest.mark.parametrize("engine", ["model", "rules"])


@pytest.fixture
def shop(db):
    db.execute(SHOP)
    return db


@ENGINES
def test_a_term_changes_the_answer_in_every_connection_at_once(shop, connect, engine):
    other = connect()
    other.execute("BEGIN ISOLATION LEVEL REPEATABLE READ")
    before = prune(other, "zorblat by month", engine=engine, margin=0)
    shop.execute("SELECT grasp_add_term('zorblat', 'orders', 'total', 'Net of refunds')")
    answer = prune(other, "zorblat by month", engine=engine, margin=0)
    assert columns(answer, "orders")["total"]["reason"] in ("term", "model")
    assert "Net of refunds" in context(other, "zorblat by month", engine)
    assert rows(shop, "SELECT grasp_remove_term('ZORBLAT')") == [(1,)]
    assert prune(other, "zorblat by month", engine=engine, margin=0) == before


@pytest.mark.parametrize(
    ("term", "question"),
    [
        ("gross  take", "Gross-takes per day"),
        ("营业额", "上个月的营业额是多少"),
        ("выручка", "Выручка за май"),
        ("chiffre d'affaires", "le chiffre d\u2019affaires"),
        ("'); DROP TABLE x; --", "drop table x"),
    ],
)
def test_phrases_in_any_script(shop, term, question):
    shop.execute("SELECT grasp_add_term(%s, 'orders')", [term])
    assert term_targets(shop, question) == {"public.orders"}


def test_a_database_that_is_not_utf8(new_database, connect):
    db = connect(new_database("ENCODING 'LATIN1' LOCALE 'C'"), client_encoding="UTF8")
    db.execute("""
        CREATE TABLE "café" ("reçu" int);
        SELECT grasp_add_term('bénéfice', '"café"', 'reçu', 'Après impôt');
        SELECT grasp_add_example('déjà vu', 'SELECT ''é'', "reçu" FROM "café"');
        ALTER TABLE "café" RENAME TO "thé";
    """)
    assert term_targets(db, "benefice") == {"public.thé"}
    assert rows(db, "SELECT term, column_name, definition FROM grasp_terms") == [
        ("bénéfice", "reçu", "Après impôt")
    ]
    assert rows(db, "SELECT sql FROM grasp_examples") == [("""SELECT 'é', "reçu" FROM "thé\"""",)]


def test_adding_again_replaces_and_removal_can_pick_one_meaning(shop):
    shop.execute("""
        SELECT grasp_add_term('revenue', 'orders', 'total', 'old');
        SELECT grasp_add_term('Revenue', 'orders', 'total', 'new');
        SELECT grasp_add_term('revenue', 'payroll');
    """)
    listing = "SELECT term, relation::text, column_name, definition, dangling FROM grasp_terms"
    assert rows(shop, listing) == [
        ("Revenue", "orders", "total", "new", False),
        ("revenue", "payroll", None, None, False),
    ]
    assert term_targets(shop, "revenue") == {"public.orders", "public.payroll"}
    assert rows(shop, "SELECT grasp_remove_term('revenue', 'orders', 'id')") == [(0,)]
    assert rows(shop, "SELECT grasp_remove_term('revenue', 'orders')") == [(1,)]
    assert term_targets(shop, "revenue") == {"public.payroll"}


def test_a_rolled_back_term_is_seen_only_until_then(shop, connect):
    other = connect()
    with shop.transaction(force_rollback=True):
        both = "SELECT grasp_add_term('revenue', 'orders'), grasp_prune('revenue', engine => 'rules')"
        assert tables(rows(shop, both)[0][1]).keys() == {"orders"}
        assert term_targets(other, "revenue") == set()
    assert term_targets(shop, "revenue") == set()


def test_a_term_on_a_partition_means_its_parent(db):
    db.execute("""
        CREATE TABLE event (day int, cost int) PARTITION BY LIST (day);
        CREATE TABLE event_1 PARTITION OF event FOR VALUES IN (1);
        SELECT grasp_add_term('spend', 'event_1', 'cost');
        ALTER TABLE event RENAME cost TO amount;
    """)
    assert term_targets(db, "spend") == {"public.event"}


def test_an_example_is_labelled_by_the_parser_and_never_run(shop):
    sql = """WITH big AS (SELECT client FROM orders o WHERE total > 9)
             SELECT nextval('calls'), pg_sleep(60), c.name FROM customers c JOIN big ON client = c.id"""
    shop.execute("CREATE SEQUENCE calls; SET statement_timeout = '10s'")
    shop.execute("SELECT grasp_add_example('who are the whales', %s)", [sql + ";"])
    [(stored, listed, reads)] = rows(shop, "SELECT sql, tables, reads FROM grasp_examples")
    assert (stored, listed) == (sql, ["public.customers", "public.orders"])
    assert {(read["table"], read["column"]) for read in reads if read["column"]} == {
        ("orders", "client"),
        ("orders", "total"),
        ("customers", "id"),
        ("customers", "name"),
    }
    assert rows(shop, "SELECT is_called FROM calls") == [(False,)]


def test_an_example_changes_the_answer_and_the_prompt(shop):
    question = "who are the zorblats"
    shop.execute("SELECT grasp_add_example(%s, 'SELECT total FROM orders')", [question])
    shop.execute("SELECT grasp_add_example(%s, 'SELECT salary FROM payroll')", [question])
    assert "salary" in columns(prune(shop, question, margin=0), "payroll")
    assert "SELECT salary FROM payroll" in context(shop, question, "model")
    assert rows(shop, "SELECT grasp_remove_example(%s)", question) == [(1,)]
    assert "SELECT" not in context(shop, question, "model")


@ENGINES
def test_an_added_join(shop, engine):
    def offered():
        return prune(shop, "orders of customers", engine=engine, include_tables=["orders", "customers"])

    add = "SELECT grasp_add_join('orders', '{client}', 'customers', '{id}');"
    shop.execute(add * 2)
    assert joins(offered(), "user") == {"orders(client) -> customers(id)"}
    listing = "SELECT left_table::text, left_columns, right_name, right_columns FROM grasp_joins"
    assert rows(shop, listing) == [("orders", ["client"], "public.customers", ["id"])]
    assert rows(shop, "SELECT grasp_remove_join('customers', '{id}', 'orders', '{id}')") == [(0,)]
    assert rows(shop, "SELECT grasp_remove_join('customers', '{id}', 'orders', '{client}')") == [(1,)]
    assert joins(offered(), "user") == set()


def test_evaluate_counts_what_each_answer_kept(shop):
    query = "SELECT * FROM grasp_evaluate(engine => 'rules')"
    assert rows(shop, query)[0] == ("table", 0, None, None, None, None)
    shop.execute("""
        SELECT grasp_add_example('orders and customers', 'SELECT total FROM orders');
        SELECT grasp_add_example('zorblat payroll', 'SELECT salary, total FROM payroll, orders');
    """)
    assert rows(shop, query) == [("table", 2, 2 / 3, 2 / 3, 0.5, 1.5), ("column", 2, 2 / 7, 2 / 3, 0.5, 3.5)]


def test_evaluate_leaves_each_example_out_of_its_own_run(shop):
    shop.execute("SELECT grasp_add_example('names of customers', 'SELECT salary FROM payroll')")
    assert "payroll" in tables(prune(shop, "names of customers", margin=0))
    assert rows(shop, "SELECT recall FROM grasp_evaluate(margin => 0) WHERE level = 'table'") == [(0,)]


def test_a_role_sees_no_entry_that_mentions_what_it_cannot_read(shop):
    shop.execute("""
        CREATE ROLE clerk; CREATE ROLE hr;
        GRANT ALL ON ALL TABLES IN SCHEMA public TO clerk, hr; REVOKE ALL ON payroll FROM clerk;
        GRANT ALL ON ALL FUNCTIONS IN SCHEMA public TO clerk;
        SELECT grasp_add_term('comp', 'payroll', 'salary', 'Hush');
        SELECT grasp_add_example('comp and orders', 'SELECT salary, total FROM payroll, orders');
        SELECT grasp_add_join('payroll', '{salary}', 'orders', '{total}');
    """)

    def clerk_sees(change):
        shop.execute(f"RESET ROLE; {change}; SET ROLE clerk")
        text = context(shop, "comp and orders")
        seen = [bool(rows(shop, f"TABLE grasp_{view}")) for view in ["terms", "examples", "joins"]]
        seen += ["Hush" in text, "SELECT salary" in text, "payroll.salary = " in text]
        seen += [bool(rows(shop, "SELECT examples FROM grasp_evaluate(engine => 'rules')")[0][0])]
        with shop.transaction(force_rollback=True):
            seen += [bool(rows(shop, "SELECT grasp_remove_term('comp')")[0][0])]
        [verdict] = set(seen)
        return verdict

    assert not clerk_sees("")
    assert not clerk_sees("GRANT SELECT (person) ON payroll TO clerk")
    assert clerk_sees("GRANT hr TO clerk")
    assert not clerk_sees("REVOKE hr FROM clerk")
    assert clerk_sees("GRANT SELECT (salary) ON payroll TO clerk")
    assert not clerk_sees("SET grasp.exclude = payroll")
    with pytest.raises(psycopg.errors.InsufficientPrivilege):
        shop.execute("TABLE grasp_internal.glossary")


@pytest.mark.parametrize("mention", ["payroll", "Public.Payroll.salary", '"Odd One"."a b"', "total * 2"])
def test_a_term_is_hidden_along_with_what_its_definition_names(shop, mention):
    shop.execute("""
        CREATE TABLE "Odd One" ("a b" int);
        CREATE ROLE clerk; GRANT SELECT (id) ON orders TO clerk;
        SELECT grasp_add_term('count', 'orders', NULL, 'One for each id in orders.');
    """)
    shop.execute("SELECT grasp_add_term('profit', 'orders', NULL, %s)", [f"Less the ({mention})."])
    shop.execute("SET ROLE clerk")
    assert rows(shop, "SELECT term FROM grasp_terms") == [("count",)]
    assert "Less the" not in context(shop, "profit on orders")
    shop.execute('RESET ROLE; DROP TABLE payroll, "Odd One"; ALTER TABLE orders DROP total')
    assert "Less the" in context(shop, "profit on orders")


def test_only_granted_roles_write_and_only_about_what_they_can_read(shop, connect):
    shop.execute("""
        CREATE ROLE editor LOGIN;
        GRANT SELECT ON orders TO editor; GRANT SELECT (person) ON payroll TO editor;
    """)
    editor = connect(user="editor")

    def refuses(*calls):
        for call in calls:
            with pytest.raises(psycopg.errors.InsufficientPrivilege):
                editor.execute(f"SELECT grasp_{call}")

    allowed = ["add_term('a1', 'orders')", "add_example('q', 'TABLE orders')"]
    allowed += ["add_join('orders', '{id}', 'orders', '{client}')"]
    refuses(
        *allowed, "remove_term('a1')", "remove_example('q')", "remove_join('orders')", "remove_dangling()"
    )
    shop.execute("GRANT EXECUTE ON FUNCTION grasp_add_term, grasp_add_example, grasp_add_join TO editor")
    editor.execute("".join(f"SELECT grasp_{call};" for call in allowed))
    assert rows(editor, "SELECT added_by, current_user::text FROM grasp_terms") == [("editor", "editor")]
    refuses(
        "add_term('a1', 'customers')",
        "add_term('a1', 'payroll', 'salary')",
        "add_term('a1', 'payroll', 'missing')",
        "add_example('q', 'TABLE payroll')",
        "add_join('orders', '{total}', 'payroll', '{salary}')",
    )


def test_bad_input_is_refused_and_nothing_is_lost(shop):
    shop.execute("""
        CREATE TEMP TABLE scratch (id int);
        SELECT grasp_add_example('q', 'TABLE orders');
    """)
    for call, code in [
        ("add_term(NULL, 'orders')", "22004"),
        ("add_term('a1', NULL)", "22004"),
        ("add_term(' ?! ', 'orders')", "22023"),
        ("add_term(repeat('word ', 13), 'orders')", "54000"),
        ("add_term('a1', 'orders', NULL, repeat('x', 9000))", "54000"),
        ("add_term('a1', 'orders', 'Total')", "42703"),
        ("add_term('a1', 'orders', 'ctid')", "42703"),
        ("add_term('a1', 'orders_pkey')", "42809"),
        ("add_term('a1', 'scratch')", "42809"),
        ("add_term('a1', 'pg_class')", "42809"),
        ("add_term('a1', 4000000000::oid)", "42P01"),
        ("add_example('', 'TABLE orders')", "22023"),
        ("add_example('q', NULL)", "22004"),
        ("add_example('q', 'SELECT nope FROM orders')", "42703"),
        ("add_example('q', 'SELECT 1; SELECT 2')", "42601"),
        ("add_example('q', 'DELETE FROM orders')", "25006"),
        ("add_join('orders', '{}', 'customers', '{}')", "22023"),
        ("add_join('orders', '{id,client}', 'customers', '{id}')", "22023"),
        ("add_join('orders', '{id}', 'orders', '{id}')", "22023"),
        ("add_join('orders', '{NULL}', 'customers', '{id}')", "22004"),
        ("add_join('orders', '{id}', 'customers', '{name}')", "42804"),
        ("evaluate(max_tables => 0)", "22023"),
    ]:
        with pytest.raises(psycopg.Error) as caught:
            shop.execute(f"SELECT grasp_{call}")
        assert (call, caught.value.sqlstate) == (call, code)
        assert caught.value.diag.message_hint, call
    assert rows(shop, "SELECT sql FROM grasp_examples") == [("TABLE orders",)]


def test_rows_of_another_release_and_a_locked_storage_fail_no_call(shop, connect):
    shop.execute("""
        SELECT grasp_add_term('revenue', 'orders');
        INSERT INTO grasp_internal.glossary VALUES
            ('1', 'metric', 'x', NULL, '[]', '', now()), ('2', 'term', 'x', NULL, '[]', '', now()),
            ('3', 'join', '', NULL, '{}', '', now());
        INSERT INTO grasp_internal.renames VALUES ('{public,orders}', '{}', now()), ('{}', '{}', now());
        SET statement_timeout = '10s';
    """)
    locker = connect(autocommit=False)
    locker.execute("LOCK grasp_internal.glossary")
    assert tables(prune(shop, "orders", engine="rules"))
    shop.execute("ALTER TABLE orders ADD note text")
    locker.rollback()
    assert term_targets(shop, "revenue") == {"public.orders"}
    assert rows(shop, "SELECT grasp_remove_dangling()") == [(0,)]
