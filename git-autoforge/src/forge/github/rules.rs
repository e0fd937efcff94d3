//! The rules that a repository's rulesets put on a branch.

use serde::Deserialize;

use super::GitHub;
use super::transport::encode;
use crate::forge::ForgeError;
use crate::model::BranchName;

#[derive(Debug, Deserialize)]
pub struct Rule {
    /// Such as `creation` or `required_signatures`.
    #[serde(rename = "type")]
    pub kind: String,
    #[serde(default)]
    parameters: serde_json::Value,
}

impl Rule {
    /// Whether a rule that has a pattern lets this text through; `None` where that cannot be told.
    pub fn allows(&self, text: &str) -> Option<bool> {
        let pattern = self.parameters["pattern"].as_str()?;
        let matches = match self.parameters["operator"].as_str()? {
            "starts_with" => text.starts_with(pattern),
            "ends_with" => text.ends_with(pattern),
            "contains" => text.contains(pattern),
            "regex" => regex::Regex::new(pattern).ok()?.is_match(text),
            _ => return None,
        };
        Some(matches != (self.parameters["negate"] == true))
    }
}

impl GitHub {
    /// The branch need not exist. Rules that we may bypass are listed too.
    pub fn branch_rules(&self, branch: &BranchName) -> Result<Vec<Rule>, ForgeError> {
        self.get_all(&self.path(&format!("rules/branches/{}", encode(branch.as_str()))))
    }
}
