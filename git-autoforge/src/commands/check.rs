use std::path::{Path, PathBuf};

use crate::config::{self, user_file};
use crate::gate::{Gate, Report, baseline, binding, sarif};
use crate::git::Repo;
use crate::model::text::counted;
use crate::model::{Exit, Result};
use crate::ui::Ui;
use crate::{check, forge};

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
#[derive(clap::Args)]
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
    /// With --all, exempt all that is found, by adding the fingerprints to gate.allow in .autoforge.toml
    #[arg(long, requires = "all", conflicts_with_all = ["range", "text"])]
    baseline: bool,
    /// Print one JSON document
    #[arg(long)]
    json: bool,
    /// Print the findings as SARIF 2.1.0, for code scanning
    #[arg(long, conflicts_with_all = ["json", "baseline"])]
    sarif: bool,
}

pub fn run(args: Args, ui: &Ui) -> Result<Exit> {
    let report = match &args.text {
        Some(file) => check_text(file)?,
        None => {
            let Args { range, all, issue, .. } = &args;
            check::commits(range.as_deref(), *all, issue, ui)?
        }
    };
    if args.baseline {
        return write_baseline(&report, args.json, ui);
    }
    if args.sarif {
        print_sarif(&report, args.text.as_deref(), ui);
    } else if args.json {
        ui.json(&report);
    } else {
        check::describe(&report).iter().for_each(|line| ui.out(line));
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
    let repo = Repo::discover()?;
    let entries = report.findings.iter().map(|finding| {
        (finding.fingerprint.as_str(), format!("{}, {}", finding.rule, finding.place()))
    });
    let added = baseline::allow(&repo, &entries.collect::<Vec<_>>())?;
    let file = config::FILE_NAME;
    if !repo.config_values("autoforge.gate.allow").is_empty() {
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
    let (gate, syntax) = match Repo::discover() {
        Ok(repo) => check::configured_gate(&repo)?,
        Err(_) => (Gate::new(&config::Gate::default())?, forge::DEFAULT_PROVIDER.syntax()),
    };
    Ok(Report { findings: gate.check_text(&text, syntax), ..Report::default() })
}
