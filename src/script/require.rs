//! `require`.

use super::{Root, env};
use crate::Name;
use crate::assets::clean_path;
use crate::bridge::declare;
use crate::vm::{Cx, Raise, Value, fail};

/// What a look at the assets costs the script's budget.
const LOOKUP_COST: u64 = 200;

declare! {
    pub(crate) static FUNCTIONS;

    /// Runs a file once per VM and gives what it returned. `"lib.aim"` means `lib/aim.lua`, beside
    /// the calling file or else under `scripts/`. In a mod it looks first in the mod that the name
    /// starts with, or else in the calling mod and its dependencies.
    fn require(cx, name: &str) -> "any" {
        let caller = cx.calling_file().unwrap_or_default();
        let path = locate(cx, name, &caller)?;
        cx.rt.realms.current_mut().note_dependency(&caller, &path);
        let value = cx.require_file(&path)?;
        cx.give(if value.is_nil() { Value::Bool(true) } else { value })
    }
}

impl Cx<'_> {
    /// Loads a file as a module, and gives what it returned.
    pub fn require_file(&mut self, path: &Name) -> Result<Value, Raise> {
        let index = self.load_file(path)?;
        if !std::mem::replace(&mut self.rt.realms.current_mut().files[index].required, true) {
            self.export_globals(index)?;
        }
        // A script has the phases of the files that it requires, so each attack can have its own.
        if let Some(requirer) = self.rt.loading_file() {
            let phases = self.rt.realms.current().files[index].phases.clone();
            phases.into_iter().try_for_each(|phase| self.rt.add_phase(requirer, phase))?;
        }
        Ok(self.file_root(index, Root::Returned))
    }

    /// Lets the whole VM see the globals of a file, if it is a required one.
    pub fn export_globals(&mut self, file: usize) -> Result<(), Raise> {
        let file = &self.rt.realms.current().files[file];
        let env = file.required.then_some(file.env);
        env.map_or(Ok(()), |env| self.scope(|cx| env::export(cx, cx.load_table(env))))
    }
}

/// The file that `caller` means by the module `name`.
pub(crate) fn locate(cx: &mut Cx<'_>, name: &str, caller: &str) -> Result<Name, Raise> {
    let name = name.strip_suffix(".lua").unwrap_or(name);
    let is_path = name.contains(['/', '\\']);
    if name.starts_with(['/', '\\']) || name.contains(':') {
        fail!("{name:?} is an absolute path; files must be inside the asset root");
    }
    if !is_path && name.split('.').any(str::is_empty) {
        fail!("{name:?} is not the name of a module, such as \"lib.aim\"");
    }
    let relative = if is_path { name.to_owned() } else { name.replace('.', "/") };

    let beside = caller.rsplit_once('/').map_or(".", |(folder, _)| folder);
    let mut tried: Vec<Name> = Vec::new();
    let nearby = [beside, "scripts"].map(|folder| format!("{folder}/{relative}")).to_vec();
    let candidates = match cx.rt.mods.module_paths(&relative, caller) {
        (in_mods, true) => [in_mods, nearby].concat(),
        (in_mods, false) => [nearby, in_mods].concat(),
    };
    for candidate in candidates {
        let path = clean_path(&format!("{candidate}.lua"))?;
        cx.charge(LOOKUP_COST)?;
        if cx.rt.chunks.contains_key(&path) || cx.rt.config.files.exists(&path) {
            return Ok(path);
        }
        if !tried.contains(&path) {
            tried.push(path);
        }
    }
    let tried: Vec<&str> = tried.iter().map(Name::as_str).collect();
    fail!("no module {name:?}; tried {}", tried.join(", "))
}
