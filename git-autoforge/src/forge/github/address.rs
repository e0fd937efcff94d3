//! The repository that a remote's URL names.

use super::GitHubProvider;
use crate::forge::RepoAddress;
use crate::git::url::RemoteUrl;

/// Reads a URL or the scp-like `user@host:owner/name`. A local path is `None`. It does not check
/// that the host runs GitHub.
pub fn parse(url: &str) -> Option<RepoAddress> {
    let RemoteUrl { host, path, .. } = RemoteUrl::parse(url)?;
    let host = match host.as_str() {
        "www.github.com" | "ssh.github.com" => "github.com".to_owned(),
        _ => host,
    };
    let name = path.parse().ok()?;
    is_host_name(&host).then(|| RepoAddress::new(&GitHubProvider, host, name))
}

fn is_host_name(host: &str) -> bool {
    host.starts_with(|c: char| c.is_ascii_alphanumeric())
        && host.bytes().all(|b| b.is_ascii_alphanumeric() || b".-_".contains(&b))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn every_spelling_names_the_same_repository() {
        for url in [
            "https://github.com/o/r",
            "https://github.com/o/r.git/",
            "HTTPS://user@WWW.GitHub.com:443/o/r.git",
            "git://github.com/o/r.git",
            "ssh://git@ssh.github.com:443/o/r.git",
            "git@github.com:o/r.git",
            "github.com:/o/r",
        ] {
            let address = parse(url).expect(url);
            assert_eq!((address.host.as_str(), address.name.as_str()), ("github.com", "o/r"));
        }
        assert_eq!(parse("git@git.example.com:o/r").unwrap().host, "git.example.com");
    }

    #[test]
    fn paths_and_other_layouts_name_none() {
        for url in [
            "",
            "o/r",
            "/srv/o/r.git",
            "./a:o/r",
            "file://host/o/r",
            "ext::o/r",
            "-flag:o/r",
            "https://github.com/o",
            "https://github.com/o/..",
            "https://example.com/group/subgroup/r.git",
        ] {
            assert!(parse(url).is_none(), "{url}");
        }
    }
}
