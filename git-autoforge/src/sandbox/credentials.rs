//! Where gh, git and ssh keep what lets them act as the user.

use std::fmt::Write;
use std::fs;
use std::path::{Path, PathBuf};
use std::sync::LazyLock;

use regex::Regex;

use super::bubblewrap::{Access, Freeze, Mounts};
use super::{home, search_path, user_folder};
use crate::git::watch::{ConfigFile, expand_path};
use crate::state_dirs::StateDirs;

/// The variable that moves a folder, its usual place in the home folder, and what to hide in it.
const STORES: &[(&str, &str, &[&str])] = &[
    ("HOME", "", &[".ssh", ".git-credentials", ".git-credential-cache", ".gitcookies", ".netrc"]),
    ("HOME", "", &[".gcm", ".gnupg", ".password-store", ".1password", ".keychain"]),
    ("XDG_CONFIG_HOME", ".config", &["gh", "hub", "glab-cli", "tea", "git/credentials"]),
    ("XDG_CACHE_HOME", ".cache", &["gh", "git/credential"]),
    ("XDG_DATA_HOME", ".local/share", &["keyrings", "kwalletd", "forgejo-cli"]),
];
const FILE_VARIABLES: &[&str] = &["SSH_AUTH_SOCK", "NETRC", "GIT_SSL_KEY"];
const FOLDER_VARIABLES: &[&str] = &["GH_CONFIG_DIR", "GNUPGHOME", "PASSWORD_STORE_DIR"];

/// Sockets among the temporary files through which a program can be run outside, or a key used.
const SOCKET_PREFIXES: &[&str] = &["ssh-", "tmux-", "dbus-", "vscode-", ".X11-unix"];

/// Matches `key=value`, in lower case.
static CREDENTIAL_ENTRY: LazyLock<Regex> = LazyLock::new(|| {
    let entry = r"(?x) ^credential\. | ^core\.(askpass|sshcommand)= | https?://[^/\s]*@
        | ^[^=]*(extraheader|token|secret|password|passwd|pass|apikey|api-key|oauth)=";
    Regex::new(entry).expect("the pattern is valid")
});

fn named_by(variables: &[&str]) -> Vec<PathBuf> {
    variables.iter().filter_map(std::env::var_os).map(Into::into).collect()
}

/// A folder that exists can have a rule of its own. Otherwise the one around it would be frozen.
pub(super) fn create_named_folders() {
    let moved = STORES.iter().map(|store| store.0).filter(|&variable| variable != "HOME");
    let variables: Vec<_> = moved.chain(FOLDER_VARIABLES.iter().copied()).collect();
    for folder in named_by(&variables).iter().filter(|folder| folder.is_absolute()) {
        let _ = StateDirs::create(folder);
    }
}

pub(super) fn hide(mounts: &mut Mounts, config_files: &[ConfigFile]) {
    let (mut stores, folders) = (named_by(FILE_VARIABLES), named_by(FOLDER_VARIABLES));
    for (variable, default, names) in STORES {
        // Moving a folder leaves the old login behind in the usual one.
        for folder in [user_folder(variable, default), home().join(default)] {
            stores.extend(names.iter().map(|name| folder.join(name)));
        }
    }
    // A dotfile manager leaves links in these folders, to files that live elsewhere.
    let links = stores
        .iter()
        .chain(&folders)
        .flat_map(|store| inside(store))
        .filter(|path| path.is_symlink());
    stores.extend(links.filter(|link| link.is_file()).collect::<Vec<_>>());
    stores.extend(ssh_identities());
    stores.extend(std::env::var("GIT_SSH_COMMAND").iter().flat_map(|it| files_given_to(it)));
    let entries = config_files.iter().flat_map(|file| &file.entries);
    stores.extend(entries.flat_map(|(key, value)| files_named_by(key, value)));
    let stores = stores.into_iter().map(|store| (store, Freeze::Always));
    let sockets = inside(Path::new("/tmp")).filter(|path| {
        let name = path.file_name().unwrap_or_default().to_string_lossy();
        SOCKET_PREFIXES.iter().any(|prefix| name.starts_with(prefix))
    });
    let folders = folders.into_iter().chain(sockets).map(|folder| (folder, Freeze::UnlessWritable));
    for (path, freeze) in stores.chain(folders) {
        mounts.set(&path, Access::Hidden);
        mounts.guard(path, freeze);
    }
    hide_in_config(mounts, config_files);
    hide_session_services(mounts);
}

