//! Runs one registered command as its host would, for a throwaway project whose one check fails.

use std::ffi::OsString;
use std::path::Path;
use std::time::{Duration, Instant};

use serde_json::{Value, json};

use crate::error::{Context, Error, Result};
use crate::host::settings::Registration;
use crate::host::{Host, claude};
use crate::policy::POLICY_FILE;
use crate::process::{self, Ending, Environment, Job};
use crate::setup::template::Template;
use crate::state::Project;
use crate::{store, text};

const POLICY: &str = "[check.trial]\nrun = 'exit 1'\nalways = true\n";
const SESSION: &str = "notyet-doctor";
const TIME_LIMIT: Duration = Duration::from_secs(30);
/// A command may find the binary through the variable that gives notyet its project. For the trial
/// the command gets this one, which names the real project.
const REAL_ROOT: &str = "GEMINI_PROJECT_DIR";

pub fn run(
    root: &Path,
    template: &Template,
    entry: &Registration,
    env: &[(&str, &str)],
) -> Result<()> {
    let temp = std::env::temp_dir();
    let guard = tempfile::tempdir().on_path("create a directory in", &temp)?;
    let scratch = dunce::canonicalize(guard.path()).on_path("find", guard.path())?;
    let project = scratch.join("project");
    let state = scratch.join("state");
    let event = event(template, &entry.event, &project).to_string();
    store::write_private(&project.join(POLICY_FILE), POLICY.as_bytes())?;
    store::write_private(&scratch.join("event"), event.as_bytes())?;

    let command = command(template, entry, root);
    let mut argv = process::shell(&format!("exec <\"$1\" >\"$2\"; set --; {command}"));
    argv.extend(["event", "answer"].map(|name| OsString::from(scratch.join(name))));
    let env = Environment::for_checks()
        .with(env.iter().copied())
        .with([
            (store::STATE_VARIABLE, &*state),
            (claude::START_VARIABLE, &project),
            (REAL_ROOT, root),
        ])
        .with([(claude::SESSION_VARIABLE, ""), ("NOTYET_GOAL", "")])
        .with(Host::ALL.iter().filter_map(|host| Some((host.dialect().hook_variable?, ""))))
        .with(template.dialect.hook_variable.map(|name| (name, "1")));
    let finished = process::run(&Job {
        argv: &argv,
        dir: root,
        env: &env,
        deadline: Instant::now() + TIME_LIMIT,
        watch_stdout: false,
    });

    let stdout = store::read(&scratch.join("answer"))?.unwrap_or_default();
    let has_fired = Project::with_state_in(&project, &state).last_fired()?.is_some();
    let answer = parse_answer(template, &stdout);
    let stderr = text::decode(&finished.output.bytes);
    let fault = match (&finished.ending, &answer) {
        (Ending::TimedOut, _) => "did not answer in time",
        _ if !has_fired && is_not_found(&stderr) => "cannot find its program",
        (Ending::Exited(0), None) => {
            "prints something besides notyet's answer, which the host then drops"
        }
        (Ending::Exited(0), _) if !has_fired && leaves_a_trace(template, &entry.event) => {
            "did not reach the gate"
        }
        (Ending::Exited(0), Some(answer)) => {
            if entry.event != template.dialect.stop_event || (template.setup.is_block)(answer) {
                return Ok(());
            }
            "did not block on a failing check"
        }
        _ => "failed",
    };
    let said = [stderr, text::decode(&stdout)].concat();
    let said =
        said.lines().next().map(|line| format!(": {}", text::clip(&text::printable(line), 300)));
    let cause = format!(
        "{}'s {} hook {fault}{}",
        template.dialect.title,
        entry.event,
        said.unwrap_or_default()
    );
    Err(Error::new(cause).fix(fix(template)))
}

/// A line for `sh` that runs the entry in the shell that its host would use.
fn command(template: &Template, entry: &Registration, root: &Path) -> String {
    if entry.is_exec_form() {
        // With no shell to do it, the host fills in this placeholder.
        let placeholder = format!("${{{}}}", claude::START_VARIABLE);
        let words = shlex::split(&entry.command()).unwrap_or_default();
        let words = words.iter().map(|word| word.replace(&placeholder, &root.to_string_lossy()));
        return words.map(|it| text::shell_word(&it).into_owned()).collect::<Vec<_>>().join(" ");
    }
    let command = entry.command().replace(claude::START_VARIABLE, REAL_ROOT);
    let uses_powershell =
        entry.handler["shell"] == "powershell" || !template.setup.prefers_git_bash;
    if cfg!(windows) && uses_powershell {
        return format!("powershell.exe -NoProfile -Command {}", text::shell_word(&command));
    }
    command
}

fn is_not_found(stderr: &str) -> bool {
    ["not found", "No such file", "is not recognized"].iter().any(|words| stderr.contains(words))
}

/// At the other events, the hook has nothing to record for a session that has had no prompt.
fn leaves_a_trace(template: &Template, event: &str) -> bool {
    ["SessionStart", template.dialect.prompt_event].contains(&event)
        || template.runs_checks_at(event)
}

fn fix(template: &Template) -> String {
    let init = template.init_command();
    match (which::which("notyet"), std::env::current_exe()) {
        (Err(_), Ok(binary)) => format!(
            "put {} on the PATH that your agent starts with.",
            binary.parent().unwrap_or(&binary).display()
        ),
        _ => format!("correct that entry, or delete it and run `{init}`."),
    }
}

/// `None` if the host could not read it.
fn parse_answer(template: &Template, stdout: &[u8]) -> Option<Value> {
    let values = serde_json::Deserializer::from_slice(stdout).into_iter::<Value>();
    let mut values: Vec<Value> = values.collect::<Result<_, _>>().ok()?;
    (values.len() <= 1 || template.setup.reads_last_value).then(|| values.pop().unwrap_or_default())
}

/// The fields of every event together, with those by which each host is recognised.
fn event(template: &Template, name: &str, project: &Path) -> Value {
    let mut event = json!({
        "hook_event_name": name,
        "session_id": SESSION,
        "cwd": project.to_string_lossy(),
        "transcript_path": project.with_file_name("transcript").to_string_lossy(),
        "source": "startup",
        "prompt": "A trial by notyet doctor.",
        "command_name": "notyet",
        "command_args": "status",
        "tool_name": "Bash",
        "tool_input": {"command": "true"},
        "tool_use_id": SESSION,
    });
    let (key, value) = (template.setup.trial_field)();
    event[key] = value.into();
    event
}
