//! Loads Lua files into a VM, once each.

use super::env;
use crate::runtime::LoadedFile;
use crate::vm::{Chunk, Cx, Raise, Table, Value};
use crate::world::{Owner, derive_seed};
use crate::{Error, Fault, FaultKind, Name};

impl Cx<'_> {
    /// Runs the file at a cleaned path, unless this VM has already, and gives its index.
    pub fn load_file(&mut self, path: &Name) -> Result<usize, Box<Fault>> {
        let realm = self.rt.realms.current();
        if let Some(index) = realm.file_index(path) {
            return match realm.files[index].value {
                Some(_) => Ok(index),
                None => Err(self.cycle_fault(index)),
            };
        }
        let seed = derive_seed(realm.seed, path.as_bytes());
        let chunk = self.chunk(path)?;
        self.scope(|cx| {
            let (env, owner) = (env::new(cx), Owner::File(seed));
            let file = LoadedFile {
                path: path.clone(),
                owner,
                env: cx.hold(env),
                value: None,
                required: false,
            };
            let index = cx.rt.realms.current().files.len();
            cx.rt.realms.current_mut().files.push(file);
            cx.rt.world.accounts.open(owner, seed);
            match cx.run_file(index, &chunk, env) {
                Ok(value) => {
                    cx.rt.realms.current_mut().files[index].value = Some(cx.hold(value));
                    Ok(index)
                }
                Err(fault) => {
                    cx.forget_file(index);
                    Err(fault)
                }
            }
        })
    }

    fn chunk(&mut self, path: &Name) -> Result<Chunk, Box<Fault>> {
        if let Some(chunk) = self.rt.chunks.get(path) {
            return Ok(chunk.clone());
        }
        let source =
            self.rt.config.files.lua(path).map_err(|error| Fault::from(Error::from(error)))?;
        // Otherwise a script could have a broken file compiled again and again for nothing.
        self.charge(source.len() as u64 / 16).map_err(|raise| self.fault_from(raise))?;
        let chunk = self.compile(path, &source)?;
        self.rt.chunks.insert(path.clone(), chunk.clone());
        Ok(chunk)
    }

    /// Runs a file's top level, on its own random stream and on the budget of whoever needs it.
    fn run_file(&mut self, index: usize, chunk: &Chunk, env: Table) -> Result<Value, Box<Fault>> {
        let file = &self.rt.realms.current().files[index];
        let (path, owner) = (file.path.clone(), file.owner);
        let caller = std::mem::replace(&mut self.rt.world.accounts.current, owner);
        let result = self.contain(false, |cx| cx.eval(cx.instantiate(chunk, env)?, ()));
        self.rt.world.accounts.current = caller;
        result.map_err(|mut fault| {
            if fault.kind == FaultKind::Runtime {
                fault.kind = FaultKind::Load;
            }
            fault.file.get_or_insert(path);
            fault
        })
    }

    /// Frees the place of a file that failed, keeping the indices of the files that it loaded.
    fn forget_file(&mut self, index: usize) {
        let files = &mut self.rt.realms.current_mut().files;
        let (env, owner) = (files[index].env, files[index].owner);
        files[index].path = Name::from("");
        while files.last().is_some_and(LoadedFile::is_forgotten) {
            files.pop();
        }
        self.release(env);
        self.rt.world.accounts.close(owner);
    }

    fn cycle_fault(&self, index: usize) -> Box<Fault> {
        let files = &self.rt.realms.current().files[index..];
        let loading = files.iter().filter(|file| file.value.is_none() && !file.is_forgotten());
        let chain: Vec<&str> = loading.chain(&files[..1]).map(|file| &*file.path).collect();
        let message = format!("files require each other in a cycle: {}", chain.join(" -> "));
        self.fault_from(Raise::Message(message))
    }
}

impl LoadedFile {
    pub fn is_forgotten(&self) -> bool {
        self.path.is_empty()
    }
}
