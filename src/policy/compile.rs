//! From the policy as typed to a valid one.

use std::collections::BTreeMap;
use std::time::Duration;

use serde::Deserialize;
use toml::de::{DeTable, Deserializer};

use super::raw::{RawCheck, RawGoal, RawPolicy};
use super::source::Source;
use super::value::OneOrMany;
use super::{
    Bound, Check, Goal, Grep, Kind, Limits, OWN_CHECK, Patterns, Policy, Run, Tool, tools,
};
use crate::error::{Error, Result};
use crate::text;

const MAX_BYTES: usize = 1 << 20;
const GOAL_ATTEMPTS: u32 = 20;
const EXAMPLE: &str = "add a check, for example [check.tests] with run = \"make test\".";

const COMMON_KEYS: &[&str] = &["hint", "level", "at_stop"];
#[rustfmt::skip]
const KIND_KEYS: &[(&str, &[&str])] = &[
    ("run", &[
        "tool", "defined_by", "paths", "dir", "env", "exit", "stdout_empty", "junit", "timeout",
        "retries", "requires", "always", "parallel",
    ]),
    ("grep", &["paths", "max", "min", "code_only"]),
    ("max_lines", &["paths"]),
    ("clean", &["paths"]),
    ("protect", &["allow_new"]),
    ("only", &[]),
];

/// A table of the document, which knows where its keys were typed.
#[derive(Clone, Copy)]
struct Table<'a> {
    source: &'a Source<'a>,
    offset: usize,
    entries: Option<&'a DeTable<'a>>,
}

impl<'a> Table<'a> {
    fn child(self, key: &str) -> Self {
        let found = self.entries.and_then(|entries| entries.get_key_value(key));
        Self {
            source: self.source,
            offset: found.map_or(self.offset, |(key, _)| key.span().start),
            entries: found.and_then(|(_, value)| value.get_ref().as_table()),
        }
    }

    fn keys(self) -> impl Iterator<Item = &'a str> {
        self.entries.into_iter().flat_map(|entries| entries.keys()).map(|key| &**key.get_ref())
    }

    fn error(self, problem: &str) -> Error {
        self.source.error(self.offset, problem)
    }

    fn in_written_order<T>(self, named: BTreeMap<String, T>) -> Vec<(String, T, Self)> {
        let mut items = Vec::new();
        for (name, raw) in named {
            let table = self.child(&name);
            items.push((name, raw, table));
        }
        items.sort_by_key(|(.., table)| table.offset);
        items
    }
}

pub fn policy(source: &Source) -> Result<Policy> {
    if source.text.len() > MAX_BYTES {
        return Err(source.error(0, "the policy is larger than the limit of 1 MiB"));
    }
    let document = DeTable::parse(source.text).map_err(|error| source.toml_error(&error))?;
    check_version(source, document.get_ref())?;
    let raw = RawPolicy::deserialize(Deserializer::from(document.clone()))
        .map_err(|error| source.toml_error(&error))?;
    let root = Table { source, offset: 0, entries: Some(document.get_ref()) };

    let checks = checks(raw.check, root.child("check"), &[])?;
    let goals: Vec<Goal> = (root.child("goal").in_written_order(raw.goal).into_iter())
        .map(|(name, raw, table)| goal(name, raw, table, &checks))
        .collect::<Result<_>>()?;
    if checks.is_empty() && goals.is_empty() {
        return Err(root.error("the policy has nothing to check").fix(EXAMPLE));
    }
    let limits = Limits {
        attempts: raw.limits.attempts.unwrap_or(5),
        deadline: raw.limits.deadline.map_or(Duration::from_secs(9 * 60), |time| time.0),
        hand_over: raw.limits.hand_over.unwrap_or(true),
        time: raw.limits.time.map(|time| time.0),
    };
    Ok(Policy { limits, checks, goals })
}

