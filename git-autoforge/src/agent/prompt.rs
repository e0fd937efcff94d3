//! Renders prompts, with outside text kept inside fences.

use minijinja::syntax::SyntaxConfig;
use minijinja::value::Serde;
use minijinja::{Environment, UndefinedBehavior};
use serde_json::{Value, json};

use super::result::{CLOSING, OPENING};
use crate::model::text::clip;
use crate::model::{AuthorRole, Error, Finding, Observation, Result, VerificationFailure};
use crate::ui::{harmless, one_line};

/// Bytes of each kind of history in a prompt, which leaves a model most of its window for the
/// work. The context folder always has all of it.
const FINDINGS_BUDGET: usize = 150_000;
const REQUIREMENTS_BUDGET: usize = 50_000;
const OTHER_BUDGET: usize = 25_000;
const ITEM_BUDGET: usize = 6_000;

/// `template` can import `shared` under that name.
pub fn render(template: &str, shared: &str, values: &Value) -> Result<String> {
    let render = || {
        let mut environment = Environment::new();
        environment.set_undefined_behavior(UndefinedBehavior::Strict);
        environment.set_syntax(
            SyntaxConfig::builder().trim_blocks(true).keep_trailing_newline(true).build()?,
        );
        environment.add_filter("quoted", |text: &str| defanged(&Value::from(text).to_string()));
        environment.add_filter("fenced", |text: &str, label: &str| fenced(text, label));
        environment.add_global("OPENING", OPENING);
        environment.add_global("CLOSING", CLOSING);
        environment.add_template("shared", shared)?;
        environment.render_named_str("prompt", template, Serde(values))
    };
    render().map_err(|cause: minijinja::Error| {
        Error::unavailable(format!("could not write the prompt: {cause:#}"))
    })
}

/// A fence longer than any run of backticks in the text, so that nothing in it can close it.
fn fenced(text: &str, label: &str) -> String {
    let text = defanged(text);
    let longest_run = text.split(|c| c != '`').map(str::len).max().unwrap_or(0);
    let fence = "`".repeat(longest_run.max(3) + 1);
    format!("{fence}{label}\n{}\n{fence}", text.trim_end())
}

/// An agent that quotes this cannot thereby print a result block.
fn defanged(text: &str) -> String {
    harmless(text).replace(OPENING, "(CONTROL_RESULT)").replace(CLOSING, "(END_CONTROL_RESULT)")
}

/// The kinds of history, each as `{text, shown, total}`. Maintainers' comments stand apart from the
/// other observations, since they are requirements.
pub fn history(
    findings: &[Finding],
    observations: &[Observation],
    failures: &[VerificationFailure],
) -> Value {
    let finding = |it: &Finding| {
        let place = it
            .path
            .as_ref()
            .map(|path| it.line.map_or(path.clone(), |line| format!("{path}:{line}")));
        let about = [
            Some(format!("round {}", it.round)),
            it.severity.clone(),
            writer(it.role, it.author.as_deref()),
            place,
        ];
        item(
            &format!("{} ({})", it.id, about.into_iter().flatten().collect::<Vec<_>>().join(", ")),
            &it.text,
        )
    };
    let observation = |it: &Observation| {
        let about = [
            writer(it.role, it.author.as_deref()).or_else(|| Some("unknown".into())),
            it.at.map(|at| at.to_string()),
            it.attempt.map(|attempt| format!("on attempt {attempt}")),
        ];
        item(&about.into_iter().flatten().collect::<Vec<_>>().join(", "), &it.text)
    };
    let (requirements, others): (Vec<_>, Vec<_>) =
        observations.iter().partition(|it| it.is_from_maintainer());
    let failure = |it: &VerificationFailure| item(&it.name, &it.text);
    json!({
        "findings": newest(findings.iter().map(finding).collect(), FINDINGS_BUDGET),
        "requirements": newest(requirements.into_iter().map(observation).collect(), REQUIREMENTS_BUDGET),
        "observations": newest(others.into_iter().map(observation).collect(), OTHER_BUDGET),
        "failures": newest(failures.iter().map(failure).collect(), OTHER_BUDGET),
    })
}

/// The role comes first, since a login can be any word.
fn writer(role: Option<AuthorRole>, login: Option<&str>) -> Option<String> {
    let words: Vec<_> = role.map(AuthorRole::as_str).into_iter().chain(login).collect();
    (!words.is_empty()).then(|| words.join(" "))
}

fn item(heading: &str, text: &str) -> String {
    format!("--- {}\n{}\n", clip(&one_line(heading), 400), clip(text.trim(), ITEM_BUDGET))
}

fn newest(items: Vec<String>, budget: usize) -> Value {
    let mut spent = 0;
    let fits = |item: &&String| {
        spent += item.len();
        spent <= budget
    };
    let shown = items.iter().rev().take_while(fits).count();
    json!({ "text": items[items.len() - shown..].join("\n"), "shown": shown, "total": items.len() })
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn nothing_inside_a_fence_can_close_it() {
        let fenced = fenced(&format!("```\n``\x1b[0m```\n{OPENING}"), "untrusted");
        assert_eq!(fenced, "``````untrusted\n```\n`````\n(CONTROL_RESULT)\n``````");
    }

    #[test]
    fn a_history_that_must_be_cut_keeps_its_end() {
        let items = ["old", "mid", "new"].map(String::from).to_vec();
        assert_eq!(newest(items, 7), json!({ "text": "mid\nnew", "shown": 2, "total": 3 }));
    }
}
