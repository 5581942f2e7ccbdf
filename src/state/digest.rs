//! A cheap digest of a host's history and state, with which peers and replays see that they agree.

use crate::scripting::runtime::Runtime;
use crate::types::digest::Digest;
use crate::world::Owner;

pub(crate) fn digest(rt: &Runtime) -> u64 {
    let (world, entities) = (&rt.world, &rt.world.entities);
    let mut digest =
        world.outbox.digest().with((world.clock.ticks, world.clock.now, entities.last_id));
    for (slot, record) in entities.iter() {
        digest = digest.with((record.id, record.life() as u64, entities.state(slot)));
    }
    for message in world.mail.iter() {
        digest = digest.with((message.from, message.to, &message.name, &message.data));
    }
    digest = world.bullets.digest().into_iter().fold(digest, Digest::with);
    let screen = &world.screen;
    digest = digest
        .with((world.settings.digest(), world.parts.digest()))
        .with_set(&screen.followers)
        .with_set(&screen.confined);
    let guns = world.guns.times().filter(|&(_, id)| entities.slot(id).is_some());
    (digest.with_set(world.owners.streams()).with_set(tasks(rt)))
        .with_set(rt.dispatcher.timer_times())
        .with_set(guns)
        .with_set(world.schedule.spawns.times().map(|(due, _)| due))
        .0
}

/// For each owner that has tasks, a digest of when they are due.
pub(super) fn tasks(rt: &Runtime) -> impl Iterator<Item = (Owner, u64)> {
    rt.vm_states().flat_map(|(_, vm)| vm.tasks.digests())
}
