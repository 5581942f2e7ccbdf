//! The settings, the bounds, and the entities around a script.

use glam::DVec2;

use crate::Name;
use crate::scripting::bind::declare::name_parameter;
use crate::scripting::bind::{
    Target, declare, handle, json, mismatch, only_options, point, typed_param,
};
use crate::scripting::runtime::Cx;
use crate::types::degrees;
use crate::vm::{Raise, Returned, Table, Value, fail};

typed_param!(Search(Table): "Search");

declare! {
    pub(super) static SHARED_METHODS;

    /// A copy of one of the game's settings, such as `"difficulty"`, or `default` if it has not set that.
    fn get_setting(cx, name: &str, default: Option<Value>) -> "any" {
        let Some(value) = cx.rt.world.settings.get(name).cloned() else { return cx.give(default) };
        json::to_lua(cx, &value).and_then(|value| cx.give(value))
    }

    /// The entities of a `kind`, within `radius` of the point `near`, or both, in id order. With no search, all.
    fn find_entities(cx, search: Option<Search>) -> "EntityHandle[]" {
        let (kind, circle) = search.map(|Search(search)| read_search(cx, search)).transpose()?.unwrap_or_default();
        cx.charge(cx.rt.world.entities.len() as u64 / 4)?;
        let entities = &cx.rt.world.entities;
        let found = entities.iter().filter(|&(slot, record)| {
            let is_near = |(centre, radius): (DVec2, f64)| centre.distance(entities.state(slot).position.into()) <= radius;
            kind.as_ref().is_none_or(|kind| record.info().kind == *kind) && circle.is_none_or(is_near)
        });
        let found = Vec::from_iter(found.map(|(_, record)| record.id));
        handle::entity_list(cx, &found).and_then(|list| cx.give(list))
    }

    /// The direction from one point, entity or player to another, in degrees from -180 to 180.
    fn angle_to(cx, from: Place, to: Place) -> "number" {
        cx.give(degrees::of(to.0 - from.0))
    }
}

declare! {
    pub(super) static METHODS;

    /// The corners of the bounds, and how far they have moved since they were first set. Nil without bounds.
    fn get_bounds(cx) -> "Vec2? min; Vec2 max; Vec2 scroll" {
        let Some([min, max]) = cx.rt.world.bounds else { return cx.give(Value::Nil) };
        let [min, max, scroll] = [min, max, cx.rt.world.scroll()].map(|it| point::new(cx, it.into()));
        cx.give((min, max, scroll))
    }

    /// Has an entity move with the bounds, or stop doing so. Its `move_to` goals are then on the screen.
    @step
    fn follow_bounds(cx, entity: Target, follows: Option<bool>) {
        entity.slot(cx)?;
        cx.rt.world.screen.set_following(entity.0, follows.unwrap_or(true));
        Ok(Returned::NOTHING)
    }

    /// Has an entity despawn once it has left the bounds, or no longer.
    @step
    fn despawn_outside(cx, entity: Target, despawns: Option<bool>) {
        entity.slot(cx)?;
        cx.rt.world.screen.set_confined(entity.0, despawns.unwrap_or(true));
        Ok(Returned::NOTHING)
    }
}

/// Anything that has a position.
struct Place(DVec2);

impl crate::scripting::bind::Param<'_> for Place {
    const LUA_TYPE: &'static str = "Vec2|EntityHandle|Player|table";

    fn read(cx: &mut Cx<'_>, position: usize) -> Result<Self, Raise> {
        place(cx, cx.arg(position)).map(Self)
    }
}

fn place(cx: &Cx<'_>, value: Value) -> Result<DVec2, Raise> {
    let Some([id, _]) = cx.payload(value, &handle::PLAYER) else {
        return point::of_value(cx, value);
    };
    let player = cx.rt.world.players.iter().find(|player| player.id == id);
    Ok(player.ok_or("is a player who is gone")?.position.into())
}

type Circle = (DVec2, f64);

fn read_search(cx: &mut Cx<'_>, search: Table) -> Result<(Option<Name>, Option<Circle>), Raise> {
    only_options(cx, search, &["kind", "near", "radius"])?;
    let [kind, near, radius] = ["kind", "near", "radius"].map(|key| cx.get(search, key));
    let wrong = |key, wanted, value| name_parameter(mismatch(cx, wanted, value), key);
    let kind = (!kind.is_nil())
        .then(|| cx.text(kind).map(Name::from).ok_or_else(|| wrong("kind", "a string", kind)));
    let circle = match (near, radius) {
        (Value::Nil, Value::Nil) => None,
        (Value::Nil, _) | (_, Value::Nil) => fail!("`near` and `radius` must be given together"),
        _ => Some((
            place(cx, near).map_err(|raise| name_parameter(raise, "near"))?,
            radius
                .number()
                .filter(|&it| it >= 0.0)
                .ok_or_else(|| wrong("radius", "a number, 0 or more", radius))?,
        )),
    };
    Ok((kind.transpose()?, circle))
}
