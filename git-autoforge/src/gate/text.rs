//! The rules for an agent's text that is about to be published on the forge.

use std::ops::Range;

use pulldown_cmark::{Event, Options, Parser, Tag, TagEnd};

use super::violation::fingerprint;
use super::{Action, Gate, Syntax, Violation, ViolationKind, content};
use crate::model::text::{clip, tail};

/// A placeholder for the text that autoforge appends to a description.
const APPENDED: &str = "\n\nappended\n";

impl Gate {
    /// Every violation in the text, ordered by line. Allow marks in it do not count.
    pub fn check_text(&self, text: &str, syntax: &Syntax) -> Vec<Violation> {
        let newlines: Vec<_> = memchr::memchr_iter(b'\n', text.as_bytes()).collect();
        let layout = Layout::of(text);
        let problems =
            markers(text).chain(keywords(text, syntax)).chain(mentions(text, &layout.code));
        let others = problems.chain(layout.left_open).map(|problem| {
            let found = &text[problem.span.clone()];
            let shown = self.redact(found).split_whitespace().collect::<Vec<_>>().join(" ");
            Violation {
                kind: problem.kind,
                rule: problem.rule.to_owned(),
                commit: None,
                path: None,
                line: Some(newlines.partition_point(|&at| at < problem.span.start) + 1),
                fingerprint: fingerprint(found.as_bytes()),
                problem: format!("\"{}\" {}", clip(&shown, 80), problem.effect),
                remedy: problem.remedy,
                already_on: None,
                region: None,
            }
        });
        let secrets = content::secrets_in(&self.scanner, text.as_bytes());
        let secrets = secrets.iter().map(|secret| secret.finding("remove it"));
        let mut findings: Vec<_> = secrets.chain(others).filter(|f| !self.allows(f)).collect();
        findings.sort_by_key(|finding| finding.line);
        findings
    }
}

struct Problem {
    kind: ViolationKind,
    rule: &'static str,
    span: Range<usize>,
    effect: &'static str,
    remedy: &'static str,
}

fn markers(text: &str) -> impl Iterator<Item = Problem> {
    let is_blank = |c: char| c.is_whitespace() || matches!(c, '\u{200b}'..='\u{200d}' | '\u{feff}');
    text.match_indices('<').filter_map(move |(start, _)| {
        let matches = |opening: &str| {
            let mut seen = text[start..].char_indices().filter(|&(_, c)| !is_blank(c));
            opening.chars().try_fold(start, |_, wanted| {
                let (at, _) = seen.next().filter(|(_, c)| c.eq_ignore_ascii_case(&wanted))?;
                Some(start + at + 1)
            })
        };
        Some(Problem {
            kind: ViolationKind::Marker,
            rule: "marker-comment",
            span: start..matches("<!--ai-").or_else(|| matches("<!--autoforge-"))?,
            effect: "opens a comment that looks like an autoforge marker",
            remedy: "remove the comment",
        })
    })
}

fn keywords(text: &str, syntax: &Syntax) -> impl Iterator<Item = Problem> {
    syntax.references(text).into_iter().map(|reference| {
        let (rule, effect) = match reference.action {
            Action::Close => ("closing-keyword", "would close that issue"),
            Action::Reopen => ("reopening-keyword", "would reopen that issue"),
        };
        let remedy = "write \"see\" or \"refs\" in place of the keyword";
        Problem { kind: ViolationKind::ClosingKeyword, rule, span: reference.span, effect, remedy }
    })
}

