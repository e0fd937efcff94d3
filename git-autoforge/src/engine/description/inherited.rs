//! The part of a description that lists the old pull request's findings that are still open.
//!
//! A clone that has no journal reads them back from it, with [`crate::reviews::listed_findings`].

use super::{code, inert, rulings};
use crate::forge::marker::{self, Marker};
use crate::gate::Syntax;
use crate::journal::Publication;
use crate::model::Finding;
use crate::reviews::gist;
use crate::ui::one_line;

/// How much of each finding's text is shown. The first length with which all fit is used.
const LENGTHS: [usize; 3] = [600, 150, 30];

/// Lists as many as fit into `room` bytes.
pub(super) fn section(
    all: &[Finding],
    publication: &Publication<'_>,
    syntax: &Syntax,
    room: usize,
) -> String {
    let origin = match publication.part {
        Some(_) => "These are from the old pull request's review, and belong to this part",
        None => {
            "These reached the old pull request while this one was being built, so it does not answer them"
        }
    };
    let marker = marker::Inherited { head: publication.head.clone() }.render();
    let with = |length: usize, listed: usize| {
        let lines = String::from_iter(all[..listed].iter().map(|it| line(it, length)));
        let more = match all.len() - listed {
            0 => String::new(),
            more => format!("- {more} more, which `git autoforge findings` lists\n"),
        };
        let lines = syntax.without_actions(&lines);
        format!("**Open findings.** {origin}:\n\n{marker}\n\n{lines}{more}\n")
    };
    let whole = LENGTHS.into_iter().map(|length| with(length, all.len()));
    let fewer =
        std::iter::successors(Some(all.len()), |count| (*count > 0).then(|| count * 9 / 10));
    let mut sections = whole.chain(fewer.map(|listed| with(LENGTHS[2], listed)));
    sections.find(|section| section.len() <= room).filter(|_| !all.is_empty()).unwrap_or_default()
}

fn line(finding: &Finding, length: usize) -> String {
    let severity = finding.severity.as_ref().map(|it| format!(" ({})", inert(&one_line(it))));
    let number = finding.line.map(|line| format!(":{line}")).unwrap_or_default();
    let place =
        finding.path.as_ref().map(|path| format!(" in {}", code(&format!("{path}{number}"))));
    let details = severity.unwrap_or_default() + &place.unwrap_or_default();
    format!("- {}{details}: {}\n", rulings::link(finding), inert(&gist(finding, length)))
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::forge::DEFAULT_PROVIDER;
    use crate::reviews::listed_findings;

    fn read_back(findings: &[Finding], room: usize) -> Vec<Finding> {
        let (head, branch) = (&"a".repeat(40).parse().unwrap(), || "b".parse().unwrap());
        let publication =
            Publication { index: 0, branch: branch(), base: branch(), head, title: "", part: None };
        let text = section(findings, &publication, DEFAULT_PROVIDER.syntax(), room);
        assert!(text.len() <= room && DEFAULT_PROVIDER.syntax().references(&text).is_empty());
        let body =
            format!("- R9-F9: before\n\n{text}Other:\n\n- R8-F8: after").replace('\n', "\r\n");
        listed_findings(&body).unwrap().1
    }

    #[test]
    fn the_list_is_read_back_as_it_was_written() {
        let findings = [
            Finding {
                id: "R1-F1".into(),
                text: "No place: fixes #3, @you <b> *a*".into(),
                ..Finding::default()
            },
            Finding {
                id: "R2-F1".into(),
                text: "`total()` is [wrong](x) & slow".into(),
                severity: Some("high".into()),
                path: Some("src/@scope/__init__.py".into()),
                line: Some(12),
                url: Some("https://forge.example/o/r/issues/1#discussion_r5".into()),
                ..Finding::default()
            },
        ];
        assert_eq!(read_back(&findings, 1000), findings);
    }

    #[test]
    fn texts_are_shortened_before_a_finding_is_left_out() {
        let finding =
            |n| Finding { id: format!("R1-F{n}"), text: "word ".repeat(200), ..Finding::default() };
        let findings: Vec<_> = (1..=500).map(finding).collect();
        assert_eq!(read_back(&findings, 30_000).len(), 500);
        assert!((100..250).contains(&read_back(&findings, 10_000).len()));
    }
}
