//! Markdown's blocks: a heading and its section.

use crate::edit::text::{Lines, indent, is_blank};

pub struct Outline {
    /// The line and level of each `#` heading outside code fences.
    headings: Vec<(usize, usize)>,
    line_count: usize,
}

impl Outline {
    pub fn of(lines: &Lines) -> Self {
        let mut headings = Vec::new();
        let mut fence: Option<Fence> = None;
        for (index, line) in lines.iter().enumerate() {
            match &fence {
                Some(open) if open.is_closed_by(line) => fence = None,
                Some(_) => {}
                None => {
                    fence = Fence::opened_by(line);
                    headings.extend(heading_level(line).map(|level| (index, level)));
                }
            }
        }
        Self { headings, line_count: lines.count() }
    }

    pub fn end_of_section(&self, line: usize) -> Option<usize> {
        let index = self.headings.binary_search_by_key(&line, |&(line, _)| line).ok()?;
        let level = self.headings[index].1;
        let next = self.headings[index + 1..].iter().find(|&&(_, other)| other <= level);
        Some(next.map_or(self.line_count, |&(line, _)| line))
    }

    pub fn heading_above(&self, line: usize) -> Option<usize> {
        self.headings.iter().map(|&(line, _)| line).take_while(|&heading| heading < line).last()
    }
}

fn heading_level(line: &str) -> Option<usize> {
    let text = line.trim_start_matches(' ');
    let title = text.trim_start_matches('#');
    let level = text.len() - title.len();
    let is_set_off = title.is_empty() || title.starts_with([' ', '\t']);
    (line.len() - text.len() < 4 && (1..=6).contains(&level) && is_set_off).then_some(level)
}

struct Fence {
    mark: char,
    length: usize,
    column: usize,
}

impl Fence {
    /// A fence may be indented, or follow a list's bullet or number.
    fn opened_by(line: &str) -> Option<Self> {
        let text = line.trim_start_matches(|c: char| " \t-*+.)".contains(c) || c.is_ascii_digit());
        let mark = text.chars().next().filter(|c| matches!(c, '`' | '~'))?;
        let info = text.trim_start_matches(mark);
        let length = text.len() - info.len();
        let is_inline_code = mark == '`' && info.contains('`');
        (length >= 3 && !is_inline_code).then_some(Self {
            mark,
            length,
            column: line.len() - text.len(),
        })
    }

    fn is_closed_by(&self, line: &str) -> bool {
        let text = &line[indent(line).len()..];
        let rest = text.trim_start_matches(self.mark);
        indent(line).len() < self.column + 4
            && text.len() - rest.len() >= self.length
            && is_blank(rest)
    }
}