fn mentions<'a>(text: &'a str, code: &'a [Range<usize>]) -> impl Iterator<Item = Problem> + 'a {
    // The forge decodes entities before it looks for names.
    let entities =
        text.match_indices('&').filter_map(|(at, _)| Some((at, at_entity(&text[at..])?)));
    let signs = text.match_indices('@').map(|(at, _)| (at, 1)).chain(entities);
    signs.filter_map(move |(at, length)| {
        let next_code = code.get(code.partition_point(|span| span.end <= at));
        let in_code = next_code.is_some_and(|span| span.contains(&at));
        let before = tail(&text[..at], 200).rsplit(char::is_whitespace).next().unwrap_or_default();
        let in_url = before.ends_with('/') && before.contains("://");
        let in_address =
            before.trim_end_matches('_').ends_with(|c: char| c.is_ascii_alphanumeric());
        let name = &text[at + length..];
        let is_name =
            name.starts_with(|c: char| c.is_ascii_alphanumeric()) || name.starts_with("&#");
        if in_code || in_url || in_address || !is_name {
            return None;
        }
        let rest =
            name.trim_start_matches(|c: char| c.is_ascii_alphanumeric() || "-_/".contains(c));
        Some(Problem {
            kind: ViolationKind::Mention,
            rule: "mention",
            span: at..text.len() - rest.len(),
            effect: "would notify someone",
            remedy: "put it in backticks, or drop the @",
        })
    })
}

/// The length of the entity for `@` that the text starts with.
fn at_entity(text: &str) -> Option<usize> {
    let end = text.bytes().take(12).position(|b| b == b';')?;
    let code = match text[1..end].strip_prefix('#') {
        Some(number) => match number.strip_prefix(['x', 'X']) {
            Some(hex) => u32::from_str_radix(hex, 16).ok()?,
            None => number.parse().ok()?,
        },
        None => return (&text[1..end] == "commat").then_some(end + 1),
    };
    (code == u32::from('@')).then_some(end + 1)
}

/// How Markdown reads the text once something follows it.
struct Layout {
    /// Code spans and the content of code blocks, in order.
    code: Vec<Range<usize>>,
    left_open: Option<Problem>,
}

impl Layout {
    fn of(text: &str) -> Self {
        // A lone CR ends a line for the forge. The swap keeps every offset.
        let source = text.replace("\r\n", " \n").replace('\r', "\n") + APPENDED;
        let (mut code, mut left_open, mut open_comment) = (Vec::new(), None, None);
        let mut in_block = false;
        let opening = |rule, start: usize| {
            let rest = text.get(start..).unwrap_or_default();
            let line = rest.lines().next().unwrap_or_default();
            Some(Problem {
                kind: ViolationKind::Marker,
                rule,
                span: text.len() - rest.len()..text.len() - rest.len() + line.len(),
                effect: "is never closed, and would hide the text that is appended",
                remedy: "close it",
            })
        };
        let last_close = text.rfind("-->").unwrap_or(0);
        let options = Options::ENABLE_TABLES | Options::ENABLE_FOOTNOTES;
        for (event, span) in Parser::new_ext(&source, options).into_offset_iter() {
            let hides_appended = span.end > text.len() + APPENDED.len() / 2;
            match event {
                Event::Code(_) => code.push(span),
                Event::Text(_) if in_block => code.push(span),
                Event::End(TagEnd::CodeBlock) => in_block = false,
                Event::Start(Tag::CodeBlock(_)) => {
                    in_block = true;
                    if hides_appended {
                        left_open = opening("open-fence", span.start);
                    }
                }
                Event::Start(Tag::HtmlBlock) if hides_appended => {
                    left_open = opening("open-html", span.start);
                }
                // Markdown may end its block while the comment in it continues for the browser.
                Event::Html(_) | Event::InlineHtml(_) => {
                    let html = &source[span.clone()];
                    match (html.rfind("<!--"), html.rfind("-->")) {
                        (Some(open), close) if close.is_none_or(|close| close < open) => {
                            open_comment = Some(span.start + open);
                        }
                        (_, Some(_)) => open_comment = None,
                        _ => {}
                    }
                }
                // Harmless to Markdown alone, but it pairs with the end of an appended marker for
                // any program that reads the description as it was written.
                Event::Text(_) if source[span.clone()].ends_with('<') => {
                    let rest = text.get(span.end..).unwrap_or_default();
                    if rest.starts_with("!--") && last_close < span.end {
                        open_comment = open_comment.or(Some(span.end - 1));
                    }
                }
                _ => {}
            }
        }
        let comment = open_comment.and_then(|start| opening("open-comment", start));
        Self { code, left_open: comment.or(left_open) }
    }
}
