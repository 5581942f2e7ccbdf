//! Writes `docs/reference.md`, and tests that it is up to date.

use super::{Function, sections};
use crate::scripting::task;

const PATH: &str = concat!(env!("CARGO_MANIFEST_DIR"), "/docs/reference.md");

const INTRODUCTION: &str = "\
# Lua reference

<!-- Generated from the declarations by `UPDATE_REFERENCE=1 cargo test --lib reference`. -->

Units are pixels, seconds and degrees; positive angles turn +x toward +y. [Scripting](scripting.md) has the callbacks and the
entity table, and [Sandbox](sandbox.md#the-standard-library) the standard library. Each global function is also a method of
`game`, and a script's own global of the same name hides it. A `?` marks what may be left out.

| Other global | Is |
|---|---|
| `Vec2(x, y)` | A mutable point with `+`, `-`, `*`, `/` and `==`. `Vec2.zero` and `Vec2.one` give new ones. |
| `_radiant.csg.Point2` | The same as `Vec2`. |
| `unpack(list)` | The same as `table.unpack`. |
| `radiant.is_server` | False in a component renderer. |
| `radiant.events.UNLISTEN` | What a listener returns to stop listening. |

An `EntityHandle` has the read-only fields `id`, `x`, `y`, `vx`, `vy`, `rotation`, `health` and `max_health`, and an entity's own
table has all of its methods. A `Player` has `id`, `x`, `y`, `vx` and `vy`.
";

fn row(prefix: &str, function: &Function) -> String {
    let tagged =
        |tag| function.comment.iter().filter_map(move |line: &String| line.strip_prefix(tag));
    let params: Vec<_> = tagged("@param ").filter_map(|param| param.split(' ').next()).collect();
    let results: Vec<_> =
        tagged("@return ").map(|result| format!("`{}`", result.replace('|', "\\|"))).collect();
    let prose =
        function.comment.iter().take_while(|line| !line.is_empty() && !line.starts_with('@'));
    let prose: Vec<_> = prose.map(String::as_str).collect();
    format!(
        "| `{prefix}{}({})` | {} | {} |\n",
        function.name,
        params.join(", "),
        results.join(", "),
        prose.join(" ")
    )
}

fn reference() -> String {
    let mut page = INTRODUCTION.to_owned();
    let easings: Vec<_> = task::easing_names().map(|name| format!("`{name}`")).collect();
    page += &format!("\nThe easing curves are {}.\n", easings.join(", "));
    for section in sections(&[]) {
        page += &format!(
            "\n## {}\n\n| Function | Gives | What it does |\n|---|---|---|\n",
            section.title
        );
        page.extend(section.functions.iter().map(|function| row(&section.prefix, function)));
    }
    page
}

#[test]
fn the_reference_page_is_up_to_date() {
    if std::env::var_os("UPDATE_REFERENCE").is_some() {
        std::fs::write(PATH, reference()).unwrap();
    }
    let on_disk = std::fs::read_to_string(PATH).unwrap().replace("\r\n", "\n");
    assert!(on_disk == reference(), "run `UPDATE_REFERENCE=1 cargo test --lib reference`");
}
