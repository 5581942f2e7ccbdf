//! The project file, as a builder reads it.

use script_host::serde_json::json;
use script_host::{
    Action, Event, HostBuilder, MemoryAssets, PROJECT_FILE, ParamType, Query, Recording,
    ScriptHost, Signature, Spawn,
};

use crate::support::{assert_contains, builder};

const PROJECT: &str = r#"{
    // Café
    "actions": { "glow": { "doc": "光る", "params": [{ "name": "at", "type": "point" }, { "name": "power", "type": "number", "optional": true }] } },
    "queries": { "depth": { "answer": 1 } },
    "kinds": { "eel": { "script": "eel.lua", "health": 7 } },
    "settings": { "mode": "easy" },
    "bounds": [10, 20, 30, 40],
    "limits": { "max_instructions": 1e3, "strict": true, "max_callback_time": 1e99 },
    "mods": { "folder": "extra", "order": ["b"], "disabled": ["c"] },
    "native_bullets": true,
}"#;

const FILES: [(&str, &str); 6] = [
    (PROJECT_FILE, PROJECT),
    (
        "eel.lua",
        "phase('a', function(e) while true do glow(e, depth()) spawn_bullet(20, 30, 1, 0, 1) wait(0.5) end end)",
    ),
    ("spin.lua", "for _ = 1, 5000 do end"),
    ("extra/a/manifest.json", "{}"),
    ("extra/b/manifest.json", "{}"),
    ("extra/c/manifest.json", "{}"),
];

fn answered<R>(host: &mut ScriptHost, body: impl FnOnce(&mut ScriptHost) -> R) -> R {
    host.with_queries(&mut |_: &Query| Ok(9.into()), body)
}

#[test]
fn each_key_reaches_the_host_and_the_stand_ins_do_not() {
    let mut host = builder(&FILES).read_project().unwrap().build().unwrap();
    assert_contains(host.spawn(Spawn::kind("eel")).unwrap_err(), "nobody is answering");
    assert_contains(host.spawn(Spawn::script("spin.lua")).unwrap_err(), "limit of 1000 ");
    let eel = answered(&mut host, |host| host.spawn(Spawn::kind("eel"))).unwrap();
    let args = host.drain_events().find_map(|event| match event {
        Event::Action { action: Action::Custom { args, .. }, .. } => Some(args),
        _ => None,
    });
    assert_eq!(*args.unwrap(), json!({ "at": [0.0, 0.0], "power": 9 }));
    assert_eq!((host.state(eel).unwrap().health, host.bullets().len()), (7.0, 1));
    assert_eq!(**host.setting("mode").unwrap(), "easy");
    assert_eq!(host.bounds(), Some([[10.0, 20.0].into(), [40.0, 60.0].into()]));
    assert_eq!(Vec::from_iter(host.mods().iter().map(|it| &*it.namespace)), ["b", "a"]);
}

#[test]
fn what_rust_declares_wins_in_either_order() {
    let declare = |builder: HostBuilder| {
        (builder.action(Signature::new("glow").param("own", ParamType::Any)))
            .kind("eel", Spawn::kind("eel").health(3.0))
            .setting("mode", json!("hard"))
    };
    for builder in [
        declare(builder(&FILES)).read_project().unwrap(),
        declare(builder(&FILES).read_project().unwrap()),
    ] {
        assert_eq!(builder.lua_definitions().matches("function glow(").count(), 1);
        assert_contains(builder.lua_definitions(), "function glow(own)");
        let mut host = builder.build().unwrap();
        let eel = host.spawn(Spawn::kind("eel")).unwrap();
        assert_eq!(
            (host.state(eel).unwrap().health, &**host.setting("mode").unwrap()),
            (3.0, &json!("hard"))
        );
    }
}

