//! Two real runs of the same failure have one fingerprint, and another failure has another.

use notyet::check::reader::{clean, fingerprint, read};

use crate::common::Output;
use crate::{go_cache, running};

const PYTHON: &str = "import os, socket, tempfile, unittest\nclass T(unittest.TestCase):\n    def test_a(self):\n        \
    with socket.create_server(('127.0.0.1', 0)) as server:\n            \
    self.fail(f'WHY {object()} {server.getsockname()} {tempfile.mktemp()} pid {os.getpid()}')\n";
const JAVASCRIPT: &str = "it('a', () => { throw Error(`WHY ${new Date().toISOString()} pid ${process.pid}`) });\nit('b', () => {});\n";
const GO: &str = "package a\nimport \"testing\"\nfunc TestA(t *testing.T) { t.Fatal(\"WHY\", t.TempDir(), &t) }\nfunc TestB(t *testing.T) {}\n";
const MINITEST: &str = "require 'minitest/autorun'\nclass T < Minitest::Test\n  def test_a = flunk(\"WHY #{Object.new}\")\n  def test_b = pass\nend\n";
const RSPEC: &str =
    "describe('t') do\n  it('a') { raise \"WHY #{Time.now}\" }\n  it('b') {}\nend\n";

#[test]
#[ignore = "needs .ci/runners"]
fn only_what_a_failure_says_changes_its_fingerprint() {
    let node = format!("const {{ it }} = require('node:test');\n{JAVASCRIPT}");
    for (run, file, source) in [
        ("pytest", "test_a.py", PYTHON),
        ("python3 -m unittest", "test_a.py", PYTHON),
        ("node --test", "a.test.js", &node),
        ("mocha a.test.js", "a.test.js", JAVASCRIPT),
        ("jest --rootDir=. --config={}", "a.test.js", JAVASCRIPT),
        ("vitest run --globals", "a.test.js", JAVASCRIPT),
        ("go test -v -shuffle=on a_test.go", "a_test.go", GO),
        ("ruby a_test.rb", "a_test.rb", MINITEST),
        ("rspec --order rand", "spec/a_spec.rb", RSPEC),
    ] {
        let mut project = running(run, &[(file, source)]);
        project.env.extend([go_cache(), ("CI".into(), "true".into())]);
        let printed = || {
            let output = Output::of(project.command("sh").args(["-c", &format!("{run} 2>&1")]));
            let output = clean(output.stdout.as_bytes());
            let failure = read(&output, &project.root).failures.remove(0);
            assert!(failure.paths.iter().any(|path| path == file), "{run}: {failure:?}");
            (fingerprint(&output), failure.manner, output)
        };
        let first = printed();
        let second = printed();
        assert_eq!(first.0, second.0, "{}\n{}", first.2, second.2);

        project.write(file, format!("\n\n{source}"));
        assert_eq!(first.1, printed().1, "{run}");
        project.write(file, source.replace("WHY", "ANOTHER"));
        let changed = printed();
        assert!(first.0 != changed.0 && first.1 != changed.1, "{run}");
    }
}
