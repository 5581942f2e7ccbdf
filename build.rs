//! Copies the README and the manual for rustdoc, with links that work there.

use std::fmt::Write;
use std::path::{Path, PathBuf};
use std::{env, fs, io};

fn main() -> io::Result<()> {
    println!("cargo::rerun-if-changed=README.md\ncargo::rerun-if-changed=docs");
    let out = PathBuf::from(env::var_os("OUT_DIR").ok_or(io::ErrorKind::NotFound)?);
    fs::write(out.join("README.md"), relink(&fs::read_to_string("README.md")?, ""))?;

    let mut pages: Vec<PathBuf> =
        fs::read_dir("docs")?.map(|entry| Ok(entry?.path())).collect::<io::Result<_>>()?;
    pages.sort();
    let mut modules = String::new();
    for page in pages.iter().filter(|page| page.extension().is_some_and(|it| it == "md")) {
        let name = module_of(page);
        fs::write(out.join(format!("{name}.md")), relink(&fs::read_to_string(page)?, "docs/"))?;
        _ = writeln!(modules, "#[doc = include_str!(\"{name}.md\")] pub mod {name} {{}}");
    }
    fs::write(out.join("manual.rs"), modules)
}

fn module_of(page: &Path) -> String {
    page.file_stem().unwrap_or_default().to_string_lossy().replace('-', "_")
}

/// Rewrites the links of a page in `folder`. Rustdoc cannot show a picture from the package, so each becomes a link.
fn relink(page: &str, folder: &str) -> String {
    let page = page.replace("\n![", "\n[");
    let mut parts = page.split("](");
    let mut text = parts.next().unwrap_or_default().to_owned();
    for part in parts {
        let (target, rest) = part.split_at(part.find(')').unwrap_or(0));
        _ = write!(text, "]({}{rest}", new_target(target, folder));
    }
    text
}

fn new_target(target: &str, folder: &str) -> String {
    if target.starts_with("http") {
        return target.into();
    }
    let (path, anchor) = target.split_at(target.find('#').unwrap_or(target.len()));
    // Rustdoc's own pages have this id.
    let anchor = if anchor == "#settings" { "#settings-1" } else { anchor };
    let from_root =
        path.strip_prefix("../").map_or_else(|| format!("{folder}{path}"), String::from);
    match from_root {
        _ if path.is_empty() => anchor.into(),
        page if page.starts_with("docs/") && page.ends_with(".md") => {
            format!("crate::manual::{}{anchor}", module_of(page.as_ref()))
        }
        file if file.starts_with("crates/") => "https://docs.rs/bevy-script-host".into(),
        file => {
            format!("https://docs.rs/crate/script-host/{}/source/{file}", env!("CARGO_PKG_VERSION"))
        }
    }
}
