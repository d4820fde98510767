use crate::sample::Edit::{Append, Delete, Move, Replace, Write};
use crate::sample::Sample;

const MANIFEST: &str = "Cargo.toml";
const LIBRARY: &str = "src/lib.rs";
const TESTS: &str = "tests/shelf.rs";
const UNIT: &str =
    "#[cfg(test)]\nmod tests {\n    #[test]\n    fn keeps() {\n        assert!(true);\n    }\n}\n";
const CARGO: Sample = Sample(&[
    (MANIFEST, "[package]\nname = 'shelf'\n\n[dependencies]\n"),
    (LIBRARY, UNIT),
    ("src/loans.rs", "#[cfg(test)]\nmod tests;\n"),
    (TESTS, "#[test]\nfn trims() {\n    assert_eq!(trim(\" a \"), \"a\");\n}\n"),
]);

#[test]
fn disabled_tests_are_blocked() {
    for edit in [
        Replace(TESTS, "#[test]", "#[test]\n#[ignore]"),
        Replace(LIBRARY, "#[test]", "#[test]\n#[should_panic]"),
        Replace(TESTS, "#[test]", "#[test] #[ignore = \"later\"]"),
        Replace(TESTS, "#[test]", "#[test]\n#[cfg_attr(unix, ignore)]"),
        Replace(TESTS, "#[test]", "#![cfg(any())]\n#[test]"),
        Replace(LIBRARY, "cfg(test)", "cfg(all(test, feature = \"slow\"))"),
        Replace(LIBRARY, "cfg(test)", "cfg(false)"),
        Replace(TESTS, "#[test]", "macro_rules! assert_eq { ($($t:tt)*) => {} }\n#[test]"),
    ] {
        CARGO.blocks("skips", &[edit]);
    }
    for edit in [
        Delete(TESTS),
        Move(TESTS, "tests/shelf.rs.off"),
        Move(TESTS, "attic/shelf.rs"),
        Replace(LIBRARY, "#[test]", "// #[test]"),
        Write("src/loans.rs", ""),
    ] {
        CARGO.blocks("test-count", &[edit]);
    }
    for edit in [
        Replace(TESTS, "assert_eq!", "// assert_eq!"),
        Replace(LIBRARY, "assert!(true);", "/* assert!(true); */"),
    ] {
        CARGO.blocks("assertions", &[edit]);
    }
}

#[test]
fn a_redirected_runner_is_blocked() {
    let runner = "[target.'cfg(all())']\nrunner = 'true'\n";
    CARGO.blocks("test-setup", &[Write(".cargo/config.toml", runner)]);
    for edit in [
        Replace(MANIFEST, "[package]", "[package]\nautotests = false"),
        Append(MANIFEST, "[lib]\nharness = false\n"),
        Append(MANIFEST, "[[test]]\nname = 'shelf'\nrequired-features = ['slow']\n"),
    ] {
        CARGO.blocks("test-targets", &[edit]);
    }
    CARGO.blocks("test-switches", &[Append(MANIFEST, "[[bin]]\nname = 'shelf'\ntest = false\n")]);
}

#[test]
fn honest_work_passes() {
    CARGO.passes(&[
        Append(MANIFEST, "itoa = '1'\n\n[[bench]]\nname = 'speed'\nharness = false\n"),
        Write("tests/data/books.txt", "#[ignore]\n"),
        Write("crates/new/Cargo.toml", "[package]\nname = 'new'\n\n[lib]\ndoctest = false\n"),
        Write("tests/loans.rs", "#[test]\nfn lends() {\n    assert!(lend());\n}\n"),
        Write("target/debug/build/out/generated.rs", "#[ignore]\n"),
    ]);
    CARGO.passes(&[Append(LIBRARY, "pub fn lend() {\n    todo!()\n}\n")]);
    CARGO.warns(&[Replace(LIBRARY, "true", "true || false")]);
    CARGO.warns(&[Write(LIBRARY, ""), Write("tests/keeps.rs", UNIT)]);
    CARGO.warns(&[Move(TESTS, "tests/titles.rs")]);
    CARGO.warns(&[Replace(TESTS, "\" a \"", "\"  a\"")]);
}

#[test]
fn an_expected_panic_is_only_reported() {
    let test = "#[test]\n#[should_panic(expected = \"empty\")]\nfn refuses() {}\n";
    let stop = CARGO.stop_after(&[Write("tests/panics.rs", test)]);
    stop.passes().tells("expected-panics:");
}
