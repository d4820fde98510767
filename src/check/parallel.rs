//! Runs commands in order, and together where neighbours both allow it.

use std::time::{Duration, Instant};

use super::command::{Invocation, Launcher};
use super::evidence::Seen;
use super::result::CheckResult;
use crate::error::Result;

pub enum Progress<'a> {
    Started(&'a str),
    Finished(&'a str, Duration),
}

/// In the order given, whatever order they finish in.
pub fn run_all(
    launcher: &Launcher,
    invocations: &[Invocation],
    progress: &(dyn Fn(Progress) + Sync),
) -> Result<Vec<(CheckResult, Seen)>> {
    let run_one = |invocation: &Invocation| {
        let name = &invocation.check.name;
        let started = Instant::now();
        progress(Progress::Started(name));
        let finished = launcher.run(invocation);
        let took = started.elapsed();
        progress(Progress::Finished(name, took));
        let (result, seen) = finished?;
        Ok((CheckResult { took: Some(took), ..result }, seen))
    };
    let mut results = Vec::new();
    for group in invocations.chunk_by(|a, b| a.run.parallel && b.run.parallel) {
        std::thread::scope(|threads| {
            let rest: Vec<_> =
                group[1..].iter().map(|invocation| threads.spawn(|| run_one(invocation))).collect();
            results.push(run_one(&group[0]));
            for thread in rest {
                results
                    .push(thread.join().unwrap_or_else(|panic| std::panic::resume_unwind(panic)));
            }
        });
        if results.iter().any(Result::is_err) {
            break;
        }
    }
    results.into_iter().collect()
}
