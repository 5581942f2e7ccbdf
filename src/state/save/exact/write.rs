//! Writes an exact save.

use std::collections::BTreeMap;

use super::capture::{Captured, capture};
use super::convert::{Label, Roots};
use super::route::init_scripts;
use crate::Result;
use crate::scripting::bind::ScriptedEntity;
use crate::scripting::runtime::{Cx, Runtime};
use crate::state::save::convert::{Convert, to_saved};
use crate::state::save::format::{Exact, ExactScript, ExactVm, Heap};
use crate::state::save::items::Losses;
use crate::state::save::tables::Tables;
use crate::state::save::write::{self, Draft, Purpose};
use crate::state::save::{ENVELOPE, Save};
use crate::vm::Raise;

pub(crate) fn save_exact(rt: &mut Runtime) -> Result<Save> {
    let mut draft = Draft::of(rt, Purpose::Save)?;
    write::accept(
        rt,
        std::mem::take(&mut draft.stage_refusals),
        "after a load its stage will run again up to its step",
    )?;
    let (mut vms, deferred) = (Vec::new(), write::deferred_events(rt));
    for (vm, losses) in write::vms_in_order(rt).into_iter().zip(std::mem::take(&mut draft.losses)) {
        let (saved, refusals) =
            rt.enter(vm, |cx| cx.without_limits(|cx| save_vm(cx, &deferred, &mut draft)))?;
        if refusals.is_empty() {
            vms.push(Some(ExactVm { losses, ..saved }));
            continue;
        }
        write::accept(
            rt,
            refusals,
            "after a load its scripts will have lost their tasks, and their phases will restart",
        )?;
        write::accept_losses(rt, losses)?;
        vms.push(None);
    }
    let period = rt.vms.usage.period;
    let outputs = rt.world.owners.sorted().into_iter().map(|(owner, mut state)| {
        let usage = state.usage(period);
        (to_saved(&owner), usage.outputs, usage.payload)
    });
    let mut data = draft.finish();
    data.exact = Some(Exact {
        digest: rt.world.outbox.digest().0,
        is_restored: rt.is_restored,
        failed_in: to_saved(&rt.failed_in),
        calls_answered: rt.hooks.response.call,
        orphans: rt.dispatcher.orphans.clone(),
        departed: to_saved(&rt.world.owners.departed),
        instructions: rt.vms.usage.tick.instructions,
        births: rt.world.bullets.commanded_births,
        outputs: outputs.filter(|&(_, outputs, payload)| (outputs, payload) != (0, 0)).collect(),
        init_scripts: to_saved(&init_scripts(rt)),
        manifests: rt.mods.iter().map(|it| (it.folder.to_string(), it.digest)).collect(),
        vms,
    });
    Ok(Save(ENVELOPE.seal(&data)))
}

/// Gives what it cannot hold too.
pub(super) fn save_vm(
    cx: &mut Cx<'_>,
    deferred: &[u64],
    draft: &mut Draft,
) -> Result<(ExactVm, Losses), Raise> {
    let mut roots = Roots::default();
    let saved = save_state(cx.rt, deferred, &mut roots, &mut draft.tables);
    let Captured { heap, functions, losses } = capture(cx, roots.saved, &mut draft.functions)?;
    let layers = cx.rt.vm.files.iter().flat_map(|file| file.layers());
    let loaded = layers.filter_map(|path| Some((&**path, cx.rt.chunks.get(path)?.digest())));
    // A file that failed as it loaded may have left closures behind.
    let named = functions.into_iter().map(|index| draft.functions.file(index));
    let sources = BTreeMap::from_iter(loaded.chain(named)).into_iter();
    let sources = sources.map(|(path, digest)| (path.to_owned(), digest)).collect();
    Ok((ExactVm { sources, heap, ..saved }, losses))
}

fn sorted<K: Ord + Copy, V>(all: impl IntoIterator<Item = (K, V)>) -> impl Iterator<Item = (K, V)> {
    let mut all = Vec::from_iter(all);
    all.sort_unstable_by_key(|&(key, _)| key);
    all.into_iter()
}

/// Saves a value whose Lua values get paths that start with `label`.
fn labelled<S>(live: &impl Convert<S, Roots>, roots: &mut Roots, label: Label) -> S {
    roots.label = label;
    live.save(roots)
}

/// All that the host keeps beside the selected VM.
fn save_state(rt: &Runtime, deferred: &[u64], roots: &mut Roots, tables: &mut Tables) -> ExactVm {
    let (vm, entities) = (&rt.vm, &rt.world.entities);
    let scripts = sorted(vm.entities.iter().map(|(_, scripted)| (scripted.id, scripted)));
    let scripts = scripts.map(|(_, scripted)| save_entity(rt, scripted, roots, tables)).collect();
    let services = vm.components.services.iter();
    let services = services
        .map(|(name, held)| (to_saved(name), labelled(held, roots, Label::Service(name.clone()))))
        .collect();
    let files =
        vm.files.iter().map(|file| labelled(file, roots, Label::File(file.path.clone()))).collect();
    let tasks = sorted(&vm.tasks.all)
        .map(|(&id, task)| (id, labelled(task, roots, Label::Task(task.owner))))
        .collect();
    let subscriptions = sorted(&vm.subscriptions.all)
        .map(|(&id, found)| {
            (id, labelled(found, roots, Label::Subscription(found.trigger.label().clone())))
        })
        .collect();
    let events = vm.subscriptions.deferred.iter().map(|(number, event)| {
        let values = labelled(&event.values, roots, Label::Event(event.name.clone()));
        (deferred.partition_point(|other| other < number), to_saved(&event.name), values)
    });
    let moving = vm
        .tasks
        .moving_entities()
        .filter_map(|id| Some((id, entities.state(entities.slot(id)?).velocity)));
    ExactVm {
        sources: Vec::new(),
        data: to_saved(&vm.files.data),
        losses: Losses::new(),
        heap: Heap::default(),
        files,
        exported: vm.files.exported.clone(),
        has_gained_update: rt.update_order.gained_update.contains(&rt.vm_id()),
        entities: scripts,
        velocities: sorted(moving).map(|moving| to_saved(&moving)).collect(),
        tasks,
        task_owners: sorted(&vm.tasks.by_owner)
            .map(|(owner, owned)| (to_saved(owner), to_saved(owned)))
            .collect(),
        last_task: vm.tasks.last_id,
        subscriptions,
        deferred: events.collect(),
        services,
    }
}

fn save_entity(
    rt: &Runtime,
    scripted: &ScriptedEntity,
    roots: &mut Roots,
    tables: &mut Tables,
) -> ExactScript {
    let id = scripted.id;
    let parts = rt.vm.components.attachments.get(&scripted.id).cloned().unwrap_or_default();
    let table = labelled(&scripted.table, roots, Label::Entity(id));
    let [components, observers] = [parts.components, parts.observers].map(|parts| {
        parts
            .iter()
            .map(|(name, held)| {
                (to_saved(name), labelled(held, roots, Label::Attachment(id, name.clone())))
            })
            .collect()
    });
    ExactScript {
        id: to_saved(&scripted.id),
        script: scripted.script,
        table,
        params: labelled(&scripted.params, roots, Label::Params(id)),
        mirror: to_saved(&scripted.mirror()),
        suspended_at: scripted.suspended_at,
        tasks_due: scripted.tasks_due,
        components,
        observers,
        definition: tables.save(&[parts.component_data, parts.entity_data]),
    }
}
