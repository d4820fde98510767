//! What a task runs may depend on what CI gives it.

use crate::written::{CI, PYTEST, checks, running, workflow};

#[test]
fn only_the_branches_of_a_makefile_that_hold_are_taken() {
    let makefile = "\
MODE ?= quick
ifeq ($(OS),Windows_NT)
  TAG = windows
else ifneq \"$(MODE)\" \"quick\"  # any other
  ifdef RACE
    TAG = race
  else
    TAG = slow
  endif
else
  TAG = quick
endif
test:
ifndef MODE
\tgo test -tags never ./...
endif
\tgo test -tags $(TAG) ./...
";
    for (step, tag) in [
        ("make test", "quick"),
        ("make test MODE=all", "slow"),
        ("make test MODE=all RACE=1", "race"),
    ] {
        let written = checks(&[(CI, &running(&[step])), ("Makefile", makefile), ("go.mod", "")]);
        assert_eq!(written, [format!("go test -v -tags {tag} ./... [go]")]);
    }
}

#[test]
fn the_first_branch_stands_where_only_make_could_tell() {
    let makefile = "ifeq ($(shell uname),Linux)\nTAG = a\nelse\nTAG = b\nendif\n\
                    test:\n\tgo test -tags $(TAG) ./...\n";
    let files = [(CI, &*running(&["make test"])), ("Makefile", makefile), ("go.mod", "")];
    assert_eq!(checks(&files), ["go test -v -tags a ./... [go]"]);
}

#[test]
fn a_matrix_may_come_from_an_input() {
    let ci = "on: push\njobs:\n  a: {uses: ./.github/workflows/b.yml, with: {suites: \"['unit', 'api']\"}}\n";
    let called = "on: workflow_call\njobs:\n  b:\n    strategy:\n      matrix:\n        suite: ${{ fromJSON(inputs.suites) }}\n    \
                  steps:\n      - run: pytest ${{ matrix.suite }}\n";
    let called = called.replace("workflow_call", "{workflow_call: {inputs: {suites: {}}}}");
    let written = checks(&[
        (CI, ci),
        (".github/workflows/b.yml", &called),
        ("unit/test_a.py", ""),
        ("api/test_a.py", ""),
    ]);
    assert_eq!(written, ["pytest api [pytest]", "pytest unit [pytest]"]);
}

#[test]
fn a_script_is_found_below_a_variable_for_the_top_folder() {
    for top in ["$(shell git rev-parse --show-toplevel)", "$$REPO_ROOT", "$(PWD)"] {
        let makefile = format!("TOP := {top}\ncheck:\n\t$(TOP)/ci/check.sh\n");
        let script = ("ci/check.sh", "pytest -W error\n");
        let written =
            checks(&[(CI, &running(&["make check"])), ("Makefile", &makefile), script, PYTEST]);
        assert_eq!(written, ["pytest -W error [pytest]"], "{top}");
    }
}

#[test]
fn a_step_that_runs_whenever_its_files_change_counts_in_full() {
    let ci = workflow(
        "steps: [{run: pytest}, {run: python scripts/check_rules.py, if: steps.changes.outputs.code == 'true'}]",
    );
    let files = [(CI, &*ci), PYTEST, ("scripts/check_rules.py", "")];
    assert_eq!(checks(&files), ["pytest [pytest]", "python3 scripts/check_rules.py []"]);
}
