//! Stage scripts, and waiting for enemies to go.

use script_host::serde_json::json;
use script_host::{Json, Spawn};

use super::*;
use crate::support::{assert_contains, builder};

pub const PATH: &str = "a.stage.lua";
pub const KINDS: [(&str, &str); 3] = [
    (
        "scripts/enemies/fairy.json",
        r#"{ "pattern": "Straight", "pattern_params": { "speed": 0 } }"#,
    ),
    (
        "scripts/enemies/carrier.json",
        r#"{ "pattern": "Straight", "pattern_params": { "speed": 0 } }"#,
    ),
    (
        "scouts.wgf.json",
        r#"{ "enemies": [{ "type": "fairy" }, { "type": "fairy", "spawn_time": 0.75 }] }"#,
    ),
];

fn with_stage(source: &str) -> HostBuilder {
    builder(&[&KINDS[..], &[(PATH, source)]].concat())
}

pub fn kill_all(host: &mut ScriptHost) {
    Vec::from_iter(host.states()).into_iter().for_each(|(id, _)| host.kill(id).unwrap());
}

#[test]
fn a_stage_waits_for_each_wave() {
    let source = "function stage(params)
        local wave = game:start_frame('scouts.wgf.json')
        game:wait_for_clear(wave)
        if game:get_setting('difficulty', 1) >= 3 then
            game:wait_for_clear(game:spawn_formation('fairy', 820, 300, { type = 'line', count = 2, delay = 0.5 }))
        end
        game:wait_for_clear(spawn_enemy(params.boss, 900, 300))
    end";
    for (difficulty, arrivals) in
        [(1, "+fairy#1,+fairy#2,+carrier#3"), (3, "+fairy#1,+fairy#2,+fairy#3,+fairy#4,+carrier#5")]
    {
        let shown = played_every_way(
            &with_stage(source).setting("difficulty", json!(difficulty)),
            16,
            |host, tick| {
                (tick == 0).then(|| host.start_stage(PATH, json!({ "boss": "carrier" })).unwrap());
                kill_all(host);
            },
        );
        let one_by_one =
            arrivals.split(',').map(|it| format!("{it},died #{},", &it[it.len() - 1..]));
        assert_eq!(shown.join(","), String::from_iter(one_by_one) + "ended true");
    }
}

#[test]
fn a_wait_takes_a_list_and_a_timeout() {
    let mut host = with_stage(
        "function stage()
        local all = { spawn_enemy('carrier', 0, 0), nil, game:start_frame('scouts.wgf.json') }
        print(game:wait_for_clear(all, 1), game:wait_for_clear({}))
        print(game:wait_for_clear(all, 99))
    end",
    )
    .build()
    .unwrap();
    host.start_stage(PATH, Json::NULL).unwrap();
    ticks(&mut host, 3);
    assert!(lines(&mut host).iter().all(|line| line.starts_with('+')));
    ticks(&mut host, 1);
    kill_all(&mut host);
    ticks(&mut host, 2);
    assert_eq!(
        lines(&mut host),
        ["false true", "died #1", "died #2", "died #3", "true", "ended true"]
    );
    assert_eq!((host.stages().count(), host.stats().vms), (0, 0));
}

#[test]
fn stages_overlap_and_stop_without_an_event() {
    let mut host =
        with_stage("function stage() while true do wait(0.25) print(math.random(1000)) end end")
            .build()
            .unwrap();
    let [first, second] = [(); 2].map(|()| host.start_stage(PATH, Json::NULL).unwrap());
    ticks(&mut host, 1);
    assert!(matches!(&lines(&mut host)[..], [a, b] if a != b));
    assert_eq!([host.stop_stage(first), host.stop_stage(first)], [true, false]);
    assert_eq!(Vec::from_iter(host.stages()), [(second, PATH)]);
    host.clear();
    ticks(&mut host, 1);
    assert_eq!((lines(&mut host), host.stats().vms), (vec![], 0));
    assert!(host.start_stage(PATH, Json::NULL).unwrap() > second);
}

