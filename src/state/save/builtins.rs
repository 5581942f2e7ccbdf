//! Names for the host's own functions and tables, which scripts may keep in their state.

use rustc_hash::FxHashMap;

use crate::scripting::api::bullets;
use crate::scripting::bind::declare::GAME;
use crate::scripting::graph::Queue;
use crate::scripting::runtime::Cx;
use crate::scripting::stdlib::sorted_keys;
use crate::vm::{Raise, Value};

/// As deep as `radiant.__internal.logger.info`.
const MAX_DEPTH: usize = 4;

/// Maps the address of all that the VM's globals reach to its first path, leaving out what `is_files` claims.
pub(super) fn paths(
    cx: &mut Cx<'_>,
    is_files: impl Fn(&Cx<'_>, Value) -> bool,
) -> Result<FxHashMap<usize, Vec<String>>, Raise> {
    let mut queue = Queue::new(cx);
    let mut paths = FxHashMap::from_iter([(cx.address(cx.globals()), Vec::new())]);
    queue.add(cx, cx.globals().into());
    while let Some(number) = queue.next() {
        cx.scope(|cx| {
            let table = queue.get(cx, number).table();
            let Some((table, path)) =
                table.and_then(|table| Some((table, paths.get(&cx.address(table))?.clone())))
            else {
                return Ok(());
            };
            let keys = sorted_keys(cx, table)?;
            for place in 1..=cx.len(keys) {
                cx.scope(|cx| {
                    let (key, value) = (cx.get(keys, place), cx.get(table, cx.get(keys, place)));
                    let has_identity =
                        matches!(value, Value::Table(_) | Value::Function(_) | Value::Userdata(_));
                    let is_wanted =
                        |key: &&str| key.len() <= 64 && has_identity && !is_files(cx, value);
                    let key = cx.text(key).filter(is_wanted);
                    if let Some(key) = key.filter(|_| !paths.contains_key(&cx.address(value))) {
                        paths.insert(cx.address(value), [&path[..], &[key.to_owned()]].concat());
                        if path.len() + 1 < MAX_DEPTH
                            && crate::scripting::graph::is_claimed(cx, value)
                        {
                            queue.add(cx, value);
                        }
                    }
                });
            }
            Ok::<_, Raise>(())
        })?;
    }
    add_bullets(cx, &mut paths);
    Ok(paths)
}

/// `game.bullets` and its functions, which no table holds.
fn add_bullets(cx: &mut Cx<'_>, paths: &mut FxHashMap<usize, Vec<String>>) {
    let path = |names: &[&str]| names.iter().map(|&name| name.to_owned()).collect();
    paths.insert(cx.address(bullets::object(cx)), path(&["game", "bullets"]));
    for declared in bullets::FUNCTIONS {
        let address = cx.scope(|cx| cx.address(cx.load(declared.native)));
        paths.insert(address, path(&["game", "bullets", declared.name]));
    }
}

/// What is at a path now; nil if nothing is.
pub(super) fn resolve(cx: &mut Cx<'_>, path: &[String]) -> Result<Value, Raise> {
    path.iter().take(MAX_DEPTH).try_fold(cx.globals().into(), |parent: Value, key| {
        let is_ours =
            [&GAME, &bullets::CLASS].iter().any(|class| cx.payload(parent, class).is_some());
        match is_ours || parent.table().is_some() {
            true => cx.index(parent, key.as_str()),
            false => Ok(Value::Nil),
        }
    })
}
