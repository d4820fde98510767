//! Annotations and a job summary for GitHub Actions.

use super::terminal;
use crate::check::{CheckResult, Status};
use crate::gate::Inspection;
use crate::tree::RelPath;

/// GitHub shows only the first few, and the summary has the rest.
const MAX_ANNOTATIONS: usize = 50;

fn escape(message: &str) -> String {
    message.replace('%', "%25").replace('\r', "%0D").replace('\n', "%0A")
}

fn escape_property(value: &str) -> String {
    escape(value).replace(':', "%3A").replace(',', "%2C")
}

/// Users' text appears only inside workflow commands, escaped, where it cannot start another.
/// `prefix` leads from the repository's top to the project.
pub fn annotations(inspection: &Inspection, prefix: &RelPath) -> String {
    let mut lines = Vec::new();
    for result in &inspection.results {
        let level = if result.blocks() || result.is_unverified() { "error" } else { "warning" };
        let title = escape_property(&format!("notyet: {}", result.name));
        let placed =
            result.findings.iter().filter_map(|finding| Some((finding.path.as_ref()?, finding)));
        for (path, finding) in placed.take(MAX_ANNOTATIONS) {
            let file = escape_property(&String::from_utf8_lossy(&prefix.join(path)));
            let line = finding.line.map(|line| format!(",line={line}")).unwrap_or_default();
            lines.push(format!(
                "::{level} file={file}{line},title={title}::{}",
                escape(&finding.text)
            ));
        }
        if needs_overview(result) {
            lines.push(format!("::{level} title={title}::{}", escape(&terminal::details(result))));
        }
    }
    let remarks = inspection
        .results
        .iter()
        .flat_map(terminal::remarks)
        .chain(inspection.notices.iter().cloned());
    lines.extend(remarks.map(|remark| format!("::notice title=notyet::{}", escape(&remark))));
    lines.push(terminal::conclusion(inspection));
    lines.join("\n")
}

fn needs_overview(result: &CheckResult) -> bool {
    result.status == Status::Unverified
        || result.findings.len() > MAX_ANNOTATIONS
        || result.findings.iter().any(|finding| finding.path.is_none())
}

/// Markdown. An indented block shows any text as it is.
pub fn summary(inspection: &Inspection) -> String {
    let block: String =
        terminal::inspection(inspection).lines().map(|line| format!("    {line}\n")).collect();
    format!("### notyet: {}\n\n{block}\n", if inspection.is_green() { "passed" } else { "not yet" })
}
