//! The digests by which selectors know kinds. Bullets keep them through saves and reloads, so they
//! leave out where a kind is written, and where its ops lie in a program.

use std::ops::Range;

use serde::Serialize;
use xxhash_rust::xxh3::xxh3_64;

use crate::Json;
use crate::bullet::code::{Code, Kind, Op};
use crate::types::digest::Digest;

fn encoded(value: impl Serialize) -> u64 {
    xxh3_64(&postcard::to_stdvec(&value).unwrap_or_default())
}

/// Of a kind's keys alone. Many kinds can share one large `data`, which remembers its digest.
pub(super) fn of_keys(kind: &Kind) -> u64 {
    let rest = Kind { identity: 0, threads: Vec::new(), data: Json::NULL, ..kind.clone() };
    Digest::of((encoded(rest), &kind.data))
}

/// Of the kind with this index, whose steps are `ops`. The kinds that they name must have theirs already.
pub(super) fn of_kind(code: &Code, index: usize, ops: Range<usize>) -> u64 {
    let add = |digest: Digest, op: &Op| {
        let (mut op, mut other) = (op.clone(), None);
        match &mut op {
            Op::Repeat { end: address, .. } | Op::Again(address) => *address = 0,
            Op::Fire(kind, _) | Op::Become(kind) => {
                other = Some(code.kinds[std::mem::take(kind) as usize].identity);
            }
            _ => {}
        }
        digest.with((encoded(op), other))
    };
    code.ops[ops].iter().fold(Digest(of_keys(&code.kinds[index])), add).0
}
