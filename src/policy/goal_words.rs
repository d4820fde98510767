//! A goal as a person types it: a name from the policy, or flags and a task.

use serde::{Deserialize, Serialize};
use toml::{Table, Value};

use super::value::{Scalar, Time};
use super::{Goal, LineRegex, Policy};
use crate::error::{Error, Result};
use crate::text;

const FLAGS: [&str; 8] =
    ["--run", "--protect", "--only", "--absent", "--max-lines", "--paths", "--attempts", "--time"];
const EXAMPLE: &str =
    "A good goal: /notyet goal --run \"npm test\" --protect test/ Make the tests pass.";
const AD_HOC_NAME: &str = "ad-hoc";

/// Splits at spaces outside quotes. Unlike in a shell, the apostrophe in "don't" is a letter.
pub fn split_words(typed: &str) -> Vec<String> {
    let mut words = Vec::new();
    let mut rest = typed.trim_start();
    while !rest.is_empty() {
        let end = rest.find(char::is_whitespace).unwrap_or(rest.len());
        let flag = rest[..end].split_inclusive('=').next().filter(|word| word.starts_with("--"));
        let flag = flag.filter(|flag| flag.ends_with('=')).unwrap_or("");
        let (word, after) = match quoted(&rest[flag.len()..]) {
            Some((inside, after)) => (format!("{flag}{inside}"), after),
            None => (rest[..end].to_owned(), &rest[end..]),
        };
        words.push(word);
        rest = after.trim_start();
    }
    words
}

fn closing_quote(opening: char) -> Option<char> {
    let pairs = [('"', '"'), ('\'', '\''), ('“', '”'), ('‘', '’')];
    pairs.iter().find(|pair| pair.0 == opening).map(|pair| pair.1)
}

fn quoted(text: &str) -> Option<(String, &str)> {
    let mut chars = text.chars();
    let close = closing_quote(chars.next()?)?;
    let body = chars.as_str();
    let (end, _) = body.match_indices(close).find(|(at, _)| {
        let ends_word =
            body[at + close.len_utf8()..].chars().next().is_none_or(char::is_whitespace);
        ends_word && !(close == '"' && body[..*at].ends_with('\\'))
    })?;
    let inside = if close == '"' { body[..end].replace("\\\"", "\"") } else { body[..end].into() };
    Some((inside, &body[end + close.len_utf8()..]))
}

/// The words of a goal, which are what a session stores.
#[derive(Clone, Debug, PartialEq, Eq, Deserialize, Serialize)]
#[serde(transparent)]
pub struct GoalWords(pub Vec<String>);

struct Parsed<'a> {
    flags: Vec<(&'a str, &'a str)>,
    task: Vec<&'a str>,
}

impl GoalWords {
    pub fn resolve(&self, policy: &Policy) -> Result<Goal> {
        self.parse().and_then(|parsed| parsed.goal(policy)).map_err(|error| {
            let fix = error.fix.map_or(EXAMPLE.to_owned(), |fix| format!("{fix} {EXAMPLE}"));
            Error::new(error.cause).fix(fix)
        })
    }

    fn parse(&self) -> Result<Parsed<'_>> {
        let mut parsed = Parsed { flags: Vec::new(), task: Vec::new() };
        let mut words = self.0.iter().map(String::as_str);
        while let Some(word) = words.next() {
            if word == "--" {
                parsed.task.extend(words.by_ref());
            } else if word.starts_with("--") {
                let (flag, value) =
                    word.split_once('=').map_or((word, None), |(f, v)| (f, Some(v)));
                if !FLAGS.contains(&flag) {
                    return Err(super::unknown_name("goal flag", flag, FLAGS.into_iter()));
                }
                let value = value.or_else(|| words.next()).filter(|value| !FLAGS.contains(value));
                let value = value.ok_or_else(|| Error::new(format!("{flag} needs a value")))?;
                if value
                    .chars()
                    .next()
                    .and_then(closing_quote)
                    .is_some_and(|close| !value.chars().skip(1).any(|c| c == close))
                {
                    return Err(Error::new(format!("the quote after {flag} is never closed")));
                }
                parsed.flags.push((flag, value));
            } else {
                parsed.task.push(word);
            }
        }
        Ok(parsed)
    }
}

