"""What grasp makes of real catalogs."""

import json

import pytest
from psycopg import errors

from asking import catalog_cache, columns, everything, joins, prune, tables


def create_many(db, count, statement):
    db.execute(f"DO $$ BEGIN FOR n IN 1..{count} LOOP EXECUTE {statement}; END LOOP; END $$")


def test_a_junction_table_is_kept_with_both_joins(db):
    db.execute("""
        CREATE TABLE student (id int PRIMARY KEY, name text);
        CREATE TABLE course (id int PRIMARY KEY, title text);
        CREATE TABLE enrolment (student_id int REFERENCES student, course_id int REFERENCES course);
    """)
    answer = prune(db, "which courses does Ada take")
    assert set(tables(answer)) == {"student", "course", "enrolment"}
    assert joins(answer) == {"enrolment(student_id) -> student(id)", "enrolment(course_id) -> course(id)"}


def test_an_undeclared_key_is_inferred(db):
    db.execute("CREATE TABLE invoice (client_id int); CREATE TABLE client (id int)")
    assert joins(prune(db, "invoices per client"), "inferred") == {"invoice(client_id) -> client(id)"}


def test_one_table_is_found_among_thousands(db):
    create_many(db, 2000, "format('CREATE TABLE filler_%s (id int, weight int)', n)")
    db.execute("CREATE TABLE refund (amount numeric)")
    answer = prune(db, "total refunds")
    assert answer["tables"][0]["name"] == "refund"
    assert len(answer["tables"]) <= 16


def test_the_last_of_1600_columns_survives(db):
    db.execute(f"CREATE TABLE survey ({''.join(f'field_{n} int, ' for n in range(1599))} shoe_size int)")
    assert "shoe_size" in columns(prune(db, "average shoe size in the survey"), "survey")


def test_nothing_is_scanned_or_waited_for(db, connect):
    db.execute("""
        CREATE VIEW slow_report AS SELECT pg_sleep(60)::text AS outcome;
        CREATE UNLOGGED TABLE reading AS SELECT n, 'sensor ' || n AS label FROM generate_series(1, 500000) n;
        CREATE TABLE ticket (state text CHECK (state IN ('open', 'shut')), at date) PARTITION BY RANGE (at);
        CREATE TABLE lamp (colour text CHECK (colour IN ('red', 'amber')));
    """)
    locker = connect(autocommit=False)
    locker.execute("LOCK ticket")
    db.execute("SET statement_timeout = '20s'")
    rows_read = "SELECT seq_tup_read FROM pg_stat_xact_user_tables WHERE relname = 'reading'"
    with db.transaction():
        answer = everything(db)
        assert db.execute(rows_read).fetchone()[0] < 50000
    assert set(tables(answer)) == {"slow_report", "reading", "ticket", "lamp"}
    assert columns(answer, "lamp")["colour"]["labels"] == ["red", "amber"]
    locker.rollback()
    assert columns(everything(db), "ticket")["state"]["labels"] == ["open", "shut"]


def test_the_right_twin_is_joined(db):
    db.execute("""
        CREATE SCHEMA crm; CREATE SCHEMA billing;
        CREATE TABLE crm.account (id int PRIMARY KEY, name text);
        CREATE TABLE billing.account (id int PRIMARY KEY, name text);
        CREATE TABLE billing.invoice (id int PRIMARY KEY, account_id int REFERENCES crm.account);
    """)
    answer = prune(db, "invoices per CRM account")
    ends = [
        (join["left"]["table"], join["right"]["schema"], join["right"]["table"]) for join in answer["joins"]
    ]
    assert ends == [("invoice", "crm", "account")]


def test_quoted_names_match_and_their_joins_run(db):
    db.execute("""
        CREATE TABLE "group" ("user" int PRIMARY KEY);
        CREATE TABLE "OrderLine" ("unitPrice" numeric, "group" int REFERENCES "group");
    """)
    assert "unitPrice" in columns(prune(db, "average unit price"), "OrderLine")
    (join,) = everything(db)["joins"]
    assert join["condition"] == '"OrderLine"."group" = "group"."user"'
    db.execute(f'SELECT FROM "OrderLine" JOIN "group" ON {join["condition"]}')


def test_chinese_and_accented_names_and_comments_match(db):
    db.execute("""
        CREATE TABLE t1 (c1 numeric); COMMENT ON TABLE t1 IS '订单'; COMMENT ON COLUMN t1.c1 IS '金额';
        CREATE TABLE t2 (c2 text); CREATE TABLE 学生 (年龄 int); CREATE TABLE "café" ("prix_été" numeric);
    """)
    for question, table, column in [
        ("订单总金额", "t1", "c1"),
        ("学生的平均年龄", "学生", "年龄"),
        ("prix ete du cafe", "café", "prix_été"),
    ]:
        answer = prune(db, question)
        assert answer["tables"][0]["name"] == table
        assert column in columns(answer, table)


