//! The variables that agents and validation commands get: the toolchain's, but no credentials.

use std::collections::BTreeMap;
use std::ffi::{OsStr, OsString};
use std::sync::LazyLock;

use regex::Regex;

/// What leads to a login, or to the user's own checkout, without looking like a credential.
const WITHHELD: [&str; 9] = [
    "SSH_AUTH_SOCK",
    "SSH_AGENT_PID",
    "SSH_ASKPASS",
    "SSH_ASKPASS_REQUIRE",
    "SUDO_ASKPASS",
    "GPG_AGENT_INFO",
    "GH_CONFIG_DIR",
    "PWD",
    "OLDPWD",
];

/// These count as a whole word of a name only: `KEY` is not in `KEYBOARD`, nor `PAT` in `PATH`.
const CREDENTIAL_WORDS: [&str; 12] = [
    "KEY",
    "KEYS",
    "PAT",
    "PASS",
    "PWD",
    "AUTH",
    "AUTHORIZATION",
    "CREDS",
    "COOKIE",
    "JWT",
    "DSN",
    "WEBHOOK",
];

/// These count at the end of a word too, as in `PGPASSWORD`.
const CREDENTIAL_ENDINGS: [&str; 12] = [
    "TOKEN",
    "SECRET",
    "SECRETS",
    "PASSWORD",
    "PASSWD",
    "PASSPHRASE",
    "CREDENTIAL",
    "CREDENTIALS",
    "APIKEY",
    "ACCESSKEY",
    "SECRETKEY",
    "PRIVATEKEY",
];

/// With no token at all gh would fall back to the keyring.
const DUMMY_TOKEN: &str = "withheld-by-autoforge";
const TOKEN_VARIABLES: [&str; 2] = ["GH_TOKEN", "GH_ENTERPRISE_TOKEN"];

/// Pushes to a forge go to a transport that does not exist, whatever key or `.netrc` lies about.
/// Fetches, and the pushes between local folders that test suites make, still work.
///
/// `GIT_CONFIG_COUNT` would be the documented way, but an agent that drops `*KEY*` variables from
/// its own children would leave the count without its keys, and git would refuse to start.
const GIT_SETTINGS: &str = "'credential.helper=' 'core.askPass='";
pub const NO_TRANSPORT: &str = "pushing-is-left-to-autoforge";
const REMOTE_PREFIXES: [&str; 7] =
    ["https://", "http://", "git://", "ssh://", "git+ssh://", "ssh+git://", "git@"];

/// No prefix matches every `user@host:path`, so ssh itself refuses to start a push.
const SSH_WITHOUT_PUSH: &str = r#"f() { case "$*" in *git-receive-pack*) echo pushing-is-left-to-autoforge >&2; exit 1;; esac; eval "$(git config core.sshCommand || echo ssh)" '"$@"'; }; f"#;

/// Deliberately neither `Debug` nor `Serialize`: it may hold an agent's login.
#[derive(Clone)]
pub struct Environment(BTreeMap<OsString, OsString>);

impl Environment {
    /// Our own variables without the credentials, except for the names or globs in `keep`.
    pub fn scrubbed(keep: &[String]) -> Self {
        Self::scrub(std::env::vars_os(), keep)
    }

    fn scrub(variables: impl Iterator<Item = (OsString, OsString)>, keep: &[String]) -> Self {
        let globs = keep.iter().filter_map(|pattern| globset::Glob::new(pattern).ok());
        let kept: Vec<_> = globs.map(|glob| glob.compile_matcher()).collect();
        let mut environment = Self(BTreeMap::new())
            .with("GIT_CONFIG_PARAMETERS", GIT_SETTINGS)
            .with("GIT_SSH_COMMAND", SSH_WITHOUT_PUSH)
            .with("GIT_TERMINAL_PROMPT", "0")
            .without_pushes_to(REMOTE_PREFIXES);
        for name in TOKEN_VARIABLES {
            environment = environment.with(name, DUMMY_TOKEN);
        }
        environment.0.extend(variables.filter(|(name, value)| {
            kept.iter().any(|glob| glob.is_match(name))
                || !is_withheld(&name.to_string_lossy(), &value.to_string_lossy())
        }));
        environment
    }

    #[must_use]
    pub fn with(mut self, name: impl AsRef<OsStr>, value: impl AsRef<OsStr>) -> Self {
        self.0.insert(name.as_ref().into(), value.as_ref().into());
        self
    }

    /// Blocks pushes to the URLs that begin with one of these.
    #[must_use]
    pub fn without_pushes_to(
        mut self,
        prefixes: impl IntoIterator<Item = impl AsRef<str>>,
    ) -> Self {
        let settings = self.0.entry("GIT_CONFIG_PARAMETERS".into()).or_default();
        for prefix in prefixes {
            let prefix = prefix.as_ref().replace('\'', r"'\''");
            settings.push(format!(" 'url.{NO_TRANSPORT}://.pushInsteadOf={prefix}'"));
        }
        self
    }

