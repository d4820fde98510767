//! Starts a command, waits for it, and ends it at its deadline or when we are interrupted.

use std::ffi::OsString;
use std::io;
use std::sync::atomic::{AtomicBool, Ordering};
use std::sync::{Arc, OnceLock};
use std::time::{Duration, Instant};

use super::capture::Capture;
use super::job::{Ending, Finished, Job};
use super::{leftovers, platform, strays};

/// How soon an interrupt is noticed.
const TICK: Duration = Duration::from_millis(25);
/// Time to clean up after SIGTERM. Hosts kill us about 1.5 s after theirs.
const GRACE: Duration = Duration::from_millis(500);

/// The arguments that run `script` under `sh`; further ones become its `"$@"`.
pub fn shell(script: &str) -> Vec<OsString> {
    vec![platform::shell(), "-c".into(), script.into(), "sh".into()]
}

pub fn run(job: &Job) -> Finished {
    let capture = Capture::default();
    let ending = supervise(job, &capture).unwrap_or_else(|error| {
        let program = job.argv.first().map(|program| program.display().to_string());
        Ending::NotStarted(if job.dir.is_dir() {
            format!("cannot run {}: {error}", program.unwrap_or_default())
        } else {
            format!("the directory {} does not exist", job.dir.display())
        })
    });
    let mut output = capture.finish();
    output.bytes = job.env.mask(output.bytes);
    Finished { ending, output }
}

/// Ends what commands left running, build daemons aside. No command of ours may be running.
/// Gives the names of all the programs that have been ended for this since the last call.
pub fn end_strays() -> Vec<String> {
    strays::end_adopted();
    leftovers::take_ended()
}

fn supervise(job: &Job, capture: &Capture) -> io::Result<Ending> {
    let interrupted = interrupt_flag();
    let must_end = || {
        if interrupted.load(Ordering::Relaxed) {
            return Some(Ending::Interrupted);
        }
        (Instant::now() >= job.deadline).then_some(Ending::TimedOut)
    };
    if let Some(ending) = must_end() {
        return Ok(ending);
    }
    let handle = start(job, capture)?;
    let groups = handle.pids();
    let ending = loop {
        if let Some(output) = handle.wait_deadline(job.deadline.min(Instant::now() + TICK))? {
            break output.status.code().map_or(Ending::Killed, Ending::Exited);
        }
        if let Some(ending) = must_end() {
            groups.iter().copied().for_each(platform::ask_group_to_end);
            handle.wait_timeout(GRACE)?;
            break ending;
        }
    };
    // Even after a clean exit, the leader may have left children behind.
    if matches!(ending, Ending::Exited(_)) {
        groups.iter().copied().for_each(strays::end_rest_of_group);
        return Ok(ending);
    }
    groups.iter().copied().for_each(platform::kill_group);
    handle.wait_timeout(GRACE)?;
    Ok(ending)
}

fn start(job: &Job, capture: &Capture) -> io::Result<duct::Handle> {
    let (program, arguments) = job.argv.split_first().ok_or(io::ErrorKind::InvalidInput)?;
    let (from_stderr, stderr) = io::pipe()?;
    let (from_stdout, stdout) = if job.watch_stdout {
        io::pipe().map(|(reader, writer)| (Some(reader), writer))?
    } else {
        (None, stderr.try_clone()?)
    };
    let handle = duct::cmd(platform::program(program, job), arguments)
        .dir(job.dir)
        .full_env(job.env.variables())
        .stdin_null()
        .stdout_file(stdout)
        .stderr_file(stderr)
        .unchecked()
        .before_spawn(|command| {
            platform::isolate(command);
            Ok(())
        })
        .start()?;
    #[cfg(windows)]
    strays::contain(&handle)?;
    // The threads start while the command is still loading. Without them it would hang on a full pipe.
    let reading = capture
        .read(from_stderr, false)
        .and_then(|()| from_stdout.map_or(Ok(()), |pipe| capture.read(pipe, true)));
    reading.inspect_err(|_| handle.pids().into_iter().for_each(platform::kill_group))?;
    Ok(handle)
}

/// Signals keep their default effect until the first command starts.
fn interrupt_flag() -> &'static AtomicBool {
    static FLAG: OnceLock<Arc<AtomicBool>> = OnceLock::new();
    FLAG.get_or_init(|| {
        platform::adopt_descendants();
        let flag = Arc::new(AtomicBool::new(false));
        for signal in platform::INTERRUPTS {
            // Without the handler the signal still ends us, only less tidily.
            let _ = signal_hook::flag::register(*signal, Arc::clone(&flag));
        }
        flag
    })
}
