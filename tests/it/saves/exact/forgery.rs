//! Exact saves that are forged.

use super::forger::forge_and_play;
use crate::seeded::dice::Dice;
use crate::seeded::{self, count};

#[test]
fn are_refused_or_run_safely() {
    let goals = [
        "played",
        "a frame has no function",
        "a frame has the wrong registers",
        "a frame takes no `...`",
        "a frame waits in no call",
        "a handler is no function",
        "a register holds what its function cannot have",
        "no closure captures a register",
    ];
    seeded::run("saves::exact::forgery::are_refused_or_run_safely", 8, &goals, |seed| {
        let mut dice = Dice::from_seed(seed);
        assert_eq!(forge_and_play(&mut dice, 0), Ok(()));
        for round in 0..60 {
            println!("round {round}");
            let refusal = forge_and_play(&mut dice, 1 + round % 3).err();
            count(refusal.as_deref().map_or("played", |text| text.rsplit(": ").next().unwrap()));
        }
    });
}
