//! A check of C code compiles it first, with the real tools.

use crate::common::Project;
use crate::journey::installed;
use crate::written::{CI, Files, checks_in, running, workflow};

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
    project.sh("find . -name '*.o' -o -name '*.so' | xargs -r touch -d '1 minute ago'");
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
        "test: rm -f build/notyet/CMakeCache.txt && cmake -S . -B build/notyet && cmake --build build/notyet --parallel 4 && cd build/notyet && ./tests []",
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

const BUILT: (&str, &str) = (".gitignore", "*\n!*.*\n!*/\n!Makefile\n*.so\n*.pyc\nbuild/\n");

#[test]
#[ignore = "needs .ci/runners"]
fn what_make_builds_is_built_again_before_pytest_tries_it() {
    let ci = running(&["make", "pytest"]);
    let makefile = "sum.so: sum.c\n\t$(CC) -shared sum.c -o $@\n";
    let test =
        "import ctypes\n\ndef test_sum():\n    assert ctypes.CDLL('./sum.so').sum(2, 2) == 4\n";
    catches_a_bug_in_the_c_code(
        &[(CI, &ci), ("Makefile", makefile), ("test_sum.py", test), BUILT],
        "make && pytest [pytest]",
    );
}

#[test]
#[ignore = "needs .ci/runners"]
fn a_test_program_that_ci_compiles_by_hand_is_compiled_and_started() {
    let ci = running(&["cc sum.c test.c -o run_tests", "./run_tests"]);
    catches_a_bug_in_the_c_code(
        &[(CI, &ci), SUM_TEST, BUILT],
        "cc sum.c test.c -o run_tests && ./run_tests []",
    );
}

#[test]
#[ignore = "needs .ci/runners"]
fn a_target_of_any_name_that_starts_a_test_program_is_a_suite() {
    let ci = running(&["make check_lib"]);
    let makefile = "check_lib:\n\t$(CC) sum.c test.c -o test_sum\n\t./test_sum\n";
    catches_a_bug_in_the_c_code(
        &[(CI, &ci), ("Makefile", makefile), SUM_TEST, BUILT],
        "make check_lib []",
    );
}

#[test]
#[ignore = "needs .ci/runners"]
fn a_script_among_the_tests_is_a_suite() {
    let ci = running(&["cc sum.c test.c -o sum", "sh tests/run.sh"]);
    catches_a_bug_in_the_c_code(
        &[(CI, &ci), ("tests/run.sh", "./sum\n"), SUM_TEST, BUILT],
        "cc sum.c test.c -o sum && sh tests/run.sh []",
    );
}

#[test]
#[ignore = "needs .ci/runners"]
fn a_project_that_ci_only_compiles_must_compile() {
    let cmake = "cmake_minimum_required(VERSION 3.10)\nproject(a C)\nadd_library(a sum.c)\n";
    for (steps, settings, command) in [
        ("make", ("Makefile", "all:\n\t$(CC) -shared sum.c -o sum.so\n"), "make []"),
        (
            "cmake -B build && cmake --build build",
            ("CMakeLists.txt", cmake),
            "rm -f build/notyet/CMakeCache.txt && cmake -S . -B build/notyet && cmake --build build/notyet --parallel 4 []",
        ),
    ] {
        let project = installed(&[(CI, &running(&[steps])), settings, SUM, BUILT]);
        project.notyet(&["init"]).exits(0).never_prints("Your CI also");
        assert_eq!(checks_in(&project), [command]);
        project.commit();
        project.notyet(&["check"]).exits(0);
        project.edit("sum.c", "a + b", "a + c");
        project.notyet(&["check"]).exits(1);
    }
}

#[test]
#[ignore = "needs .ci/runners"]
fn ctest_starts_in_the_folder_that_enables_testing() {
    let tests =
        "enable_testing()\nadd_executable(t ../sum.c ../test.c)\nadd_test(NAME sum COMMAND t)\n";
    for (folder, step) in [("checks", "cd build/checks && ctest"), ("tests", "ctest")] {
        let top = format!(
            "cmake_minimum_required(VERSION 3.10)\nproject(a C)\nadd_subdirectory({folder})\n"
        );
        let ci = running(&["cmake -B build && cmake --build build", step]);
        let inner = format!("{folder}/CMakeLists.txt");
        catches_a_bug_in_the_c_code(
            &[(CI, &ci), ("CMakeLists.txt", &top), (&inner, tests), SUM_TEST, BUILT],
            &format!(
                "rm -f build/notyet/CMakeCache.txt && cmake -S . -B build/notyet && cmake --build build/notyet --parallel 4 && \
                 ctest --test-dir build/notyet/{folder} --output-on-failure [ctest]"
            ),
        );
    }
}

