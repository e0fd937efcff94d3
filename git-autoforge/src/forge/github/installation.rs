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

/// As for gh: `GH_HOST`, else the only host that it is logged in to, else github.com.
pub fn default_host() -> String {
    let stated = std::env::var("GH_HOST").ok().filter(|host| !host.is_empty());
    let mut known = known_hosts();
    known.retain(|host| host.contains('.'));
    stated
        .or_else(|| known.pop().filter(|_| known.is_empty()))
        .unwrap_or_else(|| "github.com".into())
}
