//! Finds how a file's objects and locals differ from when it had just run.

use super::{Capture, Via, key_class, portable_bits};
use crate::scripting::bind::point;
use crate::scripting::graph::{claims, libraries, same};
use crate::scripting::runtime::Cx;
use crate::scripting::stdlib::visible_metatable;
use crate::state::save::convert::to_saved;
use crate::state::save::format::{Edit, Item, KeyClass};
use crate::vm::{Raise, Stack, Value};

impl Capture<'_> {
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

    /// Captures what scripts keep in the libraries, apart from what their files put there as they
    /// load. Nothing says what a plain value started as, so each is saved.
    pub fn find_library_edits(&mut self, cx: &mut Cx<'_>) -> Result<(), Raise> {
        // The tables that the game's hooks have put there, they will put there again.
        let first_serial = cx.rt.vm.first_script_serial;
        let is_wanted = |stack: &Stack<'_>, key, value| {
            let is_plain =
                !matches!(value, Value::Function(_) | Value::Userdata(_) | Value::Thread(_));
            let is_fresh = value.table().is_none()
                || (stack.serial(value) >= first_serial && claims::get(stack, value).is_none());
            is_plain && is_fresh && libraries::is_addition(stack, key, value)
        };
        for (name, table) in libraries::tables(cx) {
            let mut entries = cx.entries(table);
            let mut wanted =
                std::iter::from_fn(|| entries.next(cx).map(|(k, v)| is_wanted(cx, k, v)));
            if wanted.any(|is_wanted| is_wanted)
                && let Item::Node(node) = self.item(cx, table.into(), Via::Root(name.into()))?
            {
                let wanted = |stack: &Stack<'_>, key| is_wanted(stack, key, stack.get(table, key));
                let set = self.entries(cx, table, node, wanted)?.into_iter();
                self.edits.extend(set.map(|(key, value)| Edit::Field { table: node, key, value }));
            }
        }
        Ok(())
    }

    fn find_edits_of(&mut self, cx: &mut Cx<'_>, file: usize, number: usize) -> Result<(), Raise> {
        let names = &self.files[file].1;
        let (object, copy) = (names.object(cx, number), names.copy(cx, number));
        let (Value::Table(table), Value::Table(copy)) = (object, copy) else {
            let bits = |point| cx.payload(point, &point::POINT).map(|bits| bits.map(portable_bits));
            if let Some(value) = bits(object).filter(|&now| Some(now) != bits(copy)) {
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

        for source in [table, copy] {
            let mut entries = cx.entries(source);
            while let Some((key, _)) = entries.next(cx) {
                let (class, now) = (key_class(cx, key), cx.inspect(table, key));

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
        if changed.is_empty() {
            return Ok(());
        }
        let node = self.named_node(file, number, None);
        let cleared =
            [KeyClass::Items, KeyClass::Others].into_iter().filter(|class| changed.contains(class));
        self.edits.extend(cleared.map(|keys| Edit::Clear { table: node, keys }));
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
}
