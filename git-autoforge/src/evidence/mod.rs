//! Review history, turned into rounds and findings.
