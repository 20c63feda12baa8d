//! How to declare a column's type in a database that holds nothing yet.

use crate::Column;

const BUILT_IN: &str = "bigint bigserial bit bool boolean box bpchar bytea char \"char\" character cid cidr circle \
    date datemultirange daterange decimal double float float4 float8 inet int int2 int4 int4multirange int4range \
    int8 int8multirange int8range integer interval json jsonb jsonpath line lseg macaddr macaddr8 money name \
    numeric nummultirange numrange oid path pg_lsn pg_snapshot point polygon real regclass regconfig regnamespace \
    regproc regprocedure regrole regtype serial smallint smallserial text tid time timestamp timestamptz timetz \
    tsmultirange tsquery tsrange tstzmultirange tstzrange tsvector uuid varbit varchar xid xid8 xml";

/// Types whose operators matter to a query, with the extensions that they need.
const FROM_EXTENSIONS: [(&str, &[&str]); 8] = [
    ("geometry", &["postgis"]),
    ("geography", &["postgis"]),
    ("raster", &["postgis", "postgis_raster"]),
    ("citext", &["citext"]),
    ("cube", &["cube"]),
    ("hstore", &["hstore"]),
    ("ltree", &["ltree"]),
    ("vector", &["vector"]),
];

const MAX_ENUM_LABEL_BYTES: usize = 63;

pub(super) enum Declared<'a> {
    /// A domain is declared as the type under it.
    BuiltIn(&'a str),
    Extension(TypeName<'a>, &'static [&'static str]),
    Enum(TypeName<'a>),
    /// Its definition is not known, so it is declared as text.
    Opaque,
}

/// The parts of what `format_type` prints, still quoted.
pub(super) struct TypeName<'a> {
    pub full: &'a str,
    /// Without modifiers and array bounds.
    pub element: &'a str,
    pub schema: Option<&'a str>,
    name: &'a str,
}

impl<'a> Declared<'a> {
    pub fn of(column: &'a Column) -> Self {
        let own = TypeName::parse(&column.type_name);
        let under = TypeName::parse(column.underlying_type());
        let labelled =
            !column.labels.is_empty() && column.labels.iter().all(|l| l.len() <= MAX_ENUM_LABEL_BYTES);
        if own.is_built_in() {
            Self::BuiltIn(own.full)
        } else if let Some(extensions) = own.extensions() {
            Self::Extension(own, extensions)
        } else if labelled && under.name == "text" {
            Self::Enum(own)
        } else if under.is_built_in() {
            Self::BuiltIn(under.full)
        } else {
            under.extensions().map_or(Self::Opaque, |extensions| Self::Extension(under, extensions))
        }
    }

    pub fn sql(&self) -> &'a str {
        match self {
            Self::BuiltIn(name) => name,
            Self::Extension(name, _) | Self::Enum(name) => name.full,
            Self::Opaque => "text",
        }
    }

    /// Whether a foreign key from this type to the other would be accepted.
    pub fn can_reference(&self, other: &Self) -> bool {
        matches!((self, other), (Self::BuiltIn(_), Self::BuiltIn(_))) || self.sql() == other.sql()
    }
}

impl<'a> TypeName<'a> {
    fn parse(full: &'a str) -> Self {
        let element = &full[..find_unquoted(full, "([").unwrap_or(full.len())];
        let (schema, name) = match find_unquoted(element, ".") {
            Some(dot) => (Some(&element[..dot]), &element[dot + 1..]),
            None => (None, element),
        };
        Self { full, element, schema, name }
    }

    fn is_built_in(&self) -> bool {
        let first_word = self.name.split(' ').next().unwrap_or_default();
        matches!(self.schema, None | Some("pg_catalog"))
            && BUILT_IN.split(' ').any(|name| name.eq_ignore_ascii_case(first_word))
    }

    fn extensions(&self) -> Option<&'static [&'static str]> {
        FROM_EXTENSIONS.iter().find(|(name, _)| *name == self.name).map(|(_, extensions)| *extensions)
    }
}

fn find_unquoted(text: &str, any_of: &str) -> Option<usize> {
    let mut quoted = false;
    text.find(|c| {
        quoted ^= c == '"';
        !quoted && any_of.contains(c)
    })
}
