//! The acceptance rules that every phase shares. All problems are reported at once.

use super::JobView;
use crate::agent::result::{Fields, Object};
use crate::engine::CheckOutcome;
use crate::engine::ProofSummary;
use crate::engine::description::{self, MAX_BODY_CHARS};
use crate::gate;
use crate::git::checkout::{self, Inspection};
use crate::journal::{BlockedReport, Candidate, Plan, Publication};
use crate::model::limits::MAX_COMMITS;
pub use crate::model::text::some_of;
use crate::model::{CommitId, Result};
use crate::state_dirs::StateDirs;
use crate::workspace::Workspace;

/// More than this many lines about one rule would only bury the other rules.
const MOST_OF_A_KIND: usize = 25;

pub struct ResultCheck<'a> {
    pub view: JobView<'a>,
    pub head: &'a CommitId,
    /// Problems that another try could fix.
    pub corrections: Vec<String>,
    /// Problems that show that the result cannot be trusted.
    pub rejections: Vec<String>,
    has_uncommitted_work: bool,
}

impl<'a> ResultCheck<'a> {
    pub fn new(view: JobView<'a>, head: &'a CommitId) -> Self {
        Self {
            view,
            head,
            corrections: Vec::new(),
            rejections: Vec::new(),
            has_uncommitted_work: false,
        }
    }

    pub fn run(
        mut self,
        checkout: Option<&Inspection>,
        result: &Result<Object, String>,
    ) -> Result<CheckOutcome> {
        self.has_uncommitted_work = checkout.is_some_and(|checkout| !checkout.dirty.is_empty());
        self.corrections.extend(result.as_ref().err().cloned());
        let result = result.as_ref().ok();
        if let Some(result) = result {
            let mut fields = Fields::of(result, &mut self.corrections);
            fields.echo("phase", self.view.job.spec.phase.as_str());
            if fields.one_of("status", &["success", "blocked"]).as_deref() == Some("blocked") {
                let report = blocked_report(&mut fields, self.view);
                return Ok(match report.filter(|_| self.corrections.is_empty()) {
                    Some(report) => CheckOutcome::Blocked(report),
                    None => CheckOutcome::Correct(self.corrections),
                });
            }
        }
        let outcome = (self.view.phase().check)(&mut self, result)?;
        if let Some(checkout) = checkout {
            self.check_checkout(checkout);
        }
        Ok(match outcome {
            _ if !self.rejections.is_empty() => {
                CheckOutcome::Reject([self.rejections, self.corrections].concat())
            }
            Some(CheckOutcome::Pass(candidate)) if self.corrections.is_empty() => {
                CheckOutcome::Pass(self.remade(candidate)?)
            }
            Some(outcome) if self.corrections.is_empty() => outcome,
            _ => CheckOutcome::Correct(self.corrections),
        })
    }

    fn check_checkout(&mut self, checkout: &Inspection) {
        if let Some(branch) = &checkout.branch {
            self.corrections.push(format!(
                "HEAD is on the branch {branch}; it must be detached (git checkout --detach)"
            ));
        }
        if !checkout.dirty.is_empty() {
            self.corrections
                .push(format!("the tree is dirty; commit or remove: {}", some_of(&checkout.dirty)));
        }
    }

    /// Signs where the user would have, before validation, so that what is validated is what is pushed.
    fn remade(&self, candidate: Candidate) -> Result<Candidate> {
        let (view, published) = (self.view, self.view.published(&candidate.head)?);
        let head = view.workspace.signed(&published, &candidate.head)?;
        if head != *self.head {
            crate::journal::pin(&view.workspace.repo, &view.transaction.task, &head)?;
        }
        view.moved(&candidate, head)
    }

    /// Whether HEAD builds on the commit that the work started from. With `must_change`, it has to differ too.
    pub fn check_history(&mut self, must_change: bool) -> Result<bool> {
        let (repo, start) = (&self.view.workspace.repo, &self.view.job.spec.start);
        if !repo.is_ancestor(start, self.head)? {
            self.rejections.push(format!("HEAD does not descend from the base {}", start.short()));
            return Ok(false);
        }
        let published = self.view.published(self.head)?;
        if let Some(problem) = too_many_commits(self.view, &published, self.head)? {
            self.rejections.push(problem);
            return Ok(false);
        }
        let problem = if must_change && self.head == start {
            "is the base: nothing was committed on top of"
        } else if must_change && repo.tree_of(self.head)? == repo.tree_of(start)? {
            "has the base's tree: its commits change nothing in"
        } else {
            self.corrections.extend(commit_violations(
                self.view.workspace,
                &self.view.transaction.plan,
                &published,
                self.head,
            )?);
            self.corrections.extend(self.unfetchable_links(&published)?);
            self.corrections.extend(super::merges::problems(repo, &published, self.head)?);
            return Ok(true);
        };
        // With work in the tree, the agent only forgot to commit it.
        let problems =
            if self.has_uncommitted_work { &mut self.corrections } else { &mut self.rejections };
        problems.push(format!("HEAD {problem} {}", start.short()));
        Ok(false)
    }

