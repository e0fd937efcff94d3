//! What the proof needs to know of source code: where its tests, items and comments are.

use std::ops::Range;

use tree_sitter::Node;

use super::tree::{extension, words};
use crate::edit::language::{Language, is_comment};

/// A function, or in JavaScript a call with a title, such as `it('adds', …)`.
pub struct Definition {
    pub name: String,
    /// The inline Rust modules around it, each followed by `::`.
    pub modules: String,
    /// With its attributes or decorators.
    pub bytes: Range<usize>,
    /// Whether it is a Go method, or a Rust function with a test attribute.
    pub is_marked: bool,
}

fn parse(path: &str, text: &str) -> Option<tree_sitter::Tree> {
    Language::for_extension(extension(path))?.parse_text(text, std::time::Duration::from_secs(10))
}

/// Every named node, each before those inside it.
fn nodes(tree: &tree_sitter::Tree) -> Vec<Node<'_>> {
    let (mut found, mut pending) = (Vec::new(), vec![tree.root_node()]);
    while let Some(node) = pending.pop() {
        found.push(node);
        let children: Vec<_> = node.named_children(&mut node.walk()).collect();
        pending.extend(children.into_iter().rev());
    }
    found
}

/// Rust's attributes are siblings of their item, and Python's decorators are in its parent.
fn with_attributes(node: Node<'_>) -> Range<usize> {
    if let Some(parent) = node.parent().filter(|it| it.kind() == "decorated_definition") {
        return parent.byte_range();
    }
    let earlier = std::iter::successors(node.prev_named_sibling(), Node::prev_named_sibling);
    let is_attribute = |it: &Node<'_>| it.kind() == "attribute_item";
    let is_doc = |it: &Node<'_>| it.child_by_field_name("outer").is_some();
    let attached = earlier.take_while(|it| is_attribute(it) || is_comment(*it));
    let first = attached.filter(|it| is_attribute(it) || is_doc(it)).last();
    first.unwrap_or(node).start_byte()..node.end_byte()
}

pub fn definitions(path: &str, text: &str) -> Vec<Definition> {
    let Some(tree) = parse(path, text) else { return Vec::new() };
    let define = |node: Node<'_>| {
        let name = match node.kind() {
            "function_item"
            | "function_definition"
            | "function_declaration"
            | "method_declaration" => &text[node.child_by_field_name("name")?.byte_range()],
            "call_expression" => {
                let arguments = node.child_by_field_name("arguments")?;
                let is_title = |it: &Node<'_>| matches!(it.kind(), "string" | "template_string");
                let title = arguments.named_child(0).filter(is_title)?.byte_range();
                arguments.named_child(1)?;
                text.get(title.start + 1..title.end - 1)?
            }
            _ => return None,
        };
        let bytes = with_attributes(node);
        let is_marked = node.kind() == "method_declaration"
            || is_for_tests(&text[bytes.start..node.start_byte()]);
        let around =
            std::iter::successors(node.parent(), Node::parent).filter(|it| it.kind() == "mod_item");
        let modules = around.filter_map(|it| it.child_by_field_name("name"));
        let modules =
            modules.fold(String::new(), |inner, it| format!("{}::{inner}", &text[it.byte_range()]));
        Some(Definition { name: name.into(), modules, bytes, is_marked })
    };
    nodes(&tree).into_iter().filter_map(define).collect()
}

/// Whether Rust attributes have `#[cfg(test)]`, `#[test]` or the like.
fn is_for_tests(attributes: &str) -> bool {
    attributes.lines().flat_map(|line| line.trim().split("#[").skip(1)).any(|attribute| {
        let attribute: String = attribute.split_whitespace().collect();
        let name = attribute.split(['(', ']', '=']).next().unwrap_or_default();
        let conditions = attribute.strip_prefix("cfg(all(").unwrap_or_default();
        attribute.starts_with("cfg(test)")
            || conditions.split([',', ')']).any(|condition| condition == "test")
            || matches!(name.rsplit("::").next(), Some("test" | "rstest"))
    })
}

/// The top-level items of a Rust file that are compiled only for its tests.
pub fn rust_test_items(text: &str) -> Vec<Range<usize>> {
    let Some(tree) = text.contains("test").then(|| parse("a.rs", text)).flatten() else {
        return Vec::new();
    };
    let root = tree.root_node();
    let mut cursor = root.walk();
    let items = root.named_children(&mut cursor);
    let items = items.filter(|node| node.kind() != "attribute_item" && !is_comment(*node));
    let ranges = items.map(|node| (with_attributes(node), node.start_byte()));
    let ranges = ranges.filter(|(bytes, start)| is_for_tests(&text[bytes.start..*start]));
    ranges.map(|(bytes, _)| bytes).collect()
}

/// Where the first item of a Rust file starts, after the attributes of the whole file.
pub fn first_rust_item(text: &str) -> usize {
    let Some(tree) = parse("a.rs", text) else { return text.len() };
    let (root, mut cursor) = (tree.root_node(), tree.walk());
    let is_item = |node: &Node<'_>| !node.kind().ends_with("attribute_item") && !is_comment(*node);
    let first = root.named_children(&mut cursor).find(is_item);
    first.map_or(text.len(), |node| with_attributes(node).start)
}

