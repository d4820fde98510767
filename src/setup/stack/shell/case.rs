//! Which arm of a `case` runs.

use super::token::Word;
use crate::text::matches_wildcard;

pub struct Case {
    /// `None` if it is worked out as the script runs, so that any arm may be the one.
    subject: Option<String>,
    place: Place,
    has_matched: bool,
}

#[derive(Clone, Copy, PartialEq)]
pub enum Place {
    Label,
    TakenArm,
    PossibleArm,
    SkippedArm,
}

impl Case {
    pub fn on(subject: Option<&Word>) -> Self {
        let subject = subject.filter(|it| it.unknown.is_none()).map(|it| it.text.clone());
        Self { subject, place: Place::Label, has_matched: false }
    }

    pub fn place(&self) -> Place {
        self.place
    }

    pub fn enter_arm(&mut self, labels: &[Word]) {
        let fits = |subject: &str| labels.iter().any(|it| matches_wildcard(&it.text, subject));
        self.place = match &self.subject {
            None => Place::PossibleArm,
            Some(subject) if !self.has_matched && fits(subject) => Place::TakenArm,
            Some(_) => Place::SkippedArm,
        };
        self.has_matched |= self.place == Place::TakenArm;
    }

    pub fn leave_arm(&mut self) {
        self.place = Place::Label;
    }
}
