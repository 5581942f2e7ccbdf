//! Starting and stopping stage scripts.

use super::ScriptHost;
use crate::scripting::stage;
use crate::state::recording::format::Call;
use crate::{Error, Fault, Json, Result, StageId};

impl ScriptHost {
    /// Runs the function `stage(params)` of a Lua file as a task, up to its first wait. When it returns, there is
    /// an [`Event::StageEnded`](crate::Event::StageEnded). Stages may overlap.
    ///
    /// A failure of that function is a fault. It suspends the stage until a reload, or ends it if the host
    /// [despawns on faults](crate::HostBuilder::despawn_on_fault).
    ///
    /// ```
    /// use script_host::{Event, Json, MemoryAssets, ScriptHost};
    ///
    /// let script = "function stage() wait(0.5) end";
    /// let mut host = ScriptHost::builder().assets(MemoryAssets::new().with("short.stage.lua", script)).build()?;
    /// host.start_stage("short.stage.lua", Json::NULL)?;
    /// host.tick(0.5);
    /// assert!(matches!(host.drain_events().last(), Some(Event::StageEnded { completed: true, .. })));
    /// # Ok::<(), script_host::Error>(())
    /// ```
    ///
    /// # Errors
    ///
    /// [`Error::Script`] if the file fails to load or has no such function, [`Error::File`] for a bad path,
    /// [`Error::Invalid`] unless the params are null, an object or a list, and [`Error::Limit`] if they nest too
    /// deeply or the host is full.
    pub fn start_stage(&mut self, path: &str, params: impl Into<Json>) -> Result<StageId> {
        let params = params.into().merged();
        self.check_nesting(&params)?;
        if !(params.is_null() || params.is_object() || params.is_array()) {
            return Err(Error::invalid(
                "params",
                "must be an object or a list, as a stage gets them as a table",
            ));
        }
        self.record(|| Call::StartStage(path.into(), params.clone()));
        self.rt.broken.clear();
        stage::start(&mut self.rt, path, params)
    }

    /// Ends a stage with no event, and tells whether it was running. The enemies and frames that it has started stay.
    pub fn stop_stage(&mut self, id: StageId) -> bool {
        self.record(|| Call::StopStage(id.0));
        stage::stop(&mut self.rt, id).is_some()
    }

    /// Each stage that has yet to end, with its path, oldest first.
    pub fn stages(&self) -> impl Iterator<Item = (StageId, &str)> {
        self.rt.world.stages.all.iter().map(|(&id, stage)| (id, stage.path.as_str()))
    }

    /// The file and line of the latest step that a stage's own task has taken, which is where it waits.
    pub fn stage_line(&self, id: StageId) -> Option<(&str, u32)> {
        let stage = self.rt.world.stages.all.get(&id)?;
        let (file, place) = stage.progress.tracks.get(&stage.task)?.last.as_ref()?.lines.last()?;
        Some((file, place.div_ceil(2)))
    }

    /// The fault that has suspended a stage, if one has.
    pub fn stage_fault(&self, id: StageId) -> Option<&Fault> {
        self.rt.world.stages.all.get(&id)?.fault.as_deref()
    }
}
