//! How often the set-up and the test runner are started.

use super::*;
use crate::validate::live::{Live, install_linger};

#[test]
#[ignore = "needs pytest; run scripts/test"]
fn ten_old_files_and_ten_findings_take_three_set_ups_and_six_starts() {
    let ids: Vec<_> = (1..=10).map(|number| format!("R1-F{number}")).collect();
    let rows = ids
        .iter()
        .zip(1..)
        .map(|(id, n)| row(&[id], "covered_by_test", &[&format!("test_new[{n}]")]));
    let test = "import pytest\n@pytest.mark.parametrize('n', range(1, 11))\n\
                def test_new(n): assert 'cents' in open('cart.txt').read()";
    let answer = result(json!({ "ledger": rows.collect::<Vec<_>>() }));
    let project = shop("", &format!("cart cents; commit test_new.py \"{test}\"; {answer}"));
    let pytest = project.provide("pytest");
    project
        .script("bin/pytest", &format!("echo >> $ROOT/starts; exec {} \"$@\"", pytest.display()));
    configure(&project, "validation.setup", "echo >> $ROOT/set-ups");
    configure(&project, "validation.commands", "pytest");
    project.git("work", &["switch", "--quiet", "old"]);
    project.git("work", &["rm", "--quiet", "-r", "tests"]);
    for number in 0..10 {
        project.write(format!("work/test_old_{number}.py"), "def test_old(): pass\n");
    }
    add_to_old(&project, &[]);
    let words = "apples boats clocks drums eagles flutes grapes horses islands jackets".split(' ');
    project.write("findings.md", words.map(|word| format!("- {word}\n")).collect::<String>());

    let task = project.replan(&["--yes", "--json"]).expect(0).json();
    assert_describes(&task, &["10 of 10 tests passed", "10 proven"]);
    assert_eq!(["set-ups", "starts"].map(|file| project.read(file).len()), [3, 6]);
}

#[test]
fn a_set_up_that_leaves_a_process_runs_for_each_command() {
    let commands = "commands = ['kill -0 $(cat pid)', 'true && kill -0 $(cat pid)']";
    let project = shop(commands, "false");
    configure(&project, "validation.setup", "sleep 600 & echo $! > pid");
    configure(&project, "agent.sandbox", "off");
    project.autoforge("work", &["validate"]).expect(0);
}

#[test]
fn validations_that_run_at_once_have_different_caches() {
    let command = r#"commands = ['echo "$AUTOFORGE_CACHE" >> $ROOT/caches; [ -e $ROOT/first ] || linger first']"#;
    let project = shop(command, "false");
    install_linger(&project);
    let first = Live::start(&project, "work", &["validate"]).until_exists(project.path("first"));
    project.autoforge("work", &["validate"]).expect(0);
    first.signal(rustix::process::Signal::INT);
    project.autoforge("work", &["validate"]).expect(0);
    let caches = project.read("caches");
    let [one, other, later] = caches.lines().collect::<Vec<_>>()[..] else { panic!("{caches}") };
    assert!(one != other && one == later, "{caches}");
}
