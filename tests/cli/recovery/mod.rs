//! Interruptions, lost hand-offs, and clones that share a task.
