//! The command line.

use std::path::PathBuf;

use crate::game::{Pilot, STAGES};

const USAGE: &str = "usage: arcade [--autopilot] [--stage 1|2|3] [--save FILE] [ASSET_ROOT]";

pub struct Options {
    /// The folder that holds `scripts/`.
    pub asset_root: PathBuf,
    pub save_file: PathBuf,
    pub pilot: Pilot,
    /// Counted from 0.
    pub first_stage: usize,
}

impl Options {
    pub fn parse(mut args: impl Iterator<Item = String>) -> Result<Self, String> {
        let mut options = Self {
            asset_root: ".".into(),
            save_file: std::env::temp_dir().join("arcade-quicksave.json"),
            pilot: Pilot::Attract,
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
                        Ok(number) if (1..=STAGES.len()).contains(&number) => number - 1,
                        _ => return Err(format!("there is no stage {stage}; {USAGE}")),
                    };
                }
                _ if arg.starts_with('-') => return Err(format!("unknown option {arg}; {USAGE}")),
                _ => options.asset_root = arg.into(),
            }
        }
        Ok(options)
    }
}
