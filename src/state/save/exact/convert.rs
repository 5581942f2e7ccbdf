//! Converts the state that the host keeps beside a VM.

use std::cell::Cell;

use glam::DVec2;

use crate::scripting::component::{HeldInstance, Sender, Subscription, Trigger};
use crate::scripting::loader::{DataFile, LoadedFile};
use crate::scripting::runtime::Runtime;
use crate::scripting::stats;
use crate::scripting::task::{
    Clear, CurrentPhase, MoveTo, OwnerTasks, PhaseSpec, PhaseState, Task, Tween, Wait,
};
use crate::state::save::convert::{Convert, enums, implement, structs, to_live, to_saved, values};
use crate::state::save::format;
use crate::types::easing::Easing;
use crate::vm::{RegistryRef, TableShape};
use crate::world::Owner;
use crate::{EntityId, Name};

/// How the path in an error starts.
#[derive(Clone, Default)]
pub(super) enum Label {
    #[default]
    Globals,
    Entity(EntityId),
    Params(EntityId),
    Attachment(EntityId, Name),
    Service(Name),
    File(Name),
    Task(Owner),
    Subscription(Name),
    Event(Name),
}

impl Label {
    pub fn text(&self, rt: &Runtime) -> String {
        let entity = |id| {
            rt.world
                .entities
                .get(id)
                .map(|record| format!("{}{id}", record.info().kind))
                .unwrap_or_default()
        };
        match self {
            Self::Globals => "_G".into(),
            Self::Entity(id) => entity(*id),
            Self::Params(id) => format!("{}.(params)", entity(*id)),
            Self::Attachment(id, name) => format!("{}.{name}", entity(*id)),
            Self::Service(name) => name.to_string(),
            Self::File(path) => format!("{path}: _G"),
            Self::Task(Owner::Entity(id)) => format!("(a task of {})", entity(*id)),
            Self::Task(owner) => format!("(a task of {})", stats::name_of(rt, *owner)),
            Self::Subscription(label) => format!("(the function for {label})"),
            Self::Event(name) => format!("(the event {name})"),
        }
    }
}

/// The Lua values that this state refers to.
#[derive(Default)]
pub(super) struct Roots {
    /// For those that are saved next.
    pub label: Label,
    pub saved: Vec<(RegistryRef, Label)>,
    /// Each is handed out once, since whoever gets one will release it.
    pub loaded: Vec<Cell<Option<RegistryRef>>>,
}

impl Convert<format::Root, Roots> for RegistryRef {
    fn save(&self, roots: &mut Roots) -> format::Root {
        roots.saved.push((self.clone(), roots.label.clone()));
        format::Root(roots.saved.len() - 1)
    }

    fn load(saved: &format::Root, roots: &Roots) -> Self {
        roots.loaded.get(saved.0).and_then(Cell::take).unwrap_or(Self::NIL)
    }
}

structs! {
    LoadedFile as LoadedFile in Roots { path, modded, module, owner, env, roots, origin, finished, phases, requires, required }
    HeldInstance as HeldInstance in Roots { id, table }
    Subscription as Subscription in Roots { owner, trigger, function, object, kept, failed, at_file_level, maker }

    Task as Task in Roots { owner, parent, joiners, in_phase, thread, forked_at, time, wait; unsaved children }
    MoveTo as MoveTo { entity, from, to, seconds, easing, elapsed, aim, is_over, was_held_back, is_there }
    Tween as Tween in Roots { object, key, from, to, seconds, easing }
    OwnerTasks as OwnerTasks { queue, phase; unsaved members, awaiting }
    PhaseState as PhaseState { current, pending, unannounced, own_vitals }
    Clear as Clear { entities, frames, deadline }
    CurrentPhase as CurrentPhase { spec, started, entered, task }
    PhaseSpec as PhaseSpec { name, file, until_health, timeout, health, data, cancels_bullets }

    TableShape as TableShape { items, fields, length_hint, was_walked }
}

enums! {
    DataFile as DataFile { Json(path), BulletKind(path), Missing(path) }
    Wait as Wait in Roots {
        Running, Time, Tick(tick), Condition(condition), Message(name), Join, MoveTo(moving), Tween(tween), Clear(clear)
    }
    Trigger as Trigger { Event { sender, name, once }, Timer { reason, due, every }, Watch { entity, field } }
}

values!(Easing, ());
values! {
    DVec2 as [f64; 2]: |point| point.to_array(), |point| DVec2::from(*point);
    Sender as format::Sender: |live| match live {
        Sender::Entity(id) => format::Sender::Entity(to_saved(id)),
        Sender::Store(id) => format::Sender::Store(*id),
        Sender::Object(_) => format::Sender::Object,
    }, |saved| match saved {
        format::Sender::Entity(id) => Sender::Entity(to_live(id)),
        format::Sender::Store(id) => Sender::Store(*id),
        // The load gives it its address.
        format::Sender::Object => Sender::Object(0),
    };
}
