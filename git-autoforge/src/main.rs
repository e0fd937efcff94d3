fn main() -> std::process::ExitCode {
    git_autoforge::main()
}
