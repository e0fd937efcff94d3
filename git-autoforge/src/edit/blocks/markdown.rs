//! Markdown's blocks: a heading and its section.

use pulldown_cmark::{Event, HeadingLevel, Options, Parser, Tag};

use crate::edit::text::Lines;

pub struct Outline {
    /// The first line and the level of each heading that is not inside a quote or a list.
    headings: Vec<(usize, HeadingLevel)>,
    line_count: usize,
}

impl Outline {
    pub fn of(lines: &Lines) -> Self {
        let start = end_of_front_matter(lines);
        let parser = Parser::new_ext(&lines.body()[start..], Options::ENABLE_TABLES);
        let (mut headings, mut depth) = (Vec::new(), 0_usize);
        for (event, span) in parser.into_offset_iter() {
            if let (Event::Start(Tag::Heading { level, .. }), 0) = (&event, depth) {
                headings.push((lines.line_at(start + span.start), *level));
            }
            match event {
                Event::Start(_) => depth += 1,
                Event::End(_) => depth -= 1,
                _ => {}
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

/// Returns the line after the front matter. This needs a parse of its own, as with these options
/// the parser would also take two rules further down for front matter.
fn end_of_front_matter(lines: &Lines) -> usize {
    let options = Options::ENABLE_YAML_STYLE_METADATA_BLOCKS
        | Options::ENABLE_PLUSES_DELIMITED_METADATA_BLOCKS;
    match Parser::new_ext(lines.body(), options).into_offset_iter().next() {
        Some((Event::Start(Tag::MetadataBlock(_)), span)) => span.end,
        _ => 0,
    }
}
