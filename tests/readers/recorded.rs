//! What is read from each recording: failures, identities and totals.

use std::fmt::Write;
use std::fs;
use std::path::Path;

use notyet::check::reader::{Reading, read, read_junit};

use crate::{Fixture, PROJECT, fixtures, recordings, sorted_entries};

fn describe(reading: &Reading) -> String {
    let mut text = String::new();
    if let Some(tests) = reading.tests {
        let named = (reading.passed.len(), reading.skipped.len());
        writeln!(
            text,
            "  {} passed ({} named), {} failed, {} skipped ({} named)",
            tests.passed, named.0, tests.failed, tests.skipped, named.1
        )
        .unwrap();
    }
    for failure in &reading.failures {
        let place = failure.place.as_ref().map_or("nowhere".into(), |place| match place.line {
            Some(line) => format!("{}:{line}", place.path),
            None => place.path.clone(),
        });
        writeln!(
            text,
            "  {:?} [{}]\n    {place} | {} | {}",
            failure.kind, failure.id, failure.name, failure.detail
        )
        .unwrap();
    }
    for (holds, what) in
        [(reading.ran_no_test(), "ran no test"), (reading.cut_short(), "cut short")]
    {
        if holds {
            writeln!(text, "  {what}").unwrap();
        }
    }
    match reading.fully_explained() {
        Ok(()) => text + "  excusable\n",
        Err(_) if reading.failures.is_empty() => text,
        Err(why) => format!("{text}  not excusable: {why}\n"),
    }
}

#[test]
fn every_fixture_reads_as_recorded() {
    let mut settings = insta::Settings::clone_current();
    settings.set_snapshot_path(fixtures().join("expected"));
    settings.set_prepend_module_to_snapshot(false);
    settings.set_omit_expression(true);
    let _bound = settings.bind_to_scope();
    for tool in sorted_entries(&fixtures()).iter().filter(|path| path.is_dir()) {
        let mut text = String::new();
        for path in sorted_entries(tool) {
            let reading = match path.extension().and_then(|extension| extension.to_str()) {
                Some("txt") => Fixture::at(&path).read(),
                Some("xml") => read_junit(&fs::read(&path).unwrap(), Path::new(PROJECT)).unwrap(),
                _ => continue,
            };
            write!(text, "{}\n{}", path.file_stem().unwrap().display(), describe(&reading))
                .unwrap();
        }
        if !text.is_empty() {
            insta::assert_snapshot!(tool.file_name().unwrap().to_str().unwrap(), text);
        }
    }
}

#[test]
fn three_failures_among_two_thousand_passes_come_out_with_their_values() {
    let runners = [
        "bun/buried",
        "cargo/buried",
        "go/buried",
        "go/buried-verbose",
        "jest/buried",
        "minitest/buried",
        "mocha/buried",
        "node-spec/buried",
        "node-tap/buried",
        "pytest/buried",
        "pytest/buried-quiet",
        "pytest/buried-verbose",
        "rspec/buried",
        "unittest/buried",
        "vitest/buried",
    ];
    for runner in runners {
        let reading = Fixture::named(runner).read();
        assert_eq!(reading.failures.len(), 3, "{runner}");
        assert_eq!(reading.fully_explained(), Ok(()), "{runner}");
        for (word, expected, actual) in
            [("trims", r#""Emma""#, r#"" Emma ""#), ("charges", "30", "60"), ("sorts", "b", "c")]
        {
            let mut failures = reading.failures.iter();
            let failure =
                failures.find(|failure| failure.name.to_lowercase().contains(word)).unwrap();
            let detail = failure.detail.replace('\'', "\"");
            assert!(detail.contains(expected) && detail.contains(actual), "{runner}: {detail}");
            assert!(failure.place.as_ref().unwrap().line.is_some(), "{runner}: {word}");
        }
    }
}

fn ids(reading: &Reading) -> Vec<String> {
    let mut ids: Vec<_> = reading.failures.iter().map(|failure| failure.id.clone()).collect();
    ids.sort();
    ids
}

#[test]
fn identities_survive_moved_lines_new_timings_and_another_checkout() {
    let moving =
        regex::Regex::new(r"(\.[a-z]{2}[:(]|line |\(line |[0-9]\.|test_000|\n +)[0-9]").unwrap();
    for path in recordings() {
        let fixture = Fixture::at(&path);
        let before = fixture.read();
        if before.fully_explained().is_ok() {
            let moved = moving.replace_all(&fixture.output, "${1}7").replace(PROJECT, "/srv/ci");
            assert_eq!(ids(&read(&moved, Path::new("/srv/ci"))), ids(&before), "{path:?}");
        }
    }
}

#[test]
fn identities_do_not_depend_on_the_reporter() {
    for (one, other) in [
        ("node-tap/buried", "node-spec/buried"),
        ("node-tap/errors", "node-spec/errors"),
        ("go/buried", "go/buried-verbose"),
        ("pytest/buried", "pytest/xdist"),
        ("jest/buried", "jest/verbose"),
        ("ruff/full", "ruff/concise"),
        ("tsc/errors", "tsc/pretty"),
    ] {
        assert_eq!(ids(&Fixture::named(one).read()), ids(&Fixture::named(other).read()));
    }
}

#[test]
fn several_runners_in_one_output_add_up() {
    let names = [
        "cargo/buried",
        "pytest/buried",
        "node-tap/buried",
        "jest/buried",
        "vitest/buried",
        "minitest/buried",
        "rspec/buried",
        "mocha/buried",
        "go/buried",
        "eslint/problems",
        "tsc/errors",
    ];
    let parts = names.map(Fixture::named);
    let output: String = parts.iter().map(|part| part.output.as_str()).collect();
    let together = read(&output, Path::new(PROJECT));

    let mut apart: Vec<String> = parts.iter().flat_map(|part| ids(&part.read())).collect();
    apart.sort();
    assert_eq!(ids(&together), apart);
    assert_eq!(together.tests.unwrap().passed, 8 * 2000);
    assert_eq!(together.passed, [""; 0], "some runners do not name their passing tests");
}

#[test]
fn one_runner_without_tests_does_not_make_the_run_empty() {
    let output = Fixture::named("jest/empty").output + &Fixture::named("go/pass").output;
    assert!(!read(&output, Path::new(PROJECT)).ran_no_test());
}

#[test]
fn a_fixed_or_skipped_test_is_found_under_the_id_that_it_failed_with() {
    for (runner, failed, passing, skipped) in [
        ("node-tap/buried", "test/few.test.js > passing_1", true, false),
        ("node-spec/buried", "test/shelf.test.js > reindexes", false, true),
        ("cargo/buried", "many > passing_1", true, false),
        ("cargo/buried", "shelf > passing_1", false, false),
        ("go/buried-verbose", "example.com/shelf/fees > TestReindexes", false, true),
        ("pytest/buried-verbose", "tests/test_few.py::test_passing_1", true, false),
    ] {
        let reading = Fixture::named(runner).read();
        assert_eq!(
            (reading.has_passed(failed), reading.was_skipped(failed)),
            (passing, skipped),
            "{failed}"
        );
    }
}
