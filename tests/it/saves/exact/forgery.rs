//! Exact saves that are forged.

use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};

use script_host::{Error, HostBuilder, Spawn};

use super::forger::format::{Heap, Item, Metatable, Object, TableShape, Thread};
use super::forger::{Seed, forge_and_play, threads};
use crate::seeded::dice::Dice;
use crate::seeded::{self, count};
use crate::support::{assert_contains, builder};

#[test]
fn are_refused_or_run_safely() {
    let goals = [
        "played",
        "a frame has no function",
        "a frame has the wrong registers",
        "a frame takes no `...`",
        "a frame waits in no call",
        "a handler is no function",
        "a register holds what its function cannot have",
        "no closure captures a register",
    ];
    seeded::run("saves::exact::forgery::are_refused_or_run_safely", 8, &goals, |seed| {
        let mut dice = Dice::from_seed(seed);
        assert_eq!(forge_and_play(&mut dice, 0), Ok(()));
        for round in 0..60 {
            println!("round {round}");
            let refusal = forge_and_play(&mut dice, 1 + round % 3).err();
            count(refusal.as_deref().map_or("played", |text| text.rsplit(": ").next().unwrap()));
        }
    });
}

fn refusal_of(builder: &HostBuilder, change: impl FnOnce(&mut Heap)) -> Error {
    let mut host = builder.clone().build().unwrap();
    host.spawn(Spawn::script("a.lua").group("g")).unwrap();
    let seed = Seed::of(&host.save_exact().unwrap()).unwrap();
    host.load(&seed.forged(change)).unwrap_err()
}

#[test]
fn cannot_take_far_more_memory_than_the_limit() {
    let builder =
        builder(&[("a.lua", "phase('p', function() wait(9) end)")]).max_group_memory(1 << 20);
    let thread = || Object::Thread(Thread::Finished);
    let table = || Object::Table {
        entries: Vec::new(),
        shape: TableShape { items: 0, fields: 4097, length_hint: 0, was_walked: false },
        metatable: Metatable::Plain(Item::Nil),
    };
    for (object, count) in [(thread as fn() -> _, 10_000), (table, 40)] {
        let error = refusal_of(&builder, |heap| heap.objects.extend((0..count).map(|_| object())));
        assert!(matches!(error, Error::Limit { .. }), "{error}");
        assert_contains(error, "max_group_memory");
    }
}

#[test]
fn run_no_handler_when_their_frames_fail() {
    let has_run = Arc::new(AtomicBool::new(false));
    let flag = Arc::clone(&has_run);
    let builder = builder(&[("a.lua", "phase('p', function() xpcall(wait, handler, 9) end)")])
        .on_new_vm(move |lua| {
            let flag = Arc::clone(&flag);
            lua.globals().set(
                "handler",
                lua.create_function(move |_, ()| Ok(flag.swap(true, Ordering::Relaxed)))?,
            )
        });
    // Lua nests no more than 200 protected calls.
    let error = refusal_of(&builder, |heap| {
        threads(heap).into_iter().for_each(|(_, handlers)| *handlers = handlers.repeat(300))
    });
    assert_contains(error, "a thread cannot wait");
    assert!(!has_run.load(Ordering::Relaxed));
}
