//! What is on record of stops, and of the checks' output.

use crate::error::{Error, Result};
use crate::state::Project;
use crate::state::timeline::{Moment, Timeline};
use crate::{store, text};

pub fn check_output(project: &Project, name: &str) -> Result<Vec<u8>> {
    store::read(&project.log_path(name))?.ok_or_else(|| {
        Error::new(format!("no check named `{}` has run a command here", text::printable(name)))
            .fix("`notyet check` runs every check, and shows their names.")
    })
}

/// One session's timeline, and then what any session adds, unless one was chosen.
pub struct Log {
    timeline: Timeline,
    chosen: Option<String>,
    has_begun: bool,
}

impl Log {
    pub fn of(project: &Project, chosen: Option<&str>) -> Self {
        Self {
            timeline: Timeline::of(project),
            chosen: chosen.map(str::to_owned),
            has_begun: false,
        }
    }

    /// The moments since the last call.
    pub fn read_on(&mut self) -> Vec<Moment> {
        let mut moments = self.timeline.read_on();
        let latest =
            moments.iter().rev().map(|moment| &moment.session).find(|session| !session.is_empty());
        if let Some(only) = self.chosen.as_ref().or(latest.filter(|_| !self.has_begun)).cloned() {
            moments.retain(|moment| moment.session == only || moment.session.is_empty());
        }
        self.has_begun = true;
        moments
    }
}
