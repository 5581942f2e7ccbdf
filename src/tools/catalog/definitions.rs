//! The API as definitions for the Lua Language Server.

use std::fmt::Write;

use super::{Function, sections};
use crate::scripting::api::Extension;
use crate::scripting::{component, task};
use crate::types::text::one_line;

pub(crate) fn definitions(extensions: &[Extension]) -> String {
    let mut text = include_str!("types.lua").to_owned();
    text += "\n---@alias Easing\n";
    text.extend(task::easing_names().map(|name| format!("---| \"{name}\"\n")));
    let is_alias = |line: &&str| line.starts_with("---@alias ") || line.starts_with("---|");
    for line in component::LUA_SOURCES.iter().flat_map(|source| source.lines()).filter(is_alias) {
        let gap = if line.starts_with("---|") { "" } else { "\n" };
        text += &format!("{gap}{line}\n");
    }
    for section in sections(extensions) {
        text += &format!("\n-- {}\n", section.title);
        for function in &section.functions {
            define(&mut text, &section.prefix, function);
            if section.prefix.is_empty() {
                define(&mut text, "game:", function);
            }
        }
    }
    text
}

fn define(text: &mut String, prefix: &str, Function { name, params, comment }: &Function) {
    // `Vec2` is the constructor, so its instances' methods go on a local.
    let prefix = if prefix == "Vec2:" { "Point:" } else { prefix };
    text.push('\n');
    text.extend(comment.iter().map(|line| format!("---{}\n", one_line(line))));
    let _ =
        writeln!(text, "function {prefix}{}({}) end", one_line(name), one_line(params.join(", ")));
}
