//! The text of the hook.

use crate::model::text::shell_word;

/// What is added to the name of a hook that was there first.
pub const EARLIER_SUFFIX: &str = ".before-autoforge";
const SIGNATURE: &str = "# Written by `git autoforge hook install`.";

pub fn is_ours(hook: &str) -> bool {
    hook.lines().nth(1).is_some_and(|line| line.starts_with(SIGNATURE))
}

/// `program` is tried before PATH, which a graphical git client may not have set up.
/// `earlier` is the text of the hook to chain to.
pub fn render(program: &str, validate: bool, earlier: Option<&str>) -> String {
    let program = shell_word(program);
    let flag = if validate { " --validate" } else { "" };
    let gate = format!(r#""$autoforge" hook pre-push{flag} -- "$@""#);
    let run_earlier = match earlier.and_then(shell_that_keeps_its_name) {
        Some(shell) => format!(r#"{shell} -c '. "$0{EARLIER_SUFFIX}"' "$hook" "$@""#),
        None => format!(r#""$hook{EARLIER_SUFFIX}" "$@""#),
    };
    format!(
        r#"#!/bin/sh
{SIGNATURE} `git autoforge hook uninstall` removes it.
autoforge={program}
[ -x "$autoforge" ] || autoforge=$(command -v git-autoforge) || {{
	echo "error: git-autoforge was not found, so this push was not checked" >&2
	echo "hint: install it again, or delete $0" >&2
	exit 1
}}
# The pre-commit framework would rename this file, and still run it.
hook=${{0%pre-push*}}pre-push
[ -x "$hook{EARLIER_SUFFIX}" ] || exec {gate}

# Both hooks need the input. The gate is first, as the other may upload things.
updates=$(cat; echo .)
printf %s "${{updates%.}}" | {gate} || exit
printf %s "${{updates%.}}" | {run_earlier}
"#
    )
}

/// Whether a hook would still do its work under another name.
pub fn can_be_renamed(hook: &str) -> bool {
    let name_readers = ["basename", "${0#", "}.d", "\".d", "$0.d", "argv[0]", "PROGRAM_NAME"];
    let reads_own_name =
        mentions(hook, &["$0", "${0", "BASH_SOURCE", "argv[0]", "__file__", "PROGRAM_NAME"]);
    let is_at_risk = hook.starts_with("#!") && reads_own_name && mentions(hook, &name_readers);
    !is_at_risk || shell_that_keeps_its_name(hook).is_some()
}

/// Some hooks look at `$0` to learn which hook they are, or where their parts are. Such a script is
/// read by its own shell under the name it had, unless it also asks where its file is.
fn shell_that_keeps_its_name(hook: &str) -> Option<String> {
    let reads_location = mentions(hook, &["BASH_SOURCE", "readlink", "realpath"]);
    let words: Vec<_> = hook.lines().next()?.strip_prefix("#!")?.split_whitespace().collect();
    let is_shell = |word: &&str| matches!(word.rsplit('/').next(), Some("sh" | "bash" | "dash"));
    (mentions(hook, &["$0", "${0"]) && !reads_location && words.iter().any(is_shell))
        .then(|| words.into_iter().map(shell_word).collect::<Vec<_>>().join(" "))
}

fn mentions(hook: &str, pieces: &[&str]) -> bool {
    pieces.iter().any(|piece| hook.contains(piece))
}
