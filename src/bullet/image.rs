//! The bullets as plain data, for saves and for replicas that join.
//!
//! The order of the fields and variants here is a format. Rates are for one step.

use glam::Vec2;
use rustc_hash::FxHashMap;
use serde::{Deserialize, Serialize};

use super::angle::Angle;
use super::code::{Address, Channel};
use super::collide::Contact;
use super::link::{Link, Parent, Pose};
use super::motion::Motion;
use super::number::{Args, NO_ARGS};
use super::ramp::{Course, Ramp};
use super::rows::Record;
use super::thread::{Frame, Previous, Thread};
use super::{Bullets, Encoded, KindIndex, Problem, Settings};
use crate::types::easing::Easing;
use crate::types::limits::BulletLimits;
use crate::{BulletId, EntityId};

/// Far above what any game reaches, and far enough below the maximum that counting on is safe.
const MAX_COUNTER: u64 = 1 << 52;

type Point = [f32; 2];

#[derive(Serialize, Deserialize)]
pub(crate) struct Image {
    settings: Settings,
    steps: u64,
    owed: f64,
    last_id: u64,
    fired: u64,
    /// In order of first use.
    pub programs: Vec<Encoded>,
    bullets: Vec<SavedBullet>,
    anchors: Vec<(EntityId, Point, u32)>,
    contacts: Vec<Contact>,
}

#[derive(Serialize, Deserialize)]
struct SavedBullet {
    id: u64,
    /// An index into the programs, and one into that program's kinds.
    kind: (usize, u32),
    position: Point,
    angle: u32,
    speed: f32,
    rates: Option<Rates>,
    /// The low bits of the step in which it wakes.
    wake: u32,
    owner: Option<EntityId>,
    source: u64,
    seed: [u8; 8],
    born: u64,
    changed: u64,
    place: u32,
    bounces: u32,
    hits: u32,
    is_full_turn: bool,
    threads: Vec<SavedThread>,
    link: Option<SavedLink>,
    trail: Vec<Point>,
}

#[derive(Serialize, Deserialize)]
struct Rates {
    turn: u32,
    keep: f32,
    accel: f32,
    drift: Point,
    gravity: Point,
}

#[derive(Serialize, Deserialize)]
struct SavedLink {
    /// Whether the parent is an entity, and its id.
    parent: (bool, u64),
    local: Point,
    parent_angle: u32,
}

#[derive(Serialize, Deserialize)]
struct SavedThread {
    program: usize,
    next: Option<Address>,
    clock: f64,
    args: Option<Args>,
    previous: [Option<f64>; 2],
    frames: Vec<SavedFrame>,
    ramps: Vec<SavedRamp>,
}

#[derive(Serialize, Deserialize)]
enum SavedFrame {
    Loop(u64),
    Call(Address, Option<Args>),
}

#[derive(Serialize, Deserialize)]
struct SavedRamp {
    channel: Channel,
    steps: [u64; 2],
    /// Its ends, or if it has no easing, the aim and limit with which it homes.
    values: [f64; 2],
    easing: Option<Easing>,
    uses_rate: bool,
}

/// Why an image cannot become bullets.
pub(crate) enum Refusal {
    Malformed,
    Limit(Problem),
}

/// Numbers the programs of an image.
#[derive(Default)]
struct Programs {
    indices: FxHashMap<usize, usize>,
    all: Vec<Encoded>,
}

impl Programs {
    fn index_of(&mut self, bullets: &Bullets, slot: usize) -> usize {
        *self.indices.entry(slot).or_insert_with(|| {
            self.all.push(Encoded(bullets.library.program(slot).clone()));
            self.all.len() - 1
        })
    }
}

impl Bullets {
    pub(crate) fn image(&self) -> Image {
        let mut programs = Programs::default();
        let bullets = self.rows.iter().map(|row| self.save_bullet(row, &mut programs)).collect();
        let anchors = (self.anchors.iter()).filter_map(|(&id, anchor)| {
            anchor.pose.map(|pose| (id, pose.position.into(), pose.angle.0))
        });
        let contacts = self.contacts.iter().filter(|(id, _)| self.rows.find(*id).is_some());
        Image {
            settings: self.settings,
            steps: self.steps,
            owed: self.owed,
            last_id: self.last_id,
            fired: self.fired,
            programs: programs.all,
            bullets,
            anchors: anchors.collect(),
            contacts: contacts.copied().collect(),
        }
    }

