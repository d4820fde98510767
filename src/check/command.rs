//! `run`: starts a check's command, with its probe, files, retries and report.

use std::collections::{BTreeMap, BTreeSet};
use std::ffi::OsString;
use std::io::Write;
use std::path::{Path, PathBuf};
use std::time::{Duration, Instant};

use super::evidence::{self, Ran, Reports, Seen};
use super::finding::Finding;
use super::result::CheckResult;
use super::{originals, reader};
use crate::error::{Error, Result};
use crate::policy::{Accepted, Check, CommandLine, Run};
use crate::process::{self, Ending, Environment, Finished, Job};
use crate::tree::RelPath;
use crate::{store, text};

const PROBE_TIME: Duration = Duration::from_secs(60);

/// Starts the commands of one stop or one `notyet check`.
pub struct Launcher<'a> {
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
    /// What its earlier runs in this turn showed.
    pub seen: Seen,
    /// Tests that are known to fail now and then.
    pub flaky: &'a BTreeSet<String>,
    /// Tests that failed at its last run.
    pub failing: &'a BTreeSet<String>,
}

/// Tests of terminal programs depend on `NO_COLOR` and `TERM`, so a known suite keeps the person's own.
pub fn environment(shared: &Environment, run: &Run) -> Environment {
    let is_unknown = run.tools.is_empty() && run.defined_by.is_none();
    let colourless = [("NO_COLOR", "1"), ("TERM", "dumb")].into_iter().filter(|_| is_unknown);
    let of_tools =
        run.tools.iter().filter_map(|tool| tool.table::<BTreeMap<String, String>>("env"));
    shared.clone().with(colourless).with(of_tools.flatten()).with(&run.env)
}

pub fn log_path(log_dir: &Path, check: &str) -> PathBuf {
    log_dir.join(store::file_name(check.as_bytes()))
}

impl Launcher<'_> {
    /// Equal for two runs that must give the same result on the same files.
    pub fn reuse_key(&self, invocation: &Invocation) -> String {
        let Invocation { check, run, files, .. } = invocation;
        let accepted: Vec<_> =
            self.accepted.entries().filter(|entry| entry.0 == check.name).collect();
        text::digest([format!("{run:?} {files:?} {accepted:?}"), self.env.digest()])
    }

    /// Also gives what this run and the turn's earlier ones have shown.
    pub fn run(&self, invocation: &Invocation) -> Result<(CheckResult, Seen)> {
        let Invocation { check, run, files, .. } = invocation;
        let dir = self.root.join(&run.dir).components().collect::<PathBuf>();
        let env = environment(self.env, run);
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
                let result =
                    CheckResult { files: files.clone(), ..CheckResult::unverified(check, &why) };
                return Ok((result, invocation.seen.clone()));
            }
        }
        let arguments: Vec<OsString> = files.iter().map(|file| self.argument(file, &dir)).collect();
        let command = originals::naming_passes(run);
        let mut retries = 0;
        let mut failed_before = Vec::new();
        loop {
            let report = run.junit.as_ref().map(|path| Reports::before_run(&dir, path));
            let started = Instant::now();
            let finished = in_batches(&arguments, run, |batch| {
                job(&argv(&command, batch), run.timeout, started, run.stdout_empty)
            })?;
            let output = reader::clean(&finished.output.bytes);
            self.log(check, &output)?;
            let reading = report.map_or_else(
                || Ok(reader::read(&output, &dir)),
                |report| report.read(&output, &env),
            );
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
            let mut seen = invocation.seen.clone();
            let mut result = evidence::assess(&ran, reading, self.accepted, &mut seen);
            if let Some(failure) =
                result.failure_mut().filter(|failure| failure.inexcusable.is_some())
            {
                failure.fingerprint = reader::fingerprint(&output);
            }
            if !deserves_retry(&result, invocation, retries) {
                if retries > 0 && result.has_passed() && failed_before.is_empty() {
                    result.notes.push(format!("passed only on retry {retries}"));
                }
                let is_complete =
                    result.failure().is_none_or(|failure| failure.inexcusable.is_none());
                failed_before.retain(|id| {
                    is_complete && result.findings().iter().all(|finding| finding.id != *id)
                });
                return Ok((
                    CheckResult { files: files.clone(), flaky: failed_before, ..result },
                    seen,
                ));
            }
            let named = result.failure().filter(|failure| failure.is_itemised());
            failed_before = named
                .iter()
                .flat_map(|failure| &failure.findings)
                .map(|finding| finding.id.clone())
                .collect();
            retries += 1;
        }
    }

    /// The file as seen from `dir`, in a form that no program takes for an option.
    fn argument(&self, file: &RelPath, dir: &Path) -> OsString {
        let absolute = file.under(self.root);
        let path = pathdiff::diff_paths(&absolute, dir).unwrap_or(absolute);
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

/// The policy's `retries` apply to any failure but a timeout. Without them, a run gets one retry if
/// all that newly fails in it is known to be flaky.
fn deserves_retry(result: &CheckResult, invocation: &Invocation, retries: u32) -> bool {
    let Some(failure) = result.failure().filter(|failure| !failure.has_timed_out()) else {
        return false;
    };
    let is_flaky = |finding: &Finding| invocation.flaky.contains(&finding.id);
    let is_explained =
        |finding: &Finding| is_flaky(finding) || invocation.failing.contains(&finding.id);
    retries < invocation.run.retries
        || retries == 0
            && failure.findings.iter().any(is_flaky)
            && failure.findings.iter().all(is_explained)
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
