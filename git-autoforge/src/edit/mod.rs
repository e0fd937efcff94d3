//! File tools for agents.
