//! Runs a fuzzer's input through a format, from its parser to the disk.

use super::Format;
use super::trial::Trial;

pub fn hashline(input: &[u8]) {
    run(Format::Hashline, input);
}

pub fn replace(input: &[u8]) {
    run(Format::Replace, input);
}

pub fn sloppy(input: &[u8]) {
    run(Format::Sloppy, input);
}

pub fn apply_patch(input: &[u8]) {
    run(Format::ApplyPatch, input);
}

/// The input is a payload, then optionally a NUL and the content of `a.rs` and `b.md`.
fn run(format: Format, input: &[u8]) {
    const CONTENT: &str =
        "/// doc\nfn a() {\r\n    b(\u{201c}x\u{201d}); \n\n    b(1);\n}\n# c\nend";
    let (payload, content) = match memchr::memchr(0, input) {
        Some(nul) => (&input[..nul], &input[nul + 1..]),
        None => (input, CONTENT.as_bytes()),
    };
    let trial = Trial::new(&[("a.rs", content), ("b.md", content)]);
    let payload = String::from_utf8_lossy(payload);
    // Few inputs would get past the first line if the fuzzer had to find it, so try it both ways.
    let framed = match format {
        Format::Hashline => format!("[a.rs]\n{payload}"),
        Format::Replace => {
            let (old, new) = payload.split_once('|').unwrap_or((&payload, ""));
            let all = payload.len().is_multiple_of(2);
            serde_json::json!({ "path": "a.rs", "old_string": old, "new_string": new, "replace_all": all }).to_string()
        }
        Format::Sloppy => format!("*** Edit File: a.rs\n*** Find\n{payload}"),
        Format::ApplyPatch => {
            format!("*** Begin Patch\n*** Update File: a.rs\n{payload}\n*** End Patch")
        }
    };
    if trial.edit(format, &payload).is_err() && trial.edit(format, &framed).is_ok() {
        let edited = trial.content("a.rs").unwrap_or_default();
        let was_text = str::from_utf8(content).is_ok() && !content.contains(&0);
        let is_text = str::from_utf8(&edited).is_ok() && !edited.contains(&0);
        assert!(
            if was_text { is_text } else { edited == content },
            "text became binary, or the reverse"
        );
    }
}
