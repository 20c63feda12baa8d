//! The arguments of an SQL function, read in order.

use super::text;
use crate::error::SqlError;
use pgrx::pg_sys::{self, Datum};
use pgrx::{Array, FromDatum, PgSqlErrorCode};

pub struct Arguments {
    call: pg_sys::FunctionCallInfo,
    position: usize,
}

impl Arguments {
    /// # Safety
    /// The reads must match the function's declaration in `sql/objects`, in order and type.
    pub unsafe fn new(call: pg_sys::FunctionCallInfo) -> Self {
        Self { call, position: 0 }
    }

    /// A number, a boolean or an OID.
    pub fn scalar<T: FromDatum + Copy>(&mut self) -> Option<T> {
        unsafe { T::from_datum(self.datum()?, false) }
    }

    pub fn text(&mut self) -> Option<String> {
        self.datum().map(|datum| unsafe { text::from_datum(datum) })
    }

    /// A `text[]`; `name` is for the error about a NULL element.
    pub fn texts(&mut self, name: &str) -> Option<Vec<String>> {
        let array = unsafe { Array::<&[u8]>::from_datum(self.datum()?, false) }?;
        Some(array.iter().map(|element| text::decode(not_null(element, name))).collect())
    }

    /// A `regclass[]`.
    pub fn relations(&mut self, name: &str) -> Option<Vec<u32>> {
        let array = unsafe { Array::<pg_sys::Oid>::from_datum(self.datum()?, false) }?;
        Some(array.iter().map(|element| not_null(element, name).to_u32()).collect())
    }

    fn datum(&mut self) -> Option<Datum> {
        let position = self.position;
        self.position += 1;
        assert!(position < unsafe { (*self.call).nargs } as usize, "grasp's library and SQL objects differ");
        unsafe { pgrx::fcinfo::pg_getarg_datum(self.call, position) }
    }
}

fn not_null<T>(element: Option<T>, name: &str) -> T {
    element.unwrap_or_else(|| {
        SqlError::new(PgSqlErrorCode::ERRCODE_NULL_VALUE_NOT_ALLOWED, format!("{name} contains a NULL"))
            .hint("Take it out with array_remove.")
            .raise()
    })
}
