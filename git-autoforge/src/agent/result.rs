//! The result block that ends an agent's output.

use std::fmt::Display;

use serde_json::{Map, Value};

use crate::model::text::clip;

pub const OPENING: &str = "<<<CONTROL_RESULT>>>";
pub const CLOSING: &str = "<<<END_CONTROL_RESULT>>>";

pub type Object = Map<String, Value>;

/// The object in the one block of a final message. A marker counts only at the edge of a line,
/// which no string inside the JSON can reach.
pub fn extract(message: &str) -> Result<Object, String> {
    let mut blocks: Vec<(String, bool)> = Vec::new();
    for line in message.lines().map(str::trim) {
        let rest = line
            .strip_prefix(OPENING)
            .inspect(|_| blocks.push((String::new(), false)))
            .unwrap_or(line);
        if let Some((json, closed @ false)) = blocks.last_mut() {
            *closed = rest.ends_with(CLOSING);
            if !rest.starts_with("```") {
                json.extend([rest.strip_suffix(CLOSING).unwrap_or(rest), "\n"]);
            }
        }
    }
    match &blocks[..] {
        [(json, true)] => parse(json),
        [] => Err(format!(
            "there is no result block; the output must end with one, from {OPENING} to {CLOSING}"
        )),
        [_] => Err(format!("the result block is never closed with {CLOSING}")),
        several => {
            Err(format!("there are {} result blocks; there must be exactly one", several.len()))
        }
    }
}

/// A person's result file: a block, or bare JSON.
pub fn from_file(text: &str) -> Result<Object, String> {
    if text.trim_start().starts_with(['{', '[']) { parse(text) } else { extract(text) }
}

fn parse(json: &str) -> Result<Object, String> {
    match serde_json::from_str(json) {
        Ok(Value::Object(object)) => Ok(object),
        Ok(_) => Err("the result must be a JSON object".into()),
        Err(cause) => Err(format!("the result is not valid JSON: {cause}")),
    }
}

/// Reads an object's fields, noting each problem instead of stopping at the first.
pub struct Fields<'a> {
    object: &'a Object,
    /// Where the object is within the result, such as `ledger[2].`.
    path: String,
    problems: &'a mut Vec<String>,
}

impl<'a> Fields<'a> {
    pub fn of(object: &'a Object, problems: &'a mut Vec<String>) -> Self {
        Self { object, path: String::new(), problems }
    }

    pub fn has(&self, name: &str) -> bool {
        self.object.get(name).is_some_and(|value| !value.is_null())
    }

    pub fn report(&mut self, name: &str, problem: impl Display) {
        self.problems.push(format!("the result's {}{name} {problem}", self.path));
    }

    fn typed<T>(
        &mut self,
        name: &str,
        wanted: &str,
        read: impl FnOnce(&'a Value) -> Option<T>,
    ) -> Option<T> {
        let value = self.object.get(name);
        let typed = value.and_then(read);
        if typed.is_none() {
            self.report(
                name,
                format!("{}must be {wanted}", if value.is_none() { "is missing; it " } else { "" }),
            );
        }
        typed
    }

    pub fn text(&mut self, name: &str) -> Option<String> {
        self.typed(name, "a string", |value| value.as_str().map(String::from))
    }

    /// Text that has to say something.
    pub fn words(&mut self, name: &str) -> Option<String> {
        self.typed(name, "a string that is not empty", |value| {
            value.as_str().filter(|it| !it.trim().is_empty()).map(String::from)
        })
    }

    pub fn count(&mut self, name: &str) -> Option<u64> {
        self.typed(name, "a whole number, 0 or more", Value::as_u64)
    }

    pub fn flag(&mut self, name: &str) -> Option<bool> {
        self.typed(name, "true or false", Value::as_bool)
    }

    pub fn texts(&mut self, name: &str) -> Option<Vec<String>> {
        self.typed(name, "a list of strings", |value| {
            value.as_array()?.iter().map(|it| it.as_str().map(String::from)).collect()
        })
    }

    pub fn one_of(&mut self, name: &str, choices: &[&str]) -> Option<String> {
        let wanted = format!("one of {}", choices.join(", "));
        self.typed(name, &wanted, |value| {
            value.as_str().filter(|it| choices.contains(it)).map(String::from)
        })
    }

    /// A field that only repeats what the agent was told, to show that it answers this request.
    pub fn echo(&mut self, name: &str, expected: impl Into<Value>) {
        let expected = expected.into();
        match self.object.get(name) {
            Some(found) if *found == expected => {}
            Some(found) => self
                .report(name, format!("must be {expected}, not {}", clip(&found.to_string(), 200))),
            None => self.report(name, format!("is missing; it must be {expected}")),
        }
    }

    pub fn within<T>(
        &mut self,
        name: &str,
        read: impl FnOnce(&mut Fields<'_>) -> Option<T>,
    ) -> Option<T> {
        let object = self.typed(name, "an object", Value::as_object)?;
        read(&mut Fields { object, path: format!("{}{name}.", self.path), problems: self.problems })
    }

    /// `None` unless every row could be read.
    pub fn rows<T>(
        &mut self,
        name: &str,
        mut read: impl FnMut(&mut Fields<'_>) -> Option<T>,
    ) -> Option<Vec<T>> {
        let objects: Vec<_> = self.typed(name, "a list of objects", |value| {
            value.as_array()?.iter().map(Value::as_object).collect()
        })?;
        let mut rows = Vec::new();
        for (index, object) in objects.into_iter().enumerate() {
            rows.push(read(&mut Fields {
                object,
                path: format!("{}{name}[{index}].", self.path),
                problems: self.problems,
            }));
        }
        rows.into_iter().collect()
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_marker_inside_a_string_or_a_sentence_is_text() {
        let message = format!(
            "I end with {OPENING} as asked.\n{OPENING}\r\n{{\"a\": \"{CLOSING}{OPENING}\"}}\n{CLOSING}\n"
        );
        assert_eq!(extract(&message).unwrap()["a"], format!("{CLOSING}{OPENING}"));
    }

    #[test]
    fn a_block_may_be_on_one_line_or_in_a_fence() {
        assert!(extract(&format!("{OPENING}{{}}{CLOSING}")).is_ok());
        assert!(extract(&format!("```\n{OPENING}\n```json\n{{}}\n```\n{CLOSING}\n```")).is_ok());
    }

    #[test]
    fn every_wrong_field_is_reported() {
        let object = parse(r#"{"a": 1, "rows": [{"n": 1}, {"n": -1}]}"#).unwrap();
        let mut problems = Vec::new();
        let mut fields = Fields::of(&object, &mut problems);
        fields.echo("a", 2);
        fields.text("b");
        assert_eq!(fields.rows("rows", |row| row.count("n")), None);
        assert_eq!(
            problems,
            [
                "the result's a must be 2, not 1",
                "the result's b is missing; it must be a string",
                "the result's rows[1].n must be a whole number, 0 or more"
            ]
        );
    }
}
