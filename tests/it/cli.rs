//! The `script-host` command, run as a process.

mod bullets;
mod replays;
mod saves;
mod stages;

use std::fs;
use std::io::{BufRead, BufReader};
use std::process::{Child, Command, Stdio};
use std::sync::mpsc::{self, Receiver};
use std::thread;
use std::time::{Duration, Instant};

use script_host::serde_json::{self, Value, json};
use tempfile::TempDir;

use crate::support::assert_contains;

const IDLE: (&str, &str) = ("idle.lua", "function update() end");
const LEVEL: (&str, &str) =
    ("reef.wgf.json", r#"{"enemies": [{"script": "idle.lua"}, {"script": "idle.lua"}]}"#);

struct Assets(TempDir);

struct Run {
    status: i32,
    out: String,
    err: String,
}

fn assets(files: &[(&str, &str)]) -> Assets {
    let root = TempDir::new().unwrap();
    for (path, text) in files {
        let path = root.path().join(path);
        fs::create_dir_all(path.parent().unwrap()).unwrap();
        fs::write(path, text).unwrap();
    }
    Assets(root)
}

/// Runs `source` as `enemy.lua`.
fn run_script(source: &str, args: &str) -> Run {
    assets(&[("enemy.lua", source)]).run(&format!("enemy.lua {args}"))
}

impl Assets {
    fn command(&self, args: &str) -> Command {
        let mut command = Command::new(env!("CARGO_BIN_EXE_script-host"));
        command.args(["run", "--assets"]).arg(self.0.path()).args(args.split_whitespace());
        command
    }

    fn run(&self, args: &str) -> Run {
        let output = self.command(args).output().unwrap();
        let [out, err] =
            [output.stdout, output.stderr].map(|text| String::from_utf8(text).unwrap());
        Run { status: output.status.code().unwrap(), out, err }
    }
}

impl Run {
    /// One field of every trace line of an event.
    fn column(&self, event: &str, key: &str) -> Value {
        let lines = self.out.lines().map(|line| serde_json::from_str::<Value>(line).unwrap());
        lines.filter(|line| line["event"] == event).map(|line| line[key].clone()).collect()
    }
}

/// A `--watch` process, whose output is read as it comes.
struct Watch {
    assets: Assets,
    child: Child,
    lines: Receiver<String>,
}

impl Watch {
    fn start(files: &[(&str, &str)], args: &str) -> Self {
        let assets = assets(files);
        let mut child = assets.command(args).arg("--watch").stdout(Stdio::piped()).spawn().unwrap();
        let (out, (sender, lines)) =
            (BufReader::new(child.stdout.take().unwrap()), mpsc::channel());
        thread::spawn(move || {
            out.lines().map_while(Result::ok).try_for_each(|line| sender.send(line))
        });
        Self { assets, child, lines }
    }

    /// Saves by renaming, as editors do.
    fn save(&self, path: &str, text: &str) {
        let draft = self.assets.0.path().join("draft");
        fs::write(&draft, text).unwrap();
        fs::rename(draft, self.assets.0.path().join(path)).unwrap();
    }

    /// Reads up to the first line that has `part`, and gives all that it read.
    #[track_caller]
    fn read_to(&self, part: &str) -> String {
        let (deadline, mut read) = (Instant::now() + Duration::from_secs(60), String::new());
        while !read.contains(part) {
            match self.lines.recv_timeout(deadline.saturating_duration_since(Instant::now())) {
                Ok(line) => read.extend([&line, "\n"]),
                Err(error) => panic!("no {part:?} ({error}) in:\n{read}"),
            }
        }
        read
    }
}

impl Drop for Watch {
    fn drop(&mut self) {
        self.child.kill().unwrap();
        self.child.wait().unwrap();
    }
}

/// A script with one endless phase that runs `code` first.
fn boss(code: &str) -> String {
    format!("phase('fight', function(e) {code} wait(1e6) end)")
}

#[test]
fn trace_names_each_action_and_argument_as_lua_does() {
    let source = r#"
        function update(e)
            spawn_bullet(1, 2, -1, 0, 0.1)
            spawn_bullet(1, 2, 0, 1, 5, { hot = true })
            spawn_enemy("mermaid", 3, 4)
            spawn_powerup(5, 6, "bomb")
            spawn_explosion(7, 8, "large")
            play_sound("roar")
            shake_screen(2, 0.3)
            set_sprite(e, "red")
            set_animation(e, "walk")
            flash_sprite(e, 0.1)
            set_boss_health_bar(e)
            hide_boss_health_bar()
            print('say "hi"')
        end
        function on_death() add_score(50) end"#;
    let run = run_script(source, "--json --ticks 1 --hit 1:100");
    let expected = r#"{"tick":0,"event":"spawned","id":1,"kind":"enemy","x":700.0,"y":300.0}
{"tick":1,"event":"spawn_bullet","id":1,"x":1.0,"y":2.0,"vx":-0.1,"vy":0.0}
{"tick":1,"event":"spawn_bullet","id":1,"x":1.0,"y":2.0,"vx":0.0,"vy":5.0,"data":{"hot":true}}
{"tick":1,"event":"spawn_enemy","id":1,"type":"mermaid","x":3.0,"y":4.0}
{"tick":1,"event":"spawn_powerup","id":1,"x":5.0,"y":6.0,"type":"bomb"}
{"tick":1,"event":"spawn_explosion","id":1,"x":7.0,"y":8.0,"size":"large"}
{"tick":1,"event":"play_sound","id":1,"sound":"roar"}
{"tick":1,"event":"shake_screen","id":1,"intensity":2.0,"duration":0.3}
{"tick":1,"event":"set_sprite","id":1,"target":1,"name":"red"}
{"tick":1,"event":"set_animation","id":1,"target":1,"name":"walk"}
{"tick":1,"event":"flash_sprite","id":1,"target":1,"duration":0.1}
{"tick":1,"event":"set_boss_health_bar","id":1,"target":1}
{"tick":1,"event":"hide_boss_health_bar","id":1}
{"tick":1,"event":"log","id":1,"level":"info","message":"say \"hi\""}
{"tick":1,"event":"add_score","id":1,"points":50}
{"tick":1,"event":"died","id":1}
"#;
    assert_eq!((run.status, run.out.as_str()), (0, expected));
}

#[test]
fn states_come_each_nth_tick_after_its_hits() {
    let args = "--json --seconds 2 --dt 1/2 --states 2 --at -5,-6 --health 40 --hit 2:1 --hit 0:2";
    let run = run_script("function update(e) e.vx = 10 end", args);
    assert_eq!(run.column("state", "tick"), json!([2, 4]));
    let line = r#"{"tick":2,"event":"state","id":1,"x":5.0,"y":-6.0,"vx":10.0,"vy":0.0,"rotation":0.0,"health":37.0}"#;
    assert_contains(run.out, line);
}

#[test]
fn run_lasts_thirty_seconds_at_sixty_ticks_by_default() {
    let run = assets(&[IDLE]).run("idle.lua");
    assert_contains(run.out, "30.00 s in 1800 ticks");
}

#[test]
fn params_are_json_or_else_a_bare_word() {
    let source = "function on_spawn(_, p) print(p.n + 1, p.word, p.list[2]) end";
    let run =
        run_script(source, "--json --ticks 0 --param n=-3 --param word=a=b --param list=[1,2]");
    assert_eq!(run.column("log", "message"), json!(["-2\ta=b\t2"]));
}

#[test]
fn count_numbers_the_enemies_unless_a_param_does_and_a_group_shares_their_state() {
    let source = "local n = 0 function on_spawn(_, p) n = n + 1 print(p.formation_offset, n) end";
    let logs =
        |args| run_script(source, &format!("--json --ticks 0 {args}")).column("log", "message");
    assert_eq!(logs(""), json!(["nil\t1"]));
    assert_eq!(logs("--count 2"), json!(["0\t1", "1\t1"]));
    assert_eq!(logs("--count 2 --group g --param formation_offset=7"), json!(["7\t1", "7\t2"]));
}

#[test]
fn players_replace_the_default_one() {
    let source = "function on_spawn() spawn_bullet_spread(0, 0, 1, 10) end";
    let aim = |args| {
        let run = run_script(source, &format!("--json --ticks 0 {args}"));
        ["vx", "vy"].map(|key| run.column("spawn_bullet", key)[0].as_f64().unwrap().round())
    };
    assert_eq!(aim(""), [3.0, 9.0]);
    assert_eq!(aim("--player 900,0 --player -0,-500"), [0.0, -10.0]);
    assert_eq!(aim("--no-player"), [-10.0, 0.0]);
}

#[test]
fn seed_decides_the_random_numbers() {
    let source = "function on_spawn() print(math.random()) end";
    let trace = |seed| run_script(source, &format!("--json --ticks 0 --seed {seed}")).out;
    assert_eq!(trace(1), trace(1));
    assert_ne!(trace(1), trace(2));
}

#[test]
fn dps_wears_the_enemy_down() {
    let run = assets(&[IDLE]).run("idle.lua --json --dt 0.25 --dps 40");
    assert_eq!(run.column("died", "tick"), json!([10]));
}

#[test]
fn hit_on_a_level_finds_its_first_enemy_and_misses_are_warned_of() {
    let args = "reef.wgf.json --json --ticks 5 --hit 0:1 --hit 2:100 --hit 3:100 --hit 9:1";
    let run = assets(&[IDLE, LEVEL]).run(args);
    assert_eq!((run.column("died", "id"), run.column("died", "tick")), (json!([1]), json!([2])));
    assert_eq!(run.status, 0);
    for hit in ["0:1", "3:100", "9:1"] {
        assert_contains(&run.err, &format!("--hit {hit} hit nothing"));
    }
}

#[test]
fn kind_runs_by_name_or_file_and_keeps_its_health() {
    let assets =
        assets(&[("scripts/enemies/drone.json", r#"{"pattern": "Straight", "health": 7}"#)]);
    for target in ["drone", "scripts/enemies/drone.json", "./scripts//x/../enemies/drone.json"] {
        let run = assets.run(&format!("{target} --json --ticks 1 --states 1"));
        assert_eq!(run.column("spawned", "kind"), json!(["drone"]), "{target}");
        assert_eq!(run.column("state", "health"), json!([7.0]), "{target}");
    }
}

#[test]
fn target_that_cannot_be_spawned_gives_one_fault_line_and_status_1() {
    let assets = assets(&[("broken.lua", "\nfunction ("), ("broken.json", "{")]);
    for target in ["broken.lua --count 3", "broken.json", "absent.lua", "absent", "../out.lua"] {
        let run = assets.run(&format!("{target} --json"));
        assert_eq!((run.status, run.out.lines().count()), (1, 1), "{target}");
        assert_eq!(run.column("fault", "tick"), json!([0]), "{target}");
    }
    let start =
        r#"{"tick":0,"event":"fault","kind":"load","file":"broken.lua","line":2,"message":"#;
    assert_contains(assets.run("broken.lua --json").out, start);
}

#[test]
fn limits_apply_to_lone_and_grouped_enemies() {
    let source = "function update(e) for _ = 1, 2e6 do end e.big = ('x'):rep(2e6) end";
    let faults =
        |args| run_script(source, &format!("--json --ticks 1 {args}")).column("fault", "kind");
    assert_eq!(faults(""), json!(["budget"]));
    assert_eq!(faults("--max-instructions 0"), json!([]));
    assert_eq!(faults("--max-instructions 0 --max-memory 1000000"), json!(["memory"]));
    assert_eq!(faults("--max-instructions 0 --max-memory 1000000 --group g"), json!(["memory"]));
}

#[test]
fn wrong_usage_gives_status_2_and_names_the_option() {
    let assets = assets(&[IDLE, LEVEL]);
    let for_level = ["--at 1,2", "--health 5", "--param a=1", "--count 1", "--group g"];
    let for_script = [
        "--seconds NaN",
        "--seconds -1",
        "--seconds 1e30",
        "--seconds 1 --ticks 1",
        "--ticks -1",
        "--dt 0",
        "--dt 1/0",
        "--dt 4000",
        "--at 1",
        "--at 1,inf",
        "--health 0",
        "--count 0",
        "--count 99999999999",
        "--param speed",
        "--param list=[1,",
        "--param speed=.5",
        "--hit 5",
        "--hit -1:5",
        "--hit 5:-1",
        "--dps -1",
        "--states 0",
        "--max-memory 0",
        "--no-player --player 1,2",
    ];
    let cases = for_level.map(|args| (LEVEL.0, args));
    for (target, args) in cases.into_iter().chain(for_script.map(|args| (IDLE.0, args))) {
        let run = assets.run(&format!("{target} {args}"));
        assert_eq!((run.status, run.out.as_str()), (2, ""), "{args}");
        assert_contains(run.err.lines().next().unwrap(), args.split(' ').next().unwrap());
    }
}

#[test]
fn timeline_gathers_what_repeats_each_tick() {
    let source = "
        function update(e) spawn_bullet_circle(e.x, e.y, 4, 100) end
        function on_hit(e) flash_sprite(e, 0.1) end";
    let run = run_script(source, "--dps 1");
    assert_contains(&run.out, "fires 7200 bullets in 1800 volleys until 30.00 s");
    assert_contains(&run.out, "flash_sprite duration=0.1  (1800 times until 30.00 s)");
    assert!(run.out.lines().count() < 15, "{}", run.out);
}

#[test]
fn timeline_starts_a_new_row_after_a_pause() {
    let source = "
        local n = 0
        function update() n = n + 1 if n % 10 < 2 then play_sound('ping') end end";
    let run = run_script(source, "--dt 1 --ticks 21");
    let rows = run.out.lines().filter(|line| line.contains("ping"));
    let ticks: Vec<_> = rows.map(|row| row.split_whitespace().nth(1).unwrap()).collect();
    assert_eq!(ticks, ["1", "10", "20"]);
}

#[test]
fn timeline_shows_a_fault_with_its_traceback() {
    let source = "local function dive() error('no water') end\nfunction update()\ndive()\nend";
    let run = run_script(source, "--ticks 1");
    assert_eq!(run.status, 1);
    for part in ["enemy.lua:1: no water (in update of enemy#1)", "enemy.lua:3", "faults   1"] {
        assert_contains(&run.out, part);
    }
}

#[test]
fn closed_pipe_ends_the_run_quietly() {
    let assets = assets(&[IDLE]);
    for format in ["--json", ""] {
        let mut command = assets.command(&format!("idle.lua --ticks 1000000 --states 1 {format}"));
        let mut child = command.stdout(Stdio::piped()).stderr(Stdio::piped()).spawn().unwrap();
        drop(child.stdout.take());
        let output = child.wait_with_output().unwrap();
        assert_eq!((output.status.code(), output.stderr), (Some(0), vec![]));
    }
}

#[test]
fn timeline_shows_each_attack_under_its_own_phase() {
    let source = "
        local function fire() while true do spawn_bullet(0, 0, 1, 0, 1) wait(0.5) end end
        phase('one', { timeout = 2 }, fire)
        phase('two', fire)";
    let run = run_script(source, "--dt 0.5 --seconds 3");
    let rows = run.out.lines().skip(2).take(5).map(|row| row.split_once("#1").unwrap().1.trim());
    let expected = [
        r#"== phase "one", for up to 2 s"#,
        "fires 4 bullets in 4 volleys until 1.50 s",
        r#"phase "one" ends (timeout)"#,
        r#"== phase "two""#,
        "fires 3 bullets in 3 volleys until 3.00 s",
    ];
    assert_eq!(rows.collect::<Vec<_>>(), expected);
}

#[test]
fn watch_reloads_a_saved_script_and_outlives_its_faults() {
    let watch = Watch::start(&[("boss.lua", &boss("e.mark = 7 print('first')"))], "boss.lua");
    watch.read_to("log: first");
    watch.save("boss.lua", "function (");
    watch.read_to("load FAULT: boss.lua:1");
    watch.save("boss.lua", &boss("error('oops')"));
    watch.read_to("runtime FAULT: boss.lua:1: oops");
    watch.save("boss.lua", &boss("print('mark ' .. e.mark)"));
    let read = watch.read_to("log: mark 7");
    assert_contains(&read, r#"== phase "fight" starts again"#);
    assert!(!read.contains("spawned"), "{read}");
    assert_contains(read, "== reloaded boss.lua");
}

#[test]
fn watch_spawns_a_missing_or_broken_target_once_it_is_fixed() {
    let level = ("reef.wgf.json", r#"{"enemies": [{"script": "boss.lua"}]}"#);
    for target in ["boss.lua", level.0] {
        let watch = Watch::start(&[level], &format!("{target} --json"));
        watch.read_to(r#""event":"fault""#);
        watch.save("boss.lua", "function on_spawn() error('oops') end");
        assert_eq!(watch.read_to("oops").lines().count(), 1, "{target}");
        watch.save("boss.lua", &boss("print('fixed')"));
        assert_contains(watch.read_to("fixed"), r#""event":"spawned","id":1,"#);
    }
}

#[test]
fn watch_starts_over_when_a_file_is_saved_after_the_last_death() {
    let watch = Watch::start(&[("boss.lua", &boss(""))], "boss.lua --hit 2:100");
    watch.read_to("died");
    watch.save("boss.lua", &boss("print('again')"));
    assert_contains(watch.read_to("log: again"), "== starting over");
    watch.read_to("died");
}

#[test]
fn watch_outlives_an_asset_root_that_is_deleted_and_made_again() {
    for (source, sign) in [(boss("print('first')"), "log: first"), ("function (".into(), "FAULT")] {
        let watch = Watch::start(&[("boss.lua", &source)], "boss.lua");
        watch.read_to(sign);
        fs::remove_dir_all(watch.assets.0.path()).unwrap();
        // Long enough for the refused target to be tried again.
        thread::sleep(Duration::from_millis(600));
        fs::create_dir(watch.assets.0.path()).unwrap();
        watch.save("boss.lua", &boss("print('back')"));
        assert_contains(watch.read_to("log: back"), "==");
    }
}

#[test]
fn watch_with_a_length_takes_that_long_and_then_ends() {
    let (assets, start) = (assets(&[IDLE]), Instant::now());
    let run = assets.run("idle.lua --watch --seconds 0.5");
    assert!(start.elapsed() >= Duration::from_millis(490));
    assert_eq!(run.status, 0);
    assert_contains(run.out, "0.50 s in 30 ticks");

    let run = assets.run("absent.lua --watch --json --ticks 40");
    assert_eq!((run.status, run.out.lines().count()), (1, 1));
}
