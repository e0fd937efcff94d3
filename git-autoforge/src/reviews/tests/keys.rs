//! A finding's origin stays with it, and is never another's.

use super::*;
use crate::forge::marker::{self, Marker as _};
use crate::model::FindingKey;

fn key_of(story: &Story, text: &str) -> FindingKey {
    let history = story.history();
    let finding = history.findings().find(|it| it.text.starts_with(text)).unwrap();
    finding.key.clone().unwrap()
}

#[test]
fn a_thread_keeps_its_origin_when_it_is_edited_answered_or_renumbered() {
    let mut story = Story::new();
    story.remark(COPILOT, "", &["One", "Two"]);
    let (one, two) = (key_of(&story, "One"), key_of(&story, "Two"));
    story.reply("author", "Done").discussion.threads.remove(0);
    story.discussion.threads[0].opening.body = "Two, reworded".into();
    assert_eq!(story.history().rounds[0].findings[0].id, "R1-F1");
    assert_eq!(key_of(&story, "Two"), two);
    assert_ne!(one, two);
    assert_eq!(two.opening_post(), Some(story.discussion.threads[0].opening.id.as_str()));
}

#[test]
fn findings_in_one_comment_go_by_their_text_and_not_their_position() {
    let mut story = Story::new();
    story.comment(CLAUDE, "- One\n- Two");
    let (one, two) = (key_of(&story, "One"), key_of(&story, "Two"));
    story.discussion.comments[0].post.body = "- Three\r\n- One\r\n".into();
    assert_eq!(key_of(&story, "One"), one);
    assert!(![&one, &two].contains(&&key_of(&story, "Three")));
    assert!(one != two && one.opening_post().is_none());
}

#[test]
fn a_runs_posted_review_has_the_origins_that_its_journal_has() {
    let mut story = Story::new();
    let (transaction, head) = (crate::model::TransactionId::from(7), story.discussion.head.clone());
    let marker =
        marker::ReviewMarker { transaction: transaction.clone(), round: 1, head: head.clone() };
    let review = "# AI Code Review — Round 1\n\n### R1-F1 [major] One";
    story.comment("author", &format!("{review}\n\n{}", marker.render()));
    assert_eq!(key_of(&story, "One"), FindingKey::in_run(&transaction, &head, "R1-F1"));
}
