//! Reading real files in every state that Orca can leave them in.
