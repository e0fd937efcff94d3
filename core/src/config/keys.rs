//! Every key, with its type, default and meaning. The manual is generated from this table.

use super::review_bots;
use crate::model::Resource;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Kind {
    Text,
    List,
    Flag,
    Count { least: u32 },
    Duration,
    DurationOrZero,
    Cap(Resource),
    OneOf(&'static [&'static str]),
}

#[derive(Clone, Copy, Debug)]
pub struct Key {
    pub name: &'static str,
    pub kind: Kind,
    pub default: &'static [&'static str],
    /// Keys that choose programs or pass credentials are the user's, not the repository's.
    pub git_config_only: bool,
    pub meaning: &'static str,
}

const fn shared(
    name: &'static str,
    kind: Kind,
    default: &'static [&'static str],
    meaning: &'static str,
) -> Key {
    Key { name, kind, default, git_config_only: false, meaning }
}

const fn local(
    name: &'static str,
    kind: Kind,
    default: &'static [&'static str],
    meaning: &'static str,
) -> Key {
    Key { git_config_only: true, ..shared(name, kind, default, meaning) }
}

const TEST_PATHS: &[&str] = &[
    "test/",
    "tests/",
    "__tests__/",
    "testdata/",
    "__snapshots__/",
    "__mocks__/",
    "test_*.py",
    "*_test.py",
    "tests.py",
    "conftest.py",
    "*.{test,spec}.{js,cjs,mjs,jsx,ts,cts,mts,tsx}",
    "*_test.go",
    "*Test.java",
    "*Tests.java",
    "*_test.rb",
    "**/spec/**/*.rb",
];
const SANDBOX: Kind = Kind::OneOf(&["auto", "require", "off"]);
const EDIT_FORMAT: Kind = Kind::OneOf(&["hashline", "replace", "sloppy", "apply_patch"]);

