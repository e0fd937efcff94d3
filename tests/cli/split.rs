//! What a split checks, on the plain forge. `contract/split.rs` has what needs pull requests.

use serde_json::{Value, json};

use crate::support::Ran;
use crate::support::replan::{Project, agent_runs, given};

/// `app.sh` lists the modules, each of which must exist. Every set-up leaves a line in a file.
const SETTINGS: &str = r#"[validation]
setup = ['echo >>"$AUTOFORGE_CACHE/set-ups"']
commands = ['test ! -e app.sh || sh -e app.sh', 'true']
"#;

const FINDINGS: &str = "# Round 1\n\n- `cart.txt:1` Floats lose cents\n- `export/csv.sh:1` Commas are not quoted\n- It is too slow\n";

/// The branch `old` gains `export/`, by someone else, and `app.sh` starts to need it.
fn overgrown(agent: &str) -> Project {
    let project = Project::with_settings(SETTINGS, agent);
    project.write("findings.md", FINDINGS);
    project.git("work", &["switch", "--quiet", "old"]);
    project.git("work", &["rm", "--quiet", "docs/a.md"]);
    project.write("work/export/csv.sh", "true\n");
    project.write("work/app.sh", "cat cart.txt\n. export/csv.sh\n");
    project.git("work", &["add", "--all"]);
    let message = "Export\n\nSigned-off-by: Second <second@example.com>";
    project.git(
        "work",
        &["commit", "--quiet", "--author", "Second <second@example.com>", "-m", message],
    );
    project.git("work", &["switch", "--quiet", "main"]);
    project
}

fn split(project: &Project, flags: &[&str]) -> Ran {
    let start = ["split", "old", "--issue", "../cart.md", "--findings", "../findings.md", "--json"];
    project.autoforge("work", &[&start, flags].concat())
}

fn resume(project: &Project, flags: &[&str]) -> Ran {
    project.autoforge("work", &[&["split", "--continue", "--json"], flags].concat())
}

fn each(task: &Value, field: &str) -> Vec<Value> {
    task["parts"].as_array().unwrap().iter().map(|part| part[field].clone()).collect()
}

#[test]
fn given_parts_keep_their_authors_and_end_in_the_old_change_on_a_moved_base() {
    let project = overgrown("exit 1");
    project.commit("work", "Move on", &[("news.txt", "news\n")]);
    project.git("work", &["push", "--quiet", "origin", "main"]);
    let parts = ["--part", "cart=cart.txt,docs", "--part", "export=export/"];
    split(&project, &parts).expect(3).says("Validation passed on each part");
    assert_eq!(project.published(), [""; 0]);
    let done = resume(&project, &["--yes"]).expect(0).json();

    assert_eq!(
        each(&done, "paths"),
        [json!(["cart.txt", "docs/a.md"]), json!(["app.sh", "export/csv.sh"])]
    );
    assert_eq!(each(&done, "findings"), [json!(["R1-F1"]), json!(["R1-F2", "R1-F3"])]);
    assert_eq!(
        (each(&done, "branch"), agent_runs(&project)),
        (project.published().into_iter().map(Value::from).collect(), 0)
    );
    let top = done["head"].as_str().unwrap();
    assert_eq!(project.git("work", &["diff", "--name-only", "old", top]), "news.txt");
    let log = project
        .git("work", &["log", "--format=%an: %(trailers:separator=%x2C)", &format!("main..{top}")]);
    let signed = "Signed-off-by: Second <second@example.com>";
    assert_eq!(
        log,
        format!("Second: {signed}\nOperator: Co-authored-by: Second <second@example.com>,{signed}")
    );
    let set_ups = crate::support::run(
        project.command("home", "sh").args(["-c", "find . -name set-ups -exec cat {} +"]),
        "",
    );
    assert_eq!(set_ups.stdout, "\n\n");

    // A branch has no pull request to name its base, so the journal does.
    let second = each(&done, "branch")[1].as_str().unwrap().to_owned();
    let plan =
        project.autoforge("work", &["replan", &second, "--dry-run", "--json"]).expect(0).json();
    assert_eq!(
        (&plan["base_branch"], plan["findings"].as_array().unwrap().len()),
        (&done["parts"][0]["branch"], 2)
    );
}

