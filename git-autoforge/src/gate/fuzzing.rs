//! What must hold for any input to the gate's parsers. Fuzz targets and property tests call these.

use std::sync::LazyLock;

use super::syntax::EVERYTHING;
use super::{Gate, ViolationKind, hook};

static GATE: LazyLock<Gate> =
    LazyLock::new(|| Gate::new(&Default::default()).expect("the default settings are valid"));

/// No line is dropped, and what was read reads the same when written out again.
pub fn hook_input(input: &[u8]) {
    let Ok(updates) = hook::parse_updates(input) else { return };
    let text = String::from_utf8_lossy(input);
    assert_eq!(updates.len(), text.lines().filter(|line| !line.trim().is_empty()).count());
    let id = |id: Option<_>| id.map_or("0".repeat(40), |id| format!("{id}"));
    let lines =
        updates.iter().map(|u| format!("{} {} {} {}\n", u.local, id(u.new), u.remote, id(u.old)));
    assert_eq!(hook::parse_updates(lines.collect::<String>().as_bytes()), Ok(updates));
}

/// Each reference parses the same on its own, and nothing before one can hide it.
pub fn keywords(input: &[u8]) {
    let text = String::from_utf8_lossy(input);
    let references = EVERYTHING.references(&text);
    assert!(references.is_sorted_by_key(|reference| reference.span.start));
    for reference in &references {
        let alone = EVERYTHING.references(&text[reference.span.clone()]);
        assert_eq!(alone[0].to_string(), reference.to_string());
    }
    assert_eq!(EVERYTHING.references(&EVERYTHING.without_actions(&text)), []);
    let last = EVERYTHING.references(&format!("{text}\n\nFixes #{}", 7)).pop();
    assert_eq!(last.map(|reference| (reference.number, reference.negated)), Some((7, false)));
}

/// Text that passes cannot hide what is appended to it, and redaction leaves no credential.
pub fn published_text(input: &[u8]) {
    let text = String::from_utf8_lossy(input);
    let findings = GATE.check_text(&text, &EVERYTHING);
    let lines = 1..=text.split('\n').count();
    assert!(findings.iter().all(|found| found.line.is_some_and(|line| lines.contains(&line))));
    if findings.is_empty() {
        let appended = GATE.check_text(&format!("{text}\n\n@someone"), &EVERYTHING);
        assert!(appended.iter().any(|found| found.kind == ViolationKind::Mention));
    }
    let redacted = GATE.redact(&text);
    assert_eq!(GATE.redact(&redacted), redacted);
    let was_found = findings.iter().any(|found| found.kind == ViolationKind::Secret);
    assert!(!was_found || redacted != text || text.contains('\0') || text.contains("[redacted "));
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;
    use proptest::test_runner::RngSeed;

    #[rustfmt::skip]
    const PIECES: [&str; 55] = [
        "fixes", "Close", "not", "#", "12", "o/r", "GH-", "https://", "/issues/", " ", " ", "\n", "\n\n",
        "\r", ":", "@", "&#64;", "a", "é", "`", "```", "~~~", "<!--", "-->", "<pre>", "<", "> ", "- ",
        "    ", "|", "ai-", "token=", "\"", "AKIA", "Q7XK2MZP4WJ5RT3B", "[redacted jwt]", "Bearer ",
        "curl -u ", "mysql -p", "echo ", "'", "password: ", "identified by ", "login(", "@tcp(", "?sig=",
        "QUtJQVE3WEsyTVpQ", "NFdKNVJUM0Ig", "(",
        "reopens", "!", "/pulls/", "refs/heads/x ", "0000000000000000000000000000000000000000", "\\",
    ];

    proptest! {
        #![proptest_config(ProptestConfig {
            cases: 2000, rng_seed: RngSeed::Fixed(5), failure_persistence: None, ..Default::default()
        })]

        #[test]
        fn the_properties_hold_for_generated_input(
            pieces in prop::collection::vec(prop::sample::select(&PIECES[..]), 0..14)
        ) {
            for check in [super::hook_input, super::keywords, super::published_text] {
                check(pieces.concat().as_bytes());
            }
        }
    }
}
