//! From the checks' results to an outcome, and what that outcome does to the turn.

use std::collections::BTreeSet;

use super::budget::Budget;
use super::checkout::Checkout;
use super::decide::{Situation, decide};
use super::in_force::InForce;
use super::judge::Judgement;
use super::session::{Phase, Start, Turn};
use super::{Outcome, Stop, Verdict, open};
use crate::check::{Blame, CheckResult, Status};
use crate::error::Result;
use crate::text;
use crate::tree::{Change, NewRules, Snapshot};

/// Claude Code honours 8 blocks with no tool call between them. `stuck` comes sooner, unless the
/// findings keep changing.
const MAX_IDLE_BLOCKS: usize = 7;
/// Of a larger turn, only open findings can be undone after the next prompt.
const MAX_REMEMBERED_CHANGES: usize = 200;

pub fn weigh(
    checkout: &mut Checkout,
    rules: &InForce,
    stop: &Stop,
    judgement: Judgement,
    hand_over: Option<String>,
) -> Result<Verdict> {
    let Judgement { mut results, mut rechecked, now, changes } = judgement;
    for result in results.iter_mut().filter(|result| result.timed_out) {
        if !checkout.session.turn_mut()?.progress.timed_out.insert(result.name.clone()) {
            (result.status, result.findings) = (Status::Unverified, Vec::new());
            result.summary += ", for the second time in this turn";
        }
    }
    for result in results.iter_mut().chain(&mut rechecked) {
        open::record(checkout, rules, result)?;
    }
    let files = changes.digest();
    let host_cap = host_cap(checkout.session.turn()?, stop, &files);
    let used_up = Budget::of(&checkout.session, rules)?.used_up().or(host_cap);
    let turn = checkout.session.turn_mut()?;
    let is_fresh = |result: &&CheckResult| {
        result.is_open() && result.findings.iter().any(|finding| finding.blame != Blame::Earlier)
    };
    turn.progress.failed.extend(results.iter().filter(is_fresh).map(|result| result.name.clone()));
    let blocking: Vec<&CheckResult> = results.iter().filter(|result| result.blocks()).collect();
    // Sorted, since parallel tests finish in any order.
    let ids: BTreeSet<String> = (blocking.iter())
        .flat_map(|result| {
            result
                .findings
                .iter()
                .map(|finding| format!("{} {} {}", result.name, finding.id, finding.count))
        })
        .collect();
    let this_stop = (files, text::digest(&ids));
    let outcome = decide(Situation {
        anything_in_play: results.iter().any(|result| result.status != Status::Skipped),
        has_findings: !blocking.is_empty(),
        has_unverified: results.iter().any(CheckResult::is_unverified),
        may_block: turn.start != Start::NoPrompt,
        hands_over: hand_over.is_some(),
        identical_stops: 1 + turn
            .progress
            .stops
            .iter()
            .filter(|earlier| **earlier == this_stop)
            .count(),
        budget_is_left: used_up.is_none(),
    });
    let has_findings = !blocking.is_empty();
    if has_findings {
        turn.progress.stops.push(this_stop);
    }
    turn.progress.awaits_subagent = false;
    if let Some(goal) = &mut checkout.session.goal {
        goal.has_changed_files |= !changes.in_play.is_empty();
        let failed = results.iter().filter(|result| result.blocks() || result.is_unverified());
        goal.failed.extend(failed.map(|result| result.name.clone()));
    }
    remember_changes(checkout, &changes.own);
    match outcome {
        Outcome::Blocked => Budget::spend(&mut checkout.session),
        _ => release(checkout, now)?,
    }
    let detail = match outcome {
        Outcome::HandedOver => hand_over,
        Outcome::Exhausted => used_up,
        Outcome::Unverified if has_findings => {
            Some("no prompt began this turn, so the agent was not sent back".to_owned())
        }
        _ => None,
    };
    Ok(Verdict { results, ..Verdict::new(outcome, detail) })
}

/// A host that reaches its own cap ends the turn without a word, so we stop just short of it.
fn host_cap(turn: &Turn, stop: &Stop, files: &str) -> Option<String> {
    let idle = turn.progress.stops.iter().rev().take_while(|(earlier, _)| earlier == files).count();
    match stop.most_blocks.filter(|most| turn.progress.spent.blocks >= *most) {
        Some(most) => Some(format!("this host allows {most} blocks in a turn")),
        None => {
            (idle >= MAX_IDLE_BLOCKS).then(|| format!("{idle} blocks in a row changed no file"))
        }
    }
}

pub fn release(checkout: &mut Checkout, mut now: Snapshot) -> Result<()> {
    // With no prompt to come, new ignore rules must take effect here.
    if !checkout.session.sees_prompts && checkout.state.tree.has_new_rules {
        let state = &mut checkout.state;
        state.open.about_files().for_each(|(path, _)| state.tree.watched.add_path(path.clone()));
        now = checkout.snapshot(NewRules::Apply)?;
    }
    let head = checkout.head()?;
    let turn = checkout.session.turn_mut()?;
    (turn.phase, turn.progress.judged_files) = (Phase::Released(now, head), Some(now.files()));
    Ok(())
}

fn remember_changes(checkout: &mut Checkout, changes: &[Change]) {
    match changes.len() {
        0 => {}
        1..=MAX_REMEMBERED_CHANGES => checkout.session.last_changes = changes.to_vec(),
        _ => checkout.session.last_changes.clear(),
    }
}