/// Comes first, so that an older binary says "upgrade" and not "unknown key".
fn check_version(source: &Source, document: &DeTable) -> Result<()> {
    let Some(value) = document.get("min_version") else {
        return Ok(());
    };
    let wanted = source.text[value.span()].trim_matches(['"', '\'', 'v']);
    let numbers = |version: &str| {
        let mut parts: Vec<u64> =
            version.split('.').map(|n| n.parse().ok()).collect::<Option<_>>()?;
        parts.resize(3, 0);
        Some(parts)
    };
    let ours = env!("CARGO_PKG_VERSION");
    let error = |problem: &str| source.error(value.span().start, problem);
    match numbers(wanted) {
        None => Err(error("`min_version` is not a version").fix("write it like \"0.1\".")),
        newer if newer > numbers(ours) => {
            Err(error(&format!("this policy needs notyet {wanted}, and this is {ours}"))
                .fix("upgrade notyet."))
        }
        Some(_) => Ok(()),
    }
}

fn goal(name: String, raw: RawGoal, table: Table, taken: &[Check]) -> Result<Goal> {
    if name == "clear" {
        return Err(table.error("`clear` is a command, not a goal's name").fix("rename the goal."));
    }
    let checks = checks(raw.check, table.child("check"), taken)?;
    if !checks.iter().any(|check| check.at_stop && check.level == super::Level::Block) {
        return Err(table.error(&format!("the goal `{name}` has no check that can block")).fix(
            format!("add one, for example [goal.{name}.check.done] with run = \"make test\"."),
        ));
    }
    Ok(Goal {
        name,
        task: raw.task.unwrap_or_else(|| "Make the goal's checks pass.".into()),
        attempts: raw.attempts.unwrap_or(GOAL_ATTEMPTS),
        time: raw.time.map(|time| time.0),
        checks,
    })
}

fn checks(raw: BTreeMap<String, RawCheck>, table: Table, taken: &[Check]) -> Result<Vec<Check>> {
    let compile = |(name, raw, table): (String, RawCheck, Table)| {
        if name == OWN_CHECK || taken.iter().any(|check| check.name == name) {
            return Err(table
                .error(&format!("the name `{name}` is taken"))
                .fix("rename the check."));
        }
        if name.is_empty() || name.len() > 80 || name.contains(char::is_control) {
            return Err(table
                .error("a check's name is one line of 1 to 80 bytes")
                .fix("rename the check."));
        }
        check_keys(&name, table)?;
        check(name, raw, table)
    };
    table.in_written_order(raw).into_iter().map(compile).collect()
}

fn check_keys(name: &str, table: Table) -> Result<()> {
    let mut kinds = KIND_KEYS.iter().filter(|(kind, _)| table.keys().any(|key| key == *kind));
    let Some((kind, allowed)) = kinds.next() else {
        return Err(table
            .error(&format!("the check `{name}` does not say what to check"))
            .fix("give it one of run, grep, max_lines, clean, protect and only."));
    };
    if let Some((other, _)) = kinds.next() {
        return Err(table
            .child(other)
            .error(&format!("the check `{name}` has both `{kind}` and `{other}`"))
            .fix("split it into two checks."));
    }
    let is_stray = |key: &&str| key != kind && !allowed.contains(key) && !COMMON_KEYS.contains(key);
    match table.keys().find(is_stray) {
        Some(key) => Err(table
            .child(key)
            .error(&format!("`{key}` does not apply to a `{kind}` check"))
            .fix(format!(
                "remove it; `{kind}` takes {}.",
                [allowed, COMMON_KEYS].concat().join(", ")
            ))),
        None => Ok(()),
    }
}

fn patterns(key: &str, typed: OneOrMany<String>, table: Table) -> Result<Patterns> {
    let typed = typed.into_vec();
    if typed.is_empty() && !["only", "defined_by"].contains(&key) {
        return Err(table
            .child(key)
            .error(&format!("`{key}` is empty, so the check covers nothing"))
            .fix("list a pattern, such as \"src/\"."));
    }
    Patterns::parse(&typed, ["protect", "defined_by"].contains(&key)).map_err(|problem| {
        table.child(key).error(&problem).fix("write patterns like [\"src/\", \"*.js\"].")
    })
}

