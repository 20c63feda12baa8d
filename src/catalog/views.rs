//! The catalog as each role and scope sees it, indexed and kept for the next call.

use grasp_core::catalog::{Scope, Visible};
use grasp_core::{Index, TableId};
use pgrx::pg_sys::Oid;
use std::rc::Rc;

pub const MAX_VIEWS: usize = 16;
/// The newest view stays whatever its size. One of 1,000 tables takes a few megabytes.
pub const MAX_VIEW_BYTES: usize = 24 << 20;

/// What one role may see of one scope.
pub struct View {
    pub index: Index,
    visible: Visible,
    bytes: usize,
}

impl View {
    /// The table that stands for `relation`: itself, or the parent that it is folded into.
    pub fn listed(&self, relation: TableId) -> Option<TableId> {
        let id = self.visible.folded.get(&relation).copied().unwrap_or(relation);
        self.index.table(id).map(|_| id)
    }
}

struct Slot {
    role: Oid,
    scope: Scope,
    in_doubt: bool,
    view: Rc<View>,
}

/// Most recently used first.
#[derive(Default)]
pub struct Views(Vec<Slot>);

impl Views {
    pub fn get(&mut self, role: Oid, scope: &Scope) -> Option<Rc<View>> {
        let position =
            self.0.iter().position(|slot| !slot.in_doubt && slot.role == role && slot.scope == *scope)?;
        self.0[..=position].rotate_right(1);
        Some(Rc::clone(&self.0[0].view))
    }

    /// Most changes leave a view as it was, and many roles see the same; the index is then shared.
    pub fn insert(&mut self, role: Oid, scope: Scope, visible: Visible) -> Rc<View> {
        let same = self.0.iter().find(|slot| slot.view.visible == visible).map(|slot| Rc::clone(&slot.view));
        self.0.retain(|slot| slot.role != role || slot.scope != scope);
        let view = same.unwrap_or_else(|| {
            let index = Index::new(visible.schema.clone());
            Rc::new(View { bytes: index.heap_bytes(), index, visible })
        });
        self.0.insert(0, Slot { role, scope, in_doubt: false, view: Rc::clone(&view) });
        while self.0.len() > MAX_VIEWS || self.bytes() > MAX_VIEW_BYTES.max(view.bytes) {
            self.0.pop();
        }
        view
    }

    pub fn doubt_all(&mut self) {
        self.0.iter_mut().for_each(|slot| slot.in_doubt = true);
    }

    pub fn count(&self) -> usize {
        self.0.len()
    }

    pub fn bytes(&self) -> usize {
        let is_first = |position: usize, slot: &Slot| {
            !self.0[..position].iter().any(|it| Rc::ptr_eq(&it.view, &slot.view))
        };
        self.0
            .iter()
            .enumerate()
            .filter(|(position, slot)| is_first(*position, slot))
            .map(|(_, slot)| slot.view.bytes)
            .sum()
    }
}
