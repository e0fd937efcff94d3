//! State, as a pure fold over entries.

mod invocation;
mod status;
mod task;
mod transaction;

pub use invocation::Invocation;
pub use status::{BranchRole, branch_role};
pub use task::Task;
pub use transaction::{Ending, Job, Transaction};
