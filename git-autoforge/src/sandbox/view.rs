//! What a sandboxed command sees of the file system: nothing but the paths that have a rule.

use std::collections::BTreeMap;
use std::fs;
use std::path::{Component, Path, PathBuf};

use super::user_folder;

/// Linux gives up on a path after this many symbolic links.
const MAX_LINKS: usize = 40;

/// What a command finds at a path and below it, unless a deeper path has a rule of its own.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Access {
    Read,
    Write,
    /// An empty, read-only file or folder.
    Hidden,
    /// A folder that starts empty and is thrown away afterwards.
    Private,
    /// A folder that Autoforge keeps between runs at this other path.
    Kept(PathBuf),
    /// A file with this text instead of its own.
    Text(String),
    /// A symbolic link with this target.
    Link(PathBuf),
}

impl Access {
    /// Whether the command sees the user's own files.
    pub(super) fn is_real(&self) -> bool {
        matches!(self, Self::Read | Self::Write)
    }
}

/// The rules by their real paths, which sort each folder before its content, as mounts must be.
#[derive(Clone, Debug, Default)]
pub struct View(BTreeMap<PathBuf, Access>);

impl View {
    /// Sets the rule for what `path` leads to, and shows the symbolic links on the way there.
    pub fn set(&mut self, path: impl AsRef<Path>, access: Access) {
        let path = path.as_ref();
        let may_be_missing = matches!(access, Access::Private | Access::Kept(_));
        if !path.is_absolute() || !(may_be_missing || path.exists()) {
            return;
        }
        let (real, links) = resolve(path);
        // Config may name `/dev/null` as a file, and a service's home folder may be `/`.
        if real.parent().is_some() && !real.starts_with("/proc") && real != Path::new("/dev/null") {
            self.0.extend(links.into_iter().map(|(link, target)| (link, Access::Link(target))));
            self.0.insert(real, access);
        }
    }

    /// Shows the entries of `folder` whose names match one of the globs. The folder itself keeps
    /// its rule, so a program can add to a private one.
    pub fn show_entries(&mut self, folder: &Path, globs: &[&str]) {
        let globs = globs.iter().filter_map(|glob| globset::Glob::new(glob).ok());
        let globs: Vec<_> = globs.map(|glob| glob.compile_matcher()).collect();
        for entry in entries(folder) {
            if globs.iter().any(|glob| glob.is_match(entry.file_name().unwrap_or_default())) {
                self.set(entry, Access::Read);
            }
        }
    }

    pub(super) fn rules(&self) -> impl Iterator<Item = (&PathBuf, &Access)> {
        self.0.iter()
    }

    /// The nearest rule at or above a real path.
    pub(super) fn rule_for(&self, real: &Path) -> Option<(&PathBuf, &Access)> {
        real.ancestors().find_map(|above| self.0.get_key_value(above))
    }

    /// Whether the command sees the user's own file at `path`.
    pub(super) fn shows(&self, path: &Path) -> bool {
        self.rule_for(&resolve(path).0).is_some_and(|(_, access)| access.is_real())
    }

    /// Whether `folder` is or holds a private or hidden one, such as the home folder or a checkout.
    pub(super) fn guards_something_in(&self, folder: &Path) -> bool {
        let real = resolve(folder).0;
        let mut inside = self.0.range(real.clone()..).take_while(|rule| rule.0.starts_with(&real));
        inside.any(|(_, access)| matches!(access, Access::Private | Access::Hidden))
    }
}

/// The real path of an absolute one, which need not exist, and each link on the way with its target.
pub(super) fn resolve(path: &Path) -> (PathBuf, Vec<(PathBuf, PathBuf)>) {
    fn follow(real: &mut PathBuf, path: &Path, links: &mut Vec<(PathBuf, PathBuf)>) {
        for component in path.components() {
            match component {
                Component::CurDir => {}
                Component::ParentDir => drop(real.pop()),
                _ => real.push(component),
            }
            if let Some(target) = fs::read_link(&real).ok().filter(|_| links.len() < MAX_LINKS) {
                links.push((real.clone(), target.clone()));
                real.pop();
                follow(real, &target, links);
            }
        }
    }
    let (mut real, mut links) = (PathBuf::new(), Vec::new());
    follow(&mut real, path, &mut links);
    (real, links)
}

