//! What readers, people and agents alike, are told when something may have run more than once.

use crate::journal::Invocation;

const ADVICE: &str = "read the state of the world before acting again";

fn count_clause(invocation: &Invocation) -> String {
    format!("This was handed to {:?} {} times", invocation.effect.recipient(), invocation.handoffs)
}

/// The redelivery mark, from the second hand-off on.
pub fn mark(invocation: &Invocation) -> Option<String> {
    (invocation.handoffs > 1).then(|| {
        format!(
            "{}; each hand-off may have run it, so the capture may show more than one run: {ADVICE}.",
            count_clause(invocation)
        )
    })
}

/// The mark comes first, because long captures are cut at the end.
pub fn with_mark(invocation: &Invocation, stderr: &str) -> String {
    match mark(invocation) {
        Some(mark) if stderr.is_empty() => mark,
        Some(mark) => format!("{mark}\n{stderr}"),
        None => stderr.to_owned(),
    }
}

pub fn in_doubt(invocation: &Invocation) -> String {
    format!(
        "{} and never answered; each hand-off may have run it: {ADVICE}.",
        count_clause(invocation)
    )
}

pub fn unknown(id: &str) -> String {
    format!(
        "The invocation {id:?} is not known: it was answered already, it expired, or it was lost in a restart; \
         it may have run, so {ADVICE}."
    )
}
