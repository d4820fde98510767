//! Annotations and a job summary for GitHub Actions.

use super::terminal;
use crate::check::{CheckResult, Status};
use crate::gate::Inspection;
use crate::text;
use crate::tree::RelPath;

/// GitHub shows only the first few, and the summary has the rest.
const MAX_ANNOTATIONS: usize = 50;

/// GitHub cuts an annotation at 4,096 characters, and drops a job summary of more than 1 MiB.
const MESSAGE_BYTES: usize = 3900;
const SUMMARY_BYTES: usize = 900_000;

/// Within the limit even while it is escaped.
fn message(words: &str) -> String {
    let mut fitted = String::new();
    for c in words.chars() {
        if fitted.len() >= MESSAGE_BYTES {
            return fitted + "…%0AThe job summary has the rest.";
        }
        fitted += &escape(c.encode_utf8(&mut [0; 4]));
    }
    fitted
}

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
            result.findings().iter().filter_map(|finding| Some((finding.path.as_ref()?, finding)));
        for (path, finding) in placed.take(MAX_ANNOTATIONS) {
            let place = place(prefix, path, finding.line);
            lines.push(format!("::{level} {place},title={title}::{}", message(&finding.text)));
        }
        for receipt in &result.receipts {
            let file = receipt
                .path
                .as_ref()
                .map(|path| place(prefix, path, receipt.line) + ",")
                .unwrap_or_default();
            lines.push(format!("::notice {file}title={title}::{}", message(&receipt.text)));
        }
        if needs_overview(result) {
            lines.push(format!("::{level} title={title}::{}", message(&terminal::details(result))));
        }
    }
    let remarks = terminal::remarks(inspection).into_iter();
    lines.extend(remarks.map(|remark| format!("::notice title=notyet::{}", message(&remark))));
    lines.push(terminal::conclusion(inspection));
    lines.join("\n")
}

fn place(prefix: &RelPath, path: &RelPath, line: Option<u32>) -> String {
    let line = line.map(|line| format!(",line={line}")).unwrap_or_default();
    format!("file={}{line}", escape_property(&String::from_utf8_lossy(&prefix.join(path))))
}

fn needs_overview(result: &CheckResult) -> bool {
    matches!(result.status, Status::Unverified(_))
        || result.findings().len() > MAX_ANNOTATIONS
        || result.findings().iter().any(|finding| finding.path.is_none())
}

/// Markdown. An indented block shows any text as it is.
pub fn summary(inspection: &Inspection) -> String {
    // Markdown ends a line at a lone carriage return too.
    let words = terminal::inspection(inspection).replace('\r', "\n");
    let block: String = words.lines().map(|line| format!("    {line}\n")).collect();
    let block = text::clip(&block, SUMMARY_BYTES);
    format!("### notyet: {}\n\n{block}\n", if inspection.is_green() { "passed" } else { "not yet" })
}
