//! `require`.

use super::{DataFile, LoadedFile, Root, env, file};
use crate::Name;
use crate::content::assets::clean_path;
use crate::scripting::bind::declare;
use crate::scripting::runtime::Cx;
use crate::scripting::{callback, stdlib, task};
use crate::vm::{Raise, Value, fail};

/// What a look at the assets costs the script's budget.
const LOOKUP_COST: u64 = 200;

declare! {
    pub(crate) static FUNCTIONS;

    /// Runs a file once per VM and gives what it returned, and the first time also its path.
    /// `"lib.aim"` means `lib/aim.lua` or `lib/aim/init.lua`, beside the calling file or else under
    /// `scripts/`. In a mod it looks first in the mod that the name starts with, or else in the
    /// calling mod and its dependencies.
    fn require(cx, name: Name) -> "any module; string? path" {
        let caller = cx.calling_file().unwrap_or_default();
        let path = match (locate(cx, &name, &caller)?, stdlib::library(cx, &name)) {
            (Err(_), Some(library)) => return cx.give(library),
            (path, _) => path?,
        };
        let vm = &mut cx.rt.vm;
        vm.files.note_dependency(&caller, &path);
        let is_first = vm.files.index_of(&path).is_none();
        let value = match require_file(cx, &path, Some(&name))? {
            Value::Nil => Value::Bool(true),
            value => value,
        };
        if is_first { cx.give((value, &path)) } else { cx.give(value) }
    }
}

/// Loads a file as a module, and gives what it returned. `name` is what a script called it.
pub(crate) fn require_file(
    cx: &mut Cx<'_>,
    path: &Name,
    name: Option<&Name>,
) -> Result<Value, Raise> {
    let index = file::load_file(cx, path, name)?;
    let vm = &mut cx.rt.vm;
    if !std::mem::replace(&mut vm.files[index].required, true) {
        vm.files.exported.push(index);
        export_globals(cx, index)?;
    }
    // A script has the phases of the files that it requires, so each attack can have its own.
    if let Some(requirer) = file::loading_file(cx.rt) {
        let files = &cx.rt.vm.files;
        let mut phases = files[index].phases.clone();
        phases.retain(|it| !files.dropped_phases.contains(&(requirer, it.file, it.name.clone())));
        cx.charge((phases.len() * files[requirer].phases.len() / 64) as u64)?;
        phases.into_iter().try_for_each(|phase| task::add_phase(cx.rt, requirer, phase))?;
    }
    Ok(file::file_root(cx, index, Root::Returned))
}

/// Lets the whole VM see the globals of a file, if it is a required one.
pub(crate) fn export_globals(cx: &mut Cx<'_>, file: usize) -> Result<(), Raise> {
    match cx.rt.vm.files[file].required {
        true => cx.scope(|cx| env::export(cx, file::globals_of(cx, file))),
        false => Ok(()),
    }
}

/// The paths that a module's name can stand for, from some folder and without `.lua`. The first takes
/// a name with a slash as a path. The others are Lua's own, in which every dot is a slash.
fn relative_paths(name: &str) -> [String; 3] {
    let slashed = |name: &str| {
        let parts: Vec<&str> =
            name.split(['.', '/', '\\']).filter(|part| !part.is_empty()).collect();
        parts.join("/")
    };
    let bare = name.strip_suffix(".lua").unwrap_or(name);
    let plain = if bare.contains(['/', '\\']) { bare.to_owned() } else { slashed(bare) };
    let init = format!("{plain}/init");
    [plain, slashed(name), init]
}

/// A name that finds the file at `path` from anywhere, for when its real one is not known.
pub(crate) fn module_name(path: &str) -> Name {
    let path = path.strip_suffix(".lua").unwrap_or(path);
    let path = path.strip_suffix("/init").unwrap_or(path);
    path.strip_prefix("scripts/").unwrap_or(path).replace('/', ".").into()
}

/// The folder under which a file was itself found. A library names its own files from there.
fn package_root(file: &LoadedFile) -> Option<&str> {
    relative_paths(file.module.as_ref()?)
        .iter()
        .find_map(|relative| file.path.strip_suffix(&format!("/{relative}.lua")))
}

fn folder_of(path: &str) -> &str {
    path.rsplit_once('/').map_or(".", |(folder, _)| folder)
}

/// The file that `caller` means by the module `name`, or else a message that says where it is not.
pub(crate) fn locate(
    cx: &mut Cx<'_>,
    name: &str,
    caller: &str,
) -> Result<Result<Name, String>, Raise> {
    if name.starts_with(['/', '\\']) || name.contains(':') {
        fail!("{name:?} is an absolute path; files must be inside the asset root");
    }
    let forms = relative_paths(name);
    if forms[0].is_empty() {
        fail!("{name:?} is not the name of a module, such as \"lib.aim\"");
    }
    let beside = folder_of(caller);
    let near = |relative: &String| {
        let nearby = [beside, "scripts"].map(|folder| format!("{folder}/{relative}")).to_vec();
        match cx.rt.mods.module_paths(relative, caller) {
            (in_mods, true) => [in_mods, nearby].concat(),
            (in_mods, false) => [nearby, in_mods].concat(),
        }
    };
    let likely = near(&forms[0]);
    let files = &cx.rt.vm.files;
    let own = files.index_of(caller).map(|index| &files[index]);
    // An override or a patch also finds what its target would.
    let target = files.targets_of(caller).last().filter(|target| target.path != caller);
    let far = (target.map(|target| folder_of(&target.path)).into_iter())
        .chain(own.or(target).and_then(package_root))
        .chain(["."]);
    let far =
        far.flat_map(|folder| forms.iter().map(move |relative| format!("{folder}/{relative}")));
    let unlikely: Vec<String> = forms[1..].iter().flat_map(near).chain(far).collect();

    let mut tried: Vec<Name> = Vec::new();
    for candidate in likely {
        let path = clean_path(&format!("{candidate}.lua"))?;
        cx.charge(LOOKUP_COST)?;
        if let Some(path) = existing(cx, &path) {
            return Ok(Ok(path));
        }
        cx.rt.vm.files.note_data(DataFile::Missing(path.clone()), 0);
        tried.extend((!tried.contains(&path)).then_some(path));
    }
    // There are only a few of these for each of the likely places, which have been paid for.
    let unlikely =
        unlikely.iter().filter_map(|candidate| clean_path(&format!("{candidate}.lua")).ok());
    let found = unlikely.filter(|path| !tried.contains(path)).find_map(|path| existing(cx, &path));
    Ok(found.ok_or_else(|| {
        let tried: Vec<&str> = tried.iter().map(Name::as_str).collect();
        format!("no module {name:?}; tried {}", tried.join(", "))
    }))
}

/// The path by which the host knows the file at `path`, if there is one.
fn existing(cx: &mut Cx<'_>, path: &Name) -> Option<Name> {
    let files = &cx.rt.config.files;
    let exists = cx.rt.chunks.contains_key(path) || files.exists(path);
    let first = exists.then(|| cx.rt.spellings.first(files, path))?;
    if first != *path {
        let why = format!(
            "{path} is also spelt {first}; on a disk that minds case, one of the two is missing"
        );
        cx.rt.warn(callback::warning_here(cx, why));
    }
    Some(first)
}
