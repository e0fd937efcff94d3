//! Stops git from pushing in a checkout's commands and agents.

use std::ffi::OsStr;
use std::os::unix::ffi::OsStrExt;
use std::os::unix::fs::{PermissionsExt, symlink};
use std::path::Path;

use super::inspect::git_dir_of;
use crate::git::{Repo, git_program};
use crate::model::text::shell_word;
use crate::model::{IoContext, Result};
use crate::process::{Environment, NO_TRANSPORT};

/// Adds what depends on the repository to the blocks that every scrubbed environment has.
///
/// No setting stops a push to an explicit http or https `pushurl` and leaves fetches alone. But git
/// sends such a push by starting `git send-pack` from its folder of programs. So the checkout gets
/// a folder of links to those programs, in which `git` refuses to do that.
pub fn without_pushes(environment: Environment, repo: &Repo, top: &Path) -> Result<Environment> {
    let folder = git_dir_of(top)?.join("exec-path");
    if folder.symlink_metadata().is_err() {
        let real = git_program().arg("--exec-path").read("find git's programs")?.stdout;
        let real = Path::new(OsStr::from_bytes(real.trim_ascii_end()));
        link_programs(real, &folder).while_trying("create", &folder)?;
    }
    Ok(environment.without_pushes_to(repo.remote_prefixes()?).with("GIT_EXEC_PATH", folder))
}

fn link_programs(real: &Path, folder: &Path) -> std::io::Result<()> {
    let draft = tempfile::tempdir_in(folder.parent().unwrap_or(folder))?;
    for entry in real.read_dir()? {
        let entry = entry?;
        if entry.file_name() != "git" {
            symlink(entry.path(), draft.path().join(entry.file_name()))?;
        }
    }
    let git = shell_word(&real.join("git").to_string_lossy()).to_string();
    let script = format!(
        "#!/bin/sh\ncase \"$1 $2\" in 'send-pack --stateless-rpc' | 'http-push '*)\n\
         \techo {NO_TRANSPORT} >&2\n\texit 1\nesac\nexec {git} \"$@\"\n"
    );
    let wrapper = draft.path().join("git");
    std::fs::write(&wrapper, script)?;
    std::fs::set_permissions(wrapper, PermissionsExt::from_mode(0o755))?;
    std::fs::rename(draft.keep(), folder)
}
