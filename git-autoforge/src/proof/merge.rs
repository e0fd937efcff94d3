//! Merges two sets of edits to a test file, and never leaves a conflict.

use std::ops::Range;

use imara_diff::{Algorithm, Diff, InternedInput};

/// Where both sides insert lines at one place, as when each adds a test at the end, both are kept.
/// Where they change the same lines, `theirs` wins.
pub fn merge(ancestor: &str, ours: &str, theirs: &str) -> String {
    let (mut edits, preferred) = (edits_to(ancestor, ours), edits_to(ancestor, theirs));
    edits.retain(|own| {
        let overlaps = |lines: &Range<usize>| own.0.start < lines.end && lines.start < own.0.end;
        !preferred.iter().any(|other| other == own || overlaps(&other.0))
    });
    edits.extend(preferred);
    edits.sort_by_key(|(lines, _)| (lines.start, lines.end));

    let lines: Vec<_> = ancestor.split_inclusive('\n').collect();
    let (mut merged, mut next) = (String::new(), 0);
    for (replaced, text) in edits {
        merged.extend(lines[next..replaced.start].iter().copied());
        merged += &text;
        next = replaced.end;
    }
    merged + &lines[next..].concat()
}

/// The lines of `before` that are replaced, each range with its new text.
pub fn edits_to(before: &str, after: &str) -> Vec<(Range<usize>, String)> {
    let input = InternedInput::new(before, after);
    let mut diff = Diff::compute(Algorithm::Histogram, &input);
    diff.postprocess_lines(&input);
    let lines: Vec<_> = after.split_inclusive('\n').collect();
    let range = |range: Range<u32>| range.start as usize..range.end as usize;
    diff.hunks().map(|hunk| (range(hunk.before), lines[range(hunk.after)].concat())).collect()
}

#[cfg(test)]
mod tests {
    use super::merge;

    #[test]
    fn both_sides_are_kept_unless_they_change_the_same_lines() {
        for (ours, theirs, merged) in [
            ("A\nb\nc\n", "a\nb\nC\n", "A\nb\nC\n"),
            ("a\nb\nc\nx\n", "a\nb\nc\ny\n", "a\nb\nc\nx\ny\n"),
            ("a\nb\nc\nx\n", "a\nb\nc\nx\n", "a\nb\nc\nx\n"),
            ("a\nx\nc\n", "a\ny\nc\n", "a\ny\nc\n"),
            ("a\nb\nx\nc\n", "a\n", "a\n"),
        ] {
            assert_eq!(merge("a\nb\nc\n", ours, theirs), merged);
        }
    }
}
