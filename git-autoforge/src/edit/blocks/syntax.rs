//! Blocks of source code, from tree-sitter.

use std::ops::ControlFlow;
use std::time::{Duration, Instant};

use tree_sitter::{Node, ParseOptions, ParseState, Parser, Tree};

use crate::edit::text::{Lines, indent};

/// Recovering from errors can take a parser very long, and every other call waits for this one.
const PARSE_TIMEOUT: Duration = Duration::from_secs(30);

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Language {
    Rust,
    Python,
    JavaScript,
    TypeScript,
    Tsx,
    Go,
    Json,
}

impl Language {
    pub fn for_extension(extension: &str) -> Option<Self> {
        Some(match extension {
            "rs" => Self::Rust,
            "py" | "pyi" => Self::Python,
            "js" | "jsx" | "mjs" | "cjs" => Self::JavaScript,
            "ts" | "mts" | "cts" => Self::TypeScript,
            "tsx" => Self::Tsx,
            "go" => Self::Go,
            "json" | "jsonc" => Self::Json,
            _ => return None,
        })
    }

    fn grammar(self) -> tree_sitter::Language {
        match self {
            Self::Rust => tree_sitter_rust::LANGUAGE,
            Self::Python => tree_sitter_python::LANGUAGE,
            Self::JavaScript => tree_sitter_javascript::LANGUAGE,
            Self::TypeScript => tree_sitter_typescript::LANGUAGE_TYPESCRIPT,
            Self::Tsx => tree_sitter_typescript::LANGUAGE_TSX,
            Self::Go => tree_sitter_go::LANGUAGE,
            Self::Json => tree_sitter_json::LANGUAGE,
        }
        .into()
    }
}

pub struct Syntax {
    language: Language,
    tree: Tree,
}

impl Syntax {
    pub fn parse(language: Language, lines: &Lines) -> Option<Self> {
        let mut parser = Parser::new();
        parser.set_language(&language.grammar()).ok()?;
        let (source, started) = (lines.body().as_bytes(), Instant::now());
        let mut in_time = |_: &ParseState| match started.elapsed() < PARSE_TIMEOUT {
            true => ControlFlow::Continue(()),
            false => ControlFlow::Break(()),
        };
        let options = ParseOptions::new().progress_callback(&mut in_time);
        let mut read = |offset: usize, _| source.get(offset..).unwrap_or_default();
        Some(Self { language, tree: parser.parse_with_options(&mut read, None, Some(options))? })
    }

    /// The line after the block that opens on this one. The error completes "line N …".
    pub fn end_of_block(&self, lines: &Lines, line: usize) -> Result<usize, &'static str> {
        let offset = first_character(lines, line);
        if lines.body()[offset..].starts_with(['}', ')', ']']) {
            return Err("closes a block instead of opening one");
        }
        let path = self.path_to(offset);
        let starts_here =
            |[_, node]: &&[Node; 2]| node.start_byte() == offset && !self.is_list(*node);
        let &[parent, node] = path.array_windows().find(starts_here).ok_or("opens no block")?;
        let item = self.item_of(parent, node, lines.body());
        if node.has_error() || item.has_error() {
            return Err("starts code that does not parse");
        }
        // Some nodes include the line ending after them.
        let end = lines.body().as_bytes()[..item.end_byte()].trim_ascii_end().len();
        Ok(lines.line_at(end.saturating_sub(1)) + 1)
    }

    pub fn openers_above(&self, lines: &Lines, line: usize) -> Vec<usize> {
        let path = self.path_to(first_character(lines, line));
        let nodes = path.iter().skip(1).filter(|node| !self.is_list(**node));
        let mut openers: Vec<_> = nodes.map(|node| node.start_position().row).collect();
        openers.retain(|&opener| opener < line);
        openers.dedup();
        openers
    }

    /// The root, and each node below it that holds the offset.
    fn path_to(&self, offset: usize) -> Vec<Node<'_>> {
        let mut cursor = self.tree.walk();
        let mut path = vec![cursor.node()];
        while cursor.goto_first_child_for_byte(offset).is_some()
            && cursor.node().start_byte() <= offset
        {
            path.push(cursor.node());
        }
        path
    }

    /// Statements with no braces around them, which start where their first one does.
    fn is_list(&self, node: Node) -> bool {
        matches!(
            (self.language, node.kind()),
            (Language::Python, "block") | (Language::Go, "statement_list")
        )
    }

    /// The node whose end is the block's: `node`, or the item that it decorates or is the head of.
    fn item_of<'t>(&self, parent: Node<'t>, node: Node<'t>, source: &str) -> Node<'t> {
        let siblings: Vec<_> = parent.children(&mut parent.walk()).collect();
        let Some(mut index) = siblings.iter().position(|sibling| *sibling == node) else {
            return node;
        };
        if is_decorator(node) || self.is_doc_comment(&siblings[index..], source) {
            let item = siblings[index..].iter().position(|&sibling| !is_preamble(sibling));
            match item.map(|distance| index + distance) {
                Some(item) if !matches!(siblings[item].kind(), "}" | ")" | "]") => index = item,
                _ => return node,
            }
        }
        // Some grammars put decorators inside the item, so that no node starts on its own line.
        let before = &siblings[..index];
        let is_head = before.first().is_some_and(|&first| is_decorator(first))
            && before.iter().all(|&sibling| is_preamble(sibling))
            && parent != self.tree.root_node();
        match siblings[index] {
            _ if is_head => parent,
            list if self.is_list(list) => list.child(0).unwrap_or(list),
            item => item,
        }
    }

    /// Whether the first of these siblings documents a later one.
    fn is_doc_comment(&self, siblings: &[Node], source: &str) -> bool {
        let comment = siblings[0];
        is_comment(comment)
            && match self.language {
                Language::Rust => comment.child_by_field_name("outer").is_some(),
                Language::JavaScript | Language::TypeScript | Language::Tsx => {
                    source.as_bytes()[comment.start_byte()..].starts_with(b"/**")
                }
                Language::Go => self.leads_to_go_declaration(siblings),
                Language::Python | Language::Json => false,
            }
    }

    /// Go has no special syntax: a doc comment is any comment directly above a declaration.
    fn leads_to_go_declaration(&self, siblings: &[Node]) -> bool {
        let adjacent = siblings.array_windows().take_while(|[above, below]| {
            below.start_position().row <= above.end_position().row + 1
        });
        let item = adjacent.map(|[_, below]| *below).find(|&below| !is_comment(below));
        let item =
            item.and_then(|item| if self.is_list(item) { item.child(0) } else { Some(item) });
        item.map(|item| item.kind()).is_some_and(|kind| {
            kind != "short_var_declaration"
                && ["_declaration", "_spec", "_elem", "package_clause"]
                    .iter()
                    .any(|end| kind.ends_with(end))
        })
    }
}

fn first_character(lines: &Lines, line: usize) -> usize {
    lines.start(line) + indent(lines.get(line)).len()
}

fn is_decorator(node: Node) -> bool {
    matches!(node.kind(), "decorator" | "attribute_item")
}

fn is_comment(node: Node) -> bool {
    matches!(node.kind(), "comment" | "line_comment" | "block_comment")
}

/// What may come between a decorator or doc comment and its item.
fn is_preamble(node: Node) -> bool {
    is_decorator(node) || is_comment(node)
}
