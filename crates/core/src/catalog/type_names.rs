//! Type names as a session with a given `search_path` would write them.

use crate::Column;

const POSTGIS_TYPES: [&str; 3] = ["geometry", "geography", "raster"];

pub fn is_qualified(column: &Column) -> bool {
    split_schema(&column.type_name).or_else(|| split_schema(column.underlying_type())).is_some()
}

/// Drops the schema from the column's type if it is on the path, and always from its base type.
pub fn shorten(column: &mut Column, search_path: &[String]) {
    let underlying = column.underlying_type();
    let base = split_schema(underlying).map_or(underlying, |(_, name)| name).to_owned();
    if let Some((schema, name)) = split_schema(&column.type_name)
        && search_path.contains(&schema)
    {
        column.type_name = name.to_owned();
    }
    column.base_type = (base != column.type_name).then_some(base);
}

/// The schema of the column's PostGIS type.
pub fn postgis_schema(column: &Column) -> Option<String> {
    let (schema, name) = split_schema(column.underlying_type())?;
    POSTGIS_TYPES.contains(&name.split('(').next()?).then_some(schema)
}

/// Splits `"My Types".mood[]` into the unquoted schema and the rest.
fn split_schema(type_name: &str) -> Option<(String, &str)> {
    let mut quoted = false;
    let (schema, name) = type_name.split_once(|c| {
        quoted ^= c == '"';
        c == '.' && !quoted
    })?;
    match schema.strip_prefix('"').and_then(|rest| rest.strip_suffix('"')) {
        Some(inner) => Some((inner.replace("\"\"", "\""), name)),
        None => (!schema.contains('(')).then(|| (schema.to_owned(), name)),
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn shortened(type_name: &str, base_type: Option<&str>) -> (String, Option<String>) {
        let mut column =
            Column { type_name: type_name.into(), base_type: base_type.map(Into::into), ..Column::default() };
        shorten(&mut column, &["public".into(), "a.\"b".into()]);
        (column.type_name, column.base_type)
    }

    #[test]
    fn only_schemas_on_the_path_leave_the_type() {
        assert_eq!(shortened("public.geometry(Point,4326)", None), ("geometry(Point,4326)".into(), None));
        assert_eq!(shortened("gis.geometry", None), ("gis.geometry".into(), Some("geometry".into())));
        assert_eq!(shortened("\"a.\"\"b\".mood[]", Some("text[]")), ("mood[]".into(), Some("text[]".into())));
        assert_eq!(shortened("public.email", Some("ext.citext")), ("email".into(), Some("citext".into())));
        assert_eq!(shortened("\"v1.2\"", None), ("\"v1.2\"".into(), None));
    }
}
