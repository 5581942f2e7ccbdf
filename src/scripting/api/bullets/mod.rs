//! `game.bullets`, which fires and steers native bullets, and the older `spawn_bullet`.

mod args;
mod plain;

use args::{Aimed, Definition, Kind, Options, Picked, Steps};
pub(super) use plain::FUNCTIONS as PLAIN_FUNCTIONS;

use crate::bullet::{Order, Problem};
use crate::content::bullets::{self, COMPILED};
use crate::scripting::bind::declare::methods;
use crate::scripting::bind::{declare, quota};
use crate::scripting::lifecycle;
use crate::scripting::runtime::Cx;
use crate::vm::{Class, Key, Outcome, Raise, Returned, Stack, Value};
use crate::{BulletKind, FaultKind};

/// What a script is charged for each bullet that it fires, steers or cancels.
const BULLET_COST: usize = 4;
/// A selector looks at this many bullets for one instruction.
const BULLETS_PER_INSTRUCTION: usize = 4;
/// Sets the seeds of an owner's volleys apart from those of the entities that it spawns.
const VOLLEY_SEED_KEY: u64 = u64::from_le_bytes(*b"volleys.");

pub(crate) static CLASS: Class = Class::new("Bullets", methods!(FUNCTIONS));
static OBJECT: Key = Key("bullets");

declare! {
    pub(crate) static FUNCTIONS;

    /// Compiles a kind of bullet: its keys, and then its steps. Do this once, at the top of a file.
    fn kind(cx, definition: Definition) -> "BulletKind" {
        let kind = args::compile(cx, &definition.0, "definition")?;
        give_kind(cx, &kind)
    }

    /// Reads a kind from a BulletML file or a JSON one. A bare name is looked for in `scripts/bullets`.
    fn load(cx, path: &str, options: Option<Options>) -> "BulletKind" {
        let definition = options.map_or_else(|| path.into(), |Options(mut options)| {
            options.insert("bulletml".into(), path.into());
            options.into()
        });
        let kind = args::compile(cx, &definition, "options")?;
        give_kind(cx, &kind)
    }

    /// Fires a shot of a kind. By default it is one bullet, from the caller toward the nearest player.
    @step
    fn fire(cx, kind: Kind, shot: Aimed) {
        fire(cx, &kind.0, shot.0)
    }

    /// Gives the bullets that a selector picks new steps, in place of their own.
    @step
    fn run(cx, selector: Picked, steps: Steps) -> "integer count" {
        let steps = args::compile(cx, &steps.0, "steps")?;
        quota::spend(cx, 1, steps.0.bytes.len())?;
        charge_selector(cx)?;
        let count = cx.rt.world.bullets.run(&selector.0, &steps).map_err(|problem| refuse(cx, problem))?;
        cx.charge((count * BULLET_COST) as u64)?;
        cx.give(count)
    }

    /// Removes the bullets that a selector picks, and tells the game where they were.
    @step
    fn cancel(cx, selector: Option<Picked>) -> "integer count" {
        quota::spend_on_events(cx, 1, 1)?;
        charge_selector(cx)?;
        let entity = cx.rt.world.emitter();
        let count = lifecycle::bullets::cancel(&mut cx.rt.world, &selector.unwrap_or_default().0, entity);
        cx.give(count)
    }

    /// How many bullets a selector picks.
    fn count(cx, selector: Option<Picked>) -> "integer" {
        charge_selector(cx)?;
        cx.give(cx.rt.world.bullets.count(&selector.unwrap_or_default().0))
    }

    /// The value of `$rank`, by which a game makes its patterns harder. It is 0.5 unless the game sets it.
    fn rank(cx) -> "number" {
        cx.give(cx.rt.world.bullets.settings().rank)
    }
}

/// The VM's one `game.bullets`.
pub(crate) fn object(stack: &Stack<'_>) -> Value {
    let known = stack.get(stack.registry(), &OBJECT);
    if !known.is_nil() {
        return known;
    }
    let object = stack.new_object(&CLASS, [0; 2]);
    stack.set(stack.registry(), &OBJECT, object);
    object
}

/// A kind is plain data in its VM, so saves, reloads, messages and the memory limit treat it as any other.
fn give_kind(cx: &mut Cx<'_>, kind: &BulletKind) -> Outcome {
    let text = bullets::to_text(kind);
    cx.afford(text.len())?;
    let table = cx.new_table_for(0, 1);
    cx.set(table, COMPILED, text);
    cx.give(table)
}

fn charge_selector(cx: &Cx<'_>) -> Result<(), Raise> {
    cx.charge((cx.rt.world.bullets.weight() / BULLETS_PER_INSTRUCTION) as u64)
}

fn fire(cx: &mut Cx<'_>, kind: &BulletKind, mut order: Order) -> Outcome {
    quota::spend(cx, 1, 0)?;
    let world = &mut cx.rt.world;
    order.owner = world.emitter();
    order.seed = world.owners.current_mut().next_child_seed(VOLLEY_SEED_KEY);
    let slot = order.owner.and_then(|id| world.entities.slot(id));
    order.previous = slot.and_then(|slot| world.entities[slot].last_shot);
    let mut result = world.bullets.fire(kind, &order, &world.players);
    let mut scanned = 0;
    if let Err(problem) = result
        && let Some(failure) = world.bullets.evict(order.owner, problem)
    {
        scanned = world.bullets.weight() / BULLETS_PER_INSTRUCTION;
        let fault = lifecycle::bullets::fault_of(world, failure, &cx.rt.config.limits);
        world.outbox.fault(fault);
        result = world.bullets.fire(kind, &order, &world.players);
    }
    if let (Some(slot), Ok(Some(direction))) = (slot, result) {
        world.entities[slot].last_shot = Some(direction as f32);
    }
    let work = world.bullets.work().min(cx.rt.config.limits.bullets.work);
    result
        .map_err(|problem| refuse(cx, problem))
        .and(cx.charge((work * BULLET_COST + scanned) as u64))?;
    Ok(Returned::NOTHING)
}

/// A limit ends the call. A bad number is an error that the script may catch.
fn refuse(cx: &Cx<'_>, problem: Problem) -> Raise {
    let message = problem.describe(&cx.rt.config.limits.bullets);
    match problem.kind() {
        FaultKind::Runtime => message.into(),
        kind => cx.kill(kind, message),
    }
}
