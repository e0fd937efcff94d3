//! Running a coding agent.
