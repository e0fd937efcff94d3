//! The checks of the remote and of GitHub.

use super::{Diagnosis, Health};
use crate::config::Config;
use crate::forge::Connection;
use crate::forge::github::rules::Rule;
use crate::forge::github::{self, HostedForge};
use crate::forge::locate::locate;
use crate::git::Repo;
use crate::model::{BranchName, Error, Result, TransactionId};
use crate::ui::Progress;

const TRY_LATER: &str = "check the network and `gh auth status`, then run this again";

/// Rules that stop a push, whatever is in it.
const BARRIERS: [&str; 5] =
    ["creation", "update", "pull_request", "required_status_checks", "required_deployments"];

pub struct Findings {
    pub gh: Diagnosis,
    pub login: Diagnosis,
    pub push: Diagnosis,
    pub rules: Diagnosis,
}

pub fn examine(repo: Option<&Repo>, config: &Config, progress: &Progress) -> Findings {
    let not_github = || Diagnosis::skipped("there is no remote on GitHub");
    let mut findings = Findings {
        gh: match github::program::version() {
            Ok(version) => Diagnosis::ok(version),
            Err(error) => {
                Diagnosis::warning(error.message, error.next.as_deref().unwrap_or("install gh"))
            }
        },
        login: not_github(),
        push: Diagnosis::skipped("there is no remote"),
        rules: not_github(),
    };
    if let Some(repo) = repo
        && let Err(error) = examine_remote(&mut findings, repo, config, progress)
    {
        findings.push = Diagnosis::of(Err(error), "git remote --verbose");
    }
    findings
}

fn examine_remote(
    findings: &mut Findings,
    repo: &Repo,
    config: &Config,
    progress: &Progress,
) -> Result<()> {
    let choice = locate(repo, config)?;
    let Some(remote) = &choice.remote else { return Ok(()) };
    progress.stage(&format!("trying {}", remote.name));
    let sample = format!("{}1-replan-{}", config.publish.branch_prefix, TransactionId::from(0));
    let branch: BranchName =
        sample.parse().map_err(|error: Error| error.with_next("correct publish.branch-prefix"))?;
    let connection = match Connection::client(&choice, config, progress) {
        None => Connection::plain(repo, &choice, branch.clone()),
        Some(api) => {
            if !github::is_installed() {
                findings.gh.status = Health::Failed;
            }
            let host = api.host().to_owned();
            let logged_in = api
                .viewer()
                .map_err(Error::from)
                .and_then(|login| Ok((Connection::hosted(&choice, api, login.as_deref())?, login)));
            let (connection, login) = match logged_in {
                Ok(logged_in) => logged_in,
                Err(error) => {
                    findings.login = Diagnosis::of(Err(error), TRY_LATER);
                    findings.push = Diagnosis::skipped("it needs the login");
                    findings.rules = Diagnosis::skipped("they need the login");
                    return Ok(());
                }
            };
            let who = login.as_deref().unwrap_or("an app or a workflow");
            findings.login = Diagnosis::ok(format!("{who} on {host}"));
            connection
        }
    };
    let mut target = remote.name.clone();
    if let Some(hosted) = connection.github() {
        findings.rules = branch_rules(hosted, &branch, repo.signs_commits()?);
        target = hosted.forge_repo.publish_to.to_string();
    }
    findings.push = match repo.resolve("HEAD")? {
        Some(head) => {
            connection.check_push_access(&head, &branch)?;
            Diagnosis::ok(format!("a dry run of a push to {target} works"))
        }
        None => Diagnosis::skipped("there is no commit to try it with"),
    };
    Ok(())
}

/// Only ever a warning, as GitHub also lists the rules that this login may bypass.
fn branch_rules(hosted: &HostedForge, branch: &BranchName, signs: bool) -> Diagnosis {
    if hosted.forge_repo.publish_to != hosted.forge_repo.repository {
        return Diagnosis::skipped("branches go to your fork");
    }
    let rules = match hosted.api.branch_rules(branch) {
        Ok(rules) => rules,
        Err(error) => {
            let detail = format!("they could not be read: {}", Error::from(error).message);
            return Diagnosis::warning(detail, "look at Settings > Rules on GitHub");
        }
    };
    let obstacle = |rule: &Rule| match rule.kind.as_str() {
        "required_signatures" if !signs => Some("git config commit.gpgsign true"),
        "branch_name_pattern" if rule.allows(branch.as_str()) != Some(true) => {
            Some("set publish.branch-prefix to a prefix that the rule allows")
        }
        kind if BARRIERS.contains(&kind) => {
            Some("exclude these branches from the ruleset, or change publish.branch-prefix")
        }
        _ => None,
    };
    let (mut kinds, mut fixes): (Vec<_>, Vec<_>) =
        rules.iter().filter_map(|rule| Some((rule.kind.as_str(), obstacle(rule)?))).unzip();
    if kinds.is_empty() {
        return Diagnosis::ok("no ruleset stands in the way of a new branch");
    }
    for list in [&mut kinds, &mut fixes] {
        list.sort_unstable();
        list.dedup();
    }
    let detail = format!(
        "unless you may bypass them, these rules would refuse a replacement's branch: {}",
        kinds.join(", ")
    );
    Diagnosis::warning(detail, fixes.join("; "))
}