#[rustfmt::skip]
pub const KEYS: &[Key] = &[
    shared("validation.setup", Kind::List, &[], "Shell commands run first in each fresh checkout, such as `npm ci`."),
    shared("validation.commands", Kind::List, &[], "Shell commands that a commit must pass, each in its own export."),
    shared("validation.test", Kind::Text, &[], "A shell command that runs the test files or test names that it gets as `\"$@\"`, and fails if nothing matched."),
    shared("validation.test-paths", Kind::List, TEST_PATHS, "Globs of test files and of the files that support them, read as in .gitignore."),
    shared("validation.timeout", Kind::Duration, &["30m"], "How long one command may take."),
    shared("replan.limit", Kind::Count { least: 0 }, &["2"], "Replans of one task before a person is asked."),
    shared("replan.corrections", Kind::Count { least: 0 }, &["2"], "How often an agent is sent back to fix its result."),
    shared("replan.design", Kind::OneOf(&["auto", "on", "off"]), &["auto"], "Whether the agent writes a design before it sees the old attempt. `auto`: only if it is a preset."),
    shared("replan.ledger", Kind::OneOf(&["ask", "require"]), &["ask"], "Whether a result must have a failure ledger."),
    shared("replan.proof", Kind::OneOf(&["check", "require", "off"]), &["check"], "`check` pauses for evidence against a replacement; `require` also for a finding that is neither proven nor passed by an audit."),
    shared("replan.audit", Kind::OneOf(&["auto", "on", "off"]), &["auto"], "Whether the reviewer audits a replacement. `auto`: only if the agent and the reviewer are both presets."),
    shared("review.soft-rounds", Kind::Count { least: 1 }, &["12"], "Rounds after which findings that do not fall mean stuck."),
    shared("review.hard-rounds", Kind::Count { least: 1 }, &["20"], "Rounds after which any finding means stuck."),
    shared("review.escalate", Kind::OneOf(&["stuck", "advised"]), &["stuck"], "When to replan unasked: when the verdict is stuck, or when the diagnosis advises it."),
    shared("review.authors", Kind::List, &review_bots::LOGINS, "Logins whose comments are reviews."),
    shared("review.wait", Kind::DurationOrZero, &["30m"], "How long `run` waits for a head's checks and reviewers before it calls the head ready. `0` does not wait."),
    shared("review.wait-for", Kind::List, &[], "Logins and names of checks that must answer on a head before it is ready."),
    shared("review.floor", Kind::OneOf(&["minor", "major", "blocker"]), &["minor"], "From round 3, `run` defers findings that are less severe than this, except a person's."),
    shared("budget.max-time", Kind::Cap(Resource::Time), &[], "The working time after which a replan or a run pauses. `--max-time` overrides it."),
    shared("budget.max-cost", Kind::Cap(Resource::Cost), &[], "What all the agents of a replan or a run may cost. `--max-cost` overrides it."),
    shared("budget.max-tokens", Kind::Cap(Resource::Tokens), &[], "The tokens, in and out, that they may use. `--max-tokens` overrides it."),
    shared("publish.branch-prefix", Kind::Text, &["autoforge/"], "The start of each new branch's name."),
    shared("publish.signoff", Kind::Flag, &["false"], "Add your Signed-off-by to each commit."),
    shared("publish.labels", Kind::List, &[], "Globs of labels to carry over to a replacement."),
    shared("publish.replies", Kind::Flag, &["false"], "In a run, reply to each thread that a fix answered or declined. `init` writes true."),
    shared("gate.allow", Kind::List, &[], "Fingerprints of findings to let through."),
    shared("gate.allow-paths", Kind::List, &[], "Globs of paths that are not searched for secrets."),
    shared("gate.rules", Kind::List, &[], "Regular expressions for extra secrets."),
    shared("journal.share", Kind::Flag, &["false"], "Push the journal before each outside write, so that other clones can continue."),
    local("agent.name", Kind::Text, &[], "claude, codex, opencode or gemini. Unset: the first on PATH, else manual."),
    local("agent.command", Kind::Text, &[], "A shell command to run as the agent."),
    local("agent.model", Kind::Text, &[], "The model that a preset asks for."),
    local("agent.args", Kind::List, &[], "Extra arguments for a preset, one per value."),
    local("agent.env", Kind::List, &[], "Variables that the agent gets although they look like credentials."),
    local("agent.sandbox", SANDBOX, &["auto"], "Whether the agent and the validation commands run inside bubblewrap."),
    local("agent.writable", Kind::List, &[], "Extra paths that can be written inside the sandbox."),
    local("agent.idle-timeout", Kind::Duration, &["15m"], "How long the agent may print nothing."),
    local("agent.timeout", Kind::Duration, &["2h"], "How long one run of the agent may take."),
    local("agent.edit-format", EDIT_FORMAT, &[], "Give the agent the file tools, in this format."),
    local("reviewer.name", Kind::Text, &[], "As agent.name, for reviews; `none` leaves them to people and bots. With no reviewer named, the agent reviews, and each other reviewer key overrides its own."),
    local("reviewer.command", Kind::Text, &[], "As agent.command, for reviews."),
    local("reviewer.model", Kind::Text, &[], "As agent.model, for reviews."),
    local("reviewer.args", Kind::List, &[], "As agent.args, for reviews."),
    local("reviewer.env", Kind::List, &[], "As agent.env, for reviews."),
    local("reviewer.sandbox", SANDBOX, &["auto"], "As agent.sandbox, for reviews."),
    local("reviewer.writable", Kind::List, &[], "As agent.writable, for reviews."),
    local("reviewer.idle-timeout", Kind::Duration, &["15m"], "As agent.idle-timeout, for reviews."),
    local("reviewer.timeout", Kind::Duration, &["2h"], "As agent.timeout, for reviews."),
    local("reviewer.edit-format", EDIT_FORMAT, &[], "As agent.edit-format, for reviews."),
    local("validation.env", Kind::List, &[], "Variables that validation commands get although they look like credentials."),
    local("validation.runner", Kind::Text, &[], "A command prefix, such as `ssh buildbox`, that validates elsewhere."),
    local("forge.kind", Kind::OneOf(&["github", "gitea", "plain"]), &[], "What runs on the remote's server; `gitea` is also for Forgejo. Unset: `github` for a host that gh knows, else `plain`, which has only branches."),
    local("forge.url", Kind::Text, &[], "That server's front page, with its port and sub-path. GITEA_TOKEN is sent only there. Unset: from the remote's HTTP URL, if this clone's own config sets forge.kind."),
    local("forge.remote", Kind::Text, &[], "The remote to work against. Unset: gh's default, else origin, or upstream if origin is its fork."),
    local("forge.timeout", Kind::Duration, &["2m"], "How long one call to the forge may take."),
];
