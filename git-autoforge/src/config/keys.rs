//! Every key, with its type, default and meaning. The manual is generated from this table.

use crate::model::Resource;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum ValueKind {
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
    pub kind: ValueKind,
    pub default: &'static [&'static str],
    /// Keys that choose programs or pass credentials are the user's, not the repository's.
    pub git_config_only: bool,
    pub meaning: &'static str,
}

const fn shared(
    name: &'static str,
    kind: ValueKind,
    default: &'static [&'static str],
    meaning: &'static str,
) -> Key {
    Key { name, kind, default, git_config_only: false, meaning }
}

const fn local(
    name: &'static str,
    kind: ValueKind,
    default: &'static [&'static str],
    meaning: &'static str,
) -> Key {
    Key { git_config_only: true, ..shared(name, kind, default, meaning) }
}

/// Its default is the known review bots, which `reviews/` has. Here it stays unset.
pub const REVIEW_AUTHORS: &str = "review.authors";

/// The kind of each provider in `forge/`, and last the one that has only branches.
pub const FORGE_KINDS: &[&str] = &["github", "gitea", "plain"];

const TEST_PATHS: &[&str] = &[
    "test/",
    "tests/",
    "__tests__/",
    "testdata/",
    "__snapshots__/",
    "**/snapshots/*.snap",
    "__mocks__/",
    "test_*.py",
    "*_test.py",
    "tests.py",
    "conftest.py",
    "*.{test,spec}.{js,cjs,mjs,jsx,ts,cts,mts,tsx}",
    "*_test.go",
    "*_test.{js,cjs,mjs,jsx,ts,cts,mts,tsx,cc,cpp,exs}",
    "tests.rs",
    "*{Test,Tests}.{java,kt,cs,swift,php}",
    "*Spec.kt",
    "**/spec/**/*Spec.{js,ts}",
    "*.Tests/",
    "Tests/",
    "androidTest/",
    "*_test.rb",
    "**/spec/**/*.rb",
];
const SANDBOX: ValueKind = ValueKind::OneOf(&["auto", "require", "off"]);
const EDIT_FORMAT: ValueKind = ValueKind::OneOf(&["hashline", "replace", "sloppy", "apply_patch"]);

