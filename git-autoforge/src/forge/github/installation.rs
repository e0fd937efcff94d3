//! What can be learnt about gh without running it.

/// The hosts that gh is logged in to, or is pointed at.
pub fn known_hosts() -> Vec<String> {
    let folder = |name| {
        std::env::var_os(name).filter(|value| !value.is_empty()).map(std::path::PathBuf::from)
    };
    let config = folder("GH_CONFIG_DIR")
        .or_else(|| Some(folder("XDG_CONFIG_HOME")?.join("gh")))
        .or_else(|| Some(folder("HOME")?.join(".config/gh")));
    let hosts = config
        .and_then(|config| std::fs::read_to_string(config.join("hosts.yml")).ok())
        .unwrap_or_default();
    let top_level_keys = hosts
        .lines()
        .filter(|line| !line.starts_with([' ', '#']))
        .filter_map(|line| line.split(':').next());
    top_level_keys.map(String::from).chain(std::env::var("GH_HOST")).collect()
}

pub fn is_installed() -> bool {
    which::which("gh").is_ok()
}
