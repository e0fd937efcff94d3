//! The Gitea process, which all tests of one run share because it takes seconds to start.

use std::net::TcpListener;
use std::path::Path;
use std::process::{Child, Command, Stdio};
use std::sync::LazyLock;

use base64::prelude::{BASE64_STANDARD, Engine};
use serde_json::{Value, json};

use super::{AUTHOR, OPERATOR, OUTSIDER, OWNER, REVIEWER, eventually};
use crate::support::SOURCE;

/// A static is never dropped, so the server watches its stdin, which closes as the tests end.
const UNTIL_STDIN_CLOSES: &str = r#"
"$0" "$1/gitea" "$2" >"$1/log" 2>&1 </dev/null &
cat
kill -9 $!
wait
rm -rf "$1""#;

const PASSWORD: &str = "<not a secret>";

pub static SERVER: LazyLock<Server> = LazyLock::new(Server::start);

pub struct Server {
    pub port: u16,
    /// The user's token, with only the scopes that the manual asks for.
    pub token: String,
    admin_token: String,
    client: ureq::Agent,
    _process: Child,
}

/// A port of loopback that was free a moment ago.
pub fn free_port() -> u16 {
    TcpListener::bind("127.0.0.1:0").unwrap().local_addr().unwrap().port()
}

impl Server {
    fn start() -> Self {
        let folder = tempfile::Builder::new().prefix("gitea").tempdir().unwrap().keep();
        // For `nobody`, as whom root runs the server.
        std::fs::set_permissions(&folder, std::os::unix::fs::PermissionsExt::from_mode(0o755))
            .unwrap();
        let port = free_port();
        let mut sh = Command::new("sh");
        sh.args(["-c", UNTIL_STDIN_CLOSES]).arg(Path::new(SOURCE).join("scripts/serve-gitea"));
        sh.arg(&folder).arg(port.to_string());
        let process = sh.stdin(Stdio::piped()).stdout(Stdio::null()).stderr(Stdio::null()).spawn();
        let client = ureq::Agent::config_builder().proxy(None).http_status_as_error(false).build();
        let client = ureq::Agent::from(client);

        let health = format!("http://127.0.0.1:{port}/api/healthz");
        let is_up = || client.get(&health).call().is_ok_and(|it| it.status() == 200);
        let read = |file| std::fs::read_to_string(folder.join(file)).unwrap();
        assert!(eventually(is_up), "Gitea did not start:\n{}", read("log"));
        let admin_token = read("gitea/token").trim().to_owned();
        let mut server =
            Self { port, token: String::new(), admin_token, client, _process: process.unwrap() };

        for login in [OPERATOR, AUTHOR, REVIEWER, OUTSIDER] {
            let account = json!({
                "username": login, "email": format!("{login}@example.com"),
                "password": PASSWORD, "must_change_password": false,
            });
            server.call("root", "POST", "admin/users", account);
        }
        server.call("root", "POST", "orgs", json!({ "username": OWNER }));
        server.token =
            server.new_token(OPERATOR, &["write:repository", "write:issue", "read:user"]);
        server
    }

    pub fn url(&self) -> String {
        format!("http://127.0.0.1:{}", self.port)
    }

    /// The name of a token must be unique for its user, so it is named after its scopes.
    pub fn new_token(&self, login: &str, scopes: &[&str]) -> String {
        let basic = format!("Basic {}", BASE64_STANDARD.encode(format!("{login}:{PASSWORD}")));
        let body = json!({ "name": scopes.join(" "), "scopes": scopes });
        let token =
            self.send(&[("Authorization", &basic)], "POST", &format!("users/{login}/tokens"), body);
        token["sha1"].as_str().unwrap().to_owned()
    }

    /// Calls the API as `login`, which must succeed. `root` is the administrator.
    #[track_caller]
    pub fn call(&self, login: &str, method: &str, path: &str, body: Value) -> Value {
        let token = format!("token {}", self.admin_token);
        self.send(&[("Authorization", &token), ("Sudo", login)], method, path, body)
    }

    #[track_caller]
    fn send(&self, headers: &[(&str, &str)], method: &str, path: &str, body: Value) -> Value {
        let mut request = ureq::http::Request::builder()
            .method(method)
            .uri(format!("{}/api/v1/{path}", self.url()))
            .header("Content-Type", "application/json");
        for (name, value) in headers {
            request = request.header(*name, *value);
        }
        let mut reply = match body {
            Value::Null => self.client.run(request.body(()).unwrap()),
            body => self.client.run(request.body(body.to_string()).unwrap()),
        }
        .unwrap();
        let text = reply.body_mut().read_to_string().unwrap();
        assert!(reply.status().is_success(), "{method} {path}: {} {text}", reply.status());
        if text.is_empty() { Value::Null } else { serde_json::from_str(&text).unwrap() }
    }
}
