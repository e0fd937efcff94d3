//! The result block that ends an agent's answer.
