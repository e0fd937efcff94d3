//! Writes the part of the script that runs the tests.

use super::suite::{Suite, suites};
use super::{Header, Method, Runner, arguments, cargo, junit, report};
use crate::config::Validation;
use crate::journal::{TestOutcome, TestSet};
use crate::model::text::shell_word;
use crate::proof::test_names::problem_with;
use crate::proof::tree::{Files, extension, inside};

const FUNCTIONS: &str = include_str!("functions.sh");

/// Files that the script expects beside it, by their path from there.
pub const REPORTERS: &[(&str, &str)] = &[
    ("python/autoforge_report.py", include_str!("reporters/autoforge_report.py")),
    ("python/autoforge_pytest.py", include_str!("reporters/autoforge_pytest.py")),
    ("python/autoforge_unittest.py", include_str!("reporters/autoforge_unittest.py")),
    ("record.cjs", include_str!("reporters/record.cjs")),
    ("node.mjs", include_str!("reporters/node.mjs")),
    ("jest.cjs", include_str!("reporters/jest.cjs")),
    ("vitest.mjs", include_str!("reporters/vitest.mjs")),
];

/// `laying` are the commands that put the tests in place.
pub fn script(settings: &Validation, set: &TestSet, files: &dyn Files, laying: &str) -> String {
    let suites = suites(settings, files);
    let mut script = format!(
        "mark={} report_mark={}\n{FUNCTIONS}\n{laying}",
        shell_word(report::MARK),
        shell_word(junit::MARK)
    );
    let (present, absent): (Vec<_>, Vec<_>) =
        set.files.iter().cloned().partition(|path| files.has(path));
    script += &unrun(TestOutcome::NotCarried, absent);

    // cargo is started once for each package.
    let (mut groups, mut others) = (Vec::<(&Suite, String, Vec<String>)>::new(), Vec::new());
    for path in present {
        let able =
            suites.iter().filter(|it| it.runner.runs(&path) && inside(&it.folder, &path).is_some());
        let Some(suite) = able.rev().max_by_key(|suite| suite.folder.len()) else {
            others.push(path);
            continue;
        };
        let package =
            if suite.runner == Runner::Cargo { cargo::package_of(&path, files) } else { "" }
                .to_owned();
        match groups.iter_mut().find(|group| group.0 == suite && group.1 == package) {
            Some(group) => group.2.push(path),
            None => groups.push((suite, package, vec![path])),
        }
    }
    for (suite, _, tests) in groups {
        let command = arguments::command(suite, &tests, files);
        let start = if matches!(suite.runner, Runner::Go | Runner::Cargo) {
            "streamed"
        } else {
            "recorded"
        };
        let header = header(Method::Runner(suite.runner), &suite.folder, tests);
        let preparation = suite.preparation();
        script += &format!(
            "(\nsuite() {{\n{command}\n}}\nbegin {header}\n{preparation}add_python_path\ntwice {header} {start} suite\n)\n"
        );
    }
    let names: Vec<_> =
        set.names.iter().filter(|name| suites.is_empty() && problem_with(name).is_none()).collect();
    script + &without_known_runner(settings, others, &names)
}

fn without_known_runner(settings: &Validation, files: Vec<String>, names: &[&String]) -> String {
    let mut commands = match &settings.commands[..] {
        _ if files.is_empty() => String::new(),
        [] => unrun(TestOutcome::NoRunner, files.clone()),
        all => {
            format!("twice {} each {}\n", header(Method::Commands, "", files.clone()), quoted(all))
        }
    };
    for name in names {
        commands +=
            &format!("attempt {} true\n", header(Method::NoName((*name).clone()), "", Vec::new()));
    }
    let Some(test) = settings.test.as_ref().filter(|_| !files.is_empty() || !names.is_empty())
    else {
        return commands;
    };
    let test = format!("sh -c -- {} sh", shell_word(test));
    let alone = |name: Option<&String>, files: &[String]| {
        let argument = name.cloned().unwrap_or_else(|| as_argument(&files[0]));
        let header = header(Method::Alone(name.cloned()), "", files.to_vec());
        format!("twice {header} reported {test} {}\n", shell_word(&argument))
    };
    let each = |files: &[String]| files.chunks(1).map(|file| alone(None, file)).collect::<String>();
    let (scripts, others): (Vec<_>, Vec<_>) =
        files.into_iter().partition(|path| is_shell_script(path));
    let mut script = String::new();
    if !others.is_empty() {
        let arguments: Vec<_> = others.iter().map(|path| as_argument(path)).collect();
        let header = header(Method::Junit, "", others.clone());
        script += &format!("attempt {header} reported {test} {} ||\n", quoted(&arguments));
        script +=
            &format!("! has_report || attempt {header} reported {test} {}\n", quoted(&arguments));
    }
    // A command that passes a test which does not exist has not run the one that it was given.
    let by_name: String = names.iter().map(|name| alone(Some(name), &[])).collect();
    format!(
        "{script}if has_report; then :\n{}elif passes {test} autoforge_no_such_test; then :\n{commands}else :\n{}{}{by_name}fi\n",
        each(&scripts),
        each(&scripts),
        each(&others),
    )
}

pub(super) fn is_shell_script(path: &str) -> bool {
    matches!(extension(path), "sh" | "bash")
}

/// A file's name can look like an option.
fn as_argument(path: &str) -> String {
    if path.starts_with(['-', '@', '+', ' ']) { format!("./{path}") } else { path.to_owned() }
}

fn quoted(words: &[String]) -> String {
    words.iter().map(|word| shell_word(word)).collect::<Vec<_>>().join(" ")
}

fn unrun(why: TestOutcome, files: Vec<String>) -> String {
    if files.is_empty() {
        String::new()
    } else {
        format!("attempt {} true\n", header(Method::None(why), "", files))
    }
}

fn header(method: Method, folder: &str, files: Vec<String>) -> String {
    let header = Header { method, folder: folder.into(), files };
    shell_word(&serde_json::json!(header).to_string()).into_owned()
}
