//! A policy as TOML, with every default written out.

use std::fmt::Write;
use std::time::Duration;

use toml::Value;

use super::{Bound, Check, CommandLine, Kind, Level, Patterns, Policy, Run};

/// The text parses to the same policy. A key whose default is "none" is left out.
pub fn render(policy: &Policy) -> String {
    let mut out = Document(String::new());
    out.table(&["limits"]);
    out.key("attempts", policy.limits.attempts);
    out.time("deadline", Some(policy.limits.deadline));
    out.key("hand_over", policy.limits.hand_over);
    out.time("time", policy.limits.time);
    for check in &policy.checks {
        out.table(&["check", &check.name]);
        out.check(check);
    }
    for goal in &policy.goals {
        out.table(&["goal", &goal.name]);
        out.key("task", goal.task.as_str());
        out.key("attempts", goal.attempts);
        out.time("time", goal.time);
        for check in &goal.checks {
            out.table(&["goal", &goal.name, "check", &check.name]);
            out.check(check);
        }
    }
    out.0
}

struct Document(String);

impl Document {
    fn table(&mut self, path: &[&str]) {
        let quoted = |name: &&str| {
            let is_bare = name.bytes().all(|c| c.is_ascii_alphanumeric() || b"-_".contains(&c));
            if is_bare && !name.is_empty() {
                (*name).to_owned()
            } else {
                serde_json::Value::from(*name).to_string()
            }
        };
        if !self.0.is_empty() {
            self.0.push('\n');
        }
        let path: Vec<String> = path.iter().map(quoted).collect();
        let _ = writeln!(self.0, "[{}]", path.join("."));
    }

    fn key(&mut self, key: &str, value: impl Into<Value>) {
        let _ = writeln!(self.0, "{key} = {}", value.into());
    }

    fn time(&mut self, key: &str, time: Option<Duration>) {
        if let Some(time) = time {
            self.key(key, humantime::format_duration(time).to_string());
        }
    }

    fn number(&mut self, key: &str, number: u64) {
        let _ = writeln!(self.0, "{key} = {number}");
    }

    fn patterns(&mut self, key: &str, patterns: &Patterns) {
        let mut typed: Vec<String> = patterns.iter().map(ToString::to_string).collect();
        if patterns.is_everything() {
            typed.push(".".into());
        }
        self.key(key, typed);
    }

    fn command(&mut self, key: &str, command: &CommandLine) {
        match command {
            CommandLine::Shell(script) => self.key(key, script.as_str()),
            CommandLine::Words(words) => self.key(key, words.clone()),
        }
    }

    fn check(&mut self, check: &Check) {
        match &check.kind {
            Kind::Run(run) => self.run(run),
            Kind::Grep(grep) => {
                self.key("grep", grep.regex.to_string());
                for (key, bound) in [("min", grep.min), ("max", grep.max)] {
                    match bound {
                        Some(Bound::Number(number)) => self.number(key, number),
                        Some(Bound::Start) => self.key(key, "start"),
                        None => {}
                    }
                }
                self.key("code_only", grep.code_only);
            }
            Kind::MaxLines(limit) => self.number("max_lines", *limit),
            Kind::Clean => self.key("clean", true),
            Kind::Protect { allow_new } => {
                self.patterns("protect", &check.paths);
                self.key("allow_new", *allow_new);
            }
            Kind::Only(allowed) => self.patterns("only", allowed),
        }
        if !matches!(check.kind, Kind::Protect { .. } | Kind::Only(_)) {
            self.patterns("paths", &check.paths);
        }
        if let Some(hint) = &check.hint {
            self.key("hint", hint.as_str());
        }
        self.key("level", if check.level == Level::Block { "block" } else { "warn" });
        self.key("at_stop", check.at_stop);
    }

    fn run(&mut self, run: &Run) {
        self.command("run", &run.command);
        if !run.tools.is_empty() {
            self.key("tool", run.tools.iter().map(|tool| tool.name).collect::<Vec<_>>());
        }
        self.key("dir", if run.dir.is_empty() { "." } else { &run.dir });
        if let Some(defined_by) = &run.defined_by {
            self.patterns("defined_by", defined_by);
        }
        if !run.env.is_empty() {
            self.key("env", run.env.clone());
        }
        self.key("exit", run.exit.clone());
        self.key("stdout_empty", run.stdout_empty);
        if let Some(junit) = &run.junit {
            self.key("junit", junit.as_str());
        }
        self.time("timeout", run.timeout);
        self.key("retries", run.retries);
        if let Some(probe) = &run.requires {
            self.command("requires", probe);
        }
        self.key("always", run.always);
        self.key("parallel", run.parallel);
    }
}

#[cfg(test)]
mod tests {
    use super::{Policy, render};

    #[test]
    fn every_key_survives_a_second_parse() {
        let typed = r#"
            limits = { time = "1h 30m", hand_over = false }
            [check."the \"big\" one"]
            run = ["a", "{files}"]
            tool = ["ruff", "mypy"]
            defined_by = ["a.toml#x", "!b"]
            dir = "web/*"
            env = { A = 1, "B C" = "it's" }
            exit = [0, 5]
            junit = "r.xml"
            timeout = 0.5
            requires = "a\nb"
            hint = "h"
            level = "warn"
            [check.count]
            grep = '\bOld'
            max = "start"
            [goal.done.check]
            a = { max_lines = 3, paths = "src/" }
            b = { clean = true }
            c = { protect = "x", allow_new = true }
            d = { only = [] }
            e = { run = "x", defined_by = [] }
        "#;
        let once = render(&Policy::parse(typed, "a").unwrap());
        assert_eq!(render(&Policy::parse(&once, "b").unwrap()), once);
        for line in ["attempts = 5", "tool = [\"ruff\", \"mypy\"]", "timeout = \"500ms\""] {
            assert!(once.lines().any(|written| written == line), "{line} in {once}");
        }
    }
}
