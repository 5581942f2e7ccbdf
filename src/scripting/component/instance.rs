//! Components, controllers and services: objects with saved variables and a lifecycle.

use rustc_hash::FxHashMap;

use super::radiant::STATE_MACHINE;
use super::store::STORE;
use crate::content::mods::Section;
use crate::scripting::bind::{Rest, declare};
use crate::scripting::runtime::Cx;
use crate::scripting::runtime::native;
use crate::vm::{Handle, Key, Outcome, Raise, Returned, Stack, Table, Value, Values, fail};
use crate::world::Owner;
use crate::{EntityId, Error, Fault, FileError, Name};

pub(crate) type InstanceId = u64;

/// Maps each id to its table, without keeping a controller alive that scripts have let go of.
static TABLES: Key = Key("instances");
/// Maps each instance to the set of `_sv` keys that its `initialize` assigned.
static DECLARED: Key = Key("declared keys");
/// Maps each `_sv` to the id of its instance.
static HOLDERS: Key = Key("holders");
/// In the metatable that `_sv` has during `initialize`: that set.
static RECORDING: Key = Key("recording");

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
pub(crate) struct Undestroyed {
    owner: Owner,
    id: InstanceId,
    /// Keeps it alive meanwhile.
    table: Handle,
    ignores_faults: bool,
}

#[derive(Clone, Default)]
pub(crate) struct Instances {
    all: FxHashMap<InstanceId, Instance>,

    /// The size at which to look for those that Lua has collected.
    next_sweep: usize,
}

impl Instances {
    pub fn get(&self, id: InstanceId) -> Option<&Instance> {
        self.all.get(&id)
    }
}

/// The id of a component, controller or service.
pub(crate) fn instance_of(stack: &Stack<'_>, table: Table) -> Option<InstanceId> {
    let [id, _] = stack.payload(stack.get(table, "__saved_variables"), &STORE)?;
    // A copy of an instance has its store too.
    stack.raw_equal(stack.instance_table(id), table).then_some(id)
}

declare! {
    pub(super) static FUNCTIONS;

    /// Makes the controller `namespace:name`, and passes the other arguments to its `create`.
    fn create_controller(cx, name: Name, args: Rest) -> "any" {
        let (_, controller) = cx.create_controller(name, args.0)?;
        cx.carry_on(controller)
    }
}

impl Stack<'_> {
    pub fn instance_table(&self, id: InstanceId) -> Option<Table> {
        self.get(self.weak_table(&TABLES, "v"), id).table()
    }

    pub fn declared_keys(&self, instance: Table) -> Option<Table> {
        self.get(self.weak_table(&DECLARED, "k"), instance).table()
    }

    pub fn note_saved_variables(&self, data: Table, id: InstanceId) {
        self.set(self.weak_table(&HOLDERS, "k"), data, id);
    }

    /// The instance whose `_sv` this table is.
    pub fn holder_of(&self, data: Table) -> Option<InstanceId> {
        self.get(self.weak_table(&HOLDERS, "k"), data).integer().map(|id| id as InstanceId)
    }

    /// Finds the instances that have been given a new `_sv`, for [`Self::holder_of`], and gives how
    /// many instances there are. Nothing tells the host of such an assignment.
    pub fn find_new_saved_variables(&mut self) -> u64 {
        let mark = self.mark();
        let (mut entries, mut count) = (self.entries(self.weak_table(&TABLES, "v")), 0);
        while let Some((id, instance)) = entries.next(self) {
            let data = instance.table().and_then(|instance| self.saved_variables(instance));
            if let (Some(data), Value::Int(id)) = (data, id)
                && self.holder_of(data).is_none()
            {
                self.note_saved_variables(data, id as InstanceId);
            }
            count += 1;
        }
        self.cut(mark);
        count
    }

    /// An instance's `_sv`.
    pub fn saved_variables(&self, instance: Table) -> Option<Table> {
        self.get(instance, "_sv").table()
    }
}