/// The smallest part of a Go or Rust file that holds this position and can be taken out: one
/// imported name, or one item. Lines and columns count from 1.
pub fn removable_at(path: &str, text: &str, line: usize, column: usize) -> Option<Range<usize>> {
    let tree = parse(path, text)?;
    let line_start: usize =
        text.split_inclusive('\n').take(line.saturating_sub(1)).map(str::len).sum();
    let offset = line_start + column.saturating_sub(1);
    let innermost = tree.root_node().named_descendant_for_byte_range(offset, offset + 1)?;
    let is_listed = |node: &Node<'_>| {
        node.parent().is_some_and(|parent| match parent.kind() {
            "source_file" | "use_list" | "import_spec_list" => true,
            "declaration_list" => parent.parent().is_some_and(|it| it.kind() == "mod_item"),
            _ => false,
        })
    };
    let mut node = std::iter::successors(Some(innermost), Node::parent).find(is_listed)?;
    while node.kind() == "attribute_item" || is_comment(node) {
        node = node.next_named_sibling()?;
    }
    let comma = node.next_sibling().filter(|next| next.kind() == ",");
    (node.kind() != "package_clause")
        .then(|| with_attributes(node).start..comma.unwrap_or(node).end_byte())
}

/// The imports that a Go file used before parts of it were taken out, and Go would now refuse.
pub fn unused_go_imports(before: &str, after: &str) -> Vec<Range<usize>> {
    let Some(tree) = parse("a.go", after) else { return Vec::new() };
    let qualifiers = |text: &str| -> Vec<String> {
        let Some(tree) = parse("a.go", text) else { return Vec::new() };
        let qualified = nodes(&tree).into_iter().filter_map(|node| {
            node.child_by_field_name("operand").or(node.child_by_field_name("package"))
        });
        qualified.map(|node| text[node.byte_range()].to_owned()).collect()
    };
    let (used_before, used_now) = (qualifiers(before), qualifiers(after));
    let unused = |spec: Node<'_>| {
        let named = spec.child_by_field_name("name").or(spec.child_by_field_name("path"))?;
        let name = words(&after[named.byte_range()]).last()?.to_owned();
        let whole = spec.parent().filter(|it| it.kind() == "import_declaration").unwrap_or(spec);
        (used_before.contains(&name) && !used_now.contains(&name)).then(|| whole.byte_range())
    };
    nodes(&tree).into_iter().filter(|it| it.kind() == "import_spec").filter_map(unused).collect()
}

/// The text with spaces in these places, so that all else keeps its line and its offset.
pub fn blanked(text: &str, ranges: impl IntoIterator<Item = Range<usize>>) -> String {
    let mut bytes = text.as_bytes().to_vec();
    for range in ranges {
        let part = bytes.get_mut(range).unwrap_or_default();
        part.iter_mut().filter(|byte| **byte != b'\n').for_each(|byte| *byte = b' ');
    }
    String::from_utf8_lossy(&bytes).into_owned()
}

/// In a language that is not parsed, only comments that have a line to themselves are found.
pub fn without_comments(path: &str, text: &str) -> String {
    let Some(tree) = parse(path, text) else {
        let is_comment = |line: &str| {
            let line = line.trim_start();
            ["# ", "//", "/*", "* ", "*/", "-- "].iter().any(|start| line.starts_with(start))
        };
        return text.split_inclusive('\n').filter(|line| !is_comment(line)).collect();
    };
    let is_docstring = |node: &Node<'_>| {
        extension(path) == "py"
            && node.kind() == "string"
            && node.parent().is_some_and(|parent| parent.kind() == "expression_statement")
    };
    let comments = nodes(&tree).into_iter().filter(|node| is_comment(*node) || is_docstring(node));
    blanked(text, comments.map(|node| node.byte_range()))
}

#[cfg(test)]
mod tests {
    use super::*;

    fn without(path: &str, text: &str, line: usize, column: usize) -> String {
        let rest = blanked(text, removable_at(path, text, line, column));
        rest.split_whitespace().collect::<Vec<_>>().join(" ")
    }

    #[test]
    fn an_error_takes_out_one_name_or_one_item() {
        let text = "use a::{b, c};\nmod tests {\n#[test]\nfn x() { b() }\n#[test]\nfn y() {}\n}\n";
        let tests = "mod tests { #[test] fn x() { b() } #[test] fn y() {} }";
        assert_eq!(without("a.rs", text, 1, 9), format!("use a::{{ c}}; {tests}"));
        assert_eq!(without("a.rs", text, 4, 10), "use a::{b, c}; mod tests { #[test] fn y() {} }");
    }

    #[test]
    fn an_import_goes_with_its_last_user() {
        let text = "package a\nimport (\n\"os\"\n\"testing\"\n)\n\
                    func TestA(t *testing.T) { os.Exit(b) }\nfunc TestB(t *testing.T) {}\n";
        let rest = blanked(text, removable_at("a.go", text, 6, 36));
        let unused: Vec<_> =
            unused_go_imports(text, &rest).into_iter().map(|it| &text[it]).collect();
        assert_eq!(unused, ["\"os\""]);
    }

    #[test]
    fn only_items_that_need_the_test_configuration_are_test_items() {
        let text = "#[cfg(not(test))]\nfn a() {}\n#[cfg(any(test, unix))]\nfn b() {}\n\
                    #[cfg(all(unix, test))]\nmod c {}\n/// Doc\n#[tokio::test]\nasync fn d() {}\n";
        let items: Vec<_> = rust_test_items(text).into_iter().map(|bytes| &text[bytes]).collect();
        assert_eq!(
            items,
            ["#[cfg(all(unix, test))]\nmod c {}", "/// Doc\n#[tokio::test]\nasync fn d() {}"]
        );
    }
}
