//! Merges the defaults, the file and git config. Each value is checked where it is read, so that a
//! mistake can name its line or its key.

use std::collections::BTreeMap;
use std::time::Duration;

use serde_json::{Value, json};
use toml::de::{DeTable, DeValue};

use super::FILE_NAME;
use super::keys::{KEYS, Key, REVIEW_AUTHORS, ValueKind};
use crate::model::{Error, Result};

/// The keys that one source sets, with their values spelled as git config would.
type Layer = BTreeMap<&'static str, Vec<String>>;

/// Every setting, in the shape that [`super::Config`] is deserialized from.
pub(super) fn merged(file: &str, overrides: &[(String, String)]) -> Result<Value> {
    let mut given = from_file(file)?;
    given.extend(from_git_config(overrides)?);
    let mut document = json!({});
    for key in KEYS {
        let value = match given.get(key.name) {
            Some(values) => typed(key.kind, values),
            None if key.name == REVIEW_AUTHORS => Value::Null,
            None => typed(key.kind, key.default),
        };
        let (section, name) = key.name.split_once('.').unwrap_or_default();
        match key.kind {
            _ if value.is_null() => {}
            ValueKind::Cap(resource) => document[section][resource.unit()] = value,
            _ => document[section][name] = value,
        }
    }
    if document["reviewer"]["sandbox"].is_null() {
        document["reviewer"]["sandbox"] = document["agent"]["sandbox"].clone();
    }
    document["reviewing-agent"] = document["agent"].clone();
    let of_reviewer = given.keys().filter_map(|name| name.strip_prefix("reviewer."));
    for name in of_reviewer.filter(|name| !["name", "command"].contains(name)) {
        document["reviewing-agent"][name] = document["reviewer"][name].clone();
    }
    Ok(document)
}

/// A list has all of its values, and any other key the last one. Blank text counts as unset.
fn typed(kind: ValueKind, values: &[impl AsRef<str>]) -> Value {
    let mut values = values.iter().map(AsRef::as_ref);
    let is_set = |text: &&str| !text.trim().is_empty();
    if kind == ValueKind::List {
        return values.filter(is_set).collect();
    }
    values.next_back().and_then(|text| parse(kind, text)).unwrap_or_default()
}

/// `None` if the text is no value of this kind.
fn parse(kind: ValueKind, text: &str) -> Option<Value> {
    // This is longer than anyone waits, and short enough to add to a clock without overflow.
    const LONGEST: Duration = Duration::from_secs(10 * 365 * 86_400);
    let duration = || humantime::parse_duration(text).ok().map(|it| it.min(LONGEST));
    Some(match kind {
        ValueKind::Text | ValueKind::List if text.contains('\0') => return None,
        ValueKind::Text if text.trim().is_empty() => Value::Null,
        ValueKind::Text | ValueKind::List => json!(text),
        ValueKind::Flag => match text.to_ascii_lowercase().as_str() {
            "true" | "yes" | "on" | "1" => json!(true),
            "false" | "no" | "off" | "0" | "" => json!(false),
            _ => return None,
        },
        ValueKind::Count { least } => json!(text.parse::<u32>().ok().filter(|it| *it >= least)?),
        ValueKind::Duration => json!(duration().filter(|it| !it.is_zero())?),
        ValueKind::DurationOrZero => json!(duration()?),
        ValueKind::Cap(resource) => json!(resource.parse(text).ok()?),
        ValueKind::OneOf(choices) => json!(choices.iter().find(|it| **it == text)?),
    })
}

fn from_file(file: &str) -> Result<Layer> {
    let place = |offset: usize| {
        let line = file.bytes().take(offset).filter(|&b| b == b'\n').count() + 1;
        format!("{FILE_NAME} line {line}")
    };
    let document = DeTable::parse(file).map_err(|cause| {
        let place = place(cause.span().map_or(0, |span| span.start));
        Error::usage(format!("{place}: {}", cause.message()))
            .with_next("fix that line; the file is TOML, with text in straight quotes")
    })?;
    let mut found = Layer::new();
    for (section, content) in document.get_ref() {
        let entries = match content.get_ref() {
            DeValue::Table(table) => table,
            _ => return Err(unknown_key(&place(section.span().start), section.get_ref())),
        };
        for (name, value) in entries {
            let place = place(name.span().start);
            let name = format!("{}.{}", section.get_ref(), name.get_ref());
            let key = find(&name).ok_or_else(|| unknown_key(&place, &name))?;
            if key.git_config_only {
                return Err(Error::usage(format!(
                    "{place}: {name} is each user's own choice, so a repository cannot set it"
                ))
                .with_next(format!("remove it, and run `git config autoforge.{name} VALUE`")));
            }
            let values = spelled(key, value.get_ref()).ok_or_else(|| wrong_value(&place, key))?;
            found.insert(key.name, values);
        }
    }
    Ok(found)
}

fn spelled(key: &Key, value: &DeValue<'_>) -> Option<Vec<String>> {
    let values = match (key.kind, value) {
        (ValueKind::List, DeValue::Array(items)) => items
            .iter()
            .map(|item| item.get_ref().as_str().map(String::from))
            .collect::<Option<_>>()?,
        (_, DeValue::String(text)) => vec![text.to_string()],
        (ValueKind::Flag, DeValue::Boolean(flag)) => vec![flag.to_string()],
        (ValueKind::Count { .. } | ValueKind::DurationOrZero, DeValue::Integer(number)) => {
            vec![u32::from_str_radix(number.as_str(), number.radix()).ok()?.to_string()]
        }
        (ValueKind::Cap(_), DeValue::Integer(number)) if number.radix() == 10 => {
            vec![number.as_str().into()]
        }
        (ValueKind::Cap(_), DeValue::Float(number)) => vec![number.as_str().into()],
        _ => return None,
    };
    values.iter().all(|value| parse(key.kind, value).is_some()).then_some(values)
}

