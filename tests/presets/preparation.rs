//! What a check takes from CI so that it starts, and tries the present code.

use crate::common::Project;
use crate::journey::installed;
use crate::written::{CI, PYTEST, checks, checks_in, running, workflow};

const MATURIN: &str = "[project]\nname = 'fast'\n[build-system]\nbuild-backend = 'maturin'\n";

#[test]
fn a_compiled_part_is_built_for_a_test_script_and_in_each_member() {
    let ci = running(&["maturin develop", "python tests/all_tests.py"]);
    assert_eq!(
        checks(&[(CI, &ci), ("pyproject.toml", MATURIN), ("tests/all_tests.py", "")]),
        ["maturin develop && python3 tests/all_tests.py []"]
    );
    let root = ("pyproject.toml", "[tool.uv.workspace]\nmembers = ['fast']\n");
    assert_eq!(
        checks(&[
            (CI, &running(&["uv run pytest"])),
            root,
            ("fast/pyproject.toml", MATURIN),
            PYTEST
        ]),
        ["uv run --all-packages --reinstall-package fast --with pytest pytest [pytest]"]
    );
}

#[test]
fn a_crate_that_needs_nightly_gets_it_unless_a_file_says_so() {
    let ci = running(&["cargo +nightly test"]);
    let files = [(CI, &*ci), ("Cargo.toml", "[package]\n"), ("src/lib.rs", "#![feature(test)]\n")];
    assert_eq!(checks(&files), ["cargo +nightly test --no-fail-fast [cargo]"]);
    let pinned = [&files[..], &[("rust-toolchain.toml", "")]].concat();
    assert_eq!(checks(&pinned), ["cargo test --no-fail-fast [cargo]"]);
    assert_eq!(checks(&files[..2]), ["cargo test --no-fail-fast [cargo]"]);
}

#[test]
fn a_job_that_a_script_waits_for_counts_and_a_server_does_not() {
    let ci = running(&["go run . & go test -race ./... > log & wait $!"]);
    assert_eq!(checks(&[(CI, &ci), ("go.mod", "")]), ["go test -v -race ./... [go]"]);
}

#[test]
fn a_path_from_the_top_of_the_checkout_is_mended_or_dropped() {
    let ci = workflow(
        "steps: [{run: pytest, working-directory: api, \
         env: {DATA: '${{ github.workspace }}/data', LOG: '${{ github.workspace }}/logs/a'}}]",
    );
    assert_eq!(
        checks(&[(CI, &ci), ("data/a", ""), ("api/test_a.py", "environ['DATA'], environ['LOG']")]),
        ["api: DATA=../data pytest [pytest]"]
    );
}

#[test]
fn a_step_that_the_tests_may_need_is_pointed_out() {
    let ci = running(&["cp a.sample.ini a.ini", "python generate.py", "pytest", "./copy-site"]);
    let project = Project::with_files(&[(CI, &ci), ("generate.py", ""), PYTEST]);
    (project.notyet(&["init"]))
        .prints("`cp a.sample.ini a.ini` (ci.yml), which the tests may need first")
        .prints("`python generate.py` (ci.yml), which the tests may need first")
        .prints("`./copy-site` (ci.yml)\n");
}

