//! The first rows that `COPY` and `INSERT` put in each table, for values and samples.

use super::catalog::{Catalog, ColumnId, RelationId};
use super::tree::{Name, constant, inner, items, option, strings};
use pg_query::NodeEnum;
use pg_query::protobuf::{CopyStmt, InsertStmt, RangeVar};

/// More than a lookup table holds.
pub const MAX_ROWS: usize = 5000;

/// The cells that are known; a default or an expression is not.
pub type Row = Vec<(ColumnId, Option<String>)>;

impl Catalog {
    pub fn change_rows(&mut self, statement: &NodeEnum, data: &str) {
        match statement {
            NodeEnum::CopyStmt(copy) if copy.is_from => self.copy(copy, data),
            NodeEnum::InsertStmt(insert) => self.insert(insert),
            NodeEnum::UpdateStmt(update) => self.forget_rows(update.relation.as_ref()),
            NodeEnum::DeleteStmt(delete) => self.forget_rows(delete.relation.as_ref()),
            NodeEnum::TruncateStmt(truncate) => {
                for relation in items(&truncate.relations) {
                    if let NodeEnum::RangeVar(relation) = relation {
                        self.forget_rows(Some(relation));
                    }
                }
            }
            _ => {}
        }
    }

    /// Offering no value is better than offering one that is gone.
    fn forget_rows(&mut self, relation: Option<&RangeVar>) {
        let family = self.find_relation(Name::of(relation)).map(|id| self.family(id));
        family.into_iter().flatten().for_each(|member| self.relations[member].rows.clear());
    }

    fn destination(
        &self,
        relation: Option<&RangeVar>,
        names: &[&str],
    ) -> Option<(RelationId, Vec<ColumnId>)> {
        let id = self.find_relation(Name::of(relation))?;
        let relation = &self.relations[id];
        let all = || relation.live_columns().map(|(id, _)| id).collect();
        Some((id, if names.is_empty() { all() } else { relation.column_ids(names).ok()? }))
    }

    fn add_rows(&mut self, id: RelationId, rows: impl Iterator<Item = Row>) {
        let stored = &mut self.relations[id].rows;
        stored.extend(rows.take(MAX_ROWS - stored.len()));
    }

    fn insert(&mut self, insert: &InsertStmt) {
        let names = items(&insert.cols).filter_map(|target| match target {
            NodeEnum::ResTarget(target) => Some(target.name.as_str()),
            _ => None,
        });
        let names: Vec<&str> = names.collect();
        if let Some((id, columns)) = self.destination(insert.relation.as_ref(), &names)
            && let Some(NodeEnum::SelectStmt(source)) = inner(&insert.select_stmt)
        {
            let rows = items(&source.values_lists).filter_map(|row| {
                let NodeEnum::List(row) = row else { return None };
                let cells = columns.iter().zip(items(&row.items));
                Some(cells.filter_map(|(&column, cell)| Some((column, constant(cell)?))).collect())
            });
            self.add_rows(id, rows);
        }
    }

    fn copy(&mut self, copy: &CopyStmt, data: &str) {
        let is_plain = copy.options.is_empty()
            || copy.options.len() == 1 && option(&copy.options, "format") == Some("text");
        if let Some((id, columns)) = self.destination(copy.relation.as_ref(), &strings(&copy.attlist))
            && is_plain
        {
            let row = |line: &str| columns.iter().copied().zip(line.split('\t').map(unescape)).collect();
            self.add_rows(id, data.lines().map(row));
        }
    }
}

/// Reads a cell as `COPY TO` writes it.
fn unescape(cell: &str) -> Option<String> {
    let mut characters = cell.chars();
    let next = || match characters.next()? {
        '\\' => characters.next().map(|escaped| match escaped {
            'b' => '\u{8}',
            'f' => '\u{c}',
            'n' => '\n',
            'r' => '\r',
            't' => '\t',
            'v' => '\u{b}',
            other => other,
        }),
        plain => Some(plain),
    };
    (cell != "\\N").then(|| std::iter::from_fn(next).collect())
}
