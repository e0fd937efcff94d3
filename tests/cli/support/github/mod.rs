//! A stateful stand-in for GitHub.
