//! Tasks that wait, and the phases of a boss.
//!
//! Rust schedules every task. Each keeps its own time, which runs behind the clock by whatever its
//! last wait overshot, so that cadence depends on no frame rate.

mod cards;
mod clear;
mod motion;
mod phase;
mod phase_options;
mod run;
mod table;
mod waits;

pub(crate) use clear::{Clear, METHODS as CLEAR_METHODS};
pub(crate) use motion::{MoveTo, Tween};
pub(crate) use phase::{
    Change as PhaseChange, Current as CurrentPhase, PhaseState, SavedPhase, abandon_phase,
    apply_phase_changes, current_phase, has_phase_health, health_floor, note_health_change,
    restart_phase, restore_phase, saved_phase, start_in_phase, start_phases,
};
#[cfg(feature = "cli")]
pub(crate) use phase::{phase_names, skip_phase};
pub(crate) use phase_options::{
    PhaseBody, PhaseOptions, PhaseSpec, add_phase, declare_phase, is_health,
};
pub(crate) use run::{
    cancel_all, check_task_quota, end_running_task, replacing_tasks, revive, run_due_tasks,
    run_service_tasks, start_task, wake_for_message,
};
pub(crate) use table::{OwnerTasks, Task, Tasks, Wait};
pub(crate) use waits::{METHODS as TASK_METHODS, TASK, pause_until, return_unless_cancelled};

use crate::scripting::bind::Declaration;

/// The name of every easing curve.
pub(crate) fn easing_names() -> impl Iterator<Item = String> {
    crate::types::easing::Easing::names()
}

/// The declared functions, by topic.
pub(crate) static TOPICS: &[(&str, &[Declaration])] = &[
    ("Tasks", waits::FUNCTIONS),
    ("Phases", phase_options::FUNCTIONS),
    ("Phases", phase::FUNCTIONS),
    ("Movement", motion::FUNCTIONS),
];
