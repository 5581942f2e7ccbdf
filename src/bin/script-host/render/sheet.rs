//! The PNG: a panel for each phase, or for each stretch of a run that has none.
//!
//! Every bullet of a fight on one panel would be a smear. So a panel has all of its enemies' paths,
//! but the bullets of its busiest moment only.

use std::io;

use script_host::Name;
use script_host::sim::Sim;
use tiny_skia::{PixmapPaint, Transform};

use super::Picture;
use super::canvas::{Canvas, Rgb};
use super::paint::{CAPTION, FIELD, paint, tracks};
use super::scene::{Boss, Camera, Scene};
use crate::exit::warn;

const MAX_PHASES: usize = 16;
/// A run without phases gets a panel for each such stretch of seconds, up to `MAX_STRETCHES`.
const STRETCH: f64 = 5.0;
const MAX_STRETCHES: usize = 6;
/// A phase's scenes are thinned out once they hold this many things, which bounds memory.
const MAX_WEIGHT: usize = 500_000;
/// What a scene with nothing in it weighs.
const SCENE_WEIGHT: usize = 50;
/// In the choice of the busiest moment, an enemy counts as this many bullets.
const ENEMY_INTEREST: usize = 8;
/// Seconds by which a bullet's age, a sum of `f32` ticks, may be off.
const AGE_ERROR: f64 = 0.004;
const GAP: u32 = 6;
const BORDER: Rgb = Rgb(0x04060c);

pub struct Sheet {
    camera: Camera,
    chapters: Vec<Chapter>,
    /// The phase in the latest tick, and how often it has changed.
    phase: Option<Name>,
    changes: u64,
    changed_at: f64,
    has_dropped_phases: bool,
}

/// All the time spent in one phase, or outside any.
struct Chapter {
    phase: Option<Name>,
    shots: Vec<Shot>,
    ticks: u64,
    ticks_per_shot: u64,
    weight: usize,
}

struct Shot {
    scene: Scene,
    /// Tells apart the visits to a phase that comes round again.
    visit: u64,
    /// How much of its own phase it shows.
    interest: usize,
}

impl Shot {
    /// Dims the bullets that are left over from before the phase began, at `since`.
    fn new(mut scene: Scene, visit: u64, since: f64) -> Self {
        let mut interest = scene.enemies.len() * ENEMY_INTEREST;
        let plain = scene.bullets.iter_mut().map(|bullet| (bullet.age, 1, &mut bullet.colour));
        let native =
            scene.native.iter_mut().map(|bullet| (bullet.age, bullet.weight(), &mut bullet.colour));
        for (age, weight, colour) in plain.chain(native) {
            if f64::from(age) > scene.time - since + AGE_ERROR {
                *colour = colour.over(FIELD, 0.35);
            } else {
                interest += weight;
            }
        }
        Self { scene, visit, interest }
    }
}

impl Sheet {
    pub fn new(camera: Camera) -> Self {
        Self {
            camera,
            chapters: Vec::new(),
            phase: None,
            changes: 0,
            changed_at: 0.0,
            has_dropped_phases: false,
        }
    }

    fn panels(&self) -> Vec<&[Shot]> {
        if let [Chapter { shots, .. }] = &self.chapters[..] {
            let last_busy = shots.iter().rposition(|shot| shot.scene.crowd() > 0).unwrap_or(0);
            let seconds = shots[last_busy].scene.time - shots[0].scene.time;
            let count = ((seconds / STRETCH).round() as usize).clamp(1, MAX_STRETCHES);
            return shots[..=last_busy].chunks((last_busy + 1).div_ceil(count)).collect();
        }
        let is_worth_showing = |chapter: &&Chapter| {
            let has_enemies = chapter.shots.iter().any(|shot| !shot.scene.enemies.is_empty());
            chapter.phase.is_some() || has_enemies
        };
        self.chapters.iter().filter(is_worth_showing).map(|chapter| &chapter.shots[..]).collect()
    }

    fn paint_panel(&self, shots: &[Shot]) -> io::Result<Canvas> {
        let busiest = &shots.iter().max_by_key(|shot| shot.interest).unwrap_or(&shots[0]).scene;
        let visits = || shots.chunk_by(|one, next| one.visit == next.visit);
        let tracks: Vec<_> =
            visits().flat_map(|visit| tracks(visit.iter().map(|shot| &shot.scene))).collect();
        let (from, to) = (shots[0].scene.time, shots[shots.len() - 1].scene.time);
        let note = match visits().count() {
            1 => format!("paths {from:.1}-{to:.1}s"),
            count => format!("{count} visits in {from:.1}-{to:.1}s"),
        };
        paint(&self.camera, busiest, &tracks, &note, true)
    }
}

impl Chapter {
    fn watch(&mut self, shoot: impl FnOnce() -> Shot) {
        let weight = |shot: &Shot| shot.scene.crowd() + SCENE_WEIGHT;
        if self.ticks.is_multiple_of(self.ticks_per_shot) {
            let shot = shoot();
            self.weight += weight(&shot);
            self.shots.push(shot);
        }
        self.ticks += 1;
        if self.weight > MAX_WEIGHT && self.shots.len() > 2 {
            self.shots = self.shots.drain(..).step_by(2).collect();
            self.ticks_per_shot *= 2;
            self.weight = self.shots.iter().map(weight).sum();
        }
    }
}

impl Picture for Sheet {
    fn watch(&mut self, sim: &Sim) -> io::Result<()> {
        let phase = Boss::of(sim.host()).and_then(|boss| boss.phase);
        if phase != self.phase {
            self.phase.clone_from(&phase);
            self.changes += 1;
            // The first phase may have begun, and fired, before the first tick.
            self.changed_at = if self.chapters.is_empty() { 0.0 } else { sim.host().time() };
        }
        let known = self.chapters.iter().position(|chapter| chapter.phase == phase);
        let index = known.unwrap_or(self.chapters.len());
        if index == MAX_PHASES {
            self.has_dropped_phases |= phase.is_some();
            return Ok(());
        }
        if known.is_none() {
            self.chapters.push(Chapter {
                phase,
                shots: Vec::new(),
                ticks: 0,
                ticks_per_shot: 1,
                weight: 0,
            });
        }
        self.chapters[index]
            .watch(|| Shot::new(Scene::of(sim, &self.camera), self.changes, self.changed_at));
        Ok(())
    }

    fn finish(self: Box<Self>) -> io::Result<(Vec<u8>, String)> {
        if self.has_dropped_phases {
            warn(format_args!(
                "only the first {MAX_PHASES} phases are drawn; a GIF shows them all"
            ));
        }
        let panels = self.panels();
        let count = panels.len() as u32;
        let columns = (f64::from(count).sqrt().ceil() as u32).max(1);
        let across = u32::from(self.camera.width) + GAP;
        let down = u32::from(self.camera.height + CAPTION) + GAP;
        let (width, height) = (GAP + across * columns, GAP + down * count.div_ceil(columns));
        let mut sheet = Canvas::new(width, height, BORDER, true)?.pixels;
        for (index, shots) in (0..).zip(panels) {
            let (x, y) = (GAP + index % columns * across, GAP + index / columns * down);
            let (panel, plain) = (self.paint_panel(shots)?.pixels, PixmapPaint::default());
            sheet.draw_pixmap(
                x as i32,
                y as i32,
                panel.as_ref(),
                &plain,
                Transform::identity(),
                None,
            );
        }
        let contents = format!("{count} panel{}", if count == 1 { "" } else { "s" });
        Ok((sheet.encode_png().map_err(io::Error::other)?, contents))
    }
}
