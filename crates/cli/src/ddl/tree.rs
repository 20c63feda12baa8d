//! Small readers of the parser's tree.

use pg_query::protobuf::{self, RangeVar, a_const::Val};
use pg_query::{Node, NodeEnum, NodeRef};

/// A name as a statement writes it.
#[derive(Clone, Copy, Debug)]
pub struct Name<'a> {
    pub schema: Option<&'a str>,
    pub name: &'a str,
}

impl<'a> Name<'a> {
    pub fn from_parts(parts: &[&'a str]) -> Self {
        let mut parts = parts.iter().rev().copied();
        Self { name: parts.next().unwrap_or_default(), schema: parts.next() }
    }

    pub fn from_list(parts: &'a [Node]) -> Self {
        Self::from_parts(&strings(parts))
    }

    pub fn of(relation: Option<&'a RangeVar>) -> Self {
        let Some(relation) = relation else { return Self::from_parts(&[]) };
        let schema = match relation.schemaname.as_str() {
            _ if relation.relpersistence == "t" => Some("pg_temp"),
            "" => None,
            schema => Some(schema),
        };
        Self { schema, name: &relation.relname }
    }
}

impl std::fmt::Display for Name<'_> {
    fn fmt(&self, formatter: &mut std::fmt::Formatter) -> std::fmt::Result {
        match self.schema {
            Some(schema) => write!(formatter, "\"{schema}.{}\"", self.name),
            None => write!(formatter, "\"{}\"", self.name),
        }
    }
}

pub fn inner(node: &Option<Box<Node>>) -> Option<&NodeEnum> {
    node.as_ref()?.node.as_ref()
}

pub fn items(list: &[Node]) -> impl DoubleEndedIterator<Item = &NodeEnum> {
    list.iter().filter_map(|item| item.node.as_ref())
}

pub fn strings(list: &[Node]) -> Vec<&str> {
    items(list)
        .filter_map(|item| if let NodeEnum::String(it) = item { Some(&*it.sval) } else { None })
        .collect()
}

/// The parts of the name in `DROP`, `COMMENT ON` and the like.
pub fn object_name(object: Option<&NodeEnum>) -> Vec<&str> {
    match object {
        Some(NodeEnum::List(list)) => strings(&list.items),
        Some(NodeEnum::TypeName(name)) => strings(&name.names),
        Some(NodeEnum::String(name)) => vec![&name.sval],
        _ => Vec::new(),
    }
}

/// The text of a literal, through any casts; `Some(None)` for NULL.
pub fn constant(node: &NodeEnum) -> Option<Option<String>> {
    match node {
        NodeEnum::TypeCast(cast) => constant(inner(&cast.arg)?),
        NodeEnum::AConst(constant) => Some(constant.val.as_ref().map(|value| match value {
            Val::Ival(it) => it.ival.to_string(),
            Val::Fval(it) => it.fval.clone(),
            Val::Boolval(it) => it.boolval.to_string(),
            Val::Sval(it) => it.sval.clone(),
            Val::Bsval(it) => it.bsval.chars().skip(1).collect(),
        })),
        _ => None,
    }
}

/// The value of an option such as `SCHEMA gis` or `FORMAT csv`.
pub fn option<'a>(options: &'a [Node], name: &str) -> Option<&'a str> {
    items(options).find_map(|option| match option {
        NodeEnum::DefElem(option) if option.defname == name => object_name(inner(&option.arg)).pop(),
        _ => None,
    })
}

/// The distinct column names in an expression or query, with `*` for a star.
pub fn mentioned_columns(node: &NodeEnum) -> Vec<&str> {
    let name = |node| match node {
        NodeRef::ColumnRef(column) => Some(last_field(column).unwrap_or("*")),
        _ => None,
    };
    let mut names: Vec<&str> = node.nodes().into_iter().filter_map(|(node, ..)| name(node)).collect();
    names.sort_unstable();
    names.dedup();
    names
}

/// `None` for a star.
pub fn last_field(column: &protobuf::ColumnRef) -> Option<&str> {
    object_name(items(&column.fields).next_back()).pop()
}

/// An expression as SQL.
pub fn expression_text(expression: &Node) -> Option<String> {
    let wrap = |node| Node { node: Some(node) };
    let target = protobuf::ResTarget { val: Some(Box::new(expression.clone())), ..Default::default() };
    let select = protobuf::SelectStmt {
        target_list: vec![wrap(NodeEnum::ResTarget(Box::new(target)))],
        op: protobuf::SetOperation::SetopNone.into(),
        limit_option: protobuf::LimitOption::Default.into(),
        ..Default::default()
    };
    let sql = NodeEnum::SelectStmt(Box::new(select)).deparse(Default::default()).ok()?;
    Some(sql.strip_prefix("SELECT ")?.to_owned())
}
