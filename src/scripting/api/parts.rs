//! Attaching entities to each other.

use crate::content::assets::Cursor;
use crate::content::level::Joint;
use crate::scripting::bind::{Payload, Target, declare, handle, scripted, typed_param};
use crate::vm::{Returned, fail};

typed_param!(JointOptions(Payload): "Joint");

declare! {
    pub(super) static METHODS;

    /// Makes `part` follow `parent` natively, and go when that does. It may be attached already.
    @step
    fn attach(cx, part: Target, parent: Target, joint: Option<JointOptions>) {
        part.slot(cx).and(parent.slot(cx))?;
        let joint = joint.map(|JointOptions(options)| Joint::read(Cursor::bare("`joint`", &options.json)));
        let joint = joint.transpose()?.unwrap_or_default();
        // Either of these may walk all of the parts.
        let is_nested = cx.rt.world.parts.of(part.0).next().is_some();
        cx.charge(if is_nested { cx.rt.world.parts.len() as u64 } else { 1 })?;
        scripted::sync(cx, part.0).and(scripted::sync(cx, parent.0))?;
        let world = &mut cx.rt.world;
        if !world.parts.attach(&mut world.entities, part.0, parent.0, joint) {
            fail!("entity {} cannot be a part of {}, since that would make a cycle", part.0, parent.0);
        }
        world.parts.place_from(&mut world.entities, part.0);
        scripted::refresh_fields(cx, part.0);
        Ok(Returned::NOTHING)
    }

    /// Frees a part where it is, with its parent's velocity. Gives false if it was not attached.
    @step
    fn detach(cx, part: Target) -> "boolean" {
        let world = &mut cx.rt.world;
        let was_attached = world.parts.detach(&mut world.entities, part.0);
        cx.give(was_attached)
    }

    /// The entity that this one is attached to, or else the one that spawned it. Nil if that is gone.
    fn get_parent(cx, entity: Target) -> "EntityHandle?" {
        let (slot, world) = (entity.slot(cx)?, &cx.rt.world);
        let parent = world.parts.parent_of(entity.0).map(|(parent, _)| parent).or(world.entities[slot].info().parent);
        cx.give(parent.filter(|&id| world.entities.slot(id).is_some()).map(|id| handle::entity(cx, id)))
    }

    /// The entities that are attached to this one, in id order.
    fn get_parts(cx, entity: Target) -> "EntityHandle[]" {
        let parts = Vec::from_iter(cx.rt.world.parts.of(entity.0).map(|(part, _)| part));
        handle::entity_list(cx, &parts).and_then(|list| cx.give(list))
    }
}
