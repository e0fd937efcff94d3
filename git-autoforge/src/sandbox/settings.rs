//! Copies of the settings of git and the package managers, without their credentials.

use std::fmt::Write;
use std::fs;
use std::path::Path;
use std::sync::LazyLock;

use regex::Regex;

use super::toolchains::is_program;
use super::view::{Access, View, paths_in, places};
use crate::git::watch::ConfigFile;

/// See [`places`].
const FILES: &str = ".npmrc $NPM_CONFIG_USERCONFIG $npm_config_userconfig /etc/npmrc /usr/etc/npmrc
    /usr/local/etc/npmrc $NVM_BIN:.nvm/bin:../etc/npmrc .yarnrc .yarnrc.yml .bunfig.toml
    $XDG_CONFIG_HOME:.config:pnpm/rc $XDG_CONFIG_HOME:.config:pnpm/config.yaml
    $CARGO_HOME:.cargo:config $CARGO_HOME:.cargo:config.toml $RUSTUP_HOME:.rustup:settings.toml
    .pip/pip.conf $XDG_CONFIG_HOME:.config:pip/pip.conf $PIP_CONFIG_FILE /etc/pip.conf
    $VIRTUAL_ENV:.venv:pip.conf $XDG_CONFIG_HOME:.config:uv/uv.toml $UV_CONFIG_FILE /etc/uv/uv.toml
    $XDG_CONFIG_HOME:.config:pypoetry/config.toml .condarc $XDG_CONFIG_HOME:.config:go/env $GOENV
    .gemrc .m2/settings.xml $GRADLE_USER_HOME:.gradle:gradle.properties
    .tool-versions .python-version .nvmrc $XDG_CONFIG_HOME:.config:mise/config.toml";

/// These say which files git ignores and converts, and hold nothing else.
const GIT_PATTERNS: &str =
    "$XDG_CONFIG_HOME:.config:git/ignore $XDG_CONFIG_HOME:.config:git/attributes";

fn pattern(text: &str) -> Regex {
    Regex::new(text).expect("the pattern is valid")
}

static CREDENTIAL_KEY: LazyLock<Regex> = LazyLock::new(|| {
    pattern(
        r"(?ix) token | secret | pass(word|wd|phrase) | credential | extraheader | cookie | sshcommand
        | auth(ident|ori[sz]ation)?($|[^a-z]) | (pass|pwd|key|keyfile|otp)$",
    )
});

/// Whether a setting or a variable with this name holds a credential.
pub fn names_a_credential(name: &str) -> bool {
    CREDENTIAL_KEY.is_match(name)
}

pub(super) fn show(view: &mut View, git_config: &[ConfigFile]) {
    places(GIT_PATTERNS).for_each(|file| view.set(file, Access::Read));
    let mut texts = Vec::new();
    for file in places(FILES).filter(|file| file.is_file()) {
        let text = String::from_utf8_lossy(&fs::read(&file).unwrap_or_default()).into_owned();
        texts.push((without_credentials(&file, text.trim_start_matches('\u{feff}')), file));
    }
    for file in git_config {
        for (key, value) in &file.entries {
            let named = || paths_in(value).into_iter().filter(|path| path.is_file());
            if ["core.excludesfile", "core.attributesfile"].contains(&key.as_str()) {
                named().for_each(|path| view.set(path, Access::Read));
            } else if CREDENTIAL_KEY.is_match(key) {
                // A store or a key can be kept in a folder that is shown, such as `/etc`.
                let stores: Vec<_> =
                    named().filter(|it| view.shows(it) && !is_program(it)).collect();
                stores.into_iter().for_each(|store| view.set(store, Access::Hidden));
            }
        }
        texts.push((git_config_without_credentials(&file.entries), file.path.clone()));
    }
    let variables = std::env::vars_os().filter_map(|(_, value)| value.into_string().ok());
    let values = variables.chain(texts.iter().map(|(text, _)| text.clone()));
    for file in values.flat_map(|text| paths_in(&text)).filter(|file| is_certificate(file)) {
        view.set(file, Access::Read);
    }
    texts.into_iter().for_each(|(text, file)| view.set(file, Access::Text(text)));
}

/// A registry mirror is often signed by an authority of the company's own.
fn is_certificate(file: &Path) -> bool {
    let is_public = |text: String| text.contains("BEGIN CERTIFICATE") && !text.contains("PRIVATE");
    file.extension().is_some_and(|it| it == "pem" || it == "crt" || it == "cer")
        && file.is_file()
        && fs::read_to_string(file).is_ok_and(is_public)
}

fn without_credentials(file: &Path, text: &str) -> String {
    let name = file.file_name().unwrap_or_default().to_string_lossy();
    without_logins_in_urls(&if name.ends_with(".toml") || name == "config" {
        // The program could not have read a file that does not parse, either.
        let mut table = toml::Value::Table(text.parse().unwrap_or_default());
        remove_from_toml(&mut table);
        toml::to_string(&table).unwrap_or_default()
    } else if name.ends_with(".xml") {
        static PRIVATE_PARTS: LazyLock<Regex> = LazyLock::new(|| {
            let elements = ["servers", "password", "properties"];
            let elements = elements.map(|name| format!(r"<{name}\s*>.*?</{name}\s*>"));
            pattern(&format!("(?s)<!--.*?-->|{}", elements.join("|")))
        });
        PRIVATE_PARTS.replace_all(text, "").into_owned()
    } else if name == "gradle.properties" {
        // A project names its own properties, so a password can have any name.
        let is_gradles =
            |line: &&str| line.starts_with("org.gradle.") || line.starts_with("systemProp.");
        remove_from_lines(text.lines().filter(is_gradles))
    } else {
        remove_from_lines(text.lines())
    })
}