#[test]
#[ignore = "needs .ci/runners"]
fn a_test_program_is_started_where_the_build_puts_it() {
    let ci = running(&["cmake .", "make", "cd out/bin && ./test"]);
    let build = "cmake_minimum_required(VERSION 3.10)\nproject(a C)\n\
                 set(CMAKE_RUNTIME_OUTPUT_DIRECTORY out/bin)\nadd_executable(test sum.c test.c)\n";
    catches_a_bug_in_the_c_code(
        &[(CI, &ci), ("CMakeLists.txt", build), (".gitignore", "build\n"), SUM_TEST],
        "rm -f build/notyet/CMakeCache.txt && cmake -S . -B build/notyet && cmake --build build/notyet --parallel 4 && cd build/notyet/out/bin && ./test []",
    );
}

#[test]
#[ignore = "needs .ci/runners"]
fn the_branch_for_linux_starts_the_test_program() {
    let start = r#"if [[ "$RUNNER_OS" == Windows ]]; then ./run_tests.exe; else ./run_tests; fi"#;
    let ci = running(&["cc -o run_tests sum.c test.c", start]);
    catches_a_bug_in_the_c_code(
        &[(CI, &ci), SUM_TEST],
        "cc -o run_tests sum.c test.c && ./run_tests []",
    );
}

#[test]
#[ignore = "needs .ci/runners"]
fn a_target_that_makes_another_folder_first_runs_whole() {
    let top = "test:\n\t$(MAKE) -C sub\n\tpython3 -m unittest test_sum\n";
    let test = "import subprocess, unittest\nclass T(unittest.TestCase):\n    \
                def test_sum(self): subprocess.check_call('sub/run')\n";
    let files = [
        (CI, &*running(&["make test"])),
        ("Makefile", top),
        ("sub/Makefile", "run: ../sum.c ../test.c\n\t$(CC) -o $@ $^\n.PHONY: run\n"),
        ("test_sum.py", test),
        SUM_TEST,
    ];
    catches_a_bug_in_the_c_code(&files, "make test [unittest]");
}

#[test]
#[ignore = "needs .ci/runners"]
fn a_program_that_is_compiled_from_a_test_file_is_the_tests() {
    let ci = running(&["cc --version", "cc -o t sum.c test.c && ./t"]);
    catches_a_bug_in_the_c_code(&[(CI, &ci), SUM_TEST], "cc -o t sum.c test.c && ./t []");
}

#[test]
#[ignore = "needs .ci/runners"]
fn make_check_runs_after_the_build_that_it_does_not_ask_for() {
    let makefile = "SOURCES = test.c\nPROGRAMS = $(SOURCES:.c=)\nall: sum.o\n\
                    check: $(PROGRAMS)\n\tfor it in $(PROGRAMS); do ./$$it || exit 1; done\n\
                    test: test.c always\n\t$(CC) -o $@ test.c sum.o\n.PHONY: always sum.o\n\
                    sum.o:\n\t$(CC) -c sum.c\n";
    let files = [(CI, &*running(&["make", "make check"])), ("Makefile", makefile), SUM_TEST];
    catches_a_bug_in_the_c_code(&files, "make && make check []");
}

#[test]
#[ignore = "needs .ci/runners"]
fn meson_keeps_the_options_of_the_script_that_sets_it_up() {
    let ci = running(&["sh setup.sh out", "meson test -C out"]);
    let build = "project('a', 'c')\ntest('sum', executable('sum', 'sum.c', 'test.c'))\n";
    let project = catches_a_bug_in_the_c_code(
        &[
            (CI, &ci),
            ("setup.sh", "meson setup --werror $SANITIZER $1\n"),
            ("meson.build", build),
            SUM_TEST,
        ],
        "meson setup build/notyet --werror && meson test -C build/notyet --print-errorlogs []",
    );
    project.edit("sum.c", "return a - b", "int unused; return a + b");
    project.notyet(&["check"]).exits(1).prints("unused");
}

