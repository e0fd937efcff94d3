//! The types that every other module uses. No I/O.

pub mod budget;
mod change;
mod error;
mod ids;
pub mod limits;
mod origin;
mod responses;
mod review;
mod ruling;
mod stage;
pub mod text;

pub use budget::{Budget, Cap, Resource};
pub use change::{ChangeRef, ForgeRepo, Metadata, Superseded};
pub use error::{Error, Exit, IoContext, Result};
pub use ids::{BranchName, CommitId, InvocationId, PrNumber, RepoName, TaskId, TransactionId};
pub use origin::Origin;
pub use responses::{Notice, NoticeKind, Responses};
pub use review::{
    Anchor, AuthorRole, Evidence, Finding, Observation, REPLY, Round, Severity, UnreadChecks,
    VerificationFailure, without_replies,
};
pub use ruling::{Disposition, RuledOut};
pub use stage::{Phase, Stage, Usage};
