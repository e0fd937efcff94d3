//! Findings that a bot put into a review's body, where they open no thread.

use super::markup::{self, Line};
use super::{finding_from, labels};
use crate::model::Finding;

#[derive(Default)]
pub struct Folded {
    pub findings: Vec<Finding>,
    /// All that is not a finding.
    pub rest: String,
    /// Sections whose title states another count than was found.
    pub miscounts: Vec<Section>,
}

pub struct Section {
    pub title: String,
    pub stated: Option<usize>,
    pub found: usize,
    /// How many folds are open around its items.
    depth: usize,
    /// Whether it began with a heading, so that no `</details>` marks its end.
    headed: bool,
}

struct Item {
    lines: Vec<Line>,
    path: Option<String>,
    line: Option<u64>,
    depth: usize,
    shape: Shape,
}

#[derive(Clone, Copy, PartialEq, Eq)]
enum Shape {
    /// Begins with its place, and runs to the next such line.
    Placed,
    Bullet,
    /// A fold of its own.
    Fold,
}

#[derive(Default)]
struct Reader {
    result: Folded,
    rest: Vec<Line>,
    depth: usize,
    section: Option<Section>,
    file: Option<String>,
    item: Option<Item>,
}

pub fn parse(body: &str) -> Folded {
    let mut reader = Reader::default();
    for line in markup::lines(body) {
        match line {
            Line::Open(summary) => reader.open(summary),
            Line::Close => reader.close(),
            Line::Text(text) if !reader.is_inside_an_item() => reader.text(text),
            other => reader.keep(other),
        }
    }
    reader.end_section();
    Folded { rest: markup::render(&reader.rest), ..reader.result }
}

/// A fold that counts its comments under an unknown title. CodeRabbit's "additional
/// comments" are its praise.
fn unknown_section(summary: &str) -> Option<Section> {
    let counting = pattern!(
        r"(?i)^[^a-z]*([a-z -]*(?:comments|findings|issues|remarks|notes|suggestions|concerns|problems|nits)[a-z ]*) \(([1-9][0-9]*)\)$"
    );
    let found = counting.captures(summary).filter(|found| !found[1].starts_with("Additional"))?;
    Some(Section {
        title: found[1].into(),
        stated: found[2].parse().ok(),
        found: 0,
        depth: 0,
        headed: false,
    })
}

impl Reader {
    /// Whether only a `</details>` can end the item here.
    fn is_inside_an_item(&self) -> bool {
        self.item.as_ref().is_some_and(|item| item.shape == Shape::Fold || self.depth > item.depth)
    }

    fn open(&mut self, summary: String) {
        let nested = self.is_inside_an_item();
        self.depth += 1;
        let file = pattern!(r"^(.+?)(?:-[0-9]+(?:-[0-9]+)?)? \([0-9]+\)$").captures(&summary);
        if nested {
            self.keep(Line::Open(summary));
        } else if self.start_section(&summary, false) {
        } else if let Some(file) = file.filter(|_| self.section.is_some()) {
            self.end_item();
            self.file = Some(file[1].to_owned());
        } else if summary.starts_with("Bug: ") || (self.section.is_some() && self.item.is_none()) {
            self.start_item(Shape::Fold, None, None, &summary);
        } else {
            self.result.miscounts.extend(unknown_section(&summary).filter(|_| self.item.is_none()));
            self.keep(Line::Open(summary));
        }
    }

    fn close(&mut self) {
        if self.item.as_ref().is_some_and(|item| self.depth > item.depth) {
            self.keep(Line::Close);
        } else {
            self.end_item();
            self.file = None;
            if self.section.as_ref().is_some_and(|section| self.depth <= section.depth) {
                self.end_section();
            }
        }
        self.depth = self.depth.saturating_sub(1);
    }

