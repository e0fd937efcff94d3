use std::ffi::OsString;
use std::path::{Path, PathBuf};

use crate::config::{self, Config, user_file};
use crate::forge;
use crate::gate::{
    Gate, Kind, Reference, Report, Rules, Syntax, Violation, baseline, binding, gitleaks, remotes,
    sarif,
};
use crate::git::Repo;
use crate::git::objects::{DiscoveredRepo, Objects, Span};
use crate::journal::{self, BranchRole};
use crate::model::text::counted;
use crate::model::{Error, Exit, Result};
use crate::ui::{Ui, program_name};

const MAX_SHOWN: usize = 100;

const EXAMPLES: &str = "\
Examples:
  git autoforge check
      Check the commits that are not pushed yet.
  git autoforge check main..HEAD --issue 7
      Check a branch, whose commits may close issue 7 and no other.
  git autoforge check --all --baseline
      Exempt the old findings, so that only new ones are reported.
  git autoforge check --text description.md
      Check a pull request's description.";

/// Look for credentials and unintended closing keywords in commits
///
/// Reads everything that pushing the commits would publish: every version of every file, messages, author
/// fields and annotated tags. Only what a commit adds is reported. Exits 1 if anything is found.
#[derive(Default, clap::Args)]
#[command(after_long_help = EXAMPLES)]
pub struct Args {
    /// A range such as main..HEAD, or one commit [default: what no remote-tracking branch has]
    #[arg(conflicts_with = "all")]
    range: Option<String>,
    /// Check everything that any ref reaches
    #[arg(long)]
    all: bool,
    /// An issue that the commits may close; closing any other is then refused
    #[arg(long, value_name = "N", value_parser = binding::issue_number)]
    issue: Vec<u64>,
    /// Check a file ("-" for stdin) as text to publish, such as a pull request's description
    #[arg(long, value_name = "FILE", conflicts_with_all = ["range", "all", "issue"])]
    text: Option<PathBuf>,
    /// Exempt all that is found, by adding the fingerprints to gate.allow in .autoforge.toml
    #[arg(long, requires = "all", conflicts_with_all = ["range", "text"])]
    baseline: bool,
    /// Print one JSON document
    #[arg(long)]
    json: bool,
    /// Print the findings as SARIF 2.1.0, for code scanning
    #[arg(long, conflicts_with_all = ["json", "baseline"])]
    sarif: bool,
}

/// Runs `check [RANGE]` without building the command line parser, which takes a tenth of its time.
pub fn run_without_parser(args: &[OsString], ui: &Ui) -> Option<Result<Exit>> {
    let range = match args {
        [_, name] if name == "check" => None,
        [_, name, range] if name == "check" => {
            Some(range.to_str().filter(|it| !it.starts_with('-'))?)
        }
        _ => return None,
    };
    Some(run(Args { range: range.map(String::from), ..Args::default() }, ui))
}

pub fn run(args: Args, ui: &Ui) -> Result<Exit> {
    let report = match &args.text {
        Some(file) => check_text(file)?,
        None => check_commits(&args, ui)?,
    };
    if args.baseline {
        return write_baseline(&report, args.json, ui);
    }
    if args.sarif {
        print_sarif(&report, args.text.as_deref(), ui);
    } else if args.json {
        ui.json(&report);
    } else {
        describe(&report).iter().for_each(|line| ui.out(line));
        let scope = match args.text {
            Some(_) => "the text".to_owned(),
            None => counted(report.commits, "commit"),
        };
        match report.findings.len() {
            0 => ui.out(&format!("Nothing found in {scope}.")),
            count => ui.out(&format!("{} in {scope}.", counted(count, "finding"))),
        }
    }
    Ok(if report.findings.is_empty() { Exit::Done } else { Exit::Refused })
}

fn print_sarif(report: &Report, text_file: Option<&Path>, ui: &Ui) {
    let (count, limit) = (report.findings.len(), sarif::MAX_RESULTS);
    if count > limit {
        ui.progress().warn(&format!(
            "code scanning takes {limit} of the {count} findings, so the rest are left out; --json lists all"
        ));
    }
    let text_file = text_file.map(Path::to_string_lossy).unwrap_or_default();
    ui.json(&sarif::document(&report.findings, &text_file));
}

fn write_baseline(report: &Report, json: bool, ui: &Ui) -> Result<Exit> {
    let setup = DiscoveredRepo::discover()?;
    let entries = report.findings.iter().map(|finding| {
        (finding.fingerprint.as_str(), format!("{}, {}", finding.rule, finding.place()))
    });
    let added = baseline::allow(&setup.repo, &entries.collect::<Vec<_>>())?;
    let file = config::FILE_NAME;
    if !setup.values("autoforge.gate.allow").is_empty() {
        ui.progress().warn(&format!(
            "git config autoforge.gate.allow overrides the list in {file}; move its values there and unset it"
        ));
    }
    if json {
        let mut document = serde_json::json!(report);
        document["added"] = added.into();
        ui.json(&document);
    } else if added == 0 {
        ui.out(&format!(
            "Nothing new in {}; {file} was not changed.",
            counted(report.commits, "commit")
        ));
    } else {
        ui.out(&format!("Added {} to gate.allow in {file}.", counted(added, "fingerprint")));
        ui.hint("review the list, revoke each credential that is real, then commit the file");
    }
    Ok(Exit::Done)
}

