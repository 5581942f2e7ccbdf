//! Normalises paths relative to the asset root.

use crate::{FileError, Name};

/// `path` with `/` between its parts and no `.`, `..` or empty part. The root itself is `""`.
pub(crate) fn clean_path(path: &str) -> Result<Name, FileError> {
    const ABSOLUTE: &str = "the path is absolute; write it from the asset root";
    let refuse = |why| Err(FileError::new(path.replace('\0', "\\0"), why));
    if path.contains('\0') {
        return refuse("the path has a NUL character in it");
    }
    if path.starts_with(['/', '\\']) {
        return refuse(ABSOLUTE);
    }
    let mut parts = Vec::new();
    for part in path.split(['/', '\\']) {
        match part {
            "" | "." => {}
            ".." => {
                if parts.pop().is_none() {
                    return refuse("the path leads outside the asset root");
                }
            }
            _ if parts.is_empty() && starts_with_drive(part) => return refuse(ABSOLUTE),
            _ => parts.push(part),
        }
    }
    Ok(parts.join("/").into())
}

fn starts_with_drive(part: &str) -> bool {
    matches!(part.as_bytes(), [letter, b':', ..] if letter.is_ascii_alphabetic())
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn every_spelling_of_a_path_cleans_to_one() {
        for path in ["a/b.lua", r"a\b.lua", "./a//b.lua", "a/c/../b.lua", "c/../a/./b.lua/"] {
            assert_eq!(clean_path(path).unwrap(), "a/b.lua", "{path}");
        }
    }

    #[test]
    fn paths_that_leave_the_root_are_refused() {
        for (path, cause) in [
            ("../a", "outside"),
            (r"a\..\..\b", "outside"),
            ("/a", "absolute"),
            (r"\\server\a", "absolute"),
            (r"C:\a", "absolute"),
            ("a/../c:b", "absolute"),
            ("a\0b", "NUL"),
        ] {
            assert!(clean_path(path).unwrap_err().message.contains(cause), "{path}");
        }
    }
}
