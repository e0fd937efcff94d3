//! The log of requests, and what a test arranges to happen around them.

use std::sync::{Arc, MutexGuard, PoisonError};

use serde_json::json;

use super::Hub;
use super::http::{Exchange, Request, Response};

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Fault {
    /// This status, with nothing done.
    Status(u16),
    /// This status, though it was done.
    DoneThenStatus(u16),
    /// A secondary rate limit, of so many seconds.
    RetryAfter(u64),
    /// The hourly rate limit, which ends in so many seconds.
    QuotaSpent(i64),
    /// The same for GraphQL, which says so with status 200.
    PointsSpent(i64),
    Hang,
    DoneThenHang,
    Cut,
    DoneThenCut,
    /// The reply breaks off within its body.
    DoneThenCutShort,
    /// A whole reply whose body is not JSON.
    DoneThenGarbled,
}

/// Picks requests out: by default the next one that matches, once.
#[derive(Clone)]
pub struct When {
    matches: Arc<dyn Fn(&Request) -> bool + Send + Sync>,
    skip: usize,
    times: usize,
}

impl When {
    pub fn matching(matches: impl Fn(&Request) -> bool + Send + Sync + 'static) -> Self {
        Self { matches: Arc::new(matches), skip: 0, times: 1 }
    }

    pub fn any() -> Self {
        Self::matching(|_| true)
    }

    /// By method and the end of the path, as in `("POST", "/pulls")`.
    pub fn request(method: &str, path_end: &str) -> Self {
        let (method, path_end) = (method.to_owned(), path_end.to_owned());
        Self::matching(move |request| request.method == method && request.path.ends_with(&path_end))
    }

    /// Lets so many matching requests by first.
    pub fn skip(self, skip: usize) -> Self {
        Self { skip, ..self }
    }

    pub fn times(self, times: usize) -> Self {
        Self { times, ..self }
    }

    pub fn always(self) -> Self {
        self.times(usize::MAX)
    }

    fn fires(&mut self, request: &Request) -> bool {
        if self.times == 0 || !(self.matches)(request) {
            return false;
        }
        let fires = self.skip == 0;
        *(if fires { &mut self.times } else { &mut self.skip }) -= 1;
        fires
    }
}

type Hook = Arc<dyn Fn(&Hub) + Send + Sync>;

#[derive(Default)]
pub struct Script {
    before: Vec<(When, Hook)>,
    after: Vec<(When, Hook)>,
    faults: Vec<(When, Fault)>,
    log: Vec<Exchange>,
    has_hung: bool,
}

pub enum Delivery {
    Send(Vec<u8>),
    Hang,
}

impl Hub {
    /// Runs `hook` when the request has arrived and nothing has been done about it.
    pub fn before(&self, when: When, hook: impl Fn(&Hub) + Send + Sync + 'static) {
        self.script().before.push((when, Arc::new(hook)));
    }

    /// Runs `hook` when the request has been served, and the reply is not yet sent.
    pub fn after(&self, when: When, hook: impl Fn(&Hub) + Send + Sync + 'static) {
        self.script().after.push((when, Arc::new(hook)));
    }

    pub fn fault(&self, when: When, fault: Fault) {
        self.script().faults.push((when, fault));
    }

    /// Drops every fault and hook.
    pub fn heal(&self) {
        let script = &mut *self.script();
        script.before.clear();
        script.after.clear();
        script.faults.clear();
        script.has_hung = false;
    }

    /// Whether a request has been left hanging since the last [`Self::heal`].
    pub fn has_hung(&self) -> bool {
        self.script().has_hung
    }

    /// Every request so far, in order of arrival.
    pub fn log(&self) -> Vec<Exchange> {
        self.script().log.clone()
    }

    /// The writes that arrived, whatever became of them, as in `POST /repos/acme/shop/pulls`.
    pub fn writes(&self) -> Vec<String> {
        let script = self.script();
        let requests = script.log.iter().map(|exchange| &exchange.request);
        requests.filter(|request| request.is_write()).map(Request::to_string).collect()
    }

    pub(super) fn receive(&self, request: Request) -> Delivery {
        let mut script = self.script();
        let before = fired(&mut script.before, &request);
        let after = fired(&mut script.after, &request);
        let fault = fired(&mut script.faults, &request).first().copied();
        let place = script.log.len();
        script.log.push(Exchange { request: request.clone(), response: None });
        drop(script);

        before.iter().for_each(|hook| hook(self));
        let serve = || {
            let response = self.answer(&request);
            self.script().log[place].response = Some(response.clone());
            after.iter().for_each(|hook| hook(self));
            response.to_bytes()
        };
        let delivery = match fault {
            Some(fault) => fault.deliver(serve),
            None => Delivery::Send(serve()),
        };
        self.script().has_hung |= matches!(delivery, Delivery::Hang);
        delivery
    }

    fn script(&self) -> MutexGuard<'_, Script> {
        self.script.lock().unwrap_or_else(PoisonError::into_inner)
    }
}

impl Fault {
    fn deliver(self, serve: impl FnOnce() -> Vec<u8>) -> Delivery {
        use Fault::*;
        let mut reply = match self {
            Status(_) | RetryAfter(_) | QuotaSpent(_) | PointsSpent(_) | Hang | Cut => Vec::new(),
            _ => serve(),
        };
        Delivery::Send(match self {
            Hang | DoneThenHang => return Delivery::Hang,
            Cut | DoneThenCut => Vec::new(),
            Status(status) | DoneThenStatus(status) => {
                Response::error(status, "Something went wrong").to_bytes()
            }
            RetryAfter(seconds) => Response::error(403, "You have exceeded a secondary rate limit")
                .with_header("Retry-After", seconds)
                .to_bytes(),
            QuotaSpent(seconds) => spent(Response::error(403, "API rate limit exceeded"), seconds),
            PointsSpent(seconds) => {
                let error = json!({"type": "RATE_LIMITED", "message": "API rate limit exceeded"});
                spent(Response::new(200, json!({"errors": [error]})), seconds)
            }
            DoneThenCutShort => reply[..reply.len() - 1].to_vec(),
            DoneThenGarbled => {
                *reply.last_mut().unwrap() = b'!';
                reply
            }
        })
    }
}

fn spent(response: Response, seconds: i64) -> Vec<u8> {
    response
        .with_header("X-RateLimit-Remaining", 0)
        .with_header("X-RateLimit-Reset", jiff::Timestamp::now().as_second() + seconds)
        .to_bytes()
}

fn fired<T: Clone>(rules: &mut [(When, T)], request: &Request) -> Vec<T> {
    rules.iter_mut().filter_map(|(when, what)| when.fires(request).then(|| what.clone())).collect()
}
