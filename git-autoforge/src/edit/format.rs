//! The four edit formats.

use std::fmt;
use std::str::FromStr;

use crate::model::Error;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Format {
    Hashline,
    Replace,
    Sloppy,
    ApplyPatch,
}

impl Format {
    pub const ALL: [Self; 4] = [Self::Hashline, Self::Replace, Self::Sloppy, Self::ApplyPatch];

    /// The value of `--format` and of `agent.edit-format`.
    pub fn name(self) -> &'static str {
        match self {
            Self::Hashline => "hashline",
            Self::Replace => "replace",
            Self::Sloppy => "sloppy",
            Self::ApplyPatch => "apply_patch",
        }
    }

    /// What a model needs to know to write this format, ending in an example.
    pub fn description(self) -> &'static str {
        match self {
            Self::Hashline => include_str!("descriptions/hashline.md"),
            Self::Replace => include_str!("descriptions/replace.md"),
            Self::Sloppy => include_str!("descriptions/sloppy.md"),
            Self::ApplyPatch => include_str!("descriptions/apply_patch.md"),
        }
    }
}

impl FromStr for Format {
    type Err = Error;

    fn from_str(name: &str) -> Result<Self, Error> {
        Self::ALL.into_iter().find(|format| format.name() == name).ok_or_else(|| {
            Error::usage(format!("{name:?} is not an edit format"))
                .with_next(format!("use one of {}", Self::ALL.map(Self::name).join(", ")))
        })
    }
}

impl fmt::Display for Format {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        formatter.write_str(self.name())
    }
}
