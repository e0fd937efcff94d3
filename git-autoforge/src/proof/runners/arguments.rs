//! The command that makes a known runner run some files and report on each test.
//!
//! It keeps the project's own flags. It drops those that select tests, stop at the first failure,
//! measure coverage or choose a reporter.

use super::shell::unquoted;
use super::suite::Suite;
use super::{Runner, cargo, go};
use crate::model::text::shell_word;
use crate::proof::tree::{Files, inside, join};

/// A runner's flags that have their value in the next word, and the flags that are dropped.
/// `name=` takes a value.
fn flags(runner: Runner) -> (&'static str, &'static str) {
    match runner {
        // Most of pytest's flags come from plugins, so its paths are told by looking for them.
        Runner::Pytest => (
            "-c -p -o -m -k -W --rootdir --ignore --ignore-glob --deselect --confcutdir --basetemp \
             --cov-config --config-file",
            "-x --exitfirst --maxfail= --cov= --cov-report= --cov-fail-under= --cov-config= --cov-branch",
        ),
        Runner::Unittest => ("-s -t --start-directory --top-level-directory", "-p= --pattern= -k="),
        Runner::Node => (
            "-r --require --import --loader --experimental-loader --env-file -C --conditions \
             --test-concurrency --test-timeout",
            "--test --test-reporter= --test-reporter-destination= --test-name-pattern= --watch \
             --experimental-test-coverage --test-update-snapshots",
        ),
        Runner::Jest => (
            "-c --config --rootDir --env --testEnvironment -w --maxWorkers --testTimeout --projects \
             --selectProjects --setupFiles --setupFilesAfterEnv --preset --roots",
            "--coverage --collectCoverage --coverageThreshold= --reporters= --bail -b --watch --watchAll \
             -t= --testNamePattern= --testPathPattern= --testPathPatterns= --runTestsByPath -u \
             --updateSnapshot --ci -o --onlyChanged --json --outputFile=",
        ),
        Runner::Vitest => (
            "-c --config -r --root --dir --environment --project --pool --mode --testTimeout --workspace",
            "--coverage --coverage.enabled --reporter= --bail= --watch -w --run -t= --testNamePattern= -u \
             --update --ui --outputFile= --changed --allowOnly",
        ),
        Runner::Go => (
            "-tags -timeout -p -parallel -ldflags -gcflags -mod -cpu -shuffle -exec",
            "-run= -count= -failfast -v -json -vet= -cover -coverprofile= -covermode= -coverpkg= -bench=",
        ),
        Runner::Cargo => (
            "-F --features --profile --target --target-dir -j --jobs --config -Z --test-threads --skip",
            "--workspace --all -p= --package= --exclude= --manifest-path= --all-targets --tests --lib \
             --bins --doc --examples --benches --test= --bin= -q --quiet --no-fail-fast --color= \
             --message-format= --nocapture --no-capture --exact --show-output --format= -v --verbose",
        ),
    }
}

