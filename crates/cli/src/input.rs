//! Reads the user's files, or standard input for `-`, as text.

use anyhow::{Context, Result, bail, ensure};
use encoding_rs::{Encoding, UTF_8};
use std::fs::File;
use std::io::{self, Read};
use std::path::Path;

pub fn is_stdin(path: &Path) -> bool {
    path == Path::new("-")
}

/// The file as messages call it.
pub fn label(path: &Path) -> String {
    if is_stdin(path) { "standard input".into() } else { path.display().to_string() }
}

pub fn read_text(path: &Path, limit: usize) -> Result<String> {
    decode(path, &read_bytes(path, limit)?, UTF_8)
}

pub fn read_bytes(path: &Path, limit: usize) -> Result<Vec<u8>> {
    let failed = || format!("could not read {}", label(path));
    let too_large = || format!("{} is over the limit of {} MB", label(path), limit >> 20);
    let reader: Box<dyn Read> = if is_stdin(path) {
        Box::new(io::stdin())
    } else {
        let file = File::open(path).with_context(failed)?;
        ensure!(file.metadata()?.len() <= limit as u64, too_large());
        Box::new(file)
    };
    let mut bytes = Vec::new();
    reader.take(limit as u64 + 1).read_to_end(&mut bytes).with_context(failed)?;
    ensure!(bytes.len() <= limit, too_large());
    Ok(bytes)
}

/// A byte order mark overrules `encoding`. Lines end in `\n` afterwards.
pub fn decode(path: &Path, bytes: &[u8], encoding: &'static Encoding) -> Result<String> {
    let (text, encoding, is_damaged) = encoding.decode(bytes);
    if text.contains('\0') {
        bail!("{} is not plain text: unpack it, or save it as UTF-8", label(path));
    }
    if is_damaged {
        let line =
            text.split('\n').take_while(|line| !line.contains(char::REPLACEMENT_CHARACTER)).count() + 1;
        bail!("{}, line {line}: the text is not {}; save the file as UTF-8", label(path), encoding.name());
    }
    // Where lines end in `\n` alone, a `\r` is part of some comment or value.
    let has_returns = text.find(['\r', '\n']).is_some_and(|end| text[end..].starts_with('\r'));
    Ok(if has_returns { text.replace("\r\n", "\n").replace('\r', "\n") } else { text.into_owned() })
}
