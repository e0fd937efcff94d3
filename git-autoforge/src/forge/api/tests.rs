use serde_json::json;

use super::scripted::{Scripted, reply};
use super::*;

/// A status, headers and a body. The status 0 is a lost connection.
type Row = (u16, &'static str, &'static str);

const OK: Row = (200, "", "[1]");
const CUT: Row = (0, "", "");
const BRIEF_LIMIT: Row = (403, "Retry-After: 7\n", "");
const SPENT: &str = "X-Ratelimit-Remaining: 0\nX-Ratelimit-Reset: 1500\n";

/// Answers with each row in turn, and then with the last for ever.
fn server(rows: &[Row]) -> Arc<Scripted> {
    let mut rows = rows.to_vec();
    Scripted::new(move |_| match if rows.len() > 1 { rows.remove(0) } else { rows[0] } {
        (0, ..) => Err(ForgeError::Unanswered("cut".into())),
        (status, headers, body) => Ok(reply(status, headers, body)),
    })
}

fn outcome<T>(server: &Scripted, result: Result<T, ForgeError>) -> String {
    let ending = match result {
        Ok(_) => "done".into(),
        Err(ForgeError::NotFound { message, .. }) => format!("not found: {message}"),
        Err(ForgeError::Refused { message, .. }) => format!("refused: {message}"),
        Err(ForgeError::Unanswered(message)) => format!("unanswered: {message}"),
        Err(ForgeError::Unavailable(error)) => format!("unavailable: {error}"),
    };
    format!("{} => {ending}\n", server.log())
}

#[test]
fn a_read_is_repeated_unless_the_answer_is_final() {
    let read = |rows: &[Row]| {
        let server = server(rows);
        outcome(&server, server.api().get::<Vec<u8>>("a"))
    };
    let scripts: [&[Row]; 10] = [
        &[CUT, (408, "", ""), OK],
        &[(200, "", "[1"), OK],
        &[(502, "", "<html>")],
        &[(410, "", "It is\ngone\n")],
        &[(403, "X-Ratelimit-Remaining: 9\n", r#"{"message": "No access"}"#)],
        &[(422, "", r#"{"message": "Failed", "errors": [{"field": "base", "code": "invalid"}]}"#)],
        &[BRIEF_LIMIT, (429, "", ""), OK],
        &[BRIEF_LIMIT],
        &[(403, SPENT, "")],
        &[(429, "Retry-After: 18446744073709551615\n", "")],
    ];
    insta::assert_snapshot!(scripts.map(read).concat(), @"
    GET a, 250ms, GET a, 1s, GET a => done
    GET a, 250ms, GET a => done
    GET a, 250ms, GET a, 1s, GET a => unanswered: Forge answered GET a with 502
    GET a => not found: Forge answered GET a with 410 (It is gone)
    GET a => refused: Forge answered GET a with 403 (No access)
    GET a => refused: Forge answered GET a with 422 (Failed: base is invalid)
    GET a, 7s, GET a, 60s, GET a => done
    GET a, 7s, GET a, 7s, GET a => unavailable: Forge's rate limit is reached until 1970-01-01 00:17:01 UTC (7s from now)
    GET a => unavailable: Forge's rate limit is reached until 1970-01-01 00:25:01 UTC (8m 21s from now)
    GET a => unavailable: Forge's rate limit is reached until 1970-01-02 00:16:40 UTC (1day from now)
    ");
}

#[test]
fn a_write_is_repeated_only_if_the_server_did_nothing_and_no_read_has_gone_stale() {
    let write = |(method, first): (Method, Row)| {
        let server = server(&[first, OK]);
        outcome(&server, server.api().exchange(&Request::with_body(method, "a", &json!({}))))
    };
    let cases = [
        (Method::POST, CUT),
        (Method::POST, (500, "", "")),
        (Method::POST, BRIEF_LIMIT),
        (Method::PATCH, BRIEF_LIMIT),
    ];
    insta::assert_snapshot!(cases.map(write).concat(), @"
    POST a => unanswered: cut
    POST a => unanswered: Forge answered POST a with 500
    POST a, 7s, POST a => done
    PATCH a, 7s => unanswered: a rate limit delayed PATCH a
    ");
}

#[test]
fn nothing_is_sent_until_a_long_rate_limit_ends() {
    let server = server(&[(403, SPENT, ""), OK]);
    let api = server.api();
    assert!(api.get::<Value>("a").is_err() && api.get::<Value>("b").is_err());
    server.sleep(Duration::from_secs(501));
    assert!(api.get::<Value>("c").is_ok());
    assert_eq!(server.log(), "GET a, 501s, GET c");
}

#[test]
fn a_list_is_whole_or_an_error() {
    const NEXT: &str = "Link: <https://x/b?p=0>; rel=\"prev\", <https://y/z?p=2>; rel=\"next\"\n";
    let list = |rows: &[Row]| {
        let server = server(rows);
        let next = |_: Vec<u8>, reply: &Reply| reply.next_page_query().map(String::from);
        outcome(&server, server.api().read_pages("a", "p=1".into(), next))
    };
    let scripts: [&[Row]; 4] = [
        &[(200, NEXT, "[0]"), CUT, OK],
        &[(200, NEXT, "[0]"), CUT],
        &[(200, NEXT, "[0]"), (200, NEXT, "[1]")],
        &[(200, NEXT, "[1]"), OK],
    ];
    insta::assert_snapshot!(scripts.map(list).concat(), @"
    GET a?p=1, GET a?p=2, 250ms, GET a?p=2 => done
    GET a?p=1, GET a?p=2, 250ms, GET a?p=2, 1s, GET a?p=2 => unanswered: cut
    GET a?p=1, GET a?p=2 => unanswered: Forge's pages of a repeat
    GET a?p=1, GET a?p=2 => unanswered: Forge's pages of a repeat
    ");
}

#[test]
fn output_that_ends_among_the_headers_is_no_reply() {
    for printed in ["", "{}\n", "HTTP/1.1 200 OK\n", "HTTP/1.1 200 OK\nDate: x\r\n"] {
        assert!(Reply::parse(printed).is_none(), "{printed:?}");
    }
}

#[test]
fn encoded_text_holds_no_placeholder_and_no_separator() {
    assert_eq!(encode("o:repo/{owner}&..é"), "o%3Arepo%2F%7Bowner%7D%26%2E%2E%C3%A9");
}
