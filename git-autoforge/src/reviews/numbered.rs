//! Comments headed `# AI Code Review — Round 3`, autoforge's own among them.

use super::outline::fenced_length;
use super::{finding_from, labels};
use crate::model::Finding;

pub struct NumberedReview {
    pub number: u32,
    pub head: Option<String>,
    pub findings: Vec<Finding>,
    /// What it says outside its findings.
    pub rest: String,
}

fn title() -> &'static regex::Regex {
    pattern!(
        r"(?is)\A(?:\s|<!--.*?-->)*#{1,3} [^a-z\n]*AI Code Review[^a-z0-9\n]*Round ([0-9]{1,6})[^\n]*"
    )
}

pub fn has_title(body: &str) -> bool {
    title().is_match(body)
}

pub fn parse(body: &str) -> Option<NumberedReview> {
    let title = title().captures(body)?;
    let marker = pattern!(r"(?m)^<!-- *(?:autoforge|ai)-[^\n]*-->\s*\z");
    let text = &body[title.get(0)?.end()..];
    let (text, marker) = text.split_at(marker.find(text).map_or(text.len(), |found| found.start()));
    let (findings, rest) = findings(text);
    let head = pattern!(r#""[a-z_]*head[a-z_]*": *"([0-9a-f]{40,64})""#).captures(marker);
    let head = head.map(|found| found[1].to_owned());
    let rest = pattern!(r"(?im)^(?:#+ *(?:findings|observations)|no findings\.?) *$")
        .replace_all(&rest, "");
    Some(NumberedReview {
        number: title[1].parse().ok()?,
        head: head.or_else(|| super::phrases::reviewed_commit(&rest)),
        findings,
        rest: rest.trim().to_owned(),
    })
}

/// The text under each `### R3-F1 [severity] title`, and the text that is under none.
pub fn findings(text: &str) -> (Vec<Finding>, String) {
    let heading = pattern!(r"^(#{2,6}) +\**(R[0-9]{1,6}-F[0-9]{1,6})\**(?:[\s:.—–-]+(.*))?$");
    let lines: Vec<&str> = text.lines().collect();
    let (mut found, mut rest) = (Vec::<(&str, String)>::new(), String::new());
    let mut open_level = None;
    let mut unread = &lines[..];
    while let Some(line) = unread.first() {
        let (taken, after) = unread.split_at(fenced_length(unread).unwrap_or(1));
        unread = after;
        if let Some(parts) = heading.captures(line.trim_end()) {
            let part = |index| parts.get(index).map_or("", |part| part.as_str());
            found.push((part(2), format!("{}\n", part(3))));
            open_level = Some(part(1).len());
            continue;
        }
        let level = line.len() - line.trim_start_matches('#').len();
        open_level.take_if(|open| (1..=*open).contains(&level) && line[level..].starts_with(' '));
        let text = found.last_mut().filter(|_| open_level.is_some());
        text.map_or(&mut rest, |(_, text)| text).push_str(&(taken.join("\n") + "\n"));
    }
    (found.iter().map(|(id, text)| finding(id, text)).collect(), rest)
}

fn finding(id: &str, text: &str) -> Finding {
    let tag = pattern!(r"^\[([^\]\n]{1,20})\](?:\s+|$)").captures(text);
    let text = &text[tag.as_ref().map_or(0, |tag| tag[0].len())..];
    // A location on its own line is exact, whatever characters the path has.
    let place = pattern!(r"\A([^\n]*)\n+`([^`\n]+?)(?::([0-9]+))?` *(?:\n|\z)").captures(text);
    let finding = match place {
        Some(place) => Finding {
            path: Some(place[2].to_owned()),
            line: place.get(3).and_then(|line| line.as_str().parse().ok()),
            ..finding_from(&format!("{}\n{}", &place[1], &text[place[0].len()..]))
        },
        None => finding_from(text),
    };
    let repeats = pattern!(r"(?m)^Repeats (R[0-9]+-F[0-9]+)\.? *$").captures(text);
    Finding {
        id: id.to_owned(),
        severity: tag.map(|tag| tag[1].to_lowercase()).or_else(|| labels::severity(text)),
        repeats: repeats.map(|found| found[1].to_owned()),
        ..finding
    }
}
