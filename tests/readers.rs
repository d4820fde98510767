//! The readers, against output captured from the real tools (see `fixtures/runners/capture/`).

use std::fmt::Write;
use std::fs;
use std::path::{Path, PathBuf};

use notyet::check::reader::{FailureKind, Reading, clean, excerpt, read, read_junit};
use proptest::prelude::*;
use proptest::test_runner::RngSeed;

const PROJECT: &str = "/home/user/project";

fn fixtures() -> PathBuf {
    Path::new(env!("CARGO_MANIFEST_DIR")).join("tests/fixtures/runners")
}

struct Fixture {
    command: String,
    output: String,
}

impl Fixture {
    fn named(name: &str) -> Self {
        Self::at(&fixtures().join(name).with_extension("txt"))
    }

    fn at(path: &Path) -> Self {
        let text = clean(&fs::read(path).unwrap());
        let (header, output) = text.split_once('\n').unwrap();
        let output = match output.split_once("<<<\n") {
            Some((before, rest)) => {
                let (record, after) = rest.split_once(">>>\n").unwrap();
                format!("{before}{}{after}", record.repeat(2000))
            }
            None => output.to_owned(),
        };
        let command = header.split_once(": ").unwrap().1.to_owned();
        Self { command, output }
    }

    fn read(&self) -> Reading {
        let mut reading = read(&self.output, Path::new(PROJECT));
        reading.consider_command(&self.command, &self.output);
        reading
    }
}

fn sorted_entries(dir: &Path) -> Vec<PathBuf> {
    let mut paths: Vec<_> = fs::read_dir(dir)
        .unwrap()
        .map(|entry| entry.unwrap().path())
        .collect();
    paths.sort();
    paths
}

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
        let place = failure
            .place
            .as_ref()
            .map_or("nowhere".into(), |place| match place.line {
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
    for (holds, what) in [
        (reading.ran_no_test(), "ran no test"),
        (reading.cut_short(), "cut short"),
    ] {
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
    for tool in sorted_entries(&fixtures())
        .iter()
        .filter(|path| path.is_dir())
    {
        let mut text = String::new();
        for path in sorted_entries(tool) {
            let reading = match path.extension().and_then(|extension| extension.to_str()) {
                Some("txt") => Fixture::at(&path).read(),
                Some("xml") => read_junit(&fs::read(&path).unwrap(), Path::new(PROJECT)).unwrap(),
                _ => continue,
            };
            write!(
                text,
                "{}\n{}",
                path.file_stem().unwrap().display(),
                describe(&reading)
            )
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
        for (word, expected, actual) in [
            ("trims", r#""Emma""#, r#"" Emma ""#),
            ("charges", "30", "60"),
            ("sorts", "b", "c"),
        ] {
            let mut failures = reading.failures.iter();
            let failure = failures
                .find(|failure| failure.name.to_lowercase().contains(word))
                .unwrap();
            let detail = failure.detail.replace('\'', "\"");
            assert!(
                detail.contains(expected) && detail.contains(actual),
                "{runner}: {detail}"
            );
            assert!(
                failure.place.as_ref().unwrap().line.is_some(),
                "{runner}: {word}"
            );
        }
    }
}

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
            assert!(
                Fixture::at(&path).read().fully_explained().is_err(),
                "{path:?}"
            );
            seen += 1;
        }
    }
    assert!(seen >= hiding.len());
}

fn recordings() -> Vec<PathBuf> {
    let tools = sorted_entries(&fixtures())
        .into_iter()
        .filter(|path| path.is_dir());
    let files = tools.flat_map(|tool| sorted_entries(&tool));
    files
        .filter(|path| path.extension().is_some_and(|ending| ending == "txt"))
        .collect()
}

fn ids(reading: &Reading) -> Vec<String> {
    let mut ids: Vec<_> = reading
        .failures
        .iter()
        .map(|failure| failure.id.clone())
        .collect();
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
            let moved = moving
                .replace_all(&fixture.output, "${1}7")
                .replace(PROJECT, "/srv/ci");
            assert_eq!(
                ids(&read(&moved, Path::new("/srv/ci"))),
                ids(&before),
                "{path:?}"
            );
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
        assert_eq!(
            ids(&Fixture::named(one).read()),
            ids(&Fixture::named(other).read())
        );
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
    assert_eq!(
        together.passed, [""; 0],
        "some runners do not name their passing tests"
    );
}

#[test]
fn one_runner_without_tests_does_not_make_the_run_empty() {
    let output = Fixture::named("jest/empty").output + &Fixture::named("go/pass").output;
    assert!(!read(&output, Path::new(PROJECT)).ran_no_test());
}

#[test]
fn a_fixed_or_skipped_test_is_found_under_the_id_that_it_failed_with() {
    for (runner, failed, passing, skipped) in [
        (
            "node-tap/buried",
            "test/few.test.js > passing_1",
            true,
            false,
        ),
        (
            "node-spec/buried",
            "test/shelf.test.js > reindexes",
            false,
            true,
        ),
        ("cargo/buried", "many > passing_1", true, false),
        ("cargo/buried", "shelf > passing_1", false, false),
        (
            "go/buried-verbose",
            "example.com/shelf/fees > TestReindexes",
            false,
            true,
        ),
        (
            "pytest/buried-verbose",
            "tests/test_few.py::test_passing_1",
            true,
            false,
        ),
    ] {
        let reading = Fixture::named(runner).read();
        assert_eq!(
            (reading.has_passed(failed), reading.was_skipped(failed)),
            (passing, skipped),
            "{failed}"
        );
    }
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
        let reading = Fixture {
            command: command.into(),
            output: output.clone(),
        }
        .read();
        assert_eq!(reading.fully_explained().is_ok(), excusable, "{command}");
    }
}

