//! `render` and `run --profile`, run as a process, and the statistics behind the profile.

use std::fs;
use std::process::Command;
use std::time::Duration;

use script_host::Spawn;
use script_host::serde_json::{self, Value};
use script_host::sim::Sim;
use tempfile::TempDir;
use tiny_skia::Pixmap;

use crate::support::{assert_contains, builder, steps};

/// Leaves a slow red bullet at 400,100 and, a second later, a blue one at 400,500.
const BOSS: &str = r##"
phase("red", function() spawn_bullet(400, 100, 1, 0, 0.01, { color = "#f00" }) wait(1) end)
phase("blue", function() spawn_bullet(400, 500, 1, 0, 0.01, { colour = "#0000ff" }) wait(99) end)
"##;
const BUSY: &str = "function update() for _ = 1, 20000 do end end";
const RED: [u8; 3] = [255, 0, 0];
const BLUE: [u8; 3] = [0, 0, 255];

struct Project(TempDir);

impl Project {
    fn new(source: &str) -> Self {
        let root = TempDir::new().unwrap();
        fs::write(root.path().join("boss.lua"), source).unwrap();
        Self(root)
    }

    /// Checks the exit status, and gives standard output and standard error.
    #[track_caller]
    fn run(&self, args: &str, status: i32) -> [String; 2] {
        let mut command = Command::new(env!("CARGO_BIN_EXE_script-host"));
        let output = command.current_dir(&self.0).args(args.split_whitespace()).output().unwrap();
        let texts = [output.stdout, output.stderr].map(|text| String::from_utf8(text).unwrap());
        assert_eq!(output.status.code(), Some(status), "{args}: {texts:?}");
        texts
    }

    fn read(&self, name: &str) -> Vec<u8> {
        fs::read(self.0.path().join(name)).unwrap()
    }
}

fn colour_at(rgba: &[u8], width: usize, x: usize, y: usize) -> &[u8] {
    &rgba[(y * width + x) * 4..][..3]
}

#[test]
fn png_has_a_panel_per_phase_with_bullets_in_place_and_colour() {
    let project = Project::new(BOSS);
    let [out, err] = project.run("render boss.lua --seconds 2 --width 400 -o a.PNG", 0);
    assert_contains(out, "2 panels");
    assert_eq!(err, "");
    let png = Pixmap::decode_png(&project.read("a.PNG")).unwrap();
    let at = |x, y| colour_at(png.data(), png.width() as usize, x, y);
    assert_eq!([at(206, 56), at(612, 256)], [RED, BLUE]);
    assert_ne!(at(206, 256), BLUE);
    assert!((60..128).contains(&at(612, 56)[0]), "the earlier phase's bullet should be dim");
}

#[test]
fn gif_keeps_time_and_follows_the_view() {
    let project = Project::new(BOSS);
    let options = "--seconds 2 --fps 5 --speed 2 --view 300,0,240,600 --width 240";
    project.run(&format!("render boss.lua {options} -o a.gif"), 0);
    let bytes = project.read("a.gif");
    let mut options = gif::DecodeOptions::new();
    options.set_color_output(gif::ColorOutput::RGBA);
    let frames: Vec<_> =
        options.read_info(&bytes[..]).unwrap().into_iter().map(Result::unwrap).collect();
    assert_eq!(frames.iter().map(|frame| frame.delay).collect::<Vec<_>>(), [20; 5]);
    let is_blue = frames.iter().map(|frame| colour_at(&frame.buffer, 240, 100, 500) == BLUE);
    assert_eq!(is_blue.collect::<Vec<_>>(), [false, false, false, true, true]);
}

#[test]
fn failed_render_names_the_cause_and_keeps_the_old_file() {
    let project = Project::new(BOSS);
    fs::write(project.0.path().join("a.gif"), "old").unwrap();
    for (args, status, cause) in [
        ("boss.lua -o a.jpg", 2, "must end in .png or .gif"),
        ("boss.lua -o nowhere/a.gif", 1, "cannot write nowhere/a.gif"),
        ("boss.lua -o a.gif --width 50000", 2, "240..=2048"),
        ("boss.lua -o a.gif --view 0,0,1,9999", 2, "pixels high"),
        ("boss.lua -o a.gif --view 800,600", 2, "expected X,Y,W,H"),
        ("boss.lua -o a.gif --seconds 9999", 2, "the most is 10000"),
        ("missing.lua -o a.gif", 1, "missing.lua"),
    ] {
        assert_contains(&project.run(&format!("render {args}"), status)[1], cause);
        assert_eq!(project.read("a.gif"), b"old");
        assert_eq!(fs::read_dir(&project.0).unwrap().count(), 2);
    }
}

#[test]
fn fault_during_a_render_is_reported_and_the_picture_still_drawn() {
    let project = Project::new("function update() error('oops') end");
    assert_contains(&project.run("render boss.lua --ticks 2 -o a.png", 1)[1], "boss.lua:1");
    Pixmap::decode_png(&project.read("a.png")).unwrap();
}