fn tool(name: &str, table: Table) -> Result<&'static Tool> {
    tools::named(name).ok_or_else(|| {
        let known = tools::all().iter().map(|tool| tool.name);
        let fix = match text::closest(name, known.clone()) {
            Some(likely) => format!("did you mean `{likely}`?"),
            None => format!("use `defined_by` in its place, or one of: {}.", text::list(known, 99)),
        };
        table.child("tool").error(&format!("unknown tool `{name}`")).fix(fix)
    })
}

fn check(name: String, mut raw: RawCheck, table: Table) -> Result<Check> {
    let patterns = |key: &str, typed| patterns(key, typed, table);
    let paths = match (raw.protect.take(), raw.paths.take()) {
        (Some(typed), _) => patterns("protect", typed)?,
        (None, Some(typed)) => patterns("paths", typed)?,
        (None, None) => Patterns::everything(),
    };
    let (hint, level, at_stop) = (raw.hint.take(), raw.level, raw.at_stop);
    let kind = if let Some(command) = raw.run.take() {
        Kind::Run(run(command, raw, table)?)
    } else if let Some(regex) = raw.grep.take() {
        Kind::Grep(grep(regex, &raw, table)?)
    } else if let Some(limit) = raw.max_lines {
        Kind::MaxLines(limit)
    } else if let Some(typed) = raw.only {
        Kind::Only(patterns("only", typed)?)
    } else if let Some(clean) = raw.clean {
        if !clean {
            return Err(table.child("clean").error("this checks nothing").fix("remove the check."));
        }
        Kind::Clean
    } else {
        Kind::Protect { allow_new: raw.allow_new.unwrap_or(false) }
    };
    Ok(Check {
        name,
        kind,
        paths,
        hint,
        level: level.unwrap_or_default(),
        at_stop: at_stop.unwrap_or(true),
    })
}

fn run(command: super::CommandLine, raw: RawCheck, table: Table) -> Result<Run> {
    for (key, line) in [("run", Some(&command)), ("requires", raw.requires.as_ref())] {
        if let Some(problem) = line.and_then(super::CommandLine::problem) {
            return Err(table
                .child(key)
                .error(problem)
                .fix("write it like \"npx eslint {files}\"."));
        }
    }
    let exit = raw.exit.map_or(vec![0], OneOrMany::into_vec);
    if exit.is_empty() {
        return Err(table.child("exit").error("no exit code can pass").fix("write exit = [0]."));
    }
    let env = raw.env.unwrap_or_default();
    let names = raw.tool.map(OneOrMany::into_vec).unwrap_or_default();
    Ok(Run {
        command,
        tools: names.iter().map(|name| tool(name, table)).collect::<Result<_>>()?,
        defined_by: raw.defined_by.map(|typed| patterns("defined_by", typed, table)).transpose()?,
        dir: raw.dir.unwrap_or_default().replace('\\', "/"),
        env: env.into_iter().map(|(name, value)| (name, value.to_string())).collect(),
        exit,
        stdout_empty: raw.stdout_empty.unwrap_or(false),
        junit: raw.junit.map(|path| path.replace('\\', "/")),
        timeout: raw.timeout.map(|time| time.0),
        retries: raw.retries.unwrap_or(0),
        requires: raw.requires,
        always: raw.always.unwrap_or(false),
        parallel: raw.parallel.unwrap_or(false),
    })
}

fn grep(regex: super::LineRegex, raw: &RawCheck, table: Table) -> Result<Grep> {
    let (problem, fix) = match (raw.min, raw.max) {
        (None, None) => ("`grep` needs a bound", "add max = 0, or `max` or `min` = \"start\"."),
        (Some(Bound::Number(min)), Some(Bound::Number(max))) if min > max => {
            ("`min` is above `max`, so the check can never pass", "swap them.")
        }
        (Some(Bound::Start), Some(Bound::Number(_)))
        | (Some(Bound::Number(_)), Some(Bound::Start)) => {
            ("one bound judges the change and the other the total", "split it into two checks.")
        }
        (min, max) => {
            return Ok(Grep { regex, code_only: raw.code_only.unwrap_or(false), min, max });
        }
    };
    Err(table.child("grep").error(problem).fix(fix))
}
