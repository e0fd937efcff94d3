//! Agents, real and scripted, and the walls around them.

#[cfg(target_os = "linux")]
mod sandbox;
