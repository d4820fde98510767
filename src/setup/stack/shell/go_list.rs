//! Go's packages less some, as in `go test $(go list ./... | grep -v /e2e)`.
//!
//! A suite that CI leaves out may need a cluster, or change one. So the exclusion travels with the command as one option,
//! which is spelled out again at the end.

use regex::Captures;

use crate::setup::stack::command::quote;
use crate::setup::stack::pattern;

const OPTION: &str = "--except-packages=";
/// Any other package is left out only to be tested by another step, or because it has no tests.
const OWN_SUITE: &str = "(?i)e2e|integ|accept|test|system|smoke|live|functional";
const LIST: &str = r#"(?:go|\$\{?GO\w*\}?) list \./\.\.\.(?<greps>(?: *\| *e?grep (?:-\w+ )*-\w*v\w* (?:-\w+ )*(?:'[^']*'|"[^"]*"|[^\s()|`]+))+) *"#;
const EXCLUDED: &str = r#"grep (?:-\w+ )+('[^']*'|"[^"]*"|[^\s|]+)"#;

pub fn fold(script: &str) -> String {
    // A Makefile's `$(shell` has become `$(:` by now.
    let substituted = pattern::regex(&format!(r"(?:\$\((?:: )?|`){LIST}[)`]"));
    let piped = pattern::regex(&format!(r"{LIST}\| *xargs(?: -\S+)* (?<command>[^|;&\n]+)"));
    let script = substituted.replace_all(script, operands);
    let with_command = |found: &Captures| format!("{} {}", &found["command"], operands(found));
    piped.replace_all(&script, with_command).into_owned()
}

fn operands(found: &Captures) -> String {
    let excluded = pattern::capture_all(EXCLUDED, &found["greps"]).into_iter();
    let excluded = excluded.map(|it| it.trim_matches(['\'', '"']).replace(r"\|", "|"));
    let excluded: Vec<String> = excluded.filter(|it| pattern::is_match(OWN_SUITE, it)).collect();
    if excluded.is_empty() {
        return "./...".into();
    }
    // In brackets, a path is not taken for one of CI's machine.
    format!("./... {}", quote(&format!("{OPTION}({})", excluded.join("|"))))
}

pub fn unfold(line: &str) -> String {
    let spelled_out =
        |found: &Captures| format!("$(go list ./... | grep -Ev {})", quote(&found[1]));
    let folded = pattern::regex(&format!(r"\./\.\.\. '{OPTION}\(([^']*)\)'"));
    folded.replace(line, spelled_out).into_owned()
}