impl Cx<'_> {
    pub fn is_in_world(&self) -> bool {
        self.rt.vm.group.as_deref() == Some(super::WORLD)
    }

    pub fn require_world(&self, what: &str) -> Result<(), Raise> {
        if !self.is_in_world() {
            fail!("{what} live in the group \"world\"; give this enemy that `group`");
        }
        Ok(())
    }

    /// The class in a file that a manifest names.
    pub fn class_in(&mut self, path: &Name) -> Result<Table, Raise> {
        let class = self.require_file(path, None)?;
        class.table().ok_or_else(|| {
            let problem = format!(
                "the file must end with `return YourClass`, but returns {}",
                self.describe(class)
            );
            Box::new(Fault::from(Error::from(FileError::new(path, problem)))).into()
        })
    }

    pub fn class_of(&mut self, name: &str, role: &Role) -> Result<Table, Raise> {
        let path = self.class_path(name, role)?;
        self.class_in(&path)
    }

    fn class_path(&self, name: &str, role: &Role) -> Result<Name, Raise> {
        Ok(match role {
            Role::Service(path) => path.clone(),
            Role::Controller if name == "radiant:state_machine" => STATE_MACHINE.into(),
            Role::Controller => self.rt.mods.find(Section::Controllers, name)?.clone(),
            Role::Component(_) => self.rt.mods.find(Section::Components, name)?.clone(),
        })
    }

    /// Blames an instance's file for an error that no line of Lua raised.
    fn blame_class(&self, id: InstanceId, raise: Raise) -> Raise {
        let mut raise = match raise {
            Raise::Message(_) => Raise::Thrown(self.fault_from(raise)),
            other => other,
        };
        if let Raise::Fault(fault) | Raise::Thrown(fault) = &mut raise
            && fault.file.is_none()
            && let Some(instance) = self.rt.vm.components.instances.get(id)
        {
            fault.file = self.class_path(&instance.name, &instance.role).ok();
        }
        raise
    }

    /// Registers `table` as an instance, and gives it its `_sv` and its store.
    pub fn enrol(&mut self, table: Table, id: InstanceId, instance: Instance) {
        self.scope(|cx| {
            let data = cx.new_table();
            cx.set(table, "_sv", data);
            cx.note_saved_variables(data, id);
            cx.set(table, "__saved_variables", cx.new_object(&STORE, [id, 0]));
            match instance.role {
                Role::Component(entity) => cx.set(table, "_entity", cx.entity_value(entity)),
                Role::Controller => cx.set(table, "destroy", native!(destroy_controller)),
                Role::Service(_) => {}
            }
            cx.set(cx.weak_table(&TABLES, "v"), id, table);
        });
        let Cx { stack, rt } = self;
        rt.hooks.note_unsent(id);
        let instances = &mut rt.vm.components.instances;
        instances.all.insert(id, instance);
        if instances.all.len() > instances.next_sweep {
            let mark = stack.mark();
            instances.all.retain(|&id, _| {
                stack.cut(mark);
                stack.instance_table(id).is_some()
            });
            instances.next_sweep = 2 * instances.all.len() + 64;
        }
    }

    /// Makes `table` an instance of its class: `__init` runs, and nothing else yet.
    pub fn construct(
        &mut self,
        table: Table,
        id: InstanceId,
        name: Name,
        role: Role,
    ) -> Result<(), Raise> {
        let class = self.class_of(&name, &role)?;
        self.set_class(table, class)?;
        self.hook_body(table, &name, "__init", ())?;
        self.enrol(table, id, Instance { name, role, version: 0, destroyed: false });
        Ok(())
    }

    /// Runs `initialize`, noting the keys of `_sv` that it assigns, nil included.
    pub fn initialize(&mut self, id: InstanceId) -> Result<(), Raise> {
        self.scope(|cx| {
            let Some((table, data)) =
                cx.instance_table(id).and_then(|table| Some((table, cx.saved_variables(table)?)))
            else {
                return Ok(());
            };
            let (declared, recorder) = (cx.new_table(), cx.new_table());
            cx.set(cx.weak_table(&DECLARED, "k"), table, declared);
            cx.set(recorder, &RECORDING, declared);
            cx.set(recorder, "__newindex", native!(declare_key));
            cx.set_metatable(data, Some(recorder));
            let result = cx.hook(id, "initialize", ());
            if cx.raw_equal(cx.metatable(data), recorder) {
                cx.set_metatable(data, None);
            }
            result?;
            // It may have assigned `_sv` as a whole, which the recorder does not see.
            if let Some(assigned) =
                cx.saved_variables(table).filter(|&now| !cx.raw_equal(now, data))
            {
                cx.note_saved_variables(assigned, id);
                cx.copy_into(assigned, declared)?;
            }

            let version = cx.hook(id, "get_version", ())?;
            let Some(instance) = cx.rt.vm.components.instances.all.get_mut(&id) else {
                return Ok(());
            };
            match version.integer().or(version.is_nil().then_some(0)) {
                Some(version) => instance.version = version,
                None => {
                    let problem =
                        format!("`get_version` of {} must give a whole number", instance.name);
                    return Err(cx.blame_class(id, Raise::Message(problem)));
                }
            }
            Ok(())
        })
    }

    /// Calls a hook of an instance that has not been destroyed, for the current owner.
    pub fn hook(&mut self, id: InstanceId, hook: &str, args: impl Values) -> Result<Value, Raise> {
        let instance =
            self.rt.vm.components.instances.get(id).filter(|instance| !instance.destroyed);
        match (instance.map(|instance| instance.name.clone()), self.instance_table(id)) {
            (Some(name), Some(table)) => {
                let outer = self.rt.hooks.in_hook.replace(id);
                let result = self.hook_body(table, &name, hook, args);
                self.rt.hooks.in_hook = outer;
                result.map_err(|raise| self.blame_class(id, raise))
            }
            _ => Ok(Value::Nil),
        }
    }

    fn hook_body(
        &mut self,
        table: Table,
        name: &str,
        hook: &str,
        args: impl Values,
    ) -> Result<Value, Raise> {
        self.call_method(table, hook, args).inspect_err(|_| self.note_failed_hook(name, hook))
    }

    fn note_failed_hook(&mut self, name: &str, hook: &str) {
        self.rt.failed_in.get_or_insert_with(|| format!("{name}.{hook}").into());
    }

    /// Takes a new instance straight through its hooks.
    pub fn bring_up(&mut self, id: InstanceId, args: impl Values) -> Result<(), Raise> {
        self.initialize(id)?;
        self.hook(id, "create", args)?;
        self.hook(id, "activate", ())?;
        self.hook(id, "post_activate", ()).map(drop)
    }

    pub(super) fn create_controller(
        &mut self,
        name: Name,
        args: impl Values,
    ) -> Result<(InstanceId, Table), Raise> {
        self.require_world("controllers")?;
        let (id, table) = (self.rt.hooks.next_instance(), self.new_table());
        // Nested, so that a controller which makes itself meets the limit on depth.
        let owner = self.rt.world.accounts.current;
        self.run_as(owner, "create_controller", |cx| {
            cx.construct(table, id, name, Role::Controller)?;
            cx.bring_up(id, args)
        })
        .inspect_err(|_| self.quietly(|cx| cx.destroy_as(owner, id)))?;
        Ok((id, table))
    }

    /// Runs the class's `destroy`, unless it has run already.
    pub(super) fn destroy_instance(&mut self, id: InstanceId) -> Result<(), Raise> {
        let table = self.instance_table(id);
        let instance =
            self.rt.vm.components.instances.get(id).filter(|instance| !instance.destroyed);
        let (Some(table), Some(instance)) = (table, instance) else {
            return Ok(());
        };
        let (name, is_controller) =
            (instance.name.clone(), matches!(instance.role, Role::Controller));
        self.mark_destroyed(id);
        // If `initialize` never began, there is nothing to undo.
        if self.declared_keys(table).is_none() {
            return Ok(());
        }
        // A controller's own `destroy` field is ours.
        let holder = if is_controller {
            self.metatable(table).map(|class| self.get(class, "__index"))
        } else {
            None
        };
        let result = match self.index(
            holder.filter(|class| class.table().is_some()).unwrap_or(table.into()),
            "destroy",
        )? {
            Value::Nil => Ok(()),
            destroy => self.call(destroy, table).map(drop),
        };
        result
            .inspect_err(|_| self.note_failed_hook(&name, "destroy"))
            .map_err(|raise| self.blame_class(id, raise))
    }

    /// The same for an owner, whose failure is reported and stops nothing else. If it cannot start,
    /// as while a kill unwinds, it waits for [`Self::finish_destroying`].
    pub(super) fn destroy_as(&mut self, owner: Owner, id: InstanceId) {
        self.try_destroy(owner, id);
        if self.rt.vm.components.instances.get(id).is_some_and(|instance| !instance.destroyed) {
            let table = self.scope(|cx| cx.hold(cx.instance_table(id)));
            let ignores_faults = self.rt.world.outbox.ignores_faults;
            self.rt.hooks.undestroyed.push(Undestroyed { owner, id, table, ignores_faults });
        }
    }

    fn try_destroy(&mut self, owner: Owner, id: InstanceId) {
        let result = self.scope(|cx| cx.run_as(owner, "destroy", |cx| cx.destroy_instance(id)));
        result.unwrap_or_else(|fault| self.report(fault));
    }

    /// Runs the `destroy`s that had to wait, once no call is in progress. Any that these leave waiting
    /// in turn are passed over, or this might never end.
    #[cold]
    pub fn finish_destroying(&mut self) {
        let mut waiting = std::mem::take(&mut self.rt.hooks.undestroyed);
        for &Undestroyed { owner, id, ignores_faults, .. } in &waiting {
            match ignores_faults {
                true => self.quietly(|cx| cx.try_destroy(owner, id)),
                false => self.try_destroy(owner, id),
            }
        }
        waiting.append(&mut self.rt.hooks.undestroyed);
        for Undestroyed { id, table, .. } in waiting {
            self.mark_destroyed(id);
            self.release(table);
        }
    }

    fn mark_destroyed(&mut self, id: InstanceId) {
        self.rt.vm.components.instances.all.entry(id).and_modify(|found| found.destroyed = true);
        self.rt.hooks.note_unsent(id);
        self.end_traces(id);
    }

    /// Warns if a part that has been removed has left a listener or timer running.
    pub(super) fn warn_of_leftovers(&mut self, id: InstanceId) {
        if let Some(left) = self.rt.vm.subscriptions.made_by(id)
            && let Some(instance) =
                self.rt.vm.components.instances.get(id).filter(|found| found.destroyed)
            && let Ok(file) = self.class_path(&instance.name, &instance.role)
        {
            let why = format!(
                "the listener or timer {:?} goes on after {} is removed; keep its handle, and call `:destroy()` on it in `destroy`",
                left.trigger.label(),
                instance.name
            );
            self.rt.warn(FileError::new(file, why));
        }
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
    let result = cx.destroy_instance(id.ok_or("destroy: call it with `:` on a controller")?);
    // The caller may catch the error, and its label must not stick to a later one.
    cx.rt.failed_in = None;
    result.and_then(|()| cx.carry_on(()))
}
