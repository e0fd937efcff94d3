//! The bare repositories behind the project and its forks.

use std::fmt::Write;
use std::path::{Path, PathBuf};
use std::process::Command;

use super::state::{Pull, State};
use super::{AUTHOR, Hub, OPERATOR, REPOSITORY};
use crate::support::run;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Merge {
    Commit,
    Squash,
}

impl Hub {
    /// Where `owner/name` is kept.
    pub fn bare(&self, repository: &str) -> PathBuf {
        self.root.join(format!("github/{repository}.git"))
    }

    /// Clones the project into a folder of the scratch machine.
    pub fn clone_to(&self, folder: &str) {
        let url = format!("https://github.com/{}.git", self.state().name);
        self.git(&self.root, &["clone", "--quiet", &url, folder], "");
    }

    /// Gives `owner` a fork, whose branches are then named `owner:branch`. Returns its URL.
    pub fn fork(&self, owner: &str) -> String {
        let state = self.state();
        let fork = state.repository_of(owner);
        self.create_repository(&fork);
        let project = self.bare(&state.name);
        let fetch = ["fetch", "--quiet", project.to_str().unwrap(), "refs/heads/*:refs/heads/*"];
        self.git(&self.bare(&fork), &fetch, "");
        format!("https://github.com/{fork}.git")
    }

    /// Pushes a commit to `branch` or `owner:branch`, which starts at `main` if it is new.
    pub fn commit(&self, head: &str, message: &str, files: &[(&str, &str)]) -> String {
        let mut state = self.state();
        let (owner, branch) = state.owner_and_branch(head);
        let bare = self.bare(&state.repository_of(&owner));
        let at = state.post(AUTHOR, "").at.as_second();
        let data = |text: &str| format!("data {}\n{text}\n", text.len());
        let mut stream = format!(
            "commit refs/heads/{branch}\ncommitter Author <author@example.com> {at} +0000\n{}",
            data(message)
        );
        if let Some(parent) = tip(&bare, &branch).or_else(|| tip(&bare, "main")) {
            writeln!(stream, "from {parent}").unwrap();
        }
        for (path, content) in files {
            write!(stream, "M 100644 inline {path}\n{}", data(content)).unwrap();
        }
        self.git(&bare, &["fast-import", "--quiet"], &stream);
        self.follow_branches(&mut state);
        tip(&bare, &branch).unwrap()
    }

    /// Points `branch` or `owner:branch` at a commit that its repository has.
    pub fn set_branch(&self, head: &str, commit: &str) {
        let mut state = self.state();
        let (owner, branch) = state.owner_and_branch(head);
        let bare = self.bare(&state.repository_of(&owner));
        self.git(&bare, &["update-ref", &format!("refs/heads/{branch}"), commit], "");
        self.follow_branches(&mut state);
    }

    /// Deletes `branch` or `owner:branch`, and leaves its pull requests as they are.
    pub fn delete_branch(&self, head: &str) {
        let state = self.state();
        let (owner, branch) = state.owner_and_branch(head);
        let bare = self.bare(&state.repository_of(&owner));
        self.git(&bare, &["update-ref", "-d", &format!("refs/heads/{branch}")], "");
    }

    /// Renames a branch of the project. As on GitHub, the pull requests into it follow.
    pub fn rename_branch(&self, old: &str, new: &str) {
        let mut state = self.state();
        self.git(&self.bare(&state.name), &["branch", "--move", old, new], "");
        let pulls = state.items.iter_mut().filter_map(|item| item.pull.as_mut());
        pulls.filter(|pull| pull.base == old).for_each(|pull| pull.base = new.into());
        state.renamed_branches.insert(old.into(), new.into());
    }

    /// Merges a pull request into its base and deletes its branch. As on GitHub, the pull requests
    /// that were stacked on it move to that base. Returns the base's new head.
    pub fn merge_and_delete_branch(&self, number: u64, actor: &str, how: Merge) -> String {
        let item = self.item(number);
        let Pull { base, owner, branch, head, .. } = item.pull();
        let bare = self.bare(&self.state().name);
        let onto = self.tip(base).unwrap();
        let tree = self.git(&bare, &["merge-tree", "--write-tree", &onto, head], "");
        let message = format!("{} (#{number})", item.title);
        let mut args = vec!["-c", "user.name=GitHub", "-c", "user.email=github@example.com"];
        args.extend(["commit-tree", tree.trim(), "-m", &message, "-p", &onto]);
        if how == Merge::Commit {
            args.extend(["-p", head]);
        }
        let merged = self.git(&bare, &args, "").trim().to_owned();
        self.set_branch(base, &merged);
        self.merge(number, actor);
        for open in self.state().items.iter_mut().filter(|item| item.open) {
            if let Some(stacked) = open.pull.as_mut().filter(|pull| pull.base == *branch) {
                stacked.base = base.clone();
            }
        }
        self.delete_branch(&format!("{owner}:{branch}"));
        merged
    }

