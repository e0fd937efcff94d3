//! Findings in free Markdown, as models write it.

use std::ops::Range;

use super::Wording;
use super::headings::{self, Topic, is_category, is_marked, is_numbered, topic_of};
use super::outline::{self, Block, BlockKind, IMPLIED_HEADING};
use super::{finding_from, labels, phrases};
use crate::model::Finding;
use crate::model::text::clip;

/// How much of a text can be a finding.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub enum Scope {
    /// What is marked as a problem, outside any description of the change.
    Summary,
    /// What is marked as a problem, or is under a heading that announces problems.
    Marked,
    /// Any other list item too.
    Lists,
    /// Without those, each subheading.
    Everything,
}

/// A closing list is compared with this many findings, so that the cost stays linear.
const COMPARED_FINDINGS: usize = 50;

/// The findings, and the text that is left.
pub fn parse(text: &str, scope: Scope) -> (Vec<Finding>, String) {
    let blocks = outline::parse(text);
    // "No issues found. I checked: ..." lists no findings, unless under a heading that says so.
    let approved = scope > Scope::Marked
        && sections(&blocks).any(approves_the_whole)
        && !phrases::asks_for_a_change(text)
        && phrases::stated_count(text).is_none_or(|count| count == 0);
    let scope = if approved { Scope::Marked } else { scope };
    let mut found = candidates(&blocks, scope);
    // An approval names lines to say what was changed there.
    found.retain(|it| {
        !(approved && !it.is_announced && phrases::describes_an_edit(&it.finding.text))
    });
    let found = without_repetition(found);
    if found.is_empty()
        && scope == Scope::Everything
        && let Some(titled) = by_subheading(&blocks)
    {
        return titled;
    }
    let mut is_taken = vec![false; blocks.len()];
    found.iter().for_each(|it| is_taken[it.blocks.clone()].fill(true));
    let rest: Vec<_> = blocks.iter().zip(is_taken).filter(|it| !it.1).map(|it| it.0).collect();
    let rest =
        if rest.iter().all(|it| is_heading(it)) { String::new() } else { outline::join(rest) };
    (found.into_iter().map(|it| it.finding).collect(), rest)
}

struct Candidate {
    finding: Finding,
    blocks: Range<usize>,
    /// The index of the heading above it.
    section: usize,
    /// Whether it has a heading of its own.
    is_titled: bool,
    /// Whether it or its heading says that it is a problem.
    is_certain: bool,
    /// Whether it is under a heading that announces problems.
    is_announced: bool,
}

struct Section<'a> {
    index: usize,
    level: usize,
    title: &'a str,
    topic: Topic,
    /// Nothing under it is a finding, whatever its subheadings say.
    is_closed: bool,
}

fn candidates(blocks: &[Block], scope: Scope) -> Vec<Candidate> {
    let mut found: Vec<Candidate> = Vec::new();
    let mut open: Vec<Section<'_>> = Vec::new();
    // What the sentence above a list says of its items.
    let mut introduced = Topic::Unknown;
    let mut index = 0;
    while let Some(block) = blocks.get(index) {
        if let BlockKind::Heading(level) = block.kind {
            open.retain(|outer| outer.level < level);
        }
        let known = open.iter().rfind(|section| section.topic != Topic::Unknown);
        let (outer, title) = known.map_or((Topic::Unknown, ""), |it| (it.topic, it.title));
        let topic = match introduced {
            Topic::Problems if scope == Scope::Summary || outer == Topic::NoProblems => outer,
            Topic::Problems | Topic::NoProblems if block.kind == BlockKind::Item => introduced,
            // A review that goes file by file has no heading that announces problems.
            _ if outer == Topic::Unknown
                && scope > Scope::Summary
                && open.last().is_some_and(|it| headings::is_file_name(it.title))
                && titles_a_remark(&blocks[index..]) =>
            {
                Topic::Problems
            }
            _ => outer,
        };
        let is_closed = open.iter().any(|section| section.is_closed);
        let is_afterword = block.kind == BlockKind::Paragraph
            && found
                .last()
                .is_some_and(|it| open.last().is_some_and(|own| own.index == it.section))
            && !starts_a_finding(block);
        let (length, texts) = if is_closed || is_afterword {
            (1, Vec::new())
        } else {
            findings_at(&blocks[index..], topic, scope)
        };
        if block.kind != BlockKind::Item {
            introduced = introduction(block);
        }
        if let (BlockKind::Heading(level), true) = (block.kind, texts.is_empty()) {
            // Under "Not ready" come the reasons, unless the review has already given them.
            let own = match phrases::has_negative_verdict(&block.text) {
                true if found.last().is_some_and(|it| it.is_titled) => Topic::Recap,
                true => Topic::Problems,
                // "Review of #7: Cart improvements" quotes the title of the pull request.
                false if index == 0 && quotes_the_change(&block.text) => Topic::Unknown,
                false
                    if scope >= Scope::Lists
                        && outer == Topic::Unknown
                        && is_between_problems(blocks, index) =>
                {
                    Topic::Problems
                }
                false => section_topic(&block.text, outer),
            };
            // Advice under "Security" is about that aspect, and does not sum up the review.
            let is_of_an_aspect = open.last().is_some_and(|it| {
                phrases::names_an_aspect(it.title)
                    && !phrases::names_a_review(it.title)
                    && found.last().is_none_or(|last| last.blocks.start < it.index)
            });
            let is_recap =
                own == Topic::Recap || (headings::is_advice(&block.text) && !is_of_an_aspect);
            let is_closed = (is_recap && found.iter().any(|it| it.is_certain))
                || (scope == Scope::Summary && phrases::describes_the_change(&block.text));
            open.push(Section { index, level, title: &block.text, topic: own, is_closed });
        }
        for text in texts {
            let mut finding = finding_from(&text);
            finding.severity = finding.severity.or_else(|| labels::category(title));
            found.push(Candidate {
                blocks: index..index + length,
                section: open.last().map_or(0, |section| section.index),
                is_titled: is_heading(block),
                is_certain: topic == Topic::Problems || is_heading(block) || is_marked(&text),
                is_announced: topic == Topic::Problems,
                finding,
            });
        }
        index += length;
    }
    found
}