pub(super) fn entries(folder: &Path) -> impl Iterator<Item = PathBuf> + use<> {
    fs::read_dir(folder).into_iter().flatten().flatten().map(|entry| entry.path())
}

/// The paths that the places of a table stand for, which are separated by spaces. `a/b` is in the
/// home folder, `$NAME` is what that variable names, and `$NAME:a/b:c` is `c` in that or in `~/a/b`.
pub(super) fn places(table: &str) -> impl Iterator<Item = PathBuf> {
    table.split_whitespace().filter_map(|place| {
        let Some(named) = place.strip_prefix('$') else { return Some(super::home().join(place)) };
        let mut parts = named.split(':');
        let (variable, default) = (parts.next()?, parts.next());
        let mut path = match default {
            Some(default) => user_folder(variable, default),
            None => std::env::var_os(variable)?.into(),
        };
        path.extend(parts);
        Some(path)
    })
}

/// The existing paths that a text names, absolutely or from the home folder.
pub(super) fn paths_in(text: &str) -> Vec<PathBuf> {
    const MOST_WORDS: usize = 6;
    const LONGEST: usize = 1024;
    let ends_word = |c: char| c.is_whitespace() || "'\"`‘’“”:;,=()[]<>|&".contains(c);
    let home = format!("{}/", super::home().display());
    let text = text.replace("~/", &home).replace("$HOME/", &home);
    let starts = text.match_indices('/').map(|(start, _)| start);
    let starts = starts.filter(|&start| text[..start].chars().next_back().is_none_or(ends_word));
    let longest_at = |start: usize| {
        let rest = &text[start..text.floor_char_boundary(start + LONGEST)];
        // A name can hold spaces, and a sentence can end right after it.
        let ends = rest.match_indices(ends_word).map(|(end, _)| end).chain([rest.len()]);
        let candidates = ends.take(MOST_WORDS).map(|end| rest[..end].trim_end_matches('.'));
        candidates.map(Path::new).filter(|path| path.exists()).last()
    };
    starts.filter_map(longest_at).map(|path| path.components().collect()).collect()
}

#[cfg(test)]
mod tests {
    use std::os::unix::fs::symlink;

    use super::*;

    #[test]
    fn a_rule_is_for_the_real_path_and_brings_the_links_to_it() {
        let folder = tempfile::tempdir().unwrap();
        let root = folder.path().canonicalize().unwrap();
        fs::create_dir_all(root.join("store/v1")).unwrap();
        symlink("../store/v1", root.join("store/current")).unwrap();
        symlink(root.join("store"), root.join("tool")).unwrap();
        symlink("loop", root.join("loop")).unwrap();
        let mut view = View::default();
        for path in ["tool/current", "missing", "loop"] {
            view.set(root.join(path), Access::Read);
        }
        let rules: Vec<_> = view.rules().map(|(path, rule)| (path.clone(), rule.clone())).collect();
        let expected = [
            (root.join("store/current"), Access::Link("../store/v1".into())),
            (root.join("store/v1"), Access::Read),
            (root.join("tool"), Access::Link(root.join("store"))),
        ];
        assert_eq!(rules, expected);
    }

    #[test]
    fn paths_are_found_in_messages() {
        let folder = tempfile::tempdir().unwrap();
        let path = folder.path().join("my data.json");
        fs::write(&path, "").unwrap();
        for message in [
            "cat: PATH: No such file or directory",
            "ENOENT: no such file or directory, open 'PATH'",
            "ls: cannot access ‘PATH’",
            "Cannot connect to unix://PATH. Is the daemon running?",
            "--config=PATH",
        ] {
            let message = message.replace("PATH", path.to_str().unwrap());
            assert_eq!(paths_in(&message), std::slice::from_ref(&path), "{message}");
        }
        assert!(paths_in("src/usr and /no/such/file é").is_empty());
    }
}
