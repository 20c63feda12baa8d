//! Where the files that ship with the extension are.

use pgrx::pg_sys;
use std::ffi::{CStr, OsStr, c_char, c_void};
use std::os::unix::ffi::OsStrExt;
use std::path::{Path, PathBuf};

pub fn shipped_runtime() -> PathBuf {
    installed(&library_folder()).join("grasp/libonnxruntime.so")
}

pub fn shipped_model() -> PathBuf {
    let mut share = [0; pg_sys::MAXPGPATH as usize];
    let share = unsafe {
        pg_sys::get_share_path((&raw const pg_sys::my_exec_path).cast(), share.as_mut_ptr());
        path(share.as_ptr())
    };
    installed(&share).join("extension/grasp/model")
}

fn library_folder() -> PathBuf {
    unsafe { path((&raw const pg_sys::pkglib_path).cast()) }
}

/// A server folder under the `DESTDIR`, if any, that this library was loaded from. Debian's
/// `extension_destdir` and PostgreSQL 18's `extension_control_path` use such installs in place.
fn installed(folder: &Path) -> PathBuf {
    let library = unsafe {
        let mut info: libc::Dl_info = std::mem::zeroed();
        (libc::dladdr(installed as *const c_void, &mut info) != 0).then(|| path(info.dli_fname))
    };
    let usual = library_folder();
    let destdir = library
        .as_deref()
        .and_then(Path::parent)
        .and_then(|actual| actual.as_os_str().as_bytes().strip_suffix(usual.as_os_str().as_bytes()));
    OsStr::from_bytes(&[destdir.unwrap_or_default(), folder.as_os_str().as_bytes()].concat()).into()
}

unsafe fn path(text: *const c_char) -> PathBuf {
    OsStr::from_bytes(unsafe { CStr::from_ptr(text) }.to_bytes()).into()
}
