//! Reviews in free Markdown, as Claude and other agents write them.

use super::outline::{self, Block, IMPLIED_HEADING, Kind};
use super::{finding_from, labels, phrases};
use crate::model::Finding;

/// What a heading announces.
#[derive(Clone, Copy, PartialEq, Eq)]
enum Topic {
    Problems,
    /// Praise, a summary, a list of what was checked or has been fixed.
    NoProblems,
    Unknown,
}

/// The findings, and the text that is left.
pub fn parse(text: &str) -> (Vec<Finding>, String) {
    let blocks = outline::parse(text);
    // "No issues found. I checked: ..." lists no findings, unless under a heading that says so.
    let approved = sections(&blocks).any(approves_the_whole)
        && !phrases::asks_for_a_change(text)
        && !pattern!(r"(?i)found [1-9][0-9]* (?:issue|bug)").is_match(text);
    let listed = split(&blocks, approved);
    if listed.0.is_empty()
        && !approved
        && let Some(titled) = by_subheading(&blocks)
    {
        return titled;
    }
    listed
}

/// Whether a text that is not expected to list findings seems to have some.
pub fn may_have_findings(text: &str) -> bool {
    let names_a_line =
        |it: &Block| labels::location(&it.text).is_some_and(|(_, line)| line.is_some());
    phrases::asks_for_a_change(text) || outline::parse(text).iter().any(names_a_line)
}

fn sections(blocks: &[Block]) -> impl Iterator<Item = &[Block]> {
    blocks.chunk_by(|_, next| !matches!(next.kind, Kind::Heading(_)))
}

fn approves_the_whole(section: &[Block]) -> bool {
    let is_of_a_part = matches!(section, [Block { kind: Kind::Heading(_), text }, ..]
        if phrases::names_an_aspect(text) && !text.to_lowercase().contains("review"));
    !is_of_a_part && section.iter().any(|it| it.kind != Kind::Item && phrases::approves(&it.text))
}

/// For a review that lists nothing, but gives each of its points a subheading.
fn by_subheading(blocks: &[Block]) -> Option<(Vec<Finding>, String)> {
    let is_point = |group: &&[Block]| match group {
        [Block { kind: Kind::Heading(_), text }, _, ..] => {
            topic_of(text) == Topic::Unknown
                && !is_category(text)
                && !text.to_lowercase().contains("review")
        }
        _ => false,
    };
    let (points, rest): (Vec<_>, Vec<_>) = sections(blocks).partition(is_point);
    let findings: Vec<_> = points.into_iter().map(|it| finding_from(&outline::join(it))).collect();
    (!findings.is_empty()).then(|| (findings, outline::join(rest.into_iter().flatten())))
}

fn split(blocks: &[Block], approved: bool) -> (Vec<Finding>, String) {
    let (mut findings, mut rest) = (Vec::new(), Vec::new());
    let mut headings: Vec<(usize, Topic, &str)> = Vec::new();
    let mut unread = blocks;
    while let Some(block) = unread.first() {
        if let Kind::Heading(level) = block.kind {
            headings.retain(|(outer, ..)| *outer < level);
        }
        let known = headings.iter().rev().find(|(_, topic, _)| *topic != Topic::Unknown);
        let (topic, title) =
            known.map_or((Topic::Unknown, ""), |&(_, topic, title)| (topic, title));
        let rows = outline::table_rows(&block.text).filter(|_| topic == Topic::Problems);
        let length = finding_length(unread, topic, approved).filter(|_| rows.is_none());
        if let Some(rows) = rows {
            findings.extend(rows.into_iter().map(finding_from));
        } else if let Some(length) = length {
            let text =
                if length == 1 { block.text.clone() } else { outline::join(&unread[..length]) };
            let mut finding = finding_from(&text);
            finding.severity = finding.severity.or_else(|| labels::category(title));
            findings.push(finding);
        } else {
            if let Kind::Heading(level) = block.kind {
                headings.push((level, topic_of(&block.text), &block.text));
            }
            rest.push(block);
        }
        unread = &unread[length.unwrap_or(1)..];
    }
    let says_something = rest.iter().any(|block| !matches!(block.kind, Kind::Heading(_)));
    (findings, if says_something { outline::join(rest) } else { String::new() })
}

