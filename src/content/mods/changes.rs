//! The keys of a manifest that change other files: `overrides`, `mixintos` and `patches`.

use super::reference;
use crate::content::assets::{Cursor, KeyStep};
use crate::types::name::is_identifier;

/// A way in which a mod changes a file.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum Change {
    Override,
    Mixinto,
    Patch,
}

/// One change that a manifest asks for, as it is written.
pub(super) struct Request {
    pub change: Change,
    pub target: String,
    pub file: String,
    /// Its place among the target's files, if they are a list.
    index: Option<usize>,
}

/// Hears of a value that is ignored, and of what it should have been.
pub(super) type Ignored<'a> = &'a mut dyn FnMut(Cursor<'_>, &str);

impl Change {
    pub const ALL: [Self; 3] = [Self::Override, Self::Mixinto, Self::Patch];

    pub fn key(self) -> &'static str {
        ["overrides", "mixintos", "patches"][self as usize]
    }

    fn shape(self) -> &'static str {
        match self {
            Self::Override => r#""file(path)" or an alias"#,
            Self::Mixinto => r#""file(path)", an alias, or a list of those"#,
            Self::Patch => r#""file(path)", or a list of those"#,
        }
    }
}

impl Request {
    /// A value of another shape is ignored, since a game may have its own key of the same name.
    pub fn read_all(root: Cursor<'_>, ignored: Ignored<'_>) -> Vec<Self> {
        let mut requests = Vec::new();
        for change in Change::ALL {
            let Some(section) = root.get(change.key()) else { continue };
            if !section.value().is_object() {
                ignored(section, r#"an object such as {"target": "file(path)"}"#);
                continue;
            }
            for (target, at) in section.fields().into_iter().flatten() {
                let files: Vec<_> = match at.value().is_array() && change != Change::Override {
                    true => at.items().into_iter().flatten().zip((0..).map(Some)).collect(),
                    false => vec![(at, None)],
                };
                for (at, index) in files {
                    match at.value().as_str().filter(|text| is_reference(text)) {
                        Some(file) => requests.push(Self {
                            change,
                            target: target.into(),
                            file: file.into(),
                            index,
                        }),
                        None => ignored(at, change.shape()),
                    }
                }
            }
        }
        // `serde_json/preserve_order` must not change the order.
        requests.sort_by(|a, b| (a.change as u8, &a.target).cmp(&(b.change as u8, &b.target)));
        requests
    }

    /// Where it is in its manifest.
    pub fn key_path(&self) -> Vec<KeyStep<'_>> {
        let keys = [KeyStep::Key(self.change.key()), KeyStep::Key(&self.target)];
        keys.into_iter().chain(self.index.map(KeyStep::Index)).collect()
    }
}

/// Whether a text is a `file(...)` or a `namespace:name`.
fn is_reference(text: &str) -> bool {
    reference::argument(text).is_some()
        || text.split_once(':').is_some_and(|(namespace, _)| is_identifier(namespace))
}
