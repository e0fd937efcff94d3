//! Rows as gh shows them: aligned and within its width on a terminal, tab-separated in a pipe.

use std::fmt::Write;
use std::io::IsTerminal;

use anstyle::Style;
use unicode_width::{UnicodeWidthChar, UnicodeWidthStr};

use super::{harmless, one_line};

const GAP: usize = 2;
/// A column that is cut any shorter says too little.
const NARROWEST: usize = 16;
pub const DIM: Style = Style::new().dimmed();

/// How many columns stdout has, if it is a terminal.
pub fn terminal_width() -> Option<usize> {
    let stdout = std::io::stdout();
    let measured = || Some(usize::from(rustix::termios::tcgetwinsize(&stdout).ok()?.ws_col));
    let stated = || std::env::var("COLUMNS").ok()?.parse().ok();
    let usable = |width: &usize| *width > 0;
    stdout
        .is_terminal()
        .then(|| measured().filter(usable).or_else(stated).filter(usable).unwrap_or(80))
}

/// What a column does when the terminal is too narrow, in the order in which that is tried.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Fit {
    /// Is cut, with an ellipsis.
    Cut,
    /// Moves to a line of its own, whole: half a command is of no use.
    Below,
    /// Is left out.
    Optional,
    Fixed,
}

/// Text that is safe to print, and its colour.
#[derive(Clone, Default)]
pub struct Cell {
    text: String,
    style: Style,
}

impl Cell {
    pub fn styled(text: impl ToString, style: Style) -> Self {
        let text = text.to_string();
        let is_plain = text.bytes().all(|byte| matches!(byte, b' '..=b'~'));
        Self { text: if is_plain { text } else { one_line(&text) }, style }
    }

    pub fn plain(text: impl ToString) -> Self {
        Self::styled(text, Style::new())
    }
}

/// One line for a pipe.
pub fn tab_separated(cells: &[Cell]) -> String {
    cells.iter().map(|cell| cell.text.as_str()).collect::<Vec<_>>().join("\t") + "\n"
}

