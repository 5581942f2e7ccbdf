//! Talking to scripts.

use serde_json::Value as JsonValue;

use super::ScriptHost;
use crate::scripting::api::answer_with;
use crate::scripting::bind::{entity_table, json};
use crate::scripting::component::{Components, HeldInstance, WORLD};
use crate::scripting::{callback, component, lifecycle, task};
use crate::state::recording::format::Call;
use crate::types::json::nests_deeper;
use crate::types::limits::too_deep;
use crate::vm::Value;
use crate::world::{Message, Owner, VmId};
use crate::{EntityId, Error, Fault, Json, Name, Queries, Result};

impl ScriptHost {
    /// Runs `body`, during which `answers` answers the queries declared with
    /// [`HostBuilder::query`](crate::HostBuilder::query). It covers every call that runs Lua on
    /// this thread, and `answers` may borrow the game's own data.
    ///
    /// ```
    /// use script_host::{MemoryAssets, Query, ScriptHost, Signature, Spawn};
    ///
    /// let script = "function on_spawn(entity) entity.rocks = count_rocks() end";
    /// let mut host = ScriptHost::builder()
    ///     .assets(MemoryAssets::new().with("miner.lua", script))
    ///     .query(Signature::new("count_rocks"))
    ///     .build()?;
    ///
    /// let rocks = vec![[0.0, 0.0], [5.0, 5.0]];
    /// let mut answers = |_: &Query| Ok(rocks.len().into());
    /// let miner = host.with_queries(&mut answers, |host| host.spawn(Spawn::script("miner.lua")))?;
    /// assert_eq!(*host.field(miner, "rocks")?, 2);
    /// # Ok::<(), script_host::Error>(())
    /// ```
    pub fn with_queries<R>(
        &mut self,
        answers: &mut dyn Queries,
        body: impl FnOnce(&mut Self) -> R,
    ) -> R {
        answer_with(answers, || body(self))
    }

    /// Sends plain data to an entity's `on_message`, in the next tick. Its `sender` is nil.
    ///
    /// # Errors
    ///
    /// [`Error::NoSuchEntity`], or [`Error::Limit`] if the data nests too deeply.
    pub fn send(
        &mut self,
        to: EntityId,
        name: impl Into<Name>,
        data: impl Into<Json>,
    ) -> Result<()> {
        let data = data.into().merged();
        self.slot(to)?;
        self.check_nesting(&data)?;
        let name = name.into();
        self.record(|| Call::Send(to.to_bits(), name.to_string(), data.clone()));
        let message = Message { from: None, to, name, data, has_typed_keys: false, weight: 0 };
        self.rt.world.mail.push(message);
        Ok(())
    }

    /// Calls the script's global function `name(entity, args...)`, and gives its first result.
    ///
    /// # Errors
    ///
    /// [`Error::NoSuchEntity`]; [`Error::Invalid`] if the entity has no such function or is
    /// suspended; [`Error::Script`] if the function fails, which does not suspend the script.
    pub fn call(&mut self, id: EntityId, name: &str, args: &[JsonValue]) -> Result<Json> {
        args.iter().try_for_each(|arg| self.check_nesting(arg))?;
        let vm = self.vm_of(id)?;
        self.record(|| Call::Script(id.to_bits(), name.into(), recorded(args)));
        self.rt.enter(vm, |cx| {
            let Some(callback) = callback::find(cx, id, name) else {
                let reason =
                    match cx.rt.scripted(id).is_some_and(|scripted| scripted.is_suspended()) {
                        true => "a fault has suspended its script".to_owned(),
                        false => format!("its script has no function `{name}`"),
                    };
                return Err(Error::invalid(format!("entity {id}"), reason));
            };
            Ok(callback::run_as(cx, Owner::Entity(id), name, |cx| {
                let args =
                    args.iter().map(|arg| json::to_lua(cx, arg)).collect::<Result<Vec<_>, _>>()?;
                let result = cx.eval(callback.function, (callback.entity, &args[..]))?;
                json::for_game(cx, result, "the result")
            })?)
        })
    }

    /// Reads a field of an entity's table, such as `phase`. One that is not there is null.
    ///
    /// # Errors
    ///
    /// [`Error::NoSuchEntity`]; [`Error::Invalid`] if the entity has no Lua; [`Error::Script`] if
    /// the field is not plain data.
    pub fn field(&mut self, id: EntityId, name: &str) -> Result<Json> {
        let vm = self.vm_of(id)?;
        self.record(|| Call::Field(id.to_bits(), name.into()));
        Ok(self.rt.enter(vm, |cx| {
            let table = cx.rt.scripted(id).map(|scripted| cx.load_table(&scripted.table));
            callback::run_as(cx, Owner::Entity(id), "field", |cx| {
                let value = table.map_or(Value::Nil, |table| entity_table::field(cx, table, name));
                json::for_game(cx, value, &format!("`entity.{name}`"))
            })
        })?)
    }

