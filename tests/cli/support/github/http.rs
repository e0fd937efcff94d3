//! As much HTTP/1.1 as gh speaks, with one request a connection.

use std::io::{BufRead, BufReader, Read};
use std::os::unix::net::UnixStream;

use percent_encoding::percent_decode_str;
use serde_json::{Value, json};

#[derive(Clone, Debug)]
pub struct Request {
    pub method: String,
    /// Still percent-encoded, as is the query.
    pub path: String,
    pub query: String,
    pub body: Value,
}

#[derive(Clone, Debug)]
pub struct Response {
    pub status: u16,
    pub headers: Vec<(&'static str, String)>,
    /// A string is sent as plain text.
    pub body: Value,
}

#[derive(Clone, Debug)]
pub struct Exchange {
    pub request: Request,
    /// `None` where a fault kept the request from being served.
    pub response: Option<Response>,
}

pub fn decode(text: &str) -> String {
    percent_decode_str(text).decode_utf8().unwrap().into_owned()
}

impl Request {
    /// `None` if the client went away before it had said everything.
    pub(super) fn read(stream: &UnixStream) -> Option<Self> {
        let mut reader = BufReader::new(stream);
        let mut head = String::new();
        while !head.ends_with("\r\n\r\n") {
            head += &line(&mut reader)?;
        }
        let mut headers = [httparse::EMPTY_HEADER; 64];
        let mut parsed = httparse::Request::new(&mut headers);
        parsed.parse(head.as_bytes()).unwrap();
        let header = |name: &str| {
            let found = parsed.headers.iter().find(|header| header.name.eq_ignore_ascii_case(name));
            found.map(|header| str::from_utf8(header.value).unwrap())
        };
        let body = match header("transfer-encoding") {
            Some(_) => chunks(&mut reader)?,
            None => bytes(&mut reader, header("content-length").map_or(0, |n| n.parse().unwrap()))?,
        };
        let target = parsed.path.unwrap();
        let (path, query) = target.split_once('?').unwrap_or((target, ""));
        Some(Self {
            method: parsed.method.unwrap().into(),
            path: path.into(),
            query: query.into(),
            body: if body.is_empty() {
                Value::Null
            } else {
                serde_json::from_slice(&body).unwrap()
            },
        })
    }

    pub fn parameter(&self, name: &str) -> Option<String> {
        let mut pairs = self.query.split('&').filter_map(|pair| pair.split_once('='));
        pairs.find(|(key, _)| *key == name).map(|(_, value)| decode(&value.replace('+', " ")))
    }

    pub fn is_write(&self) -> bool {
        self.method != "GET" && self.path != "/graphql"
    }
}

impl std::fmt::Display for Request {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        write!(f, "{} {}", self.method, self.path)
    }
}

impl Response {
    pub fn new(status: u16, body: Value) -> Self {
        Self { status, headers: Vec::new(), body }
    }

    pub fn error(status: u16, message: &str) -> Self {
        Self::new(status, json!({"message": message}))
    }

    pub fn with_header(mut self, name: &'static str, value: impl ToString) -> Self {
        self.headers.push((name, value.to_string()));
        self
    }

    pub(super) fn to_bytes(&self) -> Vec<u8> {
        let (kind, body) = match &self.body {
            Value::String(text) => ("text/plain", text.clone()),
            json => ("application/json", json.to_string()),
        };
        let headers: String =
            self.headers.iter().map(|(name, value)| format!("{name}: {value}\r\n")).collect();
        let text = format!(
            "HTTP/1.1 {} Status\r\nContent-Type: {kind}; charset=utf-8\r\n\
             Content-Length: {}\r\nConnection: close\r\n{headers}\r\n{body}",
            self.status,
            body.len()
        );
        text.into_bytes()
    }
}

fn line(reader: &mut impl BufRead) -> Option<String> {
    let mut line = String::new();
    reader.read_line(&mut line).ok()?;
    line.ends_with('\n').then_some(line)
}

fn bytes(reader: &mut impl Read, count: usize) -> Option<Vec<u8>> {
    let mut bytes = vec![0; count];
    reader.read_exact(&mut bytes).ok().map(|()| bytes)
}

fn chunks(reader: &mut impl BufRead) -> Option<Vec<u8>> {
    let mut body = Vec::new();
    loop {
        let size = usize::from_str_radix(line(reader)?.trim(), 16).unwrap();
        body.extend(bytes(reader, size)?);
        line(reader)?;
        if size == 0 {
            return Some(body);
        }
    }
}
