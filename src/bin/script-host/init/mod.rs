//! The `init` subcommand: writes a starter project.

use std::fs::{self, File};
use std::io::{self, Write};
use std::path::{Path, PathBuf};

use script_host::ScriptHost;
use script_host::text::one_line;

use crate::exit::{Failure, Verdict};

macro_rules! template {
    ($path:literal) => {
        ($path, include_str!(concat!("template/", $path)))
    };
}

const TEMPLATES: [(&str, &str); 6] = [
    template!("scripts/enemies/boss.lua"),
    template!("scripts/enemies/boss.json"),
    template!("scripts/levels/first.wgf.json"),
    template!("scripts/tests/test_boss.lua"),
    (".luarc.json", include_str!("template/luarc.json")),
    ("definitions/script-host-test.d.lua", crate::test::DEFINITIONS),
];

const LEVEL: &str = "scripts/levels/first.wgf.json";

const HELP: &str = "Examples:
  script-host init my-boss    start in a new folder
  script-host init .          add the starter to this one

Then edit scripts/enemies/boss.lua. An editor with the Lua Language Server completes the API.";

/// Write a starter boss, level, test and editor set-up
///
/// They run as they are, with the commands that this prints. A file that exists is never changed.
#[derive(clap::Args)]
#[command(after_long_help = HELP)]
pub struct Args {
    /// The folder that becomes the asset root; it is made if need be
    dir: PathBuf,
}

pub fn run(assets: &Path, args: &Args, mut out: impl Write) -> Result<Verdict, Failure> {
    let root = if assets == Path::new(".") { args.dir.clone() } else { assets.join(&args.dir) };
    let definitions = ScriptHost::builder().lua_definitions();
    // Reported afterwards, so that a closed pipe does not leave half a project.
    let mut report = String::new();
    for (name, text) in
        TEMPLATES.into_iter().chain([("definitions/script-host.d.lua", &*definitions)])
    {
        let path = root.join(name);
        let is_new = create(&path, text)
            .map_err(|error| Failure::File(format!("cannot write {}: {error}", path.display())))?;
        report += &match is_new {
            true => format!("wrote {}\n", one_line(path.display())),
            false => format!("kept  {}, which exists\n", one_line(path.display())),
        };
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
