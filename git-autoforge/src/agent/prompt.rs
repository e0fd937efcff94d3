//! The prompts that agents are given.