    /// The commit that `branch` or `owner:branch` is at.
    pub fn tip(&self, head: &str) -> Option<String> {
        let state = self.state();
        let (owner, branch) = state.owner_and_branch(head);
        self.tip_of(&state, &owner, &branch)
    }

    /// Leaves the user able to read the project, and to push only to a fork.
    pub fn revoke_push_access(&self) {
        let mut state = self.state();
        state.members.remove(OPERATOR);
        // GitHub refuses as the connection opens, so that a dry run fails too.
        let key = format!("url.{}.pushInsteadOf", self.root.join("permission-denied").display());
        let url = format!("https://github.com/{}", state.name);
        self.git(&self.root, &["config", "--global", &key, &url], "");
        self.git(&self.bare(&state.name), &["config", "receive.hideRefs", "refs"], "");
    }

    /// Renames the project. Its old name keeps working for git, and is redirected in the API.
    pub fn rename(&self, name: &str) {
        let mut state = self.state();
        std::fs::create_dir_all(self.bare(name).parent().unwrap()).unwrap();
        std::os::unix::fs::symlink(self.bare(&state.name), self.bare(name)).unwrap();
        let (old, new) = (state.owner().to_owned(), name.split_once('/').unwrap().0);
        let pulls = state.items.iter_mut().filter_map(|item| item.pull.as_mut());
        pulls.filter(|pull| pull.owner == old).for_each(|pull| pull.owner = new.into());
        state.former_name = Some(std::mem::replace(&mut state.name, name.into()));
    }

    pub(super) fn create_project(&self) {
        let rewrite = format!(
            "[url \"{}/\"]\ninsteadOf = https://github.com/\ninsteadOf = git@github.com:\n",
            self.root.join("github").display()
        );
        append(&self.root.join("home/.gitconfig"), &rewrite);
        self.create_repository(REPOSITORY);
        self.commit("main", "Start the shop", &[("README.md", "# Shop\n")]);
    }

    fn create_repository(&self, name: &str) {
        let bare = self.bare(name);
        let init = ["init", "--quiet", "--bare", "--template=", bare.to_str().unwrap()];
        self.git(&self.root, &init, "");
        let like_github = "[receive]\nhideRefs = refs/pull\nautogc = false\n\
                           [uploadpack]\nallowAnySHA1InWant = true\nallowFilter = true\n";
        append(&bare.join("config"), like_github);
    }

    pub(super) fn tip_of(&self, state: &State, owner: &str, branch: &str) -> Option<String> {
        tip(&self.bare(&state.repository_of(owner)), branch)
    }

    /// Moves each open pull request, and its `refs/pull/N/head`, to where its branch now is.
    pub(super) fn follow_branches(&self, state: &mut State) {
        for index in 0..state.items.len() {
            let (item, number) = (&state.items[index], index as u64 + 1);
            let Some(pull) = item.pull.as_ref().filter(|_| item.open) else { continue };
            let source = self.bare(&state.repository_of(&pull.owner));
            let Some(head) = tip(&source, &pull.branch).filter(|tip| *tip != pull.head) else {
                continue;
            };
            let (project, name) = (self.bare(&state.name), format!("refs/pull/{number}/head"));
            if source != project {
                self.git(&project, &["fetch", "--quiet", source.to_str().unwrap(), &head], "");
            }
            self.git(&project, &["update-ref", &name, &head], "");
            state.pull(number).head = head;
        }
    }

    /// Not through the scratch PATH, where a test may have wrapped git to watch the product.
    fn git(&self, dir: &Path, args: &[&str], input: &str) -> String {
        let mut git = Command::new(which::which("git").unwrap());
        git.args(args).current_dir(dir).env_clear();
        git.env("PATH", "/usr/bin:/bin").env("HOME", self.root.join("home"));
        git.env("GIT_CONFIG_NOSYSTEM", "1").env("GIT_ALLOW_PROTOCOL", "file");
        run(&mut git, input).expect(0).stdout
    }
}

/// Read from the files, as this runs for every request.
fn tip(bare: &Path, branch: &str) -> Option<String> {
    let name = format!("refs/heads/{branch}");
    if let Ok(loose) = std::fs::read_to_string(bare.join(&name)) {
        return Some(loose.trim().to_owned());
    }
    let packed = std::fs::read_to_string(bare.join("packed-refs")).ok()?;
    packed.lines().find_map(|line| line.strip_suffix(&format!(" {name}")).map(str::to_owned))
}

fn append(file: &Path, text: &str) {
    std::fs::write(file, std::fs::read_to_string(file).unwrap() + text).unwrap();
}
