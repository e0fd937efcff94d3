//! The remedy for each cause, with a sentence of advice and the command to type.

use super::facts::CommitFacts;
use super::judgement::{PATHS_NAMED, named};
use super::{Case, Cause, Remedy, Verdict};
use crate::forge::Hint;
use crate::model::text::shell_word;
use crate::reviews::is_routine;

pub(super) fn for_cause(
    cause: Cause,
    verdict: Verdict,
    case: Case<'_>,
    commits: Option<&CommitFacts>,
) -> (Remedy, String, String) {
    let name = &*shell_word(case.name);
    let on_forge = |hint| match case.provider {
        Some(provider) => provider.hint(hint),
        None => format!("git autoforge run --pr {name}"),
    };
    let go_on = |advice: &str, hint| (Remedy::Continue, advice.to_owned(), on_forge(hint));
    let replan = |how: &str| {
        let force = if case.replans_are_used_up { " --force" } else { "" };
        let command = format!("git autoforge replan {name}{force}");
        (Remedy::Replan, format!("build it again{how}"), command)
    };
    match (verdict, cause, commits) {
        (Verdict::Unreviewed, ..) => go_on("review it", Hint::Review(name)),
        // A fix that nobody has reviewed yet may be the one that ends the loop.
        (Verdict::AwaitingReview, ..) => go_on("review the latest push", Hint::Review(name)),
        (_, Cause::Checks, _) => {
            let advice = match (case.failed_checks, case.has_conflict) {
                (0, _) => "merge the base and resolve the conflict",
                (_, false) => "fix the checks; a replan would not help",
                (_, true) => "merge the base, resolve the conflict, and fix the checks",
            };
            (Remedy::FixChecks, advice.into(), on_forge(Hint::ViewChecks(name)))
        }
        (Verdict::Clean, ..) => go_on("see that its checks pass", Hint::ViewChecks(name)),
        (_, Cause::Scope, Some(commits)) => {
            let paths = named(&commits.growth.later);
            let advice = format!("move what came later to a pull request of its own: {paths}");
            (Remedy::Split, advice, split_command(commits))
        }
        (_, Cause::Nits, _) => {
            let latest = case.rounds.last().into_iter().flat_map(|round| &round.findings);
            let minor = latest.filter(|finding| is_routine(finding));
            let ids: Vec<_> = minor.map(|finding| shell_word(&finding.id)).collect();
            let command = format!("git autoforge findings {name} --defer {}", ids.join(","));
            (Remedy::Defer, "leave the minor findings for another change".into(), command)
        }
        (_, Cause::Contradiction, _) => {
            let advice = "a person must choose one side, and say so in the review";
            (Remedy::Decide, advice.into(), on_forge(Hint::Comment(name)))
        }
        (_, Cause::Recurring, _) => replan(" with a design that prevents this finding"),
        (_, Cause::Growth, _) => replan(", smaller, with only what the issue asks for"),
        (_, Cause::FixChurn | Cause::Rounds, _) => {
            replan(" from a clean base, with the findings as constraints")
        }
        (_, Cause::None | Cause::Unknown | Cause::Scope, _) => {
            go_on("continue with the review", Hint::ViewComments(name))
        }
    }
}

/// Prints the largest parts that came later as a patch, which applies to the base.
fn split_command(commits: &CommitFacts) -> String {
    let parts = commits.growth.later.iter().take(PATHS_NAMED);
    let paths = parts.map(|part| shell_word(&format!(":/{}", part.path)).into_owned());
    format!("git diff {} -- {}", commits.latest_range, paths.collect::<Vec<_>>().join(" "))
}
