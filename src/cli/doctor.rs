//! `notyet doctor`.

use super::caller::Caller;
use super::{Exit, say};
use crate::error::Result;
use crate::gate::locate;
use crate::setup::doctor::{self, Observation};
use crate::setup::init;
use crate::text;

pub fn run() -> Result<Exit> {
    let cwd = Caller::detect()?.cwd;
    let root = locate::root_above(&cwd).unwrap_or_else(|| init::project_root(&cwd));
    say(format_args!("In {}:", root.display()));
    let mut problems = 0;
    for observation in doctor::examine(&root) {
        let (label, words) = match observation {
            Observation::Fine(words) => ("ok", words),
            Observation::Note(words) => ("note", words),
            Observation::Problem(error) => {
                problems += 1;
                ("PROBLEM", error.to_string())
            }
        };
        say(format_args!("{label:8} {}", words.replace('\n', "\n         ")));
    }
    match problems {
        0 => say("\nNo problems."),
        _ => say(format_args!("\n{}.", text::counted(problems, "problem"))),
    }
    Ok(Exit::passed_if(problems == 0))
}
