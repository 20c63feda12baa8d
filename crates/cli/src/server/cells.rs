//! Cell values and sample rows, read with plain queries within the limits of [`grasp_core::cells`].
//!
//! Each query names one stored relation with `ONLY`, so none reaches a view or a foreign partition.

use super::id_array;
use super::transaction::Transaction;
use anyhow::Result;
use grasp_core::cells::{HEAD_PAGES, MAX_PAGES, MAX_VALUE_BYTES, SMALL_TABLE_PAGES, searchable_columns};
use grasp_core::context::Sample;
use grasp_core::{Column, Table, TableId, TableKind, TypeClass, ValueSet, quote};
use serde::Deserialize;
use serde_json::{Value, json};
use std::collections::{HashMap, HashSet};
use std::time::{Duration, Instant};

const EXTENTS: &str = include_str!("../../../../sql/queries/extents.sql");
const COMMON_VALUES: &str = include_str!("../../../../sql/queries/common_values.sql");

/// How long a new row may go unnoticed.
const VALUES_LAST: Duration = Duration::from_secs(30);
/// Each holds a lock, and its indexes' locks, until the query ends.
const TABLES_AT_ONCE: usize = 32;
/// A larger cell is not fetched. It is no name, and a sample would show little of it.
const LARGEST_CELL_BYTES: usize = 2000;

/// A listed table, and the relations that may hold its rows.
pub struct Stored<'a> {
    pub table: &'a Table,
    pub parts: Vec<&'a Table>,
}

#[derive(Clone, Copy, Deserialize)]
struct Extent {
    id: TableId,
    pages: u32,
}

impl Extent {
    fn is_small(&self) -> bool {
        self.pages <= SMALL_TABLE_PAGES
    }
}

#[derive(Default)]
pub struct Values {
    /// Each set, with the table as it was then. Sets read through row security have none.
    sets: HashMap<TableId, (Option<Table>, ValueSet)>,
    since: Option<Instant>,
    is_current: bool,
}

/// One relation to read for the table at position `home`.
struct Part<'a> {
    home: usize,
    relation: &'a Table,
    columns: Vec<&'a Column>,
}

impl Values {
    pub fn doubt(&mut self) {
        self.is_current = false;
    }

    pub fn is_in_doubt(&self) -> bool {
        !self.is_current
    }

    pub fn get(&self, id: TableId) -> Option<&ValueSet> {
        self.sets.get(&id).map(|(_, set)| set)
    }

    pub fn read(&mut self, transaction: &mut Transaction, tables: &[Stored]) -> Result<()> {
        if self.since.is_none_or(|since| since.elapsed() > VALUES_LAST) {
            *self = Self { since: Some(Instant::now()), ..Self::default() };
        }
        let extents = extents(transaction, tables.iter().flat_map(|stored| &stored.parts))?;
        let guarded = guarded(transaction, tables.iter().flat_map(|stored| &stored.parts))?;
        let is_open = |stored: &Stored| stored.parts.iter().all(|part| !guarded.contains(&part.id));
        let mut known = std::mem::take(&mut self.sets);
        let mut parts = Vec::new();
        for (home, stored @ Stored { table, .. }) in tables.iter().enumerate() {
            if let Some(set) =
                known.remove(&table.id).filter(|it| it.0.as_ref() == Some(table) && is_open(stored))
            {
                self.sets.insert(table.id, set);
                continue;
            }
            let columns: Vec<_> =
                searchable_columns(table).into_iter().map(|at| &table.columns[at]).collect();
            let readable = readable_parts(stored, &guarded).iter().filter(|_| !columns.is_empty());
            parts.extend(readable.map(|&relation| Part { home, relation, columns: columns.clone() }));
        }

        // The smallest go first, since lookup tables hold the values that questions quote.
        let extent = |part: &Part| extents.get(&part.relation.id).copied();
        parts.retain(|part| extent(part).is_none_or(|extent| extent.pages > 0));
        parts.sort_by_key(|part| extent(part).map_or(u32::MAX, |extent| extent.pages));
        let mut pages = 0;
        let fits = |part: &&Part| {
            extent(part).filter(Extent::is_small).inspect(|it| pages += it.pages).is_some()
                && pages <= MAX_PAGES
        };
        let (small, large) = parts.split_at(parts.iter().take_while(fits).count());
        let mut cells = transaction.attempt_each(large, &common_values)?;
        for small in small.chunks(TABLES_AT_ONCE) {
            cells.append(&mut transaction.attempt_each(small, &distinct_values)?);
        }

        let mut strings: HashMap<usize, Vec<(usize, String)>> = HashMap::new();
        for (home, column, values) in cells {
            let position = tables[home].table.column_position(&column).unwrap_or_default();
            flatten(values, &mut |text| strings.entry(home).or_default().push((position, text)));
        }
        let mut bytes: usize = self.sets.values().map(|(_, set)| set.heap_bytes()).sum();
        for Part { home, .. } in parts {
            let Some(strings) = strings.remove(&home) else { continue };
            let (table, set) = (tables[home].table, ValueSet::new(tables[home].table, strings));
            bytes += set.heap_bytes();
            if bytes <= MAX_VALUE_BYTES {
                self.sets.insert(table.id, (is_open(&tables[home]).then(|| table.clone()), set));
            }
        }
        self.is_current = true;
        Ok(())
    }
}

