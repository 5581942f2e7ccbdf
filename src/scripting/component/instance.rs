//! Components, controllers and services: objects with saved variables and a lifecycle.

use rustc_hash::FxHashMap;

use super::radiant::STATE_MACHINE;
use super::store::STORE;
use super::{attachments, class, store};
use crate::content::mods::Section;
use crate::scripting::bind::{Rest, declare};
use crate::scripting::runtime::{Cx, native};
use crate::scripting::{callback, loader, task};
use crate::vm::{
    Key, Native, Outcome, Raise, RegistryRef, Returned, Stack, Table, Value, Values, fail,
};
use crate::world::Owner;
use crate::{EntityId, Error, Fault, FileError, Name};

pub(crate) type InstanceId = u64;

/// Maps each id to its table, without keeping a controller alive that scripts have let go of.
static TABLES: Key = Key("instances");
/// Maps each instance to the set of `_sv` keys that its `initialize` assigned.
pub(crate) static DECLARED: Key = Key("declared keys");
/// Maps each `_sv` to the id of its instance.
pub(crate) static HOLDERS: Key = Key("holders");
/// Holds the set of assigned keys, in the metatable that `_sv` has during `initialize`.
static RECORDING: Key = Key("recording");

pub(super) const DESTROY_CONTROLLER: Native = native!(destroy_controller);
pub(super) const DECLARE_KEY: Native = native!(declare_key);

#[derive(Clone)]
pub(crate) enum Role {
    Component(EntityId),
    Controller,
    /// With its class's file.
    Service(Name),
}

#[derive(Clone)]
pub(crate) struct Instance {
    /// `namespace:name`.
    pub name: Name,
    pub role: Role,
    /// What `get_version` gave when its `_sv` was set up.
    pub version: i64,
    pub destroyed: bool,
}

/// An instance that has left its holder, and whose `destroy` has yet to run.
#[derive(Clone)]
pub(crate) struct Undestroyed {
    owner: Owner,
    id: InstanceId,
    /// Keeps it alive meanwhile.
    table: RegistryRef,
    ignores_faults: bool,
}

#[derive(Clone, Default)]
pub(crate) struct Instances {
    all: FxHashMap<InstanceId, Instance>,
    /// The size at which to drop the entries of instances that Lua has collected.
    next_sweep: usize,
}

impl Instances {
    pub fn get(&self, id: InstanceId) -> Option<&Instance> {
        self.all.get(&id)
    }
}

/// The id of a component, controller or service.
pub(crate) fn instance_of(stack: &Stack<'_>, table: Table) -> Option<InstanceId> {
    let instances = instance_tables(stack)?;
    let [id, _] = stack.payload(stack.get(table, "__saved_variables"), &STORE)?;
    // A copy of an instance has its store too.
    stack.raw_equal(stack.get(instances, id), table).then_some(id)
}

declare! {
    pub(super) static FUNCTIONS;

    /// Makes the controller `namespace:name`, and passes the other arguments to its `create`.
    fn create_controller(cx, name: Name, args: Rest) -> "any" {
        let (_, controller) = new_controller(cx, name, args.0)?;
        task::return_unless_cancelled(cx, controller)
    }
}

pub(crate) fn instance_table(stack: &Stack<'_>, id: InstanceId) -> Option<Table> {
    stack.get(stack.weak_table(&TABLES, "v"), id).table()
}

/// Maps the id of each instance that is still alive to its table, if the VM has had any.
pub(crate) fn instance_tables(stack: &Stack<'_>) -> Option<Table> {
    stack.get(stack.registry(), &TABLES).table()
}

/// Makes `table` known as an instance, and changes nothing in it.
pub(crate) fn adopt_instance(cx: &mut Cx<'_>, table: Table, id: InstanceId, instance: Instance) {
    cx.scope(|cx| cx.set(cx.weak_table(&TABLES, "v"), id, table));
    cx.rt.vm.components.instances.all.insert(id, instance);
}

pub(crate) fn declared_keys(stack: &Stack<'_>, instance: Table) -> Option<Table> {
    stack.get(stack.weak_table(&DECLARED, "k"), instance).table()
}

pub(crate) fn note_saved_variables(stack: &Stack<'_>, data: Table, id: InstanceId) {
    stack.set(stack.weak_table(&HOLDERS, "k"), data, id);
}

/// The instance whose `_sv` this table is.
pub(crate) fn holder_of(stack: &Stack<'_>, data: Table) -> Option<InstanceId> {
    stack.get(stack.weak_table(&HOLDERS, "k"), data).integer().map(|id| id as InstanceId)
}