    /// Reads the `_sv` of an entity's component, private fields included. A controller in it shows
    /// as its own `_sv`.
    ///
    /// # Errors
    ///
    /// [`Error::NoSuchEntity`]; [`Error::Invalid`] if it has no such component; [`Error::Script`] if
    /// a field is not plain data.
    pub fn component_data(&mut self, id: EntityId, name: &str) -> Result<Json> {
        self.slot(id)?;
        self.record(|| Call::ComponentData(id.to_bits(), name.into()));
        let missing =
            Error::invalid(format!("entity {id}"), format!("it has no component {name:?}"));
        self.read_instance_data(name, missing, |components| {
            let mut own = components.attachments.get(&id)?.components.iter();
            own.find(|(known, _)| known == name).map(|(_, part)| part)
        })
    }

    /// Reads the `_sv` of the service `namespace:name`, as [`component_data`](Self::component_data) does.
    ///
    /// # Errors
    ///
    /// [`Error::Invalid`] if there is no such service; [`Error::Script`] if a field is not plain data.
    pub fn service_data(&mut self, name: &str) -> Result<Json> {
        self.record(|| Call::ServiceData(name.into()));
        let missing = Error::invalid(format!("service {name:?}"), "no mod has made it");
        self.read_instance_data(name, missing, |components| components.services.get(name))
    }

    fn read_instance_data(
        &mut self,
        name: &str,
        missing: Error,
        find: impl FnOnce(&Components) -> Option<&HeldInstance>,
    ) -> Result<Json> {
        let Some(world) = self.rt.vms.group(WORLD) else { return Err(missing) };
        self.rt.enter(world, |cx| {
            let table = cx.load(&find(&cx.rt.vm.components).ok_or(missing)?.table);
            Ok(cx.without_limits(|cx| json::for_game(cx, table, &format!("the `_sv` of {name}")))?)
        })
    }

    /// Passes a client's request to a mod's call handler, which runs `Handler:name(session,
    /// response, args...)`. Gives what the handler returns or resolves.
    ///
    /// An argument of the form `{"$entity": id}` arrives as that entity, or as nil if it is gone.
    ///
    /// # Errors
    ///
    /// [`Error::Rejected`] if the handler rejects the call, [`Error::Script`] if it or one of its
    /// validators fails, and [`Error::File`] if no manifest has the function. None of these is
    /// queued as a fault: it concerns the caller alone.
    pub fn call_function(
        &mut self,
        name: &str,
        session: impl Into<Json>,
        args: &[JsonValue],
    ) -> Result<Json> {
        let session = session.into();
        args.iter().chain([&*session]).try_for_each(|arg| self.check_nesting(arg))?;
        self.record(|| Call::Function(name.into(), session.clone(), recorded(args)));
        component::call_function(&mut self.rt, name, &session, args)
    }

    /// Whether a fault has suspended the entity's script.
    pub fn is_suspended(&self, id: EntityId) -> bool {
        self.rt.scripted(id).is_some_and(|scripted| scripted.is_suspended())
    }

    /// The fault that has suspended the entity's script, if one has.
    pub fn fault(&self, id: EntityId) -> Option<&Fault> {
        self.rt.world.faults.get(&id).map(|fault| &**fault)
    }

    /// The fault of each suspended script, in spawn order, and then of each suspended stage.
    pub fn faults(&self) -> impl Iterator<Item = &Fault> {
        let stages = self.rt.world.stages.all.values().filter_map(|stage| stage.fault.as_ref());
        self.rt.world.faults.values().chain(stages).map(|fault| &**fault)
    }

    /// What a [`hit`](Self::hit) would multiply its damage by now. At 0 the entity is shielded.
    ///
    /// # Errors
    ///
    /// [`Error::NoSuchEntity`], or [`Error::Script`] if `entity.damage_scale` is not a number, 0 or more.
    pub fn damage_scale(&mut self, id: EntityId) -> Result<f64> {
        self.slot(id)?;
        let Some(vm) = self.rt.scripted(id).map(|scripted| scripted.vm) else { return Ok(1.0) };
        self.record(|| Call::DamageScale(id.to_bits()));
        Ok(self.rt.enter(vm, |cx| lifecycle::read_damage_scale(cx, id))?)
    }

    /// Lets a suspended script run again. Any other entity is left as it is.
    ///
    /// # Errors
    ///
    /// [`Error::NoSuchEntity`].
    pub fn resume(&mut self, id: EntityId) -> Result<()> {
        self.slot(id)?;
        self.record(|| Call::Resume(id.to_bits()));
        if let Some(scripted) = self.rt.scripted(id) {
            self.rt.enter(scripted.vm, |cx| task::revive(cx, id));
        }
        Ok(())
    }

    pub(super) fn vm_of(&self, id: EntityId) -> Result<VmId> {
        self.slot(id)?;
        let no_lua = || Error::invalid(format!("entity {id}"), "it has no script or components");
        self.rt.scripted(id).map(|scripted| scripted.vm).ok_or_else(no_lua)
    }

    pub(super) fn check_nesting(&self, data: &JsonValue) -> Result<()> {
        let nesting = self.rt.config.limits.nesting;
        match nests_deeper(data, nesting) {
            true => Err(Error::limit(too_deep(nesting))),
            false => Ok(()),
        }
    }
}

fn recorded(args: &[JsonValue]) -> Vec<Json> {
    args.iter().cloned().map(Json::from).collect()
}
