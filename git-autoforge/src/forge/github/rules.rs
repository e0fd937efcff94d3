//! The rules that a repository's rulesets put on a branch.

use serde::Deserialize;

use super::GitHub;
use crate::forge::api::encode;
use crate::forge::{BranchRule, ForgeError, RuleKind};
use crate::model::BranchName;

/// Rules that stop a push, whatever is in it.
const BARRIERS: [&str; 5] =
    ["creation", "update", "pull_request", "required_status_checks", "required_deployments"];

#[derive(Debug, Deserialize)]
struct Rule {
    /// Such as `creation` or `required_signatures`.
    #[serde(rename = "type")]
    kind: String,
    #[serde(default)]
    parameters: serde_json::Value,
}

impl Rule {
    /// Whether a rule that has a pattern lets this text through; `None` where that cannot be told.
    fn allows(&self, text: &str) -> Option<bool> {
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
    pub fn branch_rules(&self, branch: &BranchName) -> Result<Vec<BranchRule>, ForgeError> {
        let path = format!("rules/branches/{}", encode(branch.as_str()));
        let relevant = |rule: Rule| {
            let kind = match rule.kind.as_str() {
                "required_signatures" => RuleKind::RequiresSignatures,
                "branch_name_pattern" if rule.allows(branch.as_str()) != Some(true) => {
                    RuleKind::RefusesName
                }
                kind if BARRIERS.contains(&kind) => RuleKind::RefusesPush,
                _ => return None,
            };
            Some(BranchRule { name: rule.kind, kind })
        };
        match self.get_all(&path) {
            // A private repository on the free plan cannot have rulesets.
            Err(ForgeError::Refused { status: 403, message })
                if message.contains("Upgrade to GitHub") =>
            {
                Ok(Vec::new())
            }
            rules => Ok(rules?.into_iter().filter_map(relevant).collect()),
        }
    }
}
