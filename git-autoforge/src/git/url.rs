//! Remote URLs, in every form that git accepts.

use gix::url::Scheme;

use super::Repo;
use crate::model::Result;

/// A repository on another machine. It is the same whichever transport reaches it.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct RemoteUrl {
    /// In lower case.
    pub host: String,
    pub port: Option<u16>,
    /// Without `.git`, and without a slash at either end.
    pub path: String,
}

impl RemoteUrl {
    /// Reads a URL or the scp-like `user@host:path`. A local path or a remote helper is `None`.
    pub fn parse(url: &str) -> Option<Self> {
        let url = gix::url::parse(url.trim()).ok()?;
        let scheme = Scheme::from(url.scheme.as_str().to_ascii_lowercase().as_str());
        if !matches!(scheme, Scheme::Https | Scheme::Http | Scheme::Ssh | Scheme::Git) {
            return None;
        }
        let path = url.path.to_string();
        let path = path.trim_matches('/');
        Some(Self {
            host: url.host_argument_safe()?.to_ascii_lowercase(),
            port: url.port,
            path: path.strip_suffix(".git").unwrap_or(path).to_owned(),
        })
    }
}

/// The folder that a URL names, if it is on this machine.
pub fn local_path(url: &str) -> Option<String> {
    let url = gix::url::parse(url).ok().filter(|url| url.scheme == Scheme::File)?;
    Some(url.path.to_string())
}

/// What `url.<base>.insteadOf` makes of a URL. Each rule is a base, and the prefix that it replaces.
pub fn rewritten<'a>(
    url: &str,
    rules: impl IntoIterator<Item = (&'a str, &'a str)>,
) -> Option<String> {
    let rewrites =
        rules.into_iter().filter_map(|(base, short)| Some((base, url.strip_prefix(short)?)));
    rewrites.min_by_key(|(_, rest)| rest.len()).map(|(base, rest)| format!("{base}{rest}"))
}

impl Repo {
    /// The remote URLs and URL prefixes in git config, except those that hold a login.
    pub fn remote_prefixes(&self) -> Result<Vec<String>> {
        let entries = self.config_entries(r"^(remote\..*\.url|url\..*\.(push)?insteadof)$")?;
        let is_plain_remote = |prefix: &String| {
            gix::url::parse(format!("{prefix}r").as_str()).is_ok_and(|url| match url.scheme {
                Scheme::Ssh => url.password.is_none(),
                Scheme::File => false,
                _ => url.user.is_none() && !prefix.contains(['?', '@']),
            })
        };
        Ok(entries.into_iter().map(|(_, url)| url).filter(is_plain_remote).collect())
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn every_transport_gives_the_same_parts() {
        let expected = RemoteUrl { host: "forge.test".into(), port: None, path: "a/b/c".into() };
        for url in [
            "https://me:word@Forge.test/a/b/c.git/",
            "http://forge.test/a/b/c",
            "git+ssh://me@forge.test/a/b/c",
            "me@forge.test:a/b/c.git",
        ] {
            assert_eq!(RemoteUrl::parse(url).as_ref(), Some(&expected), "{url}");
            assert_eq!(local_path(url), None, "{url}");
        }
        assert_eq!(RemoteUrl::parse("ssh://git@[::1]:2222/r").unwrap().port, Some(2222));
    }

    #[test]
    fn a_folder_is_not_a_host() {
        for (url, path) in [("file:///srv/r", "/srv/r"), ("/srv/r", "/srv/r"), ("./a:b", "./a:b")] {
            assert_eq!((RemoteUrl::parse(url), local_path(url)), (None, Some(path.into())));
        }
    }
}
