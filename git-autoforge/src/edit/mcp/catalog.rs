//! The names, descriptions and schemas of the tools.

use rmcp::model::{JsonObject, Tool, ToolAnnotations};
use serde_json::{Value, json};

use crate::edit::Format;

/// The schemas keep to what every model provider accepts: no `oneOf`, references or type lists.
pub fn catalog(format: Format) -> Vec<Tool> {
    let string = |description: &str| json!({ "type": "string", "description": description });
    let path = string("The file, relative to the project");
    let anchors = "The header and the rows' numbers are the anchors for edit; `LINE:` is not part of the text.";
    let edit = if format == Format::Replace {
        let mut properties = json!({
            "old_string": string("The text to replace"),
            "new_string": string("The text to put in its place"),
            "replace_all": { "type": "boolean", "description": "Replace every match" },
        });
        let item = object(properties.clone(), &["old_string", "new_string"]);
        properties["path"] = path.clone();
        properties["edits"] = json!({ "type": "array", "description": "Several edits, instead of one", "items": item });
        object(properties, &["path"])
    } else {
        object(json!({ "input": string("The whole payload") }), &["input"])
    };
    let tool = |name: &'static str, description: String, schema: JsonObject, only_reads: bool| {
        let annotations = ToolAnnotations::new().read_only(only_reads).open_world(false);
        Tool::new(name, description, schema).with_annotations(annotations)
    };
    let lines =
        string("Only these lines, as FIRST-LAST, such as 10-40; long rows are then not cut");
    let pattern = string("A regular expression in Rust's syntax, matched against each line");
    let paths = json!({ "type": "array", "items": string("A file or directory to search") });
    vec![
        tool(
            "read",
            format!(
                "Shows a text file as a `[PATH#TAG]` header and up to 2,000 `LINE:TEXT` rows. {anchors}"
            ),
            object(json!({ "path": path, "lines": lines }), &["path"]),
            true,
        ),
        tool(
            "grep",
            format!(
                "Searches the files that are neither ignored nor binary, and shows up to 200 \
                 matching `LINE:TEXT` rows under `[PATH#TAG]` headers. {anchors}"
            ),
            object(json!({ "pattern": pattern, "paths": paths }), &["pattern"]),
            true,
        ),
        tool(
            "write",
            "Creates or overwrites a file with exactly this content, making folders as needed, \
             and shows its new header. To change part of a file, use edit."
                .into(),
            object(
                json!({ "path": path, "content": string("The whole file") }),
                &["path", "content"],
            ),
            false,
        ),
        tool("edit", format.description().into(), edit, false),
    ]
}

fn object(properties: Value, required: &[&str]) -> JsonObject {
    JsonObject::from_iter([
        ("type".into(), "object".into()),
        ("properties".into(), properties),
        ("required".into(), required.into()),
        ("additionalProperties".into(), false.into()),
    ])
}
