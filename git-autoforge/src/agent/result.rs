//! The result block that ends an agent's output.

use std::fmt::Display;

use serde_json::{Map, Value};

use crate::model::text::clip;

pub const OPENING: &str = "<<<CONTROL_RESULT>>>";
pub const CLOSING: &str = "<<<END_CONTROL_RESULT>>>";

pub type Object = Map<String, Value>;

/// Markdown that an agent may put around a marker.
const EMPHASIS: [char; 3] = ['*', '_', '`'];

/// The object in the one block of a final message. A marker counts only at the edge of a line,
/// which no string inside the JSON can reach.
pub fn extract(message: &str) -> Result<Object, String> {
    let mut blocks: Vec<(String, bool)> = Vec::new();
    for line in message.lines().map(str::trim) {
        let opened = after_opening(line).inspect(|_| blocks.push((String::new(), false)));
        let rest = opened.unwrap_or(line);
        if let Some((json, is_closed @ false)) = blocks.last_mut() {
            let closed = rest.trim_end_matches(EMPHASIS).strip_suffix(CLOSING);
            *is_closed = closed.is_some();
            if !is_fence(rest) {
                json.extend([closed.map_or(rest, |it| it.trim_end_matches(EMPHASIS)), "\n"]);
            }
        }
    }
    let count = blocks.len();
    let mut results = blocks.into_iter().map(|(json, is_closed)| match is_closed {
        true => parse(&json),
        false => Err(format!("the result block is never closed with {CLOSING}")),
    });
    match results.next() {
        None => Err(format!(
            "there is no result block; the output must end with one, from {OPENING} to {CLOSING}"
        )),
        Some(first) if results.all(|other| other == first) => first,
        Some(_) => {
            Err(format!("there are {count} result blocks that differ; there must be exactly one"))
        }
    }
}

fn after_opening(line: &str) -> Option<&str> {
    let rest = line.trim_start_matches(EMPHASIS).strip_prefix(OPENING)?;
    if line.starts_with(OPENING) {
        return Some(rest);
    }
    // With other words after it, an emphasised marker is only the start of a sentence.
    let rest = rest.trim_start_matches(EMPHASIS).trim_start();
    (rest.is_empty() || rest.starts_with('{')).then_some(rest)
}

fn is_fence(line: &str) -> bool {
    ["```", "~~~"].iter().any(|fence| line.trim_start().starts_with(fence))
}

/// A person's result file: a block or bare JSON, either of which may be in a code fence.
pub fn from_file(text: &str) -> Result<Object, String> {
    // Fences become empty lines, so that an error has the file's own line number.
    let lines: Vec<_> = text.lines().map(|line| if is_fence(line) { "" } else { line }).collect();
    let json = lines.join("\n");
    let is_json = json.trim_start().starts_with(['{', '[']) || !text.contains(OPENING);
    if is_json { parse(&json) } else { extract(text) }
}

/// A count, also where it is written as `"3"` or `3.0`.
fn as_count(value: &Value) -> Option<u64> {
    let text = value.as_str().map_or_else(|| value.to_string(), |text| text.trim().to_owned());
    text.strip_suffix(".0").unwrap_or(&text).parse().ok()
}

/// Whether `found` can only mean `expected`.
fn means(found: &Value, expected: &Value) -> bool {
    match expected {
        _ if found == expected => true,
        Value::Number(count) => as_count(found).is_some_and(|found| Some(found) == count.as_u64()),
        Value::String(text) => found.as_str().is_some_and(|found| found.trim() == text),
        _ => false,
    }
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
        self.typed(name, "a whole number, 0 or more", as_count)
    }

    pub fn flag(&mut self, name: &str) -> Option<bool> {
        self.typed(name, "true or false", |value| {
            value.as_bool().or_else(|| value.as_str()?.trim().parse().ok())
        })
    }

    pub fn texts(&mut self, name: &str) -> Option<Vec<String>> {
        self.typed(name, "a list of strings", |value| {
            value.as_array()?.iter().map(|it| it.as_str().map(String::from)).collect()
        })
    }

    pub fn one_of(&mut self, name: &str, choices: &[&str]) -> Option<String> {
        let wanted = format!("one of {}", choices.join(", "));
        self.typed(name, &wanted, |value| {
            let text = value.as_str()?.trim();
            choices.iter().find(|choice| choice.eq_ignore_ascii_case(text)).map(|&it| it.into())
        })
    }

    /// A field that only repeats what the agent was told, to show that it answers this request.
    pub fn echo(&mut self, name: &str, expected: impl Into<Value>) {
        let expected = expected.into();
        match self.object.get(name) {
            Some(found) if means(found, &expected) => {}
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
    fn emphasis_around_the_markers_is_ignored() {
        for mark in ["*", "**", "__", "`", "**`"] {
            let [open, close] = [OPENING, CLOSING].map(|marker| format!("{mark}{marker}{mark}"));
            for gap in ["\n", " "] {
                let message =
                    format!("{open} comes next.\n{open}{gap}{{\"a\": \"*_\"}}{gap}{close}");
                assert_eq!(extract(&message).expect(&message)["a"], "*_");
            }
        }
    }

    #[test]
    fn a_repeated_block_counts_once_unless_it_differs() {
        let blocks = |second| format!("{OPENING}{{\"a\":1,\"b\":2}}{CLOSING}\n{OPENING}{second}");
        assert!(extract(&blocks(format!("{{\"b\": 2, \"a\": 1}}{CLOSING}"))).is_ok());
        for second in [format!("{{\"a\":1}}{CLOSING}"), "{\"a\":1,\"b\":2}".into()] {
            assert!(extract(&blocks(second)).unwrap_err().contains("2 result blocks"));
        }
    }

    #[test]
    fn a_file_may_be_in_a_fence() {
        for text in ["```json\n{\"a\": \"```\"}\n```\n", "\n~~~\n{\n\"a\": \"```\"\n}\n~~~"] {
            assert_eq!(from_file(text).unwrap()["a"], "```");
        }
        assert!(from_file("```\n{\n\"a\": 1,\n}\n```").unwrap_err().contains("line 4"));
        assert!(from_file("// note\n{}").unwrap_err().contains("not valid JSON"));
    }

    #[test]
    fn a_value_is_accepted_where_it_has_only_one_meaning() {
        let json =
            r#"{"n": " 3", "f": 3.0, "t": "false", "s": "Success ", "half": 2.5, "w": "three"}"#;
        let (object, mut problems) = (parse(json).unwrap(), Vec::new());
        let mut fields = Fields::of(&object, &mut problems);
        fields.echo("n", 3);
        fields.echo("s", "Success");
        assert_eq!(fields.flag("t"), Some(false));
        assert_eq!(fields.one_of("s", &["success"]).unwrap(), "success");
        assert_eq!(
            ["n", "f", "half", "w"].map(|it| fields.count(it)),
            [Some(3), Some(3), None, None]
        );
        assert_eq!(problems.len(), 2, "{problems:?}");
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
