//! Lists a pull request's deferred findings in an issue, and links that from the pull request. Pure.
//!
//! Markers on the forge say which findings are listed already, so a clone without the journal adds
//! to the same issue.

use std::collections::HashSet;

use super::description::{deferred_line, inert};
use super::{Flow, State, record};
use crate::forge::Issue;
use crate::forge::marker::{self, Marker};
use crate::journal::{Effect, Event, FollowedUp, Invocation, Outcome, Topic};
use crate::model::text::{clip, digest};
use crate::model::{ChangeRef, FindingKey, PrNumber, RuledOut};
use crate::ui::one_line;

/// Of one list, which with its marker has to fit in one description or comment.
const MOST_BYTES: usize = 30_000;

/// The issue's title and text, for a change that has no forge to open it on.
pub fn follow_up_text(change: &ChangeRef, deferred: &[RuledOut]) -> String {
    let (name, lines) = (inert(&change.url), String::from_iter(deferred.iter().map(line)));
    format!("{}\n\n{}\n\n{lines}", title(&name), opening(&name))
}

fn title(change: &str) -> String {
    format!("Findings deferred in the review of {change}")
}

fn opening(change: &str) -> String {
    format!("These findings on {change} were left for another change:")
}

fn line(deferred: &RuledOut) -> String {
    let reason = deferred.reason.as_ref();
    let reason = reason.map(|text| format!("\n  Reason: {}", inert(&clip(&one_line(text), 200))));
    format!("{}{}\n", deferred_line(&deferred.finding), reason.unwrap_or_default())
}

/// What a marker calls a finding.
fn name_of(RuledOut { finding, .. }: &RuledOut) -> String {
    digest(finding.key.as_ref().map_or(&finding.text, FindingKey::as_str))
}

/// The names and the lines of the findings, in parts that each fit in one post.
fn lists<'a>(findings: impl Iterator<Item = &'a RuledOut>) -> Vec<(Vec<String>, String)> {
    let mut lists = Vec::<(Vec<String>, String)>::new();
    for finding in findings {
        let (names, lines) = match lists.last_mut().filter(|(_, lines)| lines.len() < MOST_BYTES) {
            Some(list) => list,
            None => lists.push_mut(Default::default()),
        };
        names.push(name_of(finding));
        *lines += &line(finding);
    }
    lists
}

impl<'a> State<'a> {
    /// `rulings` is how many the task has. If the forge refuses a write, this returns it.
    pub fn follow_up(
        self,
        (number, rulings): (PrNumber, usize),
        deferred: &[RuledOut],
        guard: impl Fn() -> Flow,
    ) -> Flow<Option<&'a Invocation>> {
        if self.transaction.followed_up.iter().any(|it| it.covers(number, rulings)) {
            return Ok(None);
        }
        // Each write is first journaled further down, and is delivered from here.
        for begun in self.transaction.current_attempt().iter().filter(|it| is_follow_up(it)) {
            let invocation = self.post(begun.effect.clone(), &guard)?;
            if invocation.outcome() == Some(Outcome::Failed) {
                return Ok(Some(invocation));
            }
            self.require(invocation)?;
        }
        let Some((issue, url)) = self.list_in_issue(number, deferred)? else { return Ok(None) };
        let text = format!("The findings that were deferred here are listed in {url}.");
        let body = self.body(&text, &marker::FollowUpLink { issue });
        let link = Effect::Comment { number, topic: Topic::FollowUpLink(issue), body };
        if self.copies_of(&link)?.is_empty() {
            self.announce(&link)?;
        }
        Err(record(Event::FollowedUp(FollowedUp { number, issue: url.into(), rulings })))
    }

    /// Returns the issue's number and URL. Nobody reads a closed issue, so nothing is added to one.
    fn list_in_issue(
        self,
        number: PrNumber,
        deferred: &[RuledOut],
    ) -> Flow<Option<(PrNumber, &'a str)>> {
        let (issues, mut listed) = (self.follow_up_issues(number)?, HashSet::new());
        for issue in &issues {
            let comments = self.comments(PrNumber(issue.number))?.iter();
            let ours = comments.filter(|it| self.is_ours(it.author.as_ref())).map(|it| &it.body);
            let markers = ours.chain([&issue.body]).filter_map(|it| marker::FollowUp::find(it));
            listed.extend(markers.flat_map(|marker| marker.findings));
        }
        let place = |issue: &&'a Issue| (PrNumber(issue.number), issue.url.as_str());
        let mut open = issues.iter().find(|issue| issue.is_open).map(place);
        for (findings, lines) in lists(deferred.iter().filter(|it| !listed.contains(&name_of(it))))
        {
            let list = crc32fast::hash(findings.concat().as_bytes());
            let (name, lines) = (number.to_string(), lines.trim_end());
            let marker = marker::FollowUp { pull_request: number, findings };
            let body = self.body(&format!("{}\n\n{lines}", opening(&name)), &marker);
            let effect = match open {
                Some((issue, _)) => {
                    Effect::Comment { number: issue, topic: Topic::FollowUp(list), body }
                }
                None => Effect::OpenIssue { about: number, list, title: title(&name), body },
            };
            self.announce(&effect)?;
            // It has been delivered, and the forge does not show it yet.
            let tries = self.transaction.invocations_for(&effect);
            let mut answers = tries.into_iter().filter_map(|it| it.answer.as_ref());
            open = open.or(answers.find_map(|it| Some((it.pull_request?, it.stdout.as_str()))));
        }
        Ok(open.or(issues.last().map(place)))
    }

    /// Ours for this pull request, oldest first.
    pub(super) fn follow_up_issues(self, number: PrNumber) -> Flow<Vec<&'a Issue>> {
        let is_for_it = |issue: &&Issue| {
            self.is_ours(issue.author.as_ref())
                && marker::FollowUp::find(&issue.body).is_some_and(|it| it.pull_request == number)
        };
        Ok(self.issues_after(number)?.iter().filter(is_for_it).collect())
    }
}

fn is_follow_up(invocation: &Invocation) -> bool {
    matches!(
        invocation.effect,
        Effect::OpenIssue { .. }
            | Effect::Comment { topic: Topic::FollowUp(_) | Topic::FollowUpLink(_), .. }
    )
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::model::{Disposition, Finding};

    #[test]
    fn a_long_list_is_cut_into_posts_and_loses_nothing() {
        let deferred = |index: usize| RuledOut {
            finding: Finding { text: format!("{index} {}", "<".repeat(300)), ..Finding::default() },
            ruling: Disposition::Deferred,
            reason: Some("@".repeat(300)),
        };
        let all: Vec<_> = (0..100).map(deferred).collect();
        let lists = lists(all.iter());
        assert!(lists.len() > 1 && lists.iter().all(|(_, lines)| lines.len() < 40_000));
        let names: HashSet<_> = lists.iter().flat_map(|(names, _)| names).collect();
        assert_eq!(names.len(), all.len());
    }
}
