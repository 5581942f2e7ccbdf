//! The two built-in sources of files.

use std::fs;
use std::io::ErrorKind;

use script_host::{Assets, DirAssets, MemoryAssets};

const FILES: [(&str, &str); 4] =
    [("a/b/c.lua", "c"), ("a/b/d.lua", "d"), ("a/b.lua", "0123456789"), ("ab.lua", "")];

fn check(assets: &dyn Assets) {
    let list = |dir| {
        let mut names = assets.list(dir).unwrap();
        names.sort();
        names
    };
    assert_eq!(list(""), ["a", "ab.lua"]);
    assert_eq!(list("a"), ["b", "b.lua"]);
    assert_eq!(assets.read("a/b.lua", usize::MAX).unwrap(), b"0123456789");
    assert_eq!(assets.read("a/b.lua", 3).unwrap(), b"0123");
    let failure = |path| assets.read(path, 99).unwrap_err().kind();
    assert_eq!(failure("a/b"), ErrorKind::IsADirectory);
    assert_eq!(failure("a/z.lua"), ErrorKind::NotFound);
    assert_eq!(failure("ab.lua/z"), ErrorKind::NotFound);
}

#[test]
fn a_folder_and_a_map_answer_alike() {
    let dir = tempfile::tempdir().unwrap();
    fs::create_dir_all(dir.path().join("a/b")).unwrap();
    for (path, text) in FILES {
        fs::write(dir.path().join(path), text).unwrap();
    }
    check(&DirAssets::new(dir.path()));
    check(&MemoryAssets::from_iter(FILES));
}

#[test]
fn clones_of_a_map_share_their_files_under_any_spelling() {
    let assets = MemoryAssets::new();
    assets.clone().insert(r".\a\b.lua", b"x");
    assert_eq!(assets.read("a/b.lua", 9).unwrap(), b"x");
    assert!(assets.clone().remove("a//b.lua"));
    assert!(!assets.remove("a/b.lua"));
}

#[cfg(unix)]
#[test]
fn links_are_followed_only_inside_the_root() {
    use std::os::unix::fs::symlink;

    let dir = tempfile::tempdir().unwrap();
    let at = |path| dir.path().join(path);
    fs::create_dir(at("root")).unwrap();
    fs::write(at("root/in.lua"), "in").unwrap();
    fs::write(at("root.lua"), "out").unwrap();
    symlink("in.lua", at("root/near.lua")).unwrap();
    symlink("../root.lua", at("root/far.lua")).unwrap();
    symlink("..", at("root/up")).unwrap();
    symlink("root", at("linked_root")).unwrap();

    let assets = DirAssets::new(at("linked_root"));
    assert_eq!(assets.read("near.lua", 9).unwrap(), b"in");
    for path in ["far.lua", "up/root.lua", "../root.lua"] {
        assert_eq!(assets.read(path, 9).unwrap_err().kind(), ErrorKind::PermissionDenied);
    }
    assert_eq!(assets.list("up").unwrap_err().kind(), ErrorKind::PermissionDenied);
}

#[cfg(unix)]
#[test]
fn a_pipe_is_refused_without_waiting_for_a_writer() {
    let dir = tempfile::tempdir().unwrap();
    let made = std::process::Command::new("mkfifo").arg(dir.path().join("a.lua")).status();
    assert!(made.unwrap().success());
    let assets = DirAssets::new(dir.path());
    let (sender, receiver) = std::sync::mpsc::channel();
    std::thread::spawn(move || sender.send(assets.read("a.lua", 9)));
    let result = receiver.recv_timeout(std::time::Duration::from_secs(30)).unwrap();
    assert!(result.unwrap_err().to_string().contains("not a regular file"));
}
