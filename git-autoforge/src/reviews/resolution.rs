//! Which findings their reviewers no longer ask for, and which they ask for again.

use super::classify::Role;
use super::phrases;
use super::rounds::Pass;
use super::says_it_is_a_repeat;
use crate::forge::discussion::app_name;
use crate::model::REPLY;
use crate::model::{AuthorRole, Finding};

/// Nobody can resolve a finding that is not a thread. It holds until its author gives a verdict on
/// the whole change again.
pub(super) fn resolve_replaced(passes: &mut [Pass]) {
    // People and autoforge's runs can share one login.
    let reviewer =
        |pass: &Pass| (pass.author.as_deref().map(app_name).map(String::from), pass.run.clone());
    let verdicts = passes.iter().filter(|pass| covers_the_change(pass));
    let verdicts: Vec<_> = verdicts.map(|pass| (reviewer(pass), pass.at)).collect();
    for pass in passes {
        let own = reviewer(pass);
        let is_replaced = verdicts.iter().any(|(by, at)| *by == own && *at > pass.at);
        for finding in pass.findings.iter_mut().filter(|it| !is_thread(it)) {
            finding.is_resolved |= is_replaced;
        }
    }
}

fn covers_the_change(pass: &Pass) -> bool {
    match pass.role {
        Role::Comment | Role::Numbered(_) | Role::AllClear => true,
        // A bot's clean review may be of the new commits alone.
        Role::OfHead => pass.findings.is_empty() && !pass.by_app,
        Role::Unclear => false,
    }
}

fn is_thread(finding: &Finding) -> bool {
    finding.key.as_ref().is_some_and(|key| key.opening_post().is_some())
}

/// The last reply in which the person who opened a thread says that something is still wrong. A
/// bot's does not count, as it may answer each reply with another.
pub fn objection(finding: &Finding) -> Option<&str> {
    let author = finding.author.as_deref().filter(|_| finding.role != Some(AuthorRole::Bot))?;
    let replies = finding.text.split(REPLY).skip(1);
    let own = replies.filter_map(|reply| reply.strip_prefix(author)?.strip_prefix(":\n"));
    own.filter(|text| phrases::has_a_reservation(text) || says_it_is_a_repeat(text)).last()
}
