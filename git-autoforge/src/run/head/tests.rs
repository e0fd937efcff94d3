//! The table of what a head's facts lead to.

use super::*;
use crate::forge::CheckState::*;
use crate::model::{Notice, NoticeKind};
use crate::run::awaited::{Verdict, WaitState, reason, verdict};

const BOT: &str = "coderabbitai[bot]";

#[derive(Default)]
struct Head {
    checks: Checks,
    requirements: Requirements,
    responses: Responses,
    wait_for: Vec<String>,
    needs_a_review: bool,
    expects_checks: bool,
}

impl Head {
    fn check(mut self, name: &str, state: CheckState) -> Self {
        let summary = "Review rate limited".into();
        self.checks.all.push(Check { name: name.into(), url: None, state, summary });
        self
    }

    fn requiring(self, name: &str) -> Self {
        self.with(|it| it.requirements.checks.push(name.into()))
    }

    fn awaiting(self, name: &str) -> Self {
        self.with(|it| it.wait_for.push(name.into()))
    }

    fn reviewed_by(self, login: &str) -> Self {
        self.with(|it| it.responses.reviewed.push(login.into()))
    }

    fn with_notice(self) -> Self {
        let notice = Notice { login: BOT.into(), kind: NoticeKind::OutOfQuota, url: "URL".into() };
        self.with(|it| it.responses.notices.push(notice))
    }

    fn without_a_reviewer(self) -> Self {
        Self { needs_a_review: true, ..self }
    }

    fn with(mut self, change: impl FnOnce(&mut Self)) -> Self {
        change(&mut self);
        self
    }

    fn signals(&self) -> Vec<Signal> {
        let Self { checks, requirements, responses, wait_for, .. } = self;
        let Self { needs_a_review, expects_checks, .. } = *self;
        HeadFacts { checks, requirements, responses, wait_for, needs_a_review, expects_checks }
            .signals()
    }

    /// What happens during a wait, at its deadline, with `review.wait = 0`, and after `--force`.
    fn row(&self) -> String {
        let late = WaitState { has_begun: true, ..WaitState::default() };
        let states = [
            WaitState { has_time_left: true, ..late },
            late,
            WaitState { does_not_wait: true, ..WaitState::default() },
            WaitState { is_forced: true, ..late },
        ];
        let signals = self.signals();
        let words = states.map(|waiting| match verdict(&signals, waiting) {
            Verdict::Ready(_) => "ready",
            Verdict::Wait(_) => "wait ",
            Verdict::Pause(crate::journal::ResumeWith::Later, _) => "later",
            Verdict::Pause(..) => "pause",
        });
        let unpassed = signals.iter().filter(|signal| !signal.has_passed());
        let shown = Vec::from_iter(unpassed.map(|it| format!(" {}: {};", it.name, it.state)));
        format!("{} |{}", words.join(" "), shown.concat().trim_end_matches(';'))
    }
}

fn head() -> Head {
    Head::default()
}

fn unread(is_temporary: bool) -> Option<Unread> {
    Some(Unread { why: "could not read them".into(), is_temporary })
}

fn table(cases: &[(&str, Head)]) -> String {
    cases.iter().map(|(name, head)| format!("{name:<26} {}\n", head.row())).collect()
}

