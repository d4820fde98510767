//! Which branch of an `if` runs, where its test only compares two known words.

use super::case::Place;
use super::token::Word;

pub struct Branches {
    /// Since the last `if` or `elif`.
    condition: Condition,
    /// Whether an earlier branch ran; `None` if that is not known.
    was_taken: Option<bool>,
    is_taken: Option<bool>,
}

#[derive(Clone, Copy)]
enum Condition {
    Empty,
    Known(bool),
    Unknown,
}

impl Branches {
    pub fn new() -> Self {
        Self { condition: Condition::Empty, was_taken: Some(false), is_taken: None }
    }

    pub fn place(&self) -> Place {
        match self.is_taken {
            None => Place::PossibleArm,
            Some(true) => Place::TakenArm,
            Some(false) => Place::SkippedArm,
        }
    }

    /// `None` stands for a test that cannot be worked out.
    pub fn add_test(&mut self, outcome: Option<bool>) {
        self.condition = match (self.condition, outcome) {
            (Condition::Empty, Some(holds)) => Condition::Known(holds),
            _ => Condition::Unknown,
        };
    }

    /// At `elif` or `else`.
    pub fn leave(&mut self) {
        self.was_taken = match (self.was_taken, self.is_taken.take()) {
            (Some(true), _) | (_, Some(true)) => Some(true),
            (earlier, Some(false)) => earlier,
            _ => None,
        };
        self.condition = Condition::Empty;
    }

    /// At `then`, or right after `else`.
    pub fn enter(&mut self) {
        let holds = match self.condition {
            Condition::Empty => Some(true),
            Condition::Known(holds) => Some(holds),
            Condition::Unknown => None,
        };
        self.is_taken = match (self.was_taken, holds) {
            (Some(true), _) | (_, Some(false)) => Some(false),
            (Some(false), holds) => holds,
            (None, _) => None,
        };
    }
}

/// The outcome of a test such as `[ a = b ]`.
pub fn comparison(words: &[Word]) -> Option<bool> {
    let [open, left, sign, right, _] = words else { return None };
    let is_known = open.text.starts_with('[') && left.is_literal() && right.is_literal();
    match sign.text.as_str() {
        "=" | "==" if is_known => Some(left.text == right.text),
        "!=" if is_known => Some(left.text != right.text),
        _ => None,
    }
}
