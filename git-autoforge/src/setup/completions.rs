//! Shell completions, under the names by which each shell's completion for git finds them.

use clap_complete::Shell;

const PROGRAM: &str = "git-autoforge";

/// git's completion calls this function for `git autoforge`, with its own words in front.
const BASH_BRIDGE: &str = r#"
_git_autoforge() {
    local at=${__git_cmd_idx:-1}
    local words=(git-autoforge "${COMP_WORDS[@]:at+1}") word=$((COMP_CWORD - at))
    local COMP_WORDS=("${words[@]}") COMP_CWORD=$word
    _git-autoforge git-autoforge "${words[word]}" "${words[word-1]}"
}
"#;

/// Each script, with its path below the user's data folder.
pub fn scripts(cli: &clap::Command) -> [(&'static str, String); 3] {
    let generate = |shell| {
        let mut script = Vec::new();
        clap_complete::generate(shell, &mut without_hidden(cli), PROGRAM, &mut script);
        String::from_utf8_lossy(&script).into_owned()
    };
    [
        ("bash-completion/completions/git-autoforge", generate(Shell::Bash) + BASH_BRIDGE),
        ("zsh/site-functions/_git-autoforge", generate(Shell::Zsh)),
        ("fish/vendor_completions.d/git-autoforge.fish", generate(Shell::Fish)),
    ]
}

/// The generator would offer hidden subcommands too.
fn without_hidden(cli: &clap::Command) -> clap::Command {
    let shown = cli.get_subcommands().filter(|command| !command.is_hide_set());
    clap::Command::new(PROGRAM).version(env!("CARGO_PKG_VERSION")).subcommands(shown.cloned())
}
