//! A check that reads a build makes that build first, so that it cannot pass on stale output.

use crate::common::Project;
use crate::journey::installed;
use crate::written::{CI, Files, PYTEST, checks, checks_in, running};

const BUILT: (&str, &str) = (
    "packages/a/package.json",
    r#"{"name": "a", "main": "lib/index.js", "scripts": {"build": "tsc", "test": "mocha"}}"#,
);
const USER: (&str, &str) = (
    "packages/b/package.json",
    r#"{"name": "b", "dependencies": {"a": "1.0.0"}, "scripts": {"test": "mocha"}}"#,
);
const WORKSPACE: (&str, &str) = ("pnpm-workspace.yaml", "packages: ['packages/*']\n");

#[test]
fn a_workspace_is_built_before_its_tests_wherever_ci_builds_it() {
    let in_two_jobs = "on: push\njobs:\n  make: {steps: [{run: pnpm -r build}]}\n  \
                       test: {needs: make, steps: [{run: pnpm -r test}]}\n";
    for ci in [&running(&["pnpm -r build", "pnpm -r test"]), in_two_jobs] {
        let written = checks(&[(CI, ci), WORKSPACE, BUILT, USER]);
        assert_eq!(written[0], "pnpm -r build && pnpm -r --no-bail test [mocha]");
    }
    let ci = running(&["pnpm -r build", "cd packages/b && pnpm test"]);
    let written = checks(&[(CI, &ci), WORKSPACE, BUILT, USER]);
    let expected = "packages/b: (cd ../.. && pnpm -r build) && pnpm test [mocha]";
    assert!(written.iter().any(|it| it == expected), "{written:?}");
}

#[test]
fn only_a_check_that_reads_the_output_builds() {
    let manifest = r##"{"name": "a", "exports": "./dist/a.js", "imports": {"#a": "./dist/a.js"}, "scripts":
        {"build": "tsup", "build:docs": "typedoc", "test": "vitest run", "e2e": "playwright test"}}"##;
    let ci = running(&["npm run build", "npm run build:docs", "npm test", "npm run e2e"]);
    for (import, tests) in [
        ("../src/a", "npm test [vitest]"),
        ("../dist/a.js", "npm run build && npm test [vitest]"),
        ("a", "npm run build && npm test [vitest]"),
        ("#a", "npm run build && npm test [vitest]"),
    ] {
        let test = format!("import a from '{import}'");
        let files =
            [(CI, &*ci), ("package.json", manifest), ("src/a.js", ""), ("test/a.js", &test)];
        assert_eq!(checks(&files), [tests, "npm run build && npm run e2e [] later"]);
    }
}

