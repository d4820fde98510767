//! One line of `doctor`'s report.

use crate::error::Error;

pub enum Observation {
    Fine(String),
    /// Worth knowing, but the gate works.
    Note(String),
    Problem(Error),
}

pub fn problem(cause: String, fix: impl Into<String>) -> Observation {
    Observation::Problem(Error::new(cause).fix(fix))
}
