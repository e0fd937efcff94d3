//! A real Gitea on loopback, on which each test has a repository of its own.

mod proxy;
mod server;

use std::sync::atomic::{AtomicUsize, Ordering};
use std::time::{Duration, Instant};

use base64::prelude::{BASE64_STANDARD, Engine};
pub use proxy::{Fault, Proxy};
use serde_json::{Value, json};
pub use server::{SERVER, free_port};

use super::Scratch;
use super::github::{AUTHOR, OPERATOR, OUTSIDER, REVIEWER};

/// The organisation that owns each test's repository.
pub const OWNER: &str = "acme";

/// An empty, public repository. The user, the author and the reviewer may write to it.
pub struct Gitea {
    /// Without its owner.
    pub name: String,
}

/// Whether `test` passes before long. Gitea does much of its work after it has replied.
pub fn eventually(mut test: impl FnMut() -> bool) -> bool {
    let deadline = Instant::now() + Duration::from_secs(180);
    while !test() {
        if Instant::now() > deadline {
            return false;
        }
        std::thread::sleep(Duration::from_millis(200));
    }
    true
}

impl Gitea {
    /// Names the server in the scratch machine's git config, and gives the token to git's
    /// credential store and to `GITEA_TOKEN`.
    pub fn start(scratch: &mut Scratch) -> Self {
        static COUNT: AtomicUsize = AtomicUsize::new(0);
        let name = format!("shop-{}", COUNT.fetch_add(1, Ordering::Relaxed));
        let repository = json!({ "name": name, "default_branch": "main" });
        SERVER.call("root", "POST", &format!("orgs/{OWNER}/repos"), repository);
        let gitea = Self { name };
        for login in [OPERATOR, AUTHOR, REVIEWER] {
            let path = format!("collaborators/{login}");
            gitea.call("root", "PUT", &path, json!({ "permission": "write" }));
        }

        let (url, token) = (SERVER.url(), &SERVER.token);
        scratch.write(
            "home/.git-credentials",
            url.replace("//", &format!("//{OPERATOR}:{token}@")) + "\n",
        );
        for (key, value) in [
            ("credential.helper", "store"),
            ("autoforge.forge.kind", "gitea"),
            ("autoforge.forge.url", &url),
        ] {
            scratch.git("", &["config", "--global", key, value]);
        }
        scratch.set_env("GITEA_TOKEN", token);
        scratch.set_env("GIT_ALLOW_PROTOCOL", "file:http");
        gitea
    }

    /// Where git finds the repository of [`OWNER`], or someone's fork.
    pub fn clone_url(&self, owner: &str) -> String {
        format!("{}/{owner}/{}.git", SERVER.url(), self.name)
    }

    /// Calls the API at a path within the repository, as `login`.
    #[track_caller]
    pub fn call(&self, login: &str, method: &str, path: &str, body: Value) -> Value {
        SERVER.call(login, method, &format!("repos/{OWNER}/{}/{path}", self.name), body)
    }

    /// A list within the repository. Gitea can write an empty one as null.
    #[track_caller]
    pub fn list(&self, path: &str) -> Vec<Value> {
        self.call("root", "GET", path, Value::Null).as_array().cloned().unwrap_or_default()
    }

    /// Commits to `branch` or `owner:branch`, which starts at `main` if it is new. Returns once
    /// the branch's pull requests have followed.
    pub fn commit(&self, head: &str, message: &str, files: &[(&str, &str)]) -> String {
        let (owner, branch) = head.split_once(':').unwrap_or((OWNER, head));
        let repository = format!("repos/{owner}/{}", self.name);
        let branches = SERVER.call("root", "GET", &format!("{repository}/branches"), Value::Null);
        let exists = branches.as_array().into_iter().flatten().any(|it| it["name"] == branch);
        let files = files.iter().map(|(path, content)| {
            json!({ "operation": "upload", "path": path, "content": BASE64_STANDARD.encode(content) })
        });
        let change = json!({
            "branch": if exists { branch } else { "main" }, "new_branch": branch,
            "message": message, "files": Vec::from_iter(files),
        });
        let author = if owner == OWNER { AUTHOR } else { owner };
        let reply = SERVER.call(author, "POST", &format!("{repository}/contents"), change);
        let commit = reply["commit"]["sha"].as_str().unwrap();
        for pull in self.list("pulls").iter().filter(|pull| pull["head"]["label"] == branch) {
            let timeline = format!("issues/{}/timeline", pull["number"]);
            let has_followed =
                || self.list(&timeline).iter().any(|it| it["body"].to_string().contains(commit));
            assert!(eventually(has_followed), "no push event in {timeline}");
        }
        commit.to_owned()
    }
}
