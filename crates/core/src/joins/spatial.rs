//! Spatial words in a question, and the PostGIS conditions that they call for.

use super::JoinWriter;
use crate::index::{Key, Place};
use crate::question::{Question, QuestionWord};
use crate::scores::Scores;
use crate::types::{SpatialKind, SpatialType, WGS84};
use crate::words::english::is_among;
use crate::{Column, JoinKind, Reason, quote};
use std::collections::BTreeSet;

const NEAR: &str =
    "near nearby nearest closest close farthest furthest far distance radius buffer around proximity away";
const TOUCH: &str =
    "border bordering bordered adjacent adjoin adjoining touch touching neighboring neighbouring";
const MEET: &str = "inside within contain containing contained cross crossing crossed intersect intersecting \
    intersected intersection overlap overlapping cover covering covered through along located outside lie traverse";
const MEASURE: &str = "area length long longest perimeter centroid coordinate latitude longitude location boundary \
    geometry shape polygon map where largest biggest smallest hectare acre northernmost southernmost easternmost \
    westernmost north south east west";
const METRES: [(&str, f64); 5] = [
    ("km kms kilometer kilometre", 1000.0),
    ("m meter metre", 1.0),
    ("mi mile", 1609.344),
    ("ft foot feet", 0.3048),
    ("yd yard", 0.9144),
];
const NUMBERS: &str = "zero one two three four five six seven eight nine ten";
/// Shortly before a length, these make it the size of one thing and not the distance between two.
const SIZES: &str =
    "longer shorter taller higher lower wider deeper length height width depth elevation altitude";
const ASSUMED_METRES: f64 = 1000.0;

#[derive(Clone, Copy, Debug, PartialEq)]
enum Relation {
    Near(Option<f64>),
    Touches,
    Meets,
}

pub fn is_spatial_word(word: &QuestionWord) -> bool {
    [NEAR, TOUCH, MEET, MEASURE, METRES[0].0].iter().any(|list| is_among(&word.key, list))
}

fn relation(question: &Question) -> Option<Relation> {
    let says = |list| question.words.iter().any(|word| is_among(&word.key, list));
    match metres(question) {
        Some(metres) => Some(Relation::Near(Some(metres))),
        None if says(NEAR) => Some(Relation::Near(None)),
        None if says(TOUCH) => Some(Relation::Touches),
        None => says(MEET).then_some(Relation::Meets),
    }
}

/// The first distance, such as "2.5 km" or "1,000-foot".
fn metres(question: &Question) -> Option<f64> {
    question.words.iter().enumerate().find_map(|(position, word)| {
        let (_, unit) = METRES.iter().find(|(names, _)| is_among(&word.key, names))?;
        let is_size = question.words[..position].iter().rev().take(4).any(|it| is_among(&it.text, SIZES))
            || question
                .words
                .get(position + 1)
                .is_some_and(|it| is_among(&it.text, "long tall high wide deep"));
        if is_size {
            return None;
        }
        let before = question.text[..word.span.start].trim_end_matches([' ', '-']);
        let number = before
            .rsplit(|letter: char| !letter.is_ascii_digit() && letter != '.' && letter != ',')
            .next()?;
        let has_thousands = number
            .split(',')
            .skip(1)
            .all(|group| group.split('.').next().is_some_and(|digits| digits.len() == 3));
        let amount = match before.rsplit(' ').next()? {
            "a" if before.ends_with("half a") => 0.5,
            "a" => 1.0,
            last if let Some(number) = NUMBERS.split(' ').position(|name| name == last) => number as f64,
            _ => number.replace(',', if has_thousands { "" } else { "." }).parse().ok()?,
        };
        Some((amount * unit * 1000.0f64).round() / 1000.0).filter(|metres| metres.is_finite())
    })
}

