//! Autoforge's replies in threads, which are no part of a review.

use super::from_discussion::own_marker;
use crate::forge::discussion::{Discussion, Post};
use crate::forge::marker::{self, Marker};

pub fn remove_own_replies(discussion: &mut Discussion) {
    let is_ours = |post: &Post| own_marker(post) == Some(marker::Reply::NAME);
    discussion.threads.retain_mut(|thread| {
        thread.replies.retain(|reply| !is_ours(reply));
        // A reply opens its thread once the comments before it are deleted.
        if is_ours(&thread.opening) && !thread.replies.is_empty() {
            thread.opening = thread.replies.remove(0);
        }
        !is_ours(&thread.opening)
    });
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::forge::discussion::Thread;

    #[test]
    fn only_what_others_wrote_is_left() {
        let marker =
            marker::Reply { transaction: 1.into(), job: 2, thread: "3".into(), commit: None };
        let ours = &*format!("Declined.\r\n\r\n{}\r\n", marker.render());
        let quoted = &*format!("Why?\n\n> {}", marker.render());
        let thread = |bodies: &[&str]| {
            let mut posts = bodies.iter().map(|it| Post { body: (*it).into(), ..Post::default() });
            Thread { opening: posts.next().unwrap(), replies: posts.collect(), ..Thread::default() }
        };
        let mut discussion = Discussion::silent("1".repeat(40).try_into().unwrap());
        discussion.threads =
            vec![thread(&["a", ours, quoted]), thread(&[ours]), thread(&[ours, ours, "b", "c"])];
        remove_own_replies(&mut discussion);
        assert_eq!(discussion.threads, [thread(&["a", quoted]), thread(&["b", "c"])]);
    }
}
