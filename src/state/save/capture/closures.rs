//! Captures the functions that scripts have made or picked up while running.

use super::{Capture, Via};
use crate::scripting::api::natives;
use crate::scripting::runtime::Cx;
use crate::state::save::convert::to_saved;
use crate::state::save::format::{Cell, Node};
use crate::vm::{Function, Raise, Stack, Value, Variable};

/// What a value is, in a phrase, unless it is one of the host's functions that can be saved.
pub(super) fn refusal(stack: &Stack<'_>, value: Value) -> Option<String> {
    let is_thread = |value| matches!(value, Value::Thread(_));
    let Some((address, mut captures)) =
        value.function().and_then(|function| stack.native_parts(function))
    else {
        return Some(if is_thread(value) { COROUTINE.into() } else { stack.describe(value) });
    };
    match natives::at_address(address) {
        Some(_) => captures.any(is_thread).then(|| COROUTINE.into()),
        None => Some("a function that the game has made".into()),
    }
}

const COROUTINE: &str = "a coroutine, which only an exact save can hold";

impl Capture<'_> {
    pub(super) fn function(
        &mut self,
        cx: &mut Cx<'_>,
        function: Function,
        node: usize,
    ) -> Result<Node, Raise> {
        if let Some(code) = self.functions.add(cx, function.into()).transpose()? {
            let cells =
                cx.variables(function).map(|variable| cx.scope(|cx| self.cell(cx, variable, node)));
            let cells = cells.collect::<Result<_, _>>()?;
            return Ok(Node::Closure {
                function: code,
                cells,
                used_at: self.items.path(&self.items.vias[node]),
            });
        }
        let parts = cx.native_parts(function);
        let parts = parts.and_then(|(address, captures)| {
            Some((natives::at_address(address)?, Vec::from_iter(captures)))
        });
        let (found, captures) = parts.ok_or("a function has no name")?;
        let captures =
            captures.into_iter().map(|value| self.item(cx, value, Via::Part(node, "(captured)")));
        Ok(Node::Native { name: found.name.clone(), captures: captures.collect::<Result<_, _>>()? })
    }

    /// A file's local is named, so that a patch to its first value takes effect. Any other is saved by value.
    fn cell(&mut self, cx: &mut Cx<'_>, variable: Variable, node: usize) -> Result<usize, Raise> {
        let id = cx.variable_id(variable);
        if let Some(&cell) = self.cells.get(&id) {
            return Ok(cell);
        }
        let cell = match self.file_cells.get(&id) {
            Some(&(file, cell)) => {
                let (parent, step) = self.files[file].1.cell_places(cell)[0].clone();
                Cell::File { parent: self.named_node(file, parent, None), step: to_saved(&step) }
            }
            None => Cell::Value(self.item(
                cx,
                cx.variable(variable),
                Via::Variable(node, cx.variable_name(variable)),
            )?),
        };
        self.cells.insert(id, self.graph.cells.len());
        self.graph.cells.push(cell);
        Ok(self.graph.cells.len() - 1)
    }
}
