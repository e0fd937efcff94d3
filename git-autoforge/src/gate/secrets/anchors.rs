//! Finds a few hundred short literals in one pass.
//!
//! An Aho-Corasick automaton for them takes longer to build than a usual push takes to check. This
//! is a hash table of their first three bytes, which costs nearly nothing to fill.

use std::ops::Range;

const SLOT_BITS: u32 = 14;

pub struct Anchor<T> {
    text: &'static [u8],
    any_case: bool,
    value: T,
}

impl<T> Anchor<T> {
    pub fn exact(text: &'static str, value: T) -> Self {
        Self { text: text.as_bytes(), any_case: false, value }
    }

    pub fn any_case(text: &'static str, value: T) -> Self {
        Self { any_case: true, ..Self::exact(text, value) }
    }

    fn slot(&self) -> usize {
        slot([self.text[0], self.text[1], self.text[2], 0])
    }
}

pub struct Anchors<T> {
    /// Ordered by slot.
    anchors: Vec<(usize, Anchor<T>)>,
    /// For each slot, one more than the index of its first anchor, or zero.
    first: Box<[u16; 1 << SLOT_BITS]>,
}

impl<T: Copy> Anchors<T> {
    /// Each anchor has at least three bytes.
    pub fn new(anchors: Vec<Anchor<T>>) -> Self {
        let mut anchors: Vec<_> = anchors.into_iter().map(|a| (a.slot(), a)).collect();
        anchors.sort_by_key(|(slot, _)| *slot);
        let mut first = Box::new([0; 1 << SLOT_BITS]);
        for (index, (slot, _)) in anchors.iter().enumerate().rev() {
            first[*slot] = index as u16 + 1;
        }
        Self { anchors, first }
    }

    /// Reports every anchor from left to right, except one in the last three bytes.
    pub fn each(&self, text: &[u8], mut found: impl FnMut(Range<usize>, T)) {
        let mut from = 0;
        while let Some(skipped) = self.next_candidate(&text[from..]) {
            let at = from + skipped;
            let slot = slot([text[at], text[at + 1], text[at + 2], 0]);
            let sharing = self.anchors[usize::from(self.first[slot]) - 1..].iter();
            for (_, anchor) in sharing.take_while(|(other, _)| *other == slot) {
                let span = at..at + anchor.text.len();
                let matches = text.get(span.clone()).is_some_and(|here| match anchor.any_case {
                    true => here.eq_ignore_ascii_case(anchor.text),
                    false => here.iter().eq(anchor.text),
                });
                if matches {
                    found(span, anchor.value);
                }
            }
            from = at + 1;
        }
    }

    fn next_candidate(&self, text: &[u8]) -> Option<usize> {
        text.array_windows().position(|&four| self.first[slot(four)] != 0)
    }
}

/// Hashes the first three bytes, ignoring case.
fn slot(bytes: [u8; 4]) -> usize {
    let folded = u32::from_le_bytes(bytes) & 0x00df_dfdf;
    (folded.wrapping_mul(0x9e37_79b1) >> (32 - SLOT_BITS)) as usize
}
