//! notyet holds a coding agent's turn until the project's checks pass.

pub mod check;
