//! What is done with a running host's whole state: saves, rollback, recordings, replication and reloads.

pub(crate) mod digest;
pub(crate) mod recording;
pub(crate) mod reload;
pub(crate) mod replicate;
pub(crate) mod rollback;
pub(crate) mod save;
