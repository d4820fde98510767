//! What a command line, or the script runner around a tool, kept from running.
//!
//! Were the failures of `a` in `a && b` accepted, `b` would pass without ever having run.

use std::collections::BTreeSet;
use std::sync::LazyLock;

use regex::Regex;

use super::command_line::{FailFast, fail_fast, package_script, steps};
use super::hazard::Risk;
use super::place::Project;
use super::reading::{Reading, Source};
use crate::text::clip;

/// Scripts may call each other, even in a circle.
const MAX_SCRIPT_DEPTH: usize = 5;

/// The script line as npm and pnpm echo it under their banner, or yarn and bun after a `$`.
static ECHOED: LazyLock<Regex> = LazyLock::new(|| {
    Regex::new(r"(?m)^(?:> (?:\S+@\S* )?(?<name>\S+)(?: .+)?\n> |\$ )(?<line>.+)$")
        .expect("a fixed pattern")
});

/// How make, just, Task, tox, nox, npm-run-all, lerna and yarn say that they gave up.
static STOPPED: LazyLock<Regex> = LazyLock::new(|| {
    Regex::new(
        r#"(?mx)^(?: g?make(?:\[[0-9]+\])?:\ \*\*\*\  | error:\ [Rr]ecipe\ `.+`\ failed
        | task:\ Failed\ to\ run\ task | \ \ evaluation\ failed\ :\( | nox\ >\ Session\ .+\ failed
        | ERROR:\ ".+"\ exited\ with | lerna\ ERR!\ | info\ Visit\ \S+/cli/workspaces\  )"#,
    )
    .expect("a fixed pattern")
});

impl Reading {
    /// Takes the check's own command line into account, since the output does not show a
    /// fail-fast flag there, nor the rest of an `a && b`.
    pub fn consider_command(&mut self, command: &str, output: &str) {
        self.consider_line(command, output, 0);
    }

    /// A test file that ended before its first test, unless a filter may have left all of them out.
    pub fn silent_file(&self, command: &str) -> Option<&str> {
        let file = self.silent_file.as_deref()?;
        let commands = format!("{command} {}", self.scripts());
        let filters = ["--test-name-pattern", "--test-skip-pattern", "--test-only"];
        (!filters.iter().any(|filter| commands.contains(filter))).then_some(file)
    }

    /// For a run without failures: nothing else went wrong, and no later step was left out.
    pub fn is_whole_command(&self, command: &str, output: &str) -> bool {
        let mut reading = self.clone();
        reading.consider_command(command, output);
        reading.failures.is_empty() && reading.doubts.is_empty() && !STOPPED.is_match(output)
    }

    /// Takes the variables into account that give a tool more options. Call it before
    /// [`Self::consider_command`], which may override them.
    pub fn consider_environment(
        &mut self,
        value_of: &dyn Fn(&str) -> Option<String>,
        output: &str,
    ) {
        for Source { format, .. } in &self.sources {
            for hazard in &format.hazards {
                if let Some(name) = hazard.variable(value_of, output) {
                    let why = format!("{} (see ${name})", hazard.why);
                    self.risks.push(Risk { hazard, tool: format.command.as_ref(), why });
                }
            }
        }
    }

    /// Takes the command lines into account that the output shows.
    pub(super) fn consider_echoes(&mut self, output: &str) {
        if self.failures.is_empty() {
            return;
        }
        let mut lines = BTreeSet::new();
        let mut last_script = None;
        for echo in ECHOED.captures_iter(output) {
            lines.insert(echo["line"].to_owned());
            last_script = echo.name("name").map(|name| name.as_str()).or(last_script);
        }
        for line in lines {
            self.consider_line(&line, output, MAX_SCRIPT_DEPTH);
        }
        // What should have followed the last script that started.
        if let Some(name) = last_script {
            let scripts = self.scripts();
            let following =
                [name.strip_prefix("pre").map(str::to_owned), Some(format!("post{name}"))];
            if let Some(next) = following.iter().flatten().find(|next| scripts[next].is_string()) {
                self.doubts.push(never_ran(next));
            }
        }
        if STOPPED.is_match(output) {
            self.doubts.push("a task runner such as make stops at the first command that fails, so later ones may not have run; give each command a check of its own".into());
        }
    }

