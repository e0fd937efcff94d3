//! Reads review histories.
