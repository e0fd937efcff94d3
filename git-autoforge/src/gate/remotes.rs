//! What is known, without the network, about where a push goes.

use crate::git::Repo;
use crate::git::objects::ObjectId;
use crate::git::own_remote::UPSTREAM;
use crate::git::url::{RemoteUrl, local_path, rewritten};
use crate::model::{RepoName, Result};

/// The two arguments that git gives a pre-push hook. For a bare URL, the name is the URL too.
pub struct Destination {
    pub name: String,
    pub url: String,
}

impl Destination {
    /// The tips that the destination was last seen to have, except for the branches in `reported`.
    pub fn known_tips(&self, repo: &Repo, reported: &[&str]) -> Result<Vec<ObjectId>> {
        let remotes = repo.config_each("remote", "url");
        let mut tips = Vec::new();
        for (remote, _) in remotes.iter().filter(|(remote, _)| self.is_tracked_by(repo, remote)) {
            let prefix = |remote| format!("refs/remotes/{remote}/");
            // The refs of a remote named `origin/old` are among those of `origin`.
            let nested = remotes.iter().filter(|(other, _)| other.len() > remote.len());
            let nested: Vec<_> = nested.map(|(other, _)| prefix(other)).collect();
            let refs = repo.refs(&prefix(remote))?.into_iter();
            let own = refs.filter(|found| !nested.iter().any(|n| found.name.starts_with(n)));
            let start = prefix(remote).len();
            let is_wanted = |branch: &str| branch != "HEAD" && !reported.contains(&branch);
            tips.extend(own.filter(|found| is_wanted(&found.name[start..])).map(|found| found.id));
        }
        Ok(tips)
    }

    /// A remote's tracking refs describe its fetch URL, and a push may go to a different one.
    pub fn is_tracked_by(&self, repo: &Repo, remote: &str) -> bool {
        let urls = repo.config_values(&format!("remote.{remote}.url"));
        let pushes_where_it_fetches = urls.len() == 1
            && repo.config_values(&format!("remote.{remote}.pushurl")).is_empty()
            && repo.config_each("url", "pushinsteadof").is_empty();
        remote == self.name && pushes_where_it_fetches
            || urls.first().is_some_and(|url| place(&expanded(repo, url)) == place(&self.url))
    }
}

/// Returns the URL of our own remote.
pub fn home_url(repo: &Repo) -> Option<String> {
    let urls = repo.config_values(&format!("remote.{}.url", repo.own_remote_name()));
    Some(expanded(repo, urls.first()?))
}

/// Returns the repository whose issues a bare number refers to.
pub fn home(repo: &Repo) -> Option<RepoName> {
    let stated = repo.own_remote().ok().flatten().and_then(|own| own.stands_for);
    stated.or_else(|| RepoName::at_end_of(&place(&home_url(repo)?)))
}

/// Returns the remote that pull requests go to, which a fork is a copy of.
pub fn base_remote(repo: &Repo) -> &str {
    let is_stated = repo.own_remote().ok().flatten().is_some_and(|own| own.is_stated);
    let has_upstream = !repo.config_values(&format!("remote.{UPSTREAM}.url")).is_empty();
    if has_upstream && !is_stated { UPSTREAM } else { repo.own_remote_name() }
}

/// The URL once `url.<base>.insteadOf` is applied.
fn expanded(repo: &Repo, url: &str) -> String {
    rewritten(url, repo.config_each("url", "insteadof")).unwrap_or_else(|| url.to_owned())
}

/// Host and path, which are the same over https and ssh. A local path stays as it is.
fn place(url: &str) -> String {
    match RemoteUrl::parse(url) {
        Some(RemoteUrl { host, port: Some(port), path }) => format!("{host}:{port}/{path}"),
        Some(RemoteUrl { host, port: None, path }) => format!("{host}/{path}"),
        None => local_path(url).as_deref().unwrap_or(url).trim_end_matches('/').to_owned(),
    }
}

#[cfg(test)]
mod tests {
    use super::place;

    #[test]
    fn one_repository_is_one_place_over_any_transport() {
        for url in ["https://Forge.test/o/r", "git@forge.test:o/r.git", "ssh://git@forge.test/o/r/"]
        {
            assert_eq!(place(url), "forge.test/o/r");
        }
        assert_eq!(place("file:///srv/r.git"), place("/srv/r.git/"));
        assert_ne!(place("/srv/r.git"), place("/srv/r"));
    }
}
