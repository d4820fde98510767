//! The readers, against output captured from the real tools (see `fixtures/runners/capture/`).

mod excusing;
mod junit;
mod mangled;
mod recorded;
mod text;

use std::fs;
use std::path::{Path, PathBuf};

use notyet::check::reader::{Reading, clean, read};

const PROJECT: &str = "/home/user/project";

fn fixtures() -> PathBuf {
    Path::new(env!("CARGO_MANIFEST_DIR")).join("tests/fixtures/runners")
}

struct Fixture {
    command: String,
    output: String,
}

impl Fixture {
    fn named(name: &str) -> Self {
        Self::at(&fixtures().join(name).with_extension("txt"))
    }

    fn at(path: &Path) -> Self {
        let text = clean(&fs::read(path).unwrap());
        let (header, output) = text.split_once('\n').unwrap();
        let output = match output.split_once("<<<\n") {
            Some((before, rest)) => {
                let (record, after) = rest.split_once(">>>\n").unwrap();
                format!("{before}{}{after}", record.repeat(2000))
            }
            None => output.to_owned(),
        };
        let command = header.split_once(": ").unwrap().1.to_owned();
        Self { command, output }
    }

    fn read(&self) -> Reading {
        let mut reading = read(&self.output, Path::new(PROJECT));
        reading.consider_command(&self.command, &self.output);
        reading
    }
}

fn sorted_entries(dir: &Path) -> Vec<PathBuf> {
    let mut paths: Vec<_> = fs::read_dir(dir).unwrap().map(|entry| entry.unwrap().path()).collect();
    paths.sort();
    paths
}

fn recordings() -> Vec<PathBuf> {
    let tools = sorted_entries(&fixtures()).into_iter().filter(|path| path.is_dir());
    let files = tools.flat_map(|tool| sorted_entries(&tool));
    files.filter(|path| path.extension().is_some_and(|ending| ending == "txt")).collect()
}