/// Under praise, "1. Error handling improvements" is more praise.
fn section_topic(title: &str, outer: Topic) -> Topic {
    let is_explicit =
        headings::has_warning_mark(title) || (is_category(title) && !is_numbered(title));
    if outer == Topic::NoProblems && !is_explicit { outer } else { topic_of(title) }
}

/// A bare "Security" between "Bugs" and "Missing" is one more group of problems.
fn is_between_problems(blocks: &[Block], index: usize) -> bool {
    let Block { kind, text } = &blocks[index];
    let BlockKind::Heading(level) = *kind else { return false };
    let ends_it = |it: &&Block| matches!(it.kind, BlockKind::Heading(other) if other <= level);
    let has_problems = |it: &Block| it.kind == *kind && topic_of(&it.text) == Topic::Problems;
    let (before, after) = (&blocks[..index], &blocks[index + 1..]);
    phrases::names_an_aspect(text)
        && is_category(text)
        && topic_of(text) == Topic::Unknown
        && before.iter().rfind(ends_it).is_some_and(has_problems)
        && after.iter().find(ends_it).is_some_and(has_problems)
        && after.iter().take_while(|it| !ends_it(it)).all(|it| {
            it.kind == BlockKind::Item
                && !phrases::is_praise(&it.text)
                && !headings::is_resolved(&it.text)
                && !phrases::begins_with_none(&it.text)
        })
}

/// Whether the first block is a bold line above text that asks for something.
fn titles_a_remark(blocks: &[Block]) -> bool {
    let [title, after @ ..] = blocks else { return false };
    let mut body = after.iter().take_while(|it| !is_heading(it));
    title.kind == BlockKind::Heading(IMPLIED_HEADING)
        && matches!(topic_of(&title.text), Topic::Unknown | Topic::Problems)
        && !phrases::is_praise(&title.text)
        && body.any(|it| it.kind == BlockKind::Paragraph && phrases::suggests_a_change(&it.text))
}

fn quotes_the_change(title: &str) -> bool {
    title.split_once(':').is_some_and(|(name, quoted)| {
        phrases::names_a_review(name)
            && pattern!(r"#[0-9]+").is_match(title)
            && !is_category(quoted)
    })
}

fn introduction(block: &Block) -> Topic {
    let text = block.text.trim_end_matches('*');
    if block.kind != BlockKind::Paragraph || !text.ends_with(':') {
        return Topic::Unknown;
    }
    topic_of(text.rsplit(['\n', '.', '!']).next().unwrap_or_default())
}

