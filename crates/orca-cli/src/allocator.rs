//! Keeping the memory of a server from growing with its number of threads.

/// Makes the threads that start from now on reuse the memory that others have freed.
///
/// glibc gives each thread a heap of its own, and each that has once read a large run then keeps
/// room for one. Other allocators need nothing.
pub(crate) fn share_one_heap() {
    #[cfg(all(target_os = "linux", target_env = "gnu"))]
    #[expect(
        unsafe_code,
        reason = "the standard library has no way to ask for this"
    )]
    // SAFETY: `mallopt` takes two integers, and sets the limit under the allocator's own lock.
    unsafe {
        libc::mallopt(libc::M_ARENA_MAX, 1);
    }
}
