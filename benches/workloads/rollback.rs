//! Checkpoints, beside the saves that they stand in for.

use std::collections::VecDeque;
use std::hint::black_box;
use std::time::Instant;

use script_host::ScriptHost;

use super::DT;
use super::timing::percentile;

/// Median nanoseconds.
pub struct Costs {
    pub checkpoint: f64,
    /// By eight ticks, when the latest tick has a checkpoint too, and when it has none.
    pub rollback: [f64; 2],
    pub digest: f64,
    pub save: f64,
    pub load: f64,
    pub checksum: f64,
}

/// The calls take turns, so that noise meets them all alike. The host ticks before each, so that every
/// VM that runs has changed. A second host loads, since a load replaces the VMs that the ring holds.
pub fn costs(new_host: impl Fn() -> ScriptHost, rounds: usize) -> Costs {
    let (mut host, mut loader, mut ring) = (new_host(), new_host(), VecDeque::new());
    let mut times: [Vec<f64>; 7] = Default::default();
    let [checkpoint, after_checkpoint, after_tick, digest, save, load, checksum] = &mut times;
    for _ in 0..rounds {
        for (remembered, rollback) in [(9, &mut *after_checkpoint), (8, &mut *after_tick)] {
            for count in 0..9 {
                tick(&mut host);
                if count < remembered {
                    time(checkpoint, || {
                        ring.truncate(8);
                        ring.push_front(host.checkpoint().unwrap());
                    });
                }
            }
            time(rollback, || host.rollback(&ring[remembered - 1]).unwrap());
        }
        tick(&mut host);
        time(digest, || host.digest());
        tick(&mut loader);
        time(checksum, || loader.checksum().unwrap());
        tick(&mut loader);
        let saved = time(save, || loader.save().unwrap());
        time(load, || loader.load(&saved).unwrap());
    }
    let [checkpoint, after_checkpoint, after_tick, digest, save, load, checksum] =
        times.map(|mut times| percentile(&mut times, 0.5));
    Costs { checkpoint, rollback: [after_checkpoint, after_tick], digest, save, load, checksum }
}

fn tick(host: &mut ScriptHost) {
    host.tick(DT);
    host.drain_events();
}

fn time<T>(times: &mut Vec<f64>, work: impl FnOnce() -> T) -> T {
    let started = Instant::now();
    let result = black_box(work());
    times.push(started.elapsed().as_nanos() as f64);
    result
}

/// Plays with a ring of nine checkpoints and a rollback in every tenth frame. An enemy dies and another
/// spawns in every hundredth. `sample` is called after each frame.
pub fn frames(
    mut host: ScriptHost,
    spawn: &script_host::Spawn,
    count: usize,
    mut sample: impl FnMut(usize),
) {
    let mut ring = VecDeque::new();
    for frame in 1..=count {
        ring.truncate(8);
        ring.push_front(host.checkpoint().unwrap());
        if frame % 10 == 0 {
            host.rollback(&ring[4]).unwrap();
        }
        if frame % 100 == 1 {
            let (oldest, _) = host.states().next().unwrap();
            host.kill(oldest).unwrap();
            host.spawn(spawn.clone()).unwrap();
        }
        host.tick(DT);
        host.drain_events();
        sample(frame);
    }
}
