//! The joins that are offered between tables, declared or not.

mod common;

use common::*;
use grasp_core::*;

fn conditions(text: &str) -> Vec<String> {
    let schema = schema(text);
    let request =
        Request { include: schema.tables.iter().map(|table| table.id).collect(), ..Request::new("?") };
    let mut joins: Vec<_> = ask(&Index::new(schema), Engine::Rules, &request)
        .joins
        .into_iter()
        .map(|join| join.condition)
        .collect();
    joins.sort();
    joins
}

#[test]
fn infers_keys_in_every_naming_style() {
    for column in
        ["client_id", "ClientID", "clientid", "id_client", "fk_client", "billing_client_id", "client"]
    {
        let expected = format!("invoice.{} = app_clients.id", quote::identifier(column));
        let table = if column == "client" { "clients" } else { "app_clients" };
        assert_eq!(
            conditions(&format!("invoice: id, {column}\n{table}: id")),
            [expected.replace("app_clients", table)]
        );
    }
}

#[test]
fn infers_roles_from_precedent_and_from_people() {
    assert_eq!(conditions("memo: id, author_id\nusers: id"), ["memo.author_id = users.id"]);
    let joins = conditions("bid: id, buyer_id>firm\nfirm: id\nlot: id, buyer_id");
    assert_eq!(joins, ["bid.buyer_id = firm.id", "lot.buyer_id = firm.id"]);
}

#[test]
fn infers_shared_key_names_and_type_id_pairs() {
    assert_eq!(conditions("a: plot_code text\nb: plot_code text"), ["b.plot_code = a.plot_code"]);
    assert_eq!(
        conditions("flag: id, subject_type text, subject_id\nphoto: id"),
        ["flag.subject_id = photo.id"]
    );
}

#[test]
fn infers_nothing_that_would_not_run_or_means_nothing() {
    assert_eq!(conditions("invoice: id, client_id text\nclient: id"), [""; 0]);
    assert_eq!(conditions("invoice: id, client_id integer[]\nclient: id"), [""; 0]);
    assert_eq!(conditions("a: id, name text, external_id\nb: id, name text, external_id"), [""; 0]);
}

#[test]
fn prefers_the_twin_in_the_same_schema() {
    let joins = conditions("east.client: id\nwest.client: id\nwest.invoice: id, client_id");
    assert_eq!(joins, ["invoice.client_id = west_client.id"]);
}

#[test]
fn a_self_join_has_two_aliases() {
    assert_eq!(conditions("group: id, parent_id>group"), ["\"group\".parent_id = group_2.id"]);
}
