//! State, as a pure fold over entries.

mod apply;
mod design;
mod follow_up;
mod guidance;
mod invocation;
mod job;
mod progress;
mod publications;
mod spending;
mod status;
mod task;
mod transaction;

use apply::InvalidEvent;
pub use design::Design;
pub use guidance::with_more_guidance;
pub use invocation::Invocation;
pub use job::{Job, JobState};
pub use publications::Publication;
pub use spending::Spending;
pub use status::{BranchRole, branch_role};
pub use task::Task;
pub use transaction::{Ending, Transaction};
