//! The settings, as a man page and as the table in docs/reference/settings.md.

use roff::bold;

use super::{Draft, Page};
use crate::config::keys::{KEYS, Key, ValueKind};

const DESCRIPTION: &str = "\
`.autoforge.toml`, at the top of a repository, holds the settings that a project shares. Git config
`autoforge.SECTION.KEY` overrides it key by key, and a list is a key with several values there.
Everything has a default, and `git autoforge init` writes a first version.

A replan or a run reads the file from its base commit, so that a candidate cannot change its own
checks. Where the base has none, it takes the one in the working tree before the agent starts.
`check`, `validate` and the hook read the working tree.";

const EXAMPLE: &str = r#"[validation]
setup = ["npm ci"]
commands = ["npm run lint", "npm test"]
timeout = "10m""#;

const OVERRIDES: &str = "\
git config autoforge.agent.name codex
git config autoforge.validation.commands 'npm test'
git config --add autoforge.validation.commands 'npm run e2e'";

const GROUPS: [(&str, bool); 2] =
    [("In the file or in git config", false), ("In git config only", true)];

fn keys(git_config_only: bool) -> impl Iterator<Item = &'static Key> {
    KEYS.iter().filter(move |key| key.git_config_only == git_config_only)
}

pub fn page() -> Page {
    let mut draft = Draft::new("autoforge.toml", 5, "Settings for git autoforge");
    draft.heading("DESCRIPTION");
    draft.paragraphs(DESCRIPTION);
    draft.heading("KEYS");
    for (heading, git_config_only) in GROUPS {
        draft.subheading(heading);
        for key in keys(git_config_only) {
            let meaning =
                format!("{} Takes {}. Default: {}.", key.meaning, kind(key), default(key));
            draft.item([bold(key.name)], &meaning);
        }
    }
    draft.heading("EXAMPLES");
    draft.display(&EXAMPLE.lines().collect::<Vec<_>>());
    draft.paragraphs("Your own overrides:");
    draft.display(&OVERRIDES.lines().collect::<Vec<_>>());
    draft.heading("EXIT STATUS");
    draft.paragraphs(
        "A command that reads an unknown key or a wrong value exits 2, and names the line and the \
         nearest known key.",
    );
    draft.finish(&["`git-autoforge`(1)", "`git-autoforge-init`(1)", "`git-config`(1)"])
}

pub fn table() -> String {
    let group = |(heading, git_config_only)| {
        let rows = keys(git_config_only).map(|key| {
            let meaning = key.meaning.replace('|', r"\|");
            format!("| `{}` | {} | {} | {meaning} |\n", key.name, kind(key), default(key))
        });
        let rows: String = rows.collect();
        format!("## {heading}\n\n| key | takes | default | meaning |\n|---|---|---|---|\n{rows}")
    };
    GROUPS.map(group).join("\n")
}

fn kind(key: &Key) -> String {
    match key.kind {
        ValueKind::Text => "text".into(),
        ValueKind::List => "a list".into(),
        ValueKind::Flag => "`true` or `false`".into(),
        ValueKind::Count { least } => format!("a number from {least}"),
        ValueKind::Duration => "a time with its unit".into(),
        ValueKind::DurationOrZero => "a time with its unit, or 0".into(),
        ValueKind::Cap(resource) => resource.expected().into(),
        ValueKind::OneOf(choices) => format!("one of `{}`", choices.join("`, `")),
    }
}

fn default(key: &Key) -> String {
    let bots = crate::reviews::known_logins();
    match if key.name == crate::config::keys::REVIEW_AUTHORS { &bots[..] } else { key.default } {
        [] => "none".into(),
        values => format!("`{}`", values.join("`, `")),
    }
}
