//! What listeners, timers, watches and traces have in common: an owner, a function and a handle.

use std::collections::{BTreeMap, BTreeSet};

use rustc_hash::FxHashMap;

use super::InstanceId;
use super::events::Deferred;
use crate::scripting::bind::declare::methods;
use crate::scripting::bind::{declare, object_param};
use crate::scripting::loader::Root;
use crate::scripting::runtime::{Cx, Runtime};
use crate::scripting::{callback, loader, task};
use crate::types::limits::exceeded;
use crate::vm::{Class, Raise, RegistryRef, Returned, Value, Values};
use crate::world::Owner;
use crate::{EntityId, FaultKind, Name};

pub(crate) type SubscriptionId = u64;

/// About the most that one subscription takes outside Lua, where no memory limit sees it.
const HOST_BYTES: usize = 512;

/// The instructions charged for calling a subscription, so that even empty functions use up budget.
const FIRE_COST: u64 = 50;

/// What a listener returns to stop listening.
pub(super) const UNLISTEN: &str = "radiant.events.UNLISTEN";

/// The handle of a listener, timer or watch. Its payload is the id.
pub(crate) static SUBSCRIPTION: Class = Class::new("Subscription", methods!(METHODS));

/// What is listened to.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) enum Sender {
    Entity(EntityId),
    /// An instance's saved variables.
    Store(InstanceId),
    /// Any other object, by its address. Each listener keeps it alive.
    Object(usize),
}

#[derive(Clone)]
pub(crate) struct Subscription {
    pub owner: Owner,
    pub trigger: Trigger,
    /// A function, or with `object` a method or its name. A trace has none until `on_changed`.
    pub function: Option<RegistryRef>,
    pub object: Option<RegistryRef>,
    /// A listener's sender, or the value that a watch saw last.
    pub kept: Option<RegistryRef>,
    /// Its function has failed, and is not called again until a reload.
    pub failed: bool,
    /// A file made it as it loaded, and makes it again when it is reloaded.
    pub at_file_level: bool,
    /// The instance whose hook made it.
    pub maker: Option<InstanceId>,
}

impl Subscription {
    pub fn new(
        owner: Owner,
        trigger: Trigger,
        [function, object, kept]: [Option<RegistryRef>; 3],
    ) -> Self {
        let (failed, at_file_level, maker) = (false, false, None);
        Self { owner, trigger, function, object, kept, failed, at_file_level, maker }
    }
}

#[derive(Clone)]
pub(crate) enum Trigger {
    Event { sender: Sender, name: Name, once: bool },
    Timer { reason: Name, due: f64, every: Option<f64> },
    Watch { entity: EntityId, field: Name },
}

impl Trigger {
    /// The event's name, the timer's reason or the watched field.
    pub fn label(&self) -> &Name {
        let (Self::Event { name, .. }
        | Self::Timer { reason: name, .. }
        | Self::Watch { field: name, .. }) = self;
        name
    }

    pub(super) fn entity(&self) -> Option<EntityId> {
        match *self {
            Self::Event { sender: Sender::Entity(entity), .. } | Self::Watch { entity, .. } => {
                Some(entity)
            }
            _ => None,
        }
    }
}

/// One VM's listeners, timers, watches and traces.
#[derive(Clone, Default)]
pub(crate) struct Subscriptions {
    pub all: FxHashMap<SubscriptionId, Subscription>,
    by_owner: FxHashMap<Owner, BTreeSet<SubscriptionId>>,
    pub(super) listeners: BTreeSet<(Sender, Name, SubscriptionId)>,
    /// The subscriptions that each instance's hooks have made.
    by_maker: BTreeSet<(InstanceId, SubscriptionId)>,
    /// The events that wait for the next tick, by their numbers in the dispatcher.
    pub deferred: BTreeMap<u64, Deferred>,
}

impl Subscriptions {
    pub fn count(&self, owner: Owner) -> usize {
        self.by_owner.get(&owner).map_or(0, BTreeSet::len)
    }

    pub fn of(&self, owner: Owner) -> Vec<SubscriptionId> {
        self.by_owner.get(&owner).into_iter().flatten().copied().collect()
    }

