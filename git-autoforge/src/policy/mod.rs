//! Is this review stuck? Pure.
