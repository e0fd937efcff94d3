//! Actions jobs, whose check runs say nothing: the details are in annotations and a log.

use serde_json::{Value, json};

use super::Hub;
use super::http::Response;
use super::render::API;
use super::state::State;

#[derive(Clone)]
pub struct Job {
    annotations: Vec<Value>,
    log: String,
}

impl Hub {
    /// Each annotation is a path, a line and a message. Each line of the log gets a time.
    pub fn failed_job(
        &self,
        commit: &str,
        name: &str,
        annotations: &[(&str, u64, &str)],
        log: &str,
    ) {
        self.check_run(commit, name, "failure", "");
        let annotations = annotations.iter().map(|(path, line, message)| {
            json!({
                "path": path, "start_line": line, "end_line": line, "annotation_level": "failure",
                "message": message, "title": "", "raw_details": null, "blob_href": API,
                "start_column": null, "end_column": null,
            })
        });
        let lines = log.lines().map(|line| format!("2025-01-01T10:00:00.1234567Z {line}\n"));
        let log = format!("\u{feff}{}", String::from_iter(lines));
        let mut state = self.state();
        let id = state.checks.last().unwrap().post.id;
        state.jobs.insert(id, Job { annotations: annotations.collect(), log });
    }
}

/// `None` if there is no such job.
pub fn answer(state: &State, id: &str, what: &str) -> Option<Response> {
    let job = state.jobs.get(&id.parse().ok()?)?;
    Some(match what {
        "annotations" => Response::new(200, job.annotations.clone().into()),
        "logs" => {
            Response::new(302, "".into()).with_header("Location", format!("{API}/stored-logs/{id}"))
        }
        _ => Response::new(200, job.log.clone().into()),
    })
}
