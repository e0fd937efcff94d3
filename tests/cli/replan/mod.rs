//! A replan on the plain forge, which needs git alone.

mod whole;
