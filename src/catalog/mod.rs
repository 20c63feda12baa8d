//! This backend's copy of the catalog, kept current by the server's invalidation messages.

mod invalidation;
mod selection;
mod source;
mod views;

pub use selection::Selection;
pub use views::View;

use crate::error::OrRaise;
use crate::pg::{PerBackend, per_backend};
use crate::{glossary, settings, values};
use grasp_core::catalog::{Changes, Privileges, Snapshot, visible};
use invalidation::WatchedTypes;
use pgrx::pg_sys::{self, Oid};
use serde_json::json;
use source::Backend;
use std::rc::Rc;
use views::{MAX_VIEW_BYTES, MAX_VIEWS, Views};

#[derive(Default)]
struct Catalog {
    snapshot: Snapshot,
    watched_types: WatchedTypes,
    /// Most recently used first, and no more than there are views.
    roles: Vec<(Oid, Privileges)>,
    views: Views,
    /// Whether the last refresh reached its end.
    is_current: bool,
    relations_read: usize,
}

thread_local! {
    static CATALOG: PerBackend<Catalog> = per_backend();
}

/// What the current role may see of `selection` right now.
pub fn view(selection: &Selection) -> Rc<View> {
    settings::check_policy_stands();
    CATALOG.with(|catalog| {
        let mut catalog = catalog.borrow_mut();
        catalog.refresh();
        catalog.view(unsafe { pg_sys::GetUserId() }, selection)
    })
}

pub fn clear() {
    CATALOG.with(|catalog| catalog.take());
}

pub fn status() -> serde_json::Value {
    CATALOG.with(|catalog| {
        let catalog = catalog.borrow();
        json!({
            "relations": catalog.snapshot.relations().len(),
            "relations_read": catalog.relations_read,
            "views": catalog.views.count(),
            "max_views": MAX_VIEWS,
            "view_bytes": catalog.views.bytes(),
            "max_view_bytes": MAX_VIEW_BYTES,
        })
    })
}

impl Catalog {
    fn refresh(&mut self) {
        let mut changes = invalidation::take(&self.watched_types);
        // A cancel can end a refresh anywhere, after it has taken the messages.
        if !std::mem::take(&mut self.is_current) {
            changes = Changes::everything();
        }
        let read = self.snapshot.refresh(&mut Backend, &changes).or_raise();
        for (_, privileges) in &mut self.roles {
            privileges.doubt(&changes, &self.snapshot);
        }
        if read > 0 || changes.everything {
            self.relations_read += read;
            self.watched_types = WatchedTypes::new(self.snapshot.watched_types());
            self.views.doubt_all();
        }
        values::forget(&changes);
        if glossary::refresh(&changes) {
            self.views.doubt_all();
        }
        self.is_current = true;
    }

    fn view(&mut self, role: Oid, selection: &Selection) -> Rc<View> {
        let scope = selection.scope(&self.snapshot);
        let known =
            self.roles.iter().position(|(id, _)| *id == role).map(|position| self.roles.remove(position));
        self.roles.insert(0, known.unwrap_or((role, Privileges::default())));
        self.roles.truncate(MAX_VIEWS);
        let privileges = &mut self.roles[0].1;
        if privileges.complete(&mut Backend, &self.snapshot).or_raise() {
            self.views.doubt_all();
        }
        if let Some(view) = self.views.get(role, &scope) {
            return view;
        }

        let mut visible = visible(self.snapshot.relations(), |id| privileges.access(id), &scope);
        glossary::attach(&mut visible);
        self.views.insert(role, scope, visible)
    }
}
