//! Owners of running code, each with its random stream and its quota.

use std::collections::BTreeMap;

use rand_core::{Rng, SeedableRng};
use rand_pcg::Pcg32;
use rustc_hash::FxHashMap;

use crate::EntityId;
use crate::types::digest::{Digest, Digestible};

/// Who a piece of running code belongs to.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub(crate) enum Owner {
    /// The game and its levels.
    Host,
    Entity(EntityId),
    /// A file, named by its seed.
    File(u64),
    /// A service or a stage, named by its seed.
    Service(u64),
}

impl Owner {
    #[inline]
    pub fn entity(self) -> Option<EntityId> {
        match self {
            Self::Entity(id) => Some(id),
            _ => None,
        }
    }
}

impl Digestible for Owner {
    fn add_to(&self, digest: Digest) -> Digest {
        digest.with(match *self {
            Self::Host => (0u64, 0),
            Self::Entity(id) => (1, id.to_bits()),
            Self::File(seed) => (2, seed),
            Self::Service(seed) => (3, seed),
        })
    }
}

#[derive(Clone)]
pub(crate) struct OwnerState {
    pub seed: u64,
    pub random: Pcg32,
    /// How many children of each sort it has had.
    pub births: BTreeMap<u64, u64>,
    pub usage: OutputUsage,
}

/// What an owner has sent out in one tick.
#[derive(Clone, Copy, Default)]
pub(crate) struct OutputUsage {
    tick: u64,
    pub outputs: usize,
    pub payload: usize,
}

#[derive(Clone)]
pub(crate) struct Owners {
    pub current: Owner,
    host: OwnerState,
    others: FxHashMap<Owner, OwnerState>,
    /// Stands in for an owner whose code is still running after it has gone.
    pub departed: OwnerState,
}

/// A seed for the thing called `label` within `seed`. Saves rely on this never changing.
pub(crate) fn derive_seed(seed: u64, label: &[u8]) -> u64 {
    // SplitMix64's finaliser.
    let mix = |mut bits: u64| {
        bits = (bits ^ (bits >> 30)).wrapping_mul(0xbf58_476d_1ce4_e5b9);
        bits = (bits ^ (bits >> 27)).wrapping_mul(0x94d0_49bb_1331_11eb);
        (bits ^ (bits >> 31)).wrapping_add(0x9e37_79b9_7f4a_7c15)
    };
    label.iter().fold(mix(seed), |bits, &byte| mix(bits ^ u64::from(byte)))
}

impl OwnerState {
    fn new(seed: u64) -> Self {
        Self {
            seed,
            random: Pcg32::seed_from_u64(seed),
            births: BTreeMap::new(),
            usage: OutputUsage::default(),
        }
    }

    /// Starts its random stream again, and gives it as it was.
    pub fn rewind_random(&mut self) -> Pcg32 {
        std::mem::replace(&mut self.random, Pcg32::seed_from_u64(self.seed))
    }

    /// The seed of the next child of this sort. Children of other sorts do not affect it.
    pub fn next_child_seed(&mut self, sort: u64) -> u64 {
        let ordinal = self.births.entry(sort).or_default();
        *ordinal = ordinal.wrapping_add(1);
        derive_seed(self.seed ^ sort, &ordinal.to_le_bytes())
    }

    /// Takes back the latest child of this sort, whose spawn failed.
    pub fn forget_child(&mut self, sort: u64) {
        match self.births.get_mut(&sort) {
            Some(ordinal) if *ordinal > 1 => *ordinal -= 1,
            _ => drop(self.births.remove(&sort)),
        }
    }

    #[inline]
    pub fn usage(&mut self, tick: u64) -> &mut OutputUsage {
        if self.usage.tick != tick {
            self.usage = OutputUsage { tick, ..OutputUsage::default() };
        }
        &mut self.usage
    }
}

impl Owners {
    pub fn new(seed: u64) -> Self {
        Self {
            current: Owner::Host,
            host: OwnerState::new(seed),
            others: FxHashMap::default(),
            departed: OwnerState::new(seed),
        }
    }

    pub fn host_seed(&self) -> u64 {
        self.host.seed
    }

    pub fn open(&mut self, owner: Owner, seed: u64) {
        self.others.insert(owner, OwnerState::new(seed));
    }

    /// The state of every owner, the host's first.
    pub fn sorted(&self) -> Vec<(Owner, OwnerState)> {
        let others = self.others.iter().map(|(&owner, state)| (owner, state.clone()));
        let mut all: Vec<_> = others.chain([(Owner::Host, self.host.clone())]).collect();
        all.sort_by_key(|&(owner, _)| owner);
        all
    }

    /// A digest of each owner's random stream, in no particular order.
    pub fn streams(&self) -> impl Iterator<Item = (Owner, u64)> {
        let all = self.others.iter().chain([(&Owner::Host, &self.host)]);
        all.map(|(&owner, state)| (owner, state.random.clone().next_u64()))
    }

    pub fn restore(&mut self, saved: &[(Owner, OwnerState)]) {
        for (owner, state) in saved {
            match owner {
                Owner::Host => self.host = state.clone(),
                _ => drop(self.others.insert(*owner, state.clone())),
            }
        }
    }

    pub fn restore_random_streams(&mut self, saved: &[(Owner, OwnerState)]) {
        for (owner, saved) in saved {
            let state = self.get_mut(*owner);
            state.into_iter().for_each(|state| state.random = saved.random.clone());
        }
    }

    pub fn get_mut(&mut self, owner: Owner) -> Option<&mut OwnerState> {
        match owner {
            Owner::Host => Some(&mut self.host),
            _ => self.others.get_mut(&owner),
        }
    }

    pub fn is_open(&self, owner: Owner) -> bool {
        self.others.contains_key(&owner)
    }

    pub fn close(&mut self, owner: Owner) {
        if let Some(state) = self.others.remove(&owner) {
            self.departed = state;
        }
    }

    #[inline]
    pub fn current_mut(&mut self) -> &mut OwnerState {
        match self.current {
            Owner::Host => &mut self.host,
            owner => self.others.get_mut(&owner).unwrap_or(&mut self.departed),
        }
    }
}
