//! The messages that users read most, whole, so that a change to one is read as a user would.

use regex::Regex;

use crate::support::replan::{Project, TASK};
use crate::support::{Ran, Scratch};

/// What differs from run to run, and the word that stands for it.
const VARYING: [(&str, &str); 6] = [
    (r"\b[0-9a-f]{32}\b", "TRANSACTION"),
    (r"~/\.local/state/autoforge/[0-9a-f]+/task-cart-[0-9a-f]+", "JOB"),
    (r"\b[0-9a-f]{16}\b", "ID"),
    (r"\b([0-9a-f]{10}|[0-9a-f]{40})\b", "COMMIT"),
    (r"\d{4}-\d\d-\d\dT[0-9:.]+Z", "TIME"),
    (r"\b(\d+m )?\d+(\.\d+)?m?s\b", "DURATION"),
];

fn steady(scratch: &Scratch, text: &str) -> String {
    let text = text.replace(scratch.path("home").to_str().unwrap(), "~");
    let text = text.replace(scratch.path("").to_str().unwrap(), "ROOT/");
    let replace = |text: String, (pattern, word): &(&str, &str)| {
        Regex::new(pattern).unwrap().replace_all(&text, *word).into_owned()
    };
    VARYING.iter().fold(text, replace)
}

/// The result, then the hints that end stderr, without the progress before them.
fn ending(scratch: &Scratch, ran: Ran) -> String {
    let hints = ran.stderr.find("hint: ").map_or("", |start| &ran.stderr[start..]);
    steady(scratch, &(ran.stdout + hints))
}

