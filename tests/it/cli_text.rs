//! No subcommand lets a script, a file or an argument act on the terminal or start a line.

use std::process::Command;

use script_host::serde_json::{self, Value};

use crate::support::{assert_contains, write_files};

const NASTY: &str = "<\x1b[1m\u{9b}\x7f\u{202e}\u{2028}\r\nFAKE>";
const ESCAPED: &str = r"<\u{1b}[1m\u{9b}\u{7f}\u{202e}\u{2028}\r\nFAKE>";

/// Runs the command among `files`, in which `NASTY` is a Lua local. Checks and gives all it printed.
#[track_caller]
fn output(files: &[(&str, &str)], args: &[&str]) -> String {
    let root = tempfile::tempdir().unwrap();
    for (path, text) in files {
        write_files(root.path(), &[(path, &format!("local NASTY = '{ESCAPED}' {text}"))]);
    }
    let mut command = Command::new(env!("CARGO_BIN_EXE_script-host"));
    let output = command.current_dir(root.path()).args(args).output().unwrap();
    let text = String::from_utf8([output.stdout, output.stderr].concat()).unwrap();
    assert!(!text.contains(['\x1b', '\u{9b}', '\x7f', '\u{202e}', '\u{2028}', '\r']), "{text:?}");
    assert!(!text.lines().any(|line| line.trim_start().starts_with("FAKE")), "{text}");
    text
}

fn noisy_script() -> String {
    format!(
        "phase(NASTY, function() wait(9) end)
        local named = {{ [NASTY] = function() error(NASTY) end }}
        function on_spawn()
            print(NASTY) play_sound(NASTY) spawn_bullet(0, 0, 1, 0, 1, {{ [NASTY] = NASTY }})
        end
        function update() named['{ESCAPED}']() end"
    )
}

#[test]
fn the_timeline_the_profile_and_render_escape_a_scripts_text() {
    let files = [("a.lua", &*noisy_script())];
    let out = output(&files, &["run", "a.lua", "--ticks", "2", "--profile", "--replicate"]);
    assert_contains(&out, &format!("log: {ESCAPED}\n"));
    assert_contains(&out, &format!("FAULT: a.lua:2: {ESCAPED} (in update"));
    assert_contains(&out, &format!("  a.lua:2: in function '{ESCAPED}'\n"));
    assert_contains(output(&files, &["render", "a.lua", "--ticks", "2", "-o", "a.png"]), ESCAPED);
    assert_contains(output(&files, &["check"]), &format!("a.lua:2: error: {ESCAPED}"));
}

#[test]
fn the_trace_escapes_as_json_and_loses_nothing() {
    let out = output(&[("a.lua", &noisy_script())], &["run", "a.lua", "--ticks", "2", "--json"]);
    let lines: Vec<Value> = out.lines().map(|line| serde_json::from_str(line).unwrap()).collect();
    assert_eq!(lines.iter().filter(|line| line["message"] == NASTY).count(), 2);
    assert!(lines.iter().any(|line| line["data"][NASTY] == NASTY));
}

#[test]
fn tests_escape_their_names_logs_and_failures() {
    let tests = "test(NASTY, function() print(NASTY) error(NASTY) end)
        test('sides', function() assert_eq({ [NASTY] = NASTY }, 'x\\ny', NASTY) end)
        test('world', function() local w = new_world() w:spawn('a.lua') w:tick() end)
        test('awaited', function()
            local w = new_world()
            w:expect_fault(NASTY, function() w:spawn('a.lua') w:tick() end)
        end)";
    let out = output(&[("test_a.lua", tests), ("a.lua", &noisy_script())], &["test"]);
    assert_contains(&out, &format!("test test_a.lua::{ESCAPED} ... FAILED\n"));
    assert_contains(&out, &format!("----\n{ESCAPED}\ntest_a.lua:1: {ESCAPED}\n"));
    assert_contains(&out, "\n  expected: \"x\\ny\"\n");
    assert_contains(&out, &format!("[tick 0] {ESCAPED}\n"));
    assert_contains(&out, "awaited ... ok");
}

#[test]
fn arguments_are_escaped_in_errors() {
    let missing = format!("{NASTY}.lua");
    for args in [
        &["run", &missing][..],
        &["run", "a.lua", NASTY],
        &["run", "a.lua", "--seed", NASTY],
        &["run", "a.lua", "--assets", NASTY],
        &["run", "--load", NASTY],
        &["check", NASTY],
        &["test", NASTY],
        &[NASTY],
    ] {
        assert_contains(output(&[], args), ESCAPED);
    }
}

#[cfg(unix)]
#[test]
fn the_names_of_files_are_escaped() {
    let [script, test, picture] = [".lua", "_test.lua", ".png"].map(|end| format!("{NASTY}{end}"));
    let files = [(&*script, "function update() error('x') end"), (&*test, "error('x')")];
    for args in [
        &["run", &script, "--ticks", "1", "--profile"][..],
        &["render", &script, "--ticks", "1", "-o", &picture],
        &["check"],
        &["test"],
        &["init", NASTY],
    ] {
        assert_contains(output(&files, args), ESCAPED);
    }
}

#[test]
fn ordinary_text_prints_as_it_is() {
    let script = r#"function on_spawn() print('é\\n', '"蟹"') print('ends\n') end"#;
    let out = output(&[("a.lua", script)], &["run", "a.lua", "--ticks", "1"]);
    assert_contains(&out, "log: é\\n\t\"蟹\"\n");
    assert_contains(&out, "log: ends\n");
}
