//! Many open pull requests at once.

use super::Gitea;
use crate::forge::parallel::{in_parallel, locked};
use crate::forge::{Filter, ForgeError, Listing, Survey};
use crate::model::PrNumber;

impl Gitea {
    pub(super) fn list(&self, filter: &Filter) -> Result<Listing, ForgeError> {
        let author = match filter.author.as_deref() {
            Some("@me") => Some(self.login()?),
            other => other.map(|login| login.trim_start_matches('@').to_owned()),
        };
        let filter = Filter { author, labels: filter.labels.clone(), limit: filter.limit };
        let mut pulls = self.pulls("state=open&sort=recentupdate", filter.limit + 1, |pull| {
            filter.admits(pull.author.as_ref(), &pull.labels)
        })?;
        let more = pulls.len() > filter.limit;
        pulls.truncate(filter.limit);
        let numbers = pulls.iter().map(|pull| pull.number).collect();
        *locked(&self.listed) = pulls.into_iter().map(|pull| (pull.number, pull)).collect();
        let settings_file = match self.read_settings_file() {
            // A token may be allowed to read pull requests, and not the code.
            Err(ForgeError::Refused { .. }) => None,
            read => read?,
        };
        Ok(Listing { numbers, more, settings_file })
    }

    pub(super) fn read_each(
        &self,
        numbers: &[PrNumber],
        authors: &[String],
    ) -> Result<Survey, ForgeError> {
        let read = |number: &PrNumber| {
            let listed = locked(&self.listed).remove(number);
            let pull = listed.map_or_else(|| self.pull(*number), Ok)?;
            self.posts_of(&pull, authors).map(|posts| (pull, posts))
        };
        let mut survey = Survey::default();
        // In small batches, so that the first failure ends it.
        for batch in numbers.chunks(8) {
            for outcome in in_parallel(batch, read) {
                let (pull, discussion) = outcome?;
                survey.push((pull.into(), discussion));
            }
        }
        Ok(survey)
    }
}
