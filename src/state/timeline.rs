//! The checkout's log of stops and of what people did, one JSON line each.

use std::fs::{self, File};
use std::io::{BufRead, BufReader, Seek, SeekFrom, Write};
use std::path::PathBuf;

use serde::{Deserialize, Serialize};

use super::project::Project;
use crate::model::{Notice, Outcome};
use crate::store;

const FILE: &str = "timeline.jsonl";
const OLDER_FILE: &str = "timeline.older.jsonl";
const MAX_BYTES: u64 = 512 << 10;

#[derive(Debug, Default, Deserialize, Serialize)]
#[serde(default)]
pub struct Moment {
    pub at: u64,
    /// Empty for what a person did outside any session.
    pub session: String,
    /// `None` for something other than a stop.
    pub outcome: Option<Outcome>,
    /// What a stop found.
    pub text: String,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub notice: Option<Notice>,
}

pub fn add_notice(project: &Project, session: Option<&str>, notice: &Notice) {
    add(
        project,
        session.unwrap_or_default(),
        Moment { notice: Some(notice.clone()), ..Moment::default() },
    );
}

pub fn add_stop(project: &Project, session: &str, outcome: Outcome, text: String) {
    add(project, session, Moment { outcome: Some(outcome), text, ..Moment::default() });
}

/// The verdict does not depend on the log, so a failure to write it is not reported.
fn add(project: &Project, session: &str, moment: Moment) {
    let moment = Moment { at: store::now(), session: session.to_owned(), ..moment };
    let path = project.dir.join(FILE);
    if path.metadata().is_ok_and(|log| log.len() > MAX_BYTES) {
        let _ = fs::rename(&path, project.dir.join(OLDER_FILE));
    }
    if let (Ok(mut log), Ok(line)) =
        (store::open_private(&path, File::options().append(true)), serde_json::to_string(&moment))
    {
        let _ = log.write_all(format!("{line}\n").as_bytes());
    }
}

/// Reads the log, and then whatever is added to it.
pub struct Timeline {
    dir: PathBuf,
    /// In the current file; `None` before the first read.
    position: Option<u64>,
}

impl Timeline {
    pub fn of(project: &Project) -> Self {
        Self { dir: project.dir.clone(), position: None }
    }

    /// The moments since the last call.
    pub fn read_on(&mut self) -> Vec<Moment> {
        let length = self.dir.join(FILE).metadata().map_or(0, |log| log.len());
        let mut moments = Vec::new();
        let from = match self.position {
            Some(position) if position <= length => position,
            // The first read, or the log has been rotated since the last.
            position => {
                self.read(OLDER_FILE, position.unwrap_or(0), &mut moments);
                0
            }
        };
        self.position = Some(self.read(FILE, from, &mut moments));
        moments
    }

    /// Gives the position after the last whole line.
    fn read(&self, name: &str, mut position: u64, moments: &mut Vec<Moment>) -> u64 {
        let Ok(mut log) = File::open(self.dir.join(name)).map(BufReader::new) else {
            return position;
        };
        let mut line = Vec::new();
        if log.seek(SeekFrom::Start(position)).is_ok() {
            while log.read_until(b'\n', &mut line).is_ok() && line.ends_with(b"\n") {
                position += line.len() as u64;
                moments.extend(serde_json::from_slice(&line).ok());
                line.clear();
            }
        }
        position
    }
}