/// Finds the instances that have been given a new `_sv`, for [`holder_of`]. Nothing tells the
/// host of such an assignment.
pub(crate) fn find_new_saved_variables(stack: &mut Stack<'_>) {
    let mark = stack.mark();
    let mut entries = stack.entries(stack.weak_table(&TABLES, "v"));
    while let Some((id, instance)) = entries.next(stack) {
        let data = instance.table().and_then(|instance| saved_variables(stack, instance));
        if let (Some(data), Value::Int(id)) = (data, id)
            && holder_of(stack, data).is_none()
        {
            note_saved_variables(stack, data, id as InstanceId);
        }
    }
    stack.cut(mark);
}

/// An instance's `_sv`.
pub(crate) fn saved_variables(stack: &Stack<'_>, instance: Table) -> Option<Table> {
    stack.get(instance, "_sv").table()
}

pub(crate) fn is_in_world(cx: &Cx<'_>) -> bool {
    cx.rt.vm.group.as_deref() == Some(super::WORLD)
}

pub(crate) fn require_world(cx: &Cx<'_>, what: &str) -> Result<(), Raise> {
    if !is_in_world(cx) {
        fail!("{what} live in the group \"world\"; give this enemy that `group`");
    }
    Ok(())
}

/// The class in a file that a manifest names.
pub(crate) fn class_in(cx: &mut Cx<'_>, path: &Name) -> Result<Table, Raise> {
    let class = loader::require_file(cx, path, None)?;
    class.table().ok_or_else(|| {
        let got = cx.describe(class);
        let problem = format!("the file must end with `return YourClass`, but returns {got}");
        let source = cx.rt.mods.source_of(path);
        Box::new(Fault::from(Error::from(FileError::new(source, problem)))).into()
    })
}

pub(crate) fn class_of(cx: &mut Cx<'_>, name: &str, role: &Role) -> Result<Table, Raise> {
    let path = class_path(cx, name, role)?;
    class_in(cx, &path)
}

fn class_path(cx: &Cx<'_>, name: &str, role: &Role) -> Result<Name, Raise> {
    Ok(match role {
        Role::Service(path) => path.clone(),
        Role::Controller if name == "radiant:state_machine" => STATE_MACHINE.into(),
        Role::Controller => cx.rt.mods.find(Section::Controllers, name)?.clone(),
        Role::Component(_) => cx.rt.mods.find(Section::Components, name)?.clone(),
    })
}

/// Blames an instance's file for an error that no line of Lua raised.
fn blame_class(cx: &Cx<'_>, id: InstanceId, raise: Raise) -> Raise {
    let mut raise = match raise {
        Raise::Message(_) => Raise::Thrown(cx.fault_from(raise)),
        other => other,
    };
    if let Raise::Fault(fault) | Raise::Thrown(fault) = &mut raise
        && fault.file.is_none()
        && let Some(instance) = cx.rt.vm.components.instances.get(id)
    {
        fault.file = class_path(cx, &instance.name, &instance.role).ok();
    }
    raise
}

/// Registers `table` as an instance, and gives it its `_sv` and its store.
pub(crate) fn register(cx: &mut Cx<'_>, table: Table, id: InstanceId, instance: Instance) {
    cx.scope(|cx| {
        let data = cx.new_table();
        cx.set(table, "_sv", data);
        note_saved_variables(cx, data, id);
        cx.set(table, "__saved_variables", cx.new_object(&STORE, [id, 0]));
        match instance.role {
            Role::Component(entity) => {
                cx.set(table, "_entity", attachments::entity_value(cx, entity))
            }
            Role::Controller => cx.set(table, "destroy", DESTROY_CONTROLLER),
            Role::Service(_) => {}
        }
    });
    adopt_instance(cx, table, id, instance);
    let Cx { stack, rt } = cx;
    rt.hooks.note_unsent(id);
    let instances = &mut rt.vm.components.instances;
    if instances.all.len() > instances.next_sweep {
        let mark = stack.mark();
        instances.all.retain(|&id, _| {
            stack.cut(mark);
            instance_table(stack, id).is_some()
        });
        instances.next_sweep = 2 * instances.all.len() + 64;
    }
}

/// Makes `table` an instance of its class: `__init` runs, and nothing else yet.
pub(crate) fn construct(
    cx: &mut Cx<'_>,
    table: Table,
    id: InstanceId,
    name: Name,
    role: Role,
) -> Result<(), Raise> {
    let class = class_of(cx, &name, &role)?;
    class::set_class(cx, table, class)?;
    hook_body(cx, table, &name, "__init", ())?;
    register(cx, table, id, Instance { name, role, version: 0, destroyed: false });
    Ok(())
}

