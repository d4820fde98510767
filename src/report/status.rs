//! `notyet status`, `notyet goal` and `notyet log`, as text.

use std::time::{Duration, UNIX_EPOCH};

use super::section::Section;
use super::{briefing, notice, ways_on};
use crate::gate::{GoalStatus, Reply, StatusReport};
use crate::model::{LastStop, Outcome};
use crate::state::timeline::Moment;
use crate::text;

const OPEN_BYTES: usize = 4000;
/// A reply is shown in the conversation, so of a log it holds only the end.
const LOG_LINES: usize = 40;
pub const NO_STOPS: &str = "No stop has been recorded here.";

const HELP: &str = "\
/notyet                      the latest outcome, and what is open
/notyet log [NAME]           the session's stops, or the end of a check's last output
/notyet accept [NAME...]     excuse what is open; --save records it for the team
/notyet pause [NAME...]      switch off these checks, or the whole gate, for this session
/notyet resume [NAME...]     switch them on again
/notyet goal NAME            work until a goal from notyet.toml is met
/notyet goal --run CMD TASK  the same, with a goal of your own; `/notyet goal clear` ends it
In a terminal: notyet check, restore PATH, policy and doctor.";

fn indented(text: &str) -> String {
    text.lines()
        .map(|line| format!("  {line}").trim_end().to_owned())
        .collect::<Vec<_>>()
        .join("\n")
}

fn session_line(status: &StatusReport) -> String {
    match &status.session {
        Some((id, host)) => format!("Session {} ({host})", text::printable(id)),
        None => "No agent session has run in this checkout".to_owned(),
    }
}

pub fn status(status: &StatusReport) -> String {
    let state = if status.pause.everything { ", paused: the gate is off." } else { "." };
    let mut lines = vec![session_line(status) + state];
    if !status.pause.checks.is_empty() {
        lines.push(format!("Paused: {}.", text::list(&status.pause.checks, 30)));
    }
    let last = status.last_stop.as_ref();
    match last {
        Some(last) => lines.extend(last_stop(last, status.since_stop)),
        None => lines.extend(status.session.as_ref().map(|_| "It has not stopped yet.".to_owned())),
    }
    lines.extend(status.goal.as_ref().map(goal));
    if status.unjudged_files > 0 {
        lines.push(format!(
            "Unverified: {} in a turn that has no verdict yet.",
            text::counted(status.unjudged_files, "changed file")
        ));
    }
    if !status.open.is_empty() {
        lines.push("Open:".to_owned());
        lines.extend(
            status
                .open
                .iter()
                .map(|open| indented(&Section::of_open(open, None).render(OPEN_BYTES))),
        );
    } else if status.is_green() {
        lines.push("Nothing is open.".to_owned());
    }
    if let Some(reason) =
        last.and_then(|last| last.last_reason.as_ref()).filter(|_| status.goal.is_some())
    {
        lines.push(format!("Last reason:\n{}", indented(reason)));
    }
    lines.join("\n")
}

fn last_stop(last: &LastStop, ago: Duration) -> Vec<String> {
    let LastStop { outcome, attempts, .. } = last;
    let limit = last.limit.map(|limit| format!(" of {limit}")).unwrap_or_default();
    let (ago, took) = (text::duration(ago), text::duration(Duration::from_secs(last.seconds)));
    let mut lines = vec![format!(
        "Latest stop: {outcome}, {ago} ago and {took} into its turn. Attempts: {attempts}{limit}."
    )];
    let told = last.answer.message.iter().flat_map(|message| message.lines());
    let why = match outcome {
        Outcome::Error => usize::MAX,
        Outcome::HandedOver | Outcome::Review => 1,
        _ => 0,
    };
    lines.extend(told.take(why).map(|line| format!("  {line}")));
    lines
}

fn goal(status: &GoalStatus) -> String {
    let GoalStatus { goal, attempts, elapsed, trend } = status;
    let mut progress =
        format!("Set {} ago. Attempts: {attempts} of {}.", text::duration(*elapsed), goal.attempts);
    if !trend.is_empty() {
        progress += &format!(
            " Trend: {} failing.",
            text::list(&trend[trend.len().saturating_sub(12)..], 12)
        );
    }
    format!(
        "Goal {}: {}\n{}\n{}",
        goal.name,
        text::printable(&goal.task),
        indented(&briefing::goal_terms(goal)),
        indented(&progress)
    )
}

/// The answer to a person's command.
pub fn reply(reply: &Reply) -> String {
    match reply {
        Reply::Done(what) => notice::words(what),
        Reply::NoGoal => "There is no goal to clear.".into(),
        Reply::Help => HELP.into(),
        Reply::Accepted { done, refused } if done.is_empty() && refused.is_empty() => {
            "Nothing is open. `notyet check` finds what fails now.".into()
        }
        Reply::Accepted { done, refused } => done
            .iter()
            .map(notice::words)
            .chain(refused.iter().map(ways_on::refusal))
            .collect::<Vec<_>>()
            .join("\n"),
        Reply::Timeline(moments) if moments.is_empty() => NO_STOPS.into(),
        Reply::Timeline(moments) => last_lines(moments.iter().map(moment).collect(), "notyet log"),
        Reply::Output { check, bytes } => {
            let output = text::decode(bytes);
            let lines = output.lines().map(|line| text::clip(&text::printable(line), 300));
            last_lines(lines.collect(), &format!("notyet log {}", text::shell_word(check)))
        }
        Reply::Status(report) => status(report),
        Reply::Goal(report) => {
            format!(
                "{}.\n{}",
                session_line(report),
                report.goal.as_ref().map_or_else(|| "No goal is set.".to_owned(), goal)
            )
        }
        Reply::GoalSet { goal, session } => {
            format!(
                "Goal {} is set for session {session}: {}\n{}",
                goal.name,
                text::printable(&goal.task),
                briefing::goal_terms(goal)
            )
        }
    }
}

fn last_lines(mut lines: Vec<String>, command: &str) -> String {
    let left_out = lines.len().saturating_sub(LOG_LINES);
    if left_out > 0 {
        lines.splice(
            ..left_out,
            [format!(
                "({} left out; `{command}` in a terminal shows all.)",
                text::counted(left_out, "earlier line")
            )],
        );
    }
    if lines.is_empty() { "It printed nothing.".into() } else { lines.join("\n") }
}

pub fn moment(moment: &Moment) -> String {
    let time =
        humantime::format_rfc3339_seconds(UNIX_EPOCH + Duration::from_secs(moment.at.min(1 << 37)));
    let what = moment.outcome.map_or_else(|| "note".to_owned(), |outcome| outcome.to_string());
    let words = moment.notice.as_ref().map_or_else(|| moment.text.clone(), notice::words);
    format!("{time}  {what:<11} {}", text::printable(&words.replace('\n', " ")))
}
