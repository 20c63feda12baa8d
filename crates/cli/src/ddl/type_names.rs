//! Spells a built-in or extension type as the server's `format_type` does.

use super::tree::{Name, constant, items, last_field};
use grasp_core::quote;
use pg_query::NodeEnum;
use pg_query::protobuf::TypeName;

const GEOMETRIES: &str = "Geometry Point LineString Polygon MultiPoint MultiLineString MultiPolygon \
    GeometryCollection CircularString CompoundCurve CurvePolygon MultiCurve MultiSurface PolyhedralSurface \
    Triangle Tin";

/// The bits of an interval's first modifier.
const INTERVAL_FIELDS: [(u32, &str); 6] =
    [(2, "year"), (1, "month"), (3, "day"), (10, "hour"), (11, "minute"), (12, "second")];
const ALL_INTERVAL_FIELDS: u32 = 0x7fff;

pub fn is_serial(written: &TypeName) -> bool {
    let name = Name::from_list(&written.names).name;
    matches!(name, "smallserial" | "serial2" | "serial" | "serial4" | "bigserial" | "serial8")
}

pub fn modifiers(written: &TypeName) -> Vec<String> {
    let text = |modifier: &NodeEnum| match modifier {
        NodeEnum::ColumnRef(word) => last_field(word).map(String::from),
        _ => constant(modifier)?,
    };
    items(&written.typmods).filter_map(text).collect()
}

pub fn spell(name: Name, modifiers: &[String], postgis_schema: Option<&str>) -> String {
    let (schema, unqualified) = match name.name {
        "geometry" | "geography" | "raster" => {
            (name.schema.or(postgis_schema), spatial(name.name, modifiers))
        }
        _ => (name.schema.filter(|&schema| schema != "pg_catalog"), plain(name.name, modifiers)),
    };
    match schema {
        Some(schema) => format!("{}.{unqualified}", quote::identifier(schema)),
        None => unqualified,
    }
}

fn parenthesized(modifiers: &[String]) -> String {
    if modifiers.is_empty() { String::new() } else { format!("({})", modifiers.join(",")) }
}

fn plain(name: &str, modifiers: &[String]) -> String {
    let quoted = quote::identifier(name);
    let (before, after) = match (name, modifiers) {
        ("int2" | "smallserial" | "serial2", _) => ("smallint", ""),
        ("int4" | "serial" | "serial4", _) => ("integer", ""),
        ("int8" | "bigserial" | "serial8", _) => ("bigint", ""),
        ("float4", _) => ("real", ""),
        ("float8", _) => ("double precision", ""),
        ("bool", _) => ("boolean", ""),
        ("varchar", _) => ("character varying", ""),
        ("bpchar", [_]) => ("character", ""),
        ("varbit", _) => ("bit varying", ""),
        ("bit", [_]) | ("json", _) => (name, ""),
        ("numeric", [precision]) => return format!("numeric({precision},0)"),
        ("numeric", _) => (name, ""),
        ("time" | "timestamp", _) => (name, " without time zone"),
        ("timetz", _) => ("time", " with time zone"),
        ("timestamptz", _) => ("timestamp", " with time zone"),
        ("interval", [fields, precision @ ..]) => return interval(fields) + &parenthesized(precision),
        ("interval", []) => (name, ""),
        _ => (&*quoted, ""),
    };
    format!("{before}{}{after}", parenthesized(modifiers))
}

fn interval(fields: &str) -> String {
    let bits = fields.parse::<u32>().ok().filter(|&bits| bits != ALL_INTERVAL_FIELDS).unwrap_or(0);
    let mut fields = INTERVAL_FIELDS.iter().filter(|(bit, _)| bits >> bit & 1 == 1).map(|(_, field)| field);
    match (fields.next(), fields.next_back()) {
        (Some(first), Some(last)) => format!("interval {first} to {last}"),
        (Some(only), None) => format!("interval {only}"),
        (None, _) => "interval".into(),
    }
}

fn spatial(name: &str, modifiers: &[String]) -> String {
    let Some(written) = modifiers.first() else { return name.into() };
    let spellings =
        GEOMETRIES.split(' ').flat_map(|shape| ["", "Z", "M", "ZM"].map(|axes| format!("{shape}{axes}")));
    let shape =
        spellings.into_iter().find(|shape| shape.eq_ignore_ascii_case(written)).unwrap_or(written.clone());
    let srid = modifiers.get(1).map(String::as_str).filter(|srid| !matches!(*srid, "0" | "-1"));
    match srid.or((name == "geography").then_some("4326")) {
        Some(srid) => format!("{name}({shape},{srid})"),
        None if shape == "Geometry" => name.into(),
        None => format!("{name}({shape})"),
    }
}
