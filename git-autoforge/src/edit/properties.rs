//! Seeded properties.
