//! Cheaply cloned strings.

use std::borrow::Borrow;
use std::fmt;
use std::ops::Deref;
use std::sync::Arc;

use rustc_hash::FxHashSet;
use serde::{Deserialize, Serialize};

/// The name of a sound, sprite, kind or file. It derefs to `str`, and cloning it never allocates.
#[derive(Clone, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
#[serde(transparent)]
pub struct Name(Arc<str>);

impl Name {
    /// The name as a string slice, for `match`.
    pub fn as_str(&self) -> &str {
        &self.0
    }
}

impl Deref for Name {
    type Target = str;

    fn deref(&self) -> &str {
        &self.0
    }
}

impl AsRef<str> for Name {
    fn as_ref(&self) -> &str {
        self
    }
}

impl Borrow<str> for Name {
    fn borrow(&self) -> &str {
        self
    }
}

impl From<&str> for Name {
    fn from(text: &str) -> Self {
        Self(text.into())
    }
}

impl From<String> for Name {
    fn from(text: String) -> Self {
        Self(text.into())
    }
}

impl From<&String> for Name {
    fn from(text: &String) -> Self {
        text.as_str().into()
    }
}

impl From<&Name> for Name {
    fn from(name: &Name) -> Self {
        name.clone()
    }
}

impl PartialEq<str> for Name {
    fn eq(&self, other: &str) -> bool {
        self.as_str() == other
    }
}

impl PartialEq<&str> for Name {
    fn eq(&self, other: &&str) -> bool {
        self.as_str() == *other
    }
}

impl fmt::Debug for Name {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.0.fmt(f)
    }
}

impl fmt::Display for Name {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.pad(self)
    }
}

/// Whether Lua allows `text` as the name of a variable.
pub(crate) fn is_identifier(text: &str) -> bool {
    const KEYWORDS: &str = "and break do else elseif end false for function goto if in local \
                            nil not or repeat return then true until while";
    text.bytes().all(|byte| byte.is_ascii_alphanumeric() || byte == b'_')
        && text.bytes().next().is_some_and(|byte| !byte.is_ascii_digit())
        && !KEYWORDS.split(' ').any(|keyword| keyword == text)
}

/// Shares the names that scripts repeat. Bounded, since a script can invent names without end.
#[derive(Default)]
pub(crate) struct Interner(FxHashSet<Name>);

impl Interner {
    const MAX_NAMES: usize = 4096;
    const MAX_LEN: usize = 256;

    pub fn intern(&mut self, text: &str) -> Name {
        if let Some(name) = self.0.get(text) {
            return name.clone();
        }
        let name = Name::from(text);
        if text.len() <= Self::MAX_LEN {
            // Starting over lets the names in real use win their places back.
            if self.0.len() == Self::MAX_NAMES {
                self.0.clear();
            }
            self.0.insert(name.clone());
        }
        name
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn repeated_names_share_storage_and_invented_ones_stay_bounded() {
        let mut names = Interner::default();
        for n in 0..10_000 {
            names.intern(&n.to_string());
        }
        assert!(names.0.len() <= Interner::MAX_NAMES);
        assert!(Arc::ptr_eq(&names.intern("roar").0, &names.intern("roar").0));
    }
}
