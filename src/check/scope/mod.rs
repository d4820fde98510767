//! Which files a check depends on.
