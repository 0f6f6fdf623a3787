//! orca-model.
