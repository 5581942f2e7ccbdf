//! Captures how scripts have changed the objects that a new VM has.

use std::sync::Arc;

use rustc_hash::FxHashSet;

use super::Capture;
use crate::scripting::graph::{Step, coroutine_in};
use crate::scripting::runtime::Cx;
use crate::state::save::convert::to_saved;
use crate::state::save::format::{Object, WeakTable};
use crate::state::save::items::Via;
use crate::vm::{Raise, Stack, ThreadState, Value};

impl Capture<'_> {
    /// The steps at which one of a new VM's objects has changed, and whether it has new keys. What it
    /// still holds is looked at later.
    fn compare(&mut self, cx: &mut Cx<'_>, object: Value, number: usize) -> (Vec<Step>, bool) {
        let (mut changed, mut old_keys) = (Vec::new(), 0);
        for (step, held) in self.pristine.contents(number) {
            cx.scope(|cx| {
                let value = step.follow(cx, object);
                old_keys += usize::from(step.key().is_some() && !value.is_nil());
                if !self.pristine.matches(cx, held, value) {
                    changed.push(step.clone());
                } else if self.pristine.can_change(held) {
                    self.builtins.add(cx, value);
                }
            });
        }
        let Some(mut entries) = object.table().map(|table| cx.entries(table)) else {
            return (changed, false);
        };
        let keys = std::iter::from_fn(|| entries.next_key(cx)).count();
        (changed, keys > old_keys || self.pristine.had_unnamed_keys(number))
    }

    pub(super) fn add_if_changed(&mut self, cx: &mut Cx<'_>, object: Value) {
        let number =
            self.pristine.number(cx, object).filter(|_| self.queue.number(cx, object).is_none());
        let Some(number) = number else { return };
        let (changed, has_new_keys) = self.compare(cx, object, number);
        let is_noted = |&(which, table): &(_, _)| {
            which != WeakTable::Claims && !cx.get(table, object).is_nil()
        };
        let label = || {
            format!(
                "_G{}",
                String::from_iter(self.pristine.path(number).into_iter().map(Step::to_string))
            )
        };
        if coroutine_in(cx, object)
            .is_some_and(|it| !matches!(cx.read_thread(it), ThreadState::Fresh { .. }))
        {
            self.items.lose(
                &Via::Root(label()),
                "a coroutine that `on_new_vm` has made, and it has started",
            );
        } else if has_new_keys
            || !changed.is_empty()
            || self.weak_tables.iter().any(is_noted)
            || object.table().is_some_and(|table| cx.was_walked(table))
        {
            let label = label();
            self.item(cx, object, || Via::Root(label));
        }
    }

    pub(super) fn builtin(
        &mut self,
        cx: &mut Cx<'_>,
        object: Value,
        number: usize,
        index: usize,
    ) -> Result<Object, Raise> {
        let (pristine, (changed, has_new_keys)) =
            (Arc::clone(&self.pristine), self.compare(cx, object, number));
        let mut change = |step: Step| {
            let item = cx.scope(|cx| {
                self.item(cx, step.follow(cx, object), || Via::Part(index, "(a field)"))
            });
            (to_saved(&step), item)
        };
        let changes = changed.into_iter().map(&mut change).collect();
        let old_steps =
            FxHashSet::from_iter(pristine.contents(number).iter().map(|(step, _)| step));
        let is_new = |stack: &Stack<'_>, key| {
            Step::of_key(stack, key).is_none_or(|step| !old_steps.contains(&step))
        };
        let additions = object
            .table()
            .filter(|_| has_new_keys)
            .map(|table| self.entries(cx, table, index, is_new));
        Ok(Object::Builtin {
            path: pristine.path(number).into_iter().map(to_saved).collect(),
            changes,
            additions: additions.transpose()?.unwrap_or_default(),
            was_walked: object.table().is_some_and(|table| cx.was_walked(table)),
        })
    }
}
