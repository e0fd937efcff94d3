//! Makes a command's output fit to show or to journal.

use crate::config::Config;
use crate::gate::Gate;
use crate::model::Result;
use crate::process::Environment;

pub struct Redactor {
    gate: Gate,
    /// What `validation.env` lets through is a credential whatever its shape.
    passed_values: Vec<String>,
}

impl Redactor {
    pub fn new(config: &Config) -> Result<Self> {
        let passed_values = Environment::scrubbed(&config.validation.env).credentials();
        Ok(Self { gate: Gate::new(&config.gate)?, passed_values })
    }

    pub fn redact(&self, text: &str) -> String {
        let hide = |text: String, value: &String| text.replace(value, "[redacted validation.env]");
        self.gate.redact(&self.passed_values.iter().fold(text.to_owned(), hide)).into_owned()
    }
}
