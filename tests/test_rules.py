"""The rules engine through SQL: its three layers and its hops."""

import pytest

from asking import joins, prune, tables


@pytest.fixture
def kept(db):
    db.execute("""
        CREATE TABLE country (id int PRIMARY KEY);
        CREATE TABLE location (id int PRIMARY KEY, country int REFERENCES country, postcode text);
        CREATE TABLE customer (id int PRIMARY KEY, home int REFERENCES location, status text);
        CREATE TABLE order_line (id int, buyer int REFERENCES customer, discount int, status text);
        CREATE TABLE carrier (id int PRIMARY KEY, label text);
        INSERT INTO carrier VALUES (1, 'Pedal Post');
        SELECT grasp_add_term('revenue', 'order_line');
        SET grasp.model_path = '/nonexistent';
    """)

    def reasons(question, **options):
        answer = prune(db, question, engine="rules", **options)
        return {name: table["reason"] for name, table in tables(answer).items()}

    return reasons


def test_each_layer(kept):
    assert kept("Order lines per CUSTOMERS") == {"order_line": "name", "customer": "name"}
    assert kept("revenue last year") == {"order_line": "term"}
    assert kept("commonest postcodes") == {"location": "name"}
    assert kept("sent by pedal post") == {"carrier": "value"}


def test_only_whole_words_and_telling_columns_match(kept):
    assert kept("allocation of discounting") == {}
    assert kept("status by id") == {}


def test_no_match_is_said(db, kept):
    answer = prune(db, "weather tomorrow", engine="rules")
    assert (answer["status"], answer["tables"], answer["joins"]) == ("no_match", [], [])


def test_max_depth_follows_keys_both_ways(db, kept):
    assert kept("customers") == {"customer": "name"}
    assert kept("customers", max_depth=1) == {"customer": "name", "location": "join", "order_line": "join"}
    assert kept("customers", max_depth=100).keys() == {"customer", "location", "order_line", "country"}
    answer = prune(db, "country", engine="rules", max_depth=3, max_tables=2)
    assert joins(answer) == {"location(country) -> country(id)"}
    assert answer["truncated"]


def test_there_are_no_scores(db, kept):
    answer = prune(db, "customers", engine="rules")
    [table] = answer["tables"]
    assert answer["thresholds"] == {"table": None, "column": None}
    assert {item["score"] for item in [table, *table["columns"]]} == {None}
