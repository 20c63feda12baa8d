//! Between OIDs and names, as the catalog has them now.

use super::text;
use pgrx::pg_sys::ffi::pg_guard_ffi_boundary;
use pgrx::pg_sys::{self, FormData_pg_class, List, Oid};
use std::ffi::{CStr, c_char, c_int};
use std::ptr::null_mut;

// pgrx has no binding for this one.
unsafe extern "C-unwind" {
    fn find_all_inheritors(
        parent: Oid,
        lock: pg_sys::LOCKMODE,
        parents: *mut *mut pg_sys::List,
    ) -> *mut pg_sys::List;
}

/// A qualified name, as the server's lookup functions take it.
pub fn name_list(parts: &[&CStr]) -> *mut List {
    parts.iter().fold(null_mut(), |list, part| unsafe {
        pg_sys::lappend(list, pg_sys::makeString(pg_sys::pstrdup(part.as_ptr())).cast())
    })
}

/// # Safety
/// `name` must be null or a C string.
pub unsafe fn from_pointer(name: *const c_char) -> Option<String> {
    (!name.is_null()).then(|| text::decode(unsafe { CStr::from_ptr(name) }.to_bytes()))
}

pub fn of_schema(schema: Oid) -> Option<String> {
    unsafe { from_pointer(pg_sys::get_namespace_name(schema)) }
}

/// The relation's schema and its own name.
pub fn of_relation(relation: Oid) -> Option<(String, String)> {
    unsafe {
        of_schema(pg_sys::get_rel_namespace(relation)).zip(from_pointer(pg_sys::get_rel_name(relation)))
    }
}

/// The invalid OID if there is none. Privileges are not checked.
pub fn relation_named(schema: &str, name: &str) -> Oid {
    unsafe {
        let schema = pg_sys::get_namespace_oid(text::encode(schema).as_ptr(), true);
        pg_sys::get_relname_relid(text::encode(name).as_ptr(), schema)
    }
}

/// `None` for a system column, and for one that is dropped.
pub fn of_column(relation: Oid, number: i16) -> Option<String> {
    let name = unsafe { from_pointer(pg_sys::get_attname(relation, number, true)) };
    name.filter(|name| column_number(relation, name).is_some())
}

pub fn of_current_role() -> String {
    unsafe { from_pointer(pg_sys::GetUserNameFromId(pg_sys::GetUserId(), true)) }.unwrap_or_default()
}

/// `None` for a system column too.
pub fn column_number(relation: Oid, name: &str) -> Option<i16> {
    Some(unsafe { pg_sys::get_attnum(relation, text::encode(name).as_ptr()) }).filter(|&number| number > 0)
}

/// The relation's row in `pg_class`.
pub fn class(relation: Oid) -> Option<FormData_pg_class> {
    unsafe {
        let tuple = pg_sys::SearchSysCache1(pg_sys::SysCacheIdentifier::RELOID as c_int, relation.into());
        (!tuple.is_null()).then(|| {
            let class = *pg_sys::heap_tuple_get_struct::<FormData_pg_class>(tuple);
            pg_sys::ReleaseSysCache(tuple);
            class
        })
    }
}

/// The relation and all its partitions and children, found without a lock.
pub fn family(relation: Oid) -> Vec<Oid> {
    if !class(relation).is_some_and(|class| class.relhassubclass) {
        return vec![relation];
    }
    let no_lock = pg_sys::NoLock as pg_sys::LOCKMODE;
    unsafe { oids(pg_guard_ffi_boundary(|| find_all_inheritors(relation, no_lock, null_mut()))) }
}

/// # Safety
/// `list` must be null or a list of OIDs.
pub unsafe fn oids(list: *mut List) -> Vec<Oid> {
    let Some(list) = (unsafe { list.as_ref() }) else { return Vec::new() };
    (0..list.length as usize).map(|at| unsafe { (*list.elements.add(at)).oid_value }).collect()
}
