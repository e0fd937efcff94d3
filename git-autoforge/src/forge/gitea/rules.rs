//! Branch protection. Only an admin may list the rules, but a branch shows some of its own.

use serde::Deserialize;

use super::Gitea;
use super::wire::List;
use crate::forge::api::encode;
use crate::forge::{BranchRule, ForgeError, Requirements, RuleKind};
use crate::model::{BranchName, PrNumber};

#[derive(Default, Deserialize)]
#[serde(default)]
struct Protection {
    rule_name: String,
    enable_push: bool,
    enable_push_whitelist: bool,
    require_signed_commits: bool,
}

#[derive(Default, Deserialize)]
#[serde(default)]
struct Branch {
    enable_status_check: bool,
    status_check_contexts: List<String>,
    required_approvals: usize,
}

impl Gitea {
    pub(super) fn requirements_of(
        &self,
        number: PrNumber,
        base: &BranchName,
    ) -> Result<Requirements, ForgeError> {
        let path = Vec::from_iter(base.as_str().split('/').map(encode)).join("/");
        let branch: Branch = match self.get(&format!("branches/{path}")) {
            Err(ForgeError::NotFound { .. }) => Branch::default(),
            read => read?,
        };
        let checks = match Vec::from_iter(branch.status_check_contexts.items()) {
            _ if !branch.enable_status_check => Vec::new(),
            // With no patterns, every check is required.
            none if none.is_empty() => vec!["*".into()],
            patterns => patterns,
        };
        let reviews =
            if branch.required_approvals > 0 { self.reviews(number)? } else { Vec::new() };
        let approvals = reviews.iter().filter(|review| review.counts_as_an_approval()).count();
        let lacks_approval = approvals < branch.required_approvals;
        Ok(Requirements { checks, are_patterns: true, lacks_approval, unread: None })
    }

    pub(super) fn protections(&self, branch: &BranchName) -> Result<Vec<BranchRule>, ForgeError> {
        Ok(rules_for(branch.as_str(), self.get_unpaged("branch_protections")?))
    }
}

/// They come in order of priority, and only the first that matches applies.
fn rules_for(branch: &str, protections: Vec<Protection>) -> Vec<BranchRule> {
    let matches = |protection: &Protection| {
        let glob = globset::GlobBuilder::new(&protection.rule_name).literal_separator(true).build();
        // Gitea's `**` crosses folders wherever it is, and globset's only as a whole segment.
        let loose = globset::Glob::new(&protection.rule_name.replace("**", "*"));
        let glob = if protection.rule_name.contains("**") { loose } else { glob };
        glob.is_ok_and(|glob| glob.compile_matcher().is_match(branch))
    };
    let Some(rule) = protections.into_iter().find(matches) else { return Vec::new() };
    let kinds = [
        (!rule.enable_push || rule.enable_push_whitelist).then_some(RuleKind::RefusesPush),
        rule.require_signed_commits.then_some(RuleKind::RequiresSignatures),
    ];
    let kinds = kinds.into_iter().flatten();
    kinds.map(|kind| BranchRule { name: rule.rule_name.clone(), kind }).collect()
}

#[cfg(test)]
mod tests {
    use super::*;

    fn refusing(pattern: &str) -> Protection {
        Protection { rule_name: pattern.into(), ..Protection::default() }
    }

    #[test]
    fn one_star_stops_at_a_slash_and_two_do_not() {
        let refuses =
            |pattern| !rules_for("autoforge/1-replan", vec![refusing(pattern)]).is_empty();
        assert!(["**", "autoforge/*", "auto**", "{main,autoforge/*}"].into_iter().all(refuses));
        assert!(!["*", "main", "auto*", "["].into_iter().any(refuses));
    }

    #[test]
    fn the_first_matching_rule_decides() {
        let signed =
            Protection { enable_push: true, require_signed_commits: true, ..refusing("a/*") };
        let rules = rules_for("a/b", vec![refusing("main"), signed, refusing("**")]);
        assert_eq!(rules, [BranchRule { name: "a/*".into(), kind: RuleKind::RequiresSignatures }]);
    }
}
