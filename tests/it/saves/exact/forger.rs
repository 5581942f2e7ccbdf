//! Forges the frames, call sites, registers and other values of exact saves, and plays on from them. The
//! `exact_save` target in `fuzz/` includes this file too.

use std::sync::LazyLock;

use script_host::serde_json::{self, json};
use script_host::{Event, MemoryAssets, ParamType, Player, Save, ScriptHost, Signature, Spawn};
use xxhash_rust::xxh3::xxh3_64;

use super::dice::Dice;
use format::{Frame, Heap, Item, Metatable, Object, Thread};

/// The crate's own description of a heap.
#[allow(dead_code, unused_imports)]
#[path = "../../../../src/state/save"]
pub mod format {
    #[path = "format/graph.rs"]
    mod graph;
    #[path = "format/heap.rs"]
    mod heap;
    #[path = "format/relations.rs"]
    mod relations;
    #[path = "format/stages.rs"]
    mod stages;
    mod v1;

    pub use graph::Step;
    pub use heap::*;
    pub use relations::*;
    pub use stages::*;
    pub use v1::{Contents, Instance, Item, Json, KeyClass, Point, Token};
}

const SCRIPTS: [(&str, &str); 2] = [
    ("frames.lua", include_str!("../../../scripts/exact/frames.lua")),
    ("objects.lua", include_str!("../../../scripts/exact/objects.lua")),
];
const CHECKSUM_LEN: usize = 8;
const DT: f32 = 0.05;

/// A good save of one VM, cut before and after its heap.
pub struct Seed([Vec<u8>; 3]);

/// Each case of each script, at each tick for which it has a thread waiting.
static SEEDS: LazyLock<Vec<Seed>> = LazyLock::new(|| {
    let mut seeds = Vec::new();
    for (script, _) in SCRIPTS {
        let mut host = new_host();
        let id = host.spawn(Spawn::script(script)).unwrap();
        let cases: Vec<String> =
            serde_json::from_value((*host.field(id, "cases").unwrap()).clone()).unwrap();
        for case in cases {
            host.clear();
            host.spawn(Spawn::script(script).group("world").params(json!({ "case": case })))
                .unwrap();
            let mut next = || (Seed::of(&host.save_exact().unwrap()), host.tick(DT)).0;
            seeds.extend(std::iter::from_fn(&mut next).take(30));
        }
    }
    seeds
});

fn new_host() -> ScriptHost {
    let mut host = ScriptHost::builder()
        .assets(MemoryAssets::from_iter(SCRIPTS))
        .action(Signature::new("dig").param("depth", ParamType::Number))
        .lenient_saves(true)
        .max_instructions(20_000)
        .max_tick_instructions(100_000)
        .max_callback_time(std::time::Duration::from_secs(3600))
        .build()
        .unwrap();
    host.set_players([Player::new(0, [100.0, 300.0])]);
    host
}

impl Seed {
    pub fn forged(&self, change: impl FnOnce(&mut Heap)) -> Save {
        let Self([before, heap, after]) = self;
        let mut heap = postcard::from_bytes(heap).unwrap();
        change(&mut heap);
        let mut bytes = [&before[..], &postcard::to_stdvec(&heap).unwrap(), after].concat();
        bytes.extend(xxh3_64(&bytes).to_le_bytes());
        Save::from_bytes(&bytes).unwrap()
    }

    /// None unless it has a thread waiting.
    pub fn of(save: &Save) -> Option<Self> {
        let bytes = save.to_bytes();
        let body = &bytes[..bytes.len() - CHECKSUM_LEN];
        // Every heap has the key `_G`, and starts with a count and then its strings.
        let last = body.windows(3).rposition(|found| found == b"\x02_G")?;
        (0..last).rev().find_map(|start| {
            let (mut heap, after) = postcard::take_from_bytes::<Heap>(&body[start..]).ok()?;
            let is_it = heap.roots.len() > 4 && !threads(&mut heap).is_empty();
            is_it.then(|| {
                Self([&body[..start], &body[start..body.len() - after.len()], after].map(Vec::from))
            })
        })
    }
}

/// The frames and the last handlers of each waiting thread.
pub fn threads(heap: &mut Heap) -> Vec<(&mut Vec<Frame>, &mut Vec<Item>)> {
    let waiting = heap.objects.iter_mut().filter_map(|object| match object {
        Object::Thread(Thread::Waiting { frames, handlers }) => Some((frames, handlers)),
        _ => None,
    });
    waiting.collect()
}

pub fn any<'a, T>(dice: &mut Dice, all: &'a mut [T]) -> Option<&'a mut T> {
    all.get_mut(dice.below(all.len().max(1)))
}

