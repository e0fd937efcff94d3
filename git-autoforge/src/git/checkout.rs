//! Private checkouts: agents' worktrees and validation exports.
