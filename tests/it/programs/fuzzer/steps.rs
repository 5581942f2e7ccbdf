//! What the game does while a program runs.

use super::Dice;

/// A number that names an entity is its place among the live ones, and wraps around.
#[derive(Clone, Copy, Debug)]
pub enum Step {
    Spawn {
        script: &'static str,
        group: Option<&'static str>,
        component: Option<&'static str>,
    },
    Tick(f32),
    Hit(usize, f32),
    Kill(usize),
    Despawn(usize),
    Send(usize, &'static str),
    Call(usize),
    CallFunction(usize),
    ResumeAll,
    Reload(&'static str),
    SaveAndLoad,
    Replicate,
    Clear,
    SpawnShip,
    SetBounds([f32; 2]),
    SetSetting(&'static str, Option<u8>),
    StartStage,
    /// Stops the oldest.
    StopStage,
    /// Changes the stage's file, and reloads it.
    EditStage(Edit),
}

/// Each number is a place among the indented lines, and wraps around.
#[derive(Clone, Copy, Debug)]
pub enum Edit {
    Comment(usize),
    Copy(usize, usize),
    Move(usize, usize),
    Remove(usize),
}

impl Edit {
    fn choose(dice: &mut Dice) -> Self {
        let (from, to) = (dice.below(16), dice.below(16));
        dice.pick(&[
            Self::Comment(to),
            Self::Copy(from, to),
            Self::Move(from, to),
            Self::Remove(from),
        ])
    }

    pub fn apply(self, text: &str) -> String {
        let mut lines = Vec::from_iter(text.lines());
        let indented = Vec::from_iter((0..lines.len()).filter(|&at| lines[at].starts_with("    ")));
        let at = |place: usize| indented[place % indented.len()];
        match self {
            _ if indented.is_empty() => {}
            Self::Comment(to) => lines.insert(at(to), "-- A note."),
            Self::Copy(from, to) => lines.insert(at(to), lines[at(from)]),
            Self::Move(from, to) => {
                let line = lines.remove(at(from));
                lines.insert(at(to), line);
            }
            Self::Remove(from) => _ = lines.remove(at(from)),
        }
        lines.join("\n")
    }
}

impl Step {
    pub fn choose_all(dice: &mut Dice) -> Vec<Self> {
        let mut steps = vec![Self::spawn(dice, "a.lua"), Self::spawn(dice, "b.lua")];
        steps.extend(dice.one_in(2).then_some(Self::StartStage));
        steps.extend((0..20).map(|_| Self::choose(dice)));
        steps.extend([Self::Replicate, Self::Clear]);
        steps
    }

    fn spawn(dice: &mut Dice, script: &'static str) -> Self {
        let group = dice.pick(&[Some("world"), None, Some("world"), Some("pack")]);
        let component = dice.pick(&[Some("m:one"), None]).filter(|_| group == Some("world"));
        Self::Spawn { script, group, component }
    }

    fn choose(dice: &mut Dice) -> Self {
        let entity = dice.below(8);
        match dice.below(42) {
            0..12 => Self::Tick(dice.pick(&[0.1, 0.1, 1.0 / 60.0, 1.0, 0.0])),
            12..14 => Self::spawn(dice, ["a.lua", "b.lua"][entity % 2]),
            14..17 => Self::Hit(entity, dice.pick(&[1.0, 60.0])),
            17 => Self::Kill(entity),
            18 => Self::Despawn(entity),
            19..21 => Self::Send(entity, dice.pick(&["a", "b"])),
            21..23 => Self::Call(entity),
            23 => Self::CallFunction(entity),
            24..27 => Self::ResumeAll,
            27..29 => {
                Self::Reload(dice.pick(&["a.lua", "scripts/library.lua", "scripts/mods/m/one.lua"]))
            }
            29 => Self::SaveAndLoad,
            30..32 => Self::Replicate,
            32 => Self::SpawnShip,
            33..35 => Self::SetBounds(dice.pick(&[[-190.0, -200.0], [50.0, 7.5], [-1e30, 3e38]])),
            35 => Self::SetSetting(dice.pick(&["a", "b"]), dice.pick(&[Some(1), Some(2), None])),
            36 => Self::StartStage,
            37 => dice.pick(&[Self::StartStage, Self::StopStage]),
            _ => Self::EditStage(Edit::choose(dice)),
        }
    }
}
