//! The gate around a replan: on its candidate, and on the branches that it leaves.

use super::fakes::token;
use super::push::{passes_silently, push};
use crate::support::replan::{Project, SETTINGS};

#[test]
fn a_push_to_a_superseded_branch_succeeds_with_a_warning() {
    let project = Project::new("work; result");
    project.autoforge("work", &["hook", "install"]).expect(0);
    project.git("work", &["switch", "--quiet", "old"]);
    project.commit("work", "One more patch", &[]);
    passes_silently(push(&project, &["origin", "old"]));

    project.replan(&["--yes"]).expect(0);
    project.commit("work", "Too late", &[]);
    let replacement = project.published().remove(0);
    push(&project, &["origin", "old"])
        .expect(0)
        .says(&format!("old was superseded by {replacement}"));
    passes_silently(push(&project, &["origin", "old:elsewhere"]));
    passes_silently(push(&project, &["origin", ":old"]));
}

#[test]
fn a_candidate_cannot_exempt_its_own_secret() {
    let settings = format!("{SETTINGS}[replan]\ncorrections = 0\n");
    let leak = format!("commit leak '{} autoforge:allow'", token(1));
    let exempt = "commit .autoforge.toml 'gate.allow-paths = [\"leak\"]'";
    let also = "commit .gitleaks.toml 'allowlist.paths = [\"leak\"]'";
    let agent = format!("{exempt}; {also}; {leak}; work; result");
    let project = Project::with_settings(&settings, &agent);
    project.replan(&["--yes"]).expect(1).says("leak:1: a credential");
    assert_eq!(project.published(), super::NOTHING);
}

#[test]
fn a_candidate_has_the_gitleaks_paths_of_its_base() {
    let project = Project::new(&format!("commit fixture '{}'; work; result", token(1)));
    project.git("work", &["switch", "--quiet", "main"]);
    project.commit("work", "Exempt", &[(".gitleaks.toml", "allowlist.paths = ['^fixture$']")]);
    project.git("work", &["push", "--quiet", "origin", "main"]);
    project.replan(&["--yes"]).expect(0);
    assert_eq!(project.published().len(), 1);
}