/// Runs `initialize`, noting the keys of `_sv` that it assigns, nil included.
pub(crate) fn initialize(cx: &mut Cx<'_>, id: InstanceId) -> Result<(), Raise> {
    cx.scope(|cx| {
        let Some(table) = instance_table(cx, id) else { return Ok(()) };
        let Some(data) = saved_variables(cx, table) else { return Ok(()) };
        let (declared, recorder) = (cx.new_table(), cx.new_table());
        cx.set(cx.weak_table(&DECLARED, "k"), table, declared);
        cx.set(recorder, &RECORDING, declared);
        cx.set(recorder, "__newindex", DECLARE_KEY);
        cx.set_metatable(data, Some(recorder));
        let result = call_hook(cx, id, "initialize", ());
        if cx.raw_equal(cx.metatable(data), recorder) {
            cx.set_metatable(data, None);
        }
        result?;
        // It may have assigned `_sv` as a whole, which the recorder does not see.
        if let Some(assigned) = saved_variables(cx, table).filter(|&now| !cx.raw_equal(now, data)) {
            note_saved_variables(cx, assigned, id);
            cx.copy_into(assigned, declared)?;
        }

        let version = call_hook(cx, id, "get_version", ())?;
        let Some(instance) = cx.rt.vm.components.instances.all.get_mut(&id) else { return Ok(()) };
        let Some(version) = version.integer().or(version.is_nil().then_some(0)) else {
            let problem = format!("`get_version` of {} must give a whole number", instance.name);
            return Err(blame_class(cx, id, Raise::Message(problem)));
        };
        instance.version = version;
        Ok(())
    })
}

/// Calls a hook of an instance that has not been destroyed, for the current owner.
pub(crate) fn call_hook(
    cx: &mut Cx<'_>,
    id: InstanceId,
    hook: &str,
    args: impl Values,
) -> Result<Value, Raise> {
    let instance = cx.rt.vm.components.instances.get(id).filter(|instance| !instance.destroyed);
    match (instance.map(|instance| instance.name.clone()), instance_table(cx, id)) {
        (Some(name), Some(table)) => {
            let outer = cx.rt.hooks.in_hook.replace(id);
            let result = hook_body(cx, table, &name, hook, args);
            cx.rt.hooks.in_hook = outer;
            result.map_err(|raise| blame_class(cx, id, raise))
        }
        _ => Ok(Value::Nil),
    }
}

fn hook_body(
    cx: &mut Cx<'_>,
    table: Table,
    name: &str,
    hook: &str,
    args: impl Values,
) -> Result<Value, Raise> {
    class::call_method(cx, table, hook, args).inspect_err(|_| note_failed_hook(cx, name, hook))
}

fn note_failed_hook(cx: &mut Cx<'_>, name: &str, hook: &str) {
    cx.rt.failed_in.get_or_insert_with(|| format!("{name}.{hook}").into());
}

/// Runs a new instance's `initialize`, `create`, `activate` and `post_activate`.
pub(crate) fn run_first_hooks(
    cx: &mut Cx<'_>,
    id: InstanceId,
    args: impl Values,
) -> Result<(), Raise> {
    initialize(cx, id)?;
    call_hook(cx, id, "create", args)?;
    call_hook(cx, id, "activate", ())?;
    call_hook(cx, id, "post_activate", ()).map(drop)
}

fn new_controller(
    cx: &mut Cx<'_>,
    name: Name,
    args: impl Values,
) -> Result<(InstanceId, Table), Raise> {
    require_world(cx, "controllers")?;
    let (id, table) = (cx.rt.hooks.next_instance(), cx.new_table());
    // Nested, so that a controller which makes itself meets the limit on depth.
    let owner = cx.rt.world.owners.current;
    callback::run_as(cx, owner, "create_controller", |cx| {
        construct(cx, table, id, name, Role::Controller)?;
        run_first_hooks(cx, id, args)
    })
    .inspect_err(|_| attachments::ignoring_faults(cx, |cx| destroy_as(cx, owner, id)))?;
    Ok((id, table))
}

