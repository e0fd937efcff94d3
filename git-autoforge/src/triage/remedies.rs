//! The remedy for each cause, with a sentence of advice and the command to type.

use super::causes::{Dispute, Found};
use super::facts::CommitFacts;
use super::judgement::named;
use super::keep::globs_to_keep;
use super::{Case, Cause, Remedy, Side, Standing, Verdict};
use crate::forge::Hint;
use crate::model::text::{counted, shell_word};
use crate::model::{Finding, without_replies};
use crate::reviews::is_routine;

pub(super) struct Cure {
    pub remedy: Remedy,
    pub advice: String,
    pub next: String,
    pub sides: Vec<Side>,
    pub keep: Vec<String>,
}

impl Cure {
    fn new(remedy: Remedy, advice: impl Into<String>, next: String) -> Self {
        Self { remedy, advice: advice.into(), next, sides: Vec::new(), keep: Vec::new() }
    }
}

pub(super) fn cure(
    found: &Found,
    verdict: Verdict,
    case: Case<'_>,
    commits: Option<&CommitFacts>,
) -> Cure {
    let name = &*shell_word(case.name);
    let run = || format!("git autoforge run --pr {name}");
    let go_on = |advice: &str, hint| {
        Cure::new(Remedy::Continue, advice, case.provider.map_or_else(run, |it| it.hint(hint)))
    };
    let replan = |how| replan(how, case, name, commits);
    match (verdict, found.cause) {
        (Verdict::Unreviewed, _) => go_on("review it", Hint::Review(name)),
        // A fix that nobody has reviewed yet may be the one that ends the loop.
        (Verdict::AwaitingReview, _) => go_on("review the latest push", Hint::Review(name)),
        (_, Cause::Checks) => {
            let advice = match (case.failed_checks, case.has_conflict) {
                (0, _) => "merge the base and resolve the conflict",
                (_, false) => "fix the checks; a replan would not help",
                (_, true) => "merge the base, resolve the conflict, and fix the checks",
            };
            Cure::new(Remedy::FixChecks, advice, run())
        }
        (Verdict::Clean, _) => go_on("see that its checks pass", Hint::ViewChecks(name)),
        (_, Cause::Scope) if let Some(commits) = commits => {
            let paths = named(&commits.growth.later);
            let advice = format!("move what came later to a pull request of its own: {paths}");
            Cure::new(Remedy::Split, advice, format!("git autoforge split {name}"))
        }
        (_, Cause::Nits) => defer(case, name),
        (_, Cause::Contradiction) if let Some(dispute) = &found.dispute => {
            decide(dispute, case, name)
        }
        (_, Cause::Recurring) => replan(" with a design that prevents this finding"),
        (_, Cause::Growth) => replan(", smaller, with only what the issue asks for"),
        (_, Cause::FixChurn | Cause::Rounds) => {
            replan(" from a clean base, with the findings as constraints")
        }
        (_, Cause::None | Cause::Unknown | Cause::Scope | Cause::Contradiction) => {
            go_on("continue with the review", Hint::ViewComments(name))
        }
    }
}

fn replan(how: &str, case: Case<'_>, name: &str, commits: Option<&CommitFacts>) -> Cure {
    // Without the latest commit, the change may have files that were not seen.
    let commits = commits.filter(|it| it.rounds.last().is_some_and(Option::is_some));
    let keep = commits.map_or(Vec::new(), |it| globs_to_keep(case.rounds, &it.changed));
    let mut command = format!("git autoforge replan {name}");
    command.extend(keep.iter().map(|glob| format!(" --keep {}", shell_word(glob))));
    if case.replans_are_used_up {
        command += " --force";
    }
    Cure { keep, ..Cure::new(Remedy::Replan, format!("build it again{how}"), command) }
}

/// The rule needs a minor finding in the latest round, so deferring them all ends it. A finding
/// without a label may be a real fault, and is never swept along.
fn defer(case: Case<'_>, name: &str) -> Cure {
    let latest = case.rounds.last().into_iter().flat_map(|round| &round.findings);
    let mut advice = "leave the minor findings for another change".to_owned();
    if let others @ 1.. = latest.filter(|finding| !is_routine(finding)).count() {
        advice += &format!(", and answer the latest round's {}", counted(others, "other finding"));
    }
    let command = format!("git autoforge findings {name} --defer minor --follow-up");
    Cure::new(Remedy::Defer, advice, command)
}

fn decide(Dispute { older, standing, newer, .. }: &Dispute, case: Case<'_>, name: &str) -> Cure {
    let side = |findings: &[Finding], standing, reason: String| {
        let ids: Vec<_> = findings.iter().map(|finding| shell_word(&finding.id)).collect();
        let (ids, reason) = (ids.join(","), shell_word(&reason));
        let Finding { id, author, text, url, .. } = findings[0].clone();
        let command = format!("git autoforge findings {name} --dismiss {ids} --reason {reason}");
        Side { finding: id, author, text: without_replies(&text).into(), url, standing, command }
    };
    let (old, new) = (&older[0].id, &newer[0].id);
    let keeps = match standing {
        Standing::Declined => format!("{old} was rightly declined"),
        _ => format!("Ruled for {old}"),
    };
    let older = side(older, *standing, format!("Ruled for {new}, which is to be fixed"));
    let newer = side(newer, Standing::Open, keeps);
    let mut advice =
        format!("a person must dismiss one side; without {new}, the code stays as it is");
    if let Some(provider) = case.provider {
        // A ruling posts nothing, and a reviewer who does not hear of it will ask again.
        advice += &format!(". Then tell the reviewers ({})", provider.hint(Hint::Comment(name)));
    }
    let next = newer.command.clone();
    Cure { sides: vec![older, newer], ..Cure::new(Remedy::Decide, advice, next) }
}