#[test]
fn a_failure_that_the_totals_count_and_the_output_lacks_is_unexplained() {
    let output = Fixture::named("jest/buried")
        .output
        .replace("● sorts shelves", "");
    assert_eq!(
        read(&output, Path::new(PROJECT))
            .fully_explained()
            .unwrap_err(),
        "jest counts 3 failing, but its output names 2; use its default reporter, or set `junit`"
    );
}

#[test]
fn a_go_package_that_exits_after_a_failure_is_unexplained() {
    let output = Fixture::named("go/buried")
        .output
        .replacen("\nFAIL\n", "\nexit status 1\n", 1);
    assert_eq!(
        read(&output, Path::new(PROJECT))
            .fully_explained()
            .unwrap_err(),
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
    assert_eq!(
        go.failures[0].place.as_ref().unwrap().path,
        "fees/fees_test.go"
    );
    let rspec = read(&Fixture::named("rspec/fail-fast").output, dir.path());
    assert_eq!(
        rspec.fully_explained().unwrap_err(),
        "rspec stops at the first failure; turn fail-fast off (see .rspec)"
    );
}

#[test]
fn long_values_are_cut_to_where_they_differ() {
    let (same, more) = ("é".repeat(400), "z".repeat(400));
    let output = Fixture::named("jest/buried")
        .output
        .replace(
            r#"Expected: "Emma""#,
            &format!("Expected: {same} one  {more}"),
        )
        .replace(
            r#"Received: " Emma ""#,
            &format!("Received: {same} one {more}"),
        );
    let detail = &read(&output, Path::new(PROJECT)).failures[0].detail;
    assert!(detail.len() <= 300);
    assert!(
        detail.contains("é one  z") && detail.contains("é one z"),
        "{detail}"
    );
}

#[test]
fn two_texts_under_headings_are_cut_to_where_they_differ() {
    let page = |last: &str| format!("{}{last}\n", "the same line\n".repeat(40));
    let output = Fixture::named("go/example")
        .output
        .replace("\n60\n", &format!("\n{}", page("60")))
        .replace("\n30\n", &format!("\n{}", page("30")));
    assert_eq!(
        read(&output, Path::new(PROJECT)).failures[0].detail,
        r"got: …ine\nthe same line\n60 want: …ine\nthe same line\n30"
    );
}

#[test]
fn cleaning_leaves_what_a_terminal_would_show() {
    let raw = b"\x1b[31mred\x1b[0m\r\n10%\r50%\rdone\n\x1b]0;unterminated\nbell\x07\ttab \xff";
    assert_eq!(clean(raw), "red\ndone\n\nbell\ttab \u{fffd}");
}

#[test]
fn an_excerpt_finds_the_error_in_the_middle() {
    let noise = |from: u32| {
        (from..from + 500)
            .map(|n| format!("handles error {n} ... ok\n"))
            .collect::<String>()
    };
    let output = format!(
        "> shelf@1.0.0 test\n{}FAILED: fees\n  wanted 30\n  had 60\n{}npm error code 1\nmake: *** [Makefile:2: test] Error 1\n",
        noise(0),
        noise(500)
    );
    let lines = excerpt(&output);
    assert_eq!(lines[..3], ["FAILED: fees", "  wanted 30", "  had 60"]);
    assert_eq!(lines.last().unwrap(), "handles error 999 ... ok");
}

#[test]
fn an_excerpt_without_errors_is_the_bounded_tail() {
    let output: String = (0..100)
        .map(|n| format!("{n} {}\n", "x".repeat(1000)))
        .collect();
    let lines = excerpt(&output);
    assert_eq!(lines.len(), 25);
    assert!(lines[24].starts_with("99 x") && lines[24].len() <= 200);
}

fn junit(xml: &str) -> Result<Reading, String> {
    read_junit(xml.as_bytes(), Path::new(PROJECT))
}

#[test]
fn a_report_that_is_not_junit_is_an_error() {
    let deep = "<testsuite>".repeat(100_000);
    for (xml, why) in [
        ("", "not valid XML"),
        ("<testsuite><testcase", "not valid XML"),
        ("<html/>", "not a JUnit report"),
        (&deep, "nests too deeply"),
    ] {
        assert!(junit(xml).unwrap_err().contains(why));
    }
}

#[test]
fn a_report_is_held_to_its_own_counts() {
    let case = "<testcase name='a'><failure message='\x1b[31m1 is not 2\x1b[0m'/></testcase>";
    let whole = junit(&format!(
        "\u{feff}<testsuite failures='1'>{case}</testsuite>"
    ))
    .unwrap();
    assert_eq!(
        (whole.fully_explained(), whole.failures[0].detail.as_str()),
        (Ok(()), "1 is not 2")
    );

    let short = junit(&format!(
        "<testsuite failures='1' errors='1'>{case}</testsuite>"
    ))
    .unwrap();
    assert!(short.fully_explained().is_err());
    let crashed = junit(&format!(
        "<testsuite>{case}<error message='died'/></testsuite>"
    ))
    .unwrap();
    assert_eq!(crashed.failures[1].kind, FailureKind::Fatal);
    assert!(junit("<testsuites/>").unwrap().ran_no_test());
}

/// Pieces of real output, spliced at any byte with random bytes between them.
fn mangled_output() -> impl Strategy<Value = Vec<u8>> {
    let mut paths = recordings();
    paths.extend(sorted_entries(&fixtures().join("junit")));
    let samples = paths
        .iter()
        .map(|path| fs::read(path).unwrap())
        .collect::<Vec<_>>();
    let piece = (
        prop::sample::select(samples),
        any::<[prop::sample::Index; 2]>(),
        prop::collection::vec(any::<u8>(), 0..8),
    )
        .prop_map(|(sample, cuts, junk)| {
            let [keep, resume] = cuts.map(|cut| cut.index(sample.len()));
            [&sample[..keep], &junk, &sample[resume..]].concat()
        });
    prop::collection::vec(piece, 1..4).prop_map(|pieces| pieces.concat())
}

proptest! {
    #![proptest_config(ProptestConfig { rng_seed: RngSeed::Fixed(4), failure_persistence: None, ..ProptestConfig::default() })]

    #[test]
    fn any_output_reads_as_bounded_single_lines(raw in mangled_output()) {
        let output = clean(&raw);
        prop_assert!(!output.contains(|c: char| c.is_control() && c != '\n' && c != '\t'));
        prop_assert!(excerpt(&output).len() <= 25);
        let report = read_junit(&raw, Path::new(PROJECT)).unwrap_or_default();
        for failure in read(&output, Path::new(PROJECT)).failures.iter().chain(&report.failures) {
            prop_assert!(failure.detail.len() <= 300);
            prop_assert!([&failure.id, &failure.name, &failure.detail].iter().all(|text| !text.contains('\n')));
        }
    }
}
