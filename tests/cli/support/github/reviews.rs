//! The GraphQL queries about reviews.

use serde_json::{Value, json};

use super::state::State;

/// Answers a request's `{"query": ..., "variables": ...}`.
pub fn graphql(_state: &State, _request: &Value) -> Value {
    json!({"errors": [{"message": "This query is not known"}]})
}
