//! Gives parts their findings and their commits. A proposal and an agent's cut both get them here.

use std::collections::HashMap;

use crate::git::Repo;
use crate::git::credit::Credits;
use crate::journal::{Part, Place, Plan};
use crate::model::{CommitId, Finding, Result, RuledOut};

/// The open findings that went to no part by their file or by choice.
#[derive(Default)]
pub struct Shares {
    pub dropped: Vec<Finding>,
    /// Their ids. The last part has them.
    pub placeless: Vec<String>,
}

/// Each finding goes where its file is, or else to the part whose index `chosen` has for its id.
pub fn share_findings(
    parts: &mut [Part],
    dropped: &[String],
    open: &[Finding],
    ruled_out: &[RuledOut],
    chosen: &HashMap<String, usize>,
) -> Shares {
    let (mut shares, last) = (Shares::default(), Place::Part(parts.len().saturating_sub(1)));
    for finding in open {
        let place = Place::of(finding, parts, dropped);
        let place = place.or(chosen.get(&finding.id).map(|index| Place::Part(*index)));
        shares.placeless.extend(place.is_none().then(|| finding.id.clone()));
        match place.unwrap_or(last) {
            Place::Part(index) => parts[index].findings.push(finding.clone()),
            Place::Dropped => shares.dropped.push(finding.clone()),
        }
    }
    for it in ruled_out {
        // A ruling with no place must hold on whichever part the finding would be raised again.
        let place = Place::of(&it.finding, parts, dropped);
        for (index, part) in parts.iter_mut().enumerate() {
            if place.is_none_or(|place| place == Place::Part(index)) {
                part.ruled_out.push(it.clone());
            }
        }
    }
    shares
}

/// Commits each part's tree on top of the one before, in the name of the old change's authors. The
/// messages close nothing, so that only a merge of the closing part's pull request does.
pub fn commit_parts(
    repo: &Repo,
    credits: &Credits,
    plan: &Plan,
    start: &CommitId,
    parts: &[Part],
    trees: &[String],
) -> Result<Vec<CommitId>> {
    let old = plan.old.as_ref().map_or("", |old| &old.change.url);
    let issues = String::from_iter(plan.goal.bound.iter().map(|it| format!(" Refs #{it}.")));
    let mut heads = Vec::<CommitId>::new();
    for ((part, tree), number) in parts.iter().zip(trees).zip(1..) {
        let message =
            format!("{}\n\nPart {number} of {} of {old}.{issues}", part.title, parts.len());
        let parent = heads.last().unwrap_or(start);
        heads.push(credits.commit(repo, (tree, parent), &message, &part.paths)?);
    }
    Ok(heads)
}
