//! The privilege checks that the executor would make, and parse analysis does not.

use super::tree::items;
use crate::pg::names;
use pgrx::pg_sys::{self, AclMaskHow, AclResult, Oid, Query};

const SELECT: pg_sys::AclMode = pg_sys::ACL_SELECT as pg_sys::AclMode;

/// How one level of a query reads one relation.
pub struct Read {
    pub relation: Oid,
    /// Attribute numbers; 0 is the whole row.
    pub columns: Vec<i16>,
    /// A view's owner, for what the view reads.
    role: Oid,
}

impl Read {
    /// # Safety
    /// `query` must be an analyzed query.
    pub unsafe fn all_of(query: &Query) -> Vec<Self> {
        #[cfg(feature = "pg15")]
        let entries = unsafe { items::<pg_sys::RangeTblEntry>(query.rtable) };
        #[cfg(not(feature = "pg15"))]
        let entries = unsafe { items::<pg_sys::RTEPermissionInfo>(query.rteperminfos) };
        let entries = entries.into_iter().map(|entry| unsafe { &*entry });
        let reads =
            entries.filter(|entry| entry.relid != Oid::INVALID && entry.requiredPerms != 0).map(|entry| {
                let next = |member: &i32| {
                    Some(unsafe { pg_sys::bms_next_member(entry.selectedCols, *member) })
                        .filter(|&next| next >= 0)
                };
                let members = std::iter::successors(next(&-1), next);
                Self {
                    relation: entry.relid,
                    columns: members
                        .map(|member| (member + pg_sys::FirstLowInvalidHeapAttributeNumber) as i16)
                        .collect(),
                    role: if entry.checkAsUser == Oid::INVALID { current_role() } else { entry.checkAsUser },
                }
            });
        reads.collect()
    }

    pub fn is_permitted(&self) -> bool {
        let &Self { relation, role, .. } = self;
        let of_columns = |how| unsafe {
            pg_sys::pg_attribute_aclcheck_all(relation, role, SELECT, how) == AclResult::ACLCHECK_OK
        };
        may_read_table(relation, role)
            || of_columns(AclMaskHow::ACLMASK_ANY)
                && self.columns.iter().all(|&number| match number {
                    0 => of_columns(AclMaskHow::ACLMASK_ALL),
                    number => may_read_column(relation, number, role),
                })
    }
}

pub fn may_read_something(relation: Oid) -> bool {
    Read { relation, columns: Vec::new(), role: current_role() }.is_permitted()
}

/// The names of the columns that the current role may not select.
pub fn hidden_columns(relation: Oid) -> Vec<String> {
    if may_read_table(relation, current_role()) {
        return Vec::new();
    }
    let numbers = 1..=names::class(relation).map_or(0, |class| class.relnatts);
    let columns = numbers.filter_map(|number| Some((number, names::of_column(relation, number)?)));
    columns
        .filter(|&(number, _)| !may_read_column(relation, number, current_role()))
        .map(|(_, name)| name)
        .collect()
}

fn may_read_table(relation: Oid, role: Oid) -> bool {
    unsafe { pg_sys::pg_class_aclcheck(relation, role, SELECT) == AclResult::ACLCHECK_OK }
}

fn may_read_column(relation: Oid, number: i16, role: Oid) -> bool {
    unsafe { pg_sys::pg_attribute_aclcheck(relation, number, role, SELECT) == AclResult::ACLCHECK_OK }
}

fn current_role() -> Oid {
    unsafe { pg_sys::GetUserId() }
}