#[test]
#[ignore = "needs .ci/runners"]
fn a_test_program_is_found_wherever_ci_builds_it() {
    let start = "rm -f build/notyet/CMakeCache.txt && cmake -S . -B build/notyet && cmake --build build/notyet --parallel 4";
    let build =
        "cmake_minimum_required(VERSION 3.10)\nproject(a C)\nadd_executable(tests sum.c test.c)\n";
    let ignored = (".gitignore", "build\nbin\n");
    let ci = workflow(
        "steps: [{run: 'cmake -E make_directory ${{github.workspace}}/build'}, \
         {run: cmake $GITHUB_WORKSPACE && make, working-directory: build}, \
         {run: 'cd ${{github.workspace}}/build && ./tests', working-directory: build}]",
    );
    catches_a_bug_in_the_c_code(
        &[(CI, &ci), ("CMakeLists.txt", build), ignored, SUM_TEST],
        &format!("{start} && cd build/notyet && ./tests []"),
    );

    let place = "set_target_properties(tests PROPERTIES RUNTIME_OUTPUT_DIRECTORY ${CMAKE_SOURCE_DIR}/bin)\n";
    let ci = running(&["cmake -B build && cmake --build build", "./bin/tests"]);
    catches_a_bug_in_the_c_code(
        &[(CI, &ci), ("CMakeLists.txt", &[build, place].concat()), ignored, SUM_TEST],
        &format!("{start} && ./bin/tests []"),
    );
}

#[test]
#[ignore = "needs .ci/runners"]
fn ctest_leaves_out_what_ci_does() {
    let ci =
        running(&["cmake -B build && cmake --build build", "cd build; ctest -N; ctest -L unit"]);
    let build = "cmake_minimum_required(VERSION 3.10)\nproject(a C)\nenable_testing()\n\
        add_executable(tests sum.c test.c)\nadd_test(sum tests)\nadd_test(device false)\n\
        set_tests_properties(sum PROPERTIES LABELS unit)\n";
    catches_a_bug_in_the_c_code(
        &[(CI, &ci), ("CMakeLists.txt", build), (".gitignore", "build\n"), SUM_TEST],
        "rm -f build/notyet/CMakeCache.txt && cmake -S . -B build/notyet && cmake --build build/notyet --parallel 4 && \
         ctest --test-dir build/notyet --output-on-failure -L unit [ctest]",
    );
}

#[test]
#[ignore = "needs .ci/runners"]
fn a_target_for_the_tests_does_not_stand_for_the_build_that_ci_runs() {
    let rules = "all:\n\tcc -o program sum.c main.c\ntest:\n\tcc -o t sum.c test.c && ./t\n";
    let ci = running(&["make"]);
    let main = ("main.c", "int main(void) { return 0; }\n");
    let project = installed(&[(CI, &ci), ("Makefile", rules), main, SUM, SUM_TEST]);
    project.notyet(&["init"]).exits(0);
    project.commit();
    project.notyet(&["check"]).exits(0);
    project.edit("main.c", "0", "missing");
    project.notyet(&["check"]).exits(1).prints("missing");
}

#[test]
#[ignore = "needs .ci/runners"]
fn a_part_that_one_job_switches_off_and_another_on_is_tested() {
    let job = |value| {
        format!(
            "{{steps: [{{run: cmake -B build -DWITH_SUM={value} && cd build && make && ctest}}]}}"
        )
    };
    let ci = format!(
        "on: push\njobs: {{a: {}, b: {}}}\n",
        job("OFF"),
        job("ON -DCMAKE_BUILD_TYPE=Debug")
    );
    let build = "cmake_minimum_required(VERSION 3.10)\nproject(a C)\nenable_testing()\nadd_test(other true)\n\
        option(WITH_SUM \"\" ON)\nif(WITH_SUM)\nadd_executable(tests sum.c test.c)\nadd_test(sum tests)\nendif()\n";
    catches_a_bug_in_the_c_code(
        &[(CI, &ci), ("CMakeLists.txt", build), (".gitignore", "build\n"), SUM_TEST],
        "rm -f build/notyet/CMakeCache.txt && cmake -S . -B build/notyet && cmake --build build/notyet --parallel 4 && \
         ctest --test-dir build/notyet --output-on-failure [ctest]",
    );
}

#[test]
#[ignore = "needs .ci/runners"]
fn each_test_program_that_crashes_is_named() {
    let lists = "project(a C)\nenable_testing()\nadd_executable(t t.c)\nadd_test(first t)\nadd_test(second t)\n";
    let source = "#include <stdlib.h>\nint main() { abort(); }\n";
    let project = crate::journey::installed(&[("CMakeLists.txt", lists), ("t.c", source)]);
    project.notyet(&["init"]).exits(0);
    project.notyet(&["check"]).exits(1).prints("first: Exception").prints("second: Exception");
}