#[test]
fn turbo_is_trusted_to_build_only_where_the_task_depends_on_that() {
    let root = ("package.json", r#"{"scripts": {"build": "turbo build", "test": "turbo test"}}"#);
    let ci = running(&["pnpm build", "pnpm test"]);
    for (rule, expected) in [
        (r#"{"dependsOn": ["^build"]}"#, "pnpm exec turbo test --continue [mocha]"),
        ("{}", "pnpm build && pnpm test [mocha]"),
    ] {
        let turbo = format!(r#"{{"tasks": {{"test": {rule}}}}}"#);
        let written = checks(&[(CI, &ci), root, ("turbo.json", &turbo), WORKSPACE, BUILT, USER]);
        assert_eq!(written[0], expected);
    }
}

#[test]
fn a_build_that_checks_the_types_of_each_package_is_one_check() {
    let ci = running(&["pnpm -r build"]);
    let written = checks(&[(CI, &ci), WORKSPACE, BUILT, USER]);
    assert_eq!(written[1..], ["pnpm -r --no-bail build [tsc]"]);
}

#[test]
fn uv_is_told_to_compile_an_extension_again() {
    let project = "[project]\nname = 'a'\n[build-system]\nbuild-backend = 'maturin'\n\
                   [dependency-groups]\ndev = ['pytest']\n";
    let files = [("pyproject.toml", project), ("uv.lock", ""), ("Cargo.toml", "[package]"), PYTEST];
    assert_eq!(checks(&files), ["uv run --reinstall-package a pytest [pytest]"]);
}

const SUM: (&str, &str) = ("sum.c", "int sum(int a, int b) { return a + b; }\n");
const SUM_TEST: (&str, &str) =
    ("test.c", "int sum(int, int);\nint main(void) { return sum(2, 2) != 4; }\n");

fn catches_a_bug_in_the_c_code(files: Files, command: &str) -> Project {
    let project = installed(&[files, &[SUM]].concat());
    project.notyet(&["init"]).exits(0).never_prints("Warning");
    assert_eq!(checks_in(&project), [command]);
    project.commit();
    project.notyet(&["check"]).exits(0);
    assert_eq!(project.sh("git status --porcelain --untracked-files=no"), "");

    // setuptools compares whole seconds.
    project.edit("sum.c", "a + b", "a - b");
    project.sh("find . -name '*.o' -o -name '*.so' | xargs touch -d '1 minute ago'");
    project.notyet(&["check"]).exits(1);
    project
}

#[test]
#[ignore = "needs .ci/runners"]
fn a_python_extension_is_compiled_before_its_tests() {
    let setup = "from setuptools import Extension, setup\n\
                 setup(name='a', py_modules=[], ext_modules=[Extension('sum', ['sum.c'])])\n";
    let test = "import ctypes, glob\n\ndef test_sum():\n    \
                assert ctypes.CDLL(glob.glob('./sum*.so')[0]).sum(2, 2) == 4\n";
    catches_a_bug_in_the_c_code(
        &[("setup.py", setup), ("tests/test_sum.py", test), (".gitignore", "build\n*.so\n")],
        "python3 setup.py -q build_ext --inplace && python3 -m pytest [pytest]",
    );
}

#[test]
#[ignore = "needs .ci/runners"]
fn a_test_program_that_ci_starts_without_ctest_is_built_and_started() {
    let ci = running(&[
        "cd test && cmake -S . -B build && cmake --build build",
        "cd test/build && ./tests",
    ]);
    let build = "cmake_minimum_required(VERSION 3.10)\nproject(a C)\nadd_executable(tests ../sum.c ../test.c)\n";
    catches_a_bug_in_the_c_code(
        &[(CI, &ci), ("test/CMakeLists.txt", build), (".gitignore", "build\n"), SUM_TEST],
        "test: cmake -S . -B build/notyet && cmake --build build/notyet --parallel 4 && cd build/notyet && ./tests []",
    );
}

#[test]
#[ignore = "needs .ci/runners"]
fn meson_is_set_up_as_in_ci() {
    let ci = running(&["meson setup out -Dwerror=true", "meson test -C out"]);
    let build = "project('a', 'c')\ntest('sum', executable('sum', 'sum.c', 'test.c'))\n";
    catches_a_bug_in_the_c_code(
        &[(CI, &ci), ("meson.build", build), SUM_TEST],
        "meson setup build/notyet -Dwerror=true && meson test -C build/notyet --print-errorlogs []",
    );
}

#[test]
#[ignore = "needs .ci/runners"]
fn automake_is_configured_once() {
    let ci = running(&["autoreconf -i", "./configure --enable-silent-rules", "make check"]);
    let configure = "AC_INIT([a], [1])\nAM_INIT_AUTOMAKE([foreign])\nAC_PROG_CC\n\
                     AC_CONFIG_FILES([Makefile])\nAC_OUTPUT\n";
    let makefile = "check_PROGRAMS = sum\nsum_SOURCES = sum.c test.c\nTESTS = sum\n";
    let ignored = "*\n!*.c\n!*.a[cm]\n!*.toml\n!.gitignore\n!.github/\n!.github/**\n";
    let project = catches_a_bug_in_the_c_code(
        &[
            (CI, &ci),
            ("configure.ac", configure),
            ("Makefile.am", makefile),
            (".gitignore", ignored),
            SUM_TEST,
        ],
        "(test -f Makefile || (autoreconf --install && ./configure --enable-silent-rules)) && make check []",
    );
    // The notices of a first run are no failures.
    project.sh("git clean -qfdx");
    project.notyet(&["check"]).exits(1).prints("FAIL: sum");
}

#[test]
#[ignore = "needs .ci/runners"]
fn a_ruby_extension_is_compiled_before_its_tests() {
    let rakefile = "task(:compile) { sh 'cd ext && ruby extconf.rb && make clean all' }\n";
    let wrapper = "#include <ruby.h>\n#include \"../sum.c\"\n\
                   void Init_a(void) { rb_define_global_const(\"FOUR\", INT2NUM(sum(2, 2))); }\n";
    let spec = "require './ext/a'\nRSpec.describe('sum') { it('adds') { expect(FOUR).to eq 4 } }\n";
    catches_a_bug_in_the_c_code(
        &[
            ("Rakefile", rakefile),
            ("ext/extconf.rb", "require 'mkmf'\ncreate_makefile 'a'\n"),
            ("ext/a.c", wrapper),
            (".rspec", ""),
            ("spec/a_spec.rb", spec),
            (".gitignore", "*.o\n*.so\nMakefile\n"),
        ],
        "rake compile && rspec [rspec]",
    );
}
