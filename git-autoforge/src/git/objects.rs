//! Reads refs and objects in this process where gix can, and through git where it cannot.
