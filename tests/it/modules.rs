//! `require`, and what ordinary Lua libraries expect of it.

use std::io;

use script_host::sim::Sim;
use script_host::{Assets, MemoryAssets, ScriptHost, Spawn};

use crate::support::*;

/// What `a.lua` prints in its first tick.
fn printed(files: &[(&str, &str)]) -> String {
    let mut sim = sim(files);
    sim.spawn(Spawn::script("a.lua")).unwrap();
    sim.step();
    assert_no_faults(&sim);
    logs(&sim).join("\n").replace('\t', " ")
}

#[test]
fn a_module_gets_its_name_and_path_and_the_first_caller_gets_the_path() {
    let files = [
        ("a.lua", "print(require 'lib.m') print(require 'lib.m')"),
        ("scripts/lib/m.lua", "print(...) return 7"),
    ];
    assert_eq!(printed(&files), "lib.m scripts/lib/m.lua\n7 scripts/lib/m.lua\n7");
}

#[test]
fn a_library_finds_its_own_parts_in_each_usual_way() {
    for (entry, name, source) in [
        ("init", "lib.pack", "return require(... .. '.part')"),
        ("init", "lib/pack", "return require(... .. '/part')"),
        ("init", "lib/pack", "return require(... .. '.part')"),
        ("main", "lib.pack.main", "return require((...):match('^(.*)%.') .. '.part')"),
        ("main", "lib.pack.main", "return require((...):gsub('main$', '') .. 'part')"),
        ("main", "lib.pack.main", "return require 'part'"),
    ] {
        let (path, user) =
            (format!("scripts/lib/pack/{entry}.lua"), format!("print((require '{name}'))"));
        let files =
            [("a.lua", &*user), (&path, source), ("scripts/lib/pack/part.lua", "return 42")];
        assert_eq!(printed(&files), "42", "{source}");
    }
}

#[test]
fn a_file_wins_over_a_folder_and_the_standard_libraries_can_be_required() {
    let files = [
        ("a.lua", "print((require 'm'), require 'math' == math)"),
        ("m.lua", "return 'file'"),
        ("m/init.lua", "return 'folder'"),
    ];
    assert_eq!(printed(&files), "file true");
}

#[test]
fn a_module_has_the_same_name_after_a_load_and_a_reload() {
    let mut sim = sim(&[("a.lua", "require 'lib/m'"), ("scripts/lib/m.lua", "print((...))")]);
    sim.spawn(Spawn::script("a.lua")).unwrap();
    sim.with_host(|host| host.save().and_then(|save| host.load(&save))).unwrap();
    sim.take_events();
    sim.with_host(|host| host.reload("scripts/lib/m.lua")).unwrap();
    assert_eq!(logs(&sim), ["lib/m"]);
}

#[test]
fn a_global_that_a_module_sets_after_loading_is_visible() {
    let files = [
        ("a.lua", "local g = require 'g' print(LATE) g.set(2) print(LATE) g.set(3) print(LATE)"),
        ("g.lua", "return { set = function(value) LATE = value end }"),
    ];
    assert_eq!(printed(&files), "nil\n2\n3");
}

#[test]
fn a_weak_table_stays_strong_whenever_its_mode_is_set() {
    let source = "local early, later = setmetatable({}, { __mode = 'kv' }), setmetatable({}, {})
        getmetatable(later).__mode = 'kv'
        for _ = 1, 10 do early[{}], later[{}] = {}, {} end
        for _ = 1, 50000 do local _ = {} end
        print(radiant.size(early), radiant.size(later), getmetatable(early).__mode)";
    assert_eq!(printed(&[("a.lua", source)]), "10 10 kv");
}

#[test]
fn a_fault_says_what_the_sandbox_lacks() {
    for (code, name) in [
        ("load('')", "`load`"),
        ("os.time()", "`os`"),
        ("local io = io io.write('')", "`io`"),
        ("string.dump(print)", "`string.dump`"),
    ] {
        let error = sim(&[("a.lua", code)]).spawn(Spawn::script("a.lua")).unwrap_err();
        assert_contains(error, &format!("the sandbox has no {name}"));
    }
}

#[test]
fn lua_that_the_games_hook_runs_has_the_standard_library() {
    let hook = "local sum = 0
        for _, n in pairs(setmetatable({ 1, 2 }, {})) do sum = sum + n end
        SET_UP = tostring(sum + math.sin(0)) .. ('%d'):format(math.random(1))";
    let builder =
        builder(&[("a.lua", "print(SET_UP)")]).on_new_vm(move |lua| lua.load(hook).exec());
    let mut sim = Sim::new(builder.build().unwrap());
    sim.spawn(Spawn::script("a.lua")).unwrap();
    assert_eq!(logs(&sim), ["3.01"]);
}

/// Files on a disk that ignores case.
struct AnyCase(MemoryAssets);

impl Assets for AnyCase {
    fn read(&self, path: &str, limit: usize) -> io::Result<Vec<u8>> {
        self.0.read(&path.to_lowercase(), limit)
    }

    fn list(&self, dir: &str) -> io::Result<Vec<String>> {
        self.0.list(dir)
    }
}

#[test]
fn two_spellings_of_one_file_load_it_once_with_a_warning() {
    let files = [("a.lua", "print(require 'aim' == require 'Aim')"), ("aim.lua", "return {}")];
    let builder = ScriptHost::builder().assets(AnyCase(files.into_iter().collect()));
    let mut sim = Sim::new(builder.build().unwrap());
    sim.spawn(Spawn::script("a.lua")).unwrap();
    assert_eq!(logs(&sim), ["true"]);
    assert_contains(&sim.with_host(ScriptHost::lint).warnings[0], "a.lua:1: Aim.lua is also spelt");
}

#[test]
fn a_rollback_forgets_which_spelling_came_first() {
    let files = [("a.lua", "require 'Aim'"), ("b.lua", "require 'aim'"), ("aim.lua", "return {}")];
    let play = |has_detour: bool| {
        let assets = AnyCase(files.into_iter().collect());
        let mut host = ScriptHost::builder().assets(assets).build().unwrap();
        let start = host.checkpoint().unwrap();
        if has_detour {
            host.spawn(Spawn::script("a.lua")).unwrap();
            host.rollback(&start).unwrap();
        }
        host.spawn(Spawn::script("b.lua")).unwrap();
        host.spawn(Spawn::script("a.lua")).unwrap();
        host.save().unwrap()
    };
    assert_eq!(play(true), play(false));
}
