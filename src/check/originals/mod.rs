//! Runs the tests as they were before the turn against the new code.