#[test]
fn checks() {
    let pattern = || head().requiring("ci / *").with(|it| it.requirements.are_patterns = true);
    insta::assert_snapshot!(table(&[
        ("none", head()),
        ("passed or skipped", head().requiring("e2e").check("e2e", Skipped).check("ci", Passed)),
        ("failed", head().check("ci", Failed)),
        ("running", head().check("ci", Running)),
        ("cancelled", head().check("ci", Cancelled)),
        ("cancelled, required", head().requiring("ci").check("ci", Cancelled)),
        ("cancelled, named", head().awaiting("CI").check("ci", Cancelled)),
        ("cancelled, another runs", head().requiring("ci").check("ci", Cancelled).check("e2e", Running)),
        ("only a labeler has run", head().requiring("ci").check("label", Passed)),
        ("a pattern is unmatched", pattern().check("label", Passed)),
        ("a pattern is matched", pattern().check("ci / test (push)", Passed)),
        ("a first one is expected", head().with(|it| it.expects_checks = true)),
        ("awaits approval", head().requiring("test").check("CI", AwaitsApproval)),
        ("a new kind of result", head().check("ci", Unknown)),
        ("may not be read", head().requiring("ci").with(|it| it.checks.unread = unread(false))),
        ("the forge is down", head().with(|it| it.checks.unread = unread(true))),
        ("rules may not be read", head().with(|it| it.requirements.unread = unread(false))),
    ]), @"
    none                       ready ready ready ready |
    passed or skipped          ready ready ready ready |
    failed                     pause pause pause pause | ci: failed
    running                    wait  pause ready ready | ci: pending
    cancelled                  ready ready ready ready | ci: needs a person
    cancelled, required        pause pause ready ready | ci: needs a person
    cancelled, named           pause pause pause ready | ci: needs a person
    cancelled, another runs    wait  pause ready ready | ci: needs a person; e2e: pending
    only a labeler has run     wait  pause ready ready | ci: pending
    a pattern is unmatched     wait  pause ready ready | ci / *: pending
    a pattern is matched       ready ready ready ready |
    a first one is expected    wait  pause ready ready | checks that have not started: pending
    awaits approval            pause pause ready ready | CI: needs a person; test: pending
    a new kind of result       pause pause ready ready | ci: unknown
    may not be read            pause pause ready ready | the checks: unknown
    the forge is down          wait  later later ready | the checks: unknown
    rules may not be read      pause pause ready ready | the branch rules: unknown
    ");
}

#[test]
fn reviewers() {
    let objection = |it: &mut Head| it.responses.requested_changes.push("ann".into());
    let earlier = |it: &mut Head| it.responses.reviewed_before.push("ann".into());
    let limited = || head().check("CodeRabbit", NotReviewed);
    insta::assert_snapshot!(table(&[
        ("named, and has reviewed", head().awaiting("@CodeRabbitAI").reviewed_by(BOT)),
        ("named, an older head", head().awaiting("ann").with(earlier)),
        ("named, out of quota", head().awaiting("coderabbitai").with_notice()),
        ("named, rate limited", limited().awaiting("coderabbitai")),
        ("its check is named", limited().awaiting("CodeRabbit")),
        ("green beside a notice", head().awaiting("CodeRabbit").check("CodeRabbit", Passed).with_notice()),
        ("not named, rate limited", limited()),
        ("not named, out of quota", head().with_notice()),
        ("reviewing again", head().reviewed_by("codex").with(|it| it.responses.reviewing.push("codex".into()))),
        ("requested changes", head().with(objection)),
        ("an approval is required", head().with(|it| it.requirements.lacks_approval = true)),
        ("no reviewer", head().without_a_reviewer().with(earlier)),
        ("no reviewer but a person", head().without_a_reviewer().reviewed_by("ann")),
        ("no reviewer, no quota", head().without_a_reviewer().with_notice()),
    ]), @"
    named, and has reviewed    ready ready ready ready |
    named, an older head       wait  pause pause ready | ann: pending
    named, out of quota        pause pause pause ready | coderabbitai: needs a person
    named, rate limited        pause pause pause ready | CodeRabbit: needs a person; coderabbitai: needs a person
    its check is named         pause pause pause ready | CodeRabbit: needs a person
    green beside a notice      pause pause pause ready | CodeRabbit: needs a person; coderabbitai[bot]: needs a person
    not named, rate limited    ready ready ready ready | CodeRabbit: needs a person
    not named, out of quota    ready ready ready ready | coderabbitai[bot]: needs a person
    reviewing again            wait  pause ready ready | codex: pending
    requested changes          ready ready ready ready | ann: needs a person
    an approval is required    pause pause ready ready | an approval: needs a person
    no reviewer                wait  pause pause pause | a review: pending
    no reviewer but a person   ready ready ready ready |
    no reviewer, no quota      pause pause pause pause | coderabbitai[bot]: needs a person; a review: needs a person
    ");
}

#[test]
fn a_bot_gets_time_to_answer_after_the_user_continues() {
    let signals = head().awaiting(BOT).with_notice().signals();
    let waiting =
        WaitState { has_time_left: true, has_just_continued: true, ..WaitState::default() };
    assert!(matches!(verdict(&signals, waiting), Verdict::Wait(_)));
}

#[test]
fn a_pause_names_each_signal_on_a_line_of_its_own() {
    let stuck = head().requiring("ci").requiring("lint").check("ci", Cancelled);
    let signals =
        stuck.check("e2e\nerror: forged", Running).with_notice().without_a_reviewer().signals();
    let Verdict::Pause(_, open) = verdict(&signals, WaitState::default()) else { panic!() };
    insta::assert_snapshot!(reason(&"a".repeat(40).parse().unwrap(), &open, &signals), @"
    aaaaaaaaaa is not ready:
      ci: needs a person (it was cancelled; run it again)
      e2e error: forged: pending (it has not finished)
      lint: pending (it is required, and has not started)
      a review: needs a person (nobody has reviewed this commit, and --reviewer is none)
      coderabbitai[bot]: needs a person (coderabbitai[bot] says that it is out of quota: URL)
    Ask for a review and continue, or continue with --reviewer NAME.
    Continue once that has changed, or continue with --force to do without it on this commit.
    ");
}
