//! Notices changes to whatever in the operator's repository runs programs or redirects a push.
