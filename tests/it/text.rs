//! Text that a script or a game chose stays text in faults, the `log` crate and the definitions.

use std::sync::Mutex;

use script_host::text::one_line;
use script_host::{ScriptHost, Signature, Spawn, mlua};

use crate::support::*;

#[test]
fn only_what_acts_on_a_terminal_is_escaped() {
    let ordinary = "tab\t\"quoted\" C:\\dir é e\u{301} 蟹 👩\u{200d}🚀 שלום\u{200f}";
    assert_eq!(one_line(ordinary).to_string(), ordinary);
    let escaped = one_line("\0\r\n\x7f\u{85}\u{9b}\u{2028}\u{202e}\u{2067}.").to_string();
    assert_eq!(escaped, r"\u{0}\r\n\u{7f}\u{85}\u{9b}\u{2028}\u{202e}\u{2067}.");
    assert_eq!(one_line(&escaped).to_string(), escaped);
}

#[test]
fn a_fault_displays_as_one_line_and_keeps_its_text() {
    let mut sim = sim(&[("a\nb.lua", r"function update() error('c\nd\27', 0) end")]);
    sim.spawn(Spawn::script("a\nb.lua").named("e\rf")).unwrap();
    sim.step();
    let fault = only_fault(&sim);
    assert_eq!(fault.message, "c\nd\x1b");
    assert_eq!(fault.to_string(), r"a\nb.lua:1: c\nd\u{1b} (in update of e\rf#1)");
}

#[test]
fn the_log_crate_gets_escaped_lines_and_events_get_the_text() {
    /// The logger is the whole process's, so it keeps only the lines of this test.
    struct Logger(Mutex<Vec<String>>);
    impl log::Log for Logger {
        fn enabled(&self, _: &log::Metadata<'_>) -> bool {
            true
        }
        fn log(&self, record: &log::Record<'_>) {
            if record.level() <= log::Level::Info && IS_LOGGING.get() {
                self.0.lock().unwrap().push(record.args().to_string());
            }
        }
        fn flush(&self) {}
    }
    thread_local!(static IS_LOGGING: std::cell::Cell<bool> = const { std::cell::Cell::new(false) });
    static LOGGER: Logger = Logger(Mutex::new(Vec::new()));
    log::set_logger(&LOGGER).unwrap();
    log::set_max_level(log::LevelFilter::Info);
    IS_LOGGING.set(true);

    let (mut sim, _) = enemy(r"function update() print('a\nb', '\27c') error('d\ne') end");
    sim.step();
    assert_eq!(logs(&sim), ["a\nb\t\x1bc"]);
    let lines = LOGGER.0.lock().unwrap();
    assert_eq!(*lines, ["a\\nb\t\\u{1b}c", r"enemy.lua:1: d\ne (in update of enemy#1)"]);
}

#[test]
fn each_line_of_a_signatures_doc_is_a_comment() {
    for line_break in ["\n", "\r", "\r\n", "\u{b}", "\u{c}", "\u{85}", "\u{2028}", "\u{2029}"] {
        let dig = Signature::new("dig").doc(format!("Digs.{line_break}Not code\x1b."));
        let text = ScriptHost::builder().action(dig).lua_definitions();
        assert_contains(&text, "\n---Digs.\n---Not code\\u{1b}.\nfunction dig() end\n");
        mlua::Lua::new().load(text).into_function().unwrap();
    }
}
