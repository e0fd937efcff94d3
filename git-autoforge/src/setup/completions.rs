//! Shell completions, under the names by which each shell's completion for git finds them.

use clap_complete::Shell;

const PROGRAM: &str = "git-autoforge";

/// git's completion calls this function for `git autoforge`, with its own words in front.
const BASH_BRIDGE: &str = r#"
_git_autoforge() {
    local at=${__git_cmd_idx:-1}
    local words=(git-autoforge "${COMP_WORDS[@]:at+1}") word=$((COMP_CWORD - at))
    local COMP_WORDS=("${words[@]}") COMP_CWORD=$word
    _autoforge git-autoforge "${words[word]}" "${words[word-1]}"
    # git's completion adds no space by itself, and completes files where nothing is offered.
    if [[ ${words[word-1]} == --* && -e ${COMPREPLY[0]-} ]]; then
        COMPREPLY=()
    else
        COMPREPLY=("${COMPREPLY[@]/%/ }")
    fi
}
complete -F _autoforge -o bashdefault -o default git-autoforge
"#;

/// Each script, with its path below the user's data folder.
pub fn scripts(cli: &clap::Command) -> [(&'static str, String); 3] {
    let generate = |shell| {
        // Given a name with a hyphen, the script for bash does not recognise its own subcommands.
        let name = if shell == Shell::Bash { "autoforge" } else { PROGRAM };
        let mut script = Vec::new();
        clap_complete::generate(shell, &mut without_hidden(cli, name), name, &mut script);
        String::from_utf8_lossy(&script).into_owned()
    };
    [
        ("bash-completion/completions/git-autoforge", generate(Shell::Bash) + BASH_BRIDGE),
        ("zsh/site-functions/_git-autoforge", generate(Shell::Zsh)),
        ("fish/vendor_completions.d/git-autoforge.fish", generate(Shell::Fish)),
    ]
}

/// The generator would offer hidden subcommands too.
fn without_hidden(cli: &clap::Command, name: &'static str) -> clap::Command {
    let shown = cli.get_subcommands().filter(|command| !command.is_hide_set());
    clap::Command::new(name).version(env!("CARGO_PKG_VERSION")).subcommands(shown.cloned())
}