#[test]
fn a_template_test_script_is_left_out_where_ci_does_not_run_it() {
    let manifest = ("package.json", r#"{"scripts": {"test": "jest", "lint": "eslint ."}}"#);
    let ci = running(&["npm run lint"]);
    assert_eq!(checks(&[(CI, &ci), manifest]), ["npm run lint [eslint]"]);
    assert_eq!(checks(&[(CI, &ci), manifest, ("a.spec.js", "")])[0], "npm test [jest]");
}

#[test]
#[ignore = "needs .ci/runners"]
fn cmake_compiles_the_examples_of_a_project_without_tests_once() {
    let ci = running(&["cmake -B out -DBUILD_EXAMPLES=ON", "cmake --build out"]);
    let top = "cmake_minimum_required(VERSION 3.10)\nproject(a C)\noption(BUILD_EXAMPLES \"\")\n\
               if(BUILD_EXAMPLES)\nadd_subdirectory(part)\nendif()\n";
    let part =
        "project(part C)\nadd_executable(a a.c)\nif(EXISTS tests)\ninclude(CTest)\nendif()\n";
    let project = installed(&[
        (CI, &ci),
        (".gitignore", "build\n"),
        ("CMakeLists.txt", top),
        ("part/CMakeLists.txt", part),
        ("part/a.c", "int main(void) { return 0; }\n"),
    ]);
    project.notyet(&["init"]).exits(0);
    assert_eq!(
        checks_in(&project),
        [
            "rm -f build/notyet/CMakeCache.txt && cmake -S . -B build/notyet -DBUILD_EXAMPLES=ON && cmake --build build/notyet --parallel 4 []"
        ]
    );
    project.commit();
    project.notyet(&["check"]).exits(0);
    project.edit("part/a.c", "return 0", "return missing");
    project.notyet(&["check"]).exits(1).prints("missing");
}

#[test]
#[ignore = "needs .ci/runners"]
fn syntax_checks_in_a_loop_take_every_file() {
    for (step, file, broken) in [
        ("find . -name '*.js' | xargs -n1 node --check", "z.js", "let = ;\n"),
        ("for f in lib/*.rb; do ruby -c $f; done", "lib/z.rb", "def\n"),
        ("for f in *.sh; do bash -n \"$f\"; done", "z.sh", "if\n"),
    ] {
        let project = installed(&[
            (CI, &running(&[step])),
            ("a.js", "1\n"),
            ("lib/a.rb", "1\n"),
            ("a.sh", ":\n"),
        ]);
        project.notyet(&["init"]).exits(0);
        project.commit();
        project.notyet(&["check"]).exits(0);
        project.write(file, broken);
        project.notyet(&["check"]).exits(1).prints(file);
    }
}

#[test]
fn cargo_make_and_the_short_form_of_mise_are_followed() {
    let tasks = "[tasks.unit]\ncommand = 'cargo'\nargs = ['test', '--release', '${@}']\n";
    let ci = running(&["cargo make unit"]);
    assert_eq!(
        checks(&[(CI, &ci), ("Makefile.toml", tasks), ("Cargo.toml", "[package]\n")]),
        ["cargo test --no-fail-fast --release [cargo]"]
    );
    let tasks = "[vars]\napi = 'api'\n[tasks.unit]\nrun = 'pytest -k a'\ndir = '{{vars.api}}'\n";
    assert_eq!(
        checks(&[(CI, &running(&["mise unit"])), ("mise.toml", tasks), ("api/test_a.py", "")]),
        ["api: pytest -k a [pytest]"]
    );
}

#[test]
fn a_file_beside_a_manifest_path_is_still_found() {
    let ci = running(&["cargo nextest run --manifest-path a/Cargo.toml --config-file next.toml"]);
    assert_eq!(
        checks(&[(CI, &ci), ("a/Cargo.toml", "[package]\n"), ("next.toml", "")]),
        ["a: cargo nextest run --no-fail-fast --config-file ../next.toml [nextest]"]
    );
}

#[test]
fn the_variables_of_a_sourced_file_are_kept() {
    let ci = running(&["source .envrc && pytest"]);
    let test = ("test_a.py", "environ['OFFICE']");
    let file = (".envrc", "export OFFICE=soffice # its name\nexport UNREAD=1\n");
    assert_eq!(checks(&[(CI, &ci), file, test]), ["OFFICE=soffice pytest [pytest]"]);
}

#[test]
fn tests_keep_to_the_database_that_ci_names_for_them() {
    let ci = workflow(
        "services: {db: {image: postgres}}, env: {PGDATABASE: shop_test, PGHOST: localhost}, \
         steps: [{run: pytest}]",
    );
    let project = Project::with_files(&[(CI, &ci), PYTEST]);
    project.notyet(&["init"]).prints("and sets PGHOST");
    assert_eq!(checks_in(&project), ["PGDATABASE=shop_test pytest [pytest]"]);
}

#[test]
#[ignore = "needs .ci/runners"]
fn ruby_tests_get_their_rake_task_and_their_library() {
    let rakefile = "require 'rspec/core/rake_task'\ntask(:key) { File.write('key', '') }\n\
                    RSpec::Core::RakeTask.new(:spec, [] => [:key])\n";
    let spec = "describe('key') { it('is made') { File.read('key') } }\n";
    let test = "require 'minitest/autorun'\ndescribe('a') { it('is') { assert true } }\n";
    for (step, files) in [
        ("rake spec", [("Rakefile", rakefile), ("spec/a_spec.rb", spec)]),
        ("ruby test/a_test.rb", [("Gemfile", ""), ("test/a_test.rb", test)]),
    ] {
        let project = installed(&[&files[..], &[(CI, &running(&[step]))]].concat());
        project.notyet(&["init"]).exits(0);
        project.commit();
        project.notyet(&["check"]).exits(0).prints("1 passed");
    }
}

#[test]
fn only_a_target_that_compiles_a_program_comes_before_the_tests() {
    let makefile = "unit-test: a.c\n\t$(CC) -o $@ a.c\nload-test:\n\t./hammer\n";
    let ci = running(&["make load-test", "make -C test unit-test", "./test/unit-test"]);
    let files = [(CI, &*ci), ("Makefile", makefile), ("test/Makefile", makefile), ("test/a.c", "")];
    assert_eq!(checks(&files), ["make -C test unit-test && ./test/unit-test []"]);
}

#[test]
fn the_newest_standard_is_taken_where_it_switches_on_more_tests() {
    let job =
        |it| format!("{{steps: [{{run: cmake -B b -DCMAKE_CXX_STANDARD={it}}}, {{run: ctest}}]}}");
    let ci = format!("on: [push]\njobs:\n  new: {}\n  old: {}\n", job(20), job(17));
    let written = |text| checks(&[(CI, &ci), ("CMakeLists.txt", text)]).concat();
    assert!(written("enable_testing()\n").contains("STANDARD=17"));
    assert!(written("if (CMAKE_CXX_STANDARD GREATER_EQUAL 20)\n").contains("STANDARD=20"));
}