    fn save_bullet(&self, row: usize, programs: &mut Programs) -> SavedBullet {
        let (kind, motion) = (self.rows.kinds[row], self.rows.motion(row));
        // A laser's last angle is its present one between steps, and children are counted again.
        let Record {
            owner,
            source,
            seed,
            born,
            changed,
            place,
            bounces,
            hits,
            is_full_turn,
            threads,
            link,
            trail,
            children: _,
            last_angle: _,
        } = self.rows.records[row];
        let has_rates = motion.turn != Angle(0) || motion.accelerates() || motion.drifts();
        SavedBullet {
            id: self.rows.ids[row].0,
            kind: (programs.index_of(self, kind.slot()), kind.index() as u32),
            position: motion.position.into(),
            angle: motion.angle.0,
            speed: motion.speed,
            rates: has_rates.then(|| Rates {
                turn: motion.turn.0,
                keep: motion.keep,
                accel: motion.accel,
                drift: motion.drift.into(),
                gravity: motion.gravity.into(),
            }),
            wake: self.rows.wake.as_flattened()[row],
            owner,
            source,
            seed: seed.to_le_bytes(),
            born,
            changed,
            place,
            bounces,
            hits,
            is_full_turn,
            threads: self
                .threads
                .all
                .iter(threads)
                .map(|thread| self.save_thread(thread, programs))
                .collect(),
            link: self.links.first(link).map(|link| SavedLink {
                parent: match link.parent {
                    Parent::Entity(id) => (true, id.to_bits()),
                    Parent::Bullet(id) => (false, id.0),
                },
                local: link.local.into(),
                parent_angle: link.parent_angle.0,
            }),
            trail: self.trails.points(trail).iter().map(Vec2::to_array).collect(),
        }
    }

    fn save_thread(&self, thread: &Thread, programs: &mut Programs) -> SavedThread {
        let Thread { slot, next, clock, args, previous, frames, ramps, depth: _ } = *thread;
        let given = |args| (args != NO_ARGS).then_some(args);
        let frame = |frame: &Frame| match *frame {
            Frame::Loop { rounds_left } => SavedFrame::Loop(rounds_left),
            Frame::Call { back_to, args } => SavedFrame::Call(back_to, given(args)),
        };
        let ramp = |&Ramp { channel, start, end, course, uses_rate }: &Ramp| {
            let (values, easing) = match course {
                Course::Between { from, to, easing } => ([from, to], Some(easing)),
                Course::Homing { aim, limit } => ([aim, limit], None),
            };
            SavedRamp { channel, steps: [start, end], values, easing, uses_rate }
        };
        SavedThread {
            program: programs.index_of(self, slot),
            next,
            clock,
            args: given(args),
            previous: [previous.direction, previous.speed],
            frames: self.threads.frames.iter(frames).map(frame).collect(),
            ramps: self.threads.ramps.iter(ramps).map(ramp).collect(),
        }
    }