/// Every file is replaced by a copy, since one that has no credential now may get one.
fn hide_in_config(mounts: &mut Mounts, files: &[ConfigFile]) {
    for file in files {
        mounts.set(&file.path, Access::Replaced(without_credentials(&file.entries)));
        let has_credential = file.entries.iter().any(is_credential);
        mounts.guard(
            &file.path,
            if has_credential { Freeze::Always } else { Freeze::UnlessWritable },
        );
    }
    let included = files.iter().flat_map(ConfigFile::includes);
    for missing in included.chain(named_by(&["GIT_CONFIG_GLOBAL"])).filter(|path| !path.exists()) {
        mounts.guard(missing, Freeze::UnlessWritable);
    }
}

/// The session bus leads to the keyring, where gh keeps its token by default.
fn hide_session_services(mounts: &mut Mounts) {
    let usual = PathBuf::from(format!("/run/user/{}", rustix::process::getuid().as_raw()));
    for runtime in xdg::BaseDirectories::new().runtime_dir.into_iter().chain([usual]) {
        // Version managers, such as fnm, put a folder of programs there.
        for entry in inside(&runtime) {
            if search_path().iter().any(|folder| folder.starts_with(&entry)) {
                mounts.set(entry, Access::Read);
            }
        }
        mounts.set(&runtime, Access::Private);
        mounts.guard(runtime, Freeze::UnlessWritable);
    }
}

fn inside(folder: &Path) -> impl Iterator<Item = PathBuf> + use<> {
    fs::read_dir(folder).into_iter().flatten().flatten().map(|entry| entry.path())
}

fn ssh_identities() -> Vec<PathBuf> {
    let config = fs::read(home().join(".ssh/config")).unwrap_or_default();
    let identity = |line: &str| {
        let (keyword, value) = line.trim().split_once([' ', '\t', '='])?;
        let value = value.trim_matches([' ', '\t', '=', '"']).replace("%d/", "~/");
        let names_a_key = ["identityfile", "identityagent"].contains(&&*keyword.to_lowercase());
        (names_a_key && !value.is_empty()).then(|| expand_path(&value, &home()))
    };
    String::from_utf8_lossy(&config).lines().filter_map(identity).collect()
}

fn files_named_by(key: &str, value: &str) -> Vec<PathBuf> {
    match (key.split('.').next(), key.rsplit('.').next()) {
        (Some("http"), Some("cookiefile" | "sslkey" | "proxysslkey")) if !value.is_empty() => {
            vec![expand_path(value, &home())]
        }
        (Some("credential"), Some("helper")) | (Some("core"), Some("sshcommand")) => {
            files_given_to(value)
        }
        _ => Vec::new(),
    }
}

/// The files in `store --file FILE`, `cache --socket=FILE` and `ssh -i FILE`.
fn files_given_to(command: &str) -> Vec<PathBuf> {
    let words = shlex::split(command).unwrap_or_default();
    let after_flag =
        words.windows(2).filter(|pair| ["--file", "--socket", "-i"].contains(&&*pair[0]));
    let joined = words.iter().filter_map(|word| {
        ["--file=", "--socket=", "IdentityFile="].iter().find_map(|flag| word.strip_prefix(flag))
    });
    let files = after_flag.map(|pair| pair[1].as_str()).chain(joined).filter(|it| !it.is_empty());
    files.map(|file| expand_path(&file.replace("$HOME/", "~/"), &home())).collect()
}

fn is_credential((key, value): &(String, String)) -> bool {
    CREDENTIAL_ENTRY.is_match(&format!("{key}={value}").to_lowercase())
}

/// The text of a config file without its credentials.
fn without_credentials(entries: &[(String, String)]) -> String {
    let quoted = |text: &str| text.replace('\\', r"\\").replace('"', "\\\"").replace('\n', r"\n");
    let mut text = String::new();
    for (key, value) in entries.iter().filter(|entry| !is_credential(entry)) {
        let Some((section, name)) = key.rsplit_once('.') else { continue };
        let header = match section.split_once('.') {
            Some((section, subsection)) => format!("{section} \"{}\"", quoted(subsection)),
            None => section.to_owned(),
        };
        let _ = writeln!(text, "[{header}]\n\t{name} = \"{}\"", quoted(value));
    }
    text
}
