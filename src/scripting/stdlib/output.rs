//! A string that is being built for a script.

use super::base::number_to_string;
use crate::vm::{Raise, Stack, Value};

/// The VM's allocator does not see these bytes, and callbacks can keep many outputs open at once.
/// This rate is what bounds them all together.
const BYTES_PER_INSTRUCTION: usize = 64;

/// Bytes that are billed as they come, and never outgrow the VM that they are meant for.
#[derive(Default)]
pub(super) struct Output(Vec<u8>);

impl Output {
    pub fn push(&mut self, stack: &Stack<'_>, bytes: &[u8]) -> Result<(), Raise> {
        let (old, new) = (self.0.len(), self.0.len() + bytes.len());
        stack.afford(new)?;
        stack.charge((new / BYTES_PER_INSTRUCTION - old / BYTES_PER_INSTRUCTION) as u64)?;
        self.0.extend_from_slice(bytes);
        Ok(())
    }

    /// Adds a string or a number. The caller cuts the stack afterwards.
    pub fn push_value(&mut self, stack: &Stack<'_>, value: Value) -> Result<(), Raise> {
        self.push(stack, stack.bytes(number_to_string(stack, value)).unwrap_or_default())
    }

    pub fn bytes(&self) -> &[u8] {
        &self.0
    }
}
