//! Findings that people wrote into files.

use std::collections::BTreeMap;
use std::path::PathBuf;

use super::outline::{self, Block, BlockKind, IMPLIED_HEADING};
use super::{assign_ids, finding_from, labels, numbered, phrases};
use crate::config::user_file;
use crate::model::text::counted;
use crate::model::{Error, Finding, FindingKey, Observation, Result, ReviewHistory, Round};
use crate::ui;

/// The rounds of all the files. A file that names no round is one, after those before it.
pub fn from_files(paths: &[PathBuf]) -> Result<ReviewHistory> {
    let mut rounds = BTreeMap::<u32, Vec<Finding>>::new();
    let (mut observations, mut warnings) = (Vec::new(), Vec::new());
    for path in paths {
        // Text pasted from a terminal or a web page has things in it that hide a bullet.
        let text =
            user_file::read(path, "findings file")?.replace('\u{a0}', " ").replace('\u{200b}', "");
        let file = parse(&ui::harmless(&text));
        if file.rounds.is_empty() {
            let name = path.display();
            return Err(Error::usage(format!("the findings file {name} has no findings"))
                .with_next("write each finding as a list item, a subheading or a paragraph"));
        }
        if file.skipped_headings > 0 {
            warnings.push(format!(
                "{}: only list items count as findings; kept {} without a list as observations",
                path.display(),
                counted(file.skipped_headings, "subheading")
            ));
        }
        let url = Some(path.display().to_string());
        for (number, findings) in file.rounds {
            let next = rounds.last_key_value().map_or(1, |(last, _)| last + 1);
            let findings = findings.into_iter().map(|found| Finding {
                url: url.clone(),
                key: Some(FindingKey::in_file(&found)),
                ..found
            });
            rounds.entry(number.unwrap_or(next)).or_default().extend(findings);
        }
        let remarks = file.remarks.into_iter().filter(|text| !text.trim().is_empty());
        observations.extend(remarks.map(|text| Observation {
            text,
            url: url.clone(),
            ..Observation::default()
        }));
    }
    let rounds =
        rounds.into_iter().map(|(number, findings)| Round { number, head: None, findings });
    let mut rounds: Vec<Round> = rounds.collect();
    assign_ids(&mut rounds);
    Ok(ReviewHistory { rounds, observations, warnings, ..ReviewHistory::default() })
}

#[derive(Default)]
struct File {
    rounds: Vec<(Option<u32>, Vec<Finding>)>,
    /// Text outside the findings, kept so that nothing in the file is lost.
    remarks: Vec<String>,
    /// Subheadings that are not findings because another subheading has a list.
    skipped_headings: usize,
}

fn parse(text: &str) -> File {
    let blocks = outline::parse(text);
    let starts = round_headings(&blocks);
    let preamble = without_title(&blocks[..starts.first().map_or(blocks.len(), |start| start.0)]);
    let mut file = File::default();
    let Some(&(_, first_round)) = starts.first() else {
        let findings = file.section(preamble);
        if !findings.is_empty() || preamble.iter().any(says_nothing_was_found) {
            file.rounds.push((None, findings));
        }
        return file;
    };
    let listed = file.items(preamble);
    file.rounds.push((Some(first_round), listed));
    for (index, &(start, number)) in starts.iter().enumerate() {
        let end = starts.get(index + 1).map_or(blocks.len(), |next| next.0);
        let findings = file.section(&blocks[start + 1..end]);
        file.rounds.push((Some(number), findings));
    }
    file
}

/// The index and the number of each heading that starts a round.
fn round_headings(blocks: &[Block]) -> Vec<(usize, u32)> {
    let round = pattern!(r"(?i)^(|.*?[^a-z])round\s*#?([0-9]{1,6})(?:[^0-9]|$)");
    let mut round_level = IMPLIED_HEADING;
    let mut starts = Vec::new();
    for (index, Block { kind, text }) in blocks.iter().enumerate() {
        let BlockKind::Heading(level) = *kind else { continue };
        let Some(found) = round.captures(text) else { continue };
        // "### Broken again since round 2", inside a round, is a finding.
        let leads = !found[1].to_lowercase().replace("review", "").contains(char::is_alphanumeric);
        if let Ok(number) = found[2].parse()
            && (leads || level <= round_level.min(IMPLIED_HEADING - 1))
        {
            starts.push((index, number));
            round_level = level;
        }
    }
    starts
}

