//! Many open pull requests at once.

use serde::Deserialize;
use serde_json::{Value, json};

use super::graph::WHOLE;
use super::in_parallel;
use super::nodes::{Actor, Connection, Pull};
use crate::config;
use crate::forge::discussion::Discussion;
use crate::forge::github::GitHub;
use crate::forge::{Account, Filter, ForgeError, Listing, PullSummary, Survey};
use crate::model::PrNumber;

/// About 70,000 of the 500,000 nodes that GitHub allows a query.
const PULLS_IN_A_QUERY: usize = 50;
/// A query this small that goes unanswered did not fail for its size.
const FEWEST_IN_A_QUERY: usize = 7;

#[derive(Deserialize)]
struct Blob {
    text: Option<String>,
}

fn settings_field() -> String {
    format!("object(expression: \"HEAD:{}\") {{ ... on Blob {{ text }} }}", config::FILE_NAME)
}

impl GitHub {
    /// One call for each 100 that are looked at.
    pub fn list_open(&self, filter: &Filter) -> Result<Listing, ForgeError> {
        let author = match filter.author.as_deref() {
            Some("@me") => Some(self.viewer()?.unwrap_or_else(|| "github-actions".into())),
            Some(login) => Some(login.trim_start_matches("app/").trim_start_matches('@').into()),
            None => None,
        };
        let filter = Filter { author, labels: filter.labels.clone(), limit: filter.limit };
        let (mut numbers, settings_file) = match self.open_numbers(&filter) {
            // GraphQL may be down, or not work with this server or token, where REST does.
            Err(
                ForgeError::NotFound { .. }
                | ForgeError::Refused { .. }
                | ForgeError::Unanswered(_),
            ) => {
                let pulls = self.open_pull_requests()?.into_iter();
                let pulls = pulls.filter(|pull| filter.admits(pull.author.as_ref(), &pull.labels));
                (pulls.map(|pull| pull.number).collect(), None)
            }
            listed => listed?,
        };
        let more = numbers.len() > filter.limit;
        numbers.truncate(filter.limit);
        Ok(Listing { numbers, more, settings_file })
    }

    /// `.autoforge.toml` on the default branch.
    pub fn settings_file(&self) -> Result<Option<String>, ForgeError> {
        let read = self.query_repository::<Value>(&settings_field(), "")?;
        Ok(read.data["repository"]["object"]["text"].as_str().map(str::to_owned))
    }

    /// For 100 pull requests: two calls to read them, one for each 100 overwritten comments, and
    /// one for permissions.
    pub fn survey(
        &self,
        numbers: &[PrNumber],
        settings: &config::Review,
    ) -> Result<Survey, ForgeError> {
        match self.survey_at_once(numbers, settings) {
            Err(
                cause @ (ForgeError::NotFound { .. }
                | ForgeError::Refused { .. }
                | ForgeError::Unanswered(_)),
            ) => {
                let read = |number: &PrNumber| {
                    let pull = self.pull_request(*number)?;
                    self.posts_and_pushes(&pull, settings).map(|(said, _)| (pull.into(), said))
                };
                let pulls = numbers.iter().map(read).collect::<Result<_, _>>()?;
                let warnings = vec![format!("each pull request had to be read by itself: {cause}")];
                Ok(Survey { pulls, warnings })
            }
            outcome => outcome,
        }
    }

    fn survey_at_once(
        &self,
        numbers: &[PrNumber],
        settings: &config::Review,
    ) -> Result<Survey, ForgeError> {
        let mut survey = Survey::default();
        let batches: Vec<_> = numbers.chunks(PULLS_IN_A_QUERY).collect();
        for batch in in_parallel(&batches, |batch| self.read_whole(batch)) {
            survey.pulls.extend(batch?.into_iter().filter_map(surveyed));
        }
        let mut all: Vec<_> = survey.pulls.iter_mut().map(|(_, discussion)| discussion).collect();
        self.add_earlier_versions(&mut all, settings);
        survey.warnings.extend(self.check_access_at_once(&mut all));
        Ok(survey)
    }

    /// GitHub gives up on a query after ten seconds, so one that fails is asked again in halves.
    fn read_whole(&self, numbers: &[PrNumber]) -> Result<Vec<Pull>, ForgeError> {
        let outcome =
            self.read_pulls(numbers, &WHOLE).and_then(|mut read| match read.errors.pop() {
                Some(message) => Err(ForgeError::Refused { status: 200, message }),
                None => Ok(read.data),
            });
        match outcome {
            Err(
                ForgeError::Unanswered(_)
                | ForgeError::NotFound { .. }
                | ForgeError::Refused { .. },
            ) if numbers.len() > FEWEST_IN_A_QUERY => {
                let (first, second) = numbers.split_at(numbers.len() / 2);
                let mut pulls = self.read_whole(first)?;
                pulls.extend(self.read_whole(second)?);
                Ok(pulls)
            }
            outcome => outcome,
        }
    }

    /// More than the limit, if there are that many, and the settings file.
    fn open_numbers(&self, filter: &Filter) -> Result<(Vec<PrNumber>, Option<String>), ForgeError> {
        #[derive(Deserialize)]
        struct Data {
            repository: Repository,
        }
        #[derive(Deserialize)]
        #[serde(rename_all = "camelCase")]
        struct Repository {
            pull_requests: Connection<Listed>,
            object: Option<Blob>,
        }
        #[derive(Deserialize)]
        struct Listed {
            number: PrNumber,
            author: Option<Actor>,
            labels: Option<Connection<Label>>,
        }
        #[derive(Deserialize)]
        struct Label {
            name: String,
        }

        let (mut numbers, mut cursors) = (Vec::new(), Vec::<String>::new());
        loop {
            let fields = format!(
                "pullRequests(states: OPEN, first: 100, after: {}, \
                   orderBy: {{field: UPDATED_AT, direction: DESC}}) {{
                 pageInfo {{ hasNextPage endCursor }}
                 nodes {{ number author {{ __typename login }} labels(first: 100) {{ nodes {{ name }} }} }}
                 }} {}",
                json!(cursors.last()), settings_field()
            );
            let Repository { pull_requests: page, object } =
                self.query_repository::<Data>(&fields, "")?.data.repository;
            let after = page.next_page().map(str::to_owned);
            for Listed { number, author, labels } in page {
                let labels: Vec<_> = labels.into_iter().flatten().map(|label| label.name).collect();
                // One that is updated between two pages shifts another onto both.
                if filter.admits(author.map(Account::from).as_ref(), &labels)
                    && !numbers.contains(&number)
                {
                    numbers.push(number);
                }
            }
            match after.filter(|after| !cursors.contains(after)) {
                Some(after) if numbers.len() <= filter.limit => cursors.push(after),
                _ => return Ok((numbers, object.and_then(|blob| blob.text))),
            }
        }
    }
}

fn surveyed(mut pull: Pull) -> Option<(PullSummary, Discussion)> {
    let head = pull.head_ref_oid.take()?;
    let summary = PullSummary {
        number: PrNumber(pull.number),
        url: std::mem::take(&mut pull.url),
        title: std::mem::take(&mut pull.title),
        body: std::mem::take(&mut pull.body),
        branch: std::mem::take(&mut pull.head_ref_name),
        author: pull.author.take().map(Account::from),
        head: head.clone(),
        is_open: pull.state == "OPEN",
    };
    Some((summary, pull.into_discussion(head)))
}
