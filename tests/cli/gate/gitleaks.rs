//! The path allow-list of `.gitleaks.toml`.

use super::fakes::token;
use super::push::{passes_silently, project_with_hook, push};
use super::{check, places};
use crate::support::Scratch;

const FILE: &str = "work/.gitleaks.toml";

fn two_leaks() -> Scratch {
    let scratch = project_with_hook();
    scratch.commit("work", "Add", &[("app.go", &token(1)), ("pkg/testdata/a", &token(2))]);
    scratch
}

#[test]
fn paths_that_are_exempt_from_all_rules_are_skipped() {
    let scratch = two_leaks();
    for settings in [
        "title = 'Ours'\n[extend]\nuseDefault = true\n[allowlist]\npaths = ['(^|/)testdata/']",
        "[[allowlists]]\nregexes = ['x']\n[[allowlists]]\npaths = ['(?i)TESTDATA']\nregexes = ['y']",
        "\u{feff}[Allowlist]\r\ncondition = 'AND'\r\nPaths = ['testdata']\r\n",
    ] {
        scratch.write(FILE, settings);
        let ran = check(&scratch, &[]);
        assert_eq!(ran.stderr, "");
        assert_eq!(places(ran), ["app.go:1"], "{settings}");
    }
    scratch.write(FILE, r"allowlist.paths = ['testdata', '\.go$']");
    passes_silently(push(&scratch, &[]));
}

#[test]
fn a_setting_that_is_not_used_is_named_if_it_might_have_mattered() {
    let scratch = two_leaks();
    let partial = "exempts pkg/testdata/a only for some rules or values";
    for (settings, warning) in [
        ("[[allowlists]]\ntargetRules = ['x']\npaths = ['testdata']", partial),
        ("[allowlist]\ncondition = 'and'\npaths = ['testdata']\nregexes = ['x']", partial),
        ("[[rules]]\nid = 'x'\n[rules.allowlist]\npaths = ['testdata']", partial),
        ("[whitelist]\nfiles = ['testdata']", partial),
        ("[allowlist]\npaths = ['*.go']", "not a valid regular expression"),
        ("[extend]\npath = 'shared.toml'", "extends shared.toml"),
        ("\n[allowlist", "was ignored: line 2"),
    ] {
        scratch.write(FILE, settings);
        let ran = check(&scratch, &[]).says(".gitleaks.toml").says(warning);
        assert_eq!(places(ran).len(), 2, "{settings}");
    }
    scratch.git("work", &["reset", "--quiet", "--hard", "origin/main"]);
    scratch.commit("work", "Add broken settings", &[]);
    passes_silently(push(&scratch, &[]));
}