    #[must_use]
    pub fn without(mut self, name: impl AsRef<OsStr>) -> Self {
        self.0.remove(name.as_ref());
        self
    }

    /// Removes each variable whose value is one of these.
    #[must_use]
    pub fn without_values(mut self, values: &[String]) -> Self {
        self.0.retain(|_, value| values.iter().all(|it| value != it.as_str()));
        self
    }

    pub fn get(&self, name: impl AsRef<OsStr>) -> Option<&OsStr> {
        self.0.get(name.as_ref()).map(OsString::as_os_str)
    }

    /// The values that were let through although they look like credentials, longest first, for
    /// redaction. Short ones would match by chance.
    pub fn credentials(&self) -> Vec<String> {
        let texts = self.0.iter().filter_map(|(name, value)| name.to_str().zip(value.to_str()));
        let secret = texts.filter(|&(name, value)| {
            let is_named = is_named_like_a_credential(&name.to_ascii_uppercase());
            (is_named || holds_a_credential(value)) && value.len() >= 8 && value != DUMMY_TOKEN
        });
        let mut values: Vec<_> = secret.map(|(_, value)| value.to_owned()).collect();
        values.sort_by_key(|value| std::cmp::Reverse(value.len()));
        values
    }

    pub fn variables(&self) -> impl Iterator<Item = (&OsString, &OsString)> {
        self.0.iter()
    }
}

fn is_withheld(name: &str, value: &str) -> bool {
    let name = name.to_ascii_uppercase();
    // These two only say which certificates to trust, without which a fetch behind a proxy fails.
    let is_gits =
        name.starts_with("GIT_") && !matches!(&*name, "GIT_SSL_CAINFO" | "GIT_SSL_CAPATH");
    // Nothing can be downloaded without the proxy, password and all.
    let is_proxy = name.ends_with("_PROXY");
    is_gits
        || WITHHELD.contains(&name.as_str())
        || is_named_like_a_credential(&name)
        || (!is_proxy && holds_a_credential(value))
}

fn is_named_like_a_credential(name: &str) -> bool {
    name.split(|c: char| !c.is_ascii_alphabetic()).any(|word| {
        CREDENTIAL_WORDS.contains(&word) || CREDENTIAL_ENDINGS.iter().any(|end| word.ends_with(end))
    })
}

/// A URL with a password, a private key, or a forge's token, under whatever name.
fn holds_a_credential(value: &str) -> bool {
    static SHAPES: LazyLock<Regex> = LazyLock::new(|| {
        let shapes = r"://[^/:@ ]*:[^/@ ]+@|PRIVATE KEY-----|(gh[pousr]_|github_pat_|glpat-)[0-9A-Za-z_-]{20}";
        Regex::new(shapes).expect("the pattern is fixed")
    });
    SHAPES.is_match(value) || !super::known_secrets::find(value.as_bytes()).is_empty()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn credentials_are_told_from_toolchain_settings() {
        let withheld = "GITHUB_TOKEN AWS_SECRET_ACCESS_KEY PGPASSWORD npm_config__authToken \
            OPENAI_API_KEY GH_PAT GIT_DIR SSH_AUTH_SOCK MYSQL_PWD TOKEN2 DOCKER_AUTH_CONFIG";
        for name in withheld.split_whitespace() {
            assert!(is_withheld(name, "x"), "{name}");
        }
        let passed = "PATH HOME CARGO_HOME GOPATH GOPRIVATE XAUTHORITY TOKENIZERS_PARALLELISM \
            KEYBOARD SSL_CERT_FILE GIT_SSL_CAINFO GITHUB_ACTIONS";
        for name in passed.split_whitespace() {
            assert!(!is_withheld(name, "x"), "{name}");
        }
    }

    #[test]
    fn a_credential_is_known_by_its_value_too() {
        let url = ["postgres://app", "hunter2@db/app"].join(":");
        assert!(is_withheld("DATABASE_URL", &url));
        assert!(is_withheld("MINE", &format!("ghp_{}", "a".repeat(36))));
        assert!(!is_withheld("DATABASE_URL", "postgres://db:5432/app"));
        assert!(!is_withheld("https_proxy", &url));
    }

    #[test]
    fn named_variables_pass_and_replace_the_dummies() {
        let ours = ["GH_TOKEN", "A_KEY", "B_KEY"].map(|name| (name.into(), "real".into()));
        let environment = Environment::scrub(ours.into_iter(), &["GH_TOKEN".into(), "A_*".into()]);
        assert_eq!(environment.get("GH_TOKEN").unwrap(), "real");
        assert_eq!(environment.get("A_KEY").unwrap(), "real");
        assert_eq!(environment.get("B_KEY"), None);
    }
}