#[test]
fn the_help() {
    let scratch = Scratch::new();
    insta::assert_snapshot!(scratch.try_git("", &["autoforge"]).expect(0).stdout, @"
    Find why a review is not converging, and carry out the cure with evidence

    Usage: git autoforge [COMMAND]

    Get a review to converge:
      status    Show which pull requests are stuck in review, why, and what to type next
      split     Turn an overgrown pull request into a stack of smaller ones
      replan    Replace a stuck pull request with a fresh implementation
      findings  List what the reviews found, and dismiss, defer or add findings
      run       Implement an issue, then review and fix it until it is ready

    Check a change:
      prove     Check that a change's tests fail without it, and that it silences no older test
      validate  Run the project's validation commands on a clean copy of a commit
      check     Look for credentials and unintended closing keywords in commits

    Set up and get help:
      init      Write a project's settings, with validation commands guessed from its files
      doctor    Find what would stop a split, a replan or a run, and how to fix it
      install   Add the man pages, shell completions and the gh extension, or a skill for your agent
      hook      Have git run `check` before each push
      help      Print this message or the help of the given subcommand(s)

    Read, share and tidy up past work:
      log       Show the journal: each step that a split, a replan or a run took
      sync      Exchange journals with the remote, so that another clone can continue the work
      gc        Remove the worktrees and saved output of finished splits, replans and runs

    For CI:
      ci        Replan in three CI jobs, keeping the write token away from the project's code

    File tools for agents:
      read      Print a file as numbered rows, for an agent to edit
      grep      Search files, printing rows that an agent can edit
      write     Store stdin as a file, for an agent
      edit      Apply an agent's edit from stdin, completely or not at all
      mcp       Serve read, grep, write and edit to an agent over MCP

    Options:
      -h, --help     Print help (see more with '--help')
      -V, --version  Print version
    ");
    insta::assert_snapshot!(scratch.autoforge("", &["replan", "-h"]).expect(0).stdout, @r#"
    Replace a stuck pull request with a fresh implementation

    Usage: git autoforge replan [OPTIONS] [PR|BRANCH|TASK]

    Arguments:
      [PR|BRANCH|TASK]  The pull request or branch [default: the current branch]. With --continue,
                        --abort or --undo, the task as `status` names it, such as issue-7

    Options:
          --issue <N|FILE>     The issue that the change is for, as a number or a file [default: those
                               that the pull request closes]
          --epic <N|FILE>      The larger plan that the issue is part of, for the agent to read
                               [default: the issue's parent]
          --findings <FILE>    Also read review findings from this Markdown or text file, in which a
                               heading with "Round N" starts a round
          --base <BRANCH>      The branch to build on [default: the pull request's base]
          --keep <GLOB>        Keep the files that match as the old change has them, and build only the
                               rest. Can be repeated
          --reason <TEXT>      Tell the agent why the change is being built again
          --agent <NAME>       The agent to use: claude, codex, opencode, gemini, or `command` for the
                               one in the setting agent.command
          --manual             Do the work yourself: it prepares a worktree and instructions, and waits
                               for --continue
          --review-design      Pause once the agent has written its design, so that you can read or
                               change it before it is built
          --dry-run            Show the plan, the findings and the diagnosis, and start nothing
      -y, --yes                Publish or undo without asking
          --draft              Open the replacement as a draft
          --keep-old           Comment on the old pull request, but leave it open
          --if-stuck           Do nothing unless the review is stuck, and pause if it needs another
                               remedy, such as a split
          --include-outsiders  Also read comments from people without write access, and run the old
                               change's code if its author is one of them
          --guidance <TEXT>    Give the agent an instruction. With --continue, it revises its
                               unpublished work. Can be repeated
          --json               Print the outcome as JSON
      -h, --help               Print help (see more with '--help')

    Budget:
          --max-time <TIME>     Pause after this much working time in all, such as 90m [default:
                                budget.max-time]
          --max-cost <DOLLARS>  Pause once the agents have cost this many US dollars in all [default:
                                budget.max-cost]
          --max-tokens <N>      Pause once the agents have used this many tokens in all, such as 2M
                                [default: budget.max-tokens]

    Continuing and cancelling:
          --continue  Continue after a pause or an interruption
          --abort     Cancel the unfinished work, without deleting or closing anything
          --undo      Undo the latest replan: reopen the old pull request, then close its replacement
    "#);
}

#[test]
fn a_dry_run_with_all_that_goes_to_stderr() {
    let project = Project::new("work; result");
    let ran = project.replan(&["--dry-run", "--reason", "It uses floats."]).expect(0);
    insta::assert_snapshot!(steady(&project, &(ran.stderr + &ran.stdout)), @"
    reading the reviews of old
    task:     task-cart, attempt 2
    replaces: old at COMMIT
    issue:    cart.md
    base:     main at COMMIT
    branch:   autoforge/task-cart-replan-<id>
    reason:   It uses floats.

    3 findings in 2 rounds
      R1-F1      Floats lose cents
      R1-F2      An empty cart crashes
      R2-F1      Rounded twice

    verdict:  converging: round 2 had 1 finding
    remedy:   continue: continue with the review
    next:     git autoforge run --pr old
    ");
}

#[test]
fn a_replan_from_its_question_to_its_log() {
    let project = Project::new("work; result");
    // The proof's lines have tests of their own.
    project.git("work", &["config", "autoforge.replan.proof", "off"]);
    let asked = project.replan(&[]).expect(3);
    let question = &asked.stderr[asked.stderr.find("Title: ").unwrap()..];
    insta::assert_snapshot!(steady(&project, &(asked.stdout + question)), @"
    task-cart is paused: ready to publish, but there is no terminal to ask on
    Title: Total the cart in cents
    1 commit on COMMIT:
     COMMIT Total the cart in cents
     cart.txt | 2 +-
     1 file changed, 1 insertion(+), 1 deletion(-)
    Validation passed: grep -q ^correct cart.txt
    Publishing will push autoforge/task-cart-replan-TRANSACTION.
    hint: git autoforge replan --continue task-cart --yes
    hint: or, to have the agent change it first, run `git autoforge replan --continue task-cart --guidance TEXT`
    ");

    let more = project.git("remote.git", &["commit-tree", "-p", "old", "-m", "More", "old^{tree}"]);
    project.git("remote.git", &["update-ref", "refs/heads/old", &more]);
    insta::assert_snapshot!(ending(&project, project.resume(&["--yes"]).expect(3)), @"
    task-cart is paused: old gained new commits while its replacement was being built (it is now at COMMIT). Look at them: the replacement does not have them.
    hint: git autoforge replan --continue task-cart --force
    ");

    let done = project.resume(&["--force"]).expect(0).stdout;
    insta::assert_snapshot!(steady(&project, &done), @r#"
    Total the cart in cents

    A fresh reimplementation.

    ---

    This text is about commit COMMIT.

    Supersedes the branch old, and builds on what was learnt in its 2 review rounds.

    <!-- autoforge-implementation {"task":"task-cart"} -->
    <!-- autoforge-transaction {"id":"TRANSACTION","execution_attempt":2,"historical_findings_considered":3,"unique_failure_constraints":0,"tests_passed":true,"source":"old","source_head":"COMMIT","source_rounds":2,"superseded":[]} -->

    task-cart: autoforge/task-cart-replan-TRANSACTION replaces old, which was left as it is
    "#);
    let log = project.autoforge("work", &["log"]).expect(0).stdout;
    insta::assert_snapshot!(steady(&project, &log), @r#"
    task-cart
       1  TIME  prepared    replan of old (3 findings in 2 rounds), attempt 2, on main at COMMIT
                                            transaction TRANSACTION
                                            the user asked for it after 2 review rounds
       5  TIME  ran         ID: run the agent "command" for REPLAN_REEXECUTE: done
                                            transcript: git autoforge log --invocation ID
       8  TIME  checked     COMMIT Total the cart in cents
      12  TIME  ran         ID: run `grep -q ^correct cart.txt` on COMMIT: done
      14  TIME  accepted    COMMIT
      15  TIME  paused      ready to publish, but there is no terminal to ask on
      16  TIME  resumed
      17  TIME  approved
      18  TIME  paused      old gained new commits while its replacement was being built (it is now at COMMIT). Look at them: the replacement does not have them.
      19  TIME  resumed
      20  TIME  waived      the old pull request's new head COMMIT
      24  TIME  pushed      COMMIT
      25  TIME  opened      autoforge/task-cart-replan-TRANSACTION
      26  TIME  done
    "#);
}

#[test]
fn work_that_is_blocked_rejected_or_left_to_a_person() {
    let project =
        Project::new("if [ $run = 1 ]; then blocked; else commit cart.txt wrong; result; fi");
    insta::assert_snapshot!(ending(&project, project.replan(&[]).expect(3)), @"
    task-cart: the agent is blocked: I cannot continue
    blocking reason: the issue contradicts itself
    root cause: two owners
    recommended decision: pick one rounding rule
    issue: cart.md
    old pull request: old
    The work is kept in JOB/worktree
    hint: git autoforge replan --continue task-cart --retry
    hint: or, to answer the agent, run `git autoforge replan --continue task-cart --guidance TEXT`
    ");
    insta::assert_snapshot!(ending(&project, project.resume(&["--retry"]).expect(1)), @"
    task-cart: rejected, and none of this work was published:
      - the validation command `grep -q ^correct cart.txt` failed with exit code 1; the base COMMIT fails it too
    The work is kept in JOB/worktree; fix it there and retry, or add --agent NAME to have an agent try again.
    hint: git autoforge replan --continue task-cart --retry
    hint: or, to have the agent fix it, run `git autoforge replan --continue task-cart --guidance TEXT`
    ");
    insta::assert_snapshot!(ending(&project, project.replan(&["--manual"]).expect(3)), @"
    task-cart is paused: it is your turn, in the phase REPLAN_REEXECUTE: read the prompt, build the change again and commit it in the worktree, and fill in the result file
      worktree: JOB/worktree
      prompt:   JOB/prompt.md
      result:   JOB/result.json
    hint: git autoforge replan --continue task-cart
    ");
}

#[test]
fn findings_and_a_ruling() {
    let project = Project::new("exit 1");
    project.replan(&["--manual"]).expect(3);
    let dismiss = ["findings", TASK, "--dismiss", "R1-F2", "--reason", "It cannot be empty"];
    insta::assert_snapshot!(project.autoforge("work", &dismiss).expect(0).stdout, @"R1-F2 dismissed: An empty cart crashes");
    let listed = project.autoforge("work", &["findings", TASK]).expect(0).stdout;
    insta::assert_snapshot!(listed.replace('\t', "|"), @"
    R1-F1||||Floats lose cents|
    R1-F2|dismissed|||An empty cart crashes|It cannot be empty
    R2-F1||||Rounded twice|
    ");
}

#[test]
fn the_hooks_refusal() {
    let project = Project::new("exit 1");
    project.autoforge("work", &["hook", "install"]).expect(0);
    let key = ["key = 'AKIA", "QZ3RT7YH2MXW5LPB'\n"].concat();
    project.commit("work", "Add the settings", &[("settings.py", &key)]);
    let refused = project.try_git("work", &["push", "--quiet", "origin", "main"]).expect(1);
    let printed = refused.stdout + &refused.stderr;
    let (ours, _) = printed.split_once("error: failed to push").unwrap();
    insta::assert_snapshot!(steady(&project, ours), @r#"
    COMMIT settings.py:1: a credential (aws-access-key-id, AKI…)
      fix:    remove it from that commit (removing it in a later commit is not enough)
      exempt: add "ID" to gate.allow in .autoforge.toml, or mark the line autoforge:allow in that commit
    error: the push was stopped by 1 finding; nothing was sent
    hint: fix the commits (`git commit --amend`, `git rebase -i`) and push again
    "#);
}

#[test]
fn the_doctors_report() {
    let project = Project::new("exit 1");
    project.script("bin/gh", "echo gh version 2.93.0");
    let version = project.git("", &["--version"]).replace("git version ", "");
    let report = project.autoforge("work", &["doctor"]).expect(0).stdout;
    insta::assert_snapshot!(steady(&project, &report.replace(&version, "VERSION")), @"
    ok       git           git version VERSION, as Operator <operator@example.com>
    ok       gh            gh version 2.93.0
    skipped  login         there is no remote on GitHub
    ok       push          a dry run of a push to origin works
    skipped  branch-rules  there is no remote on GitHub
    skipped  write-access  there is no remote on GitHub
    ok       agent         agent.command is set; it was not run
    skipped  sandbox       agent.sandbox is off
    ok       config        1 validation command
    warning  hook          your own pushes do not pass the gate
                           fix: git autoforge hook install
    ok       journal       0 tasks, 0 open
    ");
}