#[rustfmt::skip]
pub const KEYS: &[Key] = &[
    shared("validation.setup", ValueKind::List, &[], "Shell commands run first in each fresh checkout, such as `npm ci`."),
    shared("validation.commands", ValueKind::List, &[], "Shell commands that a commit must pass, each in its own export."),
    shared("validation.test", ValueKind::Text, &[], "A shell command that runs the test files that it gets as `\"$@\"`, where `validation.commands` start no runner that Autoforge knows. It may write JUnit XML to `AUTOFORGE_TEST_REPORT`."),
    shared("validation.test-paths", ValueKind::List, TEST_PATHS, "Globs of test files and of the files that support them, read as in .gitignore."),
    shared("validation.timeout", ValueKind::Duration, &["30m"], "How long one command may take."),
    shared("replan.limit", ValueKind::Count { least: 0 }, &["2"], "Replans of one task before a person is asked."),
    shared("replan.corrections", ValueKind::Count { least: 0 }, &["2"], "How often an agent is sent back to fix its result, in a split, a replan or a run."),
    shared("replan.design", ValueKind::OneOf(&["auto", "on", "off"]), &["auto"], "Whether the agent writes a design before it sees the old attempt. `auto`: only if it is a preset."),
    shared("replan.ledger", ValueKind::OneOf(&["ask", "require"]), &["ask"], "Whether a replan's result must have a failure ledger."),
    shared("replan.proof", ValueKind::OneOf(&["check", "require", "off"]), &["check"], "`check` pauses for evidence against a replacement; `require` also for a finding that is neither proven nor passed by an audit. `off` also leaves a run's fixes untested."),
    shared("replan.audit", ValueKind::OneOf(&["auto", "on", "off"]), &["auto"], "Whether the reviewer audits a replacement. `auto`: only if the agent and the reviewer are both presets."),
    shared("review.soft-rounds", ValueKind::Count { least: 1 }, &["12"], "Rounds after which findings that do not fall mean stuck."),
    shared("review.hard-rounds", ValueKind::Count { least: 1 }, &["20"], "Rounds after which any finding means stuck."),
    shared("review.escalate", ValueKind::OneOf(&["stuck", "advised"]), &["stuck"], "How early to act on a loop unasked: once it is stuck, or with `advised` once it is circling."),
    shared(REVIEW_AUTHORS, ValueKind::List, &[], "Logins whose comments are reviews."),
    shared("review.wait", ValueKind::DurationOrZero, &["30m"], "How long `run` waits for a head's checks and reviewers before it pauses. `0` does without all that `review.wait-for` does not name."),
    shared("review.wait-for", ValueKind::List, &[], "Logins and names of checks that must answer on a head before it is ready."),
    shared("review.floor", ValueKind::OneOf(&["minor", "major", "blocker"]), &["minor"], "From round 3, `run` defers findings that are less severe than this, except a person's."),
    shared("budget.max-time", ValueKind::Cap(Resource::Time), &[], "The working time after which a split, a replan or a run pauses. `--max-time` overrides it."),
    shared("budget.max-cost", ValueKind::Cap(Resource::Cost), &[], "What all the agents of a split, a replan or a run may cost. `--max-cost` overrides it."),
    shared("budget.max-tokens", ValueKind::Cap(Resource::Tokens), &[], "The tokens, in and out, that all the agents of a split, a replan or a run may use. `--max-tokens` overrides it."),
    shared("publish.branch-prefix", ValueKind::Text, &["autoforge/"], "The start of each new branch's name."),
    shared("publish.signoff", ValueKind::Flag, &["false"], "Add your Signed-off-by to each commit."),
    shared("publish.labels", ValueKind::List, &[], "Globs of labels to carry over to a replacement, or to the parts of a split."),
    shared("publish.replies", ValueKind::Flag, &["true"], "In a run, reply to each thread that a fix answered or declined."),
    shared("gate.allow", ValueKind::List, &[], "Fingerprints of findings to let through."),
    shared("gate.allow-paths", ValueKind::List, &[], "Globs of paths that are not searched for secrets."),
    shared("gate.rules", ValueKind::List, &[], "Regular expressions for extra secrets."),
    shared("journal.share", ValueKind::Flag, &["false"], "Push the journal before each outside write, so that other clones can continue."),
    local("agent.name", ValueKind::Text, &[], "claude, codex, opencode or gemini. Unset: the first on PATH, else manual."),
    local("agent.command", ValueKind::Text, &[], "A shell command to run as the agent."),
    local("agent.model", ValueKind::Text, &[], "The model that a preset asks for."),
    local("agent.args", ValueKind::List, &[], "Extra arguments for a preset, one per value."),
    local("agent.env", ValueKind::List, &[], "Variables that the agent gets although they look like credentials."),
    local("agent.sandbox", SANDBOX, &["auto"], "Whether the agent and the validation commands run inside bubblewrap."),
    local("agent.readable", ValueKind::List, &[], "Extra paths that can be read inside the sandbox."),
    local("agent.writable", ValueKind::List, &[], "Extra paths that can be written inside the sandbox."),
    local("agent.idle-timeout", ValueKind::Duration, &["15m"], "How long the agent may print nothing."),
    local("agent.timeout", ValueKind::Duration, &["2h"], "How long one run of the agent may take."),
    local("agent.edit-format", EDIT_FORMAT, &[], "Give the agent the file tools, in this format."),
    local("reviewer.name", ValueKind::Text, &[], "As agent.name, for reviews; `none` leaves them to people and bots. With no reviewer named, the agent reviews, and each other reviewer key overrides its own."),
    local("reviewer.command", ValueKind::Text, &[], "As agent.command, for reviews."),
    local("reviewer.model", ValueKind::Text, &[], "As agent.model, for reviews."),
    local("reviewer.args", ValueKind::List, &[], "As agent.args, for reviews."),
    local("reviewer.env", ValueKind::List, &[], "As agent.env, for reviews."),
    local("reviewer.sandbox", SANDBOX, &[], "As agent.sandbox, for reviews. If it is not set, agent.sandbox applies."),
    local("reviewer.readable", ValueKind::List, &[], "As agent.readable, for reviews."),
    local("reviewer.writable", ValueKind::List, &[], "As agent.writable, for reviews."),
    local("reviewer.idle-timeout", ValueKind::Duration, &["15m"], "As agent.idle-timeout, for reviews."),
    local("reviewer.timeout", ValueKind::Duration, &["2h"], "As agent.timeout, for reviews."),
    local("reviewer.edit-format", EDIT_FORMAT, &[], "As agent.edit-format, for reviews."),
    local("validation.env", ValueKind::List, &[], "Variables that validation commands get although they look like credentials."),
    local("validation.runner", ValueKind::Text, &[], "A command prefix, such as `ssh buildbox`, that validates elsewhere."),
    local("forge.kind", ValueKind::OneOf(FORGE_KINDS), &[], "What runs on the remote's server; `gitea` is also for Forgejo. Unset: `github` for a host that gh knows, else `plain`, which has only branches."),
    local("forge.url", ValueKind::Text, &[], "That server's front page, with its port and sub-path. GITEA_TOKEN is sent only there. Unset: from the remote's HTTP URL, if this clone's own config sets forge.kind."),
    local("forge.remote", ValueKind::Text, &[], "The remote to work against. Unset: gh's default, else origin, or upstream if origin is its fork."),
    local("forge.timeout", ValueKind::Duration, &["2m"], "How long one call to the forge may take."),
];