/// The flags that are kept, and the paths or filters that the project gave.
fn split(suite: &Suite, files: &dyn Files) -> (Vec<String>, Vec<String>) {
    let (with_value, dropped) = flags(suite.runner);
    let is_in = |list: &str, flag: &str| list.split_whitespace().any(|it| it == flag);
    let is_per_name = |word: &str| {
        ["$@", "$*", "$1", "$name", "${name", "${@"].iter().any(|it| word.contains(it))
    };
    let is_path = |word: &str| {
        let path = join(&suite.folder, word.split("::").next().unwrap_or_default());
        word.contains('*')
            || files.paths().iter().any(|it| *it == path || inside(&path, it).is_some())
    };
    let (mut kept, mut selected) = (Vec::new(), Vec::new());
    let mut words = suite.arguments.iter().peekable();
    while let Some(word) = words.next() {
        let plain = unquoted(word);
        let name = plain.split('=').next().unwrap_or_default();
        let drops_value = is_in(dropped, &format!("{name}="));
        let takes_value = !plain.contains('=') && (drops_value || is_in(with_value, name));
        let value = words.next_if(|next| takes_value && !next.starts_with('-'));
        let is_redirection = word.trim_start_matches(['1', '2']).starts_with(['>', '<']);
        words.next_if(|_| is_redirection && word.ends_with(['>', '<']));
        let is_dropped = is_redirection || drops_value || is_in(dropped, name);
        if is_dropped || [word].into_iter().chain(value).any(|it| is_per_name(it)) {
            continue;
        }
        if plain.starts_with('-') || (suite.runner == Runner::Pytest && !is_path(&plain)) {
            kept.extend([word].into_iter().chain(value).cloned());
        } else {
            selected.push(word.clone());
        }
    }
    // It would make paths of the flags that are added after it.
    kept.retain(|word| word != "--" || suite.runner == Runner::Cargo);
    (kept, selected)
}

/// The command for test files of the suite. For cargo, they are all in one package.
pub fn command(suite: &Suite, tests: &[String], files: &dyn Files) -> String {
    let (mut flags, selected) = split(suite, files);
    let quoted =
        |words: Vec<String>| words.iter().map(|word| shell_word(word).into_owned()).collect();
    let relative = tests.iter().filter_map(|path| inside(&suite.folder, path));
    let mut paths: Vec<_> = quoted(relative.map(|path| format!("./{path}")).collect());
    let mut program = suite.program.clone();
    let (variables, added) = match suite.runner {
        Runner::Pytest => {
            ("PYTEST_PLUGINS=\"autoforge_pytest${PYTEST_PLUGINS:+,$PYTEST_PLUGINS}\"", "")
        }
        Runner::Unittest => {
            program.pop();
            program.push("autoforge_unittest".into());
            ("", "--")
        }
        Runner::Node => {
            // Tests that are compiled first are found where the project's own command looks.
            let is_built = |word: &String| {
                let top = join(
                    &suite.folder,
                    join("", &unquoted(word)).split('/').next().unwrap_or_default(),
                );
                word.contains('/')
                    && !top.contains('*')
                    && !files.paths().iter().any(|it| inside(&top, it).is_some())
            };
            if selected.iter().any(is_built) {
                paths = selected;
            }
            ("", r#"--test --test-reporter="$own/node.mjs" --test-reporter-destination=stdout"#)
        }
        Runner::Jest => {
            ("", r#"--reporters="$own/jest.cjs" --coverage=false --bail=0 --ci --runTestsByPath"#)
        }
        Runner::Vitest => {
            program.push("run".into());
            (
                "CI=true",
                r#"--reporter="$own/vitest.mjs" --coverage.enabled=false --bail=0 --allowOnly"#,
            )
        }
        Runner::Go => {
            paths = quoted(go::selection(&suite.folder, tests, files));
            ("", "-json -count=1 -vet=off")
        }
        Runner::Cargo => {
            let (targets, filters) = cargo::selection(&suite.folder, tests, files);
            let own =
                flags.split_off(flags.iter().position(|word| word == "--").unwrap_or(flags.len()));
            paths = [
                quoted(targets),
                vec!["--".into()],
                own.into_iter().skip(1).collect(),
                quoted(filters),
            ]
            .concat();
            (
                "INSTA_UPDATE=no RUST_BACKTRACE=0",
                "--no-fail-fast --color=never --message-format=short",
            )
        }
    };
    // The reporters for Python are found through this variable.
    for word in program.iter_mut().filter(|word| word.starts_with("PYTHONPATH=")) {
        word.push_str(r#":"$python_path""#);
    }
    let words =
        [variables.to_owned()].into_iter().chain(program).chain(flags).chain([added.to_owned()]);
    words.chain(paths).filter(|word| !word.is_empty()).collect::<Vec<_>>().join(" ")
}
