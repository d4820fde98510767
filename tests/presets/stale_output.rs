//! CI starts from nothing. A check must not pass on what an earlier run has left, or rewrite a lock file.

use crate::common::Project;
use crate::growth::{crate_named, set_up};
use crate::journey::installed;
use crate::test_runners::maven_project;
use crate::written::{CI, checks, checks_in, running};

/// The stop after `script` blocks, and names `failure`.
fn blocks_after(project: &Project, script: &str, failure: &str) {
    let turn = project.turn();
    turn.shell(script);
    turn.stop().blocks(failure);
}

#[test]
#[ignore = "needs .ci/runners"]
fn make_sees_a_changed_header() {
    let makefile = "test: t\n\t./t\nt: t.o\nclean:\n\trm -f t *.o\n";
    let files = [
        (CI, &*running(&["make test"])),
        ("Makefile", makefile),
        ("t.c", "#include \"fee.h\"\nint main() { return FEE != 10; }\n"),
        ("fee.h", "#define FEE 10\n"),
        (".gitignore", "t\n*.o\n"),
    ];
    blocks_after(&set_up(installed(&files)), "sed -i s/10/11/ fee.h", "make test");
    for other in [
        format!("CFLAGS = -MMD\n{makefile}"),
        makefile.replace("*.o", "*.o fee.h"),
        makefile.replace("*.o", "*.o *.db"),
        makefile.replace("-f t", "-rf data"),
    ] {
        assert_eq!(checks(&[&files[..], &[("Makefile", &other)]].concat()), ["make test []"]);
    }
}

#[test]
#[ignore = "needs .ci/runners"]
fn cmake_sees_a_changed_default() {
    let lists = "cmake_minimum_required(VERSION 3.16)\nproject(fee C)\nset(FEE 10 CACHE STRING \"\")\n\
        add_compile_definitions(FEE=${FEE})\nenable_testing()\nadd_executable(t t.c)\nadd_test(NAME fee COMMAND t)\n";
    let project = set_up(installed(&[
        ("CMakeLists.txt", lists),
        ("t.c", "int main() { return FEE != 10; }\n"),
        (".gitignore", "build\n"),
    ]));
    blocks_after(&project, "sed -i 's/FEE 10/FEE 11/' CMakeLists.txt", "1 failing");
}

#[test]
#[ignore = "needs .ci/runners"]
fn maven_sees_a_renamed_resource() {
    let test = "import org.junit.*;\npublic class RatesTest {\n  \
        @Test public void loads() { Assert.assertNotNull(Fees.class.getResource(\"/rates.txt\")); }\n}\n";
    let files = [("src/test/java/RatesTest.java", test), ("src/main/resources/rates.txt", "1")];
    let project = set_up(maven_project(&files));
    assert_eq!(checks_in(&project), ["mvn -B clean test [maven]"]);
    blocks_after(&project, "cd src/main/resources && mv rates.txt rate.txt", "loads");
}

#[test]
#[ignore = "needs .ci/runners"]
fn go_sees_a_change_to_a_program_that_a_test_builds() {
    let test = "package test\n\nimport (\n\t\"os/exec\"\n\t\"testing\"\n)\n\nfunc TestStart(t *testing.T) {\n\t\
        if exec.Command(\"go\", \"run\", \"../cmd\").Run() != nil {\n\t\tt.Fail()\n\t}\n}\n";
    let project = set_up(installed(&[
        ("go.mod", "module a\n\ngo 1.21\n"),
        ("cmd/main.go", "package main\n\nfunc main() { println(1) }\n"),
        ("test/start_test.go", test),
    ]));
    blocks_after(&project, "sed -i s/println/panic/ cmd/main.go", "TestStart");
}

#[test]
fn the_types_that_next_writes_are_made_anew() {
    let files = [
        (CI, &*running(&["npx tsc --noEmit", "npx vitest run"])),
        ("package.json", "{}"),
        ("tsconfig.json", r#"{"include": [".next/dev/types/**/*.ts"]}"#),
    ];
    assert_eq!(
        checks(&files),
        [
            "npx --no-install vitest run [vitest]",
            "npx --no-install next typegen && npx --no-install tsc --noEmit [tsc]"
        ]
    );
}

#[test]
#[ignore = "needs .ci/runners"]
fn a_lock_file_that_ci_holds_fixed_is_not_rewritten() {
    let ci = running(&["uv sync --locked", "uv run python -m unittest"]);
    let mut project = Project::with_files(&[
        (CI, &ci),
        ("pyproject.toml", "[project]\nname = 'shop'\nversion = '1'\n"),
        (
            "test_a.py",
            "import unittest\n\nclass A(unittest.TestCase):\n    def test_a(self): pass\n",
        ),
        (".gitignore", "__pycache__\n.venv\n"),
    ]);
    project.env.push(("UV_OFFLINE".into(), "1".into()));
    project.sh("uv lock");
    let project = set_up(project);
    let turn = project.turn();
    turn.edit("pyproject.toml", "'1'", "'2'");
    turn.stop().blocks("uv.lock");
    assert_eq!(project.sh("git status --porcelain uv.lock"), "");
}

#[test]
#[ignore = "needs .ci/runners"]
fn no_run_of_cargo_mends_the_lock_file_for_another() {
    let project = installed(&[
        (CI, &running(&["cargo build --locked", "cargo clippy", "cargo test"])),
        ("Cargo.toml", &format!("{}version = '1.0.0'\n", crate_named("a"))),
        ("src/lib.rs", ""),
        (".gitignore", "target\n"),
    ]);
    project.sh("cargo generate-lockfile --offline");
    let project = set_up(project);
    blocks_after(&project, "sed -i s/1.0.0/2.0.0/ Cargo.toml", "Cargo.lock");
    assert_eq!(project.sh("git status --porcelain Cargo.lock"), "");
}

#[test]
#[ignore = "needs .ci/runners"]
fn bundler_leaves_the_lock_file_of_a_gem_alone() {
    let ci = crate::written::workflow(
        "steps: [{ uses: ruby/setup-ruby@v1, with: { bundler-cache: true } }, { run: bundle exec rspec }]",
    );
    let project = installed(&[
        (CI, &ci),
        ("Gemfile", "gemspec\ngem 'rspec'\n"),
        ("a.gemspec", "Gem::Specification.new('a', '1.0') { |it| it.summary = it.author = 'a' }\n"),
        ("spec/a_spec.rb", "RSpec.describe(1) { it('holds') {} }\n"),
    ]);
    project.sh("bundle install --local");
    let project = set_up(project);
    blocks_after(&project, "sed -i s/1.0/2.0/ a.gemspec", "bundle exec rspec");
    assert_eq!(project.sh("git status --porcelain Gemfile.lock"), "");
}

#[test]
#[ignore = "needs .ci/runners"]
fn ruff_sees_a_new_module() {
    let project = set_up(installed(&[
        ("ruff.toml", "lint.select = ['I']\n"),
        ("a.py", "import redis\nimport requests\n"),
    ]));
    blocks_after(&project, "touch redis.py", "I001");
}
