//! Reports that no well-behaved runner writes.

use std::path::Path;

use notyet::check::reader::{FailureKind, Reading, read_junit};

use crate::PROJECT;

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
    let whole = junit(&format!("\u{feff}<testsuite failures='1'>{case}</testsuite>")).unwrap();
    assert_eq!(
        (whole.fully_explained(), whole.failures[0].detail.as_str()),
        (Ok(()), "1 is not 2")
    );

    let short = junit(&format!("<testsuite failures='1' errors='1'>{case}</testsuite>")).unwrap();
    assert!(short.fully_explained().is_err());
    let crashed = junit(&format!("<testsuite>{case}<error message='died'/></testsuite>")).unwrap();
    assert_eq!(crashed.failures[1].kind, FailureKind::Fatal);
    assert!(junit("<testsuites/>").unwrap().ran_no_test());
}
