//! What holds on every forge. Each test runs against the stand-in for GitHub and a real Gitea.

/// Makes a test for each forge of each generic function that is named.
macro_rules! on_each_forge {
    ($($name:ident),+ $(,)?) => {
        on_each_forge!(github, github::GitHub, "needs gh; run scripts/test", $($name),+);
        on_each_forge!(gitea, gitea::Gitea, "needs gitea; run scripts/test", $($name),+);
    };
    ($forge:ident, $module:ident::$site:ident, $reason:literal, $($name:ident),+) => {
        mod $forge {
            $(
                #[test]
                #[ignore = $reason]
                fn $name() {
                    super::$name::<crate::support::$module::$site>();
                }
            )+
        }
    };
}

mod closing;
mod faults;
mod remedies;
mod replan;
mod rulings;
pub mod run;
pub mod site;
mod split;
mod triage;

use std::ops::Deref;

use site::{Pull, Site};

use crate::support::github::{AUTHOR, REVIEWER};
use crate::support::replan::{SETTINGS, agent_runs, set_agent};
use crate::support::{Ran, Scratch};

const ISSUE: u64 = 1;
const OLD: u64 = 2;

/// A repository with an issue, and the user's clone `work`.
pub struct Shop<S> {
    pub site: S,
    pub scratch: Scratch,
}

impl<S> Deref for Shop<S> {
    type Target = Scratch;

    fn deref(&self) -> &Scratch {
        &self.scratch
    }
}

impl<S: Site> Shop<S> {
    /// `settings` continue the table `[validation]`.
    pub fn new(settings: &str, agent: &str) -> Self {
        let mut scratch = Scratch::new();
        let site = S::start(&mut scratch);
        let settings = format!("{SETTINGS}{settings}");
        site.commit(
            "main",
            "Add a cart",
            &[(".autoforge.toml", &settings), ("cart.txt", "empty\n")],
        );
        site.open_issue("Total the cart", "To the cent.");
        scratch.git("", &["clone", "--quiet", &site.url(), "work"]);
        set_agent(&scratch, agent);
        Self { site, scratch }
    }

    /// With pull request 2, which has one finding, and an agent that succeeds.
    pub fn stuck(settings: &str) -> Self {
        let shop = Self::new(settings, "work; result");
        shop.propose(AUTHOR, "old", "floats\nrounded\ntwice\n");
        shop.site.object(OLD, REVIEWER, 1, "Floats lose cents");
        shop
    }

    /// Opens pull request 2, and returns its head.
    fn propose(&self, author: &str, head: &str, cart: &str) -> String {
        let commit = self.site.commit(head, "Total the cart", &[("cart.txt", cart)]);
        self.site.open_pull(author, head, "Total the cart", &format!("Fixes #{ISSUE}"));
        commit
    }

    pub fn json(&self, args: &[&str]) -> Ran {
        self.autoforge("work", &[args, &["--json"]].concat())
    }

    fn open_pulls(&self) -> Vec<u64> {
        self.site.pulls().iter().filter(|pull| pull.is_open).map(|pull| pull.number).collect()
    }

    /// One run of the agent made one open replacement, and the old pull request links to it.
    #[track_caller]
    fn assert_linked(&self, done: &Ran) -> Pull {
        let task = done.json();
        assert_eq!((done.code, &task["stage"]), (Some(0), &"done".into()), "{done:#?}");
        let mut pulls = self.site.pulls();
        pulls.retain(|pull| pull.is_open && pull.number != OLD);
        assert_eq!(pulls.len(), 1, "{pulls:#?}\n{done:#?}");
        let replacement = pulls.remove(0);
        assert_eq!([&task["branch"], &task["head"]], [&*replacement.branch, &*replacement.head]);
        let url = task["pull_request"].as_str().unwrap();
        assert!(url.ends_with(&format!("/{}", replacement.number)), "{url}");
        let comments = self.site.conversation(OLD);
        assert!(comments.iter().any(|comment| comment.contains(url)), "{comments:#?}");
        assert_eq!(agent_runs(self), 1);
        replacement
    }

    #[track_caller]
    pub fn assert_replaced(&self, done: &Ran) -> Pull {
        let replacement = self.assert_linked(done);
        assert_eq!(self.open_pulls(), [replacement.number]);
        replacement
    }
}
