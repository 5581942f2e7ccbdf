//! Making recordings, and playing them.

use std::collections::BTreeSet;
use std::fmt;
use std::sync::Arc;

use glam::Vec2;
use serde_json::Value;

use super::{HostBuilder, ScriptHost};
use crate::bullet::{Encoded, Settings};
use crate::content::assets::FileDigests;
use crate::scripting::api::answer_with;
use crate::state::recording::format::{Body, Call, Entry, Function};
use crate::state::recording::{Entries, Tally, settings};
use crate::{
    Difference, EntityId, Error, Event, Fault, Frame, FrameId, Json, Name, Player, Query,
    Recording, Result, Save, Selector, Volley,
};

/// Plays a [`Recording`] on a host of its own, and checks each tick against it.
///
/// ```
/// use script_host::{Recording, ScriptHost, Spawn};
///
/// let mut host = ScriptHost::builder().record(true).build()?;
/// host.spawn(Spawn::kind("warden"))?;
/// (0..120).for_each(|_| host.tick(1.0 / 60.0));
/// let bytes = host.recording()?.to_bytes();
///
/// let mut replay = ScriptHost::builder().build_replay(&Recording::from_bytes(&bytes)?)?;
/// while replay.step() {}
/// assert_eq!(replay.difference(), None);
/// assert_eq!(replay.host().digest(), host.digest());
/// # Ok::<(), script_host::Error>(())
/// ```
pub struct Replay {
    pub(super) host: ScriptHost,
    pub(super) playback: Playback,
}

/// A moment of a [`Replay`], to [`seek`](Replay::seek) to. It holds an exact save.
#[derive(Clone, Debug)]
pub struct Bookmark {
    save: Save,
    playback: Playback,
}

impl Bookmark {
    /// How many of the recording's ticks had been played.
    pub fn ticks(&self) -> u64 {
        self.playback.ticks
    }
}

/// All of a replay but its host.
#[derive(Clone)]
pub(super) struct Playback {
    entries: Entries,
    files: Arc<FileDigests>,
    ticks: u64,
    tally: Tally,
    /// The first since the last digest that matched.
    fault: Option<Fault>,
    /// The events that the recorded game has drained, and the viewer has not.
    pub events: Vec<Event>,
    pub difference: Option<Difference>,
}

impl ScriptHost {
    /// All that the game has done with this host so far, less what it has rolled back. Recording goes on.
    ///
    /// # Errors
    ///
    /// [`Error::Invalid`] unless the host was built with [`record`](HostBuilder::record).
    pub fn recording(&mut self) -> Result<Recording> {
        let reason = "this host is not recording; build it with `HostBuilder::record(true)`";
        self.recorder
            .as_mut()
            .ok_or_else(|| Error::invalid("recording", reason))?
            .recording(&self.rt)
    }

    /// Records a call that is about to run, if the host is recording.
    #[inline]
    pub(super) fn record(&mut self, call: impl FnOnce() -> Call) {
        if let Some(recorder) = &mut self.recorder {
            recorder.note_call(&self.rt, call());
        }
    }
}

impl HostBuilder {
    /// Makes a replay. It takes its assets, its `on_new_vm` hooks and its limit on wall time from this
    /// builder. The seed, the kinds, the game's functions and all other settings are the recording's.
    ///
    /// # Errors
    ///
    /// As [`build`](Self::build).
    pub fn build_replay(mut self, recording: &Recording) -> Result<Replay> {
        let Body { settings, files, entries } = recording.decode()?;
        settings::apply_limits(&settings.numbers, &mut self.limits);
        let rate =
            settings.number("bullet_rate").map_or(Settings::DEFAULT_RATE, |rate| rate as u32);
        self = self.bullet_rate(rate).native_bullets(settings.number("native_bullets") == Some(1));
        self = self.despawn_on_fault(settings.number("despawn_on_fault") == Some(1));
        self.settings = settings.shared;
        let kinds =
            settings.kinds.into_iter().map(|(name, kind)| Ok((name.into(), kind.into_spawn()?)));
        self.kinds = kinds.collect::<Result<_>>()?;
        self.extensions = settings.functions.into_iter().map(Function::into_extension).collect();
        let builder = (self.seed(settings.seed).integrate(settings.integrate))
            .lenient_saves(settings.lenient_saves)
            .mods_dir(settings.mods_dir)
            .mod_order(settings.mod_order)
            .disable_mods(settings.disabled_mods);
        let mut playback = Playback {
            entries: Entries::new(entries),
            files: files.into(),
            ticks: 0,
            tally: Tally::default(),
            fault: None,
            events: Vec::new(),
            difference: None,
        };
        let mut host = playback.answering(|| builder.build_for_replay())?;
        playback.play_until_tick(&mut host);
        Ok(Replay { host, playback })
    }
}

