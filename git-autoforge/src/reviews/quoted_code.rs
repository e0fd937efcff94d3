//! Removes the code that reviews quote, so that a prompt does not show the old attempt's solution.

use crate::model::REPLY;

const LEFT_OUT: &str = "[a block of the old code is left out]";

/// The text with a note in place of each `suggestion`, `diff` or `patch` block.
pub fn without_quoted_code(text: &str) -> String {
    // A fence that one comment leaves open must not swallow the replies to it.
    text.split(REPLY).map(in_one_comment).collect::<Vec<_>>().join(REPLY)
}

/// It reads lines, not Markdown, since a finding is often cut out of a list or a quotation.
fn in_one_comment(text: &str) -> String {
    let fence = pattern!(r"^((?:[\s>]|[-*+] |[0-9]+[.)] )*)(`{3,}|~{3,})\s*([^`]*)$");
    let quotes_code = pattern!(r"(?i)^(?:suggestion|u?diff|patch)\b");
    let (mut kept, mut open) = (Vec::new(), None::<(&str, bool)>);
    for line in text.split('\n') {
        let parts = fence.captures(line.trim_end()).map(|found| found.extract().1);
        match (open, parts) {
            (None, Some([prefix, run, info])) => {
                let is_left_out = quotes_code.is_match(info);
                open = Some((run, is_left_out));
                kept.push(if is_left_out { format!("{prefix}{LEFT_OUT}") } else { line.into() });
            }
            (None, None) => kept.push(line.into()),
            (Some((opening, is_left_out)), _) => {
                kept.extend((!is_left_out).then(|| line.into()));
                // In a diff of a Markdown file, a fence after `+` or `-` is content.
                let closing = line.trim_start_matches([' ', '\t', '>']).trim_end();
                if closing.starts_with(opening) && closing.chars().all(|c| opening.contains(c)) {
                    open = None;
                }
            }
        }
    }
    kept.join("\n")
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_suggestions_and_diffs_are_left_out() {
        for (text, expected) in [
            ("Do:\n```suggestion\nold\n```\nPlease", "Do:\n…\nPlease"),
            ("```suggestion:-0+2\r\nold\r\n```\r\nPlease", "…\nPlease"),
            ("> ~~~ Diff\n> -old\n> ~~~\nPlease", "> …\nPlease"),
            ("1. ```patch\n   -old\n   ```\n2. Next", "1. …\n2. Next"),
            ("````diff\n ```\n-old\n````\nPlease", "…\nPlease"),
            ("```diff\n- ```\n-old\n```\nPlease", "…\nPlease"),
            ("```diff\n-old\n\nReply from a:\nNo", "…\n\nReply from a:\nNo"),
            ("```sh\ncart --total\n```\n```diff\n-old\n```", "```sh\ncart --total\n```\n…"),
        ] {
            assert_eq!(without_quoted_code(text).replace(LEFT_OUT, "…"), expected, "{text}");
        }
        for text in ["Use ```diff``` here\nok", "```diff``` is inline\nok", "```different\nx\n```"]
        {
            assert_eq!(without_quoted_code(text), text);
        }
    }
}
