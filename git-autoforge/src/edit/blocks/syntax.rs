//! Blocks of source code, from tree-sitter.

use std::time::Duration;

use tree_sitter::{Node, Tree};

use crate::edit::language::{Language, is_comment};
use crate::edit::text::{Lines, indent};

/// Parsing is limited, because it holds the worktree's lock and every other call waits for that.
const PARSE_TIMEOUT: Duration = Duration::from_secs(30);

pub struct Syntax {
    language: Language,
    tree: Tree,
}

impl Syntax {
    pub fn parse(language: Language, lines: &Lines) -> Option<Self> {
        Some(Self { language, tree: language.parse(lines, PARSE_TIMEOUT)? })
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
        let item = self.item_of(parent, node, lines.body())?;
        if node.has_error() || item.has_error() {
            return Err("starts code that does not parse");
        }
        let last = last_line(lines, item, indent(lines.get(line)).len());
        if last > line && self.has_code_after(lines, item.end_byte(), last) {
            return Err("opens a block whose last line also holds code that is not part of it");
        }
        Ok(last + 1)
    }

    /// Whether the rest of a line has more than a separator and comments that end on that line.
    fn has_code_after(&self, lines: &Lines, mut offset: usize, line: usize) -> bool {
        let end = lines.start(line + 1);
        while let Some(rest) = lines.body().get(offset..end) {
            offset = end - rest.trim_start_matches([' ', '\t', '\r', '\n', ',', ';']).len();
            if offset == end {
                break;
            }
            match self.path_to(offset).into_iter().find(|&node| is_comment(node)) {
                Some(comment) if comment.end_byte() <= end => offset = comment.end_byte(),
                _ => return true,
            }
        }
        false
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

    /// Whether the node is a list of statements without braces, which starts where its first
    /// statement does.
    fn is_list(&self, node: Node) -> bool {
        matches!(
            (self.language, node.kind()),
            (Language::Python, "block") | (Language::Go, "statement_list")
        )
    }

    /// The node whose end is the block's: `node`, or the item that it decorates or is the head of.
    fn item_of<'t>(
        &self,
        parent: Node<'t>,
        node: Node<'t>,
        source: &str,
    ) -> Result<Node<'t>, &'static str> {
        let siblings: Vec<_> = parent.children(&mut parent.walk()).collect();
        let Some(mut index) = siblings.iter().position(|sibling| *sibling == node) else {
            return Ok(node);
        };
        if is_decorator(node) || self.is_doc_comment(&siblings[index..], source)? {
            let item = siblings[index..].iter().position(|&sibling| !is_preamble(sibling));
            match item.map(|distance| index + distance) {
                Some(item) if !matches!(siblings[item].kind(), "}" | ")" | "]") => index = item,
                _ => return Ok(node),
            }
        }
        // Some grammars put decorators inside the item, so that no node starts on its own line.
        let before = &siblings[..index];
        let is_head = before.first().is_some_and(|&first| is_decorator(first))
            && before.iter().all(|&sibling| is_preamble(sibling))
            && parent != self.tree.root_node();
        Ok(match siblings[index] {
            _ if is_head => parent,
            list if self.is_list(list) => list.child(0).unwrap_or(list),
            item => item,
        })
    }

    /// Whether the first of these siblings documents a later one. It is an error if that is unclear.
    fn is_doc_comment(&self, siblings: &[Node], source: &str) -> Result<bool, &'static str> {
        let comment = siblings[0];
        if !is_comment(comment) || is_file_header(comment, source) {
            return Ok(false);
        }
        let is_starred = |node: &Node| source[node.start_byte()..].starts_with("/**");
        match self.language {
            Language::Python | Language::Json => return Ok(false),
            Language::Go => return Ok(self.leads_to_go_declaration(siblings)),
            Language::Rust if comment.child_by_field_name("outer").is_none() => return Ok(false),
            _ if !is_starred(&comment) => return Ok(self.language == Language::Rust),
            _ => {}
        }
        let comments = siblings.iter().take_while(|&&node| is_comment(node)).count();
        let Some(item) = siblings.get(comments).filter(|item| item.is_named()) else {
            return Ok(false);
        };
        if item.kind() == "import_statement" || siblings[1..comments].iter().any(is_starred) {
            return Ok(false);
        }
        let mut pairs = siblings[..=comments].array_windows();
        let is_apart =
            pairs.any(|[above, below]| below.start_position().row > above.end_position().row + 1);
        // Some projects put a blank line after every doc comment. These tags show that it is one.
        let text = &source[comment.byte_range()];
        if is_apart && !["@param", "@return", "@api"].iter().any(|tag| text.contains(tag)) {
            return Err("is a comment that may or may not belong to the code after the blank line");
        }
        Ok(true)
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

/// A licence or a description of the whole file, before any code.
fn is_file_header(comment: Node, source: &str) -> bool {
    const WORDS: [&str; 6] = ["copyright", "license", "licence", "@file", "@module", "@package"];
    let text = source[comment.byte_range()].to_lowercase();
    let mut earlier = std::iter::successors(comment.prev_sibling(), Node::prev_sibling);
    WORDS.iter().any(|word| text.contains(word))
        && comment.start_position().column == 0
        && earlier.all(|node| is_comment(node) || node.kind() == "hash_bang_line")
}

/// Some nodes include the line ending after them, and comments that belong to the next item: those
/// on lines of their own that are no deeper than the block's first line.
fn last_line(lines: &Lines, item: Node, depth: usize) -> usize {
    let line_of_end = |node: Node| {
        let end = lines.body().as_bytes()[..node.end_byte()].trim_ascii_end().len();
        lines.line_at(end.saturating_sub(1))
    };
    let is_outside = |node: &Node| {
        let start = node.start_position();
        is_comment(*node)
            && start.column <= depth
            && node.start_byte() == first_character(lines, start.row)
    };
    let mut node = item;
    while !is_comment(node) {
        let children: Vec<_> = node.children(&mut node.walk()).collect();
        // The text at the end of a node need not be in any child.
        if children.last().is_none_or(|&last| line_of_end(last) < line_of_end(node)) {
            break;
        }
        let Some(last) = children.into_iter().rfind(|child| !is_outside(child)) else { break };
        node = last;
    }
    line_of_end(node)
}

/// What may come between a decorator or doc comment and its item.
fn is_preamble(node: Node) -> bool {
    is_decorator(node) || is_comment(node)
}
