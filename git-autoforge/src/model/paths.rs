//! Choosing among a change's files by glob, and naming many of them briefly.

use std::collections::{BTreeSet, HashSet};
use std::fmt;
use std::str::FromStr;

use globset::{Glob, GlobMatcher};

use super::text::{shell_word, some_of};
use super::{Error, Result};

/// A glob from the command line. As with git's pathspecs, it starts at the top of the repository,
/// `*` also matches `/`, and a folder stands for all that is in it.
#[derive(Clone, Debug)]
pub struct PathGlob {
    text: String,
    matcher: GlobMatcher,
}

impl FromStr for PathGlob {
    type Err = String;

    fn from_str(text: &str) -> Result<Self, String> {
        let text = text.trim_start_matches("./").trim_matches('/');
        if text.is_empty() {
            return Err("a glob is empty".into());
        }
        let matcher = Glob::new(text).map_err(|cause| cause.to_string())?.compile_matcher();
        Ok(Self { text: text.into(), matcher })
    }
}

impl PathGlob {
    /// A name such as `[id].tsx` is a glob too, and also matches itself.
    pub fn is_match(&self, path: &str) -> bool {
        let folders = folders_of(path).map(|folder| folder.trim_end_matches('/'));
        folders.chain([path]).any(|it| it == self.text || self.matcher.is_match(it))
    }
}

impl fmt::Display for PathGlob {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.pad(&self.text)
    }
}

/// A glob that matches nothing is a slip, which would leave out the files that it was meant for.
pub fn check_each_matches(globs: &[PathGlob], paths: &[String], flag: &str) -> Result<()> {
    match globs.iter().find(|glob| !paths.iter().any(|path| glob.is_match(path))) {
        None => Ok(()),
        Some(glob) => Err(Error::usage(format!(
            "{flag}: {} matches no file of the change, which has {}",
            shell_word(&glob.to_string()),
            some_of(paths)
        ))
        .with_next("give paths from the top of the repository")),
    }
}

/// The folders that a path is in, outermost first, each with its closing slash.
pub fn folders_of(path: &str) -> impl Iterator<Item = &str> {
    path.match_indices('/').map(|(slash, _)| &path[..=slash])
}

/// `paths`, with a folder in place of its files wherever it has several and none of `others`.
pub fn in_folders<'a>(
    paths: &'a [String],
    others: impl IntoIterator<Item = &'a String>,
) -> Vec<&'a str> {
    let shared: HashSet<_> = others.into_iter().flat_map(|path| folders_of(path)).collect();
    let mut seen = HashSet::new();
    let all = paths.iter().flat_map(|path| folders_of(path));
    let own: HashSet<_> = all.filter(|it| !seen.insert(*it) && !shared.contains(it)).collect();
    let name = |path: &'a String| folders_of(path).find(|it| own.contains(it)).unwrap_or(path);
    paths.iter().map(name).collect::<BTreeSet<_>>().into_iter().collect()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn globs_match_as_pathspecs_do() {
        let paths = ["cart.py", "export/cart.py", "export/a/b.md", "app/[id].tsx", "exports.md"];
        for (glob, expected) in [
            ("cart.py", "cart.py"),
            ("./export/", "export/cart.py export/a/b.md"),
            ("export", "export/cart.py export/a/b.md"),
            ("*.md", "export/a/b.md exports.md"),
            ("**/cart.py", "cart.py export/cart.py"),
            ("app/[id].tsx", "app/[id].tsx"),
        ] {
            let glob: PathGlob = glob.parse().unwrap();
            let matched: Vec<_> = paths.into_iter().filter(|path| glob.is_match(path)).collect();
            assert_eq!(matched.join(" "), expected, "{glob}");
        }
        assert!(["", "/", "a{"].iter().all(|glob| glob.parse::<PathGlob>().is_err()));
    }

    #[test]
    fn a_folder_is_named_only_if_no_other_file_is_in_it() {
        let paths = ["a/b/1", "a/b/2", "a/3", "c/4", "5"].map(String::from);
        assert_eq!(in_folders(&paths, []), ["5", "a/", "c/4"]);
        assert_eq!(in_folders(&paths, [&"a/6".to_owned()]), ["5", "a/3", "a/b/", "c/4"]);
    }
}
