//! Issues, `findings --follow-up`, and what must hold of the issue that lists deferred findings.

use std::cell::RefCell;
use std::panic::{AssertUnwindSafe, catch_unwind};

use super::forge::{ForgeModel, Write};
use super::invariants::{Broken, rule};
use super::plans::{self, OLD};
use super::user::type_in;
use super::world::{Instance, Setup, World};
use crate::engine::Driver;
use crate::forge::{Account, Comment, Issue};
use crate::journal::{Event, FollowUpPlan, Holder, Journal, Ruling, RulingAction, TransactionKind};
use crate::model::{Finding, FindingKey, PrNumber, Result, TransactionId};

impl Write {
    pub fn is_follow_up(&self) -> bool {
        matches!(self, Self::OpenIssue(body) | Self::Comment(_, body) if body.contains("autoforge-follow-up"))
    }
}

impl ForgeModel {
    pub fn comments_on(&mut self, number: PrNumber) -> &mut Vec<Comment> {
        match self.issues.iter().position(|(issue, _)| issue.number == number.0) {
            Some(index) => &mut self.issues[index].1,
            None => &mut self.pull_mut(number).comments,
        }
    }

    pub fn open_issue(&mut self, author: Account, body: &str) -> Issue {
        let number = self.next_number().0;
        let issue = Issue {
            number,
            url: format!("https://forge.example/o/r/issues/{number}"),
            title: String::new(),
            body: body.into(),
            author: Some(author),
            is_open: true,
            is_pull_request: false,
            may_have_comments: true,
        };
        self.issues.push_mut((issue, Vec::new())).0.clone()
    }

    /// How many issues and comments on them have this finding.
    fn times_listed(&self, name: &str) -> usize {
        let posts = self.issues.iter().flat_map(|(issue, comments)| {
            comments.iter().map(|comment| &comment.body).chain([&issue.body])
        });
        posts.filter(|body| body.contains(&format!("- {name}:"))).count()
    }

    pub fn follow_up_links(&self) -> usize {
        let comments = self.pull(OLD).comments.iter();
        comments.filter(|comment| comment.body.contains("autoforge-follow-up-link")).count()
    }
}

impl Instance<'_> {
    /// Defers each finding that follows `--defer`, unless it is deferred already. Without
    /// `--follow-up`, it does so as a run's floor would.
    pub fn defer_findings(&self, journal: &mut Journal<'_>, command: &str) -> Result<()> {
        let plan = plans::first(&self.world().setup, &0.into());
        let old = plan.old.unwrap();
        let names = command.split(' ').skip_while(|word| *word != "--defer").nth(1).unwrap();
        let is_new = |name: &&str| journal.task().rulings.iter().all(|it| it.finding.id != *name);
        let ruling = |name: &str| Ruling {
            action: RulingAction::Defer,
            finding: Finding {
                id: name.into(),
                key: Some(FindingKey::thread(name)),
                ..Finding::default()
            },
            reason: None,
            by_floor: !command.contains("--follow-up"),
            change: old.change.clone(),
            head: old.head.clone(),
        };
        let rulings = names.split(',').filter(is_new).map(ruling).collect();
        self.world().record.agreed |= command.contains("--follow-up");
        journal.record_rulings(rulings)
    }

    pub fn follow_up(&self, driver: &mut Driver<'_, '_>, holder: Holder) -> Result<()> {
        let id = TransactionId::from(self.world().faults.rng.u128(..));
        let first = plans::first(&self.world().setup, &id);
        let (old, task) = (first.old.unwrap(), driver.journal.task());
        let (rulings, deferred) = (task.rulings.len(), task.deferred_on(&old.change));
        let forge_repo = first.forge_repo.unwrap();
        let plan = FollowUpPlan { holder, forge_repo, change: old.change, head: old.head };
        driver.record(&id, Event::FollowingUp { plan: Box::new(plan) })?;
        driver
            .drive(&id, |state| state.follow_up((OLD, rulings), &deferred, || Ok(())).map(drop))
            .map(drop)
    }
}

/// Defers two findings and then a third, and types each command again until it succeeds.
fn follow_up_twice(world: &RefCell<World>) {
    for (names, rulings) in [("a,b", 2), ("c", 3)] {
        let command = format!("git autoforge findings --defer {names} --follow-up");
        let is_done = |_| {
            let task = type_in(world, 0, &command);
            task.is_some_and(|task| task.followed_up(OLD).is_some_and(|it| it.rulings == rulings))
        };
        rule((0..50).any(is_done), "repeating a follow-up finishes it");
    }
    let world = &mut *world.borrow_mut();
    world.land_late_writes(true);
    let forge = &world.forge;
    let listed = ["a", "b", "c"].map(|name| forge.times_listed(name));
    let counts = [&listed[..], &[forge.issues.len(), forge.follow_up_links()]].concat();
    rule(!counts.contains(&0), "each deferred finding is in an issue, which is linked");
    let was_late = world.record.sent.iter().any(|sent| sent.applied > Some(sent.at));
    rule(was_late || counts == [1; 5], "only a write that is applied late makes a duplicate");
}

#[test]
fn no_follow_up_breaks_a_rule() {
    let mut late = 0;
    for seed in 0..500 {
        let mut world = World::new(TransactionKind::Replan, seed, false);
        world.setup = Setup { logins: world.setup.logins, ..Setup::plain(TransactionKind::Replan) };
        let world = RefCell::new(world);
        if let Err(cause) = catch_unwind(AssertUnwindSafe(|| follow_up_twice(&world))) {
            panic!("seed {seed} breaks: {:?}", cause.downcast::<Broken>().map(|broken| broken.0));
        }
        late += usize::from(world.borrow().reached.contains("a write is applied late"));
    }
    assert!(late >= 10, "only {late} schedules have a write that is applied late");
}