/// How many blocks the finding takes that begins with the first, if one does.
fn finding_length(blocks: &[Block], topic: Topic, approved: bool) -> Option<usize> {
    let (Block { kind, text }, after) = blocks.split_first()?;
    if topic == Topic::NoProblems || is_resolved(text) {
        return None;
    }
    let until =
        |ends: &dyn Fn(&Block) -> bool| Some(1 + after.iter().take_while(|b| !ends(b)).count());
    let is_heading = |block: &Block| matches!(block.kind, Kind::Heading(_));
    let flagged = is_flagged(text);
    match *kind {
        Kind::Heading(level) => {
            let is_finding = !is_category(text)
                && (flagged || (topic == Topic::Problems && !pattern!(r":\**$").is_match(text)));
            // "**Suggested fix:**" is part of the finding above it.
            let ends = |block: &Block| match block.kind {
                Kind::Heading(IMPLIED_HEADING) if pattern!(r":\**$").is_match(&block.text) => false,
                Kind::Heading(next) => next <= level,
                _ => starts_a_finding(block) && level == IMPLIED_HEADING,
            };
            if is_finding { until(&ends) } else { None }
        }
        Kind::Item if topic == Topic::Problems || !approved || flagged => {
            // Claude's review command sets a link to the place below each item.
            until(&|next| !(next.kind == Kind::Paragraph && next.text.starts_with("https://")))
        }
        Kind::Paragraph if starts_a_finding(&blocks[0]) => {
            until(&|next| is_heading(next) || starts_a_finding(next))
        }
        Kind::Paragraph if topic == Topic::Problems && !phrases::approves(text) => {
            let section = &after[..until(&is_heading)? - 1];
            let introduces = section.iter().any(|it| it.kind == Kind::Item || starts_a_finding(it));
            (!introduces && !text.ends_with(':')).then_some(1 + section.len())
        }
        _ => None,
    }
}

fn starts_a_finding(block: &Block) -> bool {
    let labelled = pattern!(r"(?i)^\*\*(?:file|location|line|where|severity|priority)s?:");
    block.kind == Kind::Paragraph
        && block.text.starts_with("**")
        && !labelled.is_match(&block.text)
        && is_flagged(block.text[2..].split("**").next().unwrap_or_default())
}

/// Whether a title is numbered, or names a severity, a bug or a place.
fn is_flagged(title: &str) -> bool {
    let marked = pattern!(
        r"(?i)^[^a-z0-9]*(?:(?:issue |finding )?#?[0-9]{1,2}[.):] |(?:bug|issue) ?[:—-] )"
    );
    marked.is_match(title)
        || labels::severity(title).is_some()
        || labels::location(title).is_some_and(|(_, line)| line.is_some())
}

fn is_resolved(text: &str) -> bool {
    pattern!(r"(?i)^\**(?:\[x\]|✅|✔|✓|👍|~~|(?:fixed|resolved|addressed)\**[:—]|(?:checked|verified|confirmed) )").is_match(text)
        || pattern!(r"(?i)^(?:everything else|otherwise|the rest),? [a-z ]{0,16}(?:good|fine|lgtm)\W*$").is_match(text)
        || phrases::is_nothing(text)
}

/// Whether a heading is made only of the words that groups of findings are named with.
fn is_category(title: &str) -> bool {
    const WORDS: &str = "a actionable and areas best blocker blockers blocking bugs changes code \
        comments concerns considerations correctness coverage critical documentation findings fix \
        fixes for found have high identified important improvement improvements issues low major \
        medium minor must new nice nitpicks nits non observations open optional or other \
        performance possible potential practices priority problems quality recommendations \
        remaining required review security severity should still style suggestions summary test \
        testing tests to";
    let mut words = title.split(|c: char| !c.is_alphabetic()).filter(|word| !word.is_empty());
    words.all(|word| WORDS.split(' ').any(|known| known.eq_ignore_ascii_case(word)))
}

fn topic_of(title: &str) -> Topic {
    let resolved = pattern!(
        r"(?i)✅|strength|positive|praise|highlight|(?:s|looks|is|the) good|(?:done|works) well",
        r"|(?:^|[^a-z])(?:resolved|fixed|addressed|verified|checked|no (?:[a-z]+ )?(?:issues|concerns))"
    );
    let problems = pattern!(
        r"(?i)(?:^|[^a-z])(?:issue|bug|concern|problem|finding|suggestion|recommendations|improvement",
        r"|nit|blocker|blocking|critical|major|minor|must|should|required|requested|unresolved|remaining)"
    );
    let summary = pattern!(
        r"(?i)^[^a-z]*(?:summary|overview|overall|verdict|conclusion|recommendation|assessment",
        r"|todo|tasks|checklist|walkthrough|what changed|changes)"
    );
    let unresolved = pattern!(r"(?i)not (?:yet )?(?:resolved|fixed|addressed)").is_match(title);
    match () {
        () if resolved.is_match(title) && !unresolved => Topic::NoProblems,
        () if problems.is_match(title) || unresolved => Topic::Problems,
        () if summary.is_match(title) => Topic::NoProblems,
        () => Topic::Unknown,
    }
}