pub struct Table {
    columns: Vec<(&'static str, Fit)>,
    /// Each with a note to go below it, which may be empty.
    rows: Vec<(Vec<Cell>, String)>,
}

impl Table {
    pub fn new(columns: &[(&'static str, Fit)]) -> Self {
        Self { columns: columns.to_vec(), rows: Vec::new() }
    }

    pub fn row(&mut self, cells: Vec<Cell>, note: &str) {
        self.rows.push((cells, note.to_owned()));
    }

    pub fn is_empty(&self) -> bool {
        self.rows.is_empty()
    }

    /// For a terminal of this width, or else for a pipe, where a note is the last field.
    pub fn render(&self, width: Option<usize>) -> String {
        let Some(width) = width else {
            let line = |(cells, note): &(Vec<Cell>, String)| {
                let note = (!note.is_empty()).then(|| Cell::plain(note));
                tab_separated(&cells.iter().cloned().chain(note).collect::<Vec<_>>())
            };
            return self.rows.iter().map(line).collect();
        };
        let widths = self.widths(width);
        let indent = widths.iter().flatten().next().map_or(0, |first| first + GAP);
        let indent = if indent * 8 <= width { indent } else { GAP };
        let heading = self.columns.iter().map(|(name, _)| Cell::styled(name, DIM.underline()));
        let mut text = line(&heading.collect::<Vec<_>>(), &widths);
        for (cells, note) in &self.rows {
            text += &line(cells, &widths);
            text += &wrapped(note, DIM, indent, width);
            for ((cell, (_, fit)), shown) in cells.iter().zip(&self.columns).zip(&widths) {
                if *fit == Fit::Below && shown.is_none() && !cell.text.is_empty() {
                    let Cell { text: command, style } = cell;
                    let _ = writeln!(text, "{:indent$}{style}{command}{style:#}", "");
                }
            }
        }
        text
    }

    /// `None` for a column that is not on the row's own line.
    fn widths(&self, available: usize) -> Vec<Option<usize>> {
        let natural = |(index, (name, _)): (usize, &(&str, Fit))| {
            let widest = self.rows.iter().map(|(cells, _)| cells[index].text.width()).max();
            widest.filter(|&widest| widest > 0).map(|widest| widest.max(name.width()))
        };
        let mut widths: Vec<_> = self.columns.iter().enumerate().map(natural).collect();
        let fits = || self.columns.iter().map(|(_, fit)| *fit);
        let total = |widths: &[Option<usize>], cut_to: usize| {
            let each = widths.iter().zip(fits()).filter_map(|(width, fit)| {
                width.map(|width| GAP + if fit == Fit::Cut { width.min(cut_to) } else { width })
            });
            each.sum::<usize>().saturating_sub(GAP)
        };
        for fit in [Fit::Below, Fit::Optional] {
            for index in (0..widths.len()).rev().filter(|&it| self.columns[it].1 == fit) {
                if total(&widths, NARROWEST) > available {
                    widths[index] = None;
                }
            }
        }
        let cut_to = (1..=available).rev().find(|&cut_to| total(&widths, cut_to) <= available);
        let cut = |(width, fit): (Option<usize>, Fit)| match fit {
            Fit::Cut => width.zip(cut_to).map(|(width, cut_to)| width.min(cut_to)),
            _ => width,
        };
        widths.iter().copied().zip(fits()).map(cut).collect()
    }
}

fn line(cells: &[Cell], widths: &[Option<usize>]) -> String {
    let (mut line, mut padding) = (String::new(), 0);
    for (Cell { text, style }, width) in cells.iter().zip(widths) {
        let Some(width) = *width else { continue };
        let text = cut(text, width);
        if !text.is_empty() {
            let _ = write!(line, "{:padding$}{style}{text}{style:#}", "");
            padding = 0;
        }
        padding += width.saturating_sub(text.width()) + GAP;
    }
    line + "\n"
}

fn cut(text: &str, width: usize) -> String {
    if text.width() <= width {
        return text.to_owned();
    }
    let mut start = &text[..fitting(text, width.saturating_sub(1))];
    // An emoji and its modifier can be wider together than apart.
    while !start.is_empty() && start.width() >= width {
        start = &start[..start.floor_char_boundary(start.len() - 1)];
    }
    format!("{}…", start.trim_end())
}

/// How many bytes of the start fit in so many columns.
fn fitting(text: &str, width: usize) -> usize {
    let mut used = 0;
    let overflow = text.char_indices().find(|(_, c)| {
        used += c.width().unwrap_or(0);
        used > width
    });
    overflow.map_or(text.len(), |(index, _)| index)
}

/// Untrusted text as indented lines, broken between words where it can be.
pub fn wrapped(text: &str, style: Style, indent: usize, width: usize) -> String {
    let room = width.saturating_sub(indent).max(2);
    let mut lines = String::new();
    for paragraph in harmless(text).lines().map(one_line) {
        let mut rest = paragraph.as_str();
        while !rest.is_empty() {
            let fits = fitting(rest, room).max(rest.ceil_char_boundary(1));
            let at_a_break = rest[fits..].is_empty() || rest[fits..].starts_with(' ');
            // The terminal folds a long path or link by itself, and it can still be copied whole.
            let word = rest.split(' ').next().unwrap_or(rest);
            let unbroken =
                if word.starts_with('/') || word.contains("://") { word.len() } else { fits };
            let end = if at_a_break { fits } else { rest[..fits].rfind(' ').unwrap_or(unbroken) };
            let _ = writeln!(lines, "{:indent$}{style}{}{style:#}", "", &rest[..end]);
            rest = rest[end..].trim_start();
        }
    }
    lines
}

/// A bar for each of the last `most` counts. The scale has a floor, so that ones and twos look low.
pub fn chart(counts: &[usize], most: usize) -> String {
    const BARS: [char; 9] = ['·', '▁', '▂', '▃', '▄', '▅', '▆', '▇', '█'];
    let counts = &counts[counts.len().saturating_sub(most)..];
    let top = counts.iter().copied().max().unwrap_or(0).max(8);
    counts.iter().map(|count| BARS[(count.saturating_mul(8)).div_ceil(top)]).collect()
}

#[cfg(test)]
mod tests {
    use anstream::adapter::strip_str;

    use super::*;

    fn sample() -> Table {
        let columns = [
            ("ID", Fit::Fixed),
            ("TITLE", Fit::Cut),
            ("CHART", Fit::Optional),
            ("NEXT", Fit::Below),
        ];
        let mut table = Table::new(&columns);
        let mut row = |cells: [&str; 4], note| table.row(cells.map(Cell::plain).into(), note);
        row(
            ["#1", "购物车 ☺️ totals\tand\n\x1b[31mcoupons", "▁█", "replan 1"],
            "it will not converge",
        );
        row(["#22", "Tax", "", ""], "");
        table
    }

    fn shown(width: usize) -> String {
        strip_str(&sample().render(Some(width))).to_string()
    }

    #[test]
    fn columns_are_cut_moved_and_dropped_in_order() {
        insta::assert_snapshot!([60, 44, 34, 18].map(shown).join("\n"), @"
        ID   TITLE                         CHART  NEXT
        #1   购物车 ☺️ totals and coupons  ▁█     replan 1
             it will not converge
        #22  Tax

        ID   TITLE                   CHART  NEXT
        #1   购物车 ☺️ totals and…   ▁█     replan 1
             it will not converge
        #22  Tax

        ID   TITLE                   CHART
        #1   购物车 ☺️ totals and…   ▁█
          it will not converge
          replan 1
        #22  Tax

        ID   TITLE
        #1   购物车 ☺️ to…
          it will not
          converge
          replan 1
        #22  Tax
        ");
    }

    #[test]
    fn no_line_is_wider_than_the_terminal() {
        for width in 10..70 {
            assert!(shown(width).lines().all(|line| line.width() <= width), "{}", shown(width));
        }
        (0..10).for_each(|width| assert!(shown(width).contains("replan 1")));
    }

    #[test]
    fn a_pipe_gets_whole_fields_and_no_stray_tab() {
        assert_eq!(
            sample().render(None),
            "#1\t购物车 ☺️ totals and coupons\t▁█\treplan 1\tit will not converge\n#22\tTax\t\t\n"
        );
    }

    #[test]
    fn a_long_word_is_broken_unless_it_is_a_path() {
        let lines = wrapped("see /a/long/path or 购物车购物车", Style::new(), 2, 10);
        assert_eq!(lines, "  see\n  /a/long/path\n  or\n  购物车购\n  物车\n");
    }

    #[test]
    fn only_zero_has_no_bar() {
        assert_eq!(chart(&[4, 3, 1, 0], 12), "▄▃▁·");
        assert_eq!(chart(&[999, 1, 24, 48], 3), "▁▄█");
    }
}
