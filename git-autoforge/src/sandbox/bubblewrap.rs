//! Turns a view into the arguments of bubblewrap.

use std::collections::BTreeMap;
use std::ffi::OsString;
use std::fs;
use std::os::unix::ffi::OsStrExt;
use std::path::{Path, PathBuf};
use std::sync::LazyLock;
use std::time::Duration;

use sha2::{Digest, Sha256};

use super::view::{Access, View};
use crate::model::{IoContext, Result};
use crate::process::Cmd;
use crate::state_dirs::StateDirs;

const APPARMOR_REMEDY: &str = "Ubuntu's AppArmor blocks it; load its profile with \
    `sudo apt install apparmor-profiles && \
    sudo cp /usr/share/apparmor/extra-profiles/bwrap-userns-restrict /etc/apparmor.d && \
    sudo apparmor_parser -r /etc/apparmor.d/bwrap-userns-restrict`, or allow every program with \
    `sudo sysctl kernel.apparmor_restrict_unprivileged_userns=0`";

/// For each mount point, the file or folder that is mounted there. A hidden folder has none.
pub(super) type Sources = BTreeMap<PathBuf, Option<PathBuf>>;

/// The bubblewrap program if it works on this machine, else why it does not.
pub fn find() -> std::result::Result<&'static Path, &'static str> {
    static PROBED: LazyLock<std::result::Result<PathBuf, String>> = LazyLock::new(probe);
    PROBED.as_deref().map_err(String::as_str)
}

/// How to get a sandbox, given why [`find`] found none.
pub fn remedy(why: &str) -> &'static str {
    if !cfg!(target_os = "linux") {
        "use a Linux machine with bubblewrap"
    } else if why.contains("uid map: Permission denied") {
        // AppArmor lets bubblewrap make the namespace, and then refuses this first step in it.
        APPARMOR_REMEDY
    } else {
        "install bubblewrap and allow user namespaces"
    }
}

fn probe() -> std::result::Result<PathBuf, String> {
    if !cfg!(target_os = "linux") {
        return Err("bubblewrap needs Linux".into());
    }
    let program = which::which("bwrap").map_err(|_| "bubblewrap (bwrap) is not on PATH")?;
    let trial = Cmd::new(&program).args(["--ro-bind", "/", "/"]).args(isolation());
    let trial = trial.args(["/bin/sh", "-c", ":"]).timeout(Duration::from_secs(30));
    match trial.run().map_err(|error| error.message)? {
        output if output.succeeded() => Ok(program),
        output => Err(format!("bubblewrap does not work here ({})", output.error_text())),
    }
}

fn isolation() -> Vec<&'static str> {
    let mut args = vec!["--dev", "/dev", "--proc", "/proc"];
    // Our own environment, credentials and all, can be read by whoever sees us in /proc.
    args.extend(["--unshare-pid", "--unshare-ipc", "--die-with-parent"]);
    if rustix::process::geteuid().is_root() {
        // Root could simply undo the mounts. It keeps what unpacking an archive needs.
        args.extend(["--cap-drop", "ALL"]);
        for capability in ["CAP_CHOWN", "CAP_DAC_OVERRIDE", "CAP_FOWNER"] {
            args.extend(["--cap-add", capability]);
        }
    }
    args
}

/// The entry of `holder` that stands in for `path`. None lies inside another, so a command that
/// writes in one cannot replace another with a link to something of the user's.
pub(super) fn stand_in(holder: &Path, path: &Path) -> PathBuf {
    holder.join(hex::encode(&Sha256::digest(path.as_os_str().as_bytes())[..8]))
}

/// The options that build `view`. Its private folders and its texts are made in `scratch`.
pub(super) fn options(view: &View, scratch: &Path) -> Result<(Vec<OsString>, Sources)> {
    let mut args: Vec<OsString> = isolation().into_iter().map(Into::into).collect();
    let mut sources = Sources::new();
    let mut add = |option: &str, paths: &[&Path]| {
        args.push(option.into());
        args.extend(paths.iter().map(|path| path.as_os_str().to_owned()));
    };
    let mut left_out = None;
    for (path, access) in view.rules() {
        if left_out.is_some_and(|folder| path.starts_with(folder)) {
            continue;
        }
        let own = stand_in(scratch, path);
        match (path.parent().and_then(|parent| view.rule_for(parent)), access) {
            (Some((_, Access::Read | Access::Write)), Access::Link(_))
            | (Some((_, Access::Read)), Access::Read) => continue,
            // A mount point is never made among the user's own files.
            (Some((_, Access::Read | Access::Write)), _) if !path.exists() => {
                left_out = Some(path);
                continue;
            }
            // Renaming a folder on the way would free the path for a forgery, and a mount point
            // cannot be renamed.
            (Some((outer, Access::Write)), _) => {
                let way = path.ancestors().skip(1).take_while(|above| above != outer);
                for above in way.collect::<Vec<_>>().into_iter().rev() {
                    if sources.insert(above.into(), Some(above.into())).is_none() {
                        add("--bind", &[above, above]);
                    }
                }
            }
            (Some((outer, Access::Kept(kept))), _) => drop(clear_the_way(kept, outer, path)?),
            (Some((outer, Access::Private)), _) => {
                let place = clear_the_way(&stand_in(scratch, outer), outer, path)?;
                // A copy can be replaced, as `git config --global` does, and a mounted file cannot.
                if let Access::Text(text) = access {
                    write(&place, text)?;
                    continue;
                }
            }
            _ => {}
        }
        let (option, source) = match access {
            Access::Link(target) => {
                add("--symlink", &[target, path]);
                continue;
            }
            Access::Hidden if path.is_dir() => {
                add("--tmpfs", &[path]);
                sources.insert(path.clone(), None);
                continue;
            }
            Access::Read => ("--ro-bind-try", path),
            Access::Write => ("--bind-try", path),
            Access::Hidden => ("--ro-bind", write(&own, "").map(|()| &own)?),
            Access::Text(text) => ("--ro-bind", write(&own, text).map(|()| &own)?),
            Access::Private => ("--bind", StateDirs::create(&own).map(|()| &own)?),
            Access::Kept(kept) => ("--bind", StateDirs::create(kept).map(|()| kept)?),
        };
        add(option, &[source, path]);
        sources.insert(path.clone(), Some(source.clone()).filter(|_| *access != Access::Hidden));
    }
    // This comes last, because the mounts inside these folders had to make their places in them.
    let hidden = sources.iter().filter(|(_, source)| source.is_none());
    for folder in hidden.map(|(path, _)| path.as_path()).chain([Path::new("/")]) {
        add("--remount-ro", &[folder]);
    }
    Ok((args, sources))
}

fn write(path: &Path, text: &str) -> Result<()> {
    StateDirs::create(path.parent().unwrap_or(path))?;
    let _ = fs::remove_file(path);
    fs::write(path, text).while_trying("write", path)
}

/// Returns the place of `path` in the `folder` that stands in for `outer`. An earlier command may
/// have left a link on the way there, which we and bubblewrap would follow out of the folder.
fn clear_the_way(folder: &Path, outer: &Path, path: &Path) -> Result<PathBuf> {
    let mut place = folder.to_owned();
    for name in path.strip_prefix(outer).into_iter().flatten() {
        place.push(name);
        if place.is_symlink() {
            fs::remove_file(&place).while_trying("remove", &place)?;
        }
    }
    Ok(place)
}
