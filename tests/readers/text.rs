//! Cleaning, shortening and excerpts.

use std::path::Path;

use notyet::check::reader::{clean, excerpt, read};

use crate::{Fixture, PROJECT};

#[test]
fn long_values_are_cut_to_where_they_differ() {
    let (same, more) = ("é".repeat(400), "z".repeat(400));
    let output = Fixture::named("jest/buried")
        .output
        .replace(r#"Expected: "Emma""#, &format!("Expected: {same} one  {more}"))
        .replace(r#"Received: " Emma ""#, &format!("Received: {same} one {more}"));
    let detail = &read(&output, Path::new(PROJECT)).failures[0].detail;
    assert!(detail.len() <= 300);
    assert!(detail.contains("é one  z") && detail.contains("é one z"), "{detail}");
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
        (from..from + 500).map(|n| format!("handles error {n} ... ok\n")).collect::<String>()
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
    let output: String = (0..100).map(|n| format!("{n} {}\n", "x".repeat(1000))).collect();
    let lines = excerpt(&output);
    assert_eq!(lines.len(), 25);
    assert!(lines[24].starts_with("99 x") && lines[24].len() <= 200);
}

#[test]
fn a_line_that_repeats_appears_once_with_its_count() {
    let output: String = (0..200)
        .map(|n| {
            format!("12:00:{:02} Error: connect ECONNREFUSED 127.0.0.1:5432\nretrying\n", n % 60)
        })
        .collect();
    assert_eq!(
        excerpt(&format!("{output}gave up\n")),
        [
            "12:00:00 Error: connect ECONNREFUSED 127.0.0.1:5432 (200 times)",
            "retrying (200 times)",
            "gave up"
        ]
    );
}

/// Debian packages only older releases, so these lines are written out here.
#[test]
fn newer_surefire_and_gradle_name_their_failures() {
    let surefire = "[INFO] Running shelf.FeesTest\n\
        [ERROR] Tests run: 2, Failures: 1, Errors: 0, Skipped: 0, Time elapsed: 0.1 s <<< FAILURE! -- in shelf.FeesTest\n\
        [ERROR] shelf.FeesTest.charges(int)[2] -- Time elapsed: 0.004 s <<< FAILURE!\n\
        org.opentest4j.AssertionFailedError: expected: <30> but was: <60>\n\
        \tat org.junit.jupiter.api.AssertionFailureBuilder.build(AssertionFailureBuilder.java:151)\n\
        \tat shelf.FeesTest.charges(FeesTest.java:9)\n\n\
        [ERROR] Tests run: 2, Failures: 1, Errors: 0, Skipped: 0\n";
    let gradle = "> Task :test FAILED\n\nFeesTest > charges() FAILED\n    \
        org.opentest4j.AssertionFailedError at FeesTest.java:9\n\n2 tests completed, 1 failed\n\nBUILD FAILED in 1s\n";
    for (output, id) in
        [(surefire, "shelf.FeesTest > charges(int)[2]"), (gradle, "FeesTest > charges()")]
    {
        let reading = read(output, Path::new(PROJECT));
        assert_eq!(reading.fully_explained(), Ok(()));
        assert_eq!(reading.failures[0].id, id);
        assert_eq!(reading.failures[0].place.as_ref().unwrap().line, Some(9));
    }
}

#[test]
fn a_bullet_in_another_runners_output_is_no_failure_of_jests() {
    let output = "  ● Yes / ○ No\n  next line\n";
    assert!(read(output, Path::new(PROJECT)).failures.is_empty());
}

#[test]
fn what_a_test_prints_is_no_unfinished_run_of_another_tool() {
    let tap = "TAP version 13\nok 1 - a\n  ---\n  duration_ms: 2.2\n  ...\n";
    let vitest = |inside: &str| {
        format!(" RUN  v4.1.2 /p\n{inside} Test Files  1 passed (1)\n      Tests  2 passed (2)\n")
    };
    assert!(!read(&vitest(tap), Path::new(PROJECT)).cut_short());
    assert!(read(&(vitest("") + tap), Path::new(PROJECT)).cut_short());
}

#[test]
fn the_totals_of_pytest_pretty_end_a_run() {
    let output = "=== test session starts ===\ntest_x.py .s\nResults (0.06s):\n        12 passed\n         1 skipped\n";
    let reading = read(output, Path::new(PROJECT));
    assert!(!reading.cut_short());
    assert_eq!(reading.tests.map(|totals| (totals.passed, totals.skipped)), Some((12, 1)));
}
