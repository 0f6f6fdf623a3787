//! Facts about an attempt from outside Orca's database.

pub(crate) mod agent_files;
