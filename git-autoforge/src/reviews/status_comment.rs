//! Reads the comment in which Codex keeps a table of its reviews and their progress.

const MARKER: &str = "<!-- codex-pull-request-review-summary -->";

/// Ordered so that the greatest of several rows is the state of the whole.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(super) enum Status {
    Completed,
    Failed,
    Running,
}

/// Returns what the comment says of `head`, if it is such a comment and has a row for that commit.
pub(super) fn status_of(body: &str, head: &str) -> Option<Status> {
    let table = body.trim_start().strip_prefix(MARKER)?;
    let row =
        pattern!(r"(?m)^\|[^|\n]*\|[^|\n]*?\*\*([A-Za-z ]+)\*\*[^|\n]*\| *`([0-9a-f]{7,64})`");
    let of_head = row.captures_iter(table).filter(|row| head.starts_with(&row[2]));
    let statuses = of_head.map(|row| match row[1].to_lowercase().as_str() {
        "completed" => Status::Completed,
        "running" | "queued" | "pending" | "in progress" => Status::Running,
        _ => Status::Failed,
    });
    statuses.max()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_the_rows_of_the_head_count() {
        let status = |code: &str, security: &str| {
            let body = format!(
                "{MARKER}\n## Codex Review Summary\n\n| Review | Status | Commit | Review trigger |\n\
                 | --- | --- | --- | --- |\n| 📝 **Code Review** | {code} | New commits |\r\n\
                 | 🔒 **Security Review** | {security} | PR opened |\n"
            );
            status_of(&body, &"a".repeat(40))
        };
        let done = "✅ **Completed** <relative-time>today</relative-time> | `aaaaaaa`";
        let (running, older) =
            ("🔄 **Running** since today | `aaaaaaa`", "🔄 **Running** | `bbbbbbb`");
        assert_eq!(status(done, older), Some(Status::Completed));
        assert_eq!(status(done, running), Some(Status::Running));
        assert_eq!(status("⚠️ **Failed** | `aaaaaaa`", done), Some(Status::Failed));
        assert_eq!(status(older, older), None);
    }
}
