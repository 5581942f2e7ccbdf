//! The builder's settings, to and from a recording.

use super::format::{Function, Settings};
use crate::scripting::api::{Extension, ExtensionKind};
use crate::scripting::runtime::Config;
use crate::state::save::SavedSpawn;
use crate::types::limits::{Limits, NESTING_CEILING};
use crate::{ParamType, Signature, Spawn};

const PARAM_TYPES: [ParamType; 7] = {
    use ParamType::*;
    [Boolean, Integer, Number, String, Entity, Point, Any]
};

/// The limits that are recorded. That on wall time is not, since it depends on the machine.
macro_rules! recorded_limits {
    ($($field:ident $(.$part:ident)?),*) => {
        fn limits_of(limits: &Limits) -> Vec<(String, u64)> {
            vec![$((concat!(stringify!($field) $(, ".", stringify!($part))?).into(), limits.$field$(.$part)? as u64)),*]
        }

        /// Sets the limits that were recorded.
        pub(crate) fn apply_limits(recorded: &[(String, u64)], limits: &mut Limits) {
            for (name, value) in recorded {
                match name.as_str() {
                    $(concat!(stringify!($field) $(, ".", stringify!($part))?) => limits.$field$(.$part)? = *value as _,)*
                    _ => {}
                }
            }
            limits.nesting = limits.nesting.min(NESTING_CEILING);
        }
    };
}

recorded_limits!(
    instructions,
    tick_instructions,
    memory,
    group_memory,
    total_memory,
    outputs,
    payload,
    tasks,
    entities,
    vms,
    events,
    lua_file_size,
    json_file_size,
    nesting,
    bullets.live,
    bullets.births,
    bullets.work,
    bullets.depth,
    bullets.program_bytes
);

pub(super) fn of(config: &Config) -> Settings {
    let kinds = config
        .kinds
        .iter()
        .map(|(name, kind)| (name.to_string(), SavedSpawn::of(&Spawn((**kind).clone()))));
    let mut kinds: Vec<_> = kinds.collect();
    kinds.sort_by(|(a, _), (b, _)| a.cmp(b));
    let others = [
        ("native_bullets", config.native_bullets.into()),
        ("bullet_rate", config.bullet_rate.into()),
        ("despawn_on_fault", config.despawns_on_fault.into()),
    ];
    Settings {
        seed: config.seed,
        integrate: config.integrate,
        lenient_saves: config.lenient_saves,
        mods_dir: config.mods_dir.to_string(),
        mod_order: config.mod_selection.order.iter().map(ToString::to_string).collect(),
        disabled_mods: config.mod_selection.disabled.iter().map(ToString::to_string).collect(),
        numbers: [
            limits_of(&config.limits),
            others.map(|(name, value)| (name.into(), value)).into(),
        ]
        .concat(),
        shared: config.settings.to_vec(),
        kinds,
        functions: config.extensions.iter().map(Function::of).collect(),
    }
}

impl Settings {
    pub fn number(&self, name: &str) -> Option<u64> {
        self.numbers.iter().find(|(known, _)| known == name).map(|&(_, value)| value)
    }
}

impl Function {
    fn of(Extension { signature, kind }: &Extension) -> Self {
        let place = |kind| PARAM_TYPES.iter().take_while(|&&other| other != kind).count() as u8;
        let params = signature
            .params
            .iter()
            .map(|param| (param.name.clone(), place(param.kind), param.optional));
        Self {
            name: signature.name.to_string(),
            is_query: *kind == ExtensionKind::Query,
            params: params.collect(),
        }
    }

    pub fn into_extension(self) -> Extension {
        let add = |signature: Signature, (name, place, is_optional): (String, u8, bool)| {
            let kind = PARAM_TYPES.get(usize::from(place)).copied().unwrap_or(ParamType::Any);
            if is_optional { signature.optional(name, kind) } else { signature.param(name, kind) }
        };
        Extension {
            signature: self.params.into_iter().fold(Signature::new(self.name), add),
            kind: if self.is_query { ExtensionKind::Query } else { ExtensionKind::Action },
        }
    }
}
