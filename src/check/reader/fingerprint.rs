//! Output without what differs between two runs that went the same way.

use std::borrow::Cow;
use std::sync::LazyLock;

use regex::{Captures, Regex};

use crate::text::{digest, squeeze};

/// Times, sizes, ids, ports, addresses and seeds. Numbers that none of these describe are kept,
/// since they may be a test's values. No match crosses a line.
static VARYING: LazyLock<Regex> = LazyLock::new(|| {
    Regex::new(
        r#"(?xi-u)
          \d{4}[-/]\d\d[-/]\d\d[T_\ ]\d\d[:_-]\d\d([:_-]\d\d)?([.,_]\d+)?(Z|[+-]\d\d:?\d\d)?
        | \b((mon|tue|wed|thu|fri|sat|sun),?\ )?(\d\d?\ )?(jan|feb|mar|apr|may|jun|jul|aug|sep|oct|nov|dec)\ +(\d\d?,?\ )?(\d{4}\ )?\d\d?:\d\d:\d\d
        | \b\d\d?:\d\d:\d\d([.,]\d+)?(\ [ap]m)? | \b\d\d:\d\d\.\d+
        | \b(\d+(h|m|\ min|\ minutes?)\ ?)*\d+(\.\d+)?(e-\d+)?\ ?(ns|us|(?u:µ)s|ms|s|secs?|seconds?|milliseconds?)\b
        | \b\d+(\.\d+)?\ (runs|assertions|tests|it)/s | \b\d+(\.\d+)?\ ?[kmg]i?b\b
        | \bduration\ +[\d.]+m?s\ \(([a-z]+\ \d+%,?\ ?)+\)
        | \b(duration(_ms)?|elapsed|time|timestamp)["']?[:=\ ]+["']?\d[\d:.]*(\ ?m?s\b)?
        | \(cached\) | \b1[6-9]\d{8}(\d{3}){0,3}(\.\d+)?\b
        | \b0x[0-9a-f]{6,} | @[0-9a-f]{6,8}\b | \b[0-9a-f]{8}(-[0-9a-f]{4}){3}-[0-9a-f]{12}\b
        | \b(p?pid|tid|process|worker|goroutine|thread|port|(hash|random)?_?seed|shuffle)(\ id)?["']?[-:=\ \#(]+["']?-?\d+
        | \(node:\d+\) | ==\d+== | '\ \(\d+\)\ (panicked|has) | [a-z]\[\d{3,7}\]: | \b\d+\ (segmentation|aborted|killed)
        | (localhost|\b\d{1,3}(\.\d{1,3}){3}|::1?\]?)(:|["'],\ )\d{2,5}\b
        "#,
    )
    .expect("a fixed pattern")
});

/// Hashes such as turbo's. A long decimal number is a value.
static HASH: LazyLock<Regex> =
    LazyLock::new(|| Regex::new(r"(?-u)\b[0-9a-f]{16}\b").expect("a fixed pattern"));

static TEMPORARY: LazyLock<Regex> = LazyLock::new(|| {
    let configured = std::env::temp_dir();
    let configured = regex::escape(configured.to_string_lossy().trim_end_matches(['/', '\\']));
    let folders = format!(r"(/private)?(/var)?/tmp|(/private)?/var/folders|\\Temp|{configured}");
    Regex::new(&format!(r#"({folders})(?<rest>[/\\][^ \t\n"'`:,;()\[\]<>]+)"#))
        .expect("an escaped path is a pattern")
});

/// Where a test stands among those that ran beside it.
static POSITION: LazyLock<Regex> = LazyLock::new(|| {
    Regex::new(
        r"(?xm-u) \[\ *\d+%\] | \[gw\d+\] | [(\[]\ *\d+/\d+[)\]] | ^\ *\d+/\d+\ Test | ^\ *\d+\)\ 
        | ^\ *(?<verdict>(not\ )?ok)\ \d+ | cache\ (miss,\ executing|hit,\ replaying\ logs)",
    )
    .expect("a fixed pattern")
});

/// Lines that depend on what had been built or fetched before.
static PROGRESS: LazyLock<Regex> = LazyLock::new(|| {
    Regex::new(
        r"(?x-u) ^\ *(Compiling|Checking|Download(ing|ed)|Building|Built|Fresh|Blocking|Updating|Locking|Installed|Uninstalled|Resolved|Cached?:)\ 
        | ^go:\ downloading\  | ^npm\ notice | ^\[INFO\]\ (Changes\ detected|Nothing\ to\ compile|Compiling|Recompiling|Download)
        | ^(>\ Task\ )?:[!-~]+(\ UP-TO-DATE|\ FROM-CACHE|\ NO-SOURCE)?$ | \ actionable\ tasks?:\  | ^Starting\ a\ Gradle\ Daemon",
    )
    .expect("a fixed pattern")
});

/// A place's line and column, and the gutter of quoted source.
static LINE_NUMBER: LazyLock<Regex> = LazyLock::new(|| {
    Regex::new(r"(?m-u)(?<file>\.[A-Za-z]{1,6})(:\d+(:\d+)?|\(\d+,\d+\))|\b(line|column) \d+|^[ >]*\d+ +\|")
        .expect("a fixed pattern")
});

/// Equal for outputs that differ only in times, temporary paths, process ids, ports, addresses,
/// seeds, build progress and the order of their lines.
pub fn fingerprint(output: &str) -> String {
    let steady = steady(output);
    let unplaced = POSITION.replace_all(&steady, "$verdict");
    // Some runners print a time only if it is long, or known from an earlier run.
    let unplaced = unplaced.replace(" (…)", "").replace(" […]", "").replace(", estimated …", "");
    let mut marks = Vec::new();
    let mut lines = Vec::new();
    for line in unplaced.lines().filter(|line| !PROGRESS.is_match(line)) {
        // Parallel tests print their marks in any order, and rulers stretch to fit a time.
        let line = squeeze(line.trim_matches(['=', '-', '_', ' ']));
        if line.chars().all(|mark| ".FEsSxXuRWI*".contains(mark)) {
            marks.extend(line.bytes());
        } else {
            lines.push(line.into_bytes());
        }
    }
    marks.sort_unstable();
    lines.sort_unstable();
    lines.push(marks);
    digest(lines)
}

/// A digest of how something fails. Moved lines do not change it.
pub fn manner(message: &str) -> String {
    let steady = steady(message);
    let unplaced = LINE_NUMBER.replace_all(&steady, "$file");
    digest(unplaced.lines().map(str::trim).filter(|line| !line.is_empty()))
}

/// The same lines, with a mark in place of each part that varies.
pub fn steady(text: &str) -> String {
    let text = TEMPORARY.replace_all(text, |path: &Captures| temporary_name(&path["rest"]));
    let text = VARYING.replace_all(&text, "…");
    let hashes = HASH.replace_all(&text, |hash: &Captures| {
        let is_decimal = hash[0].bytes().all(|digit| digit.is_ascii_digit());
        if is_decimal { hash[0].to_owned() } else { "…".to_owned() }
    });
    Cow::into_owned(hashes)
}

/// Keeps a file's name unless it looks random, since a whole project may lie in such a folder.
fn temporary_name(below: &str) -> String {
    let (folder, name) = below.rsplit_once(['/', '\\']).unwrap_or_default();
    let is_random = folder.is_empty()
        || !name.contains('.')
        || name.trim_start_matches('.').starts_with("tmp")
        || name.bytes().filter(u8::is_ascii_digit).count() > 2;
    if is_random { "…".to_owned() } else { format!("…/{name}") }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn what_varies_between_runs_is_ignored() {
        for (one, other) in [
            ("==== 1 failed in 0.08s ====", "=== 1 failed in 1m 10.52s ==="),
            ("ok  \tx/y\t0.012s", "ok  \tx/y\t(cached)"),
            ("✓ a (5 ms)\nTime: 1.5 s", "✓ a\nTime: 0.3 s, estimated 2 s"),
            ("# duration_ms 72.98", "# duration_ms 136"),
            ("Time: 00:00.047, Memory: 6.00 MB", "Time: 00:01.100, Memory: 8.00 MB"),
            ("2027-01-02T18:24:49.120Z down", "2027-01-03T08:00:01.003Z down"),
            ("Sat Jan  2 18:22:40 down", "Mon Jan 11 08:00:01 down"),
            (
                "at '/tmp/pytest-of-a/pytest-1/t0/db.json'",
                "at '/tmp/pytest-of-a/pytest-22/t0/db.json'",
            ),
            ("no /tmp/tmpab_cd.txt", "no /tmp/tmpzzz.txt"),
            ("(node:12) pid=12 [PID 12]", "(node:3456) pid=3456 [PID 3456]"),
            ("thread 'a' (12) panicked", "thread 'a' (345) panicked"),
            ("ECONNREFUSED 127.0.0.1:40123 ::1:40123", "ECONNREFUSED 127.0.0.1:5123 ::1:5123"),
            ("('127.0.0.1', 40123) port=1", "('127.0.0.1', 5123) port=22"),
            (
                "<Shelf at 0x7f3a2c001d90> Shelf@1b6d3586",
                "<Shelf at 0x7f0000000010> Shelf@4554617c",
            ),
            ("Run options: --seed 1", "Run options: --seed 4242"),
            ("..F. [ 50%]\n.E [100%]\n1) a\n2) b", "E... [ 60%]\nF. [100%]\n1) b\n2) a"),
            ("   Compiling shelf v0.1.0\nerror", "error"),
        ] {
            assert_eq!(fingerprint(one), fingerprint(other), "{one}");
        }
    }

    #[test]
    fn what_a_failure_says_is_kept() {
        for (one, other) in [
            ("expected 30, got 60", "expected 30, got 61"),
            ("expected 2024-01-01", "expected 2024-01-02"),
            ("got 1234567890123456", "got 1234567890123457"),
            ("/tmp/p/src/a.js:3 SyntaxError", "/tmp/p/src/b.js:3 SyntaxError"),
            ("..F.", ".FF."),
            ("not ok 1 - a", "ok 1 - a"),
            ("failed", "failed\nfailed"),
        ] {
            assert_ne!(fingerprint(one), fingerprint(other), "{one}");
            assert_ne!(manner(one), manner(other), "{one}");
        }
    }

    #[test]
    fn a_manner_survives_moved_lines() {
        assert_eq!(
            manner("a.py:3: in f, line 3\n> 9 | f()\nno 0x7f3a2c001d90"),
            manner("a.py:14: in f, line 14\n> 10 | f()\nno 0x7f0000000010")
        );
    }
}