    /// Gives each of `ids`, oldest first, a name that does not depend on ids: its owner, its label, and
    /// how many before it have the same two.
    pub fn with_ordinals(
        &self,
        ids: impl Iterator<Item = SubscriptionId>,
    ) -> impl Iterator<Item = (SubscriptionId, (Owner, Name, usize))> {
        let mut counts = FxHashMap::<(Owner, &Name), usize>::default();
        ids.map(move |id| {
            let (owner, label) = (self.all[&id].owner, self.all[&id].trigger.label());
            let count = counts.entry((owner, label)).or_default();
            *count += 1;
            (id, (owner, label.clone(), *count - 1))
        })
    }

    /// A subscription that an instance's hooks have made, if any is left.
    pub fn made_by(&self, maker: InstanceId) -> Option<&Subscription> {
        self.by_maker.range((maker, 0)..=(maker, u64::MAX)).next().map(|(_, id)| &self.all[id])
    }

    fn insert(&mut self, id: SubscriptionId, subscription: Subscription) {
        if let Trigger::Event { sender, name, .. } = &subscription.trigger {
            self.listeners.insert((*sender, name.clone(), id));
        }
        self.by_maker.extend(subscription.maker.map(|maker| (maker, id)));
        self.by_owner.entry(subscription.owner).or_default().insert(id);
        self.all.insert(id, subscription);
    }

    fn remove(&mut self, id: SubscriptionId) -> Option<Subscription> {
        self.disable(id);
        let subscription = self.all.remove(&id)?;
        if let Some(maker) = subscription.maker {
            self.by_maker.remove(&(maker, id));
        }
        let ids = self.by_owner.get_mut(&subscription.owner);
        if ids.is_some_and(|ids| ids.remove(&id) && ids.is_empty()) {
            self.by_owner.remove(&subscription.owner);
        }
        Some(subscription)
    }

    /// Disables a failed subscription. A listener also leaves the index, since no budget would be
    /// charged for skipping it.
    pub fn disable(&mut self, id: SubscriptionId) {
        if let Some(found) = self.all.get_mut(&id) {
            found.failed = true;
            if let Trigger::Event { sender, name, .. } = &found.trigger {
                self.listeners.remove(&(*sender, name.clone(), id));
            }
        }
    }
}

/// Adds a subscription to the selected VM.
pub(crate) fn insert_subscription(
    rt: &mut Runtime,
    id: SubscriptionId,
    subscription: Subscription,
) {
    rt.dispatcher.insert(id, rt.vm_id(), &subscription.trigger);
    rt.vm.subscriptions.insert(id, subscription);
}

pub(super) fn end_orphans(rt: &mut Runtime) {
    while let Some(id) = rt.dispatcher.orphans.pop() {
        if let Some(vm) = rt.dispatcher.vm_of(id) {
            rt.enter(vm, |cx| unsubscribe(cx, id));
        }
    }
}

object_param!(pub(super) SubscriptionRef: "Subscription", "a listener, timer or trace", SUBSCRIPTION, super::store::TRACE);

declare! {
    pub(crate) static METHODS;

    /// Stops it. Doing so twice is harmless.
    fn destroy(cx, this: SubscriptionRef) {
        unsubscribe(cx, this.0);
        Ok(Returned::NOTHING)
    }
}

/// Adds a subscription for the current owner, and gives its id; 0 if that owner, or the
/// entity that it would follow, is gone.
pub(super) fn subscribe(
    cx: &mut Cx<'_>,
    trigger: Trigger,
    [function, object, kept]: [Value; 3],
) -> Result<SubscriptionId, Raise> {
    let owner = cx.rt.world.owners.current;
    if owner.entity().is_some_and(|id| cx.rt.scripted(id).is_none())
        || trigger.entity().is_some_and(|id| cx.rt.world.entities.slot(id).is_none())
    {
        return Ok(0);
    }
    task::check_task_quota(cx, owner)?;
    let most = cx.rt.config.limits.total_memory / HOST_BYTES;
    if cx.rt.dispatcher.len() >= most {
        let what = "timers and listeners in the whole host";
        return Err(cx.kill(FaultKind::Quota, exceeded(most, what, "max_total_memory")));
    }
    let file = loader::loading_file(cx.rt);
    if let Some(file) = file.filter(|_| !function.is_nil()) {
        // So that the locals which only this function uses are saved and reloaded too.
        cx.append(loader::file_table(cx, file, Root::Listeners), function);
        if !object.is_nil() {
            cx.append(loader::file_table(cx, file, Root::ListenerObjects), object);
        }
    }
    let values =
        [function, object, kept].map(|value| (!value.is_nil()).then(|| cx.create_ref(value)));
    let (at_file_level, maker) = (file.is_some(), cx.rt.hooks.in_hook.filter(|_| file.is_none()));
    cx.rt.dispatcher.last_id += 1;
    let id = cx.rt.dispatcher.last_id;
    let subscription = Subscription::new(owner, trigger, values);
    insert_subscription(cx.rt, id, Subscription { at_file_level, maker, ..subscription });
    Ok(id)
}

