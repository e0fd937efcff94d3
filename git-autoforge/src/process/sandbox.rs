//! Confines an agent or a validation command with bubblewrap.
