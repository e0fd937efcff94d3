//! Converts what earlier releases stored into today's format, in memory.
//!
//! No other code knows an earlier version. Nothing is written back, so a journal may hold entries of
//! several versions. docs/reference/journal.md lists the differences for other readers.

use std::collections::HashMap;

use serde_json::{Value, json};

use super::VERSION;
use crate::model::text::digest;
use crate::model::{Finding, FindingKey};

/// Upgrades a task's entries, which must be in order. Those of an unknown version are left alone.
pub(super) fn entries(entries: &mut [Value]) {
    let mut plans = HashMap::new();
    for entry in entries.iter_mut().filter(|entry| matches!(entry["v"].as_u64(), Some(1 | 2))) {
        let transaction = entry["transaction"].to_string();
        match entry["event"].as_str() {
            Some("prepared") if entry["plan"].is_object() => {
                plan(&mut entry["plan"]);
                plans.insert(transaction, entry["plan"].clone());
            }
            Some("invoked") if entry["effect"]["kind"] == "open" => {
                if let Some(plan) = plans.get(&transaction) {
                    fill(&mut entry["effect"], "branch", plan["branch"].clone());
                    fill(&mut entry["effect"], "base", plan["base_branch"].clone());
                }
            }
            Some("invoked") if entry["effect"]["kind"] == "test" => {
                // Its results were exit statuses, so it counts as a run of no tests.
                let source = json!({ "commit": entry["effect"]["commit"], "digest": "" });
                fill(&mut entry["effect"], "tests", json!({ "source": source, "files": [] }));
            }
            Some("compared") => entry["comparison"] = Value::Null,
            Some("tested") if entry["proof"].is_object() => proof(&mut entry["proof"]),
            Some("audited") if entry["audit"]["unfinished"] == "it was turned off" => {
                entry["audit"]["turned_off"] = json!(true);
            }
            Some("warned") => {
                // A warning was known by the words before its first colon.
                let message = entry["message"].as_str().unwrap_or_default();
                let summary = message.split(": ").next().unwrap_or_default();
                entry["digest"] = json!(digest(summary));
            }
            _ => {}
        }
        entry["v"] = json!(VERSION);
    }
}

fn plan(plan: &mut Value) {
    fill(&mut plan["site"], "forge", json!("github"));
    // Without a record of the author's access, old code is run only where it is the user's own.
    let may_run_old_code = plan["site"].is_null() || plan["options"]["include_outsiders"] == true;
    fill(plan, "proof", json!({ "may_run_old_code": may_run_old_code, "reviewed": [] }));
    // Only a replan could be undone, and it had one replacement.
    if let Some(undo) = plan.get_mut("undo") {
        let replacement = undo.clone();
        fill(undo, "kind", json!("replan"));
        fill(undo, "replacements", json!([replacement]));
    }
}

/// Only exit statuses were read, which cannot show that a test ran or why it failed. So nothing
/// counts as proven.
fn proof(proof: &mut Value) {
    let list = |field: &str| proof[field].as_array().cloned().unwrap_or_default();
    let (mut old_tests, mut ledger, mut gaps) = (list("old_tests"), list("ledger"), list("gaps"));
    old_tests.iter_mut().for_each(|file| fill(file, "tests", json!([])));
    let mut findings = Vec::<Value>::new();
    for row in ledger.iter_mut().filter(|row| row["check"] == "proven" || row["check"] == "passing")
    {
        row["check"] = json!("passing");
        let reason = "only an exit status was seen, by an earlier release";
        for id in row["findings"].as_array().into_iter().flatten() {
            findings.retain(|known| known["id"] != *id);
            findings.push(json!({ "id": id, "check": "passing", "reason": reason }));
        }
    }
    let has_run = !findings.is_empty() || old_tests.iter().any(|file| file["result"] != "skipped");
    gaps.extend(has_run.then(|| json!("only-exit-status")));
    let ignores_names = gaps.iter_mut().filter(|gap| **gap == "test-command-passes-any-name");
    ignores_names.for_each(|gap| *gap = json!("no-test-command"));
    for (field, value) in
        [("old_tests", old_tests), ("ledger", ledger), ("findings", findings), ("gaps", gaps)]
    {
        proof[field] = value.into();
    }
}

/// Gives an object a field that it lacks. Anything else is damage, which the reader reports.
fn fill(object: &mut Value, field: &str, value: Value) {
    if let Some(fields) = object.as_object_mut() {
        fields.entry(field).or_insert(value);
    }
}

/// Upgrades the findings of a saved context, which had no keys in version 1. The key of a finding
/// from a forge cannot be made again, but that finding is read anew from the forge.
pub fn findings(findings: &mut [Finding]) {
    for finding in findings.iter_mut().filter(|it| it.key.is_none() && it.url.is_none()) {
        finding.key = Some(FindingKey::in_file(finding));
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn what_was_implied_is_spelled_out() {
        let plan = json!({ "site": {}, "branch": "topic", "base_branch": "main" });
        let mut lines = [
            json!({ "v": 1, "transaction": "a", "event": "prepared", "plan": plan }),
            json!({ "v": 1, "transaction": "a", "event": "invoked", "effect": { "kind": "open" } }),
            json!({ "v": 2, "transaction": "a", "event": "warned", "message": "no reply: 502" }),
            json!({ "v": 2, "event": "prepared", "plan": { "site": { "forge": "gitea" } } }),
            json!({ "v": 2, "event": "prepared", "plan": { "site": null } }),
        ];
        entries(&mut lines);
        assert!(lines.iter().all(|line| line["v"] == VERSION));
        assert_eq!(lines[0]["plan"]["site"]["forge"], "github");
        assert_eq!(
            lines[1]["effect"],
            json!({ "kind": "open", "branch": "topic", "base": "main" })
        );
        assert_eq!(lines[2]["digest"], digest("no reply"));
        assert_eq!(lines[3]["plan"]["site"]["forge"], "gitea");
        assert_eq!(lines[4]["plan"]["site"], Value::Null);
    }

    #[test]
    fn damaged_entries_cause_no_panic() {
        for field in [json!(7), json!("text"), json!([]), Value::Null] {
            for event in ["prepared", "invoked", "warned", "checked", "compared", "tested"] {
                let names = ["plan", "effect", "message", "candidate", "comparison", "proof"];
                let mut entry = json!({ "v": 2, "event": event });
                names.into_iter().for_each(|name| entry[name] = field.clone());
                let mut lines = [entry, field.clone()];
                entries(&mut lines);
                assert_eq!(lines[1], field);
            }
        }
    }
}
