//! Walks the server's parse trees with a work list, so that no depth can exhaust the stack.

use pgrx::pg_sys::{self, List, Node, NodeTag};
use std::ffi::c_void;

/// The pointers in a server list.
///
/// # Safety
/// `list` must be null or a list of `T`.
pub unsafe fn items<T>(list: *mut List) -> Vec<*mut T> {
    let Some(list) = (unsafe { list.as_ref() }) else { return Vec::new() };
    (0..list.length as usize).map(|at| unsafe { (*list.elements.add(at)).ptr_value.cast() }).collect()
}

/// Visits each node of a statement that is only parsed, until `visit` fails.
///
/// # Safety
/// `root` must be a raw `SELECT`.
pub unsafe fn walk_raw<E>(
    root: *mut Node,
    mut visit: impl FnMut(*mut Node) -> Result<(), E>,
) -> Result<(), E> {
    let mut pending = vec![root];
    while let Some(node) = pending.pop() {
        visit(node)?;
        unsafe { pg_sys::raw_expression_tree_walker(node, Some(push), (&raw mut pending).cast()) };
    }
    Ok(())
}

/// Visits each node of an analyzed query or expression, subqueries included, before its children.
///
/// # Safety
/// `root` must be such a tree.
pub unsafe fn walk(root: *mut Node, mut visit: impl FnMut(*mut Node)) {
    let mut pending = vec![root];
    while let Some(node) = pending.pop() {
        visit(node);
        let pending = (&raw mut pending).cast();
        unsafe {
            match (*node).type_ {
                NodeTag::T_Query => pg_sys::query_tree_walker(node.cast(), Some(push), pending, 0),
                _ => pg_sys::expression_tree_walker(node, Some(push), pending),
            }
        };
    }
}

unsafe extern "C-unwind" fn push(node: *mut Node, pending: *mut c_void) -> bool {
    if !node.is_null() {
        unsafe { (*pending.cast::<Vec<*mut Node>>()).push(node) };
    }
    false
}
