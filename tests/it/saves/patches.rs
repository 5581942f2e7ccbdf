//! Scripts that change between a save and its load, and values that cannot be saved.

use script_host::serde_json::json;
use script_host::{EntityId, Error, Event, MemoryAssets, ScriptHost, Spawn};

use super::{DT, logs, save};
use crate::support::{assert_contains, builder};

fn host(source: &str, lenient: bool) -> ScriptHost {
    builder(&[("boss.lua", source)]).lenient_saves(lenient).build().unwrap()
}

fn running(source: &str, lenient: bool) -> (ScriptHost, EntityId) {
    let mut host = host(source, lenient);
    let id = host.spawn(Spawn::script("boss.lua")).unwrap();
    host.tick(DT);
    (host, id)
}

#[test]
fn patched_tuning_takes_effect_and_changed_state_stays() {
    let source = "local SPEED, config, count = 10, { rate = 10, seen = 0 }, 0
        RANGE = 10
        local function attack() return 10 end
        function on_spawn(e) e.attack, e.config, config.seen, count = attack, config, 1, 2 end
        function report(e) return { SPEED, e.config.rate, RANGE, e.attack(), config.seen, count } end";
    let (mut old, id) = running(source, false);
    let mut new = host(&source.replace("10", "99"), false);
    new.load(&save(&mut old)).unwrap();
    assert_eq!(*new.call(id, "report", &[]).unwrap(), json!([99, 99, 99, 99, 1, 2]));
}

#[test]
fn unsaveable_value_gives_its_path_or_becomes_nil_if_lenient() {
    for (statement, path) in [
        ("e.attack = { on_done = coroutine.wrap(print) }", "boss#1.attack.on_done"),
        ("e.attack = { coroutine.create(print) }", "boss#1.attack[1]"),
        ("kept = coroutine.wrap(print)", "boss.lua: (local kept)"),
        ("HOOK = coroutine.wrap(print)", "boss.lua: globals.HOOK"),
    ] {
        let source = format!(
            "local kept function on_spawn(e) {statement} end
             function is_gone(e) return not (kept or HOOK or next(e.attack or {{}})) end"
        );
        let error = running(&source, false).0.save().unwrap_err();
        assert!(matches!(&error, Error::Unsaveable { path: at, .. } if at == path), "{error}");

        let (mut lenient, id) = running(&source, true);
        let saved = save(&mut lenient);
        assert_contains(logs(&mut lenient).concat(), path);
        lenient.load(&saved).unwrap();
        assert_eq!(*lenient.call(id, "is_gone", &[]).unwrap(), json!(true));
    }
}

#[test]
fn name_that_a_patch_removed_gives_its_path_or_becomes_nil_if_lenient() {
    let source =
        "local function lunge() end function on_spawn(e) e.attack = { on_done = lunge } end";
    let (mut old, id) = running(source, false);
    let (saved, patched) = (save(&mut old), source.replace("lunge", "dive"));
    let error = host(&patched, false).load(&saved).unwrap_err();
    assert_contains(&error, "boss#1.attack.on_done");
    assert_contains(&error, "lunge");

    let mut lenient = host(&patched, true);
    lenient.load(&saved).unwrap();
    assert_contains(logs(&mut lenient).concat(), "boss#1.attack.on_done");
    assert!(lenient.field(id, "attack").unwrap().get("on_done").is_none());
}

#[test]
fn random_numbers_drawn_in_on_restore_do_not_change_the_future() {
    let source =
        "function on_restore() print(math.random()) end function roll() return math.random() end";
    let ((mut old, id), mut new) = (running(source, false), host(source, false));
    new.load(&save(&mut old)).unwrap();
    assert_eq!(logs(&mut new).len(), 1);
    assert_eq!(new.call(id, "roll", &[]).unwrap(), old.call(id, "roll", &[]).unwrap());
}

#[test]
fn failed_load_leaves_the_host_and_its_queue_untouched() {
    let saved = save(&mut running("function update(e) e.vx = 1 end", false).0);
    for (boss, cause) in [
        (None, "boss.lua"),
        (Some("function ("), "boss.lua:1"),
        (Some("function on_restore() play_sound('x') error('no way') end"), "no way"),
        (Some("function on_restore() while true do end end"), "on_restore"),
    ] {
        let assets =
            MemoryAssets::new().with("other.lua", "function update() print(math.random()) end");
        boss.into_iter().for_each(|source| assets.insert("boss.lua", source));
        let [mut host, mut twin] = [(); 2].map(|()| {
            let mut host = ScriptHost::builder().assets(assets.clone()).build().unwrap();
            host.spawn(Spawn::script("other.lua")).unwrap();
            host.tick(DT);
            host
        });
        assert_contains(host.load(&saved).unwrap_err(), cause);
        let [after, expected] = [&mut host, &mut twin].map(|host| {
            host.tick(DT);
            (host.drain_events().collect::<Vec<Event>>(), host.checksum().unwrap())
        });
        assert_eq!(after, expected);
    }
}
