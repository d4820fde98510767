//! `notyet status`, `notyet goal` and `notyet log`, as text.

use std::time::{Duration, UNIX_EPOCH};

use super::{agent, person};
use crate::gate::{GoalStatus, Moment, Outcome, Reply, StatusReport};
use crate::text;

const OPEN_BYTES: usize = 4000;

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
    let mut lines = vec![
        session_line(status) + if status.is_paused { ", paused: the gate is off." } else { "." },
    ];
    if let Some(outcome) = status.outcome {
        let limit = if status.limit > 0 { format!(" of {}", status.limit) } else { String::new() };
        let (ago, took) = (text::duration(status.since_stop), text::duration(status.turn_time));
        lines.push(format!(
            "Latest stop: {outcome}, {ago} ago and {took} into its turn. Attempts: {}{limit}.",
            status.attempts
        ));
    } else if status.session.is_some() {
        lines.push("It has not stopped yet.".to_owned());
    }
    if matches!(status.outcome, Some(Outcome::Error | Outcome::HandedOver)) {
        let told = status.last_message.iter().flat_map(|message| message.lines());
        lines
            .extend(told.take_while(|line| *line != "Still open:").map(|line| format!("  {line}")));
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
            status.open.iter().map(|open| indented(&person::open_section(open).render(OPEN_BYTES))),
        );
    } else if status.is_green() {
        lines.push("Nothing is open.".to_owned());
    }
    if let Some(reason) = status.last_reason.as_ref().filter(|_| status.goal.is_some()) {
        lines.push(format!("Last reason:\n{}", indented(reason)));
    }
    lines.join("\n")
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
        indented(&agent::goal_terms(goal)),
        indented(&progress)
    )
}

/// The answer to a person's command.
pub fn reply(reply: &Reply) -> String {
    match reply {
        Reply::Done(what) | Reply::Refused(what) => what.clone(),
        Reply::Status(report) => status(report),
        Reply::Goal(report) => {
            format!(
                "{}.\n{}",
                session_line(report),
                report.goal.as_ref().map_or_else(|| "No goal is set.".to_owned(), goal)
            )
        }
        Reply::GoalSet(goal, session) => {
            format!(
                "Goal {} is set for session {session}: {}\n{}",
                goal.name,
                text::printable(&goal.task),
                agent::goal_terms(goal)
            )
        }
    }
}

pub fn moment(moment: &Moment) -> String {
    let time =
        humantime::format_rfc3339_seconds(UNIX_EPOCH + Duration::from_secs(moment.at.min(1 << 37)));
    let what = moment.outcome.map_or_else(|| "note".to_owned(), |outcome| outcome.to_string());
    format!("{time}  {what:<11} {}", text::printable(&moment.text.replace('\n', " ")))
}