impl Replay {
    /// Plays the next tick, and the game's calls up to the one after. False once none is left.
    pub fn step(&mut self) -> bool {
        self.playback.step(&mut self.host).is_some()
    }

    /// Marks this moment.
    ///
    /// # Errors
    ///
    /// As [`ScriptHost::save_exact`].
    pub fn bookmark(&mut self) -> Result<Bookmark> {
        self.playback.tally.count_events(&self.host.rt);
        let playback = Playback { events: Vec::new(), ..self.playback.clone() };
        Ok(Bookmark { save: self.host.save_exact()?, playback })
    }

    /// Goes back or forward to a bookmark. The events then start with [`Event::Reset`], as after a load.
    ///
    /// # Errors
    ///
    /// As [`ScriptHost::load`].
    pub fn seek(&mut self, bookmark: &Bookmark) -> Result<()> {
        self.host.load(&bookmark.save)?;
        self.playback =
            Playback { events: self.host.drain_events().collect(), ..bookmark.playback.clone() };
        self.playback.tally.note_new_queue();
        Ok(())
    }

    /// The host, to read from.
    pub fn host(&self) -> &ScriptHost {
        &self.host
    }

    /// Takes the events that the recorded game had drained by now. The rest come after the last step.
    pub fn drain_events(&mut self) -> impl Iterator<Item = Event> + use<> {
        std::mem::take(&mut self.playback.events).into_iter()
    }

    /// Where the replay has departed from the recording, if it has so far. The entity and the field
    /// come some ticks after the tick itself.
    pub fn difference(&self) -> Option<&Difference> {
        self.playback.difference.as_ref()
    }

    /// The files that were used in the recording and have other text now, or are missing; and those that
    /// only the replay has used so far.
    pub fn changed_files(&self) -> Vec<Name> {
        self.playback.changed_files(&self.host)
    }
}

impl fmt::Debug for Replay {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Replay").field("host", &self.host).finish_non_exhaustive()
    }
}

impl fmt::Debug for Playback {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Playback").field("ticks", &self.ticks).finish_non_exhaustive()
    }
}

fn is_tick(entry: &Entry) -> bool {
    matches!(entry, Entry::Call(Call::Tick(dt)) if crate::world::Clock::accepts(*dt))
}

impl Playback {
    /// Gives the length of the tick that it played.
    pub fn step(&mut self, host: &mut ScriptHost) -> Option<f32> {
        let Entry::Call(Call::Tick(dt)) = self.entries.next()? else { return None };
        self.ticks += 1;
        self.play(host, Entry::Call(Call::Tick(dt)));
        self.play_until_tick(host);
        Some(dt)
    }

    pub fn changed_files(&self, host: &ScriptHost) -> Vec<Name> {
        let files = &host.rt.config.files;
        let changed = self
            .files
            .iter()
            .filter(|(path, digests)| **digests != BTreeSet::from_iter(files.digest_of(path)));
        let added = files.digests().into_keys().filter(|path| !self.files.contains_key(path));
        changed.map(|(path, _)| path.into()).chain(added.map(Name::from)).collect()
    }

    fn play_until_tick(&mut self, host: &mut ScriptHost) {
        while let Some(entry) = self.entries.next_if(|entry| !is_tick(entry)) {
            self.play(host, entry);
        }
        if self.entries.is_empty() {
            self.events.extend(host.drain_events());
        }
    }

    fn play(&mut self, host: &mut ScriptHost, entry: Entry) {
        for event in self.tally.uncounted(&host.rt) {
            if let Event::Fault(fault) = event {
                self.fault.get_or_insert_with(|| (**fault).clone());
            }
        }
        self.tally.count_events(&host.rt);
        match entry {
            Entry::Call(Call::DrainEvents) => {
                self.events.extend(host.drain_events());
                self.tally.note_new_queue();
            }
            Entry::Call(call) => {
                let is_load = matches!(call, Call::Load(_));
                // A call may have failed for the game too. If it did not, a digest will differ.
                match self.answering(|| make_call(host, call)) {
                    Ok(()) if is_load => self.tally.note_new_queue(),
                    Err(error @ (Error::File(_) | Error::Script(_))) => {
                        self.fault.get_or_insert_with(|| error.into());
                    }
                    _ => {}
                }
            }
            Entry::Digest(recorded) if self.difference.is_none() => match host.digest() {
                replayed if replayed == recorded => self.fault = None,
                replayed => {
                    self.difference = Some(Difference::of_digests(self.ticks, [recorded, replayed]))
                }
            },
            Entry::States(recorded) => {
                let replayed = self.tally.take_states(&host.rt);
                if let Some(difference) = &mut self.difference {
                    difference.locate(self.ticks, [&recorded, &replayed], self.fault.as_ref());
                }
            }
            // An answer here is to a query that the scripts no longer ask.
            Entry::Digest(_) | Entry::Answer(_) => {}
        }
    }

