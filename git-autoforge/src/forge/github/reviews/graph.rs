//! Pull requests through GraphQL, with every list paged to its end.

use std::collections::HashSet;

use serde::de::DeserializeOwned;
use serde_json::{Value, json};

use super::nodes::Pull;
use crate::forge::ForgeError;
use crate::forge::api::Retry;
use crate::forge::github::GitHub;
use crate::forge::github::requests::Graph;
use crate::model::PrNumber;

/// What to ask of each pull request.
pub struct Selection {
    fields: &'static str,
    lists: &'static [List],
}

struct List {
    name: &'static str,
    arguments: &'static str,
    first_page: usize,
    of_each: &'static str,
}

macro_rules! post {
    ($more:expr) => {
        concat!("id author { __typename login } authorAssociation body url createdAt ", $more)
    };
}

const fn list(name: &'static str, of_each: &'static str) -> List {
    List { name, arguments: "", first_page: 100, of_each }
}
const REACTIONS: List =
    List { arguments: ", content: THUMBS_UP", ..list("reactions", "createdAt user { login }") };
const FORCE_PUSHES: List = List {
    arguments: ", itemTypes: [HEAD_REF_FORCE_PUSHED_EVENT]",
    ..list("timelineItems", "... on HeadRefForcePushedEvent { createdAt afterCommit { oid } }")
};

/// GitHub charges for the comments of every thread that a page could hold, so this list is nearly
/// all that a query costs.
const THREADS: List = List {
    first_page: 90,
    ..list(
        "reviewThreads",
        concat!(
            "isResolved diffSide startDiffSide originalStartLine comments(first: 1) { nodes { ",
            post!("state path originalLine originalCommit { oid } pullRequestReview { id }"),
            " } }"
        ),
    )
};

/// What REST does not have, or has only at a call for each commit or login.
pub const EXTRAS: Selection = Selection {
    fields: "number",
    lists: &[
        list("commits", "commit { oid committedDate statusCheckRollup { state } }"),
        FORCE_PUSHES,
        REACTIONS,
        list("reviews", "author { __typename login } authorCanPushToRepository"),
        list("reviewThreads", "isResolved comments(first: 1) { nodes { id } }"),
    ],
};

/// All that decides a verdict, except the details of comments. Replies and checks do not.
pub const WHOLE: Selection = Selection {
    fields: "number url title body state baseRefName headRefName headRefOid author { __typename login }",
    lists: &[
        list("commits", "commit { oid committedDate }"),
        FORCE_PUSHES,
        REACTIONS,
        list("comments", post!("lastEditedAt")),
        list("reviews", post!("state submittedAt commit { oid } authorCanPushToRepository")),
        THREADS,
    ],
};

impl List {
    fn page(&self, after: &Value) -> String {
        let Self { name, arguments, first_page, of_each } = self;
        let size = if after.is_null() { *first_page } else { 100 };
        let after = if after.is_null() { String::new() } else { format!(", after: {after}") };
        format!(
            "{name}(first: {size}{arguments}{after}) \
             {{ pageInfo {{ hasNextPage endCursor }} nodes {{ {of_each} }} }}\n"
        )
    }
}

impl GitHub {
    pub(in crate::forge::github) fn query_repository<T: DeserializeOwned>(
        &self,
        fields: &str,
        fragments: &str,
    ) -> Result<Graph<T>, ForgeError> {
        self.query(fields, fragments, Retry::Yes)
    }

    fn query<T: DeserializeOwned>(
        &self,
        fields: &str,
        fragments: &str,
        retry: Retry,
    ) -> Result<Graph<T>, ForgeError> {
        let query = format!(
            "query($owner: String!, $name: String!) \
             {{ repository(owner: $owner, name: $name) {{\n{fields}\n}} }}\n{fragments}"
        );
        let variables = json!({"owner": self.name().owner(), "name": self.name().name()});
        let Graph { data, errors } = self.graphql::<Value>(&query, variables, retry)?;
        Ok(Graph { data: understood(data, &errors)?, errors })
    }

    /// One call, and one more for each further page of the longest list.
    pub(super) fn read_pulls(
        &self,
        numbers: &[PrNumber],
        selection: &Selection,
        retry: Retry,
    ) -> Result<Graph<Vec<Pull>>, ForgeError> {
        let field = |number: &PrNumber, inner: &str| {
            format!("p{0}: pullRequest(number: {0}) {{ {inner} }}\n", number.0)
        };
        let lists: String = selection.lists.iter().map(|list| list.page(&Value::Null)).collect();
        let fragment = format!("fragment Pull on PullRequest {{ {}\n{lists} }}", selection.fields);
        let fields: String = numbers.iter().map(|number| field(number, "...Pull")).collect();
        let Graph { mut data, mut errors } = self.query::<Value>(&fields, &fragment, retry)?;
        let take = |data: &mut Value, number: &PrNumber| {
            data.pointer_mut(&format!("/repository/p{}", number.0)).map_or(Value::Null, Value::take)
        };
        let mut pulls: Vec<Value> = numbers.iter().map(|number| take(&mut data, number)).collect();

        let mut asked = HashSet::new();
        loop {
            let further = numbers.iter().zip(&pulls).filter_map(|(number, pull)| {
                let pages = selection.lists.iter().filter_map(|list| {
                    let info = &pull[list.name]["pageInfo"];
                    (info["hasNextPage"] == true).then(|| list.page(&info["endCursor"]))
                });
                Some(pages.collect::<String>())
                    .filter(|it| !it.is_empty())
                    .map(|it| field(number, &it))
            });
            let fields: String = further.collect();
            if fields.is_empty() {
                let data: Vec<Pull> = understood(pulls.into(), &errors)?;
                data.iter().for_each(|pull| self.note_reviewers(pull));
                return Ok(Graph { data, errors });
            }
            if !asked.insert(fields.clone()) {
                let cause = errors.pop().unwrap_or_else(|| "they repeat".into());
                return Err(ForgeError::Unanswered(format!("could not read all pages: {cause}")));
            }
            let mut read = self.query::<Value>(&fields, "", retry)?;
            errors.append(&mut read.errors);
            for (number, pull) in numbers.iter().zip(&mut pulls) {
                append_pages(pull, take(&mut read.data, number));
            }
        }
    }
}

fn append_pages(pull: &mut Value, pages: Value) {
    let Value::Object(pages) = pages else { return };
    for (name, page) in pages {
        if let Some(Value::Object(list)) = pull.get_mut(&name)
            && let (Some(Value::Array(nodes)), Value::Array(more)) =
                (list.get_mut("nodes"), &page["nodes"])
        {
            nodes.extend_from_slice(more);
            list.insert("pageInfo".into(), page["pageInfo"].clone());
        }
    }
}

/// Where an answer lacks a part, GitHub's own words say why better than the parser's.
fn understood<T: DeserializeOwned>(data: Value, errors: &[String]) -> Result<T, ForgeError> {
    serde_json::from_value(data).map_err(|cause| {
        let cause = errors.first().cloned().unwrap_or_else(|| cause.to_string());
        let message = format!("GitHub did not answer all of a GraphQL query: {cause}");
        ForgeError::Refused { status: 200, message }
    })
}
