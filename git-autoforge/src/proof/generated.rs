//! Files that a tool writes, which are alike in any two implementations.

use std::sync::LazyLock;

use ignore::gitignore::{Gitignore, GitignoreBuilder};
use regex::{Regex, bytes};

use crate::git::Repo;
use crate::model::{CommitId, Result};

static BY_PATH: LazyLock<Regex> = LazyLock::new(|| {
    Regex::new(
        r"(?x)
            (^|/)(vendor|node_modules|generated|__generated__)/
          | (\.lock | \.lockb | \.lockfile | [.-]lock\.(json|ya?ml|hcl) | shrinkwrap\.json | (^|/)go\.(work\.)?sum)$
          | (\.min\.(js|css) | \.(js|css)\.map | \.pb\.(go|cc|h) | _pb2(_grpc)?\.pyi? | [._]generated\.\w+ | \.snap)$",
    )
    .unwrap()
});

static BY_HEADER: LazyLock<bytes::Regex> = LazyLock::new(|| {
    bytes::Regex::new(
        r"(?i)@generated|generated[^\n]*do not (edit|modify)|(auto-?|automatically )generated",
    )
    .unwrap()
});

pub struct Generated {
    /// What the base's top `.gitattributes` marks. The candidate's own marks do not count.
    marked: Gitignore,
}

impl Generated {
    pub fn at(repo: &Repo, base: &CommitId) -> Result<Self> {
        let attributes = repo.file_at(base, ".gitattributes")?.unwrap_or_default();
        let mut marked = GitignoreBuilder::new("");
        for line in String::from_utf8_lossy(&attributes).lines() {
            let mut words = line.split_whitespace();
            if let Some(pattern) = words.next()
                && words.any(|it| matches!(it, "linguist-generated" | "linguist-generated=true"))
            {
                // git skips a pattern that it cannot read, too.
                let _ = marked.add_line(None, pattern);
            }
        }
        Ok(Self { marked: marked.build().unwrap_or_else(|_| Gitignore::empty()) })
    }

    pub fn has_path(&self, path: &str) -> bool {
        BY_PATH.is_match(path) || self.marked.matched(path, false).is_ignore()
    }
}

/// Whether the top of a file says that a tool wrote it.
pub(super) fn has_header(content: &[u8]) -> bool {
    content.split(|&byte| byte == b'\n').take(10).any(|line| BY_HEADER.is_match(line))
}
