//! Finds the SQL files in a folder of migrations, and reads one.

use crate::input;
use anyhow::{Context, Result, ensure};
use encoding_rs::{Encoding, UTF_8};
use std::path::{Path, PathBuf};

pub const MAX_BYTES: usize = 1 << 30;
/// pg_dump names its encoding within this many bytes of the start.
const HEADER_BYTES: usize = 2048;

/// Each folder gives way to its SQL files, in the order in which a migration tool runs them.
pub fn expand(paths: &[PathBuf]) -> Result<Vec<PathBuf>> {
    let mut files = Vec::new();
    for path in paths {
        if input::is_stdin(path) || !path.is_dir() {
            files.push(path.clone());
            continue;
        }
        let mut found = Vec::new();
        collect(path, &mut found).with_context(|| format!("could not read {}", path.display()))?;
        ensure!(!found.is_empty(), "{} holds no .sql file", path.display());
        found.sort_by_cached_key(|file| order(file));
        files.append(&mut found);
    }
    Ok(files)
}

fn collect(folder: &Path, found: &mut Vec<PathBuf>) -> std::io::Result<()> {
    for entry in folder.read_dir()? {
        let entry = entry?;
        let name = entry.file_name().to_string_lossy().to_lowercase();
        if name.starts_with('.') {
            continue;
        } else if entry.file_type()?.is_dir() {
            collect(&entry.path(), found)?;
        } else if name.strip_suffix(".sql").is_some_and(|stem| !undoes(stem)) {
            found.push(entry.path());
        }
    }
    Ok(())
}

/// `down`, `1_x.down`, `1.undo` and Flyway's `U1__x`.
fn undoes(stem: &str) -> bool {
    let is_flyway_undo =
        stem.strip_prefix('u').is_some_and(|rest| rest.starts_with(|c: char| c.is_ascii_digit()));
    matches!(stem.rsplit('.').next(), Some("down" | "undo" | "rollback"))
        || is_flyway_undo && stem.contains("__")
}

/// Numbers count as numbers: `V1`, `V1.1`, `V2`, `V10`. Files without one come last.
fn order(file: &Path) -> Vec<(bool, Vec<u128>, String)> {
    let key = |name: &std::ffi::OsStr| {
        let name = name.to_string_lossy();
        let version = name.trim_start_matches(['V', 'v']).split("__").next().unwrap_or_default();
        let numbers: Vec<u128> = version.split(['.', '_', '-']).map_while(|part| part.parse().ok()).collect();
        (numbers.is_empty(), numbers, name.into_owned())
    };
    file.iter().map(key).collect()
}

pub fn read(path: &Path) -> Result<String> {
    let bytes = input::read_bytes(path, MAX_BYTES)?;
    let label = input::label(path);
    ensure!(
        !bytes.starts_with(b"PGDMP"),
        "{label} is an archive: turn it into SQL with \"pg_restore --file=-\""
    );
    // A dump that an editor has saved again as UTF-8 still names its old encoding.
    let declared = str::from_utf8(&bytes).err().and_then(|_| declared_encoding(&bytes));
    input::decode(path, &bytes, declared.unwrap_or(UTF_8))
}

/// pg_dump writes in the database's encoding.
fn declared_encoding(bytes: &[u8]) -> Option<&'static Encoding> {
    let header = String::from_utf8_lossy(&bytes[..bytes.len().min(HEADER_BYTES)]);
    let (name, _) = header.split_once("SET client_encoding = '")?.1.split_once('\'')?;
    let label =
        name.replace("WIN", "windows-").replace("LATIN", "l").replace("KOI8", "koi8-").replace('_', "-");
    Encoding::for_label(label.as_bytes())
}
