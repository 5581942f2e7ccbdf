//! Runs the Rust samples in the README and the manual.
//!
//! Every page must be listed here:
//!
//! ```
//! let listed = std::fs::read_to_string("src/doctests.rs")?;
//! for page in std::fs::read_dir("docs")? {
//!     let name = page?.file_name().to_string_lossy().into_owned();
//!     let is_listed = listed.contains(&format!("\"docs/{name}\""));
//!     assert!(is_listed || !name.ends_with(".md"), "add docs/{name} to src/doctests.rs");
//! }
//! # Ok::<(), std::io::Error>(())
//! ```

macro_rules! pages {
    ($($name:ident: $path:literal,)*) => {$(
        #[doc = include_str!(concat!("../", $path))]
        mod $name {}
    )*};
}

pages! {
    readme: "README.md",
    architecture: "docs/architecture.md",
    bullets: "docs/bullets.md",
    bullets_in_a_game: "docs/bullets-in-a-game.md",
    cli: "docs/cli.md",
    components: "docs/components.md",
    embedding: "docs/embedding.md",
    levels: "docs/levels.md",
    mods: "docs/mods.md",
    patterns: "docs/patterns.md",
    replication: "docs/replication.md",
    rollback: "docs/rollback.md",
    sandbox: "docs/sandbox.md",
    saves: "docs/saves.md",
    scripting: "docs/scripting.md",
    stages: "docs/stages.md",
    checking: "docs/checking.md",
    testing: "docs/testing.md",
    reference: "docs/reference.md",
    performance: "docs/performance.md",
    tasks: "docs/tasks.md",
    tutorial: "docs/tutorial.md",
}