#[test]
fn a_given_part_that_cannot_stand_stops_it_and_an_agent_can_take_over() {
    let answer = r#"
        base=$(field base_sha | tr -d '"') top=$(field start_sha | tr -d '"')
        git reset --quiet --hard $base && git checkout --quiet $top cart.txt
        case $run in
        1) echo stub >stub.txt; commit app.sh 'cat cart.txt'; git rm --quiet stub.txt; placed= ;;
        *) commit app.sh 'cat cart.txt'; placed='"R1-F3"' ;;
        esac
        git read-tree -u --reset $top
        [ $run != 1 ] || git rm --quiet --force export/csv.sh
        git commit --quiet -m second
        block "{\"phase\": \"SPLIT\", \"status\": \"success\", \"head_sha\": \"$(git rev-parse HEAD)\", \"parts\": [
          {\"name\": \"cart\", \"pr_title\": \"Total\", \"pr_body\": \"It $([ $run != 1 ] || echo 'fixes #9').\", \"findings\": [$placed]},
          {\"name\": \"export\", \"pr_title\": \"Export\", \"pr_body\": \"As CSV.\"}]}""#;
    let project = overgrown(answer);
    let refused =
        split(&project, &["--part", "cart=cart.txt,app.sh", "--part", "export=export", "--yes"]);
    refused.expect(1).says("the part cart cannot stand").says("export/csv.sh");
    assert_eq!((project.published().len(), agent_runs(&project)), (0, 0));

    let done = resume(&project, &["--retry", "--agent", "command", "--yes"]).expect(0).json();
    assert_eq!(
        given(&project, 1, "proposal.json")["parts"][0]["paths"],
        json!(["app.sh", "cart.txt"])
    );
    let corrections = given(&project, 2, "request.json")["corrections"].to_string();
    for problem in [
        "differs in export/csv.sh",
        "the part cart changes stub.txt",
        "one part: R1-F2, R1-F3",
        "parts[0].pr_body",
    ] {
        assert!(corrections.contains(problem), "{problem} is not in {corrections}");
    }
    assert_eq!(each(&done, "findings"), [json!(["R1-F1", "R1-F3"]), json!(["R1-F2"])]);
    assert_eq!(project.git("work", &["diff", "old", done["head"].as_str().unwrap()]), "");
}

#[test]
fn no_agent_is_asked_to_mend_what_no_cut_can() {
    let accept = r#"block "{\"phase\": \"SPLIT\", \"status\": \"success\", \"head_sha\": \"$(git rev-parse HEAD)\",
        \"parts\": [{\"name\": \"cart\", \"pr_title\": \"Total\", \"pr_body\": \"It.\", \"findings\": [\"R1-F3\"]}]}""#;
    let project = overgrown(accept);
    split(&project, &["--part", "cart=*", "--drop", "export", "--agent", "command"])
        .expect(1)
        .says("no other cut can pass");
    assert_eq!(agent_runs(&project), 1);

    project.git("work", &["switch", "--quiet", "old"]);
    project.commit("work", "Add a token", &[("export/login.sh", &crate::gate::fakes::token(1))]);
    split(&project, &[]).expect(1).says("does not pass the gate").says("export/login.sh");
    project.git("work", &["switch", "--quiet", "main"]);
    project.commit("work", "Total it", &[("cart.txt", "cents\n")]);
    project.git("work", &["push", "--quiet", "origin", "main"]);
    split(&project, &[]).expect(1).says("conflicts in cart.txt").says("run --pr old");
    assert_eq!((project.published().len(), agent_runs(&project)), (0, 1));
}

#[test]
fn a_person_accepts_the_proposal_by_continuing() {
    let project = overgrown("exit 1");
    let proposed = split(&project, &["--dry-run"]).expect(0).json();
    assert_eq!(project.git("work", &["for-each-ref", "refs/notes", "refs/autoforge"]), "");
    let paused = split(&project, &["--manual"]).expect(3).json();
    let worktree = paused["worktree"].as_str().unwrap();
    let subjects = project.git(worktree, &["log", "--reverse", "--format=%s", "HEAD~3.."]);
    assert_eq!(subjects, "Total the cart (cart)\nTotal the cart (docs)\nTotal the cart (export)");
    let done = resume(&project, &["--yes"]).expect(0).json();
    assert_eq!(each(&done, "paths"), each(&proposed, "paths"));
    assert!(!project.path(worktree).exists());
}
