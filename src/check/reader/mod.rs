//! Readers of runner output.