    /// `slots` has the library's slot for each of the image's programs.
    fn load_bullet(&mut self, saved: &SavedBullet, slots: &[usize]) -> Option<()> {
        let slot = *slots.get(saved.kind.0)?;
        self.library.program(slot).0.code.kinds.get(saved.kind.1 as usize)?;
        let mut motion = Motion::new(saved.position.into(), Angle(saved.angle), saved.speed);
        if let Some(Rates { turn, keep, accel, drift, gravity }) = saved.rates {
            (motion.turn, motion.keep, motion.accel) = (Angle(turn), keep, accel);
            (motion.drift, motion.gravity) = (drift.into(), gravity.into());
        }
        let points: Vec<Vec2> = saved.trail.iter().map(|&point| point.into()).collect();
        let is_in_order = self.rows.ids.last().is_none_or(|last| last.0 < saved.id)
            && saved.id <= self.last_id
            && saved.born.max(saved.changed) <= self.steps;
        (is_in_order && points.iter().chain([&motion.position]).all(|point| point.is_finite()))
            .then_some(())?;

        let link = saved.link.as_ref().map(|link| Link {
            parent: match link.parent {
                (true, id) => Parent::Entity(EntityId::from_bits(id)),
                (false, id) => Parent::Bullet(BulletId(id)),
            },
            local: link.local.into(),
            parent_angle: Angle(link.parent_angle),
            position: motion.position,
        });
        match link.map(|link| link.parent) {
            Some(Parent::Bullet(parent)) if parent.0 >= saved.id => return None,
            parent => parent.into_iter().for_each(|parent| self.add_child(parent)),
        }
        let threads = saved.threads.iter().map(|thread| self.load_thread(thread, slots));
        let threads: Vec<Thread> = threads.collect::<Option<_>>()?;
        let record = Record {
            owner: saved.owner,
            source: saved.source,
            seed: u64::from_le_bytes(saved.seed),
            born: saved.born,
            changed: saved.changed,
            place: saved.place,
            bounces: saved.bounces,
            hits: saved.hits,
            children: 0,
            last_angle: motion.angle,
            is_full_turn: saved.is_full_turn,
            threads: self.threads.all.collect(threads.into_iter()),
            link: self.links.collect(link.into_iter()),
            trail: Default::default(),
        };
        let row = self.rows.push(BulletId(saved.id), KindIndex::new(slot, saved.kind.1), record);
        self.library.hold(slot);
        self.rows.set_motion(row, &motion);
        self.rows.set_wake(row, self.steps, saved.wake.into());
        self.take_shape(row);
        let trail = &mut self.rows.records[row].trail;
        self.trails.fill(trail, &points);
        self.census.weight += trail.capacity().max(1);
        Some(())
    }

    fn load_thread(&mut self, saved: &SavedThread, slots: &[usize]) -> Option<Thread> {
        let slot = *slots.get(saved.program)?;
        self.library.hold(slot);
        let frame = |frame: &SavedFrame| match *frame {
            SavedFrame::Loop(rounds_left) => Frame::Loop { rounds_left },
            SavedFrame::Call(back_to, args) => {
                Frame::Call { back_to, args: args.unwrap_or(NO_ARGS) }
            }
        };
        let ramp =
            |&SavedRamp { channel, steps: [start, end], values: [from, to], easing, uses_rate }| {
                let homing = Course::Homing { aim: from, limit: to };
                let course = easing.map_or(homing, |easing| Course::Between { from, to, easing });
                Ramp { channel, start, end, course, uses_rate }
            };
        Some(Thread {
            slot,
            next: saved.next,
            clock: saved.clock,
            args: saved.args.unwrap_or(NO_ARGS),
            previous: Previous { direction: saved.previous[0], speed: saved.previous[1] },
            frames: self.threads.frames.collect(saved.frames.iter().map(frame)),
            depth: saved.frames.len().try_into().ok()?,
            ramps: self.threads.ramps.collect(saved.ramps.iter().map(ramp)),
        })
    }
}

impl Image {
    pub fn into_bullets(self, limits: BulletLimits) -> Result<Bullets, Refusal> {
        let Self {
            settings,
            steps,
            owed,
            last_id,
            fired,
            programs,
            bullets: saved,
            anchors,
            contacts,
        } = self;
        let can_count = [steps, last_id, fired].iter().all(|&count| count < MAX_COUNTER);
        if !(can_count
            && settings.is_sound()
            && (-1.0..1.0).contains(&owed)
            && contacts.is_sorted())
        {
            return Err(Refusal::Malformed);
        }
        let mut bullets =
            Bullets { steps, owed, last_id, fired, contacts, ..Bullets::new(settings, limits) };
        let admit =
            |Encoded(program): &Encoded| bullets.library.admit(program, limits.program_bytes);
        let slots: Option<Vec<usize>> = programs.iter().map(admit).collect();
        let slots = slots.ok_or(Refusal::Limit(Problem::TooManyPrograms))?;
        for bullet in &saved {
            bullets.load_bullet(bullet, &slots).ok_or(Refusal::Malformed)?;
            if bullets.census.weight > limits.live {
                return Err(Refusal::Limit(Problem::TooManyBullets));
            }
        }
        slots.into_iter().for_each(|slot| bullets.library.release(slot));
        for (id, position, angle) in anchors {
            let anchor = bullets.anchors.get_mut(&id).ok_or(Refusal::Malformed)?;
            anchor.pose = Some(Pose { position: position.into(), angle: Angle(angle) });
        }
        Ok(bullets)
    }
}
