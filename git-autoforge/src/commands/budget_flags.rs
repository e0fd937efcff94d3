//! The caps that `replan`, `split` and `run` share.

use crate::model::{Budget, Cap, Resource};

#[derive(clap::Args)]
pub struct BudgetFlags {
    /// Pause after this much working time in all, such as 90m [default: budget.max-time]
    #[arg(long, value_name = "TIME", group = "driving", help_heading = "Budget", value_parser = |it: &str| Resource::Time.parse(it))]
    max_time: Option<Cap>,
    /// Pause once the agents have cost this many US dollars in all [default: budget.max-cost]
    #[arg(long, value_name = "DOLLARS", group = "driving", help_heading = "Budget", value_parser = |it: &str| Resource::Cost.parse(it))]
    max_cost: Option<Cap>,
    /// Pause once the agents have used this many tokens in all, such as 2M [default: budget.max-tokens]
    #[arg(long, value_name = "N", group = "driving", help_heading = "Budget", value_parser = |it: &str| Resource::Tokens.parse(it))]
    max_tokens: Option<Cap>,
}

impl BudgetFlags {
    pub fn budget(&self) -> Budget {
        let caps = [
            (Resource::Time, self.max_time),
            (Resource::Cost, self.max_cost),
            (Resource::Tokens, self.max_tokens),
        ];
        caps.into_iter().filter_map(|(resource, cap)| Some((resource, cap?))).collect()
    }
}
