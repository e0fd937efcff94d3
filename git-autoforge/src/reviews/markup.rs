//! A bot's mixture of Markdown and HTML, as plain lines and folds, without its boilerplate.

use regex::Captures;

use super::outline::fenced_length;
use super::phrases;

#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Line {
    /// `<details>`, with its summary.
    Open(String),
    Close,
    Text(String),
    /// A whole fenced block.
    Code(String),
}

/// What a bot said: no hidden state, no prompts, no buttons, no advertising.
pub fn plain(body: &str) -> String {
    render(&lines(body, str::to_owned))
}

pub fn render<'a>(lines: impl IntoIterator<Item = &'a Line>) -> String {
    let mut text = String::new();
    for line in lines {
        match line {
            Line::Text(words) if phrases::is_label_row(words) => {}
            Line::Text(words) | Line::Open(words) | Line::Code(words) if !words.is_empty() => {
                text.push_str(words);
                text.push('\n');
            }
            _ if text.ends_with("\n\n") => {}
            _ => text.push('\n'),
        }
    }
    let mut text = text.trim();
    while let Some(inner) = text.strip_prefix("---\n").or_else(|| text.strip_suffix("---")) {
        text = inner.trim();
    }
    text.to_owned()
}

/// A review's body, whose HTML headings and tables give it its structure.
pub fn structured_lines(body: &str) -> Vec<Line> {
    lines(body, layout_as_markdown)
}

fn lines(body: &str, convert: fn(&str) -> String) -> Vec<Line> {
    let (text, code) = mask_code(&unquote_callouts(body));
    let text = without_marked_sections(&text);
    let text = pattern!(r"(?s)<!--.*?-->").replace_all(&text, "");
    let text = convert(&text);
    let text =
        pattern!(r"(?is)<details(?:\s[^>]*)?>(?:\s*<summary[^>]*>(.*?)</summary>)?|</details>")
            .replace_all(&text, |found: &Captures| match found.get(1) {
                _ if found[0].starts_with("</") => format!("\n{CLOSE}\n"),
                summary => {
                    format!("\n{OPEN}{}\n", summary.map_or("", |it| it.as_str()).replace('\n', " "))
                }
            });
    let restore = |line: &str| {
        let parts = line.split(MASK).enumerate().map(|(index, part)| match part.parse::<usize>() {
            Ok(number) if index % 2 == 1 => code.get(number).map_or("", String::as_str),
            _ => part,
        });
        parts.collect::<String>()
    };
    let mut lines = Vec::new();
    let mut hidden_depth = 0usize;
    for line in without_decoration(&text).lines().map(str::trim_end) {
        let summary = line.strip_prefix(OPEN).map(|summary| restore(summary.trim()));
        match summary {
            Some(summary) if hidden_depth > 0 || phrases::is_boilerplate_fold(&summary) => {
                hidden_depth += 1;
            }
            Some(summary) => lines.push(Line::Open(summary)),
            None if hidden_depth > 0 => hidden_depth -= usize::from(line.starts_with(CLOSE)),
            None if line.starts_with(CLOSE) => lines.push(Line::Close),
            None if phrases::is_boilerplate_line(line) => {}
            None => match restore(line) {
                block if block.contains('\n') => lines.push(Line::Code(block)),
                text => lines.push(Line::Text(text)),
            },
        }
    }
    lines
}

// Control characters mark what has been recognised; any in the input are dropped first.
const MASK: char = '\0';
const OPEN: char = '\x01';
const CLOSE: char = '\x02';

/// CodeRabbit wraps whole sections, code and all, in a `> [!CAUTION]` callout.
fn unquote_callouts(body: &str) -> String {
    let body = body.replace([MASK, OPEN, CLOSE], "");
    let mut depth = 0;
    let lines = body.lines().map(|line| {
        let quotes = line.len() - line.trim_start_matches(['>', ' ']).len();
        let marks: Vec<usize> = line[..quotes].match_indices('>').map(|(at, _)| at).collect();
        let opens = pattern!(r"^(?:\[!|<details|`[0-9-]+`:)").is_match(&line[quotes..]);
        depth = if opens { marks.len() } else { depth.min(marks.len()) };
        let inner = |level: usize| &line[marks[level] + 1..];
        depth.checked_sub(1).map(inner).map_or(line, |text| text.strip_prefix(' ').unwrap_or(text))
    });
    lines.collect::<Vec<_>>().join("\n")
}

