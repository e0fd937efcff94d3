//! Replans on GitHub: the real binary, git and gh, against the stand-in.

mod stand_in;
