//! What is done with a running host's whole state: saving, replicating and reloading.

pub(crate) mod reload;
pub(crate) mod replicate;
pub(crate) mod save;
