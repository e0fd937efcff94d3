//! A server that answers from a script, on a clock that only sleeping moves.

use std::sync::{Arc, Mutex};
use std::time::Duration;

use jiff::Timestamp;

use super::{Api, Clock, Reply, Request, Transport};
use crate::forge::ForgeError;
use crate::ui::Progress;

type Script = dyn FnMut(&Request) -> Result<Reply, ForgeError> + Send;

pub struct Scripted {
    script: Mutex<Box<Script>>,
    slept: Mutex<Duration>,
    log: Mutex<Vec<String>>,
}

impl Scripted {
    pub fn new(
        script: impl FnMut(&Request) -> Result<Reply, ForgeError> + Send + 'static,
    ) -> Arc<Self> {
        let script = Mutex::new(Box::new(script) as Box<Script>);
        Arc::new(Self { script, slept: Mutex::default(), log: Mutex::default() })
    }

    pub fn api(self: &Arc<Self>) -> Api {
        Api::new(self.clone(), self.clone(), &Progress::silent())
    }

    /// Every request and every sleep so far.
    pub fn log(&self) -> String {
        self.log.lock().unwrap().join(", ")
    }
}

/// Each header ends in a newline.
pub fn reply(status: u16, headers: &str, body: &str) -> Reply {
    Reply::parse(&format!("HTTP/2.0 {status} Words\n{headers}\r\n{body}")).unwrap()
}

impl Transport for Scripted {
    fn name(&self) -> &'static str {
        "Forge"
    }

    fn send(&self, request: &Request) -> Result<Reply, ForgeError> {
        self.log.lock().unwrap().push(format!("{} {}", request.method, request.path));
        self.script.lock().unwrap()(request)
    }
}

impl Clock for Scripted {
    fn now(&self) -> Timestamp {
        Timestamp::from_second(1000).unwrap() + *self.slept.lock().unwrap()
    }

    fn sleep(&self, duration: Duration) {
        self.log.lock().unwrap().push(format!("{duration:?}"));
        *self.slept.lock().unwrap() += duration;
    }
}
