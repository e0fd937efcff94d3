//! As much of GraphQL's syntax as a query needs.

use std::collections::HashMap;

use serde_json::{Map, Value};

#[derive(Clone, Debug)]
pub struct Field {
    /// Its alias, or else its name.
    pub key: String,
    pub name: String,
    /// With variables filled in, and enum values as strings.
    pub arguments: Value,
    /// The type that it applies to, if it came from a fragment.
    pub on: Option<String>,
    pub fields: Vec<Field>,
}

/// The operation's fields, with every fragment spread.
pub fn parse(query: &str, variables: &Value) -> Vec<Field> {
    let token = regex::Regex::new(r#""(?:[^"\\]|\\.)*"|\.\.\.|\$?[A-Za-z0-9_]+|[^\s,]"#).unwrap();
    let tokens: Vec<&str> = token.find_iter(query).map(|found| found.as_str()).collect();
    let starts = (0..tokens.len()).filter(|&at| tokens[at] == "fragment");
    let fragments = starts.map(|at| (tokens[at + 1], &tokens[at + 2..])).collect();
    let operation = tokens.iter().position(|token| *token == "{").unwrap();
    Parser { rest: &tokens[operation..], fragments: &fragments, variables }.selection()
}

#[derive(Clone, Copy)]
struct Parser<'a> {
    rest: &'a [&'a str],
    fragments: &'a HashMap<&'a str, &'a [&'a str]>,
    variables: &'a Value,
}

impl<'a> Parser<'a> {
    fn next(&mut self) -> &'a str {
        self.rest.split_off_first().expect("the query ends early")
    }

    fn eat(&mut self, token: &str) -> bool {
        self.rest.first() == Some(&token) && !self.next().is_empty()
    }

    /// Empty where no `{` follows.
    fn selection(&mut self) -> Vec<Field> {
        let mut fields = Vec::new();
        let open = self.eat("{");
        while open && !self.eat("}") {
            if !self.eat("...") {
                fields.push(self.field());
            } else if self.rest[0] == "on" {
                fields.extend(self.fragment());
            } else {
                let rest = self.fragments[self.next()];
                fields.extend(Self { rest, ..*self }.fragment());
            }
        }
        fields
    }

    fn fragment(&mut self) -> Vec<Field> {
        assert!(self.eat("on"));
        let on = Some(self.next().to_owned());
        self.selection().into_iter().map(|field| Field { on: on.clone(), ..field }).collect()
    }

    fn field(&mut self) -> Field {
        let key = self.next();
        let name = if self.eat(":") { self.next() } else { key };
        let arguments = if self.eat("(") { self.pairs(")") } else { Value::Null };
        Field { key: key.into(), name: name.into(), arguments, on: None, fields: self.selection() }
    }

    fn pairs(&mut self, end: &str) -> Value {
        let mut pairs = Map::new();
        while !self.eat(end) {
            let name = self.next();
            assert!(self.eat(":"));
            pairs.insert(name.into(), self.value());
        }
        pairs.into()
    }

    fn value(&mut self) -> Value {
        match self.next() {
            "{" => self.pairs("}"),
            "[" => std::iter::from_fn(|| (!self.eat("]")).then(|| self.value())).collect(),
            name if name.starts_with('$') => self.variables[&name[1..]].clone(),
            word => serde_json::from_str(word).unwrap_or_else(|_| word.into()),
        }
    }
}

/// The most nodes that the fields can return. GitHub wants every list bounded, by at most 100.
pub fn nodes(fields: &[Field]) -> u64 {
    let of = |Field { name, arguments, fields, .. }: &Field| {
        let ids = arguments["ids"].as_array().map(|ids| ids.len() as u64);
        let Some(size) = arguments["first"].as_u64().or(arguments["last"].as_u64()).or(ids) else {
            let is_list = |field: &Field| {
                field.arguments.is_null() && ["nodes", "edges"].contains(&&*field.name)
            };
            assert!(!fields.iter().any(is_list), "{name} has neither first nor last");
            return nodes(fields);
        };
        assert!((1..=100).contains(&size) || ids == Some(0), "{name} asks for {size}");
        size * (1 + nodes(fields))
    };
    fields.iter().map(of).sum()
}

/// What GitHub charges, by its documented formula: one request for each connection, with every list
/// around it taken as full; the sum divided by 100 and rounded; at least 1.
pub fn points(fields: &[Field]) -> u64 {
    fn requests(fields: &[Field]) -> u64 {
        let of = |Field { arguments, fields, .. }: &Field| match arguments["first"]
            .as_u64()
            .or(arguments["last"].as_u64())
        {
            Some(size) => 1 + size * requests(fields),
            None => arguments["ids"].as_array().map_or(1, Vec::len) as u64 * requests(fields),
        };
        fields.iter().map(of).sum()
    }
    ((requests(fields) + 50) / 100).max(1)
}

#[test]
fn a_query_costs_what_the_documented_formula_says() {
    // 1 + 100 + 100 × 50 requests.
    let query =
        "{ a(first: 100) { nodes { b(last: 50) { nodes { c(first: 60) { nodes { id } } } } } } }";
    assert_eq!(points(&parse(query, &Value::Null)), 51);
    assert_eq!(points(&parse("{ viewer { login } }", &Value::Null)), 1);
}
