//! CI's conditions, matrices and variables.

use crate::written::{CI, PYTEST, checks, running, workflow};

const WARNINGS: &str = "cargo clippy --workspace -- -A clippy::all -D warnings [clippy]";

#[test]
fn a_step_that_one_entry_of_the_matrix_runs_counts_in_full() {
    let ci = workflow(
        "strategy: {matrix: {os: [macos-latest, ubuntu-latest], go: ['1.24', '1.25']}}, steps: [\
         {run: go test ./...}, \
         {run: go test -race ./..., if: \"matrix.os == 'ubuntu-latest' && matrix.go == '1.25'\"}, \
         {run: go vet ./..., if: \"matrix.go == '1.20'\"}]",
    );
    assert_eq!(
        checks(&[(CI, &ci), ("go.mod", ""), ("a_test.go", "")]),
        ["go test -v -race ./... [go]"]
    );
}

#[test]
fn another_mode_is_a_check_and_another_version_is_not() {
    let written = |axis: &str| {
        let ci = workflow(&format!(
            "strategy: {{matrix: {{{axis}: [old, new]}}}}, steps: [{{run: 'go test -tags ${{{{ matrix.{axis} }}}} ./...'}}]"
        ));
        checks(&[(CI, &ci), ("go.mod", ""), ("a_test.go", "")]).len()
    };
    assert_eq!([written("engine"), written("go-version")], [2, 1]);
}

#[test]
fn a_variable_of_the_job_is_kept_if_the_code_reads_it() {
    let job = "env: {ENGINE: '${{ matrix.engine }}', UNUSED: a}, strategy: {matrix: {engine: [fast]}}, \
               steps: [{run: 'echo \"LEVEL=2\" >> $GITHUB_ENV'}, {run: pytest}]";
    let code = ("conftest.py", "os.environ['ENGINE'], os.getenv(\"LEVEL\")\n");
    assert_eq!(
        checks(&[(CI, &workflow(job)), code, PYTEST]),
        ["ENGINE=fast LEVEL=2 pytest [pytest]"]
    );

    let with_database = workflow(&format!("services: {{db: {{}}}}, {job}"));
    assert_eq!(checks(&[(CI, &with_database), code, PYTEST]), ["pytest [pytest]"]);
}

#[test]
fn a_run_that_compiles_other_code_is_not_merged_away() {
    let ci = running(&[
        "cargo hack test --each-feature",
        "RUSTFLAGS='--cfg loom -Dwarnings' cargo test --lib",
    ]);
    let mut written = checks(&[(CI, &ci), ("Cargo.toml", "[package]\n")]);
    written.sort();
    assert_eq!(
        written,
        [
            "RUSTFLAGS=--cfg loom cargo test --no-fail-fast --lib [cargo]",
            WARNINGS,
            "cargo test --no-fail-fast --all-features [cargo]",
            "cargo test --no-fail-fast --no-default-features [cargo]",
        ]
    );
}

#[test]
fn tests_that_the_main_run_leaves_out_get_a_run_of_their_own() {
    let settings = ("pytest.ini", "[pytest]\naddopts = -m 'not slow'\n");
    let ci = running(&["pytest", "pytest -m slow"]);
    assert_eq!(
        checks(&[(CI, &ci), settings, PYTEST]),
        ["pytest [pytest]", "pytest -m slow [pytest] later"]
    );

    let ci = running(&["pytest --ignore=tests/e2e", "pytest tests/e2e"]);
    assert_eq!(
        checks(&[(CI, &ci), PYTEST, ("tests/e2e/test_b.py", "")]),
        ["pytest --ignore=tests/e2e [pytest]", "pytest tests/e2e [pytest] later"]
    );
}

#[test]
fn a_variable_that_the_tests_read_makes_another_run_unless_it_lifts_a_safeguard() {
    let manifest =
        r#"{"scripts": {"test:a": "jest", "test:b": "BUNDLED=1 jest", "test:c": "UNUSED=1 jest"}}"#;
    let ci = running(&["npm run test:a", "npm run test:b", "npm run test:c"]);
    let code = ("a.test.js", "process.env.BUNDLED; process.env.CAN_SEED; process.env.API_KEY");
    assert_eq!(
        checks(&[(CI, &ci), ("package.json", manifest), code]),
        ["npm run test:a [jest]", "npm run test:b [jest]"]
    );
    let ci = workflow("env: {API_KEY: dummy}, steps: [{run: npx jest, env: {CAN_SEED: 1}}]");
    assert_eq!(checks(&[(CI, &ci), code]), ["API_KEY=dummy jest [jest]"]);
}

#[test]
fn denied_warnings_make_a_lint_check_and_no_second_test_run() {
    let ci = "on: push\njobs:\n  a: {steps: [{run: cargo test}]}\n  \
              b: {env: {RUSTFLAGS: -Dwarnings}, steps: [{run: cargo test}]}\n";
    assert_eq!(
        checks(&[(CI, ci), ("Cargo.toml", "[package]\n")]),
        ["cargo test --no-fail-fast [cargo]", WARNINGS]
    );
}

#[test]
fn a_folder_that_ci_works_out_stands_for_each_project() {
    let ci = workflow(
        "strategy: {matrix: '${{ fromJSON(needs.find.outputs.list) }}'}, \
         steps: [{run: go test -race ./..., working-directory: '${{ matrix.module }}'}]",
    );
    let files = [(CI, &*ci), ("a/go.mod", "module a\n"), ("b/go.mod", "module b\n")];
    assert_eq!(checks(&files), ["*: go test -v -race ./... [go]"]);
}

#[test]
fn a_script_whose_ending_ci_works_out_stands_for_all_that_start_alike() {
    let ci = workflow("steps: [{ run: 'npm run test:ci:${{ needs.plan.outputs.part }}' }]");
    let manifest = r#"{"scripts": {"test": "jest", "test:ci:a": "jest a", "test:ci:b": "jest b"}}"#;
    let files = [(CI, &*ci), ("package.json", manifest), ("a/a.test.js", ""), ("b/b.test.js", "")];
    assert_eq!(checks(&files), ["npm run test:ci:a [jest]", "npm run test:ci:b [jest]"]);
}