/// The text with a number in place of each piece of code, in which nothing is markup.
fn mask_code(text: &str) -> (String, Vec<String>) {
    let lines: Vec<&str> = text.lines().collect();
    let (mut masked, mut code) = (String::new(), Vec::new());
    let mut keep = |piece: String| {
        code.push(piece);
        format!("{MASK}{}{MASK}", code.len() - 1)
    };
    let mut rest = &lines[..];
    while let Some(line) = rest.first() {
        // Copilot quotes Markdown files without widening its fence, which leaves an extra fence.
        let stray = rest.get(1).is_some_and(|next| {
            line.trim() == "```"
                && pattern!(r"^(?:\*\*[^*]+:[0-9]+\*\*|</details>)$").is_match(next)
        });
        let length = if stray { None } else { diff_length(rest).or_else(|| fenced_length(rest)) };
        match length {
            Some(length) => masked.push_str(&keep(rest[..length].join("\n"))),
            None => masked.push_str(&pattern!(r"``.+?``|`[^`]+`").replace_all(
                line,
                |span: &Captures| {
                    if span[0].contains(['<', '>']) {
                        keep(span[0].to_owned())
                    } else {
                        span[0].to_owned()
                    }
                },
            )),
        }
        masked.push('\n');
        rest = &rest[length.unwrap_or(1)..];
    }
    (masked, code)
}

/// How many lines a fenced diff takes. A fence in the diff's context is indented, and does not end it.
fn diff_length(lines: &[&str]) -> Option<usize> {
    let inside = lines.get(1..).filter(|_| lines[0] == "```diff")?;
    let end = inside
        .iter()
        .position(|line| !line.is_empty() && !line.starts_with([' ', '+', '-', '@']))?;
    (inside[end].trim_end() == "```").then_some(end + 2)
}

/// Drops what lies between a pair of comments such as `<!-- tips_start -->` and `<!-- tips_end -->`.
fn without_marked_sections(text: &str) -> String {
    let marker = pattern!(
        r"<!-- *(tips|autofix_checkbox|finishing_touch_checkbox|poem_footer|autopilot|suggestion",
        r"|ai-agent-prompt|internal state)[_: ](start|end) *-->"
    );
    let (mut kept, mut copied) = (String::new(), 0);
    let mut open: Option<(String, usize)> = None;
    for found in marker.captures_iter(text) {
        let Some(whole) = found.get(0) else { continue };
        if &found[2] == "start" {
            open.get_or_insert((found[1].to_owned(), whole.start()));
        } else if let Some((_, start)) = open.take_if(|(name, _)| *name == found[1]) {
            kept.push_str(&text[copied..start]);
            copied = whole.end();
        }
    }
    kept + &text[copied..]
}

fn layout_as_markdown(text: &str) -> String {
    if !text.contains('<') {
        return text.to_owned();
    }
    let small_print = pattern!(r"(?m)^<su[bp]>.*$").replace_all(text, "");
    let badge =
        pattern!(r#"(?i)<img [^>]*alt="(P[0-3]|critical|high|medium|low)(?: severity)?"[^>]*>"#);
    let text = badge.replace_all(&small_print, "[$1]");
    let heading = pattern!(r"(?m)^<h([1-6])(?:\s[^>]*)?>");
    let text = heading
        .replace_all(&text, |found: &Captures| "#".repeat(found[1].parse().unwrap_or(1)) + " ");
    let cell_title = pattern!(r"<td[^>]*>([^<\n]{0,20})<strong>([^<\n]*)</strong>");
    let text = cell_title.replace_all(&text, "\n#### $1$2\n");
    let text =
        pattern!(r"</?(?:table|thead|tbody|tr|td|th)(?:\s[^<>\n]*)?>").replace_all(&text, "\n");
    let text = pattern!(r"</?(?:s|del)>").replace_all(&text, "~~");
    let text = pattern!(r"</(strong|a)><br>").replace_all(&text, "</$1> ");
    pattern!(r"</?(?:b|i|kbd|ins|span|pre)>").replace_all(&text, "").replace("&nbsp;", " ")
}

/// Drops buttons, icons and layout tags. Other angle brackets, as in `Vec<T>`, are words.
fn without_decoration(text: &str) -> String {
    let text = pattern!(r"</?code>").replace_all(text, "`");
    let text = pattern!(r"!\[(P[0-3]|critical|high|medium|low)(?: Badge)?\]\([^)]*\) *")
        .replace_all(&text, "[$1]");
    let layout = pattern!(
        r"(?:</?(?:a|picture|source|img|blockquote|dl|dd|br|div|p|sub|sup|strong|em|h[1-6])",
        r"(?:\s[^<>\n]*)?/?>)+(?:&nbsp;)?"
    );
    layout.replace_all(&text, "").replace("]  ", "] ")
}
