//! GitHub's URLs and limits, and the gh commands that messages suggest.

use std::sync::Arc;
use std::time::Duration;

use super::installation::{default_host, known_hosts};
use super::transport::Gh;
use super::{GitHub, address, program};
use crate::forge::api::{Api, SystemClock};
use crate::forge::find::ssh_host_name;
use crate::forge::{Hint, Host, Limits, Program, Provider, RepoAddress};
use crate::gate::Syntax;
use crate::model::PrNumber;
use crate::ui::Progress;

static SYNTAX: Syntax = Syntax {
    closing_words: Syntax::USUAL_CLOSING_WORDS,
    reopening_words: &[],
    signs: &["#"],
    local_prefixes: &["GH-"],
    url_infixes: &["/issues/", "/pull/"],
    may_have_sub_path: false,
    titles_act: false,
};

pub struct GitHubProvider;

impl Provider for GitHubProvider {
    fn kind(&self) -> &'static str {
        "github"
    }

    fn name(&self) -> &'static str {
        "GitHub"
    }

    fn limits(&self) -> Limits {
        // GitHub counts a description's characters. Counting bytes is stricter, and so is safe.
        Limits { title_chars: 256, description_bytes: 65_536 }
    }

    fn syntax(&self) -> &'static Syntax {
        &SYNTAX
    }

    fn hint(&self, hint: Hint<'_>) -> String {
        match hint {
            Hint::CheckLogin => "gh auth status".into(),
            Hint::Clone => "gh repo clone".into(),
            Hint::Fork => "gh repo fork --remote --remote-name fork".into(),
            Hint::ListIssues => "gh issue list".into(),
            Hint::ViewBranchRules => "look at Settings > Rules on GitHub".into(),
            Hint::ViewComments(pull) => format!("gh pr view {pull} --comments"),
            Hint::ViewChecks(pull) => format!("gh pr checks {pull}"),
            Hint::Comment(pull) => format!("gh pr comment {pull}"),
            Hint::Review(pull) => format!("gh pr review {pull}"),
            Hint::Reopen(at, number) => {
                format!("gh pr reopen {} --repo {}/{}", number.0, at.host, at.repository)
            }
        }
    }

    fn change_base_command(&self, number: PrNumber, base: &str) -> Option<String> {
        Some(format!("gh pr edit {} --base {base}", number.0))
    }

    fn client(
        &self,
        address: &RepoAddress,
        timeout: Duration,
        progress: &Progress,
    ) -> Box<dyn Host> {
        let gh = Arc::new(Gh::new(&address.host, timeout, progress));
        let api = || Api::new(gh.clone(), Arc::new(SystemClock), progress);
        Box::new(GitHub::new(address.clone(), api(), api(), progress))
    }

    fn program(&self) -> Option<Program> {
        Some(Program { name: "gh", version: program::version, repository_variable: "GH_REPO" })
    }

    fn is_known_host(&self, host: &str) -> bool {
        is_github(host)
    }

    fn address_of(&self, url: &str) -> Option<RepoAddress> {
        let address = address::parse(url)?;
        if is_github(&address.host) {
            return Some(address);
        }
        let host = (!url.starts_with("http")).then(|| ssh_host_name(&address.host)).flatten()?;
        let host = if host == "ssh.github.com" { "github.com".into() } else { host };
        is_github(&host).then_some(RepoAddress { host, ..address })
    }

    /// The same forms as gh's own `--repo`.
    fn parse_repository(&self, text: &str) -> Option<RepoAddress> {
        address::parse(&match text.matches('/').count() {
            _ if text.contains(':') => text.to_owned(),
            1 => format!("https://{}/{text}", default_host()),
            _ => format!("https://{text}"),
        })
    }

    fn parse_change_url(&self, url: &str) -> Option<(RepoAddress, PrNumber)> {
        let [scheme @ ("https:" | "http:"), "", host, owner, name, "pull", rest] =
            url.splitn(7, '/').collect::<Vec<_>>()[..]
        else {
            return None;
        };
        let number = rest.split(['/', '#', '?']).next()?.parse().ok()?;
        Some((address::parse(&format!("{scheme}//{host}/{owner}/{name}"))?, PrNumber(number)))
    }

    fn change_url(&self, address: &RepoAddress, number: PrNumber) -> String {
        format!("https://{}/{}/pull/{}", address.host, address.name, number.0)
    }
}

/// Any other host must be one that the user has told gh about, so that no token goes to an unknown server.
fn is_github(host: &str) -> bool {
    host == "github.com"
        || host.ends_with(".ghe.com")
        || known_hosts().iter().any(|known| known == host)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_pull_request_url_is_read_with_any_tab() {
        for (url, tab) in [
            ("https://github.com/o/r/pull/12", ""),
            ("https://github.com/o/r/pull/12", "/files#diff"),
            ("https://git.example.com/pull/pull/pull/12", "?w=1"),
        ] {
            let (address, number) =
                GitHubProvider.parse_change_url(&format!("{url}{tab}")).unwrap();
            assert_eq!(address.change_url(number), url);
        }
        for other in ["12", "https://github.com/o/r/issues/12", "https://github.com/o/r/pull/new"] {
            assert!(GitHubProvider.parse_change_url(other).is_none(), "{other}");
        }
    }
}
