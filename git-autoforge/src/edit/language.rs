//! The languages that tree-sitter parses for us.

use std::ops::ControlFlow;
use std::path::Path;
use std::time::{Duration, Instant};

use tree_sitter::{Node, ParseOptions, ParseState, Parser, Tree};

use super::text::Lines;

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

    /// `None` if it takes longer than `timeout`, as recovering from errors can.
    pub(super) fn parse(self, lines: &Lines, timeout: Duration) -> Option<Tree> {
        self.parse_text(lines.body(), timeout)
    }

    pub fn parse_text(self, text: &str, timeout: Duration) -> Option<Tree> {
        let mut parser = Parser::new();
        parser.set_language(&self.grammar()).ok()?;
        let (source, started) = (text.as_bytes(), Instant::now());
        let mut in_time = |_: &ParseState| match started.elapsed() < timeout {
            true => ControlFlow::Continue(()),
            false => ControlFlow::Break(()),
        };
        let options = ParseOptions::new().progress_callback(&mut in_time);
        let mut read = |offset: usize, _| source.get(offset..).unwrap_or_default();
        parser.parse_with_options(&mut read, None, Some(options))
    }
}

/// Returns the file's extension in lower case.
pub fn extension(name: &Path) -> String {
    name.extension().unwrap_or_default().to_string_lossy().to_lowercase()
}

pub fn is_comment(node: Node) -> bool {
    matches!(node.kind(), "comment" | "line_comment" | "block_comment")
}
