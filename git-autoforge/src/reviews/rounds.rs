//! Which reviews make up one round.

use std::collections::HashSet;

use jiff::Timestamp;

use super::assign_ids;
use super::classify::Role;
use crate::forge::discussion::{Discussion, Push, app_name};
use crate::model::{Finding, Round, TransactionId};

/// One reviewer's review of the change, or a part of it such as a thread.
pub struct Pass {
    pub role: Role,
    pub at: Timestamp,
    pub author: Option<String>,
    pub by_app: bool,
    /// The run that posted it, if autoforge did.
    pub run: Option<TransactionId>,
    pub head: Option<String>,
    pub findings: Vec<Finding>,
}

/// When each commit became the head, as far as is known.
pub struct Heads {
    /// Oldest first; empty where the pushes could not be read.
    timeline: Vec<Push>,
    known: Vec<String>,
}

impl Heads {
    pub fn of(discussion: &Discussion) -> Self {
        let reviews = discussion.reviews.iter().map(|review| (&review.commit, review.post.at));
        let threads = discussion.threads.iter().map(|thread| (&thread.commit, thread.opening.at));
        let reviewed = reviews.chain(threads);
        let mut reviewed: Vec<Push> = reviewed
            .filter_map(|(commit, at)| Some(Push { commit: commit.clone()?, at }))
            .collect();
        reviewed.sort_by_key(|push| push.at);
        let mut timeline = discussion.pushes.clone();
        let mut known: Vec<String> = timeline.iter().map(|push| push.commit.clone()).collect();
        // Once the present head has been reviewed, it is the head whatever the commits' dates say.
        let of_head = reviewed.iter().find(|push| push.commit == discussion.head.as_str());
        timeline.extend(of_head.filter(|_| !discussion.pushes.is_empty()).cloned());
        // A commit that a force-push removed is known only from its first review.
        for push in reviewed {
            if !known.contains(&push.commit) {
                known.push(push.commit.clone());
                timeline.extend((!discussion.pushes.is_empty()).then_some(push));
            }
        }
        known.push(discussion.head.to_string());
        timeline.sort_by_key(|push| push.at);
        Self { timeline, known }
    }

    /// The commit that a review names, in full, or else the head at its time.
    pub fn reviewed(&self, named: Option<&str>, at: Timestamp) -> Option<String> {
        let Some(named) = named else {
            return self.timeline.iter().rfind(|push| push.at <= at).map(|it| it.commit.clone());
        };
        let full = self.known.iter().find(|commit| commit.starts_with(named));
        Some(full.map_or(named, String::as_str).to_owned())
    }

    fn moved_after(&self, at: Timestamp) -> bool {
        self.timeline.last().is_some_and(|push| push.at > at)
    }
}

/// The rounds, oldest first, and whether the head is newer than the last.
pub fn group(mut passes: Vec<Pass>, heads: &Heads, current: &str) -> (Vec<Round>, bool) {
    passes.sort_by_key(|pass| pass.at);
    let (unclear, passes): (Vec<_>, Vec<_>) =
        passes.into_iter().partition(|pass| pass.role == Role::Unclear);
    let mut groups: Vec<Vec<Pass>> = Vec::new();
    for pass in passes {
        match find_round(&groups, &pass) {
            Some(index) => groups[index].push(pass),
            None => groups.push(vec![pass]),
        }
    }
    unclear.into_iter().for_each(|pass| add_if_otherwise_clean(&mut groups, pass));
    let head_is_newer = groups.last().is_some_and(|last| match head_of(last) {
        // A slow review of an old commit can arrive after that of the head.
        Some(_) => !groups.iter().any(|group| head_of(group) == Some(current)),
        None => last.iter().all(|pass| heads.moved_after(pass.at)),
    });
    let mut rounds: Vec<Round> = Vec::new();
    for group in groups {
        let next = rounds.last().map_or(1, |last| last.number + 1);
        let number = number_of(&group).map_or(next, |stated| stated.max(next));
        let head = head_of(&group).map(str::to_owned);
        let mut findings: Vec<Finding> = group.into_iter().flat_map(|pass| pass.findings).collect();
        // A numbered comment is posted twice if the response to the first request was lost.
        let mut seen = HashSet::new();
        findings.retain(|it| it.id.is_empty() || seen.insert((it.id.clone(), it.text.clone())));
        rounds.push(Round { number, head, findings });
    }
    assign_ids(&mut rounds);
    (rounds, head_is_newer)
}

/// Adds a text that was not understood where its head would otherwise be called clean: to the
/// head's round, or as a new round after a clean one.
fn add_if_otherwise_clean(groups: &mut Vec<Vec<Pass>>, pass: Pass) {
    let is_clean = |group: &[Pass]| group.iter().all(|it| it.findings.is_empty());
    let before = groups.partition_point(|group| group[0].at <= pass.at);
    let own = match pass.head.as_deref() {
        Some(head) => groups.iter().rposition(|group| head_of(group) == Some(head)),
        None => groups.len().checked_sub(1).map(|last| before.min(last)),
    };
    match own {
        Some(index) => {
            let group = &mut groups[index];
            // Its author's later approval replaces it.
            let is_replaced = group.iter().any(|it| it.author == pass.author && it.at > pass.at);
            if is_clean(group) && !is_replaced {
                group.push(pass);
            }
        }
        None if groups[..before].last().is_some_and(|last| is_clean(last)) => {
            groups.insert(before, vec![pass])
        }
        None => {}
    }
}

/// The existing round that a pass belongs to, or `None` if it starts a new one.
fn find_round(groups: &[Vec<Pass>], pass: &Pass) -> Option<usize> {
    if let Role::Numbered(number) = pass.role
        && let Some(latest) = groups.iter().rposition(|group| number_of(group).is_some())
        && number_of(&groups[latest]) == Some(number)
    {
        return Some(latest);
    }
    let index = match &pass.head {
        Some(head) => groups.iter().rposition(|group| head_of(group) == Some(head))?,
        None => groups.len().checked_sub(1).filter(|&last| head_of(&groups[last]).is_none())?,
    };
    let group = &groups[index];
    let same_author = |other: &Pass| {
        other.author.as_deref().map(app_name) == pass.author.as_deref().map(app_name)
    };
    let mut finders = group.iter().filter(|other| !other.findings.is_empty()).peekable();
    let begins_a_round = match pass.role {
        // Without a head, only the threads of one review are known to belong together.
        Role::OfHead | Role::Unclear => {
            pass.head.is_none() && group.iter().all(|other| other.at != pass.at)
        }
        Role::Comment => {
            group.iter().any(|other| other.role == Role::Comment && same_author(other))
        }
        Role::Numbered(_) => number_of(group).is_some(),
        // One reviewer can withdraw its own findings, but not another's.
        Role::AllClear => finders.peek().is_some() && finders.all(same_author),
    };
    (!begins_a_round).then_some(index)
}

fn head_of(group: &[Pass]) -> Option<&str> {
    group.iter().find_map(|pass| pass.head.as_deref())
}

fn number_of(group: &[Pass]) -> Option<u32> {
    group.iter().find_map(|pass| if let Role::Numbered(n) = pass.role { Some(n) } else { None })
}
