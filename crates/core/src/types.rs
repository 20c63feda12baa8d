//! What a column's type says about its use.

use crate::Column;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum TypeClass {
    Text,
    Number,
    Time,
    Boolean,
    Spatial,
    Other,
}

impl TypeClass {
    /// An array has the class of its elements. Other dialects' names are known too, for data sets.
    pub fn of(column: &Column) -> Self {
        match bare_name(column).as_str() {
            "text" | "character" | "char" | "varchar" | "bpchar" | "citext" | "name" | "string"
            | "nvarchar" | "varchar2" | "nchar" | "enum" | "longtext" | "mediumtext" => Self::Text,
            "integer" | "int" | "bigint" | "smallint" | "numeric" | "decimal" | "real" | "double"
            | "float" | "money" | "int2" | "int4" | "int8" | "float4" | "float8" | "serial" | "bigserial"
            | "number" | "tinyint" | "mediumint" => Self::Number,
            "timestamp" | "timestamptz" | "date" | "time" | "timetz" | "datetime" | "daterange"
            | "tsrange" | "tstzrange" | "year" => Self::Time,
            "boolean" | "bool" | "bit" => Self::Boolean,
            "geometry" | "geography" | "raster" => Self::Spatial,
            _ if !column.labels.is_empty() => Self::Text,
            _ => Self::Other,
        }
    }
}

/// `geometry` for `gis.geometry(Point,4326)[]`.
fn bare_name(column: &Column) -> String {
    let unmodified = column.underlying_type().split(['(', '[']).next().unwrap_or_default();
    let unqualified = unmodified.rsplit('.').next().unwrap_or_default();
    unqualified.split(' ').next().unwrap_or_default().to_ascii_lowercase()
}

pub fn is_array(column: &Column) -> bool {
    column.underlying_type().ends_with(']')
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum SpatialKind {
    Geometry,
    Geography,
    Raster,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct SpatialType {
    pub kind: SpatialKind,
    pub is_point: bool,
    pub srid: Option<u32>,
}

pub const WGS84: u32 = 4326;

impl SpatialType {
    pub fn of(column: &Column) -> Option<Self> {
        let kind = match bare_name(column).as_str() {
            _ if is_array(column) => return None,
            "geometry" => SpatialKind::Geometry,
            "geography" => SpatialKind::Geography,
            "raster" => SpatialKind::Raster,
            _ => return None,
        };
        let modifiers = column.underlying_type().rsplit_once('(').map_or("", |(_, modifiers)| modifiers);
        let srid =
            modifiers.rsplit([',', ' ']).next().and_then(|srid| srid.trim_end_matches(')').parse().ok());
        let srid = srid.filter(|&srid| srid != 0).or((kind == SpatialKind::Geography).then_some(WGS84));
        Some(Self { kind, is_point: modifiers.to_ascii_lowercase().contains("point"), srid })
    }
}
