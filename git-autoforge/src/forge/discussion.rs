//! Everything that was said on a pull request.
