//! What an agent's stream says, in terms that all agents share.

use serde_json::Value;

use crate::model::Usage;
use crate::model::text::tail;

/// The most of a final message that is kept. Its end holds the result.
pub const MESSAGE_LIMIT: usize = 1 << 20;

#[derive(Clone, Debug, PartialEq)]
pub enum Event {
    Session(String),
    /// A whole message of the model's.
    Said(String),
    /// More of the message that the model is writing.
    Saying(String),
    /// A tool call, in one phrase.
    Action(String),
    /// What a tool answered.
    Output(String),
    /// The final message, from an agent that repeats it at the end.
    Answer(String),
    /// Adds to what the run has used.
    Spent(Usage),
    /// All that the conversation has used, earlier runs included.
    SpentInAll(Usage),
    /// The model's service refused a request, which the agent will send again.
    Refused(String),
    /// The agent has given up.
    Failed(String),
}

impl Event {
    /// A tool call, by its name and whichever argument says most.
    pub fn action(tool: &Value, input: &Value) -> Self {
        let telling = ["command", "file_path", "filePath", "path", "pattern", "url", "input"];
        let detail = telling.iter().find_map(|name| input[name].as_str()).unwrap_or_default();
        Self::Action(format!("{} {detail}", text_of(tool)).trim_end().to_owned())
    }
}

/// A string, or the joined texts of a list of content blocks.
pub fn text_of(value: &Value) -> String {
    match value {
        Value::String(text) => text.clone(),
        Value::Array(blocks) => {
            blocks.iter().filter_map(|block| block["text"].as_str()).collect::<Vec<_>>().join("\n")
        }
        _ => String::new(),
    }
}

/// The total of those of the fields that are counts, if any is.
pub fn sum_of<'a>(counts: impl IntoIterator<Item = &'a Value>) -> Option<u64> {
    counts.into_iter().filter_map(Value::as_u64).reduce(u64::saturating_add)
}

/// What a run's events add up to.
#[derive(Default)]
pub struct Summary {
    /// The model's last message, after its last tool call. Never a tool's output.
    message: String,
    pub session: Option<String>,
    spent: Usage,
    pub spent_in_all: Option<Usage>,
    /// The latest refusal, unless the agent has got further since.
    pub refusal: Option<String>,
    pub refusals_in_a_row: u32,
    pub failure: Option<String>,
}

impl Summary {
    pub fn add(&mut self, event: Event) {
        if matches!(event, Event::Said(_) | Event::Saying(_) | Event::Action(_)) {
            (self.refusal, self.refusals_in_a_row, self.failure) = (None, 0, None);
        }
        match event {
            Event::Session(id) => self.session = self.session.take().or(Some(id)),
            Event::Said(text) | Event::Answer(text) => self.message = text,
            Event::Saying(text) => {
                self.message.push_str(&text);
                if self.message.len() > 2 * MESSAGE_LIMIT {
                    self.message = self.message().to_owned();
                }
            }
            Event::Action(_) => self.message.clear(),
            Event::Output(_) => {}
            Event::Spent(usage) => self.spent = self.spent + usage,
            Event::SpentInAll(usage) => self.spent_in_all = Some(usage),
            Event::Refused(reason) => {
                self.refusal = Some(reason);
                self.refusals_in_a_row += 1;
            }
            Event::Failed(reason) => self.failure = Some(reason),
        }
    }

    pub fn message(&self) -> &str {
        tail(&self.message, MESSAGE_LIMIT)
    }

    /// What this run used, given what its conversation had used before it.
    pub fn usage(&self, before: Usage) -> Usage {
        // A total that fell was not carried over, and so is this run's alone.
        fn since<T: Copy + PartialOrd + std::ops::Sub<Output = T>>(
            total: Option<T>,
            before: Option<T>,
        ) -> Option<T> {
            total.map(|total| before.filter(|it| *it <= total).map_or(total, |it| total - it))
        }
        self.spent_in_all.map_or(self.spent, |total| Usage {
            input_tokens: since(total.input_tokens, before.input_tokens),
            output_tokens: since(total.output_tokens, before.output_tokens),
            cost_usd: since(total.cost_usd, before.cost_usd),
        })
    }
}
