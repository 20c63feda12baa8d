//! The name and type of a query's result column.

use super::query::Scope;
use super::tree::{Name, inner, items, last_field, strings};
use super::types::{Element, Type};
use pg_query::NodeEnum;
use pg_query::protobuf::{AExpr, AExprKind, FuncCall, MinMaxOp, SubLinkType, a_const::Val};

const TIMESTAMPTZ: &str = "timestamp with time zone";
/// Each is what the ones before it widen to.
const NUMBERS: [&str; 6] = ["smallint", "integer", "bigint", "numeric", "real", "double precision"];

/// Common functions whose result has one type.
const RESULTS: [(&str, &str); 8] = [
    ("bigint", "count row_number rank dense_rank"),
    ("integer", "length char_length array_length cardinality ntile position"),
    (
        "text",
        "concat concat_ws format string_agg lower upper initcap btrim ltrim rtrim substr substring replace \
              regexp_replace split_part left right lpad rpad md5 to_char",
    ),
    ("boolean", "bool_and bool_or every"),
    ("numeric", "extract"),
    ("double precision", "date_part percent_rank cume_dist"),
    ("jsonb", "jsonb_agg jsonb_build_object jsonb_object_agg to_jsonb"),
    (TIMESTAMPTZ, "now to_timestamp"),
];

/// The name that the server gives a column with no alias.
pub fn expression_name(expression: &NodeEnum) -> String {
    own_name(expression).unwrap_or_else(|| match expression {
        NodeEnum::TypeCast(cast) => cast.type_name.iter().map(|it| Name::from_list(&it.names).name).collect(),
        NodeEnum::CaseExpr(_) => "case".into(),
        _ => "?column?".into(),
    })
}

fn own_name(expression: &NodeEnum) -> Option<String> {
    let name = match expression {
        NodeEnum::ColumnRef(column) => last_field(column)?,
        NodeEnum::FuncCall(call) => Name::from_list(&call.funcname).name,
        NodeEnum::AIndirection(part) => match strings(&part.indirection).pop() {
            Some(field) => field,
            None => return own_name(inner(&part.arg)?),
        },
        NodeEnum::TypeCast(cast) => return own_name(inner(&cast.arg)?),
        NodeEnum::CollateClause(collated) => return own_name(inner(&collated.arg)?),
        NodeEnum::CaseExpr(case) => return own_name(inner(&case.defresult)?),
        NodeEnum::AExpr(it) if it.kind() == AExprKind::AexprNullif => "nullif",
        NodeEnum::CoalesceExpr(_) => "coalesce",
        NodeEnum::MinMaxExpr(it) if it.op() == MinMaxOp::IsGreatest => "greatest",
        NodeEnum::MinMaxExpr(_) => "least",
        NodeEnum::AArrayExpr(_) => "array",
        NodeEnum::RowExpr(_) => "row",
        NodeEnum::GroupingFunc(_) => "grouping",
        NodeEnum::SqlvalueFunction(it) => {
            return Some(
                it.op().as_str_name().trim_start_matches("SVFOP_").trim_end_matches("_N").to_lowercase(),
            );
        }
        NodeEnum::SubLink(link) => match (link.sub_link_type(), inner(&link.subselect)?) {
            (SubLinkType::ExistsSublink, _) => "exists",
            (SubLinkType::ArraySublink, _) => "array",
            (SubLinkType::ExprSublink, NodeEnum::SelectStmt(query)) => {
                match items(&query.target_list).next()? {
                    NodeEnum::ResTarget(target) if target.name.is_empty() => {
                        return inner(&target.val).map(expression_name);
                    }
                    NodeEnum::ResTarget(target) => &target.name,
                    _ => return None,
                }
            }
            _ => return None,
        },
        _ => return None,
    };
    Some(name.into())
}

pub fn expression_type(scope: &Scope, expression: &NodeEnum) -> Type {
    known_type(scope, expression).unwrap_or_default()
}

