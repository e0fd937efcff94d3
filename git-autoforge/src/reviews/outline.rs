//! Headings, top-level list items and paragraphs, as people type them.
//!
//! A CommonMark parser would be the wrong tool: it reads an indented list as code, and knows no
//! `•`, no `(1)` and no line in bold that serves as a heading.

/// The level of a line that only looks like a heading, below all real ones.
pub const IMPLIED_HEADING: usize = 7;

const ESCAPED_FENCE: &str = r"\`\`\`";

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum BlockKind {
    Heading(usize),
    Item,
    Paragraph,
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Block {
    pub kind: BlockKind,
    /// Without the heading's hashes or the item's bullet.
    pub text: String,
}

/// The blocks as Markdown again.
pub fn join<'a>(blocks: impl IntoIterator<Item = &'a Block>) -> String {
    let mut joined = String::new();
    let mut previous = None;
    for Block { kind, text } in blocks {
        let in_list = previous.replace(*kind) == Some(BlockKind::Item) && *kind == BlockKind::Item;
        joined.push_str(if in_list { "\n" } else { "\n\n" });
        match kind {
            BlockKind::Item => joined.push_str(&format!("- {}", text.replace('\n', "\n  "))),
            _ => joined.push_str(text),
        }
    }
    joined.trim_start_matches('\n').to_owned()
}

/// The rows below the header, if the paragraph is a table.
pub fn table_rows(paragraph: &str) -> Option<Vec<&str>> {
    let lines: Vec<&str> = paragraph.lines().collect();
    let [_, rule, rows @ ..] = &lines[..] else { return None };
    (rule.contains('|') && rule.chars().all(|c| "|-: ".contains(c)) && !rows.is_empty())
        .then(|| rows.iter().map(|row| row.trim_matches(['|', ' '])).collect())
}

/// How many of the lines a fenced code block takes, if the first opens one that is closed.
pub fn fenced_length(lines: &[&str]) -> Option<usize> {
    let opening = lines.first()?.trim_start();
    // A model that posts through a shell often escapes its backticks once too often.
    if opening.starts_with(ESCAPED_FENCE) {
        return length_until(lines, |line| line.trim() == ESCAPED_FENCE);
    }
    let mark = opening.chars().next().filter(|mark| matches!(mark, '`' | '~'))?;
    let info = opening.trim_start_matches(mark);
    let width = opening.len() - info.len();
    if width < 3 || info.contains('`') {
        return None;
    }
    let closes = |line: &&str| line.trim().len() >= width && line.trim().chars().all(|c| c == mark);
    // Models quote Markdown that has code blocks of its own without widening the outer fence.
    let mut depth = 1_usize;
    let closes_the_outer = |line: &&str| {
        if closes(line) {
            depth -= 1;
        } else if line
            .trim_start()
            .strip_prefix("```")
            .is_some_and(|it| it.starts_with(char::is_alphabetic))
        {
            depth += 1;
        }
        depth == 0
    };
    let may_nest = matches!(opening.trim_end(), "```markdown" | "```md");
    may_nest
        .then(|| length_until(lines, closes_the_outer))
        .flatten()
        .or_else(|| length_until(lines, closes))
}

fn length_until(lines: &[&str], closes: impl FnMut(&&str) -> bool) -> Option<usize> {
    // Bounded, so that a file of fences that never close is not searched once for each.
    lines[1..].iter().take(2000).position(closes).map(|inside| inside + 2)
}

pub fn parse(text: &str) -> Vec<Block> {
    let lines: Vec<&str> = text.lines().collect();
    let mut outline = Outline { after_blank: true, ..Outline::default() };
    let mut rest = &lines[..];
    while let Some(line) = rest.first() {
        let length = fenced_length(rest);
        match length {
            Some(length) => outline.code(&rest[..length]),
            None => outline.line(line.trim_end()),
        }
        rest = &rest[length.unwrap_or(1)..];
    }
    outline.blocks.retain(|block| !block.text.is_empty());
    outline.blocks
}

#[derive(Default)]
struct Outline {
    blocks: Vec<Block>,
    /// Whether the last block may still grow.
    open: bool,
    after_blank: bool,
    /// The columns of the open item's bullet and of its text.
    item: Option<(usize, usize)>,
}

