//! `git autoforge` or `gh autoforge`, whichever was typed.
//!
//! A next step is always written with `git autoforge`, which programs that read JSON rely on. It is
//! renamed only when it is printed for a person.

use std::path::Path;

const GIT: &str = "git autoforge";
const GH: &str = "gh autoforge";

/// The launcher, gh's link and a release file (`gh-autoforge-OS-ARCH`) all have such a name.
pub fn program_name() -> &'static str {
    let program = std::env::args_os().next().unwrap_or_default();
    let file = Path::new(&program).file_name().unwrap_or_default();
    if file.as_encoded_bytes().starts_with(b"gh-autoforge") { GH } else { GIT }
}

/// A command, or a sentence of ours with commands in backticks, as the user would type it.
pub fn as_typed(hint: &str) -> String {
    renamed(hint, program_name())
}

/// The help, with its examples as the user would type them.
pub fn examples_as_typed(help: &str) -> String {
    help.replace(&format!("\n  {GIT} "), &format!("\n  {} ", program_name()))
}

fn renamed(hint: &str, program: &str) -> String {
    match hint.split_once(GIT) {
        // The rest is the command's arguments, which may be the user's own text.
        Some((label, rest)) if label.is_empty() || label.ends_with(": ") => {
            format!("{label}{program}{rest}")
        }
        _ => hint.replace(&format!("`{GIT}"), &format!("`{program}")),
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn commands_are_renamed_and_their_arguments_are_not() {
        for (hint, wanted) in [
            ("git autoforge status", "gh autoforge status"),
            ("then: git autoforge run --continue", "then: gh autoforge run --continue"),
            (
                "run `git autoforge sync`, then `git autoforge log`",
                "run `gh autoforge sync`, then `gh autoforge log`",
            ),
            (
                "git autoforge replan --guidance 'keep `git autoforge check`'",
                "gh autoforge replan --guidance 'keep `git autoforge check`'",
            ),
            ("remove /home/git autoforge/lock", "remove /home/git autoforge/lock"),
        ] {
            assert_eq!(renamed(hint, GH), wanted);
        }
    }
}
