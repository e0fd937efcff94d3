//! Many open pull requests at once.

use serde::Deserialize;
use serde_json::{Value, json};

use super::add_extras;
use super::batches::read_batches;
use super::graph::{EXTRAS, WHOLE};
use super::nodes::{Actor, Connection, Pull};
use crate::config;
use crate::forge::api::Retry;
use crate::forge::discussion::Discussion;
use crate::forge::github::GitHub;
use crate::forge::{Account, Filter, ForgeError, Listing, PrState, PullSummary, Survey};
use crate::model::PrNumber;

/// Queries of this shape are reported to time out at 30 to 50.
const PULLS_IN_A_QUERY: usize = 25;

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

    /// One call for each 25 pull requests, one for each 50 overwritten comments, and one for
    /// permissions. Those that GraphQL cannot give are read through REST. A rate limit ends it.
    pub fn survey(&self, numbers: &[PrNumber], authors: &[String]) -> Result<Survey, ForgeError> {
        let batches: Vec<_> = numbers.chunks(PULLS_IN_A_QUERY).collect();
        let read = read_batches(&batches, |numbers, retry| self.read_whole(numbers, retry));
        if let Some(Err(cause)) =
            read.iter().find(|it| matches!(it, Err(ForgeError::Unavailable(_))))
        {
            return Err(cause.clone());
        }
        let (mut survey, mut failure) = (Survey::default(), None);
        let mut extras_failure = None;
        for (number, pull) in numbers.iter().zip(read) {
            match pull {
                Ok(pull) => survey.extend(surveyed(pull)),
                Err(cause) => {
                    survey.push(self.read_through_rest(*number, &mut extras_failure)?);
                    failure.get_or_insert(cause);
                }
            }
        }
        // This only explains the wait. A gap in what was read is a warning of its own discussion.
        if let Some(cause) = failure {
            self.progress.note(&format!("some pull requests had to be read one by one: {cause}"));
        }

        let mut all: Vec<_> = survey.iter_mut().map(|(_, discussion)| discussion).collect();
        if let Some(cause) = self.add_comment_details(&mut all, authors) {
            return Err(cause);
        }
        let posts = all.into_iter().flat_map(Discussion::posts_mut).collect();
        self.check_access_at_once(posts)?;
        Ok(survey)
    }

    fn read_whole(&self, numbers: &[PrNumber], retry: Retry) -> Result<Vec<Pull>, ForgeError> {
        let mut read = self.read_pulls(numbers, &WHOLE, retry)?;
        match read.errors.pop() {
            Some(message) => Err(ForgeError::Refused { status: 200, message }),
            None => Ok(read.data),
        }
    }

    /// Once even the small query for the extras has failed, it is not sent for the others.
    fn read_through_rest(
        &self,
        number: PrNumber,
        extras_failure: &mut Option<ForgeError>,
    ) -> Result<(PullSummary, Discussion), ForgeError> {
        let extras = match extras_failure.clone() {
            Some(cause) => Err(cause),
            None => self.read_pulls(&[number], &EXTRAS, Retry::Yes),
        };
        *extras_failure = extras.as_ref().err().cloned();
        if let Err(cause @ ForgeError::Unavailable(_)) = extras {
            return Err(cause);
        }
        let pull = self.pull_request(number)?;
        let mut discussion = self.posts_of(&pull)?;
        add_extras(&mut discussion, number, extras);
        Ok((pull.into(), discussion))
    }

    /// Returns the numbers, reading past the limit to learn if there are more, and the settings file.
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
        base: std::mem::take(&mut pull.base_ref_name),
        state: match pull.state.as_str() {
            "OPEN" => PrState::Open,
            "MERGED" => PrState::Merged,
            _ => PrState::Closed,
        },
    };
    Some((summary, pull.into_discussion(head)))
}