    fn text(&mut self, text: String) {
        let is_heading = pattern!(r"^#{1,6} ").is_match(&text);
        let is_title = is_heading || (text.starts_with("**") && text.ends_with("**"));
        let permalink = pattern!(r"^https://[^ ]+/blob/[0-9a-f]{40,64}/[^ ]+#L[0-9][-L0-9]*$");
        if is_title && self.start_section(&text, true) {
        } else if text == "---" || (is_heading && self.section.as_ref().is_some_and(|it| it.headed))
        {
            self.end_item();
            if self.section.as_ref().is_some_and(|it| it.headed && it.depth == self.depth) {
                self.end_section();
            }
            if is_heading {
                self.keep(Line::Text(text));
            }
        } else if self.section.is_some() {
            self.text_in_section(text);
        } else if let Some(title) = text.strip_prefix("### Bug: ") {
            self.start_item(Shape::Placed, None, None, title);
        } else if pattern!(r"^\*\*\[P[0-3]\] ").is_match(&text) {
            // Codex puts a link to the place on the line above.
            let above = self.item.as_mut().map_or(&mut self.rest, |item| &mut item.lines);
            let link =
                above.pop_if(|it| matches!(it, Line::Text(link) if permalink.is_match(link)));
            let (path, line) = labels::location(&markup::render(&link)).unzip();
            self.start_item(Shape::Placed, path, line.flatten(), &text);
        } else {
            self.keep(Line::Text(text));
        }
    }

    fn text_in_section(&mut self, text: String) {
        let lines = pattern!(r"^(?:Line range hint )?`?([0-9]+)(?:-[0-9]+`?|`): *(.*)$");
        let place = pattern!(
            r"^\*\*`?(?:([^*`]+?):([0-9]+)(?:-[0-9]+)?|([^*` ]+[./][^*` .]+))`?\*\*(?::? +(.*)|:?)$"
        );
        let in_placed_item = self.item.as_ref().is_some_and(|item| item.shape == Shape::Placed);
        if let Some(found) = lines.captures(&text) {
            self.start_item(Shape::Placed, self.file.clone(), found[1].parse().ok(), &found[2]);
        } else if let Some(found) = place.captures(&text).filter(|_| self.file.is_none()) {
            let part = |index| found.get(index).map(|part| part.as_str());
            let path = part(1).or(part(3)).map(str::to_owned);
            let line = part(2).and_then(|line| line.parse().ok());
            self.start_item(Shape::Placed, path, line, part(4).unwrap_or_default());
        } else if pattern!(r"^\*\*[A-Z][a-z ]+ \([0-9]+\)\*\*").is_match(&text) {
            // A group within the section, such as Copilot's "Previously missed (4)".
            self.end_item();
        } else if !in_placed_item && let Some(bullet) = pattern!(r"^(?:[-*]|[0-9]+\.) ").find(&text)
        {
            self.start_item(Shape::Bullet, self.file.clone(), None, &text[bullet.end()..]);
        } else {
            self.keep(Line::Text(text));
        }
    }

    fn keep(&mut self, line: Line) {
        self.item.as_mut().map_or(&mut self.rest, |item| &mut item.lines).push(line);
    }

    fn start_section(&mut self, title: &str, headed: bool) -> bool {
        let known = pattern!(
            r"(?i)^[^a-z]*((?:review )?(?:suppressed|nitpick|minor|major|critical|duplicate",
            r"|outside(?: the)? diff[a-z ]*) comments?|comments? (?:suppressed|failed to post)[a-z ]*?)",
            r"(?: \(([0-9]+)\))?[*: ]*$"
        );
        let Some(found) = known.captures(title) else { return false };
        self.end_section();
        let stated = found.get(2).and_then(|count| count.as_str().parse().ok());
        let title = found[1].to_owned();
        self.section = Some(Section { title, stated, found: 0, depth: self.depth, headed });
        true
    }

    fn end_section(&mut self) {
        self.end_item();
        let section = self.section.take();
        self.result.miscounts.extend(section.filter(|it| it.stated.is_some_and(|n| n != it.found)));
    }

    fn start_item(&mut self, shape: Shape, path: Option<String>, line: Option<u64>, first: &str) {
        self.end_item();
        let lines = vec![Line::Text(first.to_owned())];
        self.item = Some(Item { lines, path, line, depth: self.depth, shape });
    }

    fn end_item(&mut self) {
        let Some(Item { lines, path, line, .. }) = self.item.take() else { return };
        let text = markup::render(&lines);
        let mut finding = finding_from(text.strip_prefix("* ").unwrap_or(&text));
        if path.is_some() {
            (finding.path, finding.line) = (path, line);
        }
        if let Some(Line::Text(first)) = lines.first() {
            finding.severity = labels::severity(first).or(finding.severity);
        }
        if let Some(section) = &mut self.section {
            section.found += 1;
            finding.severity = finding.severity.or_else(|| labels::category(&section.title));
        }
        self.result.findings.push(finding);
    }
}