fn without_title(blocks: &[Block]) -> &[Block] {
    let Some((first, rest)) = blocks.split_first() else { return blocks };
    let names_the_file =
        pattern!(r"(?i)^[^\n.]{0,40}(?:findings|review|feedback|notes)[^\n.]{0,40}$");
    let alone_at_its_level = rest.iter().all(|block| block.kind != first.kind);
    let is_title = match first.kind {
        BlockKind::Heading(1) => alone_at_its_level,
        BlockKind::Heading(level) => {
            let deeper = |block: &Block| matches!(block.kind, BlockKind::Heading(it) if it > level);
            alone_at_its_level && (rest.iter().any(deeper) || names_the_file.is_match(&first.text))
        }
        BlockKind::Paragraph => {
            let short = first.text.split_whitespace().count() <= 5 || first.text.ends_with(':');
            !rest.is_empty() && short && names_the_file.is_match(&first.text)
        }
        BlockKind::Item => false,
    };
    if is_title { rest } else { blocks }
}

impl File {
    /// Each top-level list item, else each subheading, else each paragraph.
    fn section(&mut self, blocks: &[Block]) -> Vec<Finding> {
        if blocks.iter().any(is_numbered_finding) {
            return self.numbered(blocks);
        }
        if blocks.iter().any(|block| block.kind == BlockKind::Item) {
            return self.items(blocks);
        }
        let Some(first) = blocks.iter().position(|block| level_of(block).is_some()) else {
            let paragraphs = blocks.iter().filter(|block| !says_nothing_was_found(block));
            let rows =
                paragraphs.flat_map(|it| outline::table_rows(&it.text).unwrap_or(vec![&it.text]));
            return rows.map(finding_from).collect();
        };
        self.remarks.push(outline::join(&blocks[..first]));
        // A line in bold under a real heading is part of that heading's finding.
        let real = |block: &Block| level_of(block).is_some_and(|level| level < IMPLIED_HEADING);
        let any_real = blocks.iter().any(real);
        let starts = |block: &Block| if any_real { real(block) } else { level_of(block).is_some() };
        let groups: Vec<&[Block]> = blocks[first..].chunk_by(|_, next| !starts(next)).collect();
        let mut findings = Vec::new();
        for (index, group) in groups.iter().enumerate() {
            let next_level = groups.get(index + 1).and_then(|next| level_of(&next[0]));
            let is_category = group.len() == 1 && next_level > level_of(&group[0]);
            if !is_category && !matches!(group, [_, only] if says_nothing_was_found(only)) {
                findings.push(finding_from(&outline::join(*group)));
            }
        }
        findings
    }

    fn items(&mut self, blocks: &[Block]) -> Vec<Finding> {
        let mut findings = Vec::new();
        for group in blocks.chunk_by(|_, next| level_of(next).is_none()) {
            let heading = level_of(&group[0]).map_or("", |_| &group[0].text);
            let (items, others): (Vec<&Block>, Vec<&Block>) =
                group.iter().partition(|block| block.kind == BlockKind::Item);
            let has_prose = |block: &&Block| {
                block.kind == BlockKind::Paragraph && !says_nothing_was_found(block)
            };
            self.skipped_headings += usize::from(
                items.is_empty() && !heading.is_empty() && others.iter().any(has_prose),
            );
            for item in items.into_iter().filter(|item| !says_nothing_was_found(item)) {
                let mut finding = finding_from(&pattern!(r"^\[[ xX]\]\s+").replace(&item.text, ""));
                finding.path = finding.path.or_else(|| Some(labels::location(heading)?.0));
                finding.severity = finding.severity.or_else(|| labels::category(heading));
                findings.push(finding);
            }
            if others.iter().any(|block| block.kind == BlockKind::Paragraph) {
                self.remarks.push(outline::join(others));
            }
        }
        findings
    }

    /// A review comment that was saved to a file reads as it does on the forge.
    fn numbered(&mut self, blocks: &[Block]) -> Vec<Finding> {
        let markdown = blocks.iter().map(|block| match level_of(block) {
            Some(level) => format!("{} {}", "#".repeat(level), block.text),
            None => outline::join([block]),
        });
        let (findings, rest) = numbered::findings(&markdown.collect::<Vec<_>>().join("\n\n"));
        self.remarks.push(rest.trim().to_owned());
        findings
    }
}

fn level_of(block: &Block) -> Option<usize> {
    if let BlockKind::Heading(level) = block.kind { Some(level) } else { None }
}

fn is_numbered_finding(block: &Block) -> bool {
    level_of(block).is_some_and(|level| (2..IMPLIED_HEADING).contains(&level))
        && pattern!(r"^\**R[0-9]{1,6}-F[0-9]{1,6}(?:[\s*:.]|$)").is_match(&block.text)
}

fn says_nothing_was_found(block: &Block) -> bool {
    phrases::is_nothing(&block.text)
}
