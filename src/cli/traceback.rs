//! The frames of a fault's traceback, ready to print.

use crate::Fault;
use crate::text::one_line;

/// One line for each frame, innermost first.
///
/// The name of a file or a function may hold a line break, so a line that does not start with
/// `file:line: ` continues the frame before it.
pub fn frames(fault: &Fault) -> Vec<String> {
    let file = fault.file.as_deref().unwrap_or_default();
    let mut frames: Vec<String> = Vec::new();
    for line in fault.traceback.replace(file, &one_line(file).to_string()).split_terminator('\n') {
        match frames.last_mut() {
            Some(frame) if place_of(line).is_none() => *frame += &format!("\\n{}", one_line(line)),
            _ => frames.push(one_line(line).to_string()),
        }
    }
    frames
}

/// The `file:line` that a frame starts with.
pub fn place_of(frame: &str) -> Option<&str> {
    let place = frame.split_once(": ").map_or(frame, |(place, _)| place);
    place.rsplit_once(':')?.1.parse::<u32>().ok().map(|_| place)
}
