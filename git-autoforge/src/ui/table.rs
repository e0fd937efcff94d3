//! Rows of results: aligned on a terminal, tab-separated in a pipe.
