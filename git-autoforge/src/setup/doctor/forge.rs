//! The checks of the remote and of its forge.

use super::{Diagnosis, Health};
use crate::config::Config;
use crate::forge::{
    BranchRule, Connection, DEFAULT_PROVIDER, Hint, HostedForge, Provider, RemoteChoice,
    RepoAddress, RuleKind, Subject,
};
use crate::git::Repo;
use crate::model::{BranchName, Error, Result, TransactionId};
use crate::ui::Progress;

pub struct Findings {
    /// The name of the client's check: its program, or the kind of a forge that needs none.
    pub program: &'static str,
    pub client: Diagnosis,
    pub login: Diagnosis,
    pub push: Diagnosis,
    pub rules: Diagnosis,
    pub access: Diagnosis,
}

pub fn examine(repo: Option<&Repo>, config: &Config, progress: &Progress) -> Findings {
    let follow = |choice: RemoteChoice| choice.follow(|_| Some(Subject::Everything), progress);
    let choice = repo.map(|repo| RemoteChoice::with(repo, &config.forge).map(follow));
    let address = choice.iter().flatten().find_map(|choice| choice.address.as_ref());
    let mut findings = Findings::local(address.map_or(DEFAULT_PROVIDER, |it| it.provider));
    if let Some((repo, choice)) = repo.zip(choice)
        && let Err(error) =
            choice.and_then(|choice| examine_remote(&mut findings, repo, &choice, config, progress))
    {
        findings.push = Diagnosis::of(Err(error), "git remote --verbose");
    }
    findings
}

impl Findings {
    /// What is known without a remote.
    fn local(provider: &dyn Provider) -> Self {
        let not_hosted =
            || Diagnosis::skipped(&format!("there is no remote on {}", provider.name()));
        let program = provider.program().map_or(provider.kind(), |program| program.name);
        let client = match provider.program().map(|program| (program.version)()) {
            Some(Ok(version)) => Diagnosis::ok(version),
            Some(Err(Error { message, next, .. })) => {
                Diagnosis::warning(message, next.unwrap_or_else(|| format!("install {program}")))
            }
            None => Diagnosis::skipped("it needs the login"),
        };
        let push = Diagnosis::skipped("there is no remote");
        Self {
            program,
            client,
            login: not_hosted(),
            push,
            rules: not_hosted(),
            access: not_hosted(),
        }
    }
}

fn examine_remote(
    findings: &mut Findings,
    repo: &Repo,
    choice: &RemoteChoice,
    config: &Config,
    progress: &Progress,
) -> Result<()> {
    let Some(remote) = &choice.remote else { return Ok(()) };
    progress.stage(&format!("trying {}", remote.name));
    let sample = format!("{}1-replan-{}", config.publish.branch_prefix, TransactionId::from(0));
    let branch: BranchName =
        sample.parse().map_err(|error: Error| error.with_next("correct publish.branch-prefix"))?;
    let connection = match choice.client(progress) {
        None => {
            if let Some(unknown) = choice.unknown_forge() {
                findings.login = Diagnosis::warning(unknown.message, unknown.next);
            }
            Connection::plain(repo, choice, branch.clone())
        }
        Some(host) => {
            let RepoAddress { provider, host: server, .. } = host.address();
            if provider.missing_program().is_some() {
                findings.client.status = Health::Failed;
            }
            let logged_in = host.viewer().map_err(Error::from).and_then(|login| {
                if let Some(version) = host.server_version()? {
                    findings.client = Diagnosis::ok(version);
                }
                Ok((Connection::to_host(choice, host, login.as_deref())?, login))
            });
            let (connection, login) = match logged_in {
                Ok(logged_in) => logged_in,
                Err(error) => {
                    let check = match provider.program() {
                        Some(_) => provider.hint(Hint::CheckLogin),
                        None => "git config autoforge.forge.url".into(),
                    };
                    let fix = format!("check the network and `{check}`, then run this again");
                    findings.login = Diagnosis::of(Err(error), &fix);
                    findings.push = Diagnosis::skipped("it needs the login");
                    findings.rules = Diagnosis::skipped("they need the login");
                    findings.access = Diagnosis::skipped("it needs the login");
                    return Ok(());
                }
            };
            let who = login.as_deref().unwrap_or("an app or a workflow");
            findings.login = Diagnosis::ok(format!("{who} on {server}"));
            connection
        }
    };
    let mut target = remote.name.clone();
    if let Some(hosted) = connection.hosted() {
        let email = repo.config_value("user.email")?;
        findings.rules = branch_rules(hosted, &branch, repo.signs_commits()?, email.as_deref());
        findings.access = write_access(hosted);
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

/// Whether it is known whose reviews count. Other commands use the guess without saying so.
fn write_access(hosted: &HostedForge) -> Diagnosis {
    match hosted.host.access_guess() {
        Ok(None) => Diagnosis::ok("the forge says who has it, and so whose reviews count"),
        Ok(Some(guess)) => Diagnosis::warning(guess.rule, guess.fix),
        Err(error) => Diagnosis::warning(
            format!("could not ask who has it: {}", Error::from(error).message),
            "check the network, then run this again",
        ),
    }
}

/// Only ever a warning, as the forge also lists the rules that this login may bypass.
fn branch_rules(
    hosted: &HostedForge,
    branch: &BranchName,
    signs: bool,
    email: Option<&str>,
) -> Diagnosis {
    if hosted.forge_repo.publish_to != hosted.forge_repo.repository {
        return Diagnosis::skipped("branches go to your fork");
    }
    if hosted.host.repository().is_ok_and(|repository| repository.hides_branch_rules) {
        return Diagnosis::skipped("only an admin of the repository can read them");
    }
    let rules = match hosted.host.branch_rules(branch, email) {
        Ok(rules) => rules,
        Err(error) => {
            let detail = format!("they could not be read: {}", Error::from(error).message);
            return Diagnosis::warning(detail, hosted.host.provider().hint(Hint::ViewBranchRules));
        }
    };
    let fix = |rule: &BranchRule| {
        Some(match &rule.kind {
            RuleKind::RequiresSignatures if signs => return None,
            RuleKind::RequiresSignatures => "git config commit.gpgsign true".to_owned(),
            RuleKind::RefusesName => {
                "set publish.branch-prefix to a prefix that the rule allows".into()
            }
            RuleKind::RestrictsMessages(demand) => {
                format!("tell the agent, in AGENTS.md, that commit messages must {demand}")
            }
            RuleKind::RefusesAddress(demand) => {
                format!("set git's user.email, which must {demand}")
            }
            RuleKind::RefusesPush => {
                "exclude these branches from the rule, or change publish.branch-prefix".into()
            }
        })
    };
    let (mut kinds, mut fixes): (Vec<_>, Vec<_>) =
        rules.iter().filter_map(|rule| Some((rule.name.as_str(), fix(rule)?))).unzip();
    if kinds.is_empty() {
        return Diagnosis::ok("no rule blocks a new branch");
    }
    kinds.sort_unstable();
    kinds.dedup();
    fixes.sort_unstable();
    fixes.dedup();
    let detail = format!(
        "unless you may bypass them, these rules could refuse a new branch: {}",
        kinds.join(", ")
    );
    Diagnosis::warning(detail, fixes.join("; "))
}