def test_views_and_foreign_tables_are_offered(db):
    db.execute("""
        CREATE MATERIALIZED VIEW daily AS SELECT 1 AS flights WITH NO DATA;
        CREATE VIEW v AS SELECT 1 AS x7; COMMENT ON COLUMN v.x7 IS 'delay in minutes';
        CREATE FOREIGN DATA WRAPPER nothing; CREATE SERVER nowhere FOREIGN DATA WRAPPER nothing;
        CREATE FOREIGN TABLE remote (name text) SERVER nowhere;
        CREATE SEQUENCE counter; CREATE TYPE pair AS (a int, b int); CREATE TABLE bare ();
    """)
    kinds = {name: table["kind"] for name, table in tables(everything(db)).items()}
    assert kinds == {"daily": "materialized_view", "v": "view", "remote": "foreign_table", "bare": "table"}
    assert columns(prune(db, "longest delay"), "v")["x7"]["comment"] == "delay in minutes"


def test_partitions_and_children_fold_into_their_parent(db):
    db.execute("""
        CREATE TABLE venue (id int PRIMARY KEY);
        CREATE TABLE event (place int, seats int, held timestamp) PARTITION BY LIST (extract(doy FROM held));
        CREATE TABLE vehicle (id int, wheels int); CREATE TABLE van (PRIMARY KEY (id)) INHERITS (vehicle);
        CREATE TABLE small_van () INHERITS (van); CREATE TABLE bus (route text) INHERITS (vehicle);
        CREATE TABLE delivery (carrier int REFERENCES van);
    """)
    create_many(db, 365, "format('CREATE TABLE event_%s PARTITION OF event FOR VALUES IN (%s)', n, n)")
    db.execute("ALTER TABLE event_7 ADD FOREIGN KEY (place) REFERENCES venue")
    db.execute("ALTER TABLE event_8 ADD FOREIGN KEY (place) REFERENCES venue")
    answer = everything(db)
    assert sorted(table["name"] for table in answer["tables"]) == [
        "bus",
        "delivery",
        "event",
        "vehicle",
        "venue",
    ]
    assert joins(answer) == {"event(place) -> venue(id)", "delivery(carrier) -> vehicle(id)"}
    assert "held" in columns(prune(db, "seats per event", margin=0), "event")
    assert "event" in tables(prune(db, "wheels of buses", include_tables=["event_7"], margin=0))
    assert set(tables(everything(db, exclude_tables=["event", "vehicle"]))) == {"bus", "delivery", "venue"}


def test_extension_objects_are_left_out_and_geometry_shows_its_subtype(db):
    db.execute("CREATE EXTENSION postgis; CREATE TABLE shop (name text, spot geometry(Point, 4326))")
    assert "spatial_ref_sys" not in tables(prune(db, "list names"))
    answer = everything(db)
    assert set(tables(answer)) == {"shop"}
    assert columns(answer, "shop")["spot"]["type"] == "geometry(Point,4326)"


def test_spatial_joins_run_when_postgis_is_off_the_path(db):
    db.execute("""
        CREATE SCHEMA "Gis"; CREATE EXTENSION postgis SCHEMA "Gis";
        CREATE TABLE shop (spot "Gis".geometry(Point, 4326));
        CREATE TABLE park (shape "Gis".geometry(Polygon, 3857));
    """)
    answer = prune(db, "shops inside a park")
    assert columns(answer, "shop")["spot"]["type"] == '"Gis".geometry(Point,4326)'
    (join,) = answer["joins"]
    db.execute(f"SELECT FROM shop JOIN park ON {join['condition']}")
    db.execute('SET search_path = public, "Gis"')
    assert columns(prune(db, "shops inside a park"), "shop")["spot"]["type"] == "geometry(Point,4326)"


def test_composite_keys_and_dropped_columns(db):
    db.execute("""
        CREATE TABLE shelf (gone int, aisle int, bay int, PRIMARY KEY (bay, aisle));
        CREATE TABLE box (gone int, x int, y int, FOREIGN KEY (y, x) REFERENCES shelf);
        ALTER TABLE shelf DROP gone; ALTER TABLE box DROP gone;
    """)
    answer = everything(db)
    assert list(columns(answer, "box")) == ["x", "y"]
    assert joins(answer) == {"box(y, x) -> shelf(bay, aisle)"}