/// Runs the class's `destroy`, unless it has run already.
fn destroy_instance(cx: &mut Cx<'_>, id: InstanceId) -> Result<(), Raise> {
    let table = instance_table(cx, id);
    let instance = cx.rt.vm.components.instances.get(id).filter(|instance| !instance.destroyed);
    let (Some(table), Some(instance)) = (table, instance) else { return Ok(()) };
    let (name, is_controller) = (instance.name.clone(), matches!(instance.role, Role::Controller));
    mark_destroyed(cx, id);
    // If `initialize` never began, there is nothing to undo.
    if declared_keys(cx, table).is_none() {
        return Ok(());
    }
    // A controller's own `destroy` field is the host's function, so look in its class.
    let metatable = if is_controller { cx.metatable(table) } else { None };
    let class = metatable.and_then(|metatable| cx.get(metatable, "__index").table());
    let result = match cx.index(class.unwrap_or(table), "destroy")? {
        Value::Nil => Ok(()),
        destroy => cx.call(destroy, table).map(drop),
    };
    result
        .inspect_err(|_| note_failed_hook(cx, &name, "destroy"))
        .map_err(|raise| blame_class(cx, id, raise))
}

/// Runs `destroy` for `owner`. A failure is reported and stops nothing else. If it cannot start,
/// as while a kill unwinds, it waits for [`finish_destroying`].
pub(super) fn destroy_as(cx: &mut Cx<'_>, owner: Owner, id: InstanceId) {
    try_destroy(cx, owner, id);
    if cx.rt.vm.components.instances.get(id).is_some_and(|instance| !instance.destroyed) {
        let table = cx.scope(|cx| cx.create_ref(instance_table(cx, id)));
        let ignores_faults = cx.rt.world.outbox.ignores_faults;
        cx.rt.hooks.undestroyed.push(Undestroyed { owner, id, table, ignores_faults });
    }
}

fn try_destroy(cx: &mut Cx<'_>, owner: Owner, id: InstanceId) {
    let result =
        cx.scope(|cx| callback::run_as(cx, owner, "destroy", |cx| destroy_instance(cx, id)));
    result.unwrap_or_else(|fault| callback::report(cx, fault));
}

/// Runs the `destroy`s that had to wait, once no call is in progress. Any further ones that these
/// leave waiting are skipped, or this might never end.
#[cold]
pub(crate) fn finish_destroying(cx: &mut Cx<'_>) {
    let mut waiting = std::mem::take(&mut cx.rt.hooks.undestroyed);
    for &Undestroyed { owner, id, ignores_faults, .. } in &waiting {
        match ignores_faults {
            true => attachments::ignoring_faults(cx, |cx| try_destroy(cx, owner, id)),
            false => try_destroy(cx, owner, id),
        }
    }
    waiting.append(&mut cx.rt.hooks.undestroyed);
    for Undestroyed { id, table, .. } in waiting {
        mark_destroyed(cx, id);
        cx.release(table);
    }
}

fn mark_destroyed(cx: &mut Cx<'_>, id: InstanceId) {
    cx.rt.vm.components.instances.all.entry(id).and_modify(|found| found.destroyed = true);
    cx.rt.hooks.note_unsent(id);
    store::end_traces(cx, id);
}

/// Warns if a removed component or observer has left a listener or timer running.
pub(super) fn warn_of_leftovers(cx: &mut Cx<'_>, id: InstanceId) {
    if let Some(left) = cx.rt.vm.subscriptions.made_by(id)
        && let Some(instance) =
            cx.rt.vm.components.instances.get(id).filter(|found| found.destroyed)
        && let Ok(file) = class_path(cx, &instance.name, &instance.role)
    {
        let why = format!(
            "the listener or timer {:?} goes on after {} is removed; keep its handle, and call `:destroy()` on it in `destroy`",
            left.trigger.label(),
            instance.name
        );
        cx.rt.warn(FileError::new(file, why));
    }
}

fn declare_key(cx: &mut Cx<'_>) -> Outcome {
    match cx.arg(1) {
        Value::Nil => fail!("table index is nil"),
        Value::Float(key) if key.is_nan() => fail!("table index is NaN"),
        _ => {}
    }
    if let Some(data) = cx.arg(0).table() {
        let declared = cx.metatable(data).and_then(|recorder| cx.get(recorder, &RECORDING).table());
        declared.into_iter().for_each(|declared| cx.set(declared, cx.arg(1), true));
        cx.set(data, cx.arg(1), cx.arg(2));
    }
    Ok(Returned::NOTHING)
}

fn destroy_controller(cx: &mut Cx<'_>) -> Outcome {
    let id = cx.arg(0).table().and_then(|table| instance_of(cx, table));
    let result = destroy_instance(cx, id.ok_or("destroy: call it with `:` on a controller")?);
    // The caller may catch the error, and its label must not stick to a later one.
    cx.rt.failed_in = None;
    result.and_then(|()| task::return_unless_cancelled(cx, ()))
}
