//! orca-web.