impl Parsed<'_> {
    fn values(&self, flag: &str) -> Vec<&str> {
        self.flags.iter().filter(|given| given.0 == flag).map(|given| given.1).collect()
    }

    fn number(&self, flag: &str) -> Result<Option<u32>> {
        let parse = |value: &str| {
            let shown = text::printable(value);
            value.parse().map_err(|_| Error::new(format!("{flag} takes a number, not `{shown}`")))
        };
        self.values(flag).pop().map(parse).transpose()
    }

    fn goal(&self, policy: &Policy) -> Result<Goal> {
        let has_counts =
            self.flags.iter().any(|(flag, _)| matches!(*flag, "--absent" | "--max-lines"));
        if !has_counts && !self.values("--paths").is_empty() {
            return Err(Error::new(
                "--paths narrows --absent and --max-lines, and neither is given",
            ));
        }
        let checks = self.checks()?;
        let mut goal = match self.task[..] {
            _ if !checks.is_empty() => self.ad_hoc(checks, policy)?,
            [name] => policy.goal(name)?.clone(),
            _ => {
                return Err(Error::new(
                    "this goal has no check, so nothing could show that it is met",
                ));
            }
        };
        goal.attempts = self.number("--attempts")?.unwrap_or(goal.attempts);
        if let Some(typed) = self.values("--time").pop() {
            let time = Time::try_from(Scalar::Text(typed.into()));
            goal.time = Some(time.map_err(|problem| Error::new(format!("--time: {problem}")))?.0);
        }
        Ok(goal)
    }

    /// The checks as the policy would spell them, so that one compiler judges both.
    fn checks(&self) -> Result<Vec<(&'static str, Table)>> {
        let table = |key: &str, value: Value| Table::from_iter([(key.to_owned(), value)]);
        let count = |key: &str, value: Value| {
            let paths = self.values("--paths");
            let mut check = table(key, value);
            check.extend((!paths.is_empty()).then(|| ("paths".to_owned(), paths.into())));
            check
        };
        let mut checks = Vec::new();
        for key in ["protect", "only"] {
            let mut patterns = self.values(&format!("--{key}"));
            if !patterns.is_empty() {
                // `--only ""` allows nothing at all.
                patterns.retain(|pattern| !pattern.is_empty());
                checks.push((key, table(key, patterns.into())));
            }
        }
        for typed in self.values("--absent") {
            let mut check = count("grep", regex_or_text(typed).into());
            check.insert("max".into(), 0.into());
            checks.push(("absent", check));
        }
        checks.extend(
            self.number("--max-lines")?.map(|n| ("max-lines", count("max_lines", n.into()))),
        );
        checks
            .extend(self.values("--run").into_iter().map(|run| ("run", table("run", run.into()))));
        Ok(checks)
    }

    fn ad_hoc(&self, checks: Vec<(&str, Table)>, policy: &Policy) -> Result<Goal> {
        let mut names: Vec<String> = policy.checks.iter().map(|check| check.name.clone()).collect();
        let mut toml = String::new();
        for (kind, check) in checks {
            let numbered = (2..).map(|n| format!("goal-{kind}-{n}"));
            let mut free = [format!("goal-{kind}")].into_iter().chain(numbered);
            let name = free.find(|name| !names.contains(name)).unwrap_or_default();
            toml += &format!("[goal.{AD_HOC_NAME}.check.{name}]\n{check}");
            names.push(name);
        }
        let mut goal = Policy::parse(&toml, "the goal")?.goal(AD_HOC_NAME)?.clone();
        if !self.task.is_empty() {
            goal.task = self.task.join(" ");
        }
        Ok(goal)
    }
}

/// `$http` and `call()` mean themselves as well: read only as a regex, they would pass falsely.
fn regex_or_text(typed: &str) -> String {
    let literal = regex::escape(typed);
    if literal == typed || LineRegex::try_from(typed.to_owned()).is_err() {
        literal
    } else {
        format!("{literal}|{typed}")
    }
}
