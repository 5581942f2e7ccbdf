//! The watcher follows a file's path, whatever happens to the folders and links on the way.

use std::fs;
use std::path::{Path, PathBuf};
use std::time::Duration;

use script_host::{EntityId, ScriptHost, Spawn};
use tempfile::TempDir;

use crate::support::write_files;

/// A host whose asset root is `game` in a temporary folder, with one enemy that runs `foes/a.lua`.
struct Watched {
    folder: TempDir,
    host: ScriptHost,
    id: EntityId,
}

fn write(root: &Path, path: &str, speed: u8) {
    write_files(root, &[(path, &format!("function update(e) e.vx = {speed} end"))]);
}

impl Watched {
    fn new(set_up: impl FnOnce(&Path)) -> Self {
        let folder = TempDir::new().unwrap();
        let root = folder.path().join("game");
        set_up(&root);
        let mut host = ScriptHost::builder().asset_dir(root).hot_reload(true).build().unwrap();
        let id = host.spawn(Spawn::script("foes/a.lua")).unwrap();
        Self { folder, host, id }
    }

    fn root(&self) -> PathBuf {
        self.folder.path().join("game")
    }

    /// Ticks until the enemy has this speed, and runs `meanwhile` before each tick.
    #[track_caller]
    fn expect_during(&mut self, speed: u8, mut meanwhile: impl FnMut()) {
        let is_seen = (0..6000).any(|_| {
            meanwhile();
            std::thread::sleep(Duration::from_millis(5));
            self.host.tick(0.01);
            self.host.state(self.id).unwrap().velocity.x == f32::from(speed)
        });
        assert!(is_seen, "the edit to {speed} was missed");
    }

    #[track_caller]
    fn edit(&mut self, path: &str, speed: u8) {
        write(&self.root(), path, speed);
        self.expect_during(speed, || ());
    }
}

#[test]
fn an_edit_is_seen_while_other_files_are_written_without_a_pause() {
    let mut game = Watched::new(|root| {
        write(root, "foes/a.lua", 1);
        write(root, "foes/in_use.lua", 1);
    });
    game.host.spawn(Spawn::script("foes/in_use.lua")).unwrap();
    let root = game.root();
    write(&root, "foes/a.lua", 2);
    game.expect_during(2, || {
        write(&root, "foes/log.txt", 1);
        write(&root, "foes/in_use.lua", 1);
    });
}

#[test]
fn edits_are_seen_after_a_folder_or_the_root_is_made_again() {
    let mut game = Watched::new(|root| write(root, "foes/a.lua", 1));
    for (folder, speed) in [(game.root().join("foes"), 2), (game.root(), 4)] {
        fs::remove_dir_all(folder).unwrap();
        game.edit("foes/a.lua", speed);
        game.edit("foes/a.lua", speed + 1);
    }
}

#[cfg(unix)]
#[test]
fn edits_are_seen_through_links_and_when_one_is_re_pointed() {
    use std::os::unix::fs::symlink;

    for (link, first, second) in
        [("foes/a.lua", "../one/a.lua", "../two/a.lua"), ("foes", "one", "two")]
    {
        let mut game = Watched::new(|root| {
            write(root, "one/a.lua", 1);
            write(root, "two/a.lua", 3);
            fs::create_dir_all(root.join(link).parent().unwrap()).unwrap();
            symlink(first, root.join(link)).unwrap();
        });
        game.edit("one/a.lua", 2);
        fs::remove_file(game.root().join(link)).unwrap();
        symlink(second, game.root().join(link)).unwrap();
        game.expect_during(3, || ());
        game.edit("two/a.lua", 4);
    }
}
