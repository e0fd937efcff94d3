//! The part of a description that shows a split's stack, what was checked and what was dropped.

use std::collections::HashSet;

use super::rulings::link;
use super::{code, inert, name_and_author, syntax};
use crate::forge;
use crate::journal::{Candidate, Effect, OldChange, Publication, SplitPlan, Transaction};
use crate::model::paths::in_folders;
use crate::model::text::{counted, shell_word, some_of};

/// `None` for a pull request that is no part of a split.
pub(super) fn section(
    transaction: &Transaction,
    candidate: &Candidate,
    publication: &Publication<'_>,
) -> Option<String> {
    let (split, old) = transaction.plan.split.as_ref().zip(transaction.plan.old.as_ref())?;
    let blocks = [
        Some(stack(transaction, candidate, publication, old)),
        Some(checked(transaction, publication, split, old)),
        shared_files(candidate, publication),
        dropped(transaction, candidate, split, old),
    ];
    let text: String = blocks.into_iter().flatten().map(|block| block + "\n\n").collect();
    Some(syntax(transaction).without_actions(&text))
}

/// The parts after this one have no number yet. The comment on the old pull request links them all.
fn stack(
    transaction: &Transaction,
    candidate: &Candidate,
    publication: &Publication<'_>,
    old: &OldChange,
) -> String {
    let (name, count) = (name_and_author(old), candidate.parts.len());
    if count == 1 {
        return format!("This is {name}, without what is dropped below.");
    }
    let row = |it: &Publication<'_>| {
        let number = transaction.opened.get(it.index).and_then(|change| change.number);
        let place = match number.filter(|_| it.index < publication.index) {
            _ if it.index == publication.index => "**this one**".into(),
            Some(number) => number.to_string(),
            None if old.change.number.is_none() => code(it.branch.as_str()),
            None => "to follow".into(),
        };
        format!("{}. {} ({place})\n", it.index + 1, inert(it.title))
    };
    let rows = String::from_iter(transaction.publications(candidate).iter().map(row));
    let base = code(transaction.plan.base_branch.as_str());
    let how = match old.change.number {
        Some(_) => format!(
            "Delete each branch as you merge it, which moves the next part onto {base}. If you keep \
             the branch, or squash or rebase, run `git autoforge run --pr NUMBER` on the next part first."
        ),
        None => "After a squash or a rebase, run `git autoforge run --pr BRANCH` on the next part first.".into(),
    };
    let number = publication.index + 1;
    format!(
        "**Part {number} of {count}** of {name}:\n\n{rows}\n\
         Each is based on the one before it. Merge them into {base} in this order. {how}"
    )
}

fn checked(
    transaction: &Transaction,
    publication: &Publication<'_>,
    split: &SplitPlan,
    old: &OldChange,
) -> String {
    let passed = transaction.current_attempt().iter().filter_map(|it| match &it.effect {
        Effect::Command { commit, digest, .. } if it.succeeded() && commit == publication.head => {
            Some(digest)
        }
        _ => None,
    });
    let head = publication.head.short();
    let validation = match passed.collect::<HashSet<_>>().len() {
        0 => format!("No validation command was run on {head}."),
        count => format!("{} passed on {head}.", counted(count, "validation command")),
    };
    let start = transaction.main_job().map_or(&transaction.base, |job| &job.spec.start);
    let less = if split.dropped.is_empty() { "" } else { ", less what is dropped" };
    format!(
        "**Checked.** {validation} The top of the stack has exactly the old change at {}, on the base at {}{less}.",
        old.head.short(),
        start.short()
    )
}

/// In these files, the part may have lines that the old change never had.
fn shared_files(candidate: &Candidate, publication: &Publication<'_>) -> Option<String> {
    let later = candidate.parts.iter().skip(publication.index + 1).flat_map(|part| &part.paths);
    let later: HashSet<_> = later.collect();
    let shared = publication.part?.paths.iter().filter(|path| later.contains(path));
    let shared: Vec<_> = shared.map(|path| code(path)).collect();
    (!shared.is_empty()).then(|| {
        format!(
            "**Cut between parts**, and so in a form that the old review did not see: {}.",
            some_of(&shared)
        )
    })
}

fn dropped(
    transaction: &Transaction,
    candidate: &Candidate,
    split: &SplitPlan,
    old: &OldChange,
) -> Option<String> {
    let names = Some(&split.dropped).filter(|paths| !paths.is_empty())?.iter().map(|it| code(it));
    let paths = in_folders(&split.dropped, candidate.parts.iter().flat_map(|part| &part.paths));
    let paths: Vec<_> = paths.into_iter().map(shell_word).collect();
    // The forge's own ref outlasts the branch.
    let provider = forge::provider_of(transaction.plan.forge_repo.as_ref());
    let fetch = old.change.number.map(|it| format!("git fetch origin {}\n", provider.head_ref(it)));
    let commands = format!(
        "{}git --literal-pathspecs diff --binary {}...{} -- {} | git apply --3way",
        fetch.unwrap_or_default(),
        transaction.plan.base.short(),
        old.head.short(),
        paths.join(" ")
    );
    let findings: Vec<_> = split.dropped_findings.iter().map(link).collect();
    let findings = match findings.len() {
        0 => String::new(),
        count => {
            format!(" {} went with it: {}.", counted(count, "open finding"), some_of(&findings))
        }
    };
    // No file's name can end an indented block, as it could a fenced one.
    Some(format!(
        "**Dropped**, and in no part: {}.{findings} The old branch keeps it. To get it, run this at \
         the top of a clone:\n\n    {}",
        some_of(&names.collect::<Vec<_>>()),
        commands.replace(['\r', '\n'], "\n    ")
    ))
}
