//! Each test command that `init` writes, run for real.

use crate::journey::RedProject;

const PYTHON: RedProject = RedProject {
    files: &[],
    commands: &[],
    source: "fees.py",
    old_failure: "test_late",
    repair: ["days * 3", "days * 2"],
    damage: ["return 10", "return 11"],
    new_failure: "test_lost",
};

const JAVASCRIPT: RedProject = RedProject {
    source: "fees.js",
    commands: &["npm test"],
    old_failure: "late fee",
    new_failure: "lost fee",
    ..PYTHON
};
const FEES_JS: (&str, &str) = (
    "fees.js",
    "export function late(days) {\n  return days * 3;\n}\nexport function lost() {\n  return 10;\n}\n",
);
const NODE_LITTER: (&str, &str) = (".gitignore", "node_modules\n");

fn javascript_cases(runner: &str) -> String {
    format!(
        "import {{ test }} from '{runner}';\nimport assert from 'node:assert';\n\
         import {{ late, lost }} from './fees.js';\n\
         test('late fee', () => assert.equal(late(2), 4));\n\
         test('lost fee', () => assert.equal(lost(), 10));\n"
    )
}

#[test]
#[ignore = "needs .ci/runners"]
fn node() {
    let manifest = ("package.json", r#"{"type": "module", "scripts": {"test": "node --test"}}"#);
    let cases = javascript_cases("node:test");
    RedProject { files: &[manifest, FEES_JS, NODE_LITTER, ("fees.test.js", &cases)], ..JAVASCRIPT }
        .goes_from_red_to_green();
}

#[test]
#[ignore = "needs .ci/runners"]
fn vitest_through_pnpm() {
    let manifest = ("package.json", r#"{"type": "module", "scripts": {"test": "vitest"}}"#);
    let cases = javascript_cases("vitest");
    RedProject {
        files: &[manifest, FEES_JS, NODE_LITTER, ("fees.test.js", &cases), ("pnpm-lock.yaml", "")],
        commands: &["pnpm test"],
        ..JAVASCRIPT
    }
    .goes_from_red_to_green();
}

#[test]
#[ignore = "needs .ci/runners"]
fn go() {
    let source = "package fees\n\nfunc Late(days int) int { return days * 3 }\n\n\
                  func Lost() int { return 10 }\n";
    let cases = "package fees\n\nimport \"testing\"\n\n\
        func TestLate(t *testing.T) {\n\tif Late(2) != 4 {\n\t\tt.Fatal(Late(2))\n\t}\n}\n\n\
        func TestLost(t *testing.T) {\n\tif Lost() != 10 {\n\t\tt.Fatal(Lost())\n\t}\n}\n";
    RedProject {
        files: &[
            ("go.mod", "module fees\n\ngo 1.21\n"),
            ("fees.go", source),
            ("fees_test.go", cases),
        ],
        commands: &["go test -v ./...", "go vet ./..."],
        source: "fees.go",
        old_failure: "TestLate",
        new_failure: "TestLost",
        ..PYTHON
    }
    .goes_from_red_to_green();
}

#[test]
#[ignore = "needs .ci/runners"]
fn cargo() {
    RedProject {
        files: &[
            ("Cargo.toml", "[package]\nname = 'fees'\nedition = '2021'\n[lib]\ndoctest = false\n"),
            (".gitignore", "target\nCargo.lock\n"),
            (
                "src/lib.rs",
                "pub fn late(days: u32) -> u32 { days * 3 }\npub fn lost() -> u32 { return 10 }\n",
            ),
            ("tests/a.rs", "#[test]\nfn test_late() {\n    assert_eq!(fees::late(2), 4);\n}\n"),
            ("tests/b.rs", "#[test]\nfn test_lost() {\n    assert_eq!(fees::lost(), 10);\n}\n"),
        ],
        commands: &["cargo test --no-fail-fast"],
        source: "src/lib.rs",
        ..PYTHON
    }
    .goes_from_red_to_green();
}

const FEES_RB: (&str, &str) =
    ("lib/fees.rb", "def late(days)\n  days * 3\nend\n\ndef lost\n  return 10\nend\n");
const MINITEST_CASES: (&str, &str) = (
    "test/test_fees.rb",
    "require 'minitest/autorun'\nrequire 'fees'\n\nclass FeesTest < Minitest::Test\n  \
     def test_late\n    assert_equal 4, late(2)\n  end\n\n  \
     def test_lost\n    assert_equal 10, lost\n  end\nend\n",
);

#[test]
#[ignore = "needs .ci/runners"]
fn minitest_through_rake() {
    let rakefile = ("Rakefile", "require 'rake/testtask'\nRake::TestTask.new\n");
    RedProject {
        files: &[FEES_RB, MINITEST_CASES, rakefile],
        commands: &["rake test"],
        source: FEES_RB.0,
        ..PYTHON
    }
    .goes_from_red_to_green();
}

#[test]
#[ignore = "needs .ci/runners"]
fn minitest_by_itself() {
    RedProject {
        files: &[FEES_RB, MINITEST_CASES],
        commands: &[
            r##"ruby -Ilib -Itest -e 'Dir["test/**/{test_*,*_test}.rb"].each { |file| require "./#{file}" }'"##,
        ],
        source: FEES_RB.0,
        ..PYTHON
    }
    .goes_from_red_to_green();
}

#[test]
#[ignore = "needs .ci/runners"]
fn rspec_through_bundler() {
    let cases = "require 'fees'\n\nRSpec.describe 'the' do\n  \
                 it 'late fee' do\n    expect(late(2)).to eq 4\n  end\n\n  \
                 it 'lost fee' do\n    expect(lost).to eq 10\n  end\nend\n";
    RedProject {
        files: &[
            FEES_RB,
            ("spec/fees_spec.rb", cases),
            (".rspec", "--fail-fast\n"),
            ("Gemfile", "gem 'rspec'\n"),
            (".gitignore", "Gemfile.lock\n"),
        ],
        commands: &["bundle exec rspec --no-fail-fast"],
        source: FEES_RB.0,
        ..JAVASCRIPT
    }
    .goes_from_red_to_green();
}
