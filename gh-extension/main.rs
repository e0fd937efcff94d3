//! `gh autoforge`: starts `git-autoforge` under this program's name, from which it knows what was
//! typed. It does not use the library, which would be linked and optimised a second time.

use std::io::Write;
use std::os::unix::process::CommandExt;
use std::path::PathBuf;
use std::process::{Command, ExitCode};

const PROGRAM: &str = "git-autoforge";
/// The exit status for "could not run".
const UNAVAILABLE: u8 = 4;

fn main() -> ExitCode {
    let problem = match find_program() {
        Some(program) => {
            let args = std::env::args_os().skip(1);
            let cause = Command::new(&program).arg0("gh-autoforge").args(args).exec();
            format!("could not start {}: {cause}", program.display())
        }
        None => format!("gh-autoforge needs {PROGRAM}, which is neither beside it nor on PATH"),
    };
    let hint = "install both programs again, with `cargo install --locked --path .` in a clone";
    let _ = writeln!(std::io::stderr(), "error: {problem}\nhint: {hint}");
    ExitCode::from(UNAVAILABLE)
}

/// The one beside this file is of the same version, so it comes first.
fn find_program() -> Option<PathBuf> {
    let launcher = std::env::current_exe().and_then(|path| path.canonicalize()).ok()?;
    // A copy or a link of the launcher under the program's name would start itself without end.
    if launcher.ends_with(PROGRAM) {
        return None;
    }
    let beside = which::which(launcher.with_file_name(PROGRAM));
    let mut found = beside.into_iter().chain(which::which_all(PROGRAM).into_iter().flatten());
    found.find(|path| path.canonicalize().is_ok_and(|real| real != launcher))
}
