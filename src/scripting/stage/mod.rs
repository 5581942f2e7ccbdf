//! Stage scripts: a function `stage(params)` that runs as a task, with no entity and in a VM of its own.
//!
//! A task cannot take new code while it waits. So a stage notes each [`step`] that it takes, and after an edit
//! it runs again from the top and catches up: the steps that it has taken have no effect, and take no time.

mod catch_up;
mod edits;
mod run;
mod steps;

pub(crate) use catch_up::CatchUp;
pub(crate) use run::{restart, restart_after_reload, run_due_tasks, start, stop};
pub(crate) use steps::{note_end, note_wait_over, step};
