//! What the game does while a program runs.

use super::Dice;

/// A number that names an entity is its place among the live ones, and wraps around.
#[derive(Clone, Copy, Debug)]
pub enum Step {
    Spawn { script: &'static str, group: Option<&'static str>, component: Option<&'static str> },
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
}

impl Step {
    pub fn choose_all(dice: &mut Dice) -> Vec<Self> {
        let mut steps = vec![Self::spawn(dice, "a.lua"), Self::spawn(dice, "b.lua")];
        steps.extend((0..16).map(|_| Self::choose(dice)));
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
        match dice.below(32) {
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
            _ => Self::Replicate,
        }
    }
}
