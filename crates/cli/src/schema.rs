//! `grasp schema`: lists what grasp sees, so that a file can be compared with a server.

use crate::database::{Database, DatabaseOptions};
use anyhow::Result;
use grasp_core::{Index, quote};
use serde_json::json;
use std::io::{self, BufWriter, Write};

#[derive(clap::Args, Debug)]
pub struct Args {
    #[command(flatten)]
    database: DatabaseOptions,
}

pub fn run(args: Args) -> Result<()> {
    let index = Index::new(Database::open(&args.database)?.schema()?);
    let mut output = BufWriter::new(io::stdout().lock());
    for table in index.tables() {
        // Ids differ from one source to the next, so names take their place.
        let mut line = json!(table);
        line.as_object_mut().map(|fields| fields.shift_remove("id"));
        for (position, key) in table.foreign_keys.iter().enumerate() {
            line["foreign_keys"][position]["ref_table"] = json!(index.table(key.ref_table).map(quote::table));
        }
        writeln!(output, "{line}")?;
    }
    Ok(output.flush()?)
}
