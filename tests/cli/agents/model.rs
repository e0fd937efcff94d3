//! A scripted model on loopback, which speaks as much of three vendors' protocols as the agents need.

use std::io::{BufRead, BufReader, Read, Write};
use std::net::{TcpListener, TcpStream};
use std::sync::{Arc, Mutex};

use serde_json::{Value, json};

/// What every reply claims to have cost.
pub const INPUT_TOKENS: u64 = 100;
pub const OUTPUT_TOKENS: u64 = 10;

#[derive(Clone, Debug)]
pub enum Reply {
    Shell(String),
    /// Has Claude Code's own tool create this file.
    Write(&'static str),
    /// A command that is left running, by the agent's own means where it has any.
    Background(String),
    /// A call of one of our file tools, with its arguments.
    FileTool(&'static str, Value),
    Say(String),
    Refuse(Refusal),
}

#[derive(Clone, Copy, Debug)]
pub enum Refusal {
    BadKey,
    NoCredit,
}

/// A request for the model's next turn.
#[derive(Clone)]
pub struct Turn {
    pub body: String,
}

impl Turn {
    /// How far the conversation has got. Counting requests would not do, as they are retried.
    pub fn tool_results(&self) -> usize {
        let marks = [r#""tool_result""#, r#""function_call_output""#, r#""functionResponse""#];
        marks.iter().map(|mark| self.body.matches(mark).count()).sum()
    }
}

/// Serves until the process ends, which is the one test's own.
pub struct Model {
    pub url: String,
    turns: Arc<Mutex<Vec<Turn>>>,
}

impl Model {
    pub fn start(script: impl Fn(&Turn) -> Reply + Send + Sync + 'static) -> Self {
        let listener = TcpListener::bind("127.0.0.1:0").unwrap();
        let url = format!("http://{}", listener.local_addr().unwrap());
        let turns = Arc::<Mutex<Vec<Turn>>>::default();
        let log = Arc::clone(&turns);
        let script = Arc::new(move |turn: &Turn| {
            log.lock().unwrap().push(turn.clone());
            script(turn)
        });
        std::thread::spawn(move || {
            for stream in listener.incoming().flatten() {
                let script = Arc::clone(&script);
                std::thread::spawn(move || serve(&stream, &*script));
            }
        });
        Self { url, turns }
    }

    pub fn turns(&self) -> Vec<Turn> {
        self.turns.lock().unwrap().clone()
    }
}

#[derive(Clone, Copy, PartialEq)]
enum Client {
    Claude,
    Codex,
    Opencode,
    Gemini,
}

fn serve(mut stream: &TcpStream, script: &dyn Fn(&Turn) -> Reply) -> Option<()> {
    let mut reader = BufReader::new(stream);
    let head: Vec<_> =
        (&mut reader).lines().map_while(Result::ok).take_while(|it| !it.is_empty()).collect();
    let length =
        head.iter().find_map(|it| it.to_lowercase().strip_prefix("content-length: ")?.parse().ok());
    let mut body = String::new();
    reader.take(length.unwrap_or(0)).read_to_string(&mut body).ok()?;
    let target = head.first()?.rsplit_once(' ')?.0;
    let client = match target {
        "POST /v1/messages?beta=true" => Ok(Client::Claude),
        "POST /v1/messages" => Ok(Client::Opencode),
        "POST /v1/responses" => Ok(Client::Codex),
        _ if target.contains(":streamGenerateContent") => Ok(Client::Gemini),
        // Only this makes Codex give up its WebSocket at once.
        "GET /v1/responses" => Err(426),
        _ => Err(404),
    };
    let turn = Turn { body };
    let (status, kind, body) = match client.map(|client| (client, script(&turn))) {
        Err(status) => (status, "application/json", String::new()),
        Ok((client, Reply::Refuse(refusal))) => {
            let (status, error) = refuse(client, refusal);
            (status, "application/json", json!({"type": "error", "error": error}).to_string())
        }
        Ok((client, reply)) => (200, "text/event-stream", events(client, &reply, turn.body.len())),
    };
    let head =
        format!("Content-Type: {kind}\r\nContent-Length: {}\r\nConnection: close", body.len());
    write!(stream, "HTTP/1.1 {status} Status\r\n{head}\r\n\r\n{body}").ok()
}

fn refuse(client: Client, refusal: Refusal) -> (u16, Value) {
    let (status, kind, message) = match (refusal, client) {
        (Refusal::BadKey, _) => (401, "authentication_error", "That key is not known."),
        (Refusal::NoCredit, Client::Claude) => {
            (400, "invalid_request_error", "Your credit balance is too low.")
        }
        (Refusal::NoCredit, _) => (429, "insufficient_quota", "The quota is used up."),
    };
    let mut error = json!({"type": kind, "code": kind, "message": message});
    if client == Client::Gemini {
        error["code"] = status.into();
        error["details"] = json!([{
            "@type": "type.googleapis.com/google.rpc.QuotaFailure",
            "violations": [{"quotaId": "RequestsPerDay"}],
        }]);
    }
    (status, error)
}

/// `serial` makes the reply's ids differ from those of earlier turns.
fn events(client: Client, reply: &Reply, serial: usize) -> String {
    let call = match (reply, client) {
        (Reply::Say(text), _) => Err(text.as_str()),
        (Reply::Shell(it), Client::Claude) => Ok(("Bash".into(), json!({"command": it}))),
        (Reply::Shell(it), Client::Codex) => Ok(("exec_command".into(), json!({"cmd": it}))),
        (Reply::Shell(it), Client::Opencode) => Ok(("bash".into(), json!({"command": it}))),
        (Reply::Shell(it), Client::Gemini) => {
            Ok(("run_shell_command".into(), json!({"command": it})))
        }
        (Reply::Write(path), _) => {
            Ok(("Write".into(), json!({"file_path": path, "content": "new"})))
        }
        (Reply::Background(it), _) => {
            let (tool, arguments) = match client {
                Client::Claude => ("Bash", json!({"command": it, "run_in_background": true})),
                Client::Codex => ("exec_command", json!({"cmd": it, "yield_time_ms": 300})),
                Client::Opencode => ("bash", json!({"command": format!("{it} >/dev/null 2>&1 &")})),
                Client::Gemini => {
                    ("run_shell_command", json!({"command": it, "is_background": true}))
                }
            };
            Ok((tool.into(), arguments))
        }
        (Reply::FileTool(tool, arguments), _) => {
            let prefix = match client {
                Client::Claude => "mcp__autoforge__",
                Client::Codex => "",
                Client::Opencode => "autoforge_",
                Client::Gemini => "mcp_autoforge_",
            };
            Ok((format!("{prefix}{tool}"), arguments.clone()))
        }
        (Reply::Refuse(_), _) => unreachable!("a refusal is no stream"),
    };
    let id = format!("id{serial}");
    let events = match client {
        Client::Claude | Client::Opencode => anthropic(call, &id),
        Client::Codex => openai(call, &id),
        Client::Gemini => google(call),
    };
    let frame = |event: &Value| match event["type"].as_str() {
        Some(name) => format!("event: {name}\ndata: {event}\n\n"),
        None => format!("data: {event}\n\n"),
    };
    events.iter().map(frame).collect()
}

/// A tool's name and arguments, or else text.
type Call<'a> = Result<(String, Value), &'a str>;

fn anthropic(call: Call, id: &str) -> Vec<Value> {
    let (block, delta, stop) = match call {
        Ok((name, input)) => (
            json!({"type": "tool_use", "id": id, "name": name, "input": {}}),
            json!({"type": "input_json_delta", "partial_json": input.to_string()}),
            "tool_use",
        ),
        Err(text) => (
            json!({"type": "text", "text": ""}),
            json!({"type": "text_delta", "text": text}),
            "end_turn",
        ),
    };
    let message = json!({
        "id": id, "type": "message", "role": "assistant", "model": "claude-sonnet-4-5", "content": [],
        "usage": {"input_tokens": INPUT_TOKENS, "output_tokens": 0},
    });
    vec![
        json!({"type": "message_start", "message": message}),
        json!({"type": "content_block_start", "index": 0, "content_block": block}),
        json!({"type": "content_block_delta", "index": 0, "delta": delta}),
        json!({"type": "content_block_stop", "index": 0}),
        json!({"type": "message_delta", "delta": {"stop_reason": stop}, "usage": {"output_tokens": OUTPUT_TOKENS}}),
        json!({"type": "message_stop"}),
    ]
}

fn openai(call: Call, id: &str) -> Vec<Value> {
    let item = match call {
        Ok((name, input)) => json!({
            "type": "function_call", "call_id": id, "name": name, "arguments": input.to_string(),
            "namespace": (name != "exec_command").then_some("mcp__autoforge"),
        }),
        Err(text) => json!({
            "type": "message", "role": "assistant", "content": [{"type": "output_text", "text": text}],
        }),
    };
    let usage = json!({
        "input_tokens": INPUT_TOKENS, "output_tokens": OUTPUT_TOKENS,
        "total_tokens": INPUT_TOKENS + OUTPUT_TOKENS,
    });
    vec![
        json!({"type": "response.output_item.done", "item": item}),
        json!({"type": "response.completed", "response": {"id": id, "usage": usage}}),
    ]
}

fn google(call: Call) -> Vec<Value> {
    let parts = match call {
        Ok((name, args)) => vec![json!({"functionCall": {"name": name, "args": args}})],
        // In pieces that split the result's marker, as a real stream may.
        Err(text) => text.split_inclusive("<<<CONTROL").map(|text| json!({"text": text})).collect(),
    };
    let event = |part| json!({"candidates": [{"content": {"role": "model", "parts": [part]}}]});
    let mut events: Vec<_> = parts.into_iter().map(event).collect();
    let last = events.last_mut().unwrap();
    last["candidates"][0]["finishReason"] = "STOP".into();
    last["usageMetadata"] = json!({
        "promptTokenCount": INPUT_TOKENS, "candidatesTokenCount": OUTPUT_TOKENS,
        "totalTokenCount": INPUT_TOKENS + OUTPUT_TOKENS,
    });
    events
}
