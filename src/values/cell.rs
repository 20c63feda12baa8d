//! Cells as text. Only the server's own output functions and PostGIS's are called.

use crate::pg::{names, text};
use grasp_core::{Table, ValueSet};
use pgrx::pg_sys::{self, Datum, Oid};
use pgrx::varlena_to_byte_slice;
use std::collections::HashSet;
use std::ffi::CStr;
use std::ptr::null_mut;

/// A larger cell is not fetched for matching. This leaves room for padding and for short arrays.
const MAX_SEARCHED_BYTES: usize = 512;
/// A larger cell is not converted for a sample, unless its start can be read alone.
const MAX_SAMPLED_BYTES: usize = 256 << 10;
const MAX_STRINGS_PER_TABLE: usize = 50_000;
const LEFT_OUT: &str = "...";

/// A value that is not NULL, for as long as its row is being visited.
#[derive(Clone, Copy)]
pub struct Cell {
    datum: Datum,
    type_id: Oid,
}

impl Cell {
    /// # Safety
    /// `datum` must be of the type `type_id`, which must not be a domain.
    pub unsafe fn new(datum: Datum, type_id: Oid) -> Self {
        Self { datum, type_id }
    }

    /// The start of the value, at least `chars` characters of it; a shape is in well-known text.
    pub fn sample(self, is_spatial: bool, chars: usize) -> String {
        if self.is_text() {
            let most = (chars * pg_sys::MAX_MULTIBYTE_CHAR_LEN as usize) as i32;
            // SAFETY: the slice is a new text value, and clipping leaves whole characters.
            return unsafe {
                let start =
                    varlena_to_byte_slice(pg_sys::pg_detoast_datum_slice(self.pointer(), 0, most + 4));
                let length = pg_sys::pg_mbcliplen(start.as_ptr().cast(), start.len() as i32, most);
                text::decode(&start[..length as usize])
            };
        }
        if self.is_over(MAX_SAMPLED_BYTES) {
            return LEFT_OUT.into();
        }
        if is_spatial {
            return self.well_known_text().unwrap_or_else(|| LEFT_OUT.into());
        }
        text::decode(self.output().to_bytes())
    }

    /// Visits the value, or each element of an array, in the database's encoding.
    fn strings(self, visit: &mut dyn FnMut(&[u8])) {
        if self.is_over(MAX_SEARCHED_BYTES) {
            return;
        }
        if self.is_text() {
            return visit(unsafe { varlena_to_byte_slice(pg_sys::pg_detoast_datum_packed(self.pointer())) });
        }
        match unsafe { pg_sys::get_element_type(self.type_id) } {
            Oid::INVALID => visit(self.output().to_bytes()),
            element_type => self.elements(element_type).for_each(|element| element.strings(visit)),
        }
    }

    fn elements(self, element_type: Oid) -> impl Iterator<Item = Self> {
        let (mut length, mut by_value, mut align) = (0, false, 0);
        let (mut datums, mut nulls, mut count) = (null_mut(), null_mut(), 0);
        unsafe {
            pg_sys::get_typlenbyvalalign(element_type, &mut length, &mut by_value, &mut align);
            let array = pg_sys::pg_detoast_datum(self.pointer()).cast();
            let length = length.into();
            pg_sys::deconstruct_array(
                array,
                element_type,
                length,
                by_value,
                align,
                &mut datums,
                &mut nulls,
                &mut count,
            );
            let type_id = pg_sys::getBaseType(element_type);
            (0..count as usize)
                .filter(move |&at| !*nulls.add(at))
                .map(move |at| Self::new(*datums.add(at), type_id))
        }
    }

    fn is_text(self) -> bool {
        matches!(self.type_id, pg_sys::TEXTOID | pg_sys::VARCHAROID | pg_sys::BPCHAROID)
    }

    /// Decided without fetching or unpacking the value.
    fn is_over(self, bytes: usize) -> bool {
        unsafe {
            (self.is_text() || pg_sys::get_typlen(self.type_id) == -1)
                && pg_sys::toast_raw_datum_size(self.datum) > bytes
        }
    }

    fn pointer(self) -> *mut pg_sys::varlena {
        self.datum.cast_mut_ptr()
    }

    fn output(&self) -> &CStr {
        let (mut function, mut is_varlena) = (Oid::INVALID, false);
        unsafe {
            pg_sys::getTypeOutputInfo(self.type_id, &mut function, &mut is_varlena);
            CStr::from_ptr(pg_sys::OidOutputFunctionCall(function, self.datum))
        }
    }

    /// `ST_AsText` sits beside the type's output function. Anyone can name a type `geometry`, so
    /// the function must belong to an extension.
    fn well_known_text(self) -> Option<String> {
        let (mut output, mut is_varlena) = (Oid::INVALID, false);
        unsafe {
            pg_sys::getTypeOutputInfo(self.type_id, &mut output, &mut is_varlena);
            let schema = CStr::from_ptr(pg_sys::get_namespace_name(pg_sys::get_func_namespace(output)));
            let name = names::name_list(&[schema, c"st_astext"]);
            let function = pg_sys::LookupFuncName(name, 1, &self.type_id, true);
            let is_trusted = pg_sys::getExtensionOfObject(pg_sys::ProcedureRelationId, function)
                != Oid::INVALID
                && pg_sys::get_func_rettype(function) == pg_sys::TEXTOID;
            is_trusted
                .then(|| text::from_datum(pg_sys::OidFunctionCall1Coll(function, Oid::INVALID, self.datum)))
        }
    }
}

/// The distinct strings in some columns of one table.
pub struct Strings {
    /// With the column's position in the table.
    columns: Vec<(usize, HashSet<Vec<u8>>)>,
    count: usize,
}

impl Strings {
    pub fn new(positions: &[usize]) -> Self {
        Self { columns: positions.iter().map(|&position| (position, HashSet::new())).collect(), count: 0 }
    }

    /// `column` is a place in the positions that [`Self::new`] took.
    pub fn add(&mut self, column: usize, cell: Cell) {
        let known = &mut self.columns[column].1;
        cell.strings(&mut |bytes| {
            let bytes = bytes.trim_ascii_end();
            if self.count < MAX_STRINGS_PER_TABLE && !known.contains(bytes) {
                known.insert(bytes.to_vec());
                self.count += 1;
            }
        });
    }

    /// Whether there is room for more.
    pub fn add_row(&mut self, row: &[Option<Cell>]) -> bool {
        for (column, cell) in row.iter().enumerate() {
            cell.iter().for_each(|&cell| self.add(column, cell));
        }
        self.count < MAX_STRINGS_PER_TABLE
    }

    pub fn drop_columns_over(&mut self, most: usize) {
        self.columns.retain(|(_, strings)| strings.len() <= most);
    }

    pub fn into_set(self, table: &Table) -> ValueSet {
        let of_column = |(position, strings): (usize, HashSet<Vec<u8>>)| {
            strings.into_iter().map(move |bytes| (position, text::decode(&bytes)))
        };
        ValueSet::new(table, self.columns.into_iter().flat_map(of_column))
    }
}