    fn unfetchable_links(&self, published: &[CommitId]) -> Result<Vec<String>> {
        let JobView { workspace, transaction, job } = self.view;
        let dir = workspace.state_dirs.job(&transaction.task, &transaction.id, job.number);
        let (worktree, published) = (dir.join(StateDirs::WORKTREE), Vec::from_iter(published));
        checkout::unfetchable_links(&workspace.repo, &worktree, &published, self.head)
    }

    /// `head_sha`, which every result that comes with commits has.
    pub fn check_head(&mut self, result: &Object) {
        let mut fields = Fields::of(result, &mut self.corrections);
        let left_out = self.view.job.by_hand
            && result.get("head_sha").is_none_or(|it| it.is_null() || it == "");
        if !left_out && let Some(claimed) = fields.text("head_sha") {
            let claimed = claimed.trim().to_ascii_lowercase();
            if !(7..=64).contains(&claimed.len())
                || !claimed.bytes().all(|it| it.is_ascii_hexdigit())
            {
                fields.report("head_sha", "must be a commit id, as `git rev-parse HEAD` prints it");
            } else if !self.head.as_str().starts_with(&claimed) {
                self.rejections.push(format!(
                    "the result's head_sha is {claimed:?}, but HEAD is {}",
                    self.head
                ));
            }
        }
    }

    /// `head_sha` and `verification`.
    pub fn check_claims(&mut self, result: &Object) {
        self.check_head(result);
        let passed =
            Fields::of(result, &mut self.corrections).within("verification", |verification| {
                verification.texts("tests_run");
                verification.flag("tests_passed")
            });
        if passed == Some(false) {
            self.rejections
                .push("the result says that its tests did not pass (tests_passed is false)".into());
        }
    }

    /// A candidate with the result's title and body.
    pub fn read_description(&mut self, result: &Object) -> Candidate {
        let (title, body) =
            title_and_body(&mut Fields::of(result, &mut self.corrections), self.view);
        Candidate { title, body, ..Candidate::at(self.head.clone()) }
    }

    /// The rules for what would be published. The candidate must be complete.
    pub fn check_description(&mut self, candidate: &Candidate) {
        let transaction = self.view.transaction;
        self.corrections.extend(text_violations(self.view, candidate));
        let most = description::limits(transaction).description_bytes;
        for publication in transaction.publications(candidate) {
            let size = description::least_size(transaction, candidate, &publication);
            if size > most {
                self.corrections.push(format!(
                    "the result's {} is too long: {size} bytes with what autoforge appends, \
                     where {most} are allowed",
                    field_of(&publication, "pr_body")
                ));
            }
        }
    }
}

/// Reads `pr_title` and `pr_body`.
pub fn title_and_body(fields: &mut Fields<'_>, view: JobView<'_>) -> (String, String) {
    let title = fields.words("pr_title").unwrap_or_default().trim().to_owned();
    let body = fields.words("pr_body").unwrap_or_default();
    if title.contains(|c: char| c.is_control() || matches!(c, '\u{2028}' | '\u{2029}')) {
        fields.report("pr_title", "must be one line, with no control characters");
    }
    let limits = description::limits(view.transaction);
    for (name, text, most) in
        [("pr_title", &title, limits.title_chars), ("pr_body", &body, MAX_BODY_CHARS)]
    {
        let length = text.chars().count();
        if length > most {
            fields.report(
                name,
                format!("is too long: {length} characters, where {most} are allowed"),
            );
        }
    }
    (title, body)
}

/// Where a result has this field for a publication.
fn field_of(publication: &Publication<'_>, name: &str) -> String {
    publication.part.map_or(name.into(), |_| format!("parts[{}].{name}", publication.index))
}

