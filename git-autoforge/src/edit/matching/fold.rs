//! Look-alike characters, which models tend to retype as ASCII.

use std::borrow::Cow;

fn plain(c: char) -> char {
    match c {
        '\u{2018}'..='\u{201b}' => '\'',
        '\u{201c}'..='\u{201f}' => '"',
        '\u{2010}'..='\u{2015}' | '\u{2212}' => '-',
        '\u{a0}' | '\u{1680}' | '\u{2000}'..='\u{200a}' | '\u{202f}' | '\u{205f}' | '\u{3000}' => {
            ' '
        }
        _ => c,
    }
}

/// Replaces look-alikes with ASCII. The result is borrowed exactly when there are none.
pub fn fold(text: &str) -> Cow<'_, str> {
    if text.is_ascii() || text.chars().all(|c| plain(c) == c) {
        return text.into();
    }
    text.chars().map(plain).collect::<String>().into()
}

/// Maps an offset in folded text back to the original.
pub struct Unfolding {
    /// The offset after each folded character, and how many bytes were lost up to there.
    losses: Vec<(usize, usize)>,
}

impl Unfolding {
    pub fn of(original: &str) -> Self {
        let mut lost = 0;
        let folded = original.char_indices().filter(|&(_, c)| plain(c) != c);
        let losses = folded.map(|(offset, c)| {
            lost += c.len_utf8() - 1;
            (offset + c.len_utf8() - lost, lost)
        });
        Self { losses: losses.collect() }
    }

    pub fn offset(&self, folded: usize) -> usize {
        let passed = self.losses.partition_point(|&(after, _)| after <= folded);
        folded + self.losses[..passed].last().map_or(0, |&(_, lost)| lost)
    }
}
