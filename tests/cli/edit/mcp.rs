use serde_json::{Value, json};

use super::work::{FORMATS, Work};
use crate::support::{AUTOFORGE, run};

fn request(id: usize, method: &str, params: &Value) -> String {
    format!("{}\n", json!({ "jsonrpc": "2.0", "id": id, "method": method, "params": params }))
}

fn call(name: &str, arguments: Value) -> Value {
    json!({ "name": name, "arguments": arguments })
}

/// Opens a session as the agents' programs do, sends `noise` and the calls, and returns the replies to those.
fn session(work: &Work, folder: &str, args: &[&str], noise: &str, calls: &[Value]) -> Vec<Value> {
    let client = json!({ "name": "test", "version": "1" });
    let hello =
        json!({ "protocolVersion": "2025-06-18", "capabilities": {}, "clientInfo": client });
    let mut input = request(0, "server/discover", &json!({})) + &request(1, "initialize", &hello);
    input += "{\"jsonrpc\":\"2.0\",\"method\":\"notifications/initialized\"}\n";
    input += noise;
    input.extend((2..).zip(calls).map(|(id, call)| request(id, "tools/call", call)));

    let ran =
        work.scratch.autoforge_with_input(folder, &[&["mcp"], args].concat(), input).expect(0);
    let replies = ran.stdout.lines().map(|line| serde_json::from_str::<Value>(line).unwrap());
    let mut replies: Vec<_> = replies.filter(|reply| reply["id"].is_u64()).collect();
    replies.sort_by_key(|reply| reply["id"].as_u64());
    assert_eq!(replies[0]["error"]["code"], -32601);
    assert_eq!(replies[1]["result"]["protocolVersion"], "2025-06-18");
    assert_eq!(replies.len(), calls.len() + 2);
    replies.split_off(2)
}

#[track_caller]
fn assert_result(result: &Value, is_error: bool, says: &str) {
    assert_eq!(result["isError"], is_error, "{result}");
    assert!(result["content"][0]["text"].as_str().unwrap().contains(says), "{result}");
}

#[test]
fn the_server_shares_its_state_with_the_commands_and_defaults_to_hashline() {
    let work = Work::with(&[("f", "a\nb\n")]);
    let edit = call("edit", json!({ "input": work.read("f") + "CUT 1.=1\n" }));
    let replies = session(&work, "work", &[], "", &[edit.clone(), edit]);
    assert_result(&replies[0]["result"], false, "1:b");
    assert_result(&replies[1]["result"], true, "stale");
    assert_eq!(work.get("f"), "b\n");
}

#[test]
fn bad_requests_get_answers_and_the_session_continues() {
    let work = Work::with(&[("f", "a\n")]);
    let calls = [
        call("remove", json!({})),
        call("read", json!({ "file": "f" })),
        call("read", json!({ "path": "f", "lines": "2-1" })),
        call("edit", json!({ "input": 7 })),
        call("grep", json!({ "pattern": "(" })),
        call("grep", json!({ "pattern": "z" })),
    ];
    let replies = session(&work, "work", &[], "not JSON\n\n", &calls);
    assert_eq!(replies[0]["error"]["code"], -32602);
    assert_result(&replies[1]["result"], true, "hint: send {path, lines?}");
    assert_result(&replies[2]["result"], true, "FIRST-LAST");
    assert_result(&replies[3]["result"], true, "hint: send {input}");
    assert_result(&replies[4]["result"], true, "not a regular expression");
    assert_result(&replies[5]["result"], false, "no matches");
    work.run(&["mcp"], "").expect(0);
}

#[test]
fn root_names_the_only_worktree_that_is_served() {
    let work = Work::with(&[("src/f", "a\n")]);
    work.scratch.init("other");
    let outside = work.scratch.write("other/f", "kept\n");
    work.link("link", &outside);
    let write = |path: &str| call("write", json!({ "path": path, "content": "new\n" }));
    let calls = ["f", outside.to_str().unwrap(), "../other/f", "link", ".git/config"].map(write);

    let replies = session(&work, "other", &["--root", "../work"], "", &calls);

    assert_result(&replies[0]["result"], false, "[f#");
    replies[1..].iter().for_each(|reply| assert_result(&reply["result"], true, "hint: "));
    assert_eq!([work.get("f"), work.scratch.read(outside)], ["new\n", "kept\n"]);
    work.run(&["mcp", "--root", "src"], "").expect(2).says("not the top of a worktree");
    work.run(&["mcp", "--root", "missing"], "").expect(2).says("could not enter");
}

#[test]
#[ignore = "needs the MCP client SDK; run scripts/test"]
fn the_official_client_can_use_every_tool_in_every_format() {
    for (format, mode) in FORMATS.into_iter().zip(["auto", "legacy", "auto", "legacy"]) {
        let work = Work::with(&[("f", "old\n")]);
        let node = work.scratch.provide("node-with-mcp-sdk");
        let payload = work.line_edit(format, "f", 1, "old", "new");
        let edit = match format {
            "replace" => call("edit", serde_json::from_str(&payload).unwrap()),
            _ => call("edit", json!({ "input": payload })),
        };
        let calls = [
            call("write", json!({ "path": "src/g", "content": "é\ntwo\n" })),
            call("read", json!({ "path": "src/g", "lines": "1-1" })),
            call("grep", json!({ "pattern": "tw.", "paths": ["src"] })),
            edit.clone(),
            edit,
        ];
        let args = json!(["mcp", "--format", format, "--root", work.path("")]);
        let session = json!({ "command": AUTOFORGE, "args": args, "mode": mode, "calls": calls });
        let script = work.scratch.write("client.cjs", include_str!("mcp_client.cjs"));

        let ran = run(work.scratch.command("", node).arg(script).arg(session.to_string()), "");

        let Value::Object(seen) = ran.expect(0).json() else { panic!("not an object") };
        let names: Vec<_> =
            seen["tools"].as_array().unwrap().iter().map(|tool| &tool["name"]).collect();
        assert_eq!(names, ["read", "grep", "write", "edit"]);
        let description = work.run(&["edit", "--format", format, "--describe"], "").stdout;
        assert_eq!(seen["tools"][3]["description"], description);
        assert!(seen["tools"][0]["description"].as_str().unwrap().contains("anchors"));
        for (index, says) in
            ["[src/g#", "\n1:é\n", "\n2:two\n", "\n1:new\n"].into_iter().enumerate()
        {
            assert_result(&seen["results"][index], false, says);
        }
        assert_result(&seen["results"][4], true, "hint: ");
        assert_eq!(work.get("f"), "new\n");
    }
}
