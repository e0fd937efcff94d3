//! Comments and replies. Each ends in a marker, by which it is known if no answer comes. Pure.

use super::step::{Flow, State};
use crate::forge::marker::Marker;
use crate::journal::{Effect, Invocation, Topic};
use crate::model::PrNumber;

impl<'a> State<'a> {
    pub fn comment(
        self,
        number: PrNumber,
        topic: Topic,
        (text, marker): (String, impl Marker),
        guard: impl FnOnce() -> Flow,
    ) -> Flow<&'a Invocation> {
        self.post(Effect::Comment { number, topic, body: self.body(&text, &marker) }, guard)
    }

    /// The body of a comment or a reply. On some forges a keyword acts from there too. An agent's
    /// text has passed the gate, but what is put around it may hold other people's words.
    pub fn body(self, text: &str, marker: &impl Marker) -> String {
        format!("{}\n\n{}\n", self.provider().syntax().without_actions(text), marker.render())
    }

    /// Delivers a comment or a reply, and reports any duplicate of it.
    pub fn post(self, effect: Effect, guard: impl FnOnce() -> Flow) -> Flow<&'a Invocation> {
        let invocation = self.deliver(effect, guard)?;
        if self.was_sent_again(&invocation.effect)
            && let [first, others @ ..] = &self.copies_of(&invocation.effect)?[..]
        {
            for duplicate in others {
                self.warn(format!(
                    "{duplicate} is a duplicate of {first}, from a write that {} applied late",
                    self.provider().name()
                ))?;
            }
        }
        Ok(invocation)
    }

    /// For a write that the transaction can do without.
    pub fn warn_if_failed(self, invocation: &Invocation) -> Flow {
        match invocation.answer.as_ref().filter(|_| !invocation.succeeded()) {
            Some(answer) => {
                let summary = format!("could not {}", invocation.effect.describe());
                self.warn_with_detail(&summary, Some(&answer.stderr))
            }
            None => Ok(()),
        }
    }

    /// The URLs of our posts that have the marker in which the effect's body ends.
    pub(super) fn copies_of(self, effect: &Effect) -> Flow<Vec<&'a str>> {
        let (body, posts): (_, Vec<_>) = match effect {
            Effect::Comment { number, body, .. } => {
                let comments = self.comments(*number)?.iter();
                (body, comments.map(|it| (&it.author, &it.body, &it.url)).collect())
            }
            Effect::OpenIssue { about, body, .. } => {
                let issues = self.follow_up_issues(*about)?.into_iter();
                (body, issues.map(|it| (&it.author, &it.body, &it.url)).collect())
            }
            // Any thread: a reply is left as the first comment if those before it are deleted.
            Effect::Reply { number, body, .. } => {
                let threads = self.threads(*number)?.iter();
                let posts = threads.flat_map(|it| [&it.opening].into_iter().chain(&it.replies));
                (body, posts.map(|it| (&it.author, &it.body, &it.url)).collect())
            }
            _ => return Ok(Vec::new()),
        };
        let marker = body.trim_end().lines().last().unwrap_or(body);
        let copies = posts.into_iter().filter(|(author, text, _)| {
            self.is_ours(author.as_ref()) && text.lines().any(|line| line.trim() == marker)
        });
        Ok(copies.map(|(.., url)| url.as_str()).collect())
    }
}
