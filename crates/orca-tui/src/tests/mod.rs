#[cfg(unix)]
mod panic;
