//! Which of Cargo's sets of features get a check.

use crate::journey::installed;
use crate::written::{CI, checks, running, workflow};

const CRATE: (&str, &str) = (
    "Cargo.toml",
    "[package]\nname = 'a'\nversion = '0.1.0'\nedition = '2024'\n\
     [features]\ndefault = ['std']\nstd = []\nfast = []\n",
);
const WITH_FALLBACK: &str = "#[cfg(not(feature = \"std\"))]\npub fn fallback() -> u8 { 1 }\n";

#[test]
fn the_leanest_run_is_kept_where_code_stands_in_for_a_feature() {
    let ci = running(&["cargo test", "cargo test --features fast"]);
    let [lean, fast] =
        ["", " --features fast"].map(|it| format!("cargo test --no-fail-fast{it} [cargo]"));
    assert_eq!(checks(&[(CI, &ci), CRATE, ("src/lib.rs", WITH_FALLBACK)]), [&*lean, &*fast]);
    assert_eq!(checks(&[(CI, &ci), CRATE, ("src/lib.rs", "")]), [fast]);
}

#[test]
fn cargo_check_is_adopted_only_for_code_that_nothing_else_compiles() {
    let ci = running(&["cargo test --all-features", "cargo hack check --each-feature"]);
    assert_eq!(
        checks(&[(CI, &ci), CRATE]),
        [
            "cargo test --no-fail-fast --all-features [cargo]",
            "cargo check --no-default-features []"
        ]
    );
}

#[test]
#[ignore = "needs .ci/runners"]
fn a_warning_and_a_break_without_default_features_fail_as_they_do_in_ci() {
    let ci = workflow(
        "env: {RUSTFLAGS: -D warnings}, \
         steps: [{run: cargo test}, {run: cargo check --no-default-features}]",
    );
    let source = format!("{WITH_FALLBACK}#[test]\nfn works() {{}}\n");
    let files =
        [(CI, &*ci), CRATE, ("src/lib.rs", &source), (".gitignore", "target\nCargo.lock\n")];
    let project = installed(&files);
    project.notyet(&["init"]).exits(0);
    project.notyet(&["check"]).exits(0);
    for (fault, shown) in [
        (source.replace("{ 1 }", "{ missing() }"), "missing"),
        (format!("use std::fmt;\n{source}"), "unused import"),
    ] {
        project.write("src/lib.rs", &fault);
        project.notyet(&["check"]).exits(1).prints(shown);
    }
}

#[test]
fn a_release_run_keeps_its_assertions_and_needs_no_lock_file_that_git_lacks() {
    let ci = running(&["RUSTFLAGS='-C debug-assertions -g' cargo test --locked --release"]);
    let run = "RUSTFLAGS=-C debug-assertions cargo test --no-fail-fast";
    assert_eq!(checks(&[(CI, &ci), CRATE]), [format!("{run} --release [cargo]")]);
    assert_eq!(
        checks(&[(CI, &ci), CRATE, ("Cargo.lock", "")]),
        [format!("{run} --locked --release [cargo]")]
    );
}

#[test]
fn cargo_in_a_subfolder_stands_for_its_package() {
    let ci = running(&["cd src && cargo test && cargo clippy -- -D warnings"]);
    assert_eq!(
        checks(&[(CI, &ci), CRATE, ("src/lib.rs", "")]),
        ["cargo test --no-fail-fast [cargo]", "cargo clippy -- -D warnings [clippy]"]
    );
}

#[test]
fn all_features_without_the_defaults_do_not_stand_for_no_features() {
    let ci = running(&[
        "cargo test --no-default-features",
        "cargo test --no-default-features --all-features",
    ]);
    let mut found = checks(&[(CI, &ci), ("Cargo.toml", "[package]\n")]);
    found.sort();
    assert_eq!(
        found,
        [
            "cargo test --no-fail-fast --all-features [cargo]",
            "cargo test --no-fail-fast --no-default-features [cargo]"
        ]
    );
}

#[test]
#[ignore = "needs .ci/runners"]
fn a_crate_for_a_board_is_tested_only_on_this_machine() {
    let files = [
        ("Cargo.toml", "[package]\nname = \"a\"\nedition = \"2024\"\n"),
        (".cargo/config.toml", "[build]\ntarget = \"thumbv7em-none-eabihf\"\n"),
        ("src/lib.rs", "#[test]\nfn adds() {\n    assert_eq!(1 + 1, 2);\n}\n"),
        (".gitignore", "target\nCargo.lock\n"),
    ];
    let with = |step| installed(&[&files[..], &[(CI, &running(&[step]))]].concat());
    with("cargo fmt --check").notyet(&["init"]).exits(0).never_prints("(cargo");

    let nextest = with("cargo nextest run --target x86_64-unknown-linux-gnu");
    nextest.notyet(&["init", "--dry-run"]).prints("cargo nextest run --target host-tuple");

    let project = with("cargo test --target x86_64-unknown-linux-gnu");
    project.notyet(&["init"]).exits(0);
    project.commit();
    project.notyet(&["check"]).exits(0);
    project.edit("src/lib.rs", "1 + 1", "1 - 1");
    project.notyet(&["check"]).exits(1).prints("adds");
}

#[test]
fn a_test_that_ci_skips_stays_skipped() {
    let ci = running(&["cargo test --lib -- --skip downloads"]);
    assert_eq!(
        checks(&[(CI, &ci), ("Cargo.toml", "[package]\n")]),
        ["cargo test --no-fail-fast --lib -- --skip downloads [cargo]"]
    );
}

#[test]
fn benchmarks_that_ci_builds_are_compiled() {
    let ci = running(&["cargo build --all-targets", "cargo test"]);
    assert_eq!(
        checks(&[(CI, &ci), ("Cargo.toml", "[package]\n"), ("benches/a.rs", "")]),
        ["cargo test --no-fail-fast [cargo]", "cargo check --bins --benches --workspace []"]
    );
}

#[test]
fn clippy_denies_warnings_where_a_workflow_of_another_repository_runs_it() {
    let ci = "on: push\njobs: { ci: { uses: a/b/.github/workflows/rust-ci.yml@v1 } }\n";
    let written = checks(&[(CI, ci), ("Cargo.toml", "[package]\n[lints.clippy]\n")]);
    assert_eq!(written[1], "cargo clippy --workspace --all-targets -- -D warnings [clippy]");
}
