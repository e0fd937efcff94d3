//! GraphQL queries about many things, kept small enough to be answered.

use super::in_parallel;
use crate::forge::ForgeError;
use crate::forge::api::Retry;

/// One answer for each item of each batch, in order. `ask` gives one for each item that it is given.
///
/// GitHub gives up on a query after ten seconds, and charges for it. So a query that fails is not
/// sent again: the rest of its batch is read in queries of half that size. If even one item
/// fails, that is the answer for the rest of its batch.
pub fn read_batches<I: Sync, O: Send>(
    batches: &[&[I]],
    ask: impl Fn(&[I], Retry) -> Result<Vec<O>, ForgeError> + Sync,
) -> Vec<Result<O, ForgeError>> {
    let read = |batch: &&[I]| {
        let (mut answers, mut rest, mut size) = (Vec::new(), *batch, batch.len());
        while !rest.is_empty() {
            let (asked, later) = rest.split_at(size.min(rest.len()));
            let can_split = asked.len() > 1;
            match ask(asked, if can_split { Retry::No } else { Retry::Yes }) {
                Ok(read) => {
                    answers.extend(read.into_iter().map(Ok));
                    rest = later;
                }
                Err(cause) if can_split && !matches!(cause, ForgeError::Unavailable(_)) => {
                    size = asked.len().div_ceil(2);
                }
                Err(cause) => {
                    answers.extend(rest.iter().map(|_| Err(cause.clone())));
                    break;
                }
            }
        }
        answers
    };
    in_parallel(batches, read).into_iter().flatten().collect()
}

#[cfg(test)]
mod tests {
    use std::sync::Mutex;

    use super::*;
    use crate::model::Error;

    /// The size of each query, and how many items were answered.
    fn read(fails: impl Fn(&[u32]) -> bool + Sync, cause: &ForgeError) -> (Vec<usize>, usize) {
        let (items, sizes) = (Vec::from_iter(0..25), Mutex::new(Vec::new()));
        let answers = read_batches(&[&items[..]], |asked, retry| {
            sizes.lock().unwrap().push(asked.len());
            assert_eq!(retry == Retry::Yes, asked.len() == 1);
            if fails(asked) { Err(cause.clone()) } else { Ok(asked.to_vec()) }
        });
        assert_eq!(answers.len(), items.len());
        let answered: Vec<_> = answers.into_iter().flatten().collect();
        assert!(items.starts_with(&answered));
        (sizes.into_inner().unwrap(), answered.len())
    }

    #[test]
    fn a_size_that_failed_is_not_tried_again() {
        let timed_out = &ForgeError::Unanswered("502".into());
        assert_eq!(read(|it| it.len() > 8, timed_out), (vec![25, 13, 7, 7, 7, 4], 25));
        assert_eq!(read(|_| true, timed_out), (vec![25, 13, 7, 4, 2, 1], 0));
        assert_eq!(read(|it| it.contains(&24), timed_out).1, 24);
    }

    #[test]
    fn a_rate_limit_ends_the_batch() {
        let limited = ForgeError::Unavailable(Error::unavailable("limited"));
        assert_eq!(read(|_| true, &limited), (vec![25], 0));
    }
}
