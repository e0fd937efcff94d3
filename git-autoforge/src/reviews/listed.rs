//! Reads the open findings that Autoforge has listed in a description, for a clone with no journal.

use pulldown_cmark::{Event, Parser, Tag, TagEnd};

use crate::forge::marker::{self, Marker};
use crate::model::{CommitId, Finding};

/// The findings that a pull request took over from the one that it replaces, and its head then.
pub fn listed_findings(description: &str) -> Option<(CommitId, Vec<Finding>)> {
    let marker = marker::Inherited::find(description)?;
    let (_, list) = description.rsplit_once(&marker.render())?;
    let (mut findings, mut text, mut url) = (Vec::new(), String::new(), None);
    for event in Parser::new(list).take_while(|it| !matches!(it, Event::End(TagEnd::List(_)))) {
        match event {
            Event::Start(Tag::Link { dest_url, .. }) if text.is_empty() => {
                url = Some(dest_url.into_string())
            }
            // Word joiners were put in so that the text could mention and close nothing.
            Event::Text(words) | Event::Code(words) => text += &words.replace('\u{2060}', ""),
            Event::End(TagEnd::Item) => {
                findings.extend(read_item(&std::mem::take(&mut text), url.take()))
            }
            _ => {}
        }
    }
    Some((marker.head, findings))
}

fn read_item(item: &str, url: Option<String>) -> Option<Finding> {
    let found = pattern!(r"^(R[0-9]+-F[0-9]+)(?: \(([^)]*)\))?(?: in (.+?)(?::([0-9]+))?)?: (.*)$");
    let found = found.captures(item)?;
    let field = |index| found.get(index).map(|it| it.as_str().to_owned());
    Some(Finding {
        id: field(1)?,
        severity: field(2),
        path: field(3),
        line: field(4).and_then(|line| line.parse().ok()),
        text: field(5)?,
        url,
        ..Finding::default()
    })
}
