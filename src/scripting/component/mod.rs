//! The component model: classes, components, controllers and services, and the `radiant` table.
//!
//! All of it is native and made on first use, so a VM that uses none of it pays nothing.

mod attachments;
mod calls;
mod class;
mod dispatcher;
mod events;
mod instance;
mod logger;
mod radiant;
mod services;
mod store;
mod subscription;
mod timers;
mod utilities;

use std::collections::{BTreeMap, BTreeSet};

pub(crate) use attachments::{
    Attachments, ENTITY_METHODS, create_attachments, destroy_attachments, entity_value,
    ignoring_faults, release_attachments,
};
pub(crate) use calls::{RESPONSE, call_function};
pub(crate) use class::{CLASS, STAND_INS, call_method, new_of_class, set_class};
pub(crate) use dispatcher::Dispatcher;
pub(crate) use events::{
    Deferred, defer, deliver_deferred_events, drop_deferred, trigger_entity_event,
};
pub(crate) use instance::{
    DECLARED, HOLDERS, Instance, InstanceId, Role, adopt_instance, call_hook, class_in, class_of,
    construct, declared_keys, find_new_saved_variables, finish_destroying, holder_of, initialize,
    instance_of, instance_table, instance_tables, is_in_world, note_saved_variables, register,
    run_first_hooks, saved_variables,
};
pub(crate) use radiant::{GLOBALS, LIBRARIES, LUA_SOURCES, embedded_source};
use rustc_hash::FxHashMap;
pub(crate) use services::{
    announce_load, destroy_services, owner_named, run_init_scripts, service_owner, start_mods,
};
pub(crate) use store::{
    STORE, TRACE, mark_changed, report_changes, set_last_seen, unreported_change,
};
pub(crate) use subscription::{
    SUBSCRIPTION, Sender, Subscription, Subscriptions, Trigger, insert_subscription,
    revive_subscriptions, unsubscribe, unsubscribe_where,
};
pub(crate) use timers::{calls_bound_method, fire_timers};

use crate::scripting::api::natives::Undeclared;
use crate::vm::RegistryRef;
use crate::{EntityId, Name};

/// The group that holds every component and service.
pub(crate) const WORLD: &str = "world";

/// The methods of the model's objects, by class.
pub(crate) static CLASSES: &[(&str, &[crate::scripting::bind::Declaration])] = &[
    ("EntityHandle", attachments::ENTITY_METHODS),
    ("Subscription", subscription::METHODS),
    ("Datastore", store::STORE_METHODS),
    ("Trace", store::TRACE_METHODS),
    ("Logger", logger::METHODS),
    ("Response", calls::METHODS),
];

pub(crate) const UNDECLARED: Undeclared = &[
    ("(call of a class)", class::CONSTRUCT, 0),
    ("(call of a bound method)", radiant::CALL_BOUND, 0),
    ("(destroy of a controller)", instance::DESTROY_CONTROLLER, 0),
    ("(declare a key)", instance::DECLARE_KEY, 0),
    ("(load the validator)", radiant::LOAD_VALIDATOR, 0),
    ("(mark_changed)", store::MARK_CHANGED, 1),
];

/// One VM's instances. Only the group `world` has any, but an entity of any VM may have data for some.
#[derive(Clone, Default)]
pub(crate) struct Components {
    pub instances: instance::Instances,
    /// The components and observers of the entities that have any, or have data for some.
    pub attachments: FxHashMap<EntityId, Attachments>,
    /// Each service, by `namespace:name`.
    pub services: BTreeMap<Name, HeldInstance>,
    /// The instances whose `mark_changed` their traces have yet to hear of.
    pub marked: BTreeSet<InstanceId>,
}

/// The host-wide state of the component model: the id counter, and the hooks that are in progress.
#[derive(Clone, Default)]
pub(crate) struct Hooks {
    pub last_instance: InstanceId,
    /// The instances that replication has yet to look at, while it is on.
    pub unsent: Option<BTreeSet<InstanceId>>,
    /// Whether mods' init scripts are running, and for a load, the ids that services had.
    pub starting: Option<BTreeMap<Name, InstanceId>>,
    pub is_restoring: bool,
    /// The instance whose hook is running.
    in_hook: Option<InstanceId>,
    /// The instances whose `destroy` a limit has kept from starting.
    pub undestroyed: Vec<instance::Undestroyed>,
    pub response: calls::Response,
}

impl Hooks {
    fn next_instance(&mut self) -> InstanceId {
        self.last_instance += 1;
        self.last_instance
    }

    fn note_unsent(&mut self, id: InstanceId) {
        if let Some(unsent) = &mut self.unsent {
            unsent.insert(id);
        }
    }
}

/// An instance that the host keeps alive.
#[derive(Clone)]
pub(crate) struct HeldInstance {
    pub id: InstanceId,
    pub table: RegistryRef,
}
