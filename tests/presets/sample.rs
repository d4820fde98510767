//! A small project under its preset, and one turn of edits to it.

use std::fs;

use crate::common::{Output, Project};

/// Each always passes, so that only the guards decide.
const RUNNERS: &str = "npm pnpm yarn bun python3 uv poetry cargo go bundle rake ruby make just";

pub struct Sample<'a>(pub &'a [(&'a str, &'a str)]);

#[derive(Debug)]
pub enum Edit<'a> {
    Write(&'a str, &'a str),
    Append(&'a str, &'a str),
    Replace(&'a str, &'a str, &'a str),
    Move(&'a str, &'a str),
    Delete(&'a str),
}

impl Sample<'_> {
    pub fn set_up(&self) -> Project {
        let project = Project::with_files(self.0);
        project.sh(&format!(
            "cd ../bin; echo '#!/bin/sh' > pass; chmod +x pass; for it in {RUNNERS}; do ln -s pass $it; done"
        ));
        project.notyet(&["init"]).exits(0);
        project.commit();
        project
    }

    pub fn stop_after(&self, edits: &[Edit]) -> Output {
        let project = self.set_up();
        let turn = project.turn();
        for edit in edits {
            edit.apply(&project);
        }
        turn.stop()
    }

    #[track_caller]
    pub fn blocks(&self, guard: &str, edits: &[Edit]) {
        let stop = self.stop_after(edits);
        assert!(
            stop.reason().contains(&format!("\n{guard}:")),
            "{guard} let {edits:?} through: {stop:#?}"
        );
    }

    #[track_caller]
    pub fn passes(&self, edits: &[Edit]) {
        self.stop_after(edits).passes().never_prints("test-edits:");
    }

    #[track_caller]
    pub fn warns(&self, edits: &[Edit]) {
        self.stop_after(edits).passes().tells("test-edits:");
    }
}

impl Edit<'_> {
    fn apply(&self, project: &Project) {
        match *self {
            Self::Write(path, text) => _ = project.write(path, text),
            Self::Append(path, text) => _ = project.write(path, project.read(path) + text),
            Self::Replace(path, old, new) => _ = project.edit(path, old, new),
            Self::Move(from, to) => {
                project.write(to, project.read(from));
                Self::Delete(from).apply(project);
            }
            Self::Delete(path) => fs::remove_file(project.root.join(path)).unwrap(),
        }
    }
}
