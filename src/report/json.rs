//! `--format json`. docs/commands.md describes the fields.

use serde_json::{Value, json};

use super::notice;
use crate::check::{CheckResult, Failure, Finding, Receipt, Status, Subject};
use crate::gate::{Inspection, StatusReport};

fn findings(findings: &[Finding]) -> Vec<Value> {
    let finding = |finding: &Finding| json!({"id": finding.id, "text": finding.text, "path": finding.path, "line": finding.line});
    findings.iter().map(finding).collect()
}

pub fn inspection(inspection: &Inspection) -> Value {
    let receipt = |receipt: &Receipt| json!({"text": receipt.text, "path": receipt.path, "line": receipt.line});
    let check = |result: &CheckResult| {
        let status = match result.status {
            Status::Passed | Status::Reused => "passed",
            Status::Failed(_) => "failed",
            Status::Unverified(_) => "unverified",
            Status::Skipped => "skipped",
        };
        json!({
            "name": result.name,
            "status": status,
            "level": result.level,
            "guard": result.subject == Subject::Change,
            "summary": result.summary(),
            "findings": findings(result.findings()),
            "excerpt": result.failure().map_or(&[][..], Failure::excerpt),
            "hint": result.hint,
            "notes": result.notes,
            "accepted": result.excused,
            "no_longer_failing": result.no_longer_failing,
            "reused": matches!(result.status, Status::Reused),
            "receipts": result.receipts.iter().map(receipt).collect::<Vec<_>>(),
            "flaky": result.flaky,
            "seconds": result.took.map(|took| took.as_millis() as f64 / 1000.0),
        })
    };
    let outcome = match inspection.results.iter().any(CheckResult::blocks) {
        true => "failed",
        false if inspection.is_green() => "passed",
        false if inspection.results.iter().any(CheckResult::is_unverified) => "unverified",
        false => "no-worse",
    };
    json!({
        "outcome": outcome,
        "session": inspection.session,
        "checks": inspection.results.iter().map(check).collect::<Vec<_>>(),
        "notices": inspection.notices.iter().map(notice::words).collect::<Vec<_>>(),
    })
}

pub fn status(status: &StatusReport) -> Value {
    let goal = status.goal.as_ref().map(|active| {
        json!({
            "name": active.goal.name,
            "task": active.goal.task,
            "checks": active.goal.checks.iter().map(|check| &check.name).collect::<Vec<_>>(),
            "attempts": active.attempts,
            "limit": active.goal.attempts,
            "seconds": active.elapsed.as_secs(),
            "trend": active.trend,
        })
    });
    let open = status.open.iter().map(|open| {
        json!({"check": open.check, "summary": open.summary, "findings": findings(&open.findings), "unverified": open.unverified})
    });
    let last = status.last_stop.as_ref();
    json!({
        "outcome": last.map(|last| last.outcome),
        "attempts": last.map_or(0, |last| last.attempts),
        "limit": last.and_then(|last| last.limit).unwrap_or(0),
        "seconds": last.map_or(0, |last| last.seconds),
        "session": status.session.as_ref().map(|(id, _)| id),
        "host": status.session.as_ref().map(|(_, host)| host),
        "paused": status.pause.everything,
        "paused_checks": status.pause.checks,
        "goal": goal,
        "open": open.collect::<Vec<_>>(),
        "unjudged_files": status.unjudged_files,
        "last_reason": last.and_then(|last| last.last_reason.as_ref()),
    })
}