    /// Runs `body`, whose queries get the answers that come next.
    fn answering<R>(&mut self, body: impl FnOnce() -> R) -> R {
        let mut answer =
            |_: &Query| match self.entries.next_if(|entry| matches!(entry, Entry::Answer(_))) {
                Some(Entry::Answer(answer)) => Ok((*answer?).clone()),
                _ => Err("the recording has no answer to this".into()),
            };
        answer_with(&mut answer, body)
    }
}

fn make_call(host: &mut ScriptHost, call: Call) -> Result<()> {
    let entity = EntityId::from_bits;
    let values = |args: Vec<Json>| Vec::from_iter(args.iter().map(|arg| Value::clone(arg)));
    match call {
        Call::Tick(dt) => host.tick(dt),
        Call::DrainEvents => drop(host.drain_events()),
        Call::SetPlayers(players) => {
            host.set_players(players.into_iter().map(|(id, at, velocity, alive)| {
                Player::new(id, at).velocity(velocity).alive(alive)
            }))
        }
        Call::SetPlayersWithRadii(players) => host.set_players(players.into_iter().map(
            |((id, at, velocity, alive), [hit, graze])| {
                Player::new(id, at)
                    .velocity(velocity)
                    .alive(alive)
                    .hit_radius(hit)
                    .graze_radius(graze)
            },
        )),
        Call::BulletKind(definition) => _ = host.bullet_kind(definition)?,
        Call::Fire(Encoded(kind), order) => host.fire(&kind, Volley(*order))?,
        Call::CancelBullets(filter) => _ = host.cancel_bullets(&Selector(filter)),
        Call::SetBulletBounds(min, max) => host.set_bullet_bounds(min, max)?,
        Call::SetRank(rank) => host.set_rank(rank)?,
        Call::FixRand(rand) => host.fix_rand(rand)?,
        Call::SetRadius(id, radius) => host.set_radius(entity(id), radius)?,
        Call::StartFrame { path, text, offset } => {
            let frame =
                text.map_or_else(|| host.load_frame(&path), |text| Frame::parse(&path, text))?;
            host.start_frame(&frame, Vec2::from(offset));
        }
        Call::StopFrame(frame) => _ = host.stop_frame(FrameId(frame)),
        Call::SetBounds(min, max) => host.set_bounds(min, max)?,
        Call::Clear => host.clear(),
        Call::Spawn(spawn) => _ = host.spawn(spawn.into_spawn()?)?,
        Call::Hit(id, damage, source) => _ = host.hit(entity(id), damage, source)?,
        Call::Kill(id) => host.kill(entity(id))?,
        Call::Despawn(id) => host.despawn(entity(id))?,
        Call::SetPosition(id, position) => host.set_position(entity(id), position)?,
        Call::SetVelocity(id, velocity) => host.set_velocity(entity(id), velocity)?,
        Call::SetRotation(id, degrees) => host.set_rotation(entity(id), degrees)?,
        Call::SetHealth(id, health) => host.set_health(entity(id), health)?,
        Call::SetTag(id, tag) => host.set_tag(entity(id), tag)?,
        Call::Send(id, name, data) => host.send(entity(id), name, data)?,
        Call::Script(id, name, args) => _ = host.call(entity(id), &name, &values(args))?,
        Call::Field(id, name) => _ = host.field(entity(id), &name)?,
        Call::ComponentData(id, name) => _ = host.component_data(entity(id), &name)?,
        Call::ServiceData(name) => _ = host.service_data(&name)?,
        Call::Function(name, session, args) => {
            _ = host.call_function(&name, session, &values(args))?
        }
        Call::Resume(id) => host.resume(entity(id))?,
        Call::Reload(path) => host.reload(&path)?,
        Call::SetSetting(name, value) => host.set_setting(name, value)?,
        Call::DamageScale(id) => _ = host.damage_scale(entity(id))?,
        Call::StartStage(path, params) => _ = host.start_stage(&path, params)?,
        Call::StopStage(stage) => _ = host.stop_stage(crate::StageId(stage)),
        Call::Save => _ = host.save()?,
        Call::SaveExact => _ = host.save_exact()?,
        Call::Load(bytes) => host.load(&Save::from_bytes(&bytes)?)?,
        Call::Checksum => _ = host.checksum()?,
        Call::Snapshot => _ = host.snapshot(),
        Call::TakeDelta => _ = host.take_delta(),
        Call::Lint => _ = host.lint(),
        Call::LintFile(path) => _ = host.lint_file(&path),
    }
    Ok(())
}
