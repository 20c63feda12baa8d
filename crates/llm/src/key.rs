//! The API key, which goes into one header and nowhere else.

use crate::{Error, Result};
use std::fmt;
use std::path::Path;

const MAX_FILE_BYTES: u64 = 16 * 1024;
/// Local servers take placeholders such as "none", which a query may hold by chance.
const SHORTEST_REAL_KEY: usize = 12;
const REDACTED: &str = "[redacted]";

pub struct ApiKey(String);

impl ApiKey {
    /// Errors leave out the path, in case someone gave the key itself as the path.
    pub fn read(path: &Path) -> Result<Self> {
        let failed = |cause: std::io::Error| Error::Key(cause.to_string());
        // Opening a pipe would block, past any cancel.
        let metadata = path.metadata().map_err(failed)?;
        if !metadata.is_file() || metadata.len() > MAX_FILE_BYTES {
            return Err(Error::Key(format!("it is not a regular file of at most {MAX_FILE_BYTES} bytes")));
        }
        Self::parse(&std::fs::read_to_string(path).map_err(failed)?)
    }

    fn parse(text: &str) -> Result<Self> {
        let key = text.trim_start_matches('\u{feff}').trim();
        if key.is_empty() || !key.bytes().all(|byte| byte.is_ascii_graphic()) {
            return Err(Error::Key("it must hold the key alone, on one line".into()));
        }
        Ok(Self(key.into()))
    }

    pub(crate) fn expose(&self) -> &str {
        &self.0
    }

    /// Servers echo a wrong key, whole or with its middle starred out.
    pub(crate) fn redact_error(&self, message: &str) -> String {
        let message = message.replace(&self.0, REDACTED);
        let words = message.split(' ').map(|word| if word.contains("***") { REDACTED } else { word });
        words.collect::<Vec<_>>().join(" ")
    }

    pub(crate) fn redact_reply(&self, reply: String) -> String {
        if self.0.len() < SHORTEST_REAL_KEY { reply } else { reply.replace(&self.0, REDACTED) }
    }
}

impl fmt::Debug for ApiKey {
    fn fmt(&self, formatter: &mut fmt::Formatter) -> fmt::Result {
        formatter.write_str(REDACTED)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_file_saved_by_any_editor_gives_the_same_key() {
        for text in ["sk-1", "sk-1\n", "\u{feff}sk-1\r\n", "  sk-1 \n\n"] {
            assert_eq!(ApiKey::parse(text).unwrap().expose(), "sk-1");
        }
        for text in ["", "\n", "sk-1\nsk-2", "key: sk-1"] {
            assert!(ApiKey::parse(text).is_err());
        }
    }

    #[test]
    fn echoes_are_redacted() {
        let key = ApiKey::parse("sk-abcdef").unwrap();
        assert_eq!(key.redact_error("bad 'sk-abcdef' or sk-a***ef."), "bad '[redacted]' or [redacted]");
        assert_eq!(format!("{key:?}"), REDACTED);
    }
}