/// A parent's policies do not apply to a partition that is read by its own name.
fn readable_parts<'a>(stored: &'a Stored, guarded: &HashSet<TableId>) -> &'a [&'a Table] {
    match stored.table.kind {
        TableKind::View => &[],
        _ if guarded.contains(&stored.table.id) => &stored.parts[..1],
        _ => &stored.parts,
    }
}

/// The relations on which row security applies to the role.
fn guarded<'a>(
    transaction: &mut Transaction,
    parts: impl Iterator<Item = &'a &'a Table>,
) -> Result<HashSet<TableId>> {
    let query = "SELECT id FROM unnest($1::oid[]) id WHERE row_security_active(id)";
    Ok(transaction.read(query, Some(&id_array(parts.map(|part| part.id))))?.into_iter().collect())
}

fn extents<'a>(
    transaction: &mut Transaction,
    parts: impl Iterator<Item = &'a &'a Table>,
) -> Result<HashMap<TableId, Extent>> {
    let ids: Vec<TableId> = parts.map(|part| part.id).collect();
    let extents: Vec<Extent> = transaction.attempt_each(&ids, &|transaction, ids| {
        transaction.attempt(EXTENTS, Some(&id_array(ids.iter().copied())))
    })?;
    Ok(extents.into_iter().map(|extent| (extent.id, extent)).collect())
}

/// A table's position, a column's name, and nested arrays of its values.
type Cells = Option<Vec<(usize, String, Value)>>;

fn common_values(transaction: &mut Transaction, parts: &[Part]) -> Result<Cells> {
    let wanted = parts.iter().flat_map(|Part { home, relation, columns }| {
        columns.iter().map(move |column| json!([home, relation.schema, relation.name, column.name]))
    });
    transaction.attempt(COMMON_VALUES, Some(&wanted.collect::<Value>().to_string()))
}

fn distinct_values(transaction: &mut Transaction, parts: &[Part]) -> Result<Cells> {
    let select = |Part { home, relation, columns }: &Part| {
        let cell = |column: &&Column| {
            let (name, cell) =
                (quote::literal(&column.name), format!("t.{}", quote::identifier(&column.name)));
            format!(
                "({name}, CASE WHEN pg_column_size({cell}) <= {LARGEST_CELL_BYTES} THEN to_jsonb({cell}) END)"
            )
        };
        format!(
            "SELECT json_build_array({home}, cell.name, json_agg(DISTINCT cell.value))::text \
             FROM ONLY {} t, LATERAL (VALUES {}) cell (name, value) GROUP BY cell.name",
            quote::table(relation),
            columns.iter().map(cell).collect::<Vec<_>>().join(", "),
        )
    };
    transaction.attempt(&parts.iter().map(select).collect::<Vec<_>>().join(" UNION ALL "), None)
}

fn flatten(value: Value, visit: &mut impl FnMut(String)) {
    match value {
        Value::String(text) => visit(text),
        Value::Array(items) => items.into_iter().for_each(|item| flatten(item, visit)),
        _ => {}
    }
}

/// `postgis` is that extension's quoted schema.
pub fn sample(
    transaction: &mut Transaction,
    stored: &Stored,
    columns: &[usize],
    limit: usize,
    postgis: Option<&str>,
) -> Result<Sample> {
    let columns: Vec<&Column> = columns.iter().map(|&position| &stored.table.columns[position]).collect();
    let cells: Vec<String> = columns.iter().map(|column| sample_cell(column, postgis)).collect();
    let parts = readable_parts(stored, &guarded(transaction, [&stored.table].into_iter())?);
    let extents = extents(transaction, parts.iter())?;
    let filled =
        parts.iter().filter_map(|part| Some((part, extents.get(&part.id).filter(|it| it.pages > 0)?)));
    let mut rows = Vec::new();
    for (part, extent) in filled.take(limit) {
        // LIMIT alone would read on through dead rows, or until a policy lets enough through.
        let bound =
            if extent.is_small() { String::new() } else { format!("WHERE t.ctid < '({HEAD_PAGES},0)'") };
        let (cells, table, wanted) = (cells.join(", "), quote::table(part), limit - rows.len());
        let query =
            format!("SELECT to_json(ARRAY[{cells}])::text FROM ONLY {table} t {bound} LIMIT {wanted}");
        rows.extend(transaction.attempt(&query, None)?.into_iter().flatten());
        if rows.len() == limit {
            break;
        }
    }
    Ok(Sample { columns: columns.iter().map(|column| column.name.clone()).collect(), rows })
}

/// `concat` calls the type's own output function, where a cast could be anybody's code.
fn sample_cell(column: &Column, postgis: Option<&str>) -> String {
    let cell = format!("t.{}", quote::identifier(&column.name));
    let is_shape = column.underlying_type().starts_with("geo") && !column.underlying_type().ends_with(']');
    let text = match postgis.filter(|_| TypeClass::of(column) == TypeClass::Spatial) {
        Some(schema) if is_shape => format!("{schema}.ST_AsText({cell})"),
        Some(_) => "'...'".into(),
        None => format!("concat({cell})"),
    };
    format!(
        "CASE pg_column_size({cell}) > {LARGEST_CELL_BYTES} WHEN true THEN '...' WHEN false THEN {text} END"
    )
}
