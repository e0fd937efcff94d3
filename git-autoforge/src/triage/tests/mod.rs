mod causes;
mod counts;
mod keep;
mod origins;

use std::collections::BTreeSet;

use super::facts::{self, CommitFacts};
use super::version::{File, Version, lines_of};
use super::*;
use crate::config::{Config, ReviewSettings};
use crate::forge::DEFAULT_PROVIDER;
use crate::model::{Error, Finding, Result, Round};

fn settings() -> ReviewSettings {
    Config::from_parts("", &[]).unwrap().review
}

fn by_counts(case: Case<'_>, settings: &ReviewSettings) -> Judgement {
    judge(case, Err(Error::unavailable("no clone")), settings)
}

/// Files, each as its lines with a space between them.
type Tree<'a> = &'a [(&'a str, &'a str)];

#[derive(Default)]
struct Change {
    base: Vec<(String, String)>,
    versions: Vec<Version>,
    rounds: Vec<Round>,
    declined: Vec<String>,
}

impl Change {
    fn on(&mut self, base: Tree) -> &mut Self {
        self.base = base.iter().map(|(path, text)| ((*path).into(), (*text).into())).collect();
        self
    }

    /// Reviews a head. A finding is `path:line`, then optionally its severity.
    fn round(&mut self, head: Tree, findings: &[&str]) -> &mut Self {
        let base: Vec<_> = self.base.iter().map(|(path, text)| (&**path, &**text)).collect();
        let lines = |tree: Tree, path: &str| {
            let text = tree.iter().find(|file| file.0 == path).map_or("", |file| file.1);
            lines_of(text.replace(' ', "\n").replace('_', " ").as_bytes())
        };
        let paths: BTreeSet<_> = base.iter().chain(head).map(|file| file.0).collect();
        let file =
            |path: &str| (path.into(), File { base: lines(&base, path), head: lines(head, path) });
        let mut version =
            Version { files: paths.into_iter().map(file).collect(), ..Version::default() };
        version.detect_renames();
        self.versions.push(version);

        let round = self.rounds.len() as u32 + 1;
        let finding = |(text, index): (&&str, u32)| {
            let (place, severity) =
                text.split_once(' ').map_or((*text, None), |(a, b)| (a, Some(b.into())));
            let (path, line) =
                place.split_once(':').map(|(a, b)| (a.into(), b.parse().unwrap())).unzip();
            Finding {
                id: format!("R{round}-F{index}"),
                round,
                severity,
                path,
                line,
                ..Finding::default()
            }
        };
        let findings = findings.iter().zip(1..).map(finding).collect();
        self.rounds.push(Round { number: round, head: Some(round.to_string()), findings });
        self
    }

    /// One round for each text of the file `a`, with the same findings.
    fn of(texts: &[&str], findings: &[&str]) -> Self {
        let mut change = Self::default();
        for text in texts {
            change.round(&[("a", text)], findings);
        }
        change
    }

    /// Makes the first finding of these rounds repeat that of the round before.
    fn repeating(mut self, rounds: &[usize]) -> Self {
        for round in rounds {
            self.rounds[round - 1].findings[0].repeats = Some(format!("R{}-F1", round - 1));
        }
        self
    }

    fn case(&self) -> Case<'_> {
        let (rounds, declined) = (&self.rounds, &self.declined);
        Case { rounds, declined, name: "7", provider: Some(DEFAULT_PROVIDER), ..Case::default() }
    }

    fn facts(&self) -> Result<CommitFacts> {
        let mut indexes = 0..;
        let reviewed =
            self.rounds.iter().map(|round| round.head.as_ref().and_then(|_| indexes.next()));
        let is_test = |path: &str| path.starts_with("tests/");
        CommitFacts::of(&self.rounds, &reviewed.collect::<Vec<_>>(), &self.versions, is_test)
    }

    /// Makes the latest round one whose commit is gone.
    fn gone(&mut self) -> &mut Self {
        self.versions.pop();
        self.rounds.last_mut().unwrap().head = None;
        self
    }

    fn judge(&self) -> Judgement {
        judge(self.case(), self.facts(), &settings())
    }

    fn cause(&self) -> Cause {
        self.judge().cause
    }

    /// Of the latest round's findings.
    fn origins(&self) -> String {
        let all = self.judge().origins.unwrap().findings;
        let latest = all.iter().filter(|it| it.round as usize == self.rounds.len());
        let word = |it: &facts::FindingOrigin| it.origin.map_or("?".into(), |it| format!("{it:?}"));
        latest.map(word).collect::<Vec<_>>().join(" ")
    }
}

fn numbered(prefix: &str, count: usize) -> String {
    (0..count).map(|n| format!("{prefix}{n}")).collect::<Vec<_>>().join(" ")
}

const CHURN: [&str; 4] = ["x v1", "x v2", "x v3", "x v4"];
