//! Runs whose listed failures may not be all that is wrong.

use std::fs;
use std::path::Path;

use notyet::check::reader::read;

use crate::{Fixture, PROJECT, recordings};

#[test]
fn a_run_that_may_hide_a_failure_is_never_fully_explained() {
    let hiding = [
        "bail",
        "fail-fast",
        "maxfail",
        "stops-early",
        "syntax-error",
        "compile-error",
        "conftest-error",
        "crash",
        "panic",
        "exit",
        "cut-short",
        "coverage",
        "outside",
        "hook",
        "cancelled",
        "first-of-chain",
        "make",
        "max-warnings",
    ];
    let mut seen = 0;
    for path in recordings() {
        if hiding.iter().any(|name| path.file_stem().unwrap() == *name) {
            assert!(Fixture::at(&path).read().fully_explained().is_err(), "{path:?}");
            seen += 1;
        }
    }
    assert!(seen >= hiding.len());
}

#[test]
fn only_the_last_command_of_a_chain_can_be_excused() {
    let output = Fixture::named("pytest/short").output;
    for (command, excusable) in [
        ("cd api && pytest", true),
        ("ruff check && pytest -k 'a; b'", true),
        ("pytest && ruff check", false),
        ("pytest unit && pytest slow", false),
        ("pytest\nmypy .", false),
        ("sh -c 'pytest && mypy .'", false),
        ("pytest --lf", false),
    ] {
        let reading = Fixture { command: command.into(), output: output.clone() }.read();
        assert_eq!(reading.fully_explained().is_ok(), excusable, "{command}");
    }
}

#[test]
fn a_failure_that_the_totals_count_and_the_output_lacks_is_unexplained() {
    let output = Fixture::named("jest/buried").output.replace("● sorts shelves", "");
    assert_eq!(
        read(&output, Path::new(PROJECT)).fully_explained().unwrap_err(),
        "jest counts 3 failing, but its output names 2; use its default reporter, or set `junit`"
    );
}

#[test]
fn a_go_package_that_exits_after_a_failure_is_unexplained() {
    let output = Fixture::named("go/buried").output.replacen("\nFAIL\n", "\nexit status 1\n", 1);
    assert_eq!(
        read(&output, Path::new(PROJECT)).fully_explained().unwrap_err(),
        "example.com/shelf/fees ended early or failed outside its tests"
    );
}

#[test]
fn the_project_directory_supplies_what_the_output_leaves_out() {
    let dir = tempfile::tempdir().unwrap();
    fs::create_dir(dir.path().join("fees")).unwrap();
    fs::write(dir.path().join("fees/fees_test.go"), "").unwrap();
    fs::write(dir.path().join(".rspec"), "--color\n--fail-fast\n").unwrap();

    let go = read(&Fixture::named("go/buried").output, dir.path());
    assert_eq!(go.failures[0].place.as_ref().unwrap().path, "fees/fees_test.go");
    let mut rspec = read(&Fixture::named("rspec/fail-fast").output, dir.path());
    assert_eq!(
        rspec.fully_explained().unwrap_err(),
        "rspec stops at the first failure; turn fail-fast off (see .rspec)"
    );
    rspec.consider_command("rspec --no-fail-fast", "");
    assert_eq!(rspec.fully_explained(), Ok(()));
}
