//! Findings in the folds and counted sections of a review's body, where they open no thread.

use super::known_bots::ReviewBot;
use super::markup::{self, Line};
use super::{bots, finding_from, headings, labels, phrases};
use crate::model::Finding;

#[derive(Default)]
pub struct Folded {
    pub findings: Vec<Finding>,
    /// All that is not a finding.
    pub rest: String,
    pub miscounts: Vec<Miscount>,
}

/// A section whose title states another count than was found.
pub struct Miscount {
    pub title: String,
    pub stated: usize,
    pub found: usize,
}

struct Section {
    title: String,
    stated: Option<usize>,
    found: usize,
    /// How many folds are open around its items.
    depth: usize,
    /// Whether it began with a heading, so that no `</details>` marks its end.
    headed: bool,
    /// The level of that heading, if it is a real one.
    level: Option<usize>,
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

struct Reader<'a> {
    bot: &'a ReviewBot,
    result: Folded,
    rest: Vec<Line>,
    depth: usize,
    section: Option<Section>,
    file: Option<String>,
    item: Option<Item>,
}

pub fn parse(body: &str, bot: &ReviewBot) -> Folded {
    let mut reader = Reader {
        bot,
        result: Folded::default(),
        rest: Vec::new(),
        depth: 0,
        section: None,
        file: None,
        item: None,
    };
    for line in without_skipped(markup::structured_lines(body), bot) {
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

/// Drops the folds and headed parts that have no findings.
fn without_skipped(mut lines: Vec<Line>, bot: &ReviewBot) -> Vec<Line> {
    let is_skipped =
        |title: &str| bots::matches(bot.skip, title) || phrases::is_past_or_help(title);
    let mut depth = 0usize;
    // The depth at which skipping began, and the level of the heading if one began it.
    let mut skipping: Option<(usize, Option<usize>)> = None;
    lines.retain(|line| match line {
        Line::Open(title) => {
            // A fold of findings may follow a skipped heading without being part of it.
            skipping.take_if(|(start, level)| {
                *start == depth && level.is_some() && bots::matches(bot.sections, title)
            });
            skipping = skipping.or_else(|| is_skipped(title).then_some((depth, None)));
            depth += 1;
            skipping.is_none()
        }
        Line::Close => {
            depth = depth.saturating_sub(1);
            let was_skipped = skipping.is_some_and(|(start, _)| start <= depth);
            skipping
                .take_if(|(start, level)| depth < *start || (depth == *start && level.is_none()));
            !was_skipped
        }
        Line::Text(text) if let Some(level) = heading_level(text) => {
            skipping.take_if(|(start, outer)| {
                *start == depth && outer.is_some_and(|outer| level <= outer)
            });
            skipping =
                skipping.or_else(|| bots::matches(bot.skip, text).then_some((depth, Some(level))));
            skipping.is_none()
        }
        Line::Text(_) | Line::Code(_) => skipping.is_none(),
    });
    lines
}

fn heading_level(text: &str) -> Option<usize> {
    let level = text.len() - text.trim_start_matches('#').len();
    ((1..=6).contains(&level) && text[level..].starts_with(' ')).then_some(level)
}

/// Whether a fold outside any section is a finding by its title alone.
fn titles_a_finding(summary: &str) -> bool {
    let is_tagged = headings::is_numbered(summary)
        && (headings::has_warning_mark(summary) || summary.trim_end().ends_with('`'));
    summary.starts_with("Bug: ") || is_tagged || labels::starts_with_severity(summary)
}

impl Reader<'_> {
    /// Whether only a `</details>` can end the item here.
    fn is_inside_an_item(&self) -> bool {
        self.item.as_ref().is_some_and(|item| item.shape == Shape::Fold || self.depth > item.depth)
    }

    fn open(&mut self, summary: String) {
        let nested = self.is_inside_an_item();
        self.depth += 1;
        let counted_file = pattern!(r"^(.+?)(?:-[0-9]+(?:-[0-9]+)?)? \([0-9]+\)$|^`([^` ]+)`$");
        let file = counted_file.captures(&summary).and_then(|found| found.get(1).or(found.get(2)));
        if nested {
            self.keep(Line::Open(summary));
        } else if self.start_section(&summary, false) {
        } else if let Some(file) = file.filter(|_| self.section.is_some()) {
            self.end_item();
            self.file = Some(file.as_str().to_owned());
        } else if summary.starts_with("Bug: ")
            || (self.item.is_none() && (self.section.is_some() || titles_a_finding(&summary)))
        {
            self.start_item(Shape::Fold, None, None, &summary);
        } else {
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
        let is_heading = heading_level(&text).is_some();
        let is_title = is_heading || (text.starts_with("**") && text.ends_with("**"));
        let permalink = pattern!(r"^https://[^ ]+/blob/[0-9a-f]{40,64}/[^ ]+#L[0-9][-L0-9]*$");
        let ends = |section: &Section| {
            section.headed && section.level.is_none_or(|level| heading_level(&text) <= Some(level))
        };
        if is_title && self.start_section(&text, true) {
        } else if text == "---" || (is_heading && self.section.as_ref().is_some_and(ends)) {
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
        let line_label = pattern!(r"^[> ]*`[Ll]ines? ([0-9]+)[-0-9]*`(?: +:[a-z_]+:)? *(.*)$");
        let listed_place = pattern!(r"^(?:[0-9]+\. )?\**`([^`]+)`\**, lines? ([0-9]+)");
        let place = pattern!(
            r"^\*\*`?(?:([^*`]+?):([0-9]+)(?:-[0-9]+)?|([^*` ]+[./][^*` .]+))`?\*\*(?::? +(.*)|:?)$"
        );
        let in_placed_item = self.item.as_ref().is_some_and(|item| item.shape == Shape::Placed);
        if let Some(found) = lines.captures(&text).or_else(|| line_label.captures(&text)) {
            self.start_item(Shape::Placed, self.file.clone(), found[1].parse().ok(), &found[2]);
        } else if let Some(found) = listed_place.captures(&text) {
            self.start_item(Shape::Placed, Some(found[1].to_owned()), found[2].parse().ok(), "");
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
            let item = &text[bullet.end()..];
            self.start_item(
                Shape::Bullet,
                self.file.clone(),
                None,
                item.trim_start_matches("[ ] "),
            );
        } else if self.item.is_none()
            && text.split_whitespace().count() == 1
            && let Some(severity) = labels::severity(&text)
            && let Some(last) = self.result.findings.last_mut()
        {
            // In a table, the cell after a finding rates it.
            last.severity = Some(severity);
        } else {
            self.keep(Line::Text(text));
        }
    }

    fn keep(&mut self, line: Line) {
        self.item.as_mut().map_or(&mut self.rest, |item| &mut item.lines).push(line);
    }

    fn start_section(&mut self, title: &str, headed: bool) -> bool {
        let level = heading_level(title);
        let known = pattern!(
            r"(?i)^[^a-z]*((?:review )?(?:suppressed|nitpick|minor|major|critical|duplicate",
            r"|outside(?: the)? diff[a-z ]*) comments?|comments? (?:suppressed|failed to post)[a-z ]*?)",
            r"(?: \(([0-9]+)\))?[*: ]*$"
        );
        let counting = pattern!(
            r"(?i)^[^a-z0-9]*(?:([a-z -]*(?:comments|findings|issues|remarks|suggestions|concerns|problems|nits)[a-z ]*) \(([0-9]+)\)",
            r"|`?([0-9]+)`? (comments? outside[a-z ]*))$"
        );
        // Under a heading, a count more often belongs to free text, which `prose` reads better.
        let counted = counting.captures(title).filter(|_| {
            !headed
                && self.item.as_ref().is_none_or(|item| item.shape == Shape::Bullet)
                && headings::topic_of(title) != headings::Topic::NoProblems
        });
        let (title, stated) = if let Some(found) = known.captures(title).or(counted) {
            let part = |a, b| found.get(a).or(found.get(b)).map(|part| part.as_str());
            (part(1, 4).unwrap_or_default(), part(2, 3).and_then(|count| count.parse().ok()))
        } else if bots::matches(self.bot.sections, title) && (!headed || title.starts_with('#')) {
            (title, labels::count(pattern!(r"\(([0-9]+)\)$"), title))
        } else {
            return false;
        };
        self.end_section();
        let title = title.to_owned();
        self.section = Some(Section { title, stated, found: 0, depth: self.depth, headed, level });
        true
    }

    fn end_section(&mut self) {
        self.end_item();
        if let Some(Section { title, stated: Some(stated), found, .. }) = self.section.take()
            && stated != found
        {
            self.result.miscounts.push(Miscount { title, stated, found });
        }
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
            finding.raised_before = pattern!(r"(?i)duplicate").is_match(&section.title);
            finding.severity = finding.severity.or_else(|| labels::category(&section.title));
        }
        let is_a_check = self.section.as_ref().is_some_and(|section| section.stated.is_none());
        let is_passed = pattern!(r"(?m)^\W*Status:\W*Passed").is_match(&text);
        if !is_passed
            && !phrases::begins_with_none(
                text.lines().next().filter(|_| is_a_check).unwrap_or_default(),
            )
            && !headings::is_resolved(&text)
            && !phrases::is_button(&text)
        {
            self.result.findings.push(finding);
        }
    }
}