fn known_type(scope: &Scope, expression: &NodeEnum) -> Option<Type> {
    let spelled = |name| Some(Type::spelled(name));
    match expression {
        NodeEnum::ColumnRef(column) => {
            Some(scope.column_type(column)).filter(|it| it.element != Element::Unknown)
        }
        NodeEnum::TypeCast(cast) => Some(scope.catalog.resolve_type(cast.type_name.as_ref()?)),
        NodeEnum::CollateClause(collated) => known_type(scope, inner(&collated.arg)?),
        NodeEnum::AConst(constant) => spelled(match constant.val.as_ref()? {
            Val::Ival(_) => "integer",
            Val::Fval(_) => "numeric",
            Val::Boolval(_) => "boolean",
            Val::Sval(_) => "text",
            Val::Bsval(_) => "bit",
        }),
        NodeEnum::BoolExpr(_) | NodeEnum::NullTest(_) | NodeEnum::BooleanTest(_) => spelled("boolean"),
        NodeEnum::CoalesceExpr(it) => common_type(scope, items(&it.args)),
        NodeEnum::MinMaxExpr(it) => common_type(scope, items(&it.args)),
        NodeEnum::CaseExpr(case) => common_type(scope, items(&case.args).chain(inner(&case.defresult))),
        NodeEnum::CaseWhen(branch) => known_type(scope, inner(&branch.result)?),
        NodeEnum::AArrayExpr(it) => Some(Type { is_array: true, ..common_type(scope, items(&it.elements))? }),
        NodeEnum::AExpr(operation) => operation_type(scope, operation),
        NodeEnum::FuncCall(call) => call_type(scope, call),
        NodeEnum::SqlvalueFunction(_) => match expression_name(expression).as_str() {
            "current_date" => spelled("date"),
            "current_timestamp" => spelled(TIMESTAMPTZ),
            _ => None,
        },
        NodeEnum::SubLink(link) => {
            let first = || Some(scope.subquery(&link.subselect).into_iter().next()?.data_type);
            match link.sub_link_type() {
                SubLinkType::ExprSublink => first(),
                SubLinkType::ArraySublink => Some(Type { is_array: true, ..first()? }),
                _ => spelled("boolean"),
            }
        }
        _ => None,
    }
}

/// The name of a built-in type, less its modifiers.
fn bare(data_type: &Type) -> &str {
    match &data_type.element {
        Element::Spelled(name) if !data_type.is_array => name.split('(').next().unwrap_or_default(),
        _ => "",
    }
}

pub fn wider_number(a: &Type, b: &Type) -> Option<Type> {
    let rank = |data_type| NUMBERS.iter().position(|name| *name == bare(data_type));
    Some(Type::spelled(NUMBERS[rank(a)?.max(rank(b)?)]))
}

fn common_type<'a>(scope: &Scope, branches: impl Iterator<Item = &'a NodeEnum>) -> Option<Type> {
    let (constants, others): (Vec<_>, Vec<_>) = branches.partition(|it| matches!(it, NodeEnum::AConst(_)));
    // A literal takes the type of what it stands beside, known or not.
    let mut types =
        if others.is_empty() { constants } else { others }.into_iter().filter_map(|it| known_type(scope, it));
    let first = types.next()?;
    Some(types.fold(first, |a, b| if a == b { a } else { wider_number(&a, &b).unwrap_or(a) }))
}

fn operation_type(scope: &Scope, operation: &AExpr) -> Option<Type> {
    let side = |side| known_type(scope, inner(side)?);
    match (operation.kind(), Name::from_list(&operation.name).name) {
        (AExprKind::AexprNullif, _) => side(&operation.lexpr),
        (AExprKind::AexprOp, "+" | "-" | "*" | "/" | "%") => {
            let right = side(&operation.rexpr)?;
            wider_number(
                &if operation.lexpr.is_some() { side(&operation.lexpr)? } else { right.clone() },
                &right,
            )
        }
        (AExprKind::AexprOp, "||") => {
            let is_whole = |it: &Type| it.is_array || matches!(bare(it), "jsonb" | "tsvector" | "bytea");
            Some(side(&operation.lexpr).filter(is_whole).unwrap_or_else(|| Type::spelled("text")))
        }
        (AExprKind::AexprOp, "->" | "#>") => side(&operation.lexpr).filter(|it| bare(it).starts_with("json")),
        (AExprKind::AexprOp, "->>" | "#>>") => Some(Type::spelled("text")),
        (AExprKind::AexprOp, "=" | "<>" | "<" | "<=" | ">" | ">=" | "~" | "~~" | "@>" | "<@" | "&&") => {
            Some(Type::spelled("boolean"))
        }
        (AExprKind::AexprOp, _) => None,
        _ => Some(Type::spelled("boolean")),
    }
}

fn call_type(scope: &Scope, call: &FuncCall) -> Option<Type> {
    let name = Name::from_list(&call.funcname).name;
    if let Some((result, _)) = RESULTS.iter().find(|(_, names)| names.split(' ').any(|it| it == name)) {
        return Some(Type::spelled(result));
    }
    let argument = known_type(scope, items(&call.args).nth(usize::from(name == "date_trunc"))?)?;
    Some(match (name, bare(&argument)) {
        ("sum", "smallint" | "integer") => Type::spelled("bigint"),
        ("sum" | "avg" | "round", "smallint" | "integer" | "bigint" | "numeric") => Type::spelled("numeric"),
        ("avg", "real") => Type::spelled("double precision"),
        ("date_trunc", "date") => Type::spelled(TIMESTAMPTZ),
        ("min" | "max" | "abs", "numeric") => Type::spelled("numeric"),
        ("min" | "max", "character varying") => Type::spelled("text"),
        ("array_agg", _) => Type { is_array: true, ..argument },
        ("unnest", _) => Type { is_array: false, ..argument },
        ("sum" | "avg" | "round" | "min" | "max" | "abs" | "date_trunc" | "generate_series", _) => argument,
        ("lag" | "lead" | "first_value" | "last_value", _) => argument,
        _ => return None,
    })
}
