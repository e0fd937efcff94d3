//! The types that every other module uses. No I/O.

pub mod budget;
mod change;
mod error;
mod finding_key;
mod ids;
pub mod limits;
pub mod paths;
mod responses;
mod review;
mod ruling;
mod stage;
pub mod text;

pub use budget::{Budget, Cap, Resource};
pub use change::{ChangeRef, Metadata, PlannedRepo, Superseded};
pub use error::{Error, Exit, IoContext, Result};
pub use finding_key::FindingKey;
pub use ids::{
    BranchName, CommitId, InvocationId, PartName, PrNumber, RepoName, TaskId, TransactionId,
};
pub use responses::{Notice, NoticeKind, Responses};
pub use review::{
    Anchor, AuthorRole, Finding, Observation, REPLY, ReviewHistory, Round, Severity,
    VerificationFailure, without_replies,
};
pub use ruling::{Disposition, RuledOut};
pub use stage::{Phase, Stage, Usage};
