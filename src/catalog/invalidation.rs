//! Collects the server's invalidation messages. They are transactional and reach standbys.
//!
//! The callbacks can run inside any catalog access, so they only take notes.

use crate::pg::{PerBackend, per_backend};
use grasp_core::catalog::Changes;
use pgrx::pg_sys::{Datum, Oid, SysCacheIdentifier as Cache};
use pgrx::prelude::*;
use std::collections::BTreeSet;
use std::ffi::c_int;
use std::sync::Once;

/// Past this many notes, comparing the whole catalog is no slower than looking at each.
const MAX_NOTES: usize = 20_000;

#[derive(Default)]
struct Inbox {
    changes: Changes,
    /// Every table has a row type, temporary ones too, so most of these concern no column.
    type_hashes: BTreeSet<u32>,
}

thread_local! {
    static INBOX: PerBackend<Inbox> = per_backend();
}

/// What changed since the last call. Listening starts with the first.
pub fn take(watched: &WatchedTypes) -> Changes {
    static REGISTERED: Once = Once::new();
    REGISTERED.call_once(register);
    unsafe { pg_sys::AcceptInvalidationMessages() };
    let Inbox { mut changes, type_hashes } = INBOX.with(|inbox| inbox.take());
    changes.types |= !type_hashes.is_disjoint(&watched.0);
    changes
}

/// Types, by the hashes that messages know them by.
#[derive(Default)]
pub struct WatchedTypes(BTreeSet<u32>);

impl WatchedTypes {
    pub fn new(types: BTreeSet<u32>) -> Self {
        let none = Datum::from(0);
        let hash = |id: u32| unsafe {
            pg_sys::GetSysCacheHashValue(Cache::TYPEOID as c_int, id.into(), none, none, none)
        };
        Self(types.into_iter().map(hash).collect())
    }
}

/// Sends the message that `COMMENT` does not. 0 stands for every relation.
#[pg_extern]
fn grasp_internal_invalidate(relation: Oid) {
    match relation {
        Oid::INVALID => unsafe { pg_sys::CacheInvalidateRelcacheAll() },
        _ => unsafe { pg_sys::CacheInvalidateRelcacheByRelid(relation) },
    }
}

fn register() {
    let caches = [
        Cache::TYPEOID,
        Cache::ENUMOID,
        Cache::AUTHOID,
        Cache::AUTHMEMROLEMEM,
        Cache::DATABASEOID,
        Cache::NAMESPACEOID,
        Cache::EVENTTRIGGEROID,
    ];
    unsafe {
        pg_sys::CacheRegisterRelcacheCallback(Some(on_relation), Datum::from(0));
        for cache in caches {
            pg_sys::CacheRegisterSyscacheCallback(cache as c_int, Some(on_catalog_row), Datum::from(0));
        }
    }
}

fn note(write: impl FnOnce(&mut Inbox)) {
    INBOX.with(|inbox| {
        let mut inbox = inbox.borrow_mut();
        write(&mut inbox);
        if inbox.changes.everything || inbox.changes.relations.len() + inbox.type_hashes.len() > MAX_NOTES {
            *inbox = Inbox { changes: Changes::everything(), ..Inbox::default() };
        }
    });
}

#[pg_guard]
unsafe extern "C-unwind" fn on_relation(_argument: Datum, relation: Oid) {
    note(|inbox| match relation {
        Oid::INVALID => inbox.changes.everything = true,
        _ => _ = inbox.changes.relations.insert(relation.to_u32()),
    });
}

#[pg_guard]
unsafe extern "C-unwind" fn on_catalog_row(_argument: Datum, cache: c_int, hash: u32) {
    note(|inbox| match cache as Cache::Type {
        // A hash of 0 stands for every row.
        Cache::TYPEOID if hash != 0 => _ = inbox.type_hashes.insert(hash),
        Cache::TYPEOID | Cache::ENUMOID => inbox.changes.types = true,
        // A database's owner is a member of pg_database_owner.
        Cache::AUTHOID | Cache::AUTHMEMROLEMEM | Cache::DATABASEOID => inbox.changes.roles = true,
        // A schema's name and grants bear on all that is in it, and comments go unannounced
        // while the event trigger is dropped or disabled.
        _ => inbox.changes.everything = true,
    });
}