/// Makes one change. It gives up if the heap has nothing of the sort that it has chosen.
pub fn forge(heap: &mut Heap, dice: &mut Dice) -> Option<()> {
    let (strings, objects, cells) = (heap.strings.len(), heap.objects.len(), heap.cells.len());
    let item = |dice: &mut Dice| match dice.below(12) {
        0 => Item::Nil,
        1 => Item::Bool(dice.one_in(2)),
        2 | 3 => Item::Int(dice.pick(&[0, 1, -1, 5, 1 << 40, i64::MAX, i64::MIN])),
        4 => Item::Float(dice.pick(&[0.5, 0.0, f64::NAN, f64::INFINITY]).to_bits()),
        5 => Item::String(dice.below(strings + 1)),
        _ => Item::Node(dice.below(objects + 1)),
    };
    let change = |dice: &mut Dice, items: &mut Vec<Item>| match dice.below(6) {
        0 => items.push(item(dice)),
        1 => drop(items.pop()),
        _ => any(dice, items).into_iter().for_each(|place| *place = item(dice)),
    };
    if dice.one_in(3) {
        match any(dice, &mut heap.objects)? {
            _ if dice.one_in(8) => {
                change(dice, if objects % 2 == 0 { &mut heap.roots } else { &mut heap.cells })
            }
            Object::Table { shape, .. } if dice.one_in(6) => {
                (shape.items, shape.length_hint) = (dice.below(40), dice.below(40) as u32);
            }
            Object::Table { metatable, .. } if dice.one_in(6) => {
                *metatable = Metatable::Plain(item(dice))
            }
            Object::Table { entries, .. } | Object::Builtin { additions: entries, .. } => {
                any(dice, entries)?.1 = item(dice);
            }
            Object::Closure { function, .. } if dice.one_in(2) => *function = dice.below(64),
            Object::Closure { cells: own, .. } => *any(dice, own)? = dice.below(cells + 1),
            Object::Native { captures, .. } => change(dice, captures),
            Object::Userdata(_, payload) => payload[0] = dice.pick(&[0, 1, 2, u64::MAX]),
            other => {
                let closables = Vec::from_iter((0..dice.below(3)).map(|_| item(dice)));
                let threads = [
                    Thread::Main,
                    Thread::Fresh(item(dice)),
                    Thread::Failed { error: item(dice), closables },
                ];
                *other = Object::Thread(threads.into_iter().nth(dice.below(3))?);
            }
        }
        return Some(());
    }
    let mut threads = threads(heap);
    let (frames, _) = any(dice, &mut threads)?;
    let other: Frame = postcard::from_bytes(&postcard::to_stdvec(any(dice, frames)?).ok()?).ok()?;
    let (frames, handlers) = any(dice, &mut threads)?;
    let place = dice.below(frames.len().max(1));
    let frame = frames.get_mut(place)?;
    match dice.below(16) {
        0..4 => *any(dice, &mut frame.registers)? = item(dice),
        4..8 => {
            frame.call = (frame.call + dice.below(9)).saturating_sub(4);
            let len = (frame.registers.len() + dice.below(7)).saturating_sub(3);
            frame.registers.resize_with(len, || item(dice));
        }
        8 => frame.function = item(dice),
        9 => change(dice, &mut frame.varargs),
        10 => change(dice, &mut frame.handlers),
        11 => change(dice, handlers),
        12 => {
            frame.cells.push((dice.below(frame.registers.len() + 2) as u8, dice.below(cells + 1)));
            frame.cells.sort_unstable();
        }
        13 => (frame.cells, frame.is_tail_call) = (Vec::new(), !frame.is_tail_call),
        14 => frames.insert(place + dice.below(2), other),
        _ => drop(frames.remove(place)),
    }
    Some(())
}

/// Forges a save with so many changes, and plays on from it. Gives why it was refused, if it was.
///
/// # Panics
///
/// If the host does.
pub fn forge_and_play(dice: &mut Dice, changes: usize) -> Result<(), String> {
    let seed = &SEEDS[dice.below(SEEDS.len())];
    let save = seed.forged(|heap| (0..changes).for_each(|_| _ = forge(heap, dice)));
    let mut host = new_host();
    host.load(&save).map_err(|error| error.to_string())?;
    for tick in 0..12 {
        host.tick(DT);
        match tick {
            2 => drop(host.save_exact().map(|again| new_host().load(&again))),
            10 => drop(host.reload(SCRIPTS[dice.below(2)].0)),
            _ => {}
        }
    }
    drop(host.save().map(|again| new_host().load(&again)));
    host.clear();
    for event in host.drain_events() {
        assert!(
            !matches!(&event, Event::Fault(fault) if fault.message.contains("panicked")),
            "{event:?}"
        );
    }
    Ok(())
}
