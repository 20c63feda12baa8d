//! The names that an object may have come to have.

use super::storage::Name;
use serde::Serialize;
use std::collections::HashMap;

/// Microseconds since 1970.
pub type Time = i64;
/// `[schema]`, `[schema, table]` or `[schema, table, column]`.
pub type Path = Vec<String>;

#[derive(Serialize)]
pub struct Rename {
    pub old_name: Path,
    pub new_name: Path,
}

/// Where each name last went, and when.
#[derive(Default, PartialEq)]
pub struct Renames(HashMap<Path, (Path, Time)>);

impl FromIterator<(Path, Path, Time)> for Renames {
    fn from_iter<I: IntoIterator<Item = (Path, Path, Time)>>(rows: I) -> Self {
        let rows = rows.into_iter().filter(|(old, new, _)| old.len() == new.len());
        Self(rows.map(|(old, new, time)| (old, (new, time))).collect())
    }
}

impl Renames {
    /// The `[schema, table]`s to try for a name that was current `since`. Each comes before those
    /// that it was renamed to, so a table that is swapped in takes over from the one swapped out.
    pub fn tables(&self, name: &Name, since: Time) -> Vec<Path> {
        trail(vec![name.schema.clone(), name.table.clone()], since, |path| {
            let in_new_schema = |(schema, time): &(Path, Time)| ([schema, &path[1..]].concat(), *time);
            self.0.get(path).cloned().into_iter().chain(self.0.get(&path[..1]).map(in_new_schema)).collect()
        })
    }

    /// The same for a column. Its renames are filed under the name that the entry has for its table.
    pub fn columns(&self, name: &Name, column: &str, since: Time) -> Vec<String> {
        trail(column.to_owned(), since, |column| {
            let rename = self.0.get(&vec![name.schema.clone(), name.table.clone(), column.clone()]);
            rename.map(|(path, time)| (path[2].clone(), *time)).into_iter().collect()
        })
    }
}

/// `start` and whatever later renames lead to, depth first and the latest rename first.
fn trail<T: PartialEq>(start: T, since: Time, renames_of: impl Fn(&T) -> Vec<(T, Time)>) -> Vec<T> {
    let (mut trail, mut pending) = (Vec::<(T, Time)>::new(), vec![(start, since)]);
    while let Some((name, since)) = pending.pop() {
        if trail.iter().any(|(known, time)| *known == name && *time <= since) {
            continue;
        }
        let mut next = renames_of(&name);
        next.retain(|&(_, time)| time > since);
        next.sort_by_key(|&(_, time)| time);
        pending.extend(next);
        trail.push((name, since));
    }
    trail.into_iter().map(|(name, _)| name).collect()
}
