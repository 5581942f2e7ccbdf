//! Checkpoints, beside the saves that they stand in for.

use std::cell::RefCell;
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

/// The host ticks before each call that is timed, so that every VM that runs has changed.
pub fn costs(mut host: ScriptHost, rounds: usize) -> Costs {
    let mut time = |before: &dyn Fn(&mut ScriptHost), work: &dyn Fn(&mut ScriptHost)| {
        let mut once = || {
            before(&mut host);
            let started = Instant::now();
            work(&mut host);
            started.elapsed().as_nanos() as f64
        };
        percentile(&mut Vec::from_iter((0..rounds).map(|_| once())), 0.5)
    };
    let ring = RefCell::new(VecDeque::new());
    let tick = |host: &mut ScriptHost| {
        host.tick(DT);
        host.drain_events();
    };
    let remember = |host: &mut ScriptHost| {
        ring.borrow_mut().truncate(8);
        ring.borrow_mut().push_front(host.checkpoint().unwrap());
    };
    let checkpoint = time(&tick, &remember);
    let rollback = [9, 8].map(|remembered| {
        let play = |host: &mut ScriptHost| {
            for count in 0..9 {
                tick(host);
                (count < remembered).then(|| remember(host));
            }
        };
        time(&play, &|host| host.rollback(&ring.borrow()[remembered - 1]).unwrap())
    });
    let digest = time(&tick, &|host| _ = black_box(host.digest()));
    let checksum = time(&tick, &|host| _ = black_box(host.checksum().unwrap()));
    let saved = RefCell::new(None);
    let save = time(&tick, &|host| *saved.borrow_mut() = Some(host.save().unwrap()));
    let load = time(&tick, &|host| host.load(saved.borrow().as_ref().unwrap()).unwrap());
    Costs { checkpoint, rollback, digest, save, load, checksum }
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
