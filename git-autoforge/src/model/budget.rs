//! Caps on what a transaction may spend.

use std::collections::BTreeMap;
use std::time::Duration;

use serde::{Deserialize, Serialize};

const MICRO: f64 = 1e6;
/// Far above any real cap, and small enough for every JSON reader to hold exactly.
const LARGEST: u64 = 1 << 50;
/// In place of an amount, this removes a cap that a setting or an earlier flag made.
const NO_CAP: &str = "none";

/// Something that is spent. Its stored name is the unit of its amounts.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
pub enum Resource {
    #[serde(rename = "milliseconds")]
    Time,
    #[serde(rename = "microdollars")]
    Cost,
    #[serde(rename = "tokens")]
    Tokens,
}

/// A cap as the user gave it. `None` is no cap.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Cap(pub Option<u64>);

impl Resource {
    /// Its flag is `--max-NOUN`, and its key `budget.max-NOUN`.
    pub fn noun(self) -> &'static str {
        match self {
            Self::Time => "time",
            Self::Cost => "cost",
            Self::Tokens => "tokens",
        }
    }

    /// What its amounts count, which is also its stored name.
    pub fn unit(self) -> &'static str {
        match self {
            Self::Time => "milliseconds",
            Self::Cost => "microdollars",
            Self::Tokens => "tokens",
        }
    }

    /// Completes "must be …".
    pub fn expected(self) -> &'static str {
        match self {
            Self::Time => "a time with its unit, such as `90m` or `2h`, or `none`",
            Self::Cost => "US dollars above zero, such as `5` or `0.50`, or `none`",
            Self::Tokens => "a number above zero, such as `800000`, `800k` or `2M`, or `none`",
        }
    }

    pub fn parse(self, text: &str) -> Result<Cap, String> {
        let text = text.trim();
        if text == NO_CAP {
            return Ok(Cap(None));
        }
        let scaled = |number: &str, unit: f64| Some(number.parse::<f64>().ok()? * unit);
        let amount = match self {
            Self::Time => humantime::parse_duration(text).ok().map(|it| it.as_secs_f64() * 1e3),
            Self::Cost => scaled(text.strip_prefix('$').unwrap_or(text), MICRO),
            Self::Tokens => match (text.strip_suffix(['k', 'K']), text.strip_suffix(['m', 'M'])) {
                (Some(thousands), _) => scaled(thousands, 1e3),
                (_, Some(millions)) => scaled(millions, 1e6),
                // "1.000" is a thousand to many people.
                _ => text.parse::<u64>().ok().map(|count| count as f64),
            },
        };
        match amount.filter(|amount| amount.is_finite() && *amount >= 1.0) {
            Some(amount) => Ok(Cap(Some((amount.round() as u64).min(LARGEST)))),
            None => Err(format!("it must be {}", self.expected())),
        }
    }

    /// An amount as one word that [`Self::parse`] reads, and that needs no quotes in a shell.
    pub fn spell(self, amount: u64) -> String {
        match self {
            Self::Time => {
                let shown = if amount < 10_000 { amount } else { amount / 1000 * 1000 };
                humantime::format_duration(Duration::from_millis(shown))
                    .to_string()
                    .replace(' ', "")
            }
            Self::Cost if amount.is_multiple_of(10_000) => format!("{:.2}", dollars(amount)),
            Self::Cost => dollars(amount).to_string(),
            Self::Tokens => amount.to_string(),
        }
    }

    /// An amount with its unit, for a message.
    pub fn show(self, amount: u64) -> String {
        match self {
            Self::Time => self.spell(amount),
            Self::Cost => format!("${}", self.spell(amount)),
            Self::Tokens => format!("{amount} tokens"),
        }
    }

    /// A round cap that leaves at least as much again as was spent.
    pub fn next_cap(self, spent: u64) -> u64 {
        let step = match self {
            Self::Time => 600_000,
            Self::Cost => 1_000_000,
            Self::Tokens => 100_000,
        };
        spent.min(LARGEST).saturating_mul(2).next_multiple_of(step).max(step)
    }
}