impl Outline {
    fn line(&mut self, line: &str) {
        let text = line.trim_start();
        let indent = indent_of(line);
        if text.is_empty() {
            self.after_blank = true;
            return;
        }
        let nested = self.item.is_some_and(|(bullet, _)| indent >= bullet + 2);
        if nested {
            self.extend(line);
        } else if let Some(level) = self.underlined(text) {
            self.blocks
                .last_mut()
                .into_iter()
                .for_each(|last| last.kind = BlockKind::Heading(level));
            self.open = false;
        } else if pattern!(r"^(?:[-*_=] *){3,}$").is_match(text) {
            (self.open, self.item) = (false, None);
        } else if let Some((level, title)) = heading(text, self.after_blank || !self.open) {
            self.start(BlockKind::Heading(level), title);
        } else if let Some(content) = after_bullet(text) {
            self.start(BlockKind::Item, content);
            let marker = text[..text.len() - content.len()].chars().count();
            self.item = Some((indent, indent + marker));
        } else if self.open && !self.after_blank {
            self.extend(line);
        } else {
            self.start(BlockKind::Paragraph, text);
        }
        self.after_blank = false;
    }

    /// Code belongs to the words before it.
    fn code(&mut self, lines: &[&str]) {
        if !self.open {
            self.start(BlockKind::Paragraph, "");
        }
        for line in lines {
            self.extend(line);
            self.after_blank = false;
        }
    }

    fn underlined(&self, text: &str) -> Option<usize> {
        let last = self.blocks.last().filter(|_| self.open && !self.after_blank)?;
        let title = last.kind == BlockKind::Paragraph && !last.text.contains('\n');
        let made_of = |mark| text.len() >= 3 && text.chars().all(|c| c == mark);
        // A sentence above dashes is a finding above a separator.
        let level = [made_of('='), made_of('-') && !last.text.ends_with(['.', '?', '!'])];
        level.iter().position(|&fits| fits && title).map(|index| index + 1)
    }

    fn start(&mut self, kind: BlockKind, text: &str) {
        self.blocks.push(Block { kind, text: text.to_owned() });
        (self.open, self.item) = (!matches!(kind, BlockKind::Heading(_)), None);
    }

    fn extend(&mut self, line: &str) {
        let Some(Block { text, .. }) = self.blocks.last_mut() else { return };
        if !text.is_empty() {
            text.push_str(if self.after_blank { "\n\n" } else { "\n" });
        }
        let margin = self.item.map_or(0, |(_, content)| content);
        text.extend(std::iter::repeat_n(' ', indent_of(line).saturating_sub(margin)));
        text.push_str(line.trim());
    }
}

fn indent_of(line: &str) -> usize {
    line.chars().take_while(|c| c.is_whitespace()).map(|c| if c == '\t' { 4 } else { 1 }).sum()
}

fn heading(text: &str, is_separate: bool) -> Option<(usize, &str)> {
    if let Some(found) =
        pattern!(r"^(#{1,6})(?:\s+(.*?)(?:\s+#+)?|((?i:round)\s.*))$").captures(text)
    {
        return Some((found[1].len(), found.get(2).or(found.get(3))?.as_str()));
    }
    let round = pattern!(
        r"(?i)^[*_=\[ -]*(?:review )?round\s*#?[0-9]+",
        r"(?: of [0-9]+| findings| review)?(?:\s*\([^()]*\)|\s[-–—]\s[^.]{0,40})?[*_=\]:. -]*$"
    );
    if round.is_match(text) && after_bullet(text).is_none() {
        return Some((IMPLIED_HEADING, text.trim_matches(['*', '_'])));
    }
    let bold = pattern!(r"^(?:[^\x00-\x7f]+ )?\*\*[^*]+\*\*:?$").is_match(text);
    (bold && is_separate && after_bullet(text).is_none()).then(|| {
        let bare = text.trim_end_matches(':').strip_prefix("**");
        (IMPLIED_HEADING, bare.map_or(text, |bare| bare.trim_end_matches('*')))
    })
}

fn after_bullet(text: &str) -> Option<&str> {
    let bullet = pattern!(
        r"^(?:(?:[-*+–—]|[0-9]{1,3}[.)]|\([0-9]{1,3}\)|[a-z]\))(?:\s+|$)",
        r"|[•◦▪‣●·・\x{f0b7}]\s*|[0-9]{1,3}、)"
    );
    let unspaced = || pattern!(r"^(?:-|[0-9]{1,3}[.)])([A-Z][a-z]{2})").captures(text)?.get(1);
    let start = bullet.find(text).map(|found| found.end()).or_else(|| Some(unspaced()?.start()));
    start.map(|start| &text[start..])
}
