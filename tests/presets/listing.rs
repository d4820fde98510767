//! The list of what CI runs and no check does.

use crate::common::{Output, Project};
use crate::written::{CI, PYTEST, running, workflow};

fn listed(ci: &str) -> Output {
    let files = [(CI, ci), PYTEST, ("src/a.py", ""), ("go.mod", ""), ("golden.txt", "")];
    Project::with_files(&files).notyet(&["init", "--dry-run"])
}

#[test]
fn a_step_that_fails_by_a_search_or_a_diff_is_listed() {
    for (step, shown) in [
        ("! grep -r TODO src", "`grep -r TODO src`"),
        ("if grep -r TODO src; then exit 1; fi", "`grep -r TODO src`"),
        ("git grep -q License", "`git grep -q License`"),
        ("echo a | diff - golden.txt", "`diff - golden.txt`"),
        ("go mod tidy && git diff --exit-code", "`go mod tidy`"),
        ("go mod tidy -diff", "`go mod tidy -diff`"),
        ("go generate ./...", "`go generate ./...`"),
    ] {
        listed(&running(&["pytest", step])).exits(0).prints(shown);
    }
}

#[test]
fn a_search_that_gives_no_verdict_on_the_project_is_not() {
    for step in ["ls | grep src", "grep FAIL /tmp/log", "VERSION=$(grep version src/a.py)"] {
        listed(&running(&["pytest", step])).exits(0).never_prints("grep");
    }
    listed(&running(&["go mod tidy", "pytest"])).exits(0).never_prints("tidy");
}

#[test]
fn code_in_a_step_goes_by_the_name_of_the_step() {
    for step in ["shell: python, run: 'assert 1'", r#"run: "python - <<END\nassert 1\nEND""#] {
        let ci =
            workflow(&format!("steps: [{{ run: pytest }}, {{ name: Check the schema, {step} }}]"));
        listed(&ci).exits(0).prints("`python - # Check the schema`");
    }
}