fn from_git_config(entries: &[(String, String)]) -> Result<Layer> {
    let mut found = Layer::new();
    for (full_name, value) in entries {
        let place = format!("git config {full_name}");
        let name = full_name.strip_prefix("autoforge.").unwrap_or(full_name);
        let key = find(name).ok_or_else(|| unknown_key(&place, name))?;
        if parse(key.kind, value).is_none() {
            return Err(wrong_value(&place, key));
        }
        found.entry(key.name).or_default().push(value.clone());
    }
    Ok(found)
}

fn find(name: &str) -> Option<&'static Key> {
    KEYS.iter().find(|key| key.name == name)
}

fn unknown_key(place: &str, name: &str) -> Error {
    let distance = |key: &&Key| {
        let last_part = key.name.rsplit('.').next().unwrap_or_default();
        strsim::levenshtein(name, key.name).min(strsim::levenshtein(name, last_part))
    };
    let nearest = KEYS.iter().min_by_key(distance).map_or("", |key| key.name);
    Error::usage(format!("{place}: unknown key {name}; the nearest known key is {nearest}"))
        .with_next("correct or remove it")
}

fn wrong_value(place: &str, key: &Key) -> Error {
    let wanted = match key.kind {
        ValueKind::Text => "text in quotes".into(),
        ValueKind::List => r#"a list of text, such as ["one", "two"]"#.into(),
        ValueKind::Flag => "true or false".into(),
        ValueKind::Count { least } => format!("a whole number, {least} or more"),
        ValueKind::Duration => r#"a length of time with its unit, such as "90s" or "30m""#.into(),
        ValueKind::DurationOrZero => {
            r#"0, or a length of time with its unit, such as "30m""#.into()
        }
        ValueKind::Cap(resource) => resource.expected().into(),
        ValueKind::OneOf(choices) => format!("one of {}", choices.join(", ")),
    };
    Error::usage(format!("{place}: {} must be {wanted}", key.name))
        .with_next("correct or remove it")
}

#[cfg(test)]
mod tests {
    use crate::config::Config;

    fn error_text(file: &str) -> String {
        Config::from_parts(file, &[]).unwrap_err().message
    }

    #[test]
    fn git_config_overrides_the_file_key_by_key() {
        let file = "[validation]\ncommands = ['a']\nsetup = 'npm ci'\n[replan]\nlimit = 5\n";
        let overrides =
            ["b", "c"].map(|value| ("autoforge.validation.commands".into(), value.into()));
        let config = Config::from_parts(file, &overrides).unwrap();
        assert_eq!(config.validation.commands, ["b", "c"]);
        assert_eq!(config.validation.setup, ["npm ci"]);
        assert_eq!((config.replan.limit, config.replan.corrections), (5, 2));
    }

    #[test]
    fn each_reviewer_key_overrides_the_agents_by_itself() {
        let agent_with = |entries: &[(&str, &str)]| {
            let entries =
                entries.iter().map(|(key, value)| (format!("autoforge.{key}"), value.to_string()));
            let config = Config::from_parts("", &entries.collect::<Vec<_>>()).unwrap();
            format!("{:?}", config.reviewing_agent)
        };
        for key in super::KEYS.iter().filter(|key| key.name.starts_with("reviewer.")) {
            let agents = key.name.replace("reviewer", "agent");
            let value = match key.kind {
                _ if matches!(&*agents, "agent.name" | "agent.command") => continue,
                super::ValueKind::OneOf(choices) => choices[1],
                _ => "7s",
            };
            let kept = [("agent.timeout", "1m"), ("agent.model", "own")];
            let with = |name| agent_with(&[&kept[..], &[(name, value)]].concat());
            assert_eq!(with(key.name), with(&agents));
        }
    }

    #[test]
    fn every_choice_and_every_empty_text_gives_a_config() {
        for key in super::KEYS {
            let values = match key.kind {
                super::ValueKind::OneOf(choices) => choices,
                super::ValueKind::Text | super::ValueKind::List => &[""],
                _ => continue,
            };
            for value in values {
                let entry = (format!("autoforge.{}", key.name), (*value).to_owned());
                assert_eq!(Config::from_parts("", &[entry]).err(), None, "{}", key.name);
            }
        }
    }

    #[test]
    fn mistakes_name_the_line_and_the_remedy() {
        assert_eq!(
            error_text("[validation]\n\ncomands = []"),
            ".autoforge.toml line 3: unknown key validation.comands; the nearest known key is validation.commands"
        );
        assert!(error_text("limit = 1").ends_with("the nearest known key is replan.limit"));
        assert!(
            error_text("[replan]\nlimit = -1")
                .contains("line 2: replan.limit must be a whole number")
        );
        assert!(error_text("[validation]\ntimeout = 30").contains("with its unit"));
        assert!(error_text("[agent]\ncommand = 'x'").contains("a repository cannot set it"));
        assert!(error_text("\n[replan").starts_with(".autoforge.toml line 2:"));
    }
}
