//! A mod's version, and the versions that it needs of others.

use semver::{Version, VersionReq};

use super::Manifest;
use super::changes::Ignored;
use crate::content::assets::Cursor;
use crate::{FileError, Name};

/// One item of a manifest's `dependencies`, such as `base` or `base >= 1.2`.
pub(crate) struct Dependency {
    pub namespace: Name,
    versions: Option<VersionReq>,
}

/// The manifest's `info.version`. `1.2` means `1.2.0`.
pub(super) fn read(root: Cursor<'_>, ignored: Ignored<'_>) -> Option<Version> {
    let at = root.get("info")?.get("version")?;
    let version = at.value().as_str().and_then(|text| {
        ["", ".0", ".0.0"].iter().find_map(|zeros| Version::parse(&format!("{text}{zeros}")).ok())
    });
    if version.is_none() {
        ignored(at, r#"a version in quotes, such as "1.2.0""#);
    }
    version
}

impl Dependency {
    pub(super) fn read(at: Cursor<'_>) -> Result<Self, FileError> {
        let text = at.str()?;
        let end = text.find(|c: char| c.is_whitespace() || "<>=^~".contains(c));
        let (namespace, rest) = text.split_at(end.filter(|&end| end > 0).unwrap_or(text.len()));
        let versions = (!rest.is_empty()).then(|| VersionReq::parse(rest)).transpose();
        let versions = versions.map_err(|why| {
            at.expected(format_args!(
                r#"a namespace, or one with versions as in "base >= 1.2" ({why})"#
            ))
        })?;
        Ok(Self { namespace: namespace.into(), versions })
    }

    /// Why `found`, the mod with its namespace, does not meet it.
    pub(super) fn unmet_by(&self, found: &Manifest) -> Option<String> {
        let versions = self.versions.as_ref()?;
        let has = match &found.version {
            Some(version) if versions.matches(version) => return None,
            Some(version) => format!("has version {version}"),
            None => "has no valid \"info.version\"".into(),
        };
        Some(format!("it needs {} {versions}, but {} {has}", self.namespace, found.path()))
    }
}
