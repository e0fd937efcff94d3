//! GitHub's conventions for lists, queries and writes.

use serde::Deserialize;
use serde::de::DeserializeOwned;
use serde_json::{Value, json};

use super::GitHub;
use super::transport::GRAPHQL;
use crate::forge::ForgeError;
use crate::forge::api::{Method, Request, Retry};
use crate::model::Error;

/// GraphQL can answer a part of a query and fail the rest.
pub(super) struct Graph<T> {
    pub data: T,
    pub errors: Vec<String>,
}

/// In these methods, `rest` is a path below the repository, such as `issues/12/comments`.
impl GitHub {
    pub(super) fn path(&self, rest: &str) -> String {
        format!("repos/{}/{rest}", self.name())
    }

    pub(super) fn get<T: DeserializeOwned>(&self, rest: &str) -> Result<T, ForgeError> {
        self.rest.get(&self.path(rest))
    }

    /// Returns every item of a list, however many pages it takes.
    pub(super) fn get_all<T: DeserializeOwned>(&self, rest: &str) -> Result<Vec<T>, ForgeError> {
        Ok(self.get_pages::<Vec<T>>(rest)?.into_iter().flatten().collect())
    }

    /// Returns the first hundred items of a list, and whether there are more.
    pub(super) fn get_first<T: DeserializeOwned>(
        &self,
        rest: &str,
    ) -> Result<(Vec<T>, bool), ForgeError> {
        let (route, query) = first_page(rest);
        let path = format!("{}?{query}", self.path(route));
        let (items, reply) = self.rest.read(&Request::get(&path), Retry::Yes)?;
        Ok((items, reply.next_page_query().is_some()))
    }

    /// Returns every page, for the lists that come wrapped in an object.
    pub(super) fn get_pages<P: DeserializeOwned>(&self, rest: &str) -> Result<Vec<P>, ForgeError> {
        self.get_pages_while(rest, |_| true)
    }

    /// Returns the pages up to the first for which `goes_on` does not hold.
    pub(super) fn get_pages_while<P: DeserializeOwned>(
        &self,
        rest: &str,
        goes_on: impl Fn(&P) -> bool,
    ) -> Result<Vec<P>, ForgeError> {
        let ((route, query), mut pages) = (first_page(rest), Vec::new());
        self.rest.read_pages(&self.path(route), query, |page, reply| {
            let goes_on = goes_on(pages.push_mut(page));
            // gh would take a colon for the start of a placeholder.
            reply.next_page_query().filter(|_| goes_on).map(|next| next.replace(':', "%3A"))
        })?;
        Ok(pages)
    }

    /// Runs a query. It must not be a mutation, because it is retried like any read.
    pub(super) fn graphql<T: DeserializeOwned>(
        &self,
        query: &str,
        variables: Value,
        retry: Retry,
    ) -> Result<Graph<T>, ForgeError> {
        #[derive(Deserialize)]
        struct Envelope<T> {
            data: Option<T>,
            #[serde(default)]
            errors: Vec<Problem>,
        }
        #[derive(Deserialize)]
        struct Problem {
            message: String,
        }

        let body = json!({"query": query, "variables": variables});
        let request = Request::with_body(Method::POST, GRAPHQL, &body);
        let (envelope, reply) = self.graph.read::<Envelope<T>>(&request, retry)?;
        let errors: Vec<_> = envelope.errors.into_iter().map(|problem| problem.message).collect();
        match envelope.data {
            Some(data) => Ok(Graph { data, errors }),
            None => Err(ForgeError::Refused {
                status: reply.status,
                message: format!("GitHub refused a GraphQL query: {}", errors.join("; ")),
            }),
        }
    }

    pub(super) fn create<T: DeserializeOwned>(
        &self,
        rest: &str,
        body: &Value,
    ) -> Result<T, ForgeError> {
        self.write(Method::POST, rest, body, 201)
    }

    /// Sends a write, which was carried out only if it is answered with the status `done`.
    pub(super) fn write<T: DeserializeOwned>(
        &self,
        method: Method,
        rest: &str,
        body: &Value,
        done: u16,
    ) -> Result<T, ForgeError> {
        // Sent to a repository's former name, a write would be redirected and become a read.
        self.repository().map_err(ForgeError::not_sent)?;
        let path = self.path(rest);
        let request = Request::with_body(method, &path, body);
        let reply = self.rest.exchange(&request)?;
        if reply.status != done {
            let message = format!("GitHub answered {request} with {}, not {done}", reply.status);
            return Err(self.unconfirmed(message));
        }
        self.rest.decode(&request, &reply)
    }

    /// Returns the error for a write that got a read's reply, as it does when it is redirected.
    pub(super) fn unconfirmed(&self, message: String) -> ForgeError {
        match self.read_repository(self.name()) {
            Ok(now) if now.name != *self.name() => ForgeError::Unavailable(Error::unavailable(
                format!("{} has just been renamed to {}", self.name(), now.name),
            )),
            _ => ForgeError::Unanswered(message),
        }
    }
}

fn first_page(rest: &str) -> (&str, String) {
    match rest.split_once('?') {
        Some((route, query)) => (route, format!("{query}&per_page=100")),
        None => (rest, "per_page=100".into()),
    }
}