fn check_text(file: &Path) -> Result<Report> {
    let file = if file == Path::new("-") { Path::new("/dev/stdin") } else { file };
    let text = user_file::read_even_if_empty(file, "text file")?;
    // Text can be checked anywhere; a repository only adds its own rules.
    let (gate, syntax) = match DiscoveredRepo::discover() {
        Ok(setup) => configured_gate(&setup)?,
        Err(_) => (Gate::new(&config::Gate::default())?, forge::DEFAULT_PROVIDER.syntax()),
    };
    Ok(Report { findings: gate.check_text(&text, syntax), ..Report::default() })
}

fn check_commits(args: &Args, ui: &Ui) -> Result<Report> {
    let setup = DiscoveredRepo::discover()?;
    let (gate, syntax) = configured_gate(&setup)?;
    let objects = Objects::open(&setup.repo)?;
    let ids = |prefix| Ok::<Vec<_>, Error>(objects.refs(prefix)?.iter().map(|r| r.id).collect());
    let head: Vec<_> = objects.head()?.into_iter().collect();
    let span = match &args.range {
        Some(range) => objects.span(range)?,
        None if args.all => Span { tips: [ids("refs/")?, head.clone()].concat(), hidden: vec![] },
        None => Span { tips: head.clone(), hidden: ids("refs/remotes/")? },
    };
    let bound = if !args.issue.is_empty() {
        Some(args.issue.clone())
    } else if args.all {
        None
    } else {
        let named = args.range.as_deref().and_then(|range| range.rsplit("..").next());
        let named = named.map(|tip| binding::branch_of(tip, &objects)).transpose()?.flatten();
        let current = if span.tips == head { objects.current_branch()? } else { None };
        let branches: Vec<_> = named.iter().chain(&current).map(String::as_str).collect();
        bound_issues(&setup, &branches)?
    };
    let base_remote = Some(remotes::base_remote(&setup).to_owned());
    let rules =
        Rules { syntax, bound, home: remotes::home(&setup), honour_marks: true, base_remote };
    let mut report = gate.check_span(&objects, &span, &rules)?;
    apply_gitleaks_paths(&setup.repo, &mut report, ui);
    if args.all {
        // Most of that history has closed its issues long ago.
        (report.closes, report.reopens) = Default::default();
    }
    Ok(report)
}

/// The gate as the working tree configures it, and the syntax of this clone's forge.
pub(super) fn configured_gate(setup: &DiscoveredRepo) -> Result<(Gate, &'static Syntax)> {
    let file = config::working_tree_file(&setup.repo)?.unwrap_or_default();
    let config = Config::from_parts(&file, &setup.overrides())?;
    let provider = forge::provider_for(&config.forge, remotes::home_url(setup).as_deref());
    Ok((Gate::new(&config.gate)?, provider.syntax()))
}

pub(super) fn apply_gitleaks_paths(repo: &Repo, report: &mut Report, ui: &Ui) {
    let read = || {
        let file = repo.work_tree().map(|top| top.join(gitleaks::FILE_NAME));
        let file = file.filter(|file| file.exists());
        file.map(|file| user_file::read_even_if_empty(&file, "file")).transpose()
    };
    gitleaks::apply(&mut report.findings, read).iter().for_each(|text| ui.progress().warn(text));
}

/// The issues of the first of these branches that is bound to any, by git config or as a task's own.
pub(super) fn bound_issues(setup: &DiscoveredRepo, branches: &[&str]) -> Result<Option<Vec<u64>>> {
    for branch in branches {
        let mut issues = binding::configured(setup, branch)?;
        if issues.is_empty()
            && let Some(task_name) = binding::task_name(branch)
        {
            issues = role_of(&setup.repo, branch)?.bound;
            // A clone that has no journal can still use the name.
            if issues.is_empty() {
                issues.extend(binding::issue_number(task_name).ok());
            }
        }
        if !issues.is_empty() {
            return Ok(Some(issues));
        }
    }
    Ok(None)
}

/// Reads every journal, so call it only for a branch that a journal is likely to mention.
pub(super) fn role_of(repo: &Repo, branch: &str) -> Result<BranchRole> {
    let histories = journal::read_all(repo)?;
    Ok(journal::branch_role(histories.iter().map(|history| &history.task), branch))
}

/// The findings, then the issues that would be closed or reopened.
pub(super) fn describe(report: &Report) -> Vec<String> {
    let mut paragraphs: Vec<_> =
        report.findings.iter().take(MAX_SHOWN).map(describe_finding).collect();
    if report.findings.len() > MAX_SHOWN {
        let more = report.findings.len() - MAX_SHOWN;
        paragraphs.push(format!(
            "And {more} more. To list them all, run `{} check --json`.",
            program_name()
        ));
    }
    for references in [&report.closes, &report.reopens] {
        let Some(verb) = references.first().map(|first| first.action.verb()) else { continue };
        let issues: Vec<_> = references.iter().map(Reference::to_string).collect();
        paragraphs.push(format!("On the default branch, this would {verb} {}.", issues.join(", ")));
    }
    paragraphs
}

fn describe_finding(finding: &Violation) -> String {
    let by_fingerprint = format!("add \"{}\" to gate.allow", finding.fingerprint);
    let by_mark = match finding.kind {
        _ if finding.commit.is_none() || finding.line.is_none() => "",
        Kind::Secret if finding.already_on.is_none() => {
            ", or mark the line autoforge:allow in that commit"
        }
        _ => "",
    };
    format!(
        "{}: {}\n  fix:    {}\n  exempt: {by_fingerprint} in {}{by_mark}",
        finding.place(),
        finding.problem,
        finding.remedy,
        config::FILE_NAME,
    )
}
