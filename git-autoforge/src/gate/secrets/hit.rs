//! One credential in a text, and which rule names it where several match.

use std::borrow::Cow;
use std::ops::Range;

use super::encoded::Decoded;
use super::private_key;

#[derive(Clone, Debug)]
pub struct Hit<'a> {
    pub rule: &'a str,
    /// All that redaction must hide. Never empty.
    pub span: Range<usize>,
    pub(super) precedence: Precedence,
    secret: Secret,
}

/// What the fingerprint is made from.
#[derive(Clone, Debug)]
enum Secret {
    At(Range<usize>),
    Decoded(Vec<u8>),
}

/// Where hits overlap, the earliest of these names the secret.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Precedence {
    Team,
    Format,
    /// A vendor's format with a wrong checksum: not a credential, whatever it is assigned to.
    BadChecksum,
    Context,
    /// It can widen the span of another hit but never changes its fingerprint, which users have
    /// stored in `gate.allow`.
    Fallback,
}

impl<'a> Hit<'a> {
    pub(super) fn new(rule: &'a str, span: Range<usize>, precedence: Precedence) -> Self {
        Self { rule, secret: Secret::At(span.clone()), span, precedence }
    }

    /// A hit in decoded bytes, as a hit in the text that encodes them.
    pub(super) fn encoded_in(self, decoded: &Decoded<'_>) -> Self {
        Self {
            rule: self.rule,
            span: decoded.source_of(&self.span),
            precedence: Precedence::Fallback,
            secret: Secret::Decoded(self.identity(&decoded.bytes).into_owned()),
        }
    }

    /// What makes it the same secret wherever and however it is written.
    pub fn identity<'t>(&'t self, text: &'t [u8]) -> Cow<'t, [u8]> {
        match &self.secret {
            Secret::Decoded(bytes) => bytes.into(),
            Secret::At(span) if self.rule == private_key::RULE => {
                private_key::material(&text[span.clone()]).into()
            }
            Secret::At(span) => text[span.clone()].into(),
        }
    }

    pub fn is_encoded(&self) -> bool {
        matches!(self.secret, Secret::Decoded(_))
    }
}

pub fn merge_overlaps(mut hits: Vec<Hit<'_>>) -> Vec<Hit<'_>> {
    hits.sort_by_key(|hit| (hit.span.start, hit.precedence));
    let (fallbacks, mut hits): (Vec<_>, Vec<_>) =
        hits.into_iter().partition(|hit| hit.precedence == Precedence::Fallback);
    hits.dedup_by(|later, kept| {
        let overlaps = merge_into(kept, later);
        kept.secret = Secret::At(kept.span.clone());
        overlaps
    });
    hits.extend(fallbacks);
    hits.sort_by_key(|hit| (hit.span.start, hit.precedence));
    hits.dedup_by(|later, kept| {
        // Two secrets stay two findings, even if one wide value covers both, or if the end of one
        // and the start of the other are encoded in the same group of four characters.
        let are_plain = later.precedence.max(kept.precedence) < Precedence::Fallback;
        let only_touch = kept.span.end.saturating_sub(later.span.start) <= 4
            && kept.span.start < later.span.start;
        if are_plain || kept.is_encoded() && later.is_encoded() && only_touch {
            if later.span.start < kept.span.end {
                later.span.end = later.span.end.max(kept.span.end);
                kept.span.end = later.span.start;
            }
            return false;
        }
        merge_into(kept, later)
    });
    hits
}

/// Widens `kept` to cover `later`, if they overlap.
fn merge_into<'a>(kept: &mut Hit<'a>, later: &Hit<'a>) -> bool {
    let overlaps = later.span.start < kept.span.end;
    if overlaps {
        let span = kept.span.start..kept.span.end.max(later.span.end);
        if later.precedence < kept.precedence {
            *kept = later.clone();
        }
        kept.span = span;
    }
    overlaps
}
