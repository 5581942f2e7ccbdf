//! Exact saves.
//!
//! One is an ordinary save with a second form of each VM: all of its Lua values by value, its threads
//! too, and all that the host keeps beside them. A load builds that form without running any script.
//! A VM whose files have changed since is loaded from its ordinary form instead.

mod capture;
mod convert;
mod load;
mod rebuild;
mod route;
pub(super) mod stages;
mod write;

pub(super) use load::restore;
pub(super) use route::Route;
pub(crate) use write::save_exact;

use super::format::WeakTable;
use crate::scripting::api::bullets;
use crate::scripting::bind::{declare, point};
use crate::scripting::graph::claims;
use crate::scripting::{component, stdlib, task};
use crate::vm::{Class, Key};

/// The host's tables that have an entry for an object, and do not keep it alive.
static WEAK_TABLES: [(WeakTable, &Key); 5] = [
    (WeakTable::Claims, &claims::CLAIMS),
    (WeakTable::Walks, &stdlib::WALKS),
    (WeakTable::StandIns, &component::STAND_INS),
    (WeakTable::DeclaredKeys, &component::DECLARED),
    (WeakTable::Holders, &component::HOLDERS),
];

/// The classes of userdata, apart from handles, which are items. Saves hold their names.
static CLASSES: [&Class; 9] = [
    &point::POINT,
    &point::CONSTRUCTOR,
    &declare::GAME,
    &bullets::CLASS,
    &task::TASK,
    &component::SUBSCRIPTION,
    &component::TRACE,
    &component::STORE,
    &component::RESPONSE,
];