    fn consider_line(&mut self, line: &str, output: &str, depth: usize) {
        let steps = steps(line);
        for step in &steps {
            self.risks.retain(|risk| !risk.hazard.is_lifted_by(step, risk.tool));
            self.doubts.extend(hiding_option(step, output, &self.sources));
        }
        if let [_, .., last] = &steps[..]
            && !was_reached(last, &steps, output, &self.sources)
        {
            self.doubts.push(not_reached(last));
        }
        if let Some((name, arguments)) = steps.last().and_then(|last| package_script(last))
            && depth < MAX_SCRIPT_DEPTH
        {
            self.consider_script(name, arguments, output, depth);
        }
    }

    /// With `--silent`, only package.json tells what a script runs.
    fn consider_script(&mut self, name: &str, arguments: &str, output: &str, depth: usize) {
        let scripts = self.scripts();
        let Some(script) = scripts[name].as_str() else {
            return;
        };
        let is_echoed = ECHOED.captures_iter(output).any(|echo| echo["line"].starts_with(script));
        let line = match scripts[format!("pre{name}")].as_str().filter(|_| !is_echoed) {
            Some(before) => format!("{before} && {script} {arguments}"),
            None => format!("{script} {arguments}"),
        };
        self.consider_line(&line, output, depth + 1);
        let after = format!("post{name}");
        if scripts[&after].as_str().is_some_and(|line| !output.contains(line)) {
            self.doubts.push(never_ran(&after));
        }
    }

    /// No script runs from a package.json that is absent or invalid.
    fn scripts(&self) -> serde_json::Value {
        Project::at(&self.dir).json("package.json")["scripts"].clone()
    }
}

fn never_ran(script: &str) -> String {
    format!("the script `{script}` does not run after a failure; give it a check of its own")
}

fn not_reached(step: &str) -> String {
    let step = clip(step, 60);
    format!(
        "the failures may not come from the last command, `{step}`; give each command a check of its own"
    )
}

fn hiding_option(step: &str, output: &str, sources: &[Source]) -> Option<String> {
    for Source { format, .. } in sources {
        for hazard in &format.hazards {
            if hazard.is_set_in(step, output) && !hazard.is_lifted_by(step, format.command.as_ref())
            {
                return Some(hazard.why.clone());
            }
        }
    }
    if step.contains("workspaces foreach") {
        return Some("yarn does not say which workspaces ran; use `dir` with `*` instead".into());
    }
    let would_show = !sources.is_empty() && sources.iter().all(|it| it.format.shows_early_stop);
    match fail_fast(step) {
        Some(FailFast::On(option)) if !would_show => {
            Some(format!("it stops at the first failure; remove {option}"))
        }
        _ => None,
    }
}

fn was_reached(last: &str, steps: &[String], output: &str, sources: &[Source]) -> bool {
    let failed_last = |source: &Source| {
        source.format.command.as_ref().is_some_and(|tool| {
            tool.is_in(last)
                && steps.iter().filter(|step| tool.is_in(step)).count() <= source.runs.max(1)
        })
    };
    // For `npm run NAME` and the like, the script's banner shows that it started.
    let has_banner = |(script, _): (&str, &str)| {
        let mut echoes = ECHOED.captures_iter(output);
        echoes.any(|echo| echo.name("name").is_some_and(|name| name.as_str() == script))
    };
    // A quiet tool is known only by the option that makes it write its report.
    let writes_report = |step: &str| step.contains("junit") || step.contains(".xml");
    let is_reporter = sources.is_empty()
        && writes_report(last)
        && steps.iter().filter(|step| writes_report(step)).count() == 1;
    is_reporter || sources.iter().any(failed_last) || package_script(last).is_some_and(has_banner)
}
