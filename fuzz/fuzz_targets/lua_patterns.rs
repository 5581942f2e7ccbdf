//! The sandbox's pattern functions must give the results and errors of stock Lua's.
//!
//! An input is one byte for the start position, then the pattern, the subject and the replacement,
//! with a newline between them.

#![no_main]

use std::cell::RefCell;

use libfuzzer_sys::{Corpus, fuzz_target};
use script_host::mlua::{Function, Lua, Nil};
use script_host::serde_json::json;
use script_host::{EntityId, Error, FaultKind, MemoryAssets, ScriptHost, Spawn};

const SCRIPT: &str = include_str!("lua_patterns.lua");
/// Enough for a pattern that is too deep, and too little for a result that outgrows a VM.
const LONGEST_INPUT: usize = 1024;

struct Rivals {
    host: ScriptHost,
    entity: EntityId,
    stock: Lua,
}

impl Rivals {
    fn new() -> Self {
        let mut host = ScriptHost::builder()
            .assets(MemoryAssets::new().with("patterns.lua", SCRIPT))
            .max_instructions(50_000)
            // Every input runs in the same tick.
            .max_tick_instructions(u64::MAX)
            .build()
            .unwrap();
        let entity = host.spawn(Spawn::script("patterns.lua")).unwrap();
        let stock = Lua::new();
        stock.load(SCRIPT).set_name("@patterns.lua").exec().unwrap();
        Self { host, entity, stock }
    }

    fn compare(&mut self, start: i8, [pattern, subject, replacement]: [Vec<u8>; 3]) {
        let args = [json!(start), json!(pattern), json!(subject), json!(replacement)];
        let ours = match self.host.call(self.entity, "run", &args) {
            // Stock Lua might never finish this one.
            Err(Error::Script(fault)) if fault.kind == FaultKind::Budget => return,
            result => result.unwrap(),
        };
        let run: Function = self.stock.globals().get("run").unwrap();
        let theirs: String = run.call((Nil, start, pattern, subject, replacement)).unwrap();
        assert_eq!(ours.as_str(), Some(&*theirs));
    }
}

thread_local! {
    static RIVALS: RefCell<Rivals> = RefCell::new(Rivals::new());
}

fuzz_target!(|input: &[u8]| -> Corpus {
    let Some((&start, rest)) = input.split_first().filter(|_| input.len() <= LONGEST_INPUT) else {
        return Corpus::Reject;
    };
    let mut parts = rest.splitn(3, |&byte| byte == b'\n');
    let texts = std::array::from_fn(|_| parts.next().unwrap_or_default().to_vec());
    RIVALS.with_borrow_mut(|rivals| rivals.compare(start.cast_signed(), texts));
    Corpus::Keep
});
