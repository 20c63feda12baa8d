//! The model's folder. Every file is checked before native code reads it.

use crate::{Error, Result};
use memmap2::Mmap;
use serde::Deserialize;
use std::collections::BTreeMap;
use std::fmt::Display;
use std::fs::File;
use std::path::{Path, PathBuf};
use std::time::SystemTime;

const MANIFEST: &str = "model.json";
/// Raised whenever the networks' inputs change meaning.
const FORMAT: u32 = 1;

#[derive(Debug, Deserialize)]
pub struct Manifest {
    format: u32,
    pub name: String,
    pub margin: f64,
    crc32: BTreeMap<String, u32>,
}

pub struct ModelFiles {
    directory: PathBuf,
    pub manifest: Manifest,
    /// Each checked file, with its length and time then.
    opened: Vec<(File, Option<(u64, SystemTime)>)>,
}

pub fn damaged(path: &Path, cause: impl Display) -> Error {
    Error::Model { path: path.to_owned(), cause: cause.to_string() }
}

/// Refuses pipes and devices, which could block for ever.
pub fn open_regular(path: &Path) -> std::io::Result<File> {
    if path.metadata()?.is_file() {
        File::open(path)
    } else {
        Err(std::io::Error::other("not a regular file"))
    }
}

pub fn map(file: &File) -> std::io::Result<Mmap> {
    // SAFETY: installs replace files by renaming, and `were_overwritten` catches a copy over one.
    unsafe { Mmap::map(file) }
}

fn stamp(file: &File) -> Option<(u64, SystemTime)> {
    let metadata = file.metadata().ok()?;
    Some((metadata.len(), metadata.modified().ok()?))
}

impl ModelFiles {
    pub fn open(directory: &Path) -> Result<Self> {
        let path = directory.join(MANIFEST);
        let file = open_regular(&path).map_err(|cause| damaged(&path, cause))?;
        let manifest: Manifest =
            serde_json::from_reader(std::io::BufReader::new(file)).map_err(|cause| damaged(&path, cause))?;
        if manifest.format != FORMAT {
            return Err(damaged(
                &path,
                format!("it has format {}, and this version reads {FORMAT}", manifest.format),
            ));
        }
        crate::check_range("margin", manifest.margin, crate::MARGIN_RANGE)
            .map_err(|cause| damaged(&path, cause))?;
        Ok(Self { directory: directory.to_owned(), manifest, opened: Vec::new() })
    }

    pub fn path(&self, name: &str) -> PathBuf {
        self.directory.join(name)
    }

    /// The file's bytes, if they are the ones that the manifest describes.
    pub fn checked(&mut self, name: &str) -> Result<Mmap> {
        let path = self.path(name);
        let file = open_regular(&path).map_err(|cause| damaged(&path, cause))?;
        let bytes = map(&file).map_err(|cause| damaged(&path, cause))?;
        if self.manifest.crc32.get(name) != Some(&crc32fast::hash(&bytes)) {
            return Err(damaged(&path, format!("its checksum is not the one in {MANIFEST}")));
        }
        let stamp = stamp(&file);
        self.opened.push((file, stamp));
        Ok(bytes)
    }

    /// Reading a mapped file that has been cut short would kill the process.
    pub fn were_overwritten(&self) -> bool {
        self.opened.iter().any(|(file, then)| stamp(file) != *then)
    }
}
