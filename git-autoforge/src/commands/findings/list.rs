//! The findings, as text and as JSON.

use anstyle::{AnsiColor, Style};
use serde::Serialize;
use serde_json::{Value, json};

use super::subject::Subject;
use crate::gate::Gate;
use crate::journal::redact_json;
use crate::model::text::clip;
use crate::model::{Finding, FindingKey, ReviewHistory};
use crate::ui::table::{self, Cell, DIM, Fit, Table};
use crate::ui::{Ui, one_line};

const ADDED: &str = "added";

#[derive(Serialize)]
struct Row<'a> {
    #[serde(flatten)]
    finding: &'a Finding,
    ruling: Option<&'static str>,
    reason: Option<&'a str>,
}

fn rows(history: &ReviewHistory) -> Vec<Row<'_>> {
    let counting = history.findings().map(|finding| Row {
        finding,
        ruling: finding.key.as_ref().is_some_and(FindingKey::is_added).then_some(ADDED),
        reason: None,
    });
    let ruled_out = history.ruled_out.iter().map(|it| Row {
        finding: &it.finding,
        ruling: Some(it.ruling.as_str()),
        reason: it.reason.as_deref(),
    });
    let mut rows: Vec<_> = counting.chain(ruled_out).collect();
    rows.sort_by_cached_key(|row| row.finding.position());
    rows
}

pub fn document(history: &ReviewHistory, gate: &Gate) -> Value {
    // Reviewers quote leaked credentials, and this may end up in a log.
    let mut document = json!({ "findings": rows(history) });
    redact_json(gate, &mut document);
    document
}

pub fn show(history: &ReviewHistory, subject: &Subject, gate: &Gate, ui: &Ui) {
    let rows = rows(history);
    if rows.is_empty() {
        return ui.progress().note(&format!("{} has no findings", subject.target.change.url));
    }
    let Some(width) = table::terminal_width() else {
        let lines = rows.iter().map(|row| table::tab_separated(&row.fields(gate).map(Cell::plain)));
        return ui.out_raw(String::from_iter(lines).as_bytes());
    };
    let mut table = Table::new(&[
        ("ID", Fit::Fixed),
        ("RULING", Fit::Fixed),
        ("AUTHOR", Fit::Optional),
        ("PLACE", Fit::Cut),
        ("FINDING", Fit::Cut),
    ]);
    for row in &rows {
        let [id, ruling, author, place, text, reason] = row.fields(gate);
        let style = if row.ruling.is_some_and(|it| it != ADDED) { DIM } else { Style::new() };
        let cells = vec![
            Cell::styled(id, style.bold()),
            Cell::styled(ruling, AnsiColor::Yellow.on_default()),
            Cell::styled(author, style),
            Cell::styled(place, style),
            Cell::styled(text, style),
        ];
        table.row(cells, &reason);
    }
    ui.out_styled(table.render(Some(width)).trim_end());
}

impl Row<'_> {
    fn fields(&self, gate: &Gate) -> [String; 6] {
        let Finding { id, author, path, line, text, .. } = self.finding;
        let line = line.map(|line| format!(":{line}")).unwrap_or_default();
        let place = path.as_ref().map(|path| format!("{path}{line}")).unwrap_or_default();
        let (ruling, author) =
            (self.ruling.unwrap_or_default(), author.as_deref().unwrap_or_default());
        let texts = [id, ruling, author, &place, text, self.reason.unwrap_or_default()];
        texts.map(|text| one_line(&gate.redact(text)))
    }
}

pub fn gist(text: &str, gate: &Gate) -> String {
    clip(&one_line(&gate.redact(text)), 100).into_owned()
}