fn blocked_report(fields: &mut Fields<'_>, view: JobView<'_>) -> Option<BlockedReport> {
    let request = view.request();
    let mut echoed = |name: &str| match request[name].as_str() {
        Some(expected) => {
            fields.echo(name, expected);
            expected.to_owned()
        }
        None => String::new(),
    };
    let (issue_url, previous_pr_url) = (echoed("issue_url"), echoed("previous_pr_url"));
    let [message, reason, cause, decision] =
        ["message", "blocking_reason", "root_cause_assessment", "recommended_human_decision"]
            .map(|name| fields.text(name));
    Some(BlockedReport {
        message: message?,
        issue_url,
        previous_pr_url,
        blocking_reason: reason?,
        root_cause_assessment: cause?,
        recommended_human_decision: decision?,
    })
}

/// Checked first, since the other checks read every commit.
pub fn too_many_commits(
    view: JobView<'_>,
    published: &[CommitId],
    head: &CommitId,
) -> Result<Option<String>> {
    let count = view.workspace.repo.count_commits(published, head)?;
    Ok((count > MAX_COMMITS).then(|| {
        format!("the candidate has {count} commits, and the limit is {MAX_COMMITS}; squash them")
    }))
}

/// What the gate has against the commits that `head` adds.
pub fn commit_violations(
    workspace: &Workspace,
    plan: &Plan,
    published: &[CommitId],
    head: &CommitId,
) -> Result<Vec<String>> {
    let rules = gate::Rules::for_candidate(
        workspace.syntax(),
        plan.goal.bound.clone(),
        plan.forge_repo.as_ref().map(|forge_repo| forge_repo.repository.clone()),
    );
    let mut report = workspace.gate.check_commits(&workspace.repo, published, head, &rules)?;
    // From the base, so that a candidate cannot exempt its own files. The warnings are for a user.
    gate::gitleaks::apply(&mut report.findings, || {
        let name = gate::gitleaks::FILE_NAME;
        let file = workspace.repo.file_at(&plan.base, name)?;
        file.map(|bytes| crate::config::user_file::decode(&bytes, name)).transpose()
    });
    Ok(report.findings.iter().take(MOST_OF_A_KIND).map(ToString::to_string).collect())
}

/// What the gate has against any of the agent's text that would be published.
pub fn text_violations(view: JobView<'_>, candidate: &Candidate) -> Vec<String> {
    let mut violations = Vec::new();
    for it in view.transaction.publications(candidate) {
        let body = it.part.map_or(&candidate.body, |part| &part.body);
        for (name, text) in [("pr_title", it.title), ("pr_body", body)] {
            violations.extend(violations_in(view, &field_of(&it, name), text));
        }
    }
    for (index, row) in candidate.ledger.iter().enumerate() {
        // As written, and as published: putting a cell on one line can join a keyword to a number.
        let forms = [
            row.constraint.clone(),
            row.category.clone(),
            row.evidence.clone(),
            row.tests.join("\n"),
            description::ledger_line(row, &candidate.finding_urls),
        ];
        let mut found =
            forms.iter().map(|text| violations_in(view, &format!("ledger[{index}]"), text));
        violations.extend(found.find(|found| !found.is_empty()).unwrap_or_default());
    }
    for (index, it) in candidate.old_tests.iter().enumerate() {
        let forms = [it.reason.clone(), description::explanation_line(&it.path, &it.reason)];
        let mut found =
            forms.iter().map(|text| violations_in(view, &format!("old_tests[{index}]"), text));
        violations.extend(found.find(|found| !found.is_empty()).unwrap_or_default());
    }
    // Its parts may have come from a journal that somebody else wrote.
    if ProofSummary::of(view.transaction).is_some() {
        let section = description::proof_section(view.transaction, candidate, usize::MAX);
        violations.extend(violations_in(view, "proof", &section));
    }
    violations.truncate(MOST_OF_A_KIND);
    violations
}

pub fn violations_in(view: JobView<'_>, field: &str, text: &str) -> Vec<String> {
    view.workspace
        .gate
        .check_text(text, view.workspace.syntax())
        .iter()
        .map(|finding| format!("the result's {field}: {finding}"))
        .collect()
}

/// A field that names one of the findings that the job was given.
pub fn known_finding(row: &mut Fields<'_>, name: &str, ids: &[String]) -> Option<String> {
    let id = row.text(name).filter(|id| name != "repeats" || !id.is_empty())?;
    if !ids.contains(&id) {
        row.report(name, format!("is {id:?}, which is not the id of a finding in findings.json"));
    }
    Some(id)
}
