//! Turns choices into a program, by filling in the templates in `tests/scripts/programs`.

use std::fmt;

use super::api::FUNCTIONS;
use super::grammar::{RULES, words};
use super::{Dice, Step};

macro_rules! template {
    ($path:literal) => {
        include_str!(concat!("../../../scripts/programs/", $path))
    };
}

/// The files that are the same in every program.
pub const FIXED_FILES: [(&str, &str); 5] = [
    ("scripts/pool.lua", template!("pool.lua")),
    ("scripts/mods/m/manifest.json", template!("mod/manifest.json")),
    ("scripts/enemies/ship.json", template!("ship.json")),
    ("scripts/enemies/fish.json", template!("fish.json")),
    ("level.json", template!("level.json")),
];

pub const STAGE: &str = "s.stage.lua";

const TEMPLATES: [(&str, &str); 9] = [
    ("a.lua", template!("enemy.lua")),
    ("b.lua", template!("enemy.lua")),
    ("scripts/library.lua", template!("library.lua")),
    ("scripts/mods/m/one.lua", template!("mod/part.lua")),
    ("scripts/mods/m/two.lua", template!("mod/part.lua")),
    ("scripts/mods/m/service.lua", template!("mod/part.lua")),
    ("scripts/mods/m/server.lua", template!("mod/server.lua")),
    ("scripts/mods/m/handler.lua", template!("mod/handler.lua")),
    ("scripts/mods/m/renderer.lua", template!("mod/renderer.lua")),
];

/// Starts the first line of each generated file.
const PRELUDE: &str = "local try, keep, pick, seldom = table.unpack((require('pool')))";

/// How deeply rules may nest, and how many one statement of a template may use. Beyond either,
/// each rule gives its first alternative.
const MAX_DEPTH: usize = 12;
const MAX_RULES: usize = 80;

/// Lua files, and what the game does with them.
pub struct Program {
    pub files: Vec<(&'static str, String)>,
    pub steps: Vec<Step>,
}

impl Program {
    /// Whether mlua makes the VMs of the game that is resumed.
    pub fn extends_resumed(&self) -> bool {
        self.files[0].1.len().is_multiple_of(3)
    }

    pub fn generate(dice: &mut Dice) -> Self {
        let steps = Step::choose_all(dice);
        let files = TEMPLATES.map(|(path, template)| {
            let mut writer = Writer { dice, text: format!("{PRELUDE} "), depth: 0, rules: 0 };
            writer.expand(template);
            (path, writer.text)
        });
        let mut stage = format!("{PRELUDE} ");
        for line in template!("stage.lua").lines() {
            let mut writer = Writer { dice, text: String::new(), depth: 0, rules: 0 };
            writer.expand(line);
            stage += &(writer.text.replace('\n', " ") + "\n");
        }
        Self { files: files.into_iter().chain([(STAGE, stage)]).collect(), steps }
    }
}

impl fmt::Debug for Program {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.files.iter().try_for_each(|(path, text)| writeln!(f, "==> {path} <==\n{text}"))?;
        writeln!(f, "==> steps <==\n{:?}", self.steps)
    }
}

struct Writer<'a> {
    dice: &'a mut Dice,
    text: String,
    depth: usize,
    rules: usize,
}

impl Writer<'_> {
    /// Writes `template` with each placeholder replaced.
    fn expand(&mut self, template: &str) {
        let template = template.replace("STAGE_LINE()", "STAGE_LINE");
        for (index, piece) in template.split("BLOCK()").enumerate() {
            if index > 0 {
                self.block();
            }
            for word in words(piece) {
                match (word, RULES.get(word)) {
                    ("API_CALL", _) => self.api_call(),
                    (_, Some(alternatives)) => self.rule(alternatives),
                    _ => self.text += word,
                }
            }
        }
    }

    fn is_spent(&self) -> bool {
        self.depth >= MAX_DEPTH || self.rules >= MAX_RULES
    }

    fn rule(&mut self, alternatives: &[(usize, String)]) {
        let is_leaf = alternatives.iter().all(|(_, text)| !text.contains(['(', '{']));
        let text = match self.is_spent() && !is_leaf {
            true => &alternatives[0].1,
            false => self.dice.weighted(alternatives),
        };
        (self.depth, self.rules) = (self.depth + 1, self.rules + 1);
        self.expand(text);
        self.depth -= 1;
    }

    fn block(&mut self) {
        for _ in 0..self.dice.below(4) {
            if self.depth == 0 {
                self.rules = 0;
            }
            if !self.is_spent() {
                self.expand("\ntry(STATEMENT)");
            }
        }
    }

    /// A call of any of the host's functions. Now and then an argument is of the wrong type.
    fn api_call(&mut self) {
        let function = &FUNCTIONS[self.dice.below(FUNCTIONS.len())];
        let callee = match function.name.split_once(':') {
            Some((class, method)) => format!("({}):{method}", class.to_uppercase()),
            None => function.name.clone(),
        };
        let mut args = Vec::new();
        for param in &function.params {
            if param.is_optional && self.dice.one_in(2) {
                break;
            }
            args.push(if self.dice.one_in(16) { "VALUE" } else { param.rule });
        }
        self.expand(&format!("keep({:?}, {callee}({}))", function.result, args.join(", ")));
    }
}
