//! Runs scripts: their VMs, files, entities, tasks and components, and the API that they call.

pub(crate) mod api;
pub(crate) mod bind;
pub(crate) mod callback;
pub(crate) mod component;
pub(crate) mod graph;
pub(crate) mod lifecycle;
pub(crate) mod loader;
pub(crate) mod runtime;
pub(crate) mod stage;
pub(crate) mod stats;
pub(crate) mod stdlib;
pub(crate) mod task;