#[test]
fn a_fight_replays_with_no_project_file_and_loads_with_it() {
    let project = builder(&FILES).read_project().unwrap();
    let (mut host, mut loaded) =
        (project.clone().record(true).build().unwrap(), project.build().unwrap());
    answered(&mut host, |host| host.spawn(Spawn::kind("eel"))).unwrap();
    loaded.load(&host.save_exact().unwrap()).unwrap();
    for host in [&mut host, &mut loaded] {
        answered(host, |host| (0..4).for_each(|_| host.tick(0.25)));
    }
    let recording = Recording::from_bytes(&host.recording().unwrap().to_bytes()).unwrap();
    let mut replay = builder(&FILES[1..]).build_replay(&recording).unwrap();
    while replay.step() {}
    assert_eq!([replay.host().digest(), loaded.digest()], [host.digest(); 2]);
}

#[test]
fn it_reads_the_same_however_an_editor_saved_it() {
    let read = |bytes: Vec<u8>| {
        let builder = ScriptHost::builder()
            .assets(MemoryAssets::new().with(PROJECT_FILE, bytes))
            .read_project()
            .unwrap();
        (builder.lua_definitions(), format!("{builder:?}"))
    };
    let marked = format!("\u{feff}{}", PROJECT.replace('\n', "\r\n"));
    let latin = PROJECT.as_bytes().split(|&byte| byte == 0xc3).collect::<Vec<_>>().join(&0xe9);
    for bytes in [
        marked.clone().into_bytes(),
        marked.encode_utf16().flat_map(u16::to_le_bytes).collect(),
        PROJECT.encode_utf16().flat_map(u16::to_be_bytes).collect(),
        PROJECT.replace('\n', "\r").replace("    ", "\t").into_bytes(),
        latin,
    ] {
        assert_eq!(read(bytes), read(PROJECT.into()));
    }
}

#[test]
fn a_mistake_has_its_line_its_key_and_its_cause() {
    for (text, cause) in [
        (r#""action": {}"#, r#"action: unknown key; did you mean "actions"?"#),
        (r#""actions": ["glow"]"#, "actions: must be an object"),
        (r#""actions": { "end": {} }"#, r#"actions.end: "end" is not a name"#),
        (r#""actions": { "a": { "answer": 1 } }"#, "actions.a.answer: unknown key"),
        (r#""actions": { "a": {} }, "queries": { "a": {} }"#, "queries.a: is an action too"),
        (
            r#""queries": { "a": { "params": ["x"] } }"#,
            "queries.a.params[0]: must be an object such as",
        ),
        (
            r#""queries": { "a": { "returns": "Number" } }"#,
            r#"queries.a.returns: unknown type "Number"; did you mean "number"?"#,
        ),
        (
            r#""actions": { "a": { "params": [{ "name": "x", "type": "any" }, { "name": "x", "type": "any" }] } }"#,
            "actions.a.params[1]: there are two",
        ),
        (r#""kinds": { "a": { "helth": 1 } }"#, "kinds.a.helth: unknown key"),
        (r#""bounds": [0, 0, 800]"#, "bounds: must be a list of x, y"),
        (r#""bounds": [0, 0, 800, 0]"#, "bounds[3]: must be above 0"),
        (r#""limits": { "max_memory": -1 }"#, "limits.max_memory: must be a whole number"),
        (
            r#""limits": { "max_task": 1 }"#,
            r#"limits.max_task: unknown key; did you mean "max_tasks"?"#,
        ),
        (
            r#""limits": { "max_callback_time": 0 }"#,
            "limits.max_callback_time: must be a number of seconds",
        ),
        (r#""stand_ins": "../a.lua""#, "stand_ins: the path leads outside"),
        (r#""bullet_rate": 0"#, "bullet_rate: must be a whole number from 1"),
    ] {
        let error =
            builder(&[(PROJECT_FILE, &format!("{{\n{text} }}"))]).read_project().unwrap_err();
        assert_contains(error, &format!("script-host.json:2: {cause}"));
    }
    assert_contains(builder(&[]).read_project().unwrap_err(), "script-host.json: no such file");
}
