//! A check's JUnit reports: one file, a folder of them, or a pattern. Only those count that
//! this very run wrote.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};
use std::time::Duration;

use crate::check::reader::{self, Reading};
use crate::check::scope::joined;
use crate::policy::{Patterns, Run};
use crate::process::Environment;
use crate::tree::{RelPath, Stat};

const MAX_BYTES: u64 = 64 << 20;
const WILDCARDS: [char; 4] = ['*', '?', '[', '{'];
/// What Failsafe and TestNG leave beside their JUnit reports.
const OTHER_XML: [&str; 3] = ["failsafe-summary.xml", "testng-results.xml", "testng-failed.xml"];

/// Whether `junit` names this file, so that no check depends on it.
pub fn is_report(run: &Run, path: &[u8]) -> bool {
    let Some(named) = run.junit.as_ref().and_then(|junit| joined(&run.dir, junit)) else {
        return false;
    };
    named.as_bytes() == path || holds(&named).is_ok_and(|it| is_xml(path) && it.matches(path))
}

fn is_xml(path: &[u8]) -> bool {
    path.ends_with(b".xml") && !path.ends_with(b"pom.xml")
}

fn holds(pattern: &str) -> Result<Patterns, String> {
    Patterns::parse(&[format!("/{pattern}")], false)
}

pub struct Reports<'a> {
    dir: &'a Path,
    typed: &'a str,
    /// An unreadable folder is met again, and reported, after the run.
    before: BTreeMap<PathBuf, Stat>,
}

impl<'a> Reports<'a> {
    pub fn before_run(dir: &'a Path, typed: &'a str) -> Self {
        let before = find(dir, typed).unwrap_or_default();
        // Rewritten within the same clock tick, a report would look untouched.
        for _ in (0..100).take_while(|_| before.values().any(Stat::is_young)) {
            std::thread::sleep(Duration::from_millis(21));
        }
        Self { dir, typed, before }
    }

    pub fn read(&self, output: &str, env: &Environment) -> Result<Reading, String> {
        let problem = |what: &str| format!("its report {} {what}", self.typed);
        let found =
            find(self.dir, self.typed).map_err(|why| problem(&format!("cannot be read: {why}")))?;
        if found.is_empty() {
            return Err(problem("is missing"));
        }
        let printed = Reading::beside_reports(output, self.dir);
        let mut reading = Reading::default();
        for (path, stat) in &found {
            if self.before.get(path).is_none_or(|before| before.stamp() != stat.stamp()) {
                reading.add(self.read_one(path, stat, env)?);
            } else if printed.is_up_to_date {
                // A build tool vouches only for a run that passed.
                let old = self.read_one(path, stat, env)?;
                if old.failures.is_empty() {
                    reading.add(old);
                }
            }
        }
        if reading.tests.is_none() {
            return Err(problem("is stale: this run did not write it"));
        }
        reading.consider_printed(printed, output);
        Ok(reading)
    }

    fn read_one(&self, path: &Path, stat: &Stat, env: &Environment) -> Result<Reading, String> {
        let shown = path.trim_prefix(self.dir).display();
        if stat.size > MAX_BYTES {
            return Err(format!("its report {shown} is larger than the limit of 64 MiB"));
        }
        let xml = std::fs::read(path).map_err(|error| error.to_string());
        xml.and_then(|xml| reader::read_junit(&env.mask(xml), self.dir))
            .map_err(|why| format!("its report {shown} cannot be read: {why}"))
    }
}

/// The file itself, or else the XML files in the folder or under the pattern.
fn find(dir: &Path, typed: &str) -> Result<BTreeMap<PathBuf, Stat>, String> {
    let with_stat = |path: PathBuf| Stat::of(&path).map(|stat| (path, stat));
    if dir.join(typed).is_file() {
        return Ok(with_stat(dir.join(typed)).into_iter().collect());
    }
    let start = match typed.find(WILDCARDS) {
        Some(wildcard) => typed[..wildcard].rfind('/').map_or(0, |slash| slash + 1),
        None => typed.len(),
    };
    let (folder, pattern) = typed.split_at(start);
    let folder = dir.join(folder);
    let pattern = holds(pattern)?;
    let mut found = BTreeMap::new();
    if !folder.is_dir() {
        return Ok(found);
    }
    let walk = ignore::WalkBuilder::new(&folder)
        .standard_filters(false)
        .filter_entry(|entry| entry.file_name() != ".git" && entry.file_name() != "node_modules")
        .build();
    for entry in walk {
        let entry = entry.map_err(|error| error.to_string())?;
        let below = RelPath::from_path(entry.path().trim_prefix(&folder));
        let is_other = OTHER_XML.iter().any(|name| entry.file_name() == *name);
        if is_xml(&below) && !is_other && pattern.matches(&below) && entry.path().is_file() {
            found.extend(with_stat(entry.into_path()));
        }
    }
    Ok(found)
}
