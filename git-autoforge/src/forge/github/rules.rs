//! The rules that rulesets and branch protection put on a branch.

use serde::Deserialize;
use serde_json::Value;

use super::GitHub;
use crate::forge::api::encode;
use crate::forge::{BranchRule, ForgeError, Requirements, RuleKind};
use crate::model::{BranchName, PrNumber};

/// Rules that stop a push, whatever is in it.
const BARRIERS: [&str; 5] =
    ["creation", "update", "pull_request", "required_status_checks", "required_deployments"];

#[derive(Debug, Deserialize)]
struct Rule {
    /// Such as `creation` or `required_signatures`.
    #[serde(rename = "type")]
    kind: String,
    #[serde(default)]
    parameters: Value,
}

#[derive(Deserialize)]
pub struct Branch {
    pub name: BranchName,
    protected: bool,
    #[serde(default)]
    protection: Value,
}

impl Rule {
    /// Describes its pattern, as in `not end with "@example.com"`.
    fn demand(&self) -> String {
        let not = if self.parameters["negate"] == true { "not " } else { "" };
        let verb = match self.parameters["operator"].as_str() {
            Some("starts_with") => "start with",
            Some("ends_with") => "end with",
            Some("contains") => "contain",
            _ => "match",
        };
        format!("{not}{verb} {}", self.parameters["pattern"])
    }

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
    pub fn branch_rules(
        &self,
        branch: &BranchName,
        email: Option<&str>,
    ) -> Result<Vec<BranchRule>, ForgeError> {
        let relevant = |rule: Rule| {
            let kind = match rule.kind.as_str() {
                "required_signatures" => RuleKind::RequiresSignatures,
                "branch_name_pattern" if rule.allows(branch.as_str()) != Some(true) => {
                    RuleKind::RefusesName
                }
                "commit_message_pattern" => RuleKind::RestrictsMessages(rule.demand()),
                "commit_author_email_pattern" | "committer_email_pattern"
                    if email.and_then(|email| rule.allows(email)) != Some(true) =>
                {
                    RuleKind::RefusesAddress(rule.demand())
                }
                kind if BARRIERS.contains(&kind) => RuleKind::RefusesPush,
                _ => return None,
            };
            Some(BranchRule { name: rule.kind, kind })
        };
        Ok(self.rules(branch)?.into_iter().filter_map(relevant).collect())
    }

    /// Makes two calls, and a third if the branch has any rules.
    pub fn requirements(
        &self,
        number: PrNumber,
        base: &BranchName,
    ) -> Result<Requirements, ForgeError> {
        let (rules, branch) = (self.rules(base)?, self.branch(base)?.filter(|it| it.protected));
        let protected = branch.iter().map(|it| &it.protection["required_status_checks"]);
        let protected = protected.filter(|required| required["enforcement_level"] != "off");
        let ruled = rules.iter().flat_map(|rule| items(&rule.parameters["required_status_checks"]));
        let names =
            protected.flat_map(|it| items(&it["contexts"])).chain(ruled.map(|it| &it["context"]));
        let mut checks: Vec<String> = names.filter_map(Value::as_str).map(String::from).collect();
        checks.sort();
        checks.dedup();

        let mut lacks_approval = false;
        if branch.is_some() || rules.iter().any(|rule| rule.kind == "pull_request") {
            let field = format!("pullRequest(number: {}) {{ reviewDecision }}", number.0);
            let mut read = self.query_repository::<Value>(&field, "")?;
            if let Some(message) = read.errors.pop() {
                return Err(ForgeError::Refused { status: 200, message });
            }
            let asks =
                |rule: &Rule| rule.parameters["required_approving_review_count"].as_u64() > Some(0);
            lacks_approval = match read.data["repository"]["pullRequest"]["reviewDecision"].as_str()
            {
                Some(decision) => decision != "APPROVED",
                None => rules.iter().any(asks),
            };
        }
        Ok(Requirements { checks, lacks_approval, ..Requirements::default() })
    }

    /// Returns `None` if there is no such branch. A former name is redirected to the present one.
    pub(super) fn branch(&self, name: &BranchName) -> Result<Option<Branch>, ForgeError> {
        match self.get(&format!("branches/{}", encode(name.as_str()))) {
            Err(ForgeError::NotFound { .. }) => Ok(None),
            read => read.map(Some),
        }
    }

    fn rules(&self, branch: &BranchName) -> Result<Vec<Rule>, ForgeError> {
        match self.get_all(&format!("rules/branches/{}", encode(branch.as_str()))) {
            // A private repository on the free plan has no rulesets, nor has an old Enterprise Server.
            Err(ForgeError::Refused { status: 403, message })
                if message.contains("Upgrade to GitHub") =>
            {
                Ok(Vec::new())
            }
            Err(ForgeError::NotFound { .. }) => Ok(Vec::new()),
            rules => rules,
        }
    }
}

fn items(list: &Value) -> impl Iterator<Item = &Value> {
    list.as_array().into_iter().flatten()
}
