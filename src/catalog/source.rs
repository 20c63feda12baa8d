//! Runs the core's catalog queries in this backend.

use crate::error::SqlError;
use crate::pg::spi::latest_rows;
use crate::pg::transaction::{rolled_back, try_lock, with_settings};
use grasp_core::TableId;
use grasp_core::catalog::{QUERY_SETTINGS, Source};

pub struct Backend;

impl Source for Backend {
    type Error = SqlError;

    fn rows(&mut self, query: &'static str, parameter: Option<&str>) -> Result<Vec<String>, SqlError> {
        Ok(with_settings(QUERY_SETTINGS, || latest_rows(query, &[parameter])))
    }

    fn rows_unless_locked(
        &mut self,
        query: &'static str,
        parameter: &str,
        tables: &[TableId],
    ) -> Result<Option<Vec<String>>, SqlError> {
        rolled_back(|| {
            tables.iter().all(|&table| try_lock(table)).then(|| self.rows(query, Some(parameter)))
        })?
        .transpose()
    }
}