#[test]
fn a_file_that_is_no_stage_is_an_error() {
    for (source, cause) in [
        ("function main() end", "a.stage.lua: it must define the global function `stage(params)`"),
        ("error('top')", "a.stage.lua:1: top"),
    ] {
        let mut host = with_stage(source).build().unwrap();
        let digest = host.digest();
        assert_contains(host.start_stage(PATH, Json::NULL).unwrap_err(), cause);
        assert_contains(host.start_stage("b.stage.lua", Json::NULL).unwrap_err(), "b.stage.lua");
        assert_contains(host.start_stage(PATH, json!(1)).unwrap_err(), "params");
        assert_eq!((host.stages().count(), host.stats().vms, host.digest()), (0, 0, digest));
    }
}

#[test]
fn a_fault_suspends_a_stage_or_ends_it() {
    for (body, cause) in [
        (
            "game:wait_for_clear(spawn_enemy('nobody', 0, 0))",
            "`spawn_enemy` gives nil for a kind that has no definition",
        ),
        ("game:wait_for_clear({ 'fairy' })", "`enemies` must be a list of entities and frames"),
        ("game:start_frame('none.wgf.json')", "none.wgf.json"),
        (
            "game:spawn_formation('fairy', 0, 0, { type = 'line', cont = 2 })",
            "did you mean \"count\"?",
        ),
        ("while true do end", "max_instructions"),
        ("wait_for_clear({})", "write `game:wait_for_clear`"),
        (
            "for _ = 1, 9 do game:spawn_formation('fairy', 0, 0, { type = 'line', count = 9, delay = 99 }) end",
            "max_entities",
        ),
    ] {
        let source = format!(
            "function stage() fork(function() wait(0.5) print('late') end) wait(0.25)\n{body} end"
        );
        for despawns in [false, true] {
            let builder = with_stage(&source)
                .despawn_on_fault(despawns)
                .max_instructions(9000)
                .max_entities(20);
            let mut shown = played_every_way(&builder, 3, |host, tick| match tick {
                0 => _ = host.start_stage(PATH, Json::NULL).unwrap(),
                _ => assert_eq!(
                    [host.faults().count(), host.stages().count()],
                    [usize::from(!despawns); 2]
                ),
            });
            shown.retain(|line| !line.starts_with('+'));
            assert_contains(&shown[0], "a.stage.lua:2");
            assert_contains(&shown[0], cause);
            assert_eq!(shown[1..].concat(), if despawns { "ended false" } else { "" });
        }
    }
}

#[test]
fn an_enemy_can_start_a_frame_and_a_failed_spawn_takes_it_back() {
    let source = "function on_spawn(e, params) e.wave = game:start_frame('scouts.wgf.json', 5, 6) assert(params.lives) end
        phase('shielded', function(e) game:wait_for_clear(e.wave) print('open') end)";
    let builder = builder(&[&KINDS[..], &[("boss.lua", source)]].concat());
    let mut host = builder.clone().build().unwrap();
    host.spawn(Spawn::script("boss.lua")).unwrap_err();
    host.spawn(Spawn::script("boss.lua").param("lives", true)).unwrap();
    ticks(&mut host, 3);
    let mut host = reloaded(&mut host, &builder, false);
    assert_eq!((host.len(), position(&host, 3)), (3, [5.0, 6.0]));
    [3, 4].into_iter().for_each(|bits| host.kill(id(bits)).unwrap());
    ticks(&mut host, 2);
    assert!(lines(&mut host).contains(&"open".into()));
}

#[test]
fn a_move_over_uneven_ticks_ends_no_earlier_than_it_began() {
    let builder = with_stage(
        "function stage() wait(0.1) move_to(spawn_enemy('fairy', 0, 0), 9, 9, 0.1) wait(1.5) end",
    );
    let mut host = builder.clone().build().unwrap();
    host.start_stage(PATH, Json::NULL).unwrap();
    host.tick(1.0);
    host.tick(0.1);
    let mut host = reloaded(&mut host, &builder, false);
    host.tick(0.25);
    assert_eq!(host.stages().count(), 1);
    host.tick(0.5);
    assert_eq!(host.stages().count(), 0);
}
