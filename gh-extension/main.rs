//! `gh autoforge X` is `git autoforge X`; gh only needs the program under this name.

fn main() -> std::process::ExitCode {
    git_autoforge::main()
}