/// Drops the lists that only comment on, or repeat, what the review marks as its findings.
fn without_repetition(mut found: Vec<Candidate>) -> Vec<Candidate> {
    if found.iter().any(|it| it.is_titled) || found.iter().filter(|it| it.is_certain).count() > 1 {
        found.retain(|it| it.is_certain || phrases::suggests_a_change(&it.finding.text));
    }
    // Words alone must not remove the last finding, which could make the head clean.
    if !found.iter().all(|it| phrases::is_rated_praise(&it.finding.text)) {
        found.retain(|it| !phrases::is_rated_praise(&it.finding.text));
    }
    let mut earlier: Vec<(usize, Wording)> = Vec::new();
    found.retain(|it| {
        let wording = Wording::of(&it.finding);
        let mut others = earlier.iter().filter(|(section, _)| *section != it.section);
        let is_new = it.is_titled || !others.any(|(_, other)| wording.restates(other));
        if is_new && earlier.len() < COMPARED_FINDINGS {
            earlier.push((it.section, wording));
        }
        is_new
    });
    found
}

/// How many blocks to move on by, and the findings in them.
fn findings_at(blocks: &[Block], topic: Topic, scope: Scope) -> (usize, Vec<String>) {
    let text = &blocks[0].text;
    if let Some(rows) = outline::table_rows(text) {
        let header = text.lines().next().unwrap_or_default();
        let has_findings = topic == Topic::Problems
            || (topic == Topic::Unknown
                && pattern!(r"(?i)\| *(?:issue|finding|problem|line) *\|").is_match(header));
        let is_open = |row: &&str| !row.contains(['✅', '✔']) && !is_tally(row);
        let rows = rows.into_iter().filter(|_| has_findings).filter(is_open);
        return (1, rows.map(str::to_owned).collect());
    }
    match finding_length(blocks, topic, scope) {
        Some(1) => (1, vec![text.clone()]),
        Some(length) => (length, vec![outline::join(&blocks[..length])]),
        None => (1, Vec::new()),
    }
}

/// A row such as `Critical | 2`.
fn is_tally(row: &str) -> bool {
    pattern!(r"^[^|]{1,30}\|[ *]*[0-9]+[ *]*$").is_match(row)
}

/// How many blocks the finding takes that begins with the first, if one does.
fn finding_length(blocks: &[Block], topic: Topic, scope: Scope) -> Option<usize> {
    let (block @ Block { kind, text }, after) = blocks.split_first()?;
    let is_excluded = match topic {
        Topic::Recap if is_heading(block) => !is_marked(text),
        Topic::NoProblems | Topic::Recap => !labels::starts_with_severity(text),
        Topic::Problems | Topic::Unknown => false,
    };
    if is_excluded || headings::is_resolved(text) || phrases::is_nothing(text) {
        return None;
    }
    let until = |ends: &dyn Fn(&Block) -> bool| 1 + after.iter().take_while(|b| !ends(b)).count();
    match *kind {
        BlockKind::Heading(level) => {
            // "**Suggested fix:**" is part of the finding above it.
            let length = until(&|block| match block.kind {
                BlockKind::Heading(IMPLIED_HEADING) if is_label(&block.text) => false,
                BlockKind::Heading(next) => next <= level,
                _ => starts_a_finding(block) && level == IMPLIED_HEADING,
            });
            titles_a_finding(text, &after[..length - 1], topic).then_some(length)
        }
        BlockKind::Item => {
            let is_finding = topic == Topic::Problems
                || (scope >= Scope::Lists && !text.starts_with("[ ]") && !phrases::is_praise(text))
                // A description of the change names lines too.
                || (is_marked(text) && (scope > Scope::Summary || labels::severity(text).is_some()))
                || headings::has_warning_mark(&clip(text, 16));
            // A link to the location may follow each item.
            let is_link = |next: &Block| {
                next.kind == BlockKind::Paragraph && next.text.starts_with("https://")
            };
            is_finding.then(|| until(&|next| !is_link(next)))
        }
        BlockKind::Paragraph if starts_a_finding(block) => {
            Some(until(&|next| is_heading(next) || starts_a_finding(next)))
        }
        BlockKind::Paragraph if topic == Topic::Problems && !text.ends_with(':') => {
            let length = until(&|next| {
                is_heading(next) || next.kind == BlockKind::Item || starts_a_finding(next)
            });
            let introduces = blocks.get(length).is_some_and(|next| {
                !is_heading(next)
                    || (next.kind == BlockKind::Heading(IMPLIED_HEADING) && is_category(&next.text))
            });
            (!introduces && !phrases::approves(text) && !phrases::begins_with_none(text))
                .then_some(length)
        }
        BlockKind::Paragraph => None,
    }
}

