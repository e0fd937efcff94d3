//! The one rule for which remote is ours.

use super::Repo;
use crate::model::{Error, RepoName, Result};

/// The remote that a fork's parent usually has.
pub const UPSTREAM: &str = "upstream";

/// The remote that the base comes from, and whose issues a bare number refers to.
pub struct OwnRemote<'a> {
    pub name: &'a str,
    /// Whether the user chose it. If not, [`UPSTREAM`] may be the repository that is meant.
    pub is_stated: bool,
    /// The repository that the user made the default in place of the remote's own.
    pub stands_for: Option<RepoName>,
}

impl Repo {
    /// Returns the remote in `forge.remote`, else the one of `gh repo set-default`, else `origin`,
    /// else the only one. It starts no program.
    pub fn own_remote(&self) -> Result<Option<OwnRemote<'_>>> {
        let mut names = Vec::from_iter(self.config_each("remote", "url").iter().map(|it| it.0));
        names.sort_unstable();
        names.dedup();
        let configured = self.config_values("autoforge.forge.remote").pop();
        choose(&names, configured, &self.config_each("remote", "gh-resolved"))
    }

    /// Returns the name of [`Self::own_remote`], for work that goes on even if that is unclear.
    pub fn own_remote_name(&self) -> &str {
        self.own_remote().ok().flatten().map_or("origin", |own| own.name)
    }
}

/// `defaults` has each remote that is marked as the default, with the mark's value.
fn choose<'a>(
    names: &[&'a str],
    configured: Option<&'a str>,
    defaults: &[(&'a str, &str)],
) -> Result<Option<OwnRemote<'a>>> {
    let unclear =
        |message: &str| Error::usage(message).with_next("git config autoforge.forge.remote REMOTE");
    let own = |name, is_stated, stands_for| Ok(Some(OwnRemote { name, is_stated, stands_for }));
    let default = defaults.iter().find(|(name, _)| names.contains(name));
    match (configured.map(str::trim).filter(|name| !name.is_empty()), default, names) {
        (Some(name), ..) if names.contains(&name) => own(name, true, None),
        (Some(name), ..) => Err(unclear(&format!(
            "forge.remote names {name}, which is not a remote of this repository"
        ))),
        (_, Some((name, value)), _) => own(name, true, RepoName::at_end_of(value.trim())),
        _ if names.contains(&"origin") => own("origin", false, None),
        (.., []) => Ok(None),
        (.., [only]) => own(only, false, None),
        _ => Err(unclear("this repository has several remotes, and none is called origin")),
    }
}

impl RepoName {
    /// Returns the `OWNER/REPO` that ends a path.
    pub fn at_end_of(path: &str) -> Option<Self> {
        let start = path.rmatch_indices('/').nth(1).map_or(0, |(slash, _)| slash + 1);
        path[start..].parse().ok()
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_setting_comes_first_then_the_default_then_origin_then_the_only_one() {
        let chosen = |names, configured, defaults| match choose(names, configured, defaults) {
            Ok(own) => own.map_or("none", |own| own.name),
            Err(_) => "unclear",
        };
        let all = &["fork", "origin", "upstream"][..];
        assert_eq!(chosen(all, Some("fork"), &[("upstream", "base")]), "fork");
        assert_eq!(chosen(all, Some(""), &[("gone", "base"), ("upstream", "base")]), "upstream");
        assert_eq!(chosen(all, None, &[]), "origin");
        assert_eq!(chosen(&["work"], None, &[]), "work");
        assert_eq!(chosen(&[], None, &[]), "none");
        assert_eq!(chosen(&["a", "b"], None, &[]), "unclear");
        assert_eq!(chosen(all, Some("gone"), &[]), "unclear");
    }
}
