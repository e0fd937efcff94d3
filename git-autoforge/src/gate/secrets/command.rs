//! Passwords as the arguments of well-known commands.

use std::ops::Range;

use memchr::{memchr, memmem};

use self::Place::{Attached, First, Last, Pair, Piped, Value};
use super::{password, plausible, run_end, starts_word};

pub const RULE: &str = "command-password";
const LONGEST_COMMAND: usize = 1024;

/// Where a command takes a password.
enum Place {
    /// `-p PASSWORD` or `-p=PASSWORD`.
    Value(&'static [&'static str]),
    /// `-pPASSWORD` only.
    Attached(&'static str),
    /// The value of one of the options is a user, this separator, and the password.
    Pair(&'static [&'static str], u8),
    /// The first argument that is not an option.
    First,
    Last,
    /// The first argument, if it is piped to one of these.
    Piped(&'static [&'static str]),
}

pub struct Command {
    /// How the program's name starts: `mysql` also covers `mysqldump`.
    pub names: &'static [&'static str],
    /// How a word before the password starts, such as a subcommand.
    after: Option<&'static str>,
    place: Place,
}

const fn command(names: &'static [&'static str], place: Place) -> Command {
    Command { names, after: None, place }
}

impl Command {
    const fn after(self, word: &'static str) -> Self {
        Self { after: Some(word), ..self }
    }
}

/// Options with a name such as `--password` are found as assignments, after any command.
#[rustfmt::skip]
pub const COMMANDS: &[Command] = &[
    command(&["curl"], Pair(&["-u", "--user", "-U", "--proxy-user"], b':')),
    command(&["http ", "https "], Pair(&["-a", "--auth"], b':')),
    command(&["skopeo", "podman", "buildah"], Pair(&["--creds", "--src-creds", "--dest-creds"], b':')),
    command(&["lftp"], Pair(&["-u"], b',')),
    command(&["smbclient", "rpcclient"], Pair(&["-U", "--user"], b'%')),
    command(&["openssl"], Pair(&["-pass", "-passin", "-passout", "-password"], b':')),
    command(&["openssl"], Value(&["-k"])),
    command(&["mysql", "mariadb", "7z ", "7za ", "unrar"], Attached("-p")),
    command(&["mongo", "sshpass", "cqlsh", "cypher-shell"], Value(&["-p"])),
    command(&["mysqladmin"], Value(&["password"])),
    command(&["aws configure"], Value(&["aws_secret_access_key"])),
    command(&["npm config", "yarn config"], Last).after("//"),
    command(&["sshpass"], Attached("-p")),
    // docker, podman, helm registry, az, oc, cf and many more.
    command(&["login "], Value(&["-p"])),
    command(&["redis-cli", "valkey-cli"], Value(&["-a"])),
    command(&["sqlcmd", "bcp ", "osql", "mosquitto_", "ipmitool", "zip ", "unzip "], Value(&["-P"])),
    command(&["ldap"], Value(&["-w"])),
    command(&["keytool", "jarsigner"], Value(&["-storepass", "-keypass", "-srcstorepass", "-deststorepass"])),
    command(&["signtool"], Value(&["/p"])),
    command(&["security "], Value(&["-p", "-P"])).after("import"),
    command(&["htpasswd"], Last).after("-b"),
    command(&["rabbitmqctl"], Last).after("add_user"),
    command(&["rabbitmqctl"], Last).after("change_password"),
    command(&["net use"], Last).after("/user:"),
    command(&["ConvertTo-SecureString"], First),
    command(&["echo "], Piped(&["--password-stdin", "chpasswd", "sudo -S", "passwd --stdin", "--with-token"])),
];