/// Keeps each kept table's best geometry column if the question is spatial, and joins the leading ones.
pub(super) fn add_joins(
    writer: &mut JoinWriter,
    question: &Question,
    scores: &Scores,
    joined: &BTreeSet<(usize, usize)>,
    warnings: &mut Vec<String>,
) {
    let index = writer.index;
    let type_at = |place: Place| SpatialType::of(&index.tables()[place.table].columns[place.column?]);
    let best_shape = |table: usize| {
        let place = scores.best(index.columns_of(table).filter(|&place| type_at(place).is_some()))?;
        Some((place.table, place.column?, type_at(place)?))
    };
    let shapes: Vec<_> = writer.selection.tables().into_iter().filter_map(best_shape).collect();
    if question.words.iter().any(is_spatial_word) {
        shapes.iter().for_each(|&(table, column, _)| {
            _ = writer.selection.keep(Place::column(table, column), Reason::Name)
        });
    }
    let asked = relation(question);
    let leading = &shapes[..shapes.len().min(super::LEADING_TABLES)];
    let is_sure = |table: usize| writer.selection.reason(Place::table(table)) != Some(Reason::Margin);
    let mut pairs: Vec<_> = (0..leading.len())
        .flat_map(|right| (0..right).map(move |left| (leading[left], leading[right])))
        .collect();
    // "Schools per district" has no spatial word, but only their shapes can join the two.
    pairs.retain(|(a, b)| asked.is_some() || !joined.contains(&(a.0, b.0)) && is_sure(a.0) && is_sure(b.0));
    if let ([only], Some(Relation::Near(_) | Relation::Touches)) = (leading, asked) {
        pairs.push((*only, *only));
    }
    let prefix = index
        .postgis_schema
        .as_ref()
        .map_or(String::new(), |schema| format!("{}.", quote::identifier(schema)));
    let mut sql = Sql { prefix, warnings: BTreeSet::new() };
    for (a, b) in pairs {
        let relation = match asked.unwrap_or(Relation::Meets) {
            Relation::Meets | Relation::Touches if a.2.is_point && b.2.is_point => Relation::Near(None),
            relation => relation,
        };
        let key = Key { kind: JoinKind::Spatial, ..Key::inferred((a.0, a.1), (b.0, b.1)) };
        let column = |(table, column, _): (usize, usize, _)| &index.tables()[table].columns[column];
        writer.add(&key, |left, right| {
            sql.condition(
                relation,
                (sql.straightened(&left[0], column(a)), a.2),
                (sql.straightened(&right[0], column(b)), b.2),
            )
        });
    }
    warnings.extend(sql.warnings);
}

/// An expression and its type.
type Shape = (String, SpatialType);

struct Sql {
    /// PostGIS's schema and a dot, or nothing.
    prefix: String,
    warnings: BTreeSet<String>,
}

impl Sql {
    fn condition(&mut self, relation: Relation, left: Shape, right: Shape) -> String {
        let gis = self.prefix.clone();
        let Relation::Near(metres) = relation else {
            // Real boundaries overlap by slivers, so ST_Touches would miss neighbours.
            let (left, right) = self.aligned(left, right);
            return format!("{gis}ST_Intersects({left}, {right})");
        };
        if metres.is_none() {
            self.warnings.insert(format!(
                "the question gives no distance, so spatial joins assume {ASSUMED_METRES} m"
            ));
        }
        let (left, right) = match (self.geography(&left), self.geography(&right)) {
            (Some(left), Some(right)) => (left, right),
            (Some(left), None) => (left, self.geography_at_run_time(&right)),
            (None, Some(right)) => (self.geography_at_run_time(&left), right),
            (None, None) => (self.geography_at_run_time(&left), self.geography_at_run_time(&right)),
        };
        format!("{gis}ST_DWithin({left}, {right}, {})", metres.unwrap_or(ASSUMED_METRES))
    }

