//! `--format json`. docs/commands.md describes the fields.

use serde_json::{Value, json};

use crate::check::{CheckResult, Finding, Subject};
use crate::gate::{Inspection, StatusReport};

fn findings(findings: &[Finding]) -> Vec<Value> {
    let finding = |finding: &Finding| json!({"id": finding.id, "text": finding.text, "path": finding.path, "line": finding.line});
    findings.iter().map(finding).collect()
}

pub fn inspection(inspection: &Inspection) -> Value {
    let check = |result: &CheckResult| {
        json!({
            "name": result.name,
            "status": result.status,
            "level": result.level,
            "guard": result.subject == Subject::Change,
            "summary": result.summary,
            "findings": findings(&result.findings),
            "excerpt": result.excerpt,
            "hint": result.hint,
            "notes": result.notes,
            "accepted": result.excused,
            "no_longer_failing": result.no_longer_failing,
            "reused": result.is_reused,
        })
    };
    let outcome = match inspection.results.iter().any(CheckResult::blocks) {
        true => "failed",
        false if inspection.is_green() => "passed",
        false => "unverified",
    };
    json!({
        "outcome": outcome,
        "session": inspection.session,
        "checks": inspection.results.iter().map(check).collect::<Vec<_>>(),
        "notices": inspection.notices,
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
    json!({
        "outcome": status.outcome,
        "attempts": status.attempts,
        "limit": status.limit,
        "seconds": status.turn_time.as_secs(),
        "session": status.session.as_ref().map(|(id, _)| id),
        "host": status.session.as_ref().map(|(_, host)| host),
        "paused": status.is_paused,
        "goal": goal,
        "open": open.collect::<Vec<_>>(),
        "unjudged_files": status.unjudged_files,
        "last_reason": status.last_reason,
    })
}
