//! `run`: starts a check's command, with its probe, files, retries and report.

use std::ffi::OsString;
use std::io::Write;
use std::path::{Path, PathBuf};
use std::time::{Duration, Instant};

use bstr::ByteSlice;

use super::evidence::{self, Ran, Reports, Seen};
use super::reader;
use super::{CheckResult, Status};
use crate::error::{Error, Result};
use crate::policy::{Accepted, Check, CommandLine, Run};
use crate::process::{self, Ending, Environment, Finished, Job};
use crate::tree::RelPath;
use crate::{store, text};

const PROBE_TIME: Duration = Duration::from_secs(60);

pub struct Runner<'a> {
    pub root: &'a Path,
    pub log_dir: &'a Path,
    pub env: &'a Environment,
    pub deadline: Instant,
    pub accepted: &'a Accepted,
}

/// One check's command, ready to start.
pub struct Invocation<'a> {
    pub check: &'a Check,
    pub run: &'a Run,
    /// What `{files}` stands for.
    pub files: Vec<RelPath>,
}

pub fn log_path(log_dir: &Path, check: &str) -> PathBuf {
    log_dir.join(store::file_name(check.as_bytes()))
}

impl Runner<'_> {
    /// Equal for two runs that must give the same result on the same files.
    pub fn reuse_key(&self, invocation: &Invocation) -> String {
        let Invocation { check, run, files } = invocation;
        let accepted: Vec<_> =
            self.accepted.entries().filter(|entry| entry.0 == check.name).collect();
        let patterns: Vec<String> = check.paths.iter().map(ToString::to_string).collect();
        text::digest([format!("{run:?} {patterns:?} {files:?} {accepted:?}"), self.env.digest()])
    }

    /// `seen` is what this turn's earlier runs showed, and is brought up to date.
    pub fn run(&self, invocation: &Invocation, seen: &mut Seen) -> Result<CheckResult> {
        let Invocation { check, run, files } = invocation;
        let dir = self.root.join(&run.dir).components().collect::<PathBuf>();
        let env = self.env.clone().with(&run.env);
        let job = |argv: &[OsString], limit: Option<Duration>, started: Instant, watch_stdout| {
            let deadline = limit.map_or(self.deadline, |limit| self.deadline.min(started + limit));
            let finished =
                process::run(&Job { argv, dir: &dir, env: &env, deadline, watch_stdout });
            match finished.ending {
                Ending::Interrupted => Err(Error::new("interrupted before the checks finished")),
                _ => Ok(finished),
            }
        };
        if let Some(probe) = &run.requires {
            let probed = job(
                &argv(probe, &[]),
                Some(run.timeout.unwrap_or(PROBE_TIME)),
                Instant::now(),
                false,
            )?;
            if probed.ending != Ending::Exited(0) {
                self.log(check, &reader::clean(&probed.output.bytes))?;
                let why = format!(
                    "it requires `{probe}`, which {}",
                    evidence::ending(&probed.ending, None)
                );
                return Ok(CheckResult {
                    files: files.clone(),
                    ..CheckResult::unverified(check, &why)
                });
            }
        }
        let arguments: Vec<OsString> = files.iter().map(|file| self.argument(file, &dir)).collect();
        let mut tries = 0;
        loop {
            let report = run.junit.as_ref().map(|path| Reports::before_run(&dir, path));
            let started = Instant::now();
            let finished = in_batches(&arguments, run, |batch| {
                job(&argv(&run.command, batch), run.timeout, started, run.stdout_empty)
            })?;
            let output = reader::clean(&finished.output.bytes);
            self.log(check, &output)?;
            let reading = report
                .map_or_else(|| Ok(reader::read(&output, &dir)), |report| report.read(&output));
            let limit = run.timeout.filter(|limit| started + *limit <= self.deadline);
            let ran = Ran {
                check,
                run,
                root: self.root,
                env: &env,
                finished: &finished,
                output: &output,
                limit,
            };
            let mut now_seen = seen.clone();
            let mut result = evidence::assess(&ran, reading, self.accepted, &mut now_seen);
            if result.status == Status::Passed || result.timed_out || tries == run.retries {
                if tries > 0 && result.status == Status::Passed {
                    result.notes.push(format!("passed only on retry {tries}"));
                }
                *seen = now_seen;
                return Ok(CheckResult { files: files.clone(), ..result });
            }
            tries += 1;
        }
    }

    /// The file as seen from `dir`, in a form that no program takes for an option.
    fn argument(&self, file: &RelPath, dir: &Path) -> OsString {
        let path = match dir == self.root {
            true => file.to_path_lossy().into_owned(),
            false => pathdiff::diff_paths(file.under(self.root), dir)
                .unwrap_or_else(|| file.under(self.root)),
        };
        let is_like_an_option =
            matches!(path.as_os_str().as_encoded_bytes(), [b'-' | b'@' | b'+', ..]);
        if is_like_an_option { Path::new(".").join(path) } else { path }.into_os_string()
    }

    fn log(&self, check: &Check, output: &str) -> Result<()> {
        let path = log_path(self.log_dir, &check.name);
        if output.is_empty() && path.metadata().is_ok_and(|log| log.len() == 0) {
            return Ok(());
        }
        let mut log =
            store::open_private(&path, std::fs::File::options().write(true).truncate(true))?;
        log.write_all(output.as_bytes()).map_err(|error| store::unwritable(&path, &error))
    }
}

/// Files are always passed as arguments, and never spliced into the script.
pub(super) fn argv(command: &CommandLine, files: &[OsString]) -> Vec<OsString> {
    match command {
        CommandLine::Shell(script) => {
            let spellings = ["\"{files}\"", "'{files}'", CommandLine::FILES];
            let script = spellings
                .iter()
                .fold(script.clone(), |script, files| script.replace(files, "\"$@\""));
            // A policy saved with CRLF keeps those line ends inside a multi-line string.
            [process::shell(&script.replace("\r\n", "\n")), files.to_vec()].concat()
        }
        CommandLine::Words(words) => {
            let expand = |word: &String| {
                if word == CommandLine::FILES { files.to_vec() } else { vec![word.into()] }
            };
            words.iter().flat_map(expand).collect()
        }
    }
}

/// As `xargs` does. The ending is the worst of any batch, so that a crash cannot hide behind
/// accepted failures.
fn in_batches(
    files: &[OsString],
    run: &Run,
    mut start: impl FnMut(&[OsString]) -> Result<Finished>,
) -> Result<Finished> {
    let longest = files.iter().map(|file| file.len() + 9).max().unwrap_or(1);
    let mut batches = files.chunks((process::MAX_ARGUMENT_BYTES / longest).max(1));
    let mut all = start(batches.next().unwrap_or_default())?;
    for batch in batches {
        let Ending::Exited(code) = all.ending else {
            break;
        };
        // The next batch would overwrite the report of this one's failures.
        if run.junit.is_some() && !run.exit.contains(&code) {
            all.ending =
                Ending::NotStarted("its remaining files would overwrite its report".into());
            break;
        }
        let next = start(batch)?;
        let is_worse = match next.ending {
            Ending::Exited(next) => {
                run.exit.contains(&code) || !run.exit.contains(&next) && next > code
            }
            _ => true,
        };
        if is_worse {
            all.ending = next.ending;
        }
        all.output.append(next.output);
    }
    Ok(all)
}
