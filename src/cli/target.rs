//! Tells from its name what a target is.

/// The folder of the kind files.
const KINDS: &str = "scripts/enemies/";

/// The host's own limit for a Lua file.
pub const MAX_LUA_LEN: usize = 1 << 20;

/// Something to play.
pub enum Target {
    /// The path of a Lua file.
    Script(String),
    /// The path of a stage script.
    Stage(String),
    /// The path of a level frame.
    Level(String),
    /// The name of an enemy kind.
    Kind(String),
    /// The path of a BulletML file, or of a bullet's kind.
    Bullet(String),
}

impl Target {
    /// Reads no file: the host reports one that is missing or malformed.
    pub fn named(name: &str) -> Self {
        let lower = name.to_ascii_lowercase();
        if lower.ends_with(".stage.lua") {
            Self::Stage(name.into())
        } else if lower.ends_with(".lua") {
            Self::Script(name.into())
        } else if lower.ends_with(".wgf.json") {
            Self::Level(name.into())
        } else if lower.ends_with(".xml") || (lower.ends_with(".json") && is_in_bullets(name)) {
            Self::Bullet(name.into())
        } else if lower.ends_with(".json") {
            kind_in(name).map_or_else(|| Self::Level(name.into()), Self::Kind)
        } else {
            Self::Kind(name.into())
        }
    }
}

fn is_in_bullets(path: &str) -> bool {
    cleaned(path).is_some_and(|path| path.starts_with("scripts/bullets/"))
}

/// The kind that the file at `path` defines, however the path is spelt.
fn kind_in(path: &str) -> Option<String> {
    Some(cleaned(path)?.strip_prefix(KINDS)?.strip_suffix(".json")?.to_owned())
}

/// A path as the host spells it, unless it leaves the asset root.
pub fn cleaned(path: &str) -> Option<String> {
    if path.starts_with(['/', '\\']) || std::path::Path::new(path).is_absolute() {
        return None;
    }
    let mut parts = Vec::new();
    for part in path.split(['/', '\\']) {
        match part {
            "" | "." => {}
            ".." => drop(parts.pop()?),
            _ => parts.push(part),
        }
    }
    Some(parts.join("/"))
}

/// Whether a search of folders skips a file or folder of this name, as the host's search for mods does.
pub fn is_hidden(name: &str) -> bool {
    name.starts_with('.') || name == "__MACOSX"
}
