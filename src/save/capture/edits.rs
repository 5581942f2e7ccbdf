//! Finds how a file's objects and locals differ from when it had just run.

use super::{Capture, Via, key_class, unnamed};
use crate::bridge::point;
use crate::graph::same;
use crate::sandbox::visible_metatable;
use crate::save::convert::to_saved;
use crate::save::format::{Edit, Item, KeyClass};
use crate::vm::{Cx, Raise, Table, Value};

impl Capture {
    /// Captures what scripts have changed in the files' objects and locals.
    pub fn find_edits(&mut self, cx: &mut Cx<'_>) -> Result<(), Raise> {
        for file in 0..self.files.len() {
            for number in 0..self.files[file].1.len() {
                cx.scope(|cx| self.find_edits_of(cx, file, number))?;
            }
            for cell in 0..self.files[file].1.cell_count() {
                cx.scope(|cx| {
                    let names = &self.files[file].1;
                    let now =
                        names.cell(cx, cell).map_or(Value::Nil, |variable| cx.variable(variable));
                    if !same(cx, names.first_value(cx, cell), now) {
                        let place = names.cell_places(cell)[0].clone();
                        let value = self.item(cx, now, Via::Root(self.label(file, &place)))?;
                        let parent = self.named_node(file, place.0, None);
                        self.edits.push(Edit::Variable { parent, step: to_saved(&place.1), value });
                    }
                    Ok::<_, Raise>(())
                })?;
            }
        }
        Ok(())
    }

    fn find_edits_of(&mut self, cx: &mut Cx<'_>, file: usize, number: usize) -> Result<(), Raise> {
        let names = &self.files[file].1;
        let (object, copy) = (names.object(cx, number), names.copy(cx, number));
        let (Value::Table(table), Value::Table(copy)) = (object, copy) else {
            if let Some(value) = cx
                .payload(object, &point::POINT)
                .filter(|&now| Some(now) != cx.payload(copy, &point::POINT))
            {
                let point = self.named_node(file, number, None);
                self.edits.push(Edit::Point { point, value });
            }
            return Ok(());
        };
        let metatable = visible_metatable(cx, object).map_or(Value::Nil, Value::from);
        if !same(cx, names.first_metatable(cx, number), metatable) {
            let table = self.named_node(file, number, None);
            let metatable = self.item(cx, metatable, Via::Part(table, "(metatable)"))?;
            self.edits.push(Edit::Metatable { table, metatable });
        }

        let (removed, mut changed) = (cx.new_table(), Vec::new());
        let mut has_others = false;
        for source in [table, copy] {
            let mut entries = cx.entries(source);
            while let Some((key, _)) = entries.next(cx) {
                let (class, now) = (key_class(cx, key), cx.get(table, key));
                has_others |= class == KeyClass::Others;
                if !same(cx, now, cx.get(copy, key)) {
                    changed.extend((!changed.contains(&class)).then_some(class));
                    cx.set(
                        removed,
                        key,
                        (class == KeyClass::Fields && now.is_nil()).then_some(true),
                    );
                }
            }
        }
        // These wait for `finish`, by when their keys have an order.
        if has_others {
            let unchanged = match changed.contains(&KeyClass::Others) {
                true => None,
                false => cx.scope(|cx| unnamed::if_unchanged(cx, &self.files[file].1, copy)),
            };
            self.holders_of_unnamed.push((file, number, unchanged));
            changed.retain(|&class| class != KeyClass::Others);
        }
        if changed.is_empty() {
            return Ok(());
        }
        let node = self.named_node(file, number, None);
        if changed.contains(&KeyClass::Items) {
            self.edits.push(Edit::Clear { table: node, keys: KeyClass::Items });
        }
        let gone = self
            .entries(cx, removed, node, |_, _| true)?
            .into_iter()
            .map(|(key, _)| (key, Item::Nil));
        let set = self.entries(cx, table, node, |stack, key| match key_class(stack, key) {
            KeyClass::Fields => !same(stack, stack.get(table, key), stack.get(copy, key)),
            class => changed.contains(&class),
        })?;
        self.edits.extend(gone.chain(set).map(|(key, value)| Edit::Field {
            table: node,
            key,
            value,
        }));
        Ok(())
    }

    /// Saves all the entries of a file's table whose keys name nothing.
    pub(super) fn replace_others(
        &mut self,
        cx: &mut Cx<'_>,
        file: usize,
        number: usize,
        table: Table,
    ) -> Result<(), Raise> {
        let node = self.named_node(file, number, None);
        self.edits.push(Edit::Clear { table: node, keys: KeyClass::Others });
        let set =
            self.entries(cx, table, node, |stack, key| key_class(stack, key) == KeyClass::Others)?;
        self.edits.extend(set.into_iter().map(|(key, value)| Edit::Field {
            table: node,
            key,
            value,
        }));
        Ok(())
    }
}