pub fn dollars(microdollars: u64) -> f64 {
    microdollars as f64 / MICRO
}

pub fn microdollars(dollars: f64) -> u64 {
    (dollars * MICRO).round() as u64
}

#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct Budget(BTreeMap<Resource, Cap>);

impl Budget {
    pub fn is_empty(&self) -> bool {
        self.0.is_empty()
    }

    pub fn get(&self, resource: Resource) -> Option<u64> {
        self.0.get(&resource)?.0
    }

    pub fn caps(&self) -> impl Iterator<Item = (Resource, u64)> {
        self.0.iter().filter_map(|(resource, cap)| Some((*resource, cap.0?)))
    }

    /// These caps, except where `later` says something else.
    #[must_use]
    pub fn overridden_by(&self, later: &Self) -> Self {
        self.0.iter().chain(&later.0).map(|(resource, cap)| (*resource, *cap)).collect()
    }

    /// The flags that set it, each with a space before it.
    pub fn flags(&self) -> String {
        let flag = |(resource, cap): (&Resource, &Cap)| {
            let value = cap.0.map_or(NO_CAP.into(), |amount| resource.spell(amount));
            format!(" --max-{} {value}", resource.noun())
        };
        self.0.iter().map(flag).collect()
    }
}

impl FromIterator<(Resource, Cap)> for Budget {
    fn from_iter<I: IntoIterator<Item = (Resource, Cap)>>(caps: I) -> Self {
        Self(caps.into_iter().collect())
    }
}

#[cfg(test)]
mod tests {
    use super::Resource::{Cost, Time, Tokens};
    use super::*;

    #[test]
    fn caps_are_read_in_their_units() {
        for (resource, text, amount) in [
            (Time, "1h 30m", 5_400_000),
            (Cost, "5", 5_000_000),
            (Cost, "$0.07", 70_000),
            (Tokens, "1500", 1500),
            (Tokens, "800k", 800_000),
            (Tokens, "1.5M", 1_500_000),
            (Cost, "1e300", LARGEST),
        ] {
            assert_eq!(resource.parse(text), Ok(Cap(Some(amount))), "{text}");
        }
        assert_eq!(Cost.parse("none"), Ok(Cap(None)));
    }

    #[test]
    fn what_is_no_amount_is_refused() {
        for resource in [Resource::Time, Resource::Cost, Resource::Tokens] {
            for text in ["", "0", "0s", "-1", "NaN", "inf", "1,5", "five", "k"] {
                assert!(resource.parse(text).is_err(), "{resource:?} {text}");
            }
        }
        assert!(Time.parse("30").is_err() && Tokens.parse("1.000").is_err());
    }

    #[test]
    fn the_cap_that_is_suggested_reads_back_above_what_was_spent() {
        for resource in [Resource::Time, Resource::Cost, Resource::Tokens] {
            for spent in [0, 1, 59_999, 3_600_001, 987_654_321_987] {
                let word = resource.spell(resource.next_cap(spent));
                assert!(word.chars().all(|c| c.is_ascii_alphanumeric() || c == '.'), "{word}");
                assert!(resource.parse(&word).unwrap().0 > Some(spent), "{word}");
            }
        }
    }

    #[test]
    fn a_later_cap_replaces_or_removes_an_earlier_one() {
        let set = Budget::from_iter(
            [Resource::Time, Resource::Cost, Resource::Tokens]
                .map(|resource| (resource, Cap(Some(1)))),
        );
        let later = Budget::from_iter([(Time, Cap(None)), (Cost, Cap(Some(9)))]);
        assert_eq!(Vec::from_iter(set.overridden_by(&later).caps()), [(Cost, 9), (Tokens, 1)]);
    }
}
