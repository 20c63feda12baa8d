//! A read-only transaction. Every setting is local to it, so a pooler may share the connection.

use super::libpq::Connection;
use anyhow::Result;
use grasp_core::catalog::{QUERY_SETTINGS, Source};
use grasp_core::{TableId, quote};
use serde::de::DeserializeOwned;
use std::time::{Duration, Instant};

const BEGIN: &str = "BEGIN ISOLATION LEVEL READ COMMITTED, READ ONLY";
/// The second limit is for row security policies, which may run anything.
const IMPATIENT: &str = "SET LOCAL lock_timeout = '1ms'; SET LOCAL statement_timeout = '2s'";
/// Once failed attempts have taken this long, no more are made.
const MAX_WASTED: Duration = Duration::from_secs(5);

pub struct Transaction<'a> {
    connection: &'a mut Connection,
    /// Whether the savepoint that attempts return to is the innermost state.
    is_impatient: bool,
    wasted: Duration,
}

impl<'a> Transaction<'a> {
    pub fn begin(connection: &'a mut Connection) -> Result<Self> {
        let settings = QUERY_SETTINGS.iter().map(|(name, value)| {
            format!("; SELECT pg_catalog.set_config('{name}', {}, true)", quote::literal(value))
        });
        let transaction = Self { connection, is_impatient: false, wasted: Duration::ZERO };
        transaction
            .connection
            .execute(&format!("{BEGIN}{}; SAVEPOINT patient", settings.collect::<String>()))?;
        Ok(transaction)
    }

    /// Runs a query whose rows are JSON.
    pub fn read<T: DeserializeOwned>(&mut self, query: &str, parameter: Option<&str>) -> Result<Vec<T>> {
        self.be_patient()?;
        parse(self.column(query, parameter.map(Some))?)
    }

    /// The same, but `None` if the server would have to wait, or refuses.
    pub fn attempt<T: DeserializeOwned>(
        &mut self,
        query: &str,
        parameter: Option<&str>,
    ) -> Result<Option<Vec<T>>> {
        self.attempt_text(query, parameter)?.map(parse).transpose()
    }

    /// Reads many tables in one round trip, and halves the list to find any that must be left out.
    pub fn attempt_each<I, T: DeserializeOwned>(
        &mut self,
        items: &[I],
        attempt: &impl Fn(&mut Self, &[I]) -> Result<Option<Vec<T>>>,
    ) -> Result<Vec<T>> {
        if items.is_empty() {
            return Ok(Vec::new());
        }
        match attempt(self, items)? {
            Some(rows) => Ok(rows),
            None if items.len() == 1 => Ok(Vec::new()),
            None => {
                let (first, second) = items.split_at(items.len() / 2);
                let mut rows = self.attempt_each(first, attempt)?;
                rows.append(&mut self.attempt_each(second, attempt)?);
                Ok(rows)
            }
        }
    }

    fn attempt_text(&mut self, query: &str, parameter: Option<&str>) -> Result<Option<Vec<String>>> {
        if self.wasted > MAX_WASTED {
            return Ok(None);
        }
        let start = Instant::now();
        if !std::mem::replace(&mut self.is_impatient, true) {
            self.connection.execute(&format!("{IMPATIENT}; SAVEPOINT impatient"))?;
        }
        let rows = self.column(query, parameter.map(Some));
        if !self.connection.is_open() {
            return rows.map(Some);
        }
        // This also gives back the locks, so that nobody's DDL queues behind them.
        self.connection.execute("ROLLBACK TO impatient")?;
        Ok(rows.inspect_err(|_| self.wasted += start.elapsed()).ok())
    }

    fn be_patient(&mut self) -> Result<()> {
        if std::mem::take(&mut self.is_impatient) {
            self.connection.execute("ROLLBACK TO patient")?;
        }
        Ok(())
    }

    fn column(&mut self, query: &str, parameter: Option<Option<&str>>) -> Result<Vec<String>> {
        Ok(self.connection.query(query, parameter.as_slice())?.into_iter().flatten().flatten().collect())
    }
}

impl Drop for Transaction<'_> {
    fn drop(&mut self) {
        // A lost connection shows at the next use.
        let _ = self.connection.execute("ROLLBACK");
    }
}

impl Source for Transaction<'_> {
    type Error = anyhow::Error;

    fn rows(&mut self, query: &'static str, parameter: Option<&str>) -> Result<Vec<String>> {
        self.be_patient()?;
        self.column(query, Some(parameter))
    }

    fn rows_unless_locked(
        &mut self,
        query: &'static str,
        parameter: &str,
        _: &[TableId],
    ) -> Result<Option<Vec<String>>> {
        self.attempt_text(query, Some(parameter))
    }
}

fn parse<T: DeserializeOwned>(rows: Vec<String>) -> Result<Vec<T>> {
    rows.iter().map(|row| Ok(serde_json::from_str(row)?)).collect()
}