#[test]
fn render_of_no_ticks_draws_the_start() {
    let project = Project::new(BOSS);
    assert_contains(&project.run("render boss.lua --ticks 0 -o a.png", 0)[0], "1 panel,");
    assert_contains(&project.run("render boss.lua --ticks 0 -o a.gif", 0)[0], "1 frame,");
}

#[test]
fn profile_keeps_the_memory_of_a_dead_enemy_and_stays_out_of_the_trace() {
    let project = Project::new(BUSY);
    let [out, _] = project.run("run boss.lua --ticks 9 --hit 5:100 --profile", 0);
    let row = out.lines().find(|line| line.ends_with(" boss.lua")).unwrap();
    let row: Vec<_> = row.split_whitespace().collect();
    assert!(row[3].parse::<u64>().unwrap() >= 90_000, "{out}");
    assert_ne!(row[4], "0");
    assert_eq!(row[5..], ["1", "boss.lua"]);

    let [out, err] = project.run("run boss.lua --ticks 9 --profile --json", 0);
    assert!(out.lines().all(|line| serde_json::from_str::<Value>(line).is_ok()), "{out}");
    assert_contains(err, "instructions");
}

#[test]
fn stats_count_calls_and_instructions_only_while_profiling() {
    for is_on in [true, false] {
        let files = [("busy.lua", BUSY), ("idle.lua", "function update() end")];
        let mut sim = Sim::new(builder(&files).profile(is_on).build().unwrap());
        for path in ["busy.lua", "busy.lua", "idle.lua"] {
            sim.spawn(Spawn::script(path)).unwrap();
        }
        steps(&mut sim, 10);
        let stats = sim.host().stats();
        let of = |name| stats.scripts.iter().find(|script| &*script.name == name).unwrap();
        let (busy, idle) = (of("busy.lua"), of("idle.lua"));
        assert_eq!((stats.entities, busy.entities, idle.entities), (3, 2, 1));
        assert!(0 < idle.memory && idle.memory < busy.memory && busy.memory < stats.memory);
        if is_on {
            assert!(busy.calls >= 20 && busy.time > Duration::ZERO, "{busy:?}");
            assert!((380_000..440_000).contains(&busy.instructions), "{busy:?}");
            assert!(idle.instructions < busy.instructions / 10, "{idle:?}");
        } else {
            assert_eq!((busy.calls, busy.instructions, busy.time), (0, 0, Duration::ZERO));
        }
    }
}

#[test]
fn a_midboss_has_its_own_panels_and_no_panel_is_empty() {
    let fight = "function on_spawn(e, params) if params.bar then set_boss_health_bar(e) end end
        phase('a', { timeout = 1 }, function() wait(9) end)
        phase('b', function(e) spawn_bullet(400, 100, 1, 0, 0.01) wait(1) despawn(e) end)";
    let project = Project::new(fight);
    let level = |second: &str| {
        format!(
            r#"{{ "enemies": [
        {{ "type": "mid", "script": "boss.lua", "position": [600, 200] }},
        {{ "type": "last", "script": "boss.lua", "position": [600, 400], "script_params": {{ "bar": true }}, {second} }}] }}"#
        )
    };
    // One after the other, and then both at once.
    for second in [r#""spawn_time": 3"#, r#""spawn_time": 0"#] {
        fs::write(project.0.path().join("a.wgf.json"), level(second)).unwrap();
        assert_contains(&project.run("render a.wgf.json --seconds 9 -o a.png", 0)[0], "4 panels");
    }
    let project = Project::new(
        "function on_spawn(e) fork(function() wait(4) spawn_bullet(1, 1, 1, 0, 9) despawn(e) end) end",
    );
    assert_contains(&project.run("render boss.lua -o a.png", 0)[0], "1 panel,");
}

#[test]
fn three_panels_fill_one_row() {
    let project = Project::new(
        "for _, name in ipairs { 'a', 'b', 'c' } do phase(name, { timeout = 0.1 }, function() wait(9) end) end",
    );
    project.run("render boss.lua --seconds 0.25 --width 400 -o a.png", 0);
    let png = Pixmap::decode_png(&project.read("a.png")).unwrap();
    assert_eq!((png.width(), png.height()), (3 * 406 + 6, 356));
}

/// It needs a Japanese font, and insists on one when `CI` is set.
#[test]
fn japanese_names_are_drawn_from_a_system_font() {
    let draw = |name: &str| {
        let project = Project::new(&format!("phase('{name}', function() wait(9) end)"));
        let [_, err] = project.run("render boss.lua --ticks 1 -o a.png", 0);
        (project.read("a.png"), err)
    };
    let ((night, warning), (day, _), (unknown, _)) = (draw("夜符"), draw("昼符"), draw("??"));
    if warning.is_empty() || std::env::var_os("CI").is_some() {
        assert!(night != day && night != unknown, "{warning}");
    } else {
        assert_contains(warning, "no font on this system has '夜'");
        assert_eq!(night, unknown);
    }
}
