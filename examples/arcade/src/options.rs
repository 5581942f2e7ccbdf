//! The command line.

use std::path::PathBuf;

use script_host::serde_json::{self, Value};

use crate::game::Pilot;
use crate::stage::Stage;

const USAGE: &str = "usage: arcade [--autopilot] [--stage N] [--difficulty 1|2|3] [--set NAME=JSON] \
    [--save FILE] [ASSET_ROOT] [FILE.stage.lua]";
const STAGES: [&str; 4] = [
    "scripts/levels/reef.wgf.json",
    "scripts/levels/warden.wgf.json",
    "scripts/levels/medusa.wgf.json",
    "scripts/stages/trench.stage.lua",
];

pub struct Options {
    /// The folder that holds `scripts/`.
    pub asset_root: PathBuf,
    pub save_file: PathBuf,
    pub pilot: Pilot,
    /// For the host. The last of one name wins.
    pub settings: Vec<(String, Value)>,
    /// The paths of the stages, in order.
    pub stages: Vec<String>,
    /// Counted from 0.
    pub first_stage: usize,
}

impl Options {
    pub fn parse(mut args: impl Iterator<Item = String>) -> Result<Self, String> {
        let mut options = Self {
            asset_root: ".".into(),
            save_file: std::env::temp_dir().join("arcade-quicksave.json"),
            pilot: Pilot::Attract,
            settings: Vec::new(),
            stages: STAGES.map(String::from).into(),
            first_stage: 0,
        };
        while let Some(arg) = args.next() {
            let mut value = || args.next().ok_or(format!("{arg} needs a value; {USAGE}"));
            match arg.as_str() {
                "--autopilot" => options.pilot = Pilot::Auto,
                "--save" => options.save_file = value()?.into(),
                "--stage" => {
                    let stage = value()?;
                    options.first_stage = match stage.parse::<usize>() {
                        Ok(number @ 1..) => number - 1,
                        _ => return Err(format!("there is no stage {stage}; {USAGE}")),
                    };
                }
                "--difficulty" => {
                    let difficulty = value()?;
                    let Ok(number @ 1..=3) = difficulty.parse::<u8>() else {
                        return Err(format!("there is no difficulty {difficulty}; {USAGE}"));
                    };
                    options.settings.push(("difficulty".into(), number.into()));
                }
                "--set" => options.settings.push(setting(&value()?)?),
                _ if arg.starts_with('-') => return Err(format!("unknown option {arg}; {USAGE}")),
                _ if Stage::is_script(&arg) => options.stages = vec![arg],
                _ => options.asset_root = arg.into(),
            }
        }
        if options.first_stage >= options.stages.len() {
            return Err(format!("there is no stage {}; {USAGE}", options.first_stage + 1));
        }
        Ok(options)
    }
}

/// Reads `NAME=JSON`. A bare word is a string.
fn setting(text: &str) -> Result<(String, Value), String> {
    let (name, json) = text.split_once('=').ok_or(format!("{text} is not NAME=JSON; {USAGE}"))?;
    Ok((name.into(), serde_json::from_str(json).unwrap_or_else(|_| json.into())))
}