    /// A geography cannot hold arcs.
    fn straightened(&self, sql: &str, column: &Column) -> String {
        let has_arcs =
            ["Curve", "Circular", "MultiSurface"].iter().any(|it| column.underlying_type().contains(it));
        if has_arcs { format!("{}ST_CurveToLine({sql})", self.prefix) } else { sql.into() }
    }

    fn geometry(&self, (sql, spatial): &Shape) -> String {
        match spatial.kind {
            SpatialKind::Geometry => sql.clone(),
            SpatialKind::Geography => format!("{sql}::{}geometry", self.prefix),
            SpatialKind::Raster => format!("{}ST_ConvexHull({sql})", self.prefix),
        }
    }

    /// Distances are taken on the globe, because a projection's unit may be degrees or feet.
    fn geography(&self, shape: &Shape) -> Option<String> {
        let gis = &self.prefix;
        Some(match (shape.1.kind, shape.1.srid?) {
            (SpatialKind::Geography, WGS84) => shape.0.clone(),
            (_, WGS84) => format!("{}::{gis}geography", self.geometry(shape)),
            _ => format!("{gis}ST_Transform({}, {WGS84})::{gis}geography", self.geometry(shape)),
        })
    }

    fn geography_at_run_time(&mut self, shape: &Shape) -> String {
        self.warnings.insert(
            "a spatial column declares no SRID; shapes without one are read as longitude and latitude".into(),
        );
        format!("({})::{}geography", self.projected(&self.geometry(shape), WGS84), self.prefix)
    }

    /// A geometry of undeclared SRID, in `srid`. `ST_Transform` alone fails on shapes that have none.
    fn projected(&self, geometry: &str, srid: u32) -> String {
        self.transformed(geometry, &srid.to_string(), &format!("{}ST_SRID({geometry}) = 0", self.prefix))
    }

    fn transformed(&self, geometry: &str, srid: &str, is_unknown: &str) -> String {
        let gis = &self.prefix;
        format!(
            "CASE WHEN {is_unknown} THEN {gis}ST_SetSRID({geometry}, {srid}) ELSE {gis}ST_Transform({geometry}, {srid}) END"
        )
    }

    /// Both shapes in one type and one SRID.
    fn aligned(&mut self, left: Shape, right: Shape) -> (String, String) {
        if left.1.kind == right.1.kind && left.1.srid == right.1.srid && left.1.srid.is_some() {
            return (left.0, right.0);
        }
        let (a, b, gis) = (self.geometry(&left), self.geometry(&right), &self.prefix);
        match (left.1.srid, right.1.srid) {
            (Some(srid), Some(other)) if srid == other => (a, b),
            // Every place has a longitude and a latitude, but a local projection fails far from home.
            (Some(_), Some(WGS84)) => (format!("{gis}ST_Transform({a}, {WGS84})"), b),
            (Some(srid), Some(_)) => (a, format!("{gis}ST_Transform({b}, {srid})")),
            (Some(srid), None) => (a, self.projected(&b, srid)),
            (None, Some(srid)) => (self.projected(&a, srid), b),
            (None, None) => {
                let srid = format!("{gis}ST_SRID({a})");
                let b = self.transformed(&b, &srid, &format!("0 IN ({srid}, {gis}ST_SRID({b}))"));
                self.warnings.insert(
                    "two spatial columns declare no SRID, so their join compares SRIDs row by row and uses no index".into(),
                );
                (a, b)
            }
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn reads_distances_as_people_type_them() {
        let distances = [
            "within 2km",
            "within 2.5 km",
            "2,5 km away",
            "a 1,000-foot radius",
            "half a mile off",
            "piers longer than 80 m within three km",
        ];
        let expected = [2000.0, 2500.0, 2500.0, 304.8, 804.672, 3000.0];
        assert_eq!(distances.map(|text| metres(&Question::new(text))), expected.map(Some));
        assert_eq!(["I'm lost", "a 5 km long trail"].map(|text| metres(&Question::new(text))), [None; 2]);
    }
}
