//! A SQLite VFS that cannot create, write or delete a database, its log or its journal.
//!
//! Even on a read-only connection, SQLite opens the log with `O_RDWR | O_CREAT`. If Orca closes at
//! that moment, this leaves a stray file, which can lock Orca out when we run as another user.
#![allow(unsafe_code, reason = "rusqlite has no safe way to register a VFS")]

use std::ffi::{CStr, c_char, c_int};
use std::ptr;
use std::sync::OnceLock;

use rusqlite::ffi;

const NAME: &CStr = c"orca-model-read-only";

/// The files that belong to Orca. SQLite's own temporary files, for sorting, stay writable.
const GUARDED: c_int =
    ffi::SQLITE_OPEN_MAIN_DB | ffi::SQLITE_OPEN_WAL | ffi::SQLITE_OPEN_MAIN_JOURNAL;

type Open = unsafe extern "C" fn(
    *mut ffi::sqlite3_vfs,
    ffi::sqlite3_filename,
    *mut ffi::sqlite3_file,
    c_int,
    *mut c_int,
) -> c_int;

static DEFAULT_OPEN: OnceLock<Open> = OnceLock::new();

/// The name of the VFS, which is registered on first use.
pub(super) fn read_only() -> rusqlite::Result<&'static CStr> {
    static STATUS: OnceLock<c_int> = OnceLock::new();
    match *STATUS.get_or_init(register) {
        ffi::SQLITE_OK => Ok(NAME),
        code => Err(rusqlite::Error::SqliteFailure(ffi::Error::new(code), None)),
    }
}

fn register() -> c_int {
    // SAFETY: A null name asks for the default VFS. The result is null or points to a VFS that
    // lives as long as the process.
    let Some(default) = (unsafe { ffi::sqlite3_vfs_find(ptr::null()).as_ref() }) else {
        return ffi::SQLITE_ERROR;
    };
    let Some(default_open) = default.xOpen else {
        return ffi::SQLITE_ERROR;
    };
    DEFAULT_OPEN.get_or_init(|| default_open);
    let vfs = Box::leak(Box::new(ffi::sqlite3_vfs {
        pNext: ptr::null_mut(),
        zName: NAME.as_ptr(),
        xOpen: Some(open),
        xDelete: Some(refuse_delete),
        ..*default
    }));
    // SAFETY: The VFS is leaked and its name is static, so both outlive every connection.
    unsafe { ffi::sqlite3_vfs_register(vfs, 0) }
}

unsafe extern "C" fn open(
    vfs: *mut ffi::sqlite3_vfs,
    name: ffi::sqlite3_filename,
    file: *mut ffi::sqlite3_file,
    mut flags: c_int,
    granted_flags: *mut c_int,
) -> c_int {
    if flags & GUARDED != 0 {
        flags &= !(ffi::SQLITE_OPEN_READWRITE | ffi::SQLITE_OPEN_CREATE);
        flags |= ffi::SQLITE_OPEN_READONLY;
    }
    match DEFAULT_OPEN.get() {
        // SAFETY: The pointers are SQLite's own, and `vfs` has the file size and application data
        // that the default `xOpen` expects, because it is a copy of the default VFS.
        Some(default_open) => unsafe { default_open(vfs, name, file, flags, granted_flags) },
        None => ffi::SQLITE_CANTOPEN,
    }
}

extern "C" fn refuse_delete(_: *mut ffi::sqlite3_vfs, _: *const c_char, _: c_int) -> c_int {
    ffi::SQLITE_IOERR_DELETE
}