def test_labels_come_from_enums_domains_and_checks(db):
    db.execute(r"""
        CREATE TYPE tier AS ENUM ('GOLD', 'SILVER', 'TIN'); CREATE DOMAIN tiers AS tier[];
        CREATE DOMAIN size AS varchar(9) CHECK (VALUE IN ('S', 'M', 'L'));
        CREATE DOMAIN small AS size CHECK (VALUE IN ('S', 'M'));
        CREATE TABLE member (
            a tier, b tiers, c small[], "D d" varchar(9) CHECK ("D d" IN ('it''s', 'a\b')),
            e char(1) CHECK (e IS NULL OR e = ANY ('{x,y}')), f tier CHECK (f IN ('GOLD', 'TIN')),
            g text CHECK (g NOT IN ('no')), h int CHECK (h IN (1, 2)), i numeric(5, 1)[]);
        SET standard_conforming_strings = off; SET quote_all_identifiers = on;
    """)
    assert {
        name: (it["type"], it.get("labels")) for name, it in columns(everything(db), "member").items()
    } == {
        "a": ("tier", ["GOLD", "SILVER", "TIN"]),
        "b": ("tiers", ["GOLD", "SILVER", "TIN"]),
        "c": ("small[]", ["S", "M"]),
        "D d": ("character varying(9)", ["it's", "a\\b"]),
        "e": ("character(1)", ["x", "y"]),
        "f": ("tier", ["GOLD", "TIN"]),
        "g": ("text", None),
        "h": ("integer", None),
        "i": ("numeric(5,1)[]", None),
    }


def test_only_this_connections_temporary_tables_are_offered(db, connect):
    db.execute("CREATE TEMP TABLE mine (a int); CREATE TABLE shared (a int)")
    connect().execute("CREATE TEMP TABLE theirs (a int)")
    assert {(it["schema"], it["name"]) for it in everything(db)["tables"]} == {
        ("pg_temp", "mine"),
        ("public", "shared"),
    }
    assert set(tables(everything(db, schemas=["pg_temp"]))) == {"mine"}


def test_excluded_names_are_hidden_with_their_partitions_and_keys(db):
    db.execute("""
        CREATE SCHEMA audit; CREATE TABLE audit.trail (id int PRIMARY KEY) PARTITION BY HASH (id);
        CREATE TABLE piece PARTITION OF audit.trail FOR VALUES WITH (MODULUS 1, REMAINDER 0);
        CREATE TABLE sale (origin int REFERENCES audit.trail); CREATE TABLE sale_backup (a int);
        SET grasp.exclude = 'audit.*, *_BACKUP';
    """)
    answer = everything(db)
    assert set(tables(answer)) == {"sale"}
    assert "trail" not in json.dumps(answer)
    with pytest.raises(errors.InsufficientPrivilege):
        everything(db, include_tables=["sale_backup"])
    db.execute("SET grasp.exclude = 'audit.* sale'")
    with pytest.raises(errors.InvalidParameterValue, match="grasp.exclude"):
        everything(db)
    db.execute("RESET grasp.exclude")
    assert set(tables(everything(db))) == {"trail", "sale", "sale_backup"}


@pytest.mark.parametrize(
    ("encoding", "table", "column"),
    [
        ("LATIN1", "café", "durée"),
        ("EUC_CN", "订单", "金额"),
        ("WIN1251", "заказ", "сумма"),
        ("SQL_ASCII", "café", "durée"),
    ],
)
def test_databases_that_are_not_utf8(new_database, connect, encoding, table, column):
    db = connect(new_database(f"ENCODING '{encoding}' LOCALE 'C'"), client_encoding="UTF8")
    db.execute(f"""
        CREATE SCHEMA {table};
        CREATE TABLE {table}.{table} ({column} text CHECK ({column} IN ('{table}', 'b')));
        COMMENT ON TABLE {table}.{table} IS '{column}'
    """)
    question = f"{table} {column}"
    answer = prune(db, question, schemas=[table])
    assert (answer["question"], tables(answer)[table]["comment"]) == (question, column)
    assert columns(answer, table)[column]["labels"] == [table, "b"]
    names = db.execute("SELECT table_name, column_name FROM grasp_explain(%s)", [question]).fetchall()
    assert (table, column) in names
    with pytest.raises(errors.InvalidSchemaName):
        prune(db, question, schemas=[column])


@pytest.mark.parametrize("encoding", ["WIN1252", "SQL_ASCII"])
def test_a_byte_with_no_character_fails_no_call(new_database, connect, encoding):
    db = connect(new_database(f"ENCODING '{encoding}' LOCALE 'C'"), client_encoding="UTF8")
    db.execute(r"CREATE TABLE note (a int); COMMENT ON TABLE note IS E'odd \x81 byte'")
    assert tables(everything(db))["note"]["comment"] in ("odd ? byte", "odd \ufffd byte")


def test_the_cache_of_views_is_bounded(db):
    create_many(db, 40, "format('CREATE TABLE t%s (a int)', n)")
    for n in range(1, 41):
        prune(db, "a", exclude_tables=[f"t{n}"], engine="rules")
    cache = catalog_cache(db)
    assert cache["views"] == cache["max_views"] < 40
    assert cache["relations_read"] == 40