fn remove_from_toml(value: &mut toml::Value) {
    match value {
        toml::Value::Table(table) => {
            table.retain(|key, _| !CREDENTIAL_KEY.is_match(key));
            table.iter_mut().for_each(|(_, value)| remove_from_toml(value));
        }
        toml::Value::Array(values) => values.iter_mut().for_each(remove_from_toml),
        _ => {}
    }
}

/// For INI, YAML and their like. Comments go too, as an old token is often commented out.
fn remove_from_lines<'a>(lines: impl Iterator<Item = &'a str>) -> String {
    static KEY: LazyLock<Regex> = LazyLock::new(|| pattern(r#"([\w-]+)["']?\s*(=|:(\s|$)|\s")"#));
    let (mut kept, mut removed_at) = (String::new(), None);
    for line in lines.filter(|line| !line.trim_start().starts_with(['#', ';'])) {
        let depth = line.len() - line.trim_start().len();
        let continues_a_removed_value = removed_at.is_some_and(|outer| depth > outer);
        if !continues_a_removed_value && !line.trim().is_empty() {
            let is_credential = KEY.captures_iter(line).any(|key| CREDENTIAL_KEY.is_match(&key[1]));
            removed_at = is_credential.then_some(depth);
            if !is_credential {
                let _ = writeln!(kept, "{}", line.split(" #").next().unwrap_or(line));
            }
        }
    }
    kept
}

/// Removes `user:password@`, a query, and conda's `/t/TOKEN`.
fn without_logins_in_urls(text: &str) -> String {
    static URL: LazyLock<Regex> = LazyLock::new(|| {
        pattern(
            r#"(?i)((?:https?|socks\w*)://)(?:[^/\s"']*@)?([^/\s"'<,?]*)(?:/t/[\w-]+)?([^\s"'<,?|]*)(?:\?[^\s"'<,]*)?"#,
        )
    });
    URL.replace_all(text, "$1$2$3").into_owned()
}

fn git_config_without_credentials(entries: &[(String, String)]) -> String {
    let quoted = |text: &str| text.replace('\\', r"\\").replace('"', "\\\"").replace('\n', r"\n");
    let mut text = String::new();
    for (key, value) in entries {
        let Some((section, name)) = key.rsplit_once('.') else { continue };
        if section.starts_with("credential") || CREDENTIAL_KEY.is_match(name) {
            continue;
        }
        let header = match section.split_once('.') {
            Some((section, subsection)) => format!("{section} \"{}\"", quoted(subsection)),
            None => section.to_owned(),
        };
        let _ = writeln!(text, "[{header}]\n\t{name} = \"{}\"", quoted(value));
    }
    without_logins_in_urls(&text)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn settings_keep_their_mirror_and_lose_their_credentials() {
        let files = [
            (
                ".npmrc",
                "registry=https://mirror/npm/\r\n//mirror/npm/:_authToken=DUMMY\r\n_auth = DUMMY\r\n; old=DUMMY\r\n//m/:_password=DUMMY\r\ninit-author-name=Me",
            ),
            (".yarnrc", "registry \"https://mirror\"\n\"//mirror/:_authToken\" \"DUMMY\""),
            (
                ".yarnrc.yml",
                "npmScopes:\n  a:\n    npmAuthToken: >\n      DUMMY\n    npmAuthIdent: DUMMY\n    npmRegistryServer: https://mirror # DUMMY",
            ),
            (
                "pip.conf",
                "[global]\nindex-url = https://me:DUM%40MY+AT+mirror/simple\nextra-index-url =\n  https://DUMMY+AT+other/simple",
            ),
            (".condarc", "channels:\n  - https://mirror/t/DUMMY/main"),
            (
                "env",
                "GOPROXY=https://me:DUMMY+AT+mirror,https://me:DUMMY+AT+other|direct\nGOAUTH=DUMMY",
            ),
            (
                "config.toml",
                "[registries]\na = { index = 'sparse+https://mirror/?t=DUMMY', token = 'DUMMY' }\n[env]\nAPI_KEY = '''\nDUMMY'''",
            ),
            ("uv.toml", "[[index]]\nurl = 'https://me:DUMMY+AT+mirror'\npassword = 'DUMMY'"),
            ("broken.toml", "token = 'DUMMY"),
            (
                "settings.xml",
                "<settings><!-- DUMMY --><servers>\n<id>DUMMY</id></servers><url>https://mirror</url><password>DUMMY</password></settings>",
            ),
            (
                "gradle.properties",
                "nexusPw=DUMMY\nsystemProp.http.proxyHost=proxy\nsystemProp.http.proxyPassword=DUMMY",
            ),
        ];
        let copies = files.map(|(name, text)| {
            let copy = without_credentials(Path::new(name), &text.replace("+AT+", "@"));
            format!("== {name}\n{}\n", copy.trim_end())
        });
        insta::assert_snapshot!(copies.concat(), @r#"
        == .npmrc
        registry=https://mirror/npm/
        init-author-name=Me
        == .yarnrc
        registry "https://mirror"
        == .yarnrc.yml
        npmScopes:
          a:
            npmRegistryServer: https://mirror
        == pip.conf
        [global]
        index-url = https://mirror/simple
        extra-index-url =
          https://other/simple
        == .condarc
        channels:
          - https://mirror/main
        == env
        GOPROXY=https://mirror,https://other|direct
        == config.toml
        [env]

        [registries.a]
        index = "sparse+https://mirror/"
        == uv.toml
        [[index]]
        url = "https://mirror"
        == broken.toml

        == settings.xml
        <settings><url>https://mirror</url></settings>
        == gradle.properties
        systemProp.http.proxyHost=proxy
        "#);
    }
}
