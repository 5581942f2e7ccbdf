//! The `init` subcommand: writes a starter project.

use std::fs::{self, File};
use std::io::{self, Write};
use std::path::{Path, PathBuf};

use crate::HostBuilder;
use crate::cli::exit::{Failure, Verdict, warn};
use crate::cli::game::Game;
use crate::text::one_line;

macro_rules! template {
    ($path:literal) => {
        ($path, include_str!(concat!("template/", $path)))
    };
}

const TEMPLATES: [(&str, &str); 7] = [
    template!("script-host.json"),
    template!("scripts/enemies/boss.lua"),
    template!("scripts/enemies/boss.json"),
    template!("scripts/levels/first.wgf.json"),
    template!("scripts/tests/test_boss.lua"),
    (".luarc.json", include_str!("template/luarc.json")),
    ("definitions/script-host-test.d.lua", crate::cli::test::DEFINITIONS),
];

/// What the starter's project file declares.
const STARTER_FUNCTIONS: [&str; 2] = ["drop_loot", "get_player_level"];
const LEVEL: &str = "scripts/levels/first.wgf.json";

const HELP: &str = "Examples:
  script-host init my-boss    start in a new folder
  script-host init .          add the starter to this one

Then edit scripts/enemies/boss.lua. An editor with the Lua Language Server completes the API.";

/// Write a starter project file, boss, level, test and editor set-up
///
/// They run as they are, with the commands that this prints. A file that exists is never changed.
#[derive(clap::Args)]
#[command(after_long_help = HELP)]
pub struct Args {
    /// The folder that becomes the asset root; it is made if need be
    dir: PathBuf,
}

pub fn run(
    builder: HostBuilder,
    assets: &Path,
    args: &Args,
    mut out: impl Write,
) -> Result<Verdict, Failure> {
    let root = if assets == Path::new(".") { args.dir.clone() } else { assets.join(&args.dir) };
    // Reported afterwards, so that a closed pipe does not leave half a project.
    let mut report = String::new();
    for (name, text) in TEMPLATES {
        report += &write(&root.join(name), text)?;
    }
    let definitions = Game::open(builder, &root, None)?.builder().lua_definitions();
    report += &write(&root.join("definitions/script-host.d.lua"), &definitions)?;
    if STARTER_FUNCTIONS.iter().any(|name| !definitions.contains(&format!("function {name}("))) {
        let [action, query] = STARTER_FUNCTIONS;
        warn(format_args!(
            "the starter boss calls `{action}` and `{query}`; declare them in the project file, or take those calls out"
        ));
    }
    writeln!(out, "{report}\nNext, play it, draw it, test it and check it:")?;
    if root != Path::new(".") {
        writeln!(out, "  cd {}", one_line(shell_word(&root)))?;
    }
    writeln!(out, "  script-host run {LEVEL} --seconds 15 --dps 20")?;
    writeln!(out, "  script-host render {LEVEL} --seconds 15 --dps 20 -o boss.png")?;
    writeln!(out, "  script-host test scripts/tests")?;
    writeln!(out, "  script-host check scripts")?;
    Ok(Verdict::Clean)
}

/// Gives a line that says what it has done.
fn write(path: &Path, text: &str) -> Result<String, Failure> {
    match create(path, text) {
        Ok(true) => Ok(format!("wrote {}\n", one_line(path.display()))),
        Ok(false) => Ok(format!("kept  {}, which exists\n", one_line(path.display()))),
        Err(error) => Err(Failure::File(format!("cannot write {}: {error}", path.display()))),
    }
}

/// Writes a file unless it exists, and tells whether it did.
fn create(path: &Path, text: &str) -> io::Result<bool> {
    path.parent().map_or(Ok(()), fs::create_dir_all)?;
    match File::create_new(path) {
        Ok(mut file) => file.write_all(text.as_bytes()).map(|()| true),
        Err(error) if error.kind() == io::ErrorKind::AlreadyExists => Ok(false),
        Err(error) => Err(error),
    }
}

/// The path as `cd` needs it typed.
fn shell_word(path: &Path) -> String {
    let mut text = path.display().to_string();
    if text.starts_with('-') {
        text.insert_str(0, "./");
    }
    if text.chars().all(|letter| letter.is_alphanumeric() || "/._-".contains(letter)) {
        text
    } else if cfg!(windows) {
        format!("\"{text}\"")
    } else {
        format!("'{}'", text.replace('\'', r"'\''"))
    }
}
