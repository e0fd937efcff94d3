//! Gitea's URLs and limits, and what messages tell the user to do there.

use std::sync::Arc;
use std::time::Duration;

use super::pulls::DRAFT_PREFIX;
use super::transport::Http;
use super::{Gitea, token};
use crate::forge::api::{Api, SystemClock};
use crate::forge::{Hint, Host, Limits, Provider, RepoAddress};
use crate::gate::Syntax;
use crate::git::url::RemoteUrl;
use crate::model::PrNumber;
use crate::ui::Progress;

/// With the default word lists, which a server's administrator can change.
static SYNTAX: Syntax = Syntax {
    closing_words: Syntax::USUAL_CLOSING_WORDS,
    reopening_words: &["reopen", "reopens", "reopened"],
    signs: &["#", "!"],
    local_prefixes: &[],
    url_infixes: &["/issues/", "/pulls/"],
    may_have_sub_path: true,
    titles_act: true,
};

pub struct GiteaProvider;

impl Provider for GiteaProvider {
    fn kind(&self) -> &'static str {
        "gitea"
    }

    fn name(&self) -> &'static str {
        "Gitea"
    }

    fn limits(&self) -> Limits {
        // Gitea takes far longer descriptions, but a proxy in front of it often stops at 1 MB.
        Limits { title_chars: 255 - DRAFT_PREFIX.len(), description_bytes: 256 << 10 }
    }

    fn syntax(&self) -> &'static Syntax {
        &SYNTAX
    }

    fn token_variable(&self) -> Option<&'static str> {
        Some(token::VARIABLE)
    }

    /// Its own client program is rarely installed, so most of these are done in the browser.
    fn hint(&self, hint: Hint<'_>) -> String {
        let on_gitea = |what: &str, pull: &str| {
            let sign = if pull.contains('/') { "" } else { "#" };
            format!("{what} {sign}{pull} on Gitea")
        };
        match hint {
            Hint::CheckLogin => "git autoforge doctor".into(),
            Hint::Clone => "git clone".into(),
            Hint::Fork => "fork it on Gitea, then run `git remote add fork URL`".into(),
            Hint::ListIssues => "look at the issues on Gitea".into(),
            Hint::ViewBranchRules => "ask an admin to look at Settings > Branches on Gitea".into(),
            Hint::ViewComments(pull) => on_gitea("read the comments of", pull),
            Hint::ViewChecks(pull) => on_gitea("look at the checks of", pull),
            Hint::Comment(pull) => on_gitea("comment on", pull),
            Hint::Review(pull) => on_gitea("review", pull),
            Hint::Reopen(_, number) => on_gitea("reopen", &number.0.to_string()),
        }
    }

    fn client(
        &self,
        address: &RepoAddress,
        timeout: Duration,
        progress: &Progress,
    ) -> Box<dyn Host> {
        let api = Api::new(Arc::new(Http::new(address, timeout)), Arc::new(SystemClock), progress);
        Box::new(Gitea::new(api, address.clone()))
    }

    /// The server may be under a sub-path, so the URL is read from its end.
    fn parse_change_url(&self, url: &str) -> Option<(RepoAddress, PrNumber)> {
        let url = url.split(['#', '?']).next().filter(|url| url.starts_with("http"))?;
        let RemoteUrl { host, path, .. } = RemoteUrl::parse(url)?;
        let parts: Vec<_> = path.split('/').collect();
        let (name, number) = parts.windows(4).rev().find_map(|parts| match parts {
            [owner, name, "pulls", number] => {
                Some((format!("{owner}/{name}").parse().ok()?, number.parse().ok()?))
            }
            _ => None,
        })?;
        Some((RepoAddress::new(&Self, host, name), PrNumber(number)))
    }

    fn change_url(&self, address: &RepoAddress, number: PrNumber) -> String {
        format!("{}/{}/pulls/{}", address.server_url(), address.name, number.0)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_pull_request_url_is_read_under_any_sub_path_and_with_any_tab() {
        for url in [
            "https://Git.example.com/o/r/pulls/12",
            "http://git.example.com:3000/code/o/r/pulls/12/files?style=split#diff-1",
            "https://git.example.com/a/pulls/o/r/pulls/12#issuecomment-5",
        ] {
            let (address, number) = GiteaProvider.parse_change_url(url).expect(url);
            assert_eq!(address.change_url(number), "https://git.example.com/o/r/pulls/12");
        }
        for other in ["12", "h:o/r/pulls/12", "https://h/o/r/issues/12", "https://h/o/r/pulls/new"]
        {
            assert!(GiteaProvider.parse_change_url(other).is_none(), "{other}");
        }
    }
}
