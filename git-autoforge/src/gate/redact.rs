//! Removes credentials from text before it is shown, stored or given to an agent.

use std::borrow::Cow;
use std::cmp::Reverse;
use std::path::Path;
use std::sync::Arc;

use serde_json::Value;

use super::Gate;
use super::secrets::Scanner;
use crate::process::Environment;

/// A shorter value is as likely to be a word of the text as a credential.
const SHORTEST_WITHHELD_VALUE: usize = 16;

pub struct Redactor {
    scanner: Arc<Scanner>,
    /// Credentials that are known by value whatever their shape, each with its replacement.
    values: Vec<(String, &'static str)>,
}

impl Redactor {
    /// Knows credentials by their shape only, which is right for records that are read back: a
    /// variable such as `AUTH_HOST` may hold a name that the record needs.
    pub fn new(gate: &Gate) -> Self {
        Self { scanner: Arc::clone(&gate.scanner), values: Vec::new() }
    }

    /// For what a program printed. Also knows the values of our own secret variables, such as
    /// the key to a company's gateway. `validation_env` names those that validation was given.
    pub fn for_output(gate: &Gate, validation_env: &[String]) -> Self {
        let passed = Environment::scrubbed(validation_env).credentials().into_iter();
        let passed = passed.map(|value| (value, "[redacted validation.env]"));
        let withheld = withheld_values().map(|value| (value, "[redacted variable]"));
        let mut values: Vec<_> = passed.chain(withheld).collect();
        // One value may contain another.
        values.sort_by_key(|(value, _)| Reverse(value.len()));
        Self { values, ..Self::new(gate) }
    }

    /// The text with `[redacted RULE]` for each credential, exempted or not. Idempotent.
    pub fn redact<'t>(&self, text: &'t str) -> Cow<'t, str> {
        // Values first: a rule may match only a part of one, and the rest would stay.
        let mut text = Cow::from(text);
        for (value, replacement) in &self.values {
            if text.contains(value) {
                text = text.replace(value, replacement).into();
            }
        }
        match text {
            Cow::Borrowed(text) => self.scanner.redact(text),
            Cow::Owned(text) => self.scanner.redact(&text).into_owned().into(),
        }
    }

    /// Redacts every string in a value, including the names of its fields.
    pub fn redact_json(&self, value: &mut Value) {
        match value {
            Value::String(text) => *text = self.redact(text).into_owned(),
            Value::Array(items) => items.iter_mut().for_each(|item| self.redact_json(item)),
            Value::Object(fields) => {
                for (name, mut field) in std::mem::take(fields) {
                    self.redact_json(&mut field);
                    fields.insert(self.redact(&name).into_owned(), field);
                }
            }
            _ => {}
        }
    }
}

impl Gate {
    /// Short for [`Redactor::new`] and [`Redactor::redact`].
    pub fn redact<'t>(&self, text: &'t str) -> Cow<'t, str> {
        Redactor::new(self).redact(text)
    }
}

fn withheld_values() -> impl Iterator<Item = String> {
    let harmless = Environment::scrubbed(&[]);
    let withheld = std::env::vars_os().filter(move |(name, value)| {
        harmless.get(name) != Some(value) && !name.to_string_lossy().starts_with("GIT_")
    });
    let values = withheld.filter_map(|(_, value)| value.into_string().ok());
    values.filter(|value| value.len() >= SHORTEST_WITHHELD_VALUE && !Path::new(value).exists())
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::*;
    use crate::config;

    fn redactor(values: &[&str]) -> Redactor {
        let settings = config::Gate { rules: vec!["corp-[0-9]{6}".into()], ..Default::default() };
        let values = values.iter().map(|&value| (value.into(), "[value]")).collect();
        Redactor { values, ..Redactor::new(&Gate::new(&settings).unwrap()) }
    }

    #[test]
    fn a_known_value_goes_whole_although_a_rule_matches_a_part() {
        assert_eq!(redactor(&["corp-481516:rest"]).redact("is corp-481516:rest."), "is [value].");
    }

    #[test]
    fn field_names_are_redacted_too() {
        let mut value = json!({"corp-481516": [{"a": "corp-234200"}, 1]});
        redactor(&[]).redact_json(&mut value);
        let text = value.to_string();
        assert!(!text.contains("corp-") && text.matches("[redacted ").count() == 2, "{text}");
    }
}
