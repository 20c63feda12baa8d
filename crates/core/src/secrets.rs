//! Columns whose cells are never read. A false alarm only costs a value match.

use crate::words::{self, english};
use crate::{Column, Table};

/// Found anywhere in the name, so that `passwordhash` counts.
const FRAGMENTS: &str = "password passwd passphrase passcode secret token credential apikey accesskey privatekey \
    privkey authkey licensekey signingkey encryptionkey sessionkey sessionid encrypt cipher cardnumber cardno \
    creditcard socialsecurity nationalid passport accountnumber routingnumber recoverycode backupcode resetcode \
    authcode verificationcode securityanswer connectionstring";
const WORDS: &str = "pass pwd pw hash hashed digest salt pin otp totp mfa ssn cvv cvc iban jwt nonce cookie \
    signature bearer authorization dsn hmac psk";
/// In a table named for secrets, or for settings, these hold the secret itself.
const PAYLOADS: &str = "value val key code data content body";

pub fn looks_secret(table: &Table, column: &Column) -> bool {
    let name = words::split(&column.name);
    let holds_payload = name.last().is_some_and(|word| english::is_among(word, PAYLOADS));
    names_secret(&name)
        || holds_payload && {
            let table = words::split(&table.name);
            let holders = "key session setting config configuration variable env";
            names_secret(&table)
                || table.iter().any(|word| english::is_among(&english::singular_key(word), holders))
        }
}

fn names_secret(name: &[String]) -> bool {
    let glued = name.concat();
    FRAGMENTS.split(' ').any(|fragment| glued.replace("secretar", "").contains(fragment))
        || name.iter().flat_map(|word| words::unglue(word)).any(|word| english::is_among(word, WORDS))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn tells_secrets_from_lookalikes() {
        let secret = |(table, column): (&str, &str)| {
            let column = Column { name: column.into(), ..Default::default() };
            looks_secret(&Table { name: table.into(), ..Default::default() }, &column)
        };
        let secrets = [
            ("u", "PasswordHash"),
            ("u", "api_key"),
            ("u", "pin"),
            ("api_tokens", "value"),
            ("api_keys", "key"),
        ];
        assert_eq!(secrets.map(secret), [true; 5]);
        let plain = [
            ("u", "passenger"),
            ("u", "shipping"),
            ("u", "secretary"),
            ("colour", "value"),
            ("u", "hashtag"),
        ];
        assert_eq!(plain.map(secret), [false; 5]);
    }
}
