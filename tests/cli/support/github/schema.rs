//! Holds requests and replies against GitHub's published OpenAPI description.
//!
//! It is stricter than a JSON Schema validator in one way: a field or a query parameter that the
//! description does not name is a mistake, as that is what an invented or misspelt one looks like.

use std::sync::LazyLock;

use serde_json::Value;

use super::Exchange;

const UNKNOWN: &str = "is unknown";

static API: LazyLock<Value> = LazyLock::new(|| {
    let path = concat!(env!("CARGO_MANIFEST_DIR"), "/target/tools/share/api.github.com.json");
    let text = std::fs::read(path).expect("GitHub's schema is missing; run scripts/test");
    serde_json::from_slice(&text).unwrap()
});

/// Every way in which the REST exchanges depart from the description.
pub fn departures(log: &[Exchange]) -> Vec<String> {
    let rest = log.iter().filter(|exchange| exchange.request.path != "/graphql");
    let mut found: Vec<_> = rest.flat_map(check_exchange).collect();
    found.sort();
    found.dedup();
    found
}

fn check_exchange(Exchange { request, response }: &Exchange) -> Vec<String> {
    let Some(operation) = operation(&request.method, &request.path) else {
        return vec![format!("{request}: no such operation")];
    };
    let mut found = Vec::new();
    let parameters = list(&operation["parameters"]);
    for (name, _) in request.query.split('&').filter_map(|pair| pair.split_once('=')) {
        if !parameters.iter().any(|known| resolve(known)["name"] == name) {
            found.push(format!("{request}: no parameter {name}"));
        }
    }
    let body_of = |part| &resolve(part)["content"]["application/json"]["schema"];
    if !request.body.is_null() {
        let at = format!("{request} request");
        found.extend(check(body_of(&operation["requestBody"]), &request.body, &at));
    }
    if let Some(response) = response {
        let at = format!("{request} {}", response.status);
        match operation["responses"].get(response.status.to_string()) {
            Some(reply) => found.extend(check(body_of(reply), &response.body, &at)),
            // The description leaves many refusals out.
            None if response.status >= 300 => {}
            None => found.push(format!("{at}: no such status")),
        }
    }
    found
}

fn operation(method: &str, path: &str) -> Option<&'static Value> {
    let fits = |template: &str| {
        let mut pairs = template.split('/').zip(path.split('/'));
        template.split('/').count() == path.split('/').count()
            && pairs.all(|(wanted, given)| wanted == given || wanted.starts_with('{'))
    };
    let paths = API["paths"].as_object().unwrap().iter().filter(|(template, _)| fits(template));
    let (_, most_literal) = paths.min_by_key(|(template, _)| template.matches('{').count())?;
    most_literal.get(method.to_lowercase())
}

fn resolve(part: &'static Value) -> &'static Value {
    part["$ref"].as_str().map_or(part, |target| resolve(API.pointer(&target[1..]).unwrap()))
}

fn list(value: &Value) -> &[Value] {
    value.as_array().map_or(&[], Vec::as_slice)
}

fn check(schema: &'static Value, value: &Value, at: &str) -> Vec<String> {
    let schema = resolve(schema);
    if value.is_null() && schema["nullable"] == true {
        return Vec::new();
    }
    let parts: Vec<_> = list(&schema["allOf"]).iter().map(|part| check(part, value, at)).collect();
    let mut found = parts.concat();
    // A field need only be known to one of the parts.
    found.retain(|one| !one.ends_with(UNKNOWN) || parts.iter().all(|part| part.contains(one)));
    let choices = list(&schema["oneOf"]).iter().chain(list(&schema["anyOf"]));
    let nearest = choices.map(|choice| check(choice, value, at)).min_by_key(Vec::len);
    found.extend(nearest.unwrap_or_default());
    let has_type = match schema["type"].as_str() {
        Some("object") => value.is_object(),
        Some("array") => value.is_array(),
        Some("string") => value.is_string(),
        Some("integer") => value.is_i64(),
        Some("number") => value.is_number(),
        Some("boolean") => value.is_boolean(),
        _ => true,
    };
    if !has_type || schema["enum"].as_array().is_some_and(|allowed| !allowed.contains(value)) {
        found.push(format!("{at}: {value} is not allowed"));
    }
    for entry in list(value) {
        found.extend(check(&schema["items"], entry, &format!("{at}[]")));
    }
    let Some(fields) = value.as_object() else { return found };
    let required = list(&schema["required"]).iter().filter_map(Value::as_str);
    let missing = required.filter(|name| !fields.contains_key(*name));
    found.extend(missing.map(|name| format!("{at}.{name} is missing")));
    let Some(known) = schema["properties"].as_object() else { return found };
    for (name, field) in fields {
        match known.get(name) {
            Some(schema) => found.extend(check(schema, field, &format!("{at}.{name}"))),
            None if list(&schema["required"]).contains(&name.as_str().into()) => {}
            None => found.push(format!("{at}.{name} {UNKNOWN}")),
        }
    }
    found
}
