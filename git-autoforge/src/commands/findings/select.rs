//! Which findings a word after `--dismiss`, `--defer` or `--restore` means.

use crate::journal::RulingAction;
use crate::model::{Finding, ReviewHistory, Severity};
use crate::reviews::is_routine;

/// An id means that finding. `all`, a round or a severity means those of the open findings or, to
/// restore, of the ruled ones. `None` means that the word is none of these.
pub fn select<'a>(
    word: &str,
    action: RulingAction,
    history: &'a ReviewHistory,
) -> Option<Vec<&'a Finding>> {
    let word = word.trim().to_lowercase();
    if let Some(named) = history.all_findings().find(|it| it.id.eq_ignore_ascii_case(&word)) {
        return Some(vec![named]);
    }
    let round = history.rounds.iter().find(|round| word == format!("r{}", round.number));
    let is_own_word =
        |it: &Finding| it.severity.as_ref().is_some_and(|own| own.eq_ignore_ascii_case(&word));
    let is_of = |it: &Finding, class| it.severity_class() == Some(class) && !is_routine(it);
    let fits: &dyn Fn(&Finding) -> bool = match (word.as_str(), round) {
        ("all", _) => &|_| true,
        ("minor", _) => &is_routine,
        ("major", _) => &|it| is_of(it, Severity::Major),
        ("blocker", _) => &|it| is_of(it, Severity::Blocker),
        (_, Some(_)) => &|it| it.attempt.is_none() && round.is_some_and(|of| of.number == it.round),
        _ if history.all_findings().any(is_own_word) => &is_own_word,
        _ => return None,
    };
    let mut findings = match action {
        RulingAction::Restore => history.ruled_out.iter().map(|it| &it.finding).collect(),
        _ => open(history),
    };
    findings.retain(|finding| fits(finding));
    Some(findings)
}

/// Nothing has been pushed for a finding on the present head, so resolving it has not fixed it.
fn open(history: &ReviewHistory) -> Vec<&Finding> {
    let on_head = history.rounds.last().filter(|_| !history.head_is_newer).map(|it| it.number);
    let all = history.rounds.iter().flat_map(|round| &round.findings);
    all.filter(|finding| !finding.is_resolved || Some(finding.round) == on_head).collect()
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::model::{Disposition, RuledOut};

    #[test]
    fn a_word_selects_the_open_findings_that_it_describes() {
        let finding = |id: &str, severity: &str, is_resolved| Finding {
            id: id.into(),
            round: id[1..2].parse().unwrap(),
            severity: Some(severity.to_owned()).filter(|word| !word.is_empty()),
            is_resolved,
            ..Finding::default()
        };
        let mut history = ReviewHistory::from_stored([
            finding("R1-F1", "nit", true),
            finding("R1-F2", "low", false),
            finding("R1-F3", "high", false),
            finding("R2-F1", "nit", true),
            finding("R2-F2", "critical", false),
            finding("R2-F3", "", false),
        ]);
        let finding = finding("R2-F4", "nit", false);
        history.ruled_out.push(RuledOut { finding, ruling: Disposition::Dismissed, reason: None });
        let ids = |word, action| {
            let findings = select(word, action, &history)?.into_iter();
            Some(findings.map(|it| it.id.as_str()).collect::<Vec<_>>().join(" "))
        };
        for (word, expected) in [
            ("minor", Some("R1-F2 R2-F1")),
            ("Major", Some("R1-F3")),
            ("blocker", Some("R2-F2")),
            ("nit", Some("R2-F1")),
            ("R1", Some("R1-F2 R1-F3")),
            ("all", Some("R1-F2 R1-F3 R2-F1 R2-F2 R2-F3")),
            (" r1-f1", Some("R1-F1")),
            ("R3", None),
            ("R1-F9", None),
            ("minr", None),
        ] {
            assert_eq!(ids(word, RulingAction::Defer).as_deref(), expected, "{word}");
        }
        assert_eq!(ids("minor", RulingAction::Restore).as_deref(), Some("R2-F4"));
    }
}
