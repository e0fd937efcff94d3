//! Links the program at a fixed address on GNU/Linux, which spares each start the relocation of
//! unoptimised code. docs/performance.md has the gain, and docs/security.md the price.

fn main() {
    let variable = |name: &str| std::env::var(format!("CARGO_{name}")).unwrap_or_default();
    let is_gnu_linux = variable("CFG_TARGET_OS") == "linux" && variable("CFG_TARGET_ENV") == "gnu";
    let is_chosen_by_user = variable("ENCODED_RUSTFLAGS").contains("relocation-model")
        || variable("CFG_TARGET_FEATURE").contains("crt-static");
    if is_gnu_linux && !is_chosen_by_user {
        println!("cargo::rustc-link-arg-bin=git-autoforge=-no-pie");
    }
    println!("cargo::rerun-if-changed=build.rs");
}
