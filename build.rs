//! Links the program at a fixed address on GNU/Linux. Otherwise the loader corrects about 100,000
//! pointers at each start, which takes half as long as the rest of the pre-push hook.

fn main() {
    let target = |name: &str| std::env::var(format!("CARGO_CFG_TARGET_{name}")).unwrap_or_default();
    // A static program is linked with another flag, which contradicts this one.
    let is_static = target("FEATURE").contains("crt-static");
    if target("OS") == "linux" && target("ENV") == "gnu" && !is_static {
        println!("cargo::rustc-link-arg-bin=git-autoforge=-no-pie");
    }
    println!("cargo::rerun-if-changed=build.rs");
}
