//! What can be learnt about gh without running it.

/// The hosts that gh is logged in to, or is pointed at.
pub fn known_hosts() -> Vec<String> {
    let named = std::env::var_os("GH_CONFIG_DIR").filter(|value| !value.is_empty());
    let config =
        named.map(Into::into).or_else(|| xdg::BaseDirectories::new().get_config_file("gh"));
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