pub(crate) fn unsubscribe(cx: &mut Cx<'_>, id: SubscriptionId) {
    let Some(ended) = cx.rt.vm.subscriptions.remove(id) else { return };
    cx.rt.dispatcher.remove(id, &ended.trigger);
    [ended.function, ended.object, ended.kept].into_iter().flatten().for_each(|it| cx.release(it));
}

/// Ends those of an owner's subscriptions that `which` picks.
pub(crate) fn unsubscribe_where(
    cx: &mut Cx<'_>,
    owner: Owner,
    which: impl Fn(SubscriptionId, &Subscription) -> bool,
) {
    for id in cx.rt.vm.subscriptions.of(owner) {
        if which(id, &cx.rt.vm.subscriptions.all[&id]) {
            unsubscribe(cx, id);
        }
    }
}

/// Ends what an entity listens to, and what listens to it.
pub(super) fn unsubscribe_entity(cx: &mut Cx<'_>, entity: EntityId) {
    let subscriptions = &cx.rt.vm.subscriptions;
    if subscriptions.all.is_empty() {
        return;
    }
    let mut ids = subscriptions.of(Owner::Entity(entity));
    ids.extend(cx.rt.dispatcher.following(entity));
    ids.into_iter().for_each(|id| unsubscribe(cx, id));
}

/// Calls a subscription's function for its owner. A failure is reported, and stops it alone.
pub(super) fn fire(cx: &mut Cx<'_>, id: SubscriptionId, args: impl Values) {
    let subscription = cx.rt.vm.subscriptions.all.get(&id);
    let Some(subscription) = subscription.filter(|found| !found.failed) else { return };
    let (owner, trigger, mark) = (subscription.owner, subscription.trigger.clone(), cx.mark());
    let (function, object) =
        (cx.load(subscription.function.as_ref()), cx.load(subscription.object.as_ref()));
    let once =
        matches!(trigger, Trigger::Event { once: true, .. } | Trigger::Timer { every: None, .. });
    if once {
        unsubscribe(cx, id);
    }
    let result = callback::run_as(cx, owner, trigger.label(), |cx| {
        // Many short calls may never reach the instruction hook, which is what checks the time.
        cx.check_time()?;
        cx.charge(FIRE_COST)?;
        let result = match (function, object) {
            (Value::Nil, _) => Ok(Value::Nil),
            (_, Value::Nil) => cx.eval(function, args),
            (Value::Str(_), _) => {
                cx.index(object, function).and_then(|method| cx.eval(method, (object, args)))
            }
            _ => cx.eval(function, (object, args)),
        }?;
        cx.check_time().map(|()| result)
    });
    match result {
        Ok(result) if cx.text(result) == Some(UNLISTEN) => unsubscribe(cx, id),
        Ok(_) => {}
        Err(fault) => {
            if !cx.is_killed() {
                cx.rt.vm.subscriptions.disable(id);
            }
            callback::report(cx, fault);
        }
    }
    cx.cut(mark);
}

/// After a reload: gives this VM's failed subscriptions another chance, and points each
/// listener at the table that has taken its sender's place.
pub(crate) fn revive_subscriptions(cx: &mut Cx<'_>) {
    let Cx { stack, rt } = cx;
    let Subscriptions { all, listeners, .. } = &mut rt.vm.subscriptions;
    let mark = stack.mark();
    for (&id, found) in all {
        found.failed = false;
        if let Trigger::Event { sender, name, .. } = &mut found.trigger {
            listeners.remove(&(*sender, name.clone(), id));
            if let Sender::Object(address) = sender {
                *address = stack.address(stack.load(found.kept.as_ref()));
                stack.cut(mark);
            }
            listeners.insert((*sender, name.clone(), id));
        }
    }
}