pub fn at(index: usize, text: &[u8], anchor: Range<usize>) -> Option<(&'static str, Range<usize>)> {
    let Command { after, place, .. } = &COMMANDS[index];
    let text = &text[..text.len().min(anchor.start + LONGEST_COMMAND)];
    let name_end =
        run_end(text, anchor.end - 1, |b| b.is_ascii_alphanumeric() || b"._".contains(&b));
    if !starts_word(text, anchor.start) || text.get(name_end) != Some(&b' ') {
        return None;
    }
    let mut words = words(text, name_end);
    if let Some(after) = after {
        words.find(|word| text[word.clone()].starts_with(after.as_bytes()))?;
    }
    let is_real = |span: &Range<usize>| password::is_plausible(&text[span.clone()]);
    let mut positional = words.clone().filter(|word| text[word.start] != b'-');
    let span = match *place {
        Value(options) => values(text, words, options).find(is_real),
        Attached(option) => words
            .filter(|word| text[word.clone()].starts_with(option.as_bytes()))
            .map(|word| argument(text, word.start + option.len()))
            .find(is_real),
        Pair(options, separator) => values(text, words, options)
            .filter_map(|pair| secret_of_pair(text, pair, separator))
            .find(is_real),
        First => positional.next().map(|word| argument(text, word.start)).filter(is_real),
        Last => positional.last().map(|word| argument(text, word.start)).filter(is_real),
        Piped(readers) => {
            let value = argument(text, positional.next()?.start);
            let rest = &text[value.end..run_end(text, value.end, |b| b != b'\n')];
            let rest = &rest[memchr(b'|', rest)?..];
            let reader = readers.iter().find(|it| memmem::find(rest, it.as_bytes()).is_some())?;
            match *reader {
                "chpasswd" => secret_of_pair(text, value, b':').filter(is_real),
                _ => Some(value).filter(is_real),
            }
        }
    };
    Some((RULE, span?))
}

/// The words up to the end of the command, which may be continued over several lines.
fn words(text: &[u8], mut at: usize) -> impl Iterator<Item = Range<usize>> + Clone {
    std::iter::from_fn(move || {
        loop {
            at += match text[at..] {
                [b' ' | b'\t', ..] => 1,
                [b'\\' | b'^' | b'`', b'\n', ..] => 2,
                [b'\\' | b'^' | b'`', b'\r', b'\n', ..] => 3,
                [] | [b'\r' | b'\n' | b'|' | b'&' | b';' | b'#' | b'>' | b'<', ..] => return None,
                _ => break,
            };
        }
        let start = at;
        at = run_end(text, start + 1, |b| !b.is_ascii_whitespace());
        Some(start..at)
    })
}

/// The values of these options.
fn values(
    text: &[u8],
    words: impl Iterator<Item = Range<usize>> + Clone,
    options: &[&str],
) -> impl Iterator<Item = Range<usize>> {
    let mut words = words.peekable();
    let starts = std::iter::from_fn(move || {
        let word = words.next()?;
        Some(options.iter().find_map(|option| {
            match text[word.clone()].strip_prefix(option.as_bytes()) {
                Some([]) => words.peek().map(|next| next.start),
                Some([b'=', ..]) => Some(word.start + option.len() + 1),
                // curl's short options can be joined, as in `-sSu`.
                None if *option == "-u" && is_group_ending_in_u(&text[word.clone()]) => {
                    words.peek().map(|next| next.start)
                }
                Some([_, ..]) if *option == "-u" => Some(word.start + option.len()),
                _ => None,
            }
        }))
    });
    starts.flatten().map(|start| argument(text, start))
}

fn is_group_ending_in_u(word: &[u8]) -> bool {
    matches!(word, [b'-', flags @ .., b'u'] if flags.iter().all(u8::is_ascii_alphabetic))
}

/// The argument that starts here, without its quotes.
pub fn argument(text: &[u8], start: usize) -> Range<usize> {
    let quoted = |start, quote| start..run_end(text, start, |b| b != quote && b != b'\n');
    match text[start..] {
        [quote @ (b'"' | b'\''), ..] => quoted(start + 1, quote),
        // The command is itself inside a string.
        [b'\\', b'"', ..] => quoted(start + 2, b'\\'),
        _ => {
            start..run_end(text, start, |b| b.is_ascii_graphic() && !b"\"'`;|&<>()\\".contains(&b))
        }
    }
}

/// The password, or the user if the service takes a key in its place.
fn secret_of_pair(text: &[u8], pair: Range<usize>, separator: u8) -> Option<Range<usize>> {
    let split = pair.start + memchr(separator, &text[pair.clone()])?;
    let (user, password) = (pair.start..split, split + 1..pair.end);
    match &text[user.clone()] {
        b"env" | b"file" | b"fd" => None,
        key if password.len() <= 1 && key.len() >= 20 && plausible::is_random(key) => Some(user),
        _ if password.is_empty() => Some(argument(text, password.start)),
        _ => Some(password),
    }
}
