//! Finds a few hundred short literals in one pass.
//!
//! This is a hash table of their first three bytes, which costs nearly nothing to fill. For the
//! same literals, the DFA of the aho-corasick crate takes over a millisecond to build, which every
//! push would pay, and searches at half the speed.

use std::ops::Range;

const SLOT_BITS: u32 = 14;
/// How many places are tested between two branches.
const BLOCK: usize = 8;
/// How many slots share an entry of the index, which keeps it small.
const GROUP: usize = 16;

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

    fn matches(&self, here: &[u8]) -> bool {
        match self.any_case {
            true => here.eq_ignore_ascii_case(self.text),
            false => here.iter().eq(self.text),
        }
    }
}

pub struct Anchors<T> {
    /// Ordered by slot.
    anchors: Vec<(usize, Anchor<T>)>,
    /// For each slot, the [`fourth_bit`] of each of its anchors. Most words that start like an
    /// anchor differ there.
    fourth_bytes: Box<[u8; 1 << SLOT_BITS]>,
    /// For each [`GROUP`] of slots, the index of its first anchor.
    first: Vec<u16>,
}

impl<T: Copy> Anchors<T> {
    /// Each anchor has at least three bytes.
    pub fn new(anchors: Vec<Anchor<T>>) -> Self {
        let mut anchors: Vec<_> =
            anchors.into_iter().map(|a| (slot([a.text[0], a.text[1], a.text[2], 0]), a)).collect();
        anchors.sort_by_key(|(slot, _)| *slot);
        let mut fourth_bytes = Box::new([0; 1 << SLOT_BITS]);
        let mut first = vec![0; (1 << SLOT_BITS) / GROUP];
        for (index, (slot, anchor)) in anchors.iter().enumerate().rev() {
            fourth_bytes[*slot] |= anchor.text.get(3).map_or(u8::MAX, |&byte| fourth_bit(byte));
            first[slot / GROUP] = index as u16;
        }
        Self { anchors, fourth_bytes, first }
    }

    /// Reports every anchor from left to right, except one in the last three bytes.
    pub fn each(&self, text: &[u8], mut found: impl FnMut(Range<usize>, T)) {
        let mut from = 0;
        while from + 3 < text.len() {
            let (start, mut entries) = self.next_block(text, from);
            while entries != 0 {
                let place = entries.trailing_zeros() as usize / 8;
                let (at, bits) = (start + place, (entries >> (8 * place)) as u8);
                entries &= !(0xff << (8 * place));
                if bits & fourth_bit(text[at + 3]) != 0 {
                    self.each_at(text, at, &mut found);
                }
            }
            from = start + BLOCK;
        }
    }

    /// The start of the next block in which an anchor may begin, and the `fourth_bytes` entry of
    /// each place in it, one in each byte.
    fn next_block(&self, text: &[u8], mut at: usize) -> (usize, u64) {
        let entries = |block: &[u8]| {
            let each = block.array_windows().map(|&four| self.fourth_bytes[slot(four)]);
            each.enumerate().fold(0, |all, (place, bits)| all | u64::from(bits) << (8 * place))
        };
        while let Some(block) = text[at..].first_chunk::<{ BLOCK + 3 }>() {
            match entries(block) {
                0 => at += BLOCK,
                found => return (at, found),
            }
        }
        (at, entries(&text[at..]))
    }

    fn each_at(&self, text: &[u8], at: usize, found: &mut impl FnMut(Range<usize>, T)) {
        let slot = slot([text[at], text[at + 1], text[at + 2], 0]);
        let group = self.anchors[usize::from(self.first[slot / GROUP])..].iter();
        for (_, anchor) in group.take_while(|it| it.0 <= slot).filter(|it| it.0 == slot) {
            let span = at..at + anchor.text.len();
            if text.get(span.clone()).is_some_and(|here| anchor.matches(here)) {
                found(span, anchor.value);
            }
        }
    }
}

/// One of eight bits, the same for both cases of a letter.
fn fourth_bit(byte: u8) -> u8 {
    1 << (byte & 7)
}

/// Hashes the first three bytes, ignoring case.
fn slot(bytes: [u8; 4]) -> usize {
    let folded = u32::from_le_bytes(bytes) & 0x00df_dfdf;
    (folded.wrapping_mul(0x9e37_79b1) >> (32 - SLOT_BITS)) as usize
}

#[cfg(test)]
mod tests {
    use super::{Anchor, Anchors};

    #[test]
    fn anchors_are_found_at_every_place_in_a_block() {
        let anchors = Anchors::new(vec![Anchor::exact("abc", 1), Anchor::any_case("bcde", 2)]);
        for before in 0..20 {
            for after in 0..20 {
                let text = format!("{}abcDe{}", " ".repeat(before), " ".repeat(after));
                let mut found = Vec::new();
                anchors.each(text.as_bytes(), |span, value| found.push((span.start, value)));
                assert_eq!(found, [(before, 1), (before + 1, 2)]);
            }
        }
    }
}
