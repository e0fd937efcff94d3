//! Warns when an edit breaks the syntax of a file that parsed before.

use std::path::Path;
use std::time::Duration;

use tree_sitter::Node;

use super::language::{Language, extension, is_comment};
use super::text::{Lines, indent};

/// Parsing costs far more than the edit, so larger files are not checked.
const LARGEST: usize = 1 << 20;
const TIMEOUT: Duration = Duration::from_secs(5);

enum Parsed {
    Cleanly,
    /// The line of the first error, counted from 0.
    ErrorAt(usize),
    TooSlowly,
}

#[derive(Clone, Copy)]
enum Parser {
    Json,
    Toml,
    TreeSitter(Language),
}

/// The note for the response, if there is something to say. `path` is how the payload spelled `name`.
pub fn warning(path: &str, name: &Path, before: &Lines, after: &Lines) -> Option<String> {
    let extension = extension(name);
    let grammar = Language::for_extension(&extension).map(Parser::TreeSitter);
    // Many `.json` files have comments, which only the grammar accepts.
    let parsers = match extension.as_str() {
        "json" => [Some(Parser::Json), grammar],
        "toml" => [Some(Parser::Toml), None],
        _ => [Some(grammar?), None],
    };
    let unchecked = |reason| Some(format!("the syntax of {path} was not checked: {reason}"));
    if before.body() == after.body() {
        return None;
    } else if before.body().len().max(after.body().len()) > LARGEST {
        return unchecked("it is over 1 MiB");
    }
    for parser in parsers.into_iter().flatten() {
        let line = match parser.parse(after) {
            Parsed::Cleanly => return None,
            Parsed::TooSlowly => return unchecked("it takes too long to parse"),
            Parsed::ErrorAt(line) => line,
        };
        if matches!(parser.parse(before), Parsed::Cleanly) {
            // The parser's error can start far above its cause, so no line before the edit is
            // named.
            let unchanged = before.iter().zip(after.iter()).take_while(|(a, b)| a == b).count();
            let line = (line.max(unchanged) + 1).min(after.count().max(1));
            return Some(format!(
                "warning: {path} no longer parses: syntax error at line {line}; the edit was applied"
            ));
        }
    }
    None
}

impl Parser {
    fn parse(self, lines: &Lines) -> Parsed {
        let error = match self {
            Self::Json => serde_json::from_str::<serde::de::IgnoredAny>(lines.body())
                .err()
                .map(|error| error.line().saturating_sub(1)),
            Self::Toml => toml::de::DeTable::parse(lines.body())
                .err()
                .map(|error| lines.line_at(error.span().map_or(0, |span| span.start))),
            Self::TreeSitter(language) => {
                let Some(tree) = language.parse(lines, TIMEOUT) else { return Parsed::TooSlowly };
                let root = tree.root_node();
                first_error(root).or_else(|| {
                    (language == Language::Python).then(|| first_bad_indent(root, lines)).flatten()
                })
            }
        };
        error.map_or(Parsed::Cleanly, Parsed::ErrorAt)
    }
}

fn first_error(root: Node) -> Option<usize> {
    let path = std::iter::successors(root.has_error().then_some(root), |node| {
        node.children(&mut node.walk()).find(Node::has_error)
    });
    path.last().map(|node| node.start_position().row)
}

/// The grammar accepts an empty block, and statements of one block at different depths. Python does not.
fn first_bad_indent(root: Node, lines: &Lines) -> Option<usize> {
    let indent_of = |node: &Node| {
        let (start, indent) = (node.start_position(), indent(lines.get(node.start_position().row)));
        let is_continuation = start.row > 0 && lines.get(start.row - 1).ends_with('\\');
        (start.column == indent.len() && !is_continuation).then_some(indent)
    };
    let (mut bad, mut pending) = (Vec::new(), vec![root]);
    while let Some(node) = pending.pop() {
        let children: Vec<_> =
            node.named_children(&mut node.walk()).filter(|&child| !is_comment(child)).collect();
        let expected = match (node.kind(), children.first()) {
            ("block", None) => {
                bad.push(node.start_position().row + 1);
                continue;
            }
            (_, None) => continue,
            ("module", _) => Some(""),
            ("block", Some(first)) => indent_of(first),
            _ => indent_of(&node),
        };
        let must_align = |child: &&Node| {
            matches!(node.kind(), "module" | "block" | "decorated_definition")
                || matches!(
                    child.kind(),
                    "elif_clause" | "else_clause" | "except_clause" | "finally_clause"
                )
        };
        let is_off = |child: &&Node| indent_of(child).is_some_and(|own| Some(own) != expected);
        bad.extend(
            children.iter().filter(must_align).find(is_off).map(|it| it.start_position().row),
        );
        pending.extend(children);
    }
    bad.into_iter().min()
}
