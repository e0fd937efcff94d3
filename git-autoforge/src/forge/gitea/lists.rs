//! Reads Gitea's lists to their ends. Each kind says in its own way whether it has more.

use serde::Deserialize;
use serde::de::DeserializeOwned;

use super::Gitea;
use super::wire::List;
use crate::forge::ForgeError;
use crate::forge::api::{Reply, Request, Retry};

/// The most items that a server gives in a page by default.
const USUAL_PAGE_SIZE: usize = 50;
const TOTAL: &str = "x-total-count";

/// In these methods, `rest` is a path below the repository, such as `pulls?state=open`.
impl Gitea {
    /// Reads a list that the server does not page.
    pub(super) fn get_unpaged<T: DeserializeOwned>(
        &self,
        rest: &str,
    ) -> Result<Vec<T>, ForgeError> {
        let path = self.path(rest)?;
        let (list, reply) = self.api.read::<List<T>>(&Request::get(&path), Retry::Yes)?;
        match reply.number(TOTAL).filter(|total| *total > list.len() as u64) {
            Some(total) => Err(ForgeError::Unanswered(format!(
                "Gitea gave only {} of the {total} items of {path}",
                list.len()
            ))),
            None => Ok(list.items().collect()),
        }
    }

    pub(super) fn get_all<T: DeserializeOwned>(&self, rest: &str) -> Result<Vec<T>, ForgeError> {
        let mut all = Vec::new();
        self.each_page(rest, |page: List<T>| {
            let count = page.len();
            all.extend(page.items());
            Some(count)
        })?;
        Ok(all)
    }

    /// Hands each page to `take`, which returns how many items it had, or `None` to stop.
    pub(super) fn each_page<P: DeserializeOwned>(
        &self,
        rest: &str,
        mut take: impl FnMut(P) -> Option<usize>,
    ) -> Result<(), ForgeError> {
        let size = self.page_size()?;
        self.pages(rest, |page, reply, covered| {
            // The total includes what is hidden from us, so a short page need not be the last.
            let is_below_total = reply.number(TOTAL).is_some_and(|total| total > covered as u64);
            take(page).is_some_and(|count| count >= size || is_below_total)
        })
    }

    /// Reads a timeline. The server cuts it into pages, then drops the inline comments, and gives
    /// no total. So an empty page is the end only if `inline_comments` cannot have filled it.
    pub(super) fn get_timeline<T: DeserializeOwned>(
        &self,
        rest: &str,
        inline_comments: usize,
    ) -> Result<Vec<T>, ForgeError> {
        let mut all = Vec::new();
        self.pages(rest, |page: List<T>, _, covered| {
            let is_empty = page.len() == 0;
            all.extend(page.items());
            !is_empty || covered <= all.len() + inline_comments
        })?;
        Ok(all)
    }

    /// `has_more` gets each page, and how many items the pages so far could hold.
    fn pages<P: DeserializeOwned>(
        &self,
        rest: &str,
        mut has_more: impl FnMut(P, &Reply, usize) -> bool,
    ) -> Result<(), ForgeError> {
        let (size, mut number) = (self.page_size()?, 1);
        let (route, filter) = match rest.split_once('?') {
            Some((route, filter)) => (route, format!("{filter}&")),
            None => (rest, String::new()),
        };
        let query = |number: usize| format!("{filter}limit={size}&page={number}");
        self.api.read_pages(&self.path(route)?, query(1), |page, reply| {
            let covered = number * size;
            number += 1;
            has_more(page, reply, covered).then(|| query(number))
        })
    }

    /// A server silently shortens a page that is longer than it allows.
    fn page_size(&self) -> Result<usize, ForgeError> {
        #[derive(Deserialize)]
        struct Limits {
            max_response_items: usize,
        }
        if let Some(known) = self.page_size.get() {
            return Ok(*known);
        }
        let most = self.api.get::<Limits>("settings/api")?.max_response_items;
        Ok(*self.page_size.get_or_init(|| most.clamp(1, USUAL_PAGE_SIZE)))
    }
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::*;
    use crate::forge::RepoAddress;
    use crate::forge::api::scripted::{Scripted, reply};
    use crate::forge::gitea::GiteaProvider;

    /// A server with pages of two, which drops each 0 from a page after it has cut it.
    fn serving(rows: &'static [u8], total: Option<usize>) -> Gitea {
        let server = Scripted::new(move |request| {
            let page = request.path.rsplit_once("&page=").map_or(1, |it| it.1.parse().unwrap());
            let shown = rows.iter().skip((page - 1) * 2).take(2).filter(|row| **row != 0);
            let body = match request.path {
                "settings/api" => json!({"max_response_items": 2}),
                "repos/o/r" => json!({
                    "full_name": "o/r", "default_branch": "main", "archived": false,
                    "mirror": false, "empty": false, "has_pull_requests": true,
                }),
                _ => json!(Vec::from_iter(shown)),
            };
            let header = total.map(|total| format!("X-Total-Count: {total}\n"));
            Ok(reply(200, &header.unwrap_or_default(), &body.to_string()))
        });
        Gitea::new(
            server.api(),
            RepoAddress::new(&GiteaProvider, "h".into(), "o/r".parse().unwrap()),
        )
    }

    #[test]
    fn short_and_empty_pages_do_not_end_a_list() {
        let rows = &[1, 0, 0, 0, 0, 0, 2];
        assert_eq!(serving(rows, Some(7)).get_all("reviews"), Ok(vec![1, 2]));
        assert_eq!(serving(rows, None).get_timeline("timeline", 5), Ok(vec![1, 2]));
        assert_eq!(serving(&[1, 0, 2], None).get_timeline("timeline", 0), Ok(vec![1, 2]));
        assert_eq!(serving(&[1, 2, 3], None).get_all("statuses"), Ok(vec![1, 2, 3]));
    }

    #[test]
    fn a_list_that_was_cut_is_an_error() {
        let error = serving(&[1, 2, 3], Some(3)).get_unpaged::<u8>("comments").unwrap_err();
        assert_eq!(error.to_string(), "Gitea gave only 2 of the 3 items of repos/o/r/comments");
    }
}
