//! What may be published: no secrets, no stray closing keywords.