fn titles_a_finding(title: &str, body: &[Block], topic: Topic) -> bool {
    let is_subfinding = |block: &Block| match block.kind {
        BlockKind::Heading(IMPLIED_HEADING) if is_numbered(title) => false,
        BlockKind::Heading(_) => {
            !is_label(&block.text) && (is_numbered(&block.text) || is_marked(&block.text))
        }
        _ => false,
    };
    let is_praise = !body.is_empty() && body.iter().all(|block| headings::is_resolved(&block.text));
    // "2. Strengths" and "Next steps" are parts of the review.
    let most_words = if is_numbered(title) && topic == Topic::Unknown { 4 } else { 3 };
    let is_part = title.split_whitespace().count() <= most_words
        && (matches!(topic_of(title), Topic::Recap | Topic::NoProblems)
            || headings::is_advice(title));
    if is_part
        || is_group(title, body)
        || is_category(title)
        || is_praise
        || body.iter().any(is_subfinding)
        || body.iter().filter(|block| is_tagged(block)).count() > 1
        || phrases::is_verdict(title)
    {
        return false;
    }
    let has_location = body.first().is_some_and(|first| {
        first.kind == BlockKind::Paragraph
            && labels::names_a_line(first.text.lines().next().unwrap_or_default())
            && !headings::is_resolved(&first.text)
            && !phrases::names_a_review(title)
            && matches!(topic_of(title), Topic::Problems | Topic::Unknown)
    });
    is_numbered(title)
        || is_marked(title)
        || has_location
        || (topic == Topic::Problems && !is_label(title))
}

/// Whether the items under a heading are separate findings, not the fields of one.
fn is_group(title: &str, body: &[Block]) -> bool {
    let field = pattern!(
        r"(?i)^\W*(?:issue|problem|description|location|file|line|severity|impact|why|fix|suggest|recommend)"
    );
    let has_a_title = |it: &Block| {
        it.kind == BlockKind::Item && it.text.starts_with("**") && !field.is_match(&it.text)
    };
    !is_numbered(title)
        && !labels::names_a_line(title)
        && !body.is_empty()
        && body.iter().all(has_a_title)
}

fn is_heading(block: &Block) -> bool {
    matches!(block.kind, BlockKind::Heading(_))
}

fn is_label(title: &str) -> bool {
    title.trim_end_matches('*').ends_with([':', '：'])
}

fn starts_a_finding(block: &Block) -> bool {
    let labelled = pattern!(r"(?i)^\*\*(?:file|location|line|where|severity|priority)s?:");
    let bold = block.text.strip_prefix("**").and_then(|text| text.split("**").next());
    block.kind == BlockKind::Paragraph
        && !labelled.is_match(&block.text)
        && (bold.is_some_and(|title| is_numbered(title) || is_marked(title))
            || labels::starts_with_severity(&block.text)
            || is_tagged(block))
}

/// A paragraph that opens with a tag such as `[FAIL]` or `[MAJOR]`.
fn is_tagged(block: &Block) -> bool {
    let tag = pattern!(r"\A\**\[(?:FAIL(?:ED)?|BLOCKER|CRITICAL|MAJOR|MINOR|NIT)\]\**\s+\S");
    block.kind == BlockKind::Paragraph && tag.is_match(&block.text)
}

fn sections(blocks: &[Block]) -> impl Iterator<Item = &[Block]> {
    blocks.chunk_by(|_, next| !is_heading(next))
}

fn approves_the_whole(section: &[Block]) -> bool {
    let is_of_a_part = matches!(section, [Block { kind: BlockKind::Heading(_), text }, ..]
        if phrases::names_an_aspect(text) && !text.to_lowercase().contains("review"));
    !is_of_a_part
        && section.iter().any(|it| it.kind != BlockKind::Item && phrases::approves(&it.text))
}

/// For a review that lists nothing, but gives each of its points a subheading.
fn by_subheading(blocks: &[Block]) -> Option<(Vec<Finding>, String)> {
    let is_point = |group: &&[Block]| match group {
        [Block { kind: BlockKind::Heading(_), text }, _, ..] => {
            topic_of(text) == Topic::Unknown && !is_category(text) && !phrases::names_a_review(text)
        }
        _ => false,
    };
    let (points, rest): (Vec<_>, Vec<_>) = sections(blocks).partition(is_point);
    let findings: Vec<_> = points.into_iter().map(|it| finding_from(&outline::join(it))).collect();
    (!findings.is_empty()).then(|| (findings, outline::join(rest.into_iter().flatten())))
}
