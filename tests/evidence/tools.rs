//! Each tool for real: an old failure is accepted, a new one is named, and what keeps the tool
//! from running is never excused.

use crate::common::Project;
use crate::{accept_and_commit, blocked_turn, refuses_to_accept, running};

/// `file` holds `old` where it works. With `broken` there is one more failure, which the output
/// must show as `named`. With `fatal`, the file does not parse.
struct Edits<'a> {
    file: &'a str,
    old: &'a str,
    broken: &'a str,
    named: &'a str,
    fatal: &'a str,
}

#[track_caller]
fn reads_it(project: &Project, Edits { file, old, broken, named, fatal }: Edits) {
    accept_and_commit(project);
    let working = project.read(file);
    project.edit(file, old, broken);
    project.notyet(&["check"]).exits(1).prints("1 failing, besides").prints(named);
    project.write(file, working.replace(old, fatal));
    project.notyet(&["check"]).exits(1);
    project.notyet(&["accept", "--save"]).prints("cannot be accepted");
    project.write(file, working);
    project.notyet(&["check"]).exits(0);
}

fn python_edits(named: &str) -> Edits<'_> {
    Edits { file: "b.py", old: "= 1", broken: "= missing", named, fatal: "= (" }
}

fn javascript_edits(named: &str) -> Edits<'_> {
    Edits { file: "b.js", old: "export {};", broken: "debugger;", named, fatal: "const = ;" }
}

#[test]
#[ignore = "needs .ci/runners"]
fn python_checkers() {
    for (run, named) in [
        ("mypy .", "b.py:1 name-defined: Name \"missing\" is not defined"),
        ("pyright", "b.py:1 reportUndefinedVariable: \"missing\" is not defined"),
        ("flake8", "b.py:1 F821: undefined name 'missing'"),
    ] {
        let files = [("a.py", "x: int = 'a'\nprint(gone)\n"), ("b.py", "y = 1\n")];
        reads_it(&running(run, &files), python_edits(named));
    }
}

#[test]
#[ignore = "needs .ci/runners"]
fn formatters() {
    let project =
        running("prettier --check '*.js' ", &[("a.js", "a  ()\n"), ("b.js", "export {};\n")]);
    reads_it(&project, Edits { broken: "b  ()", ..javascript_edits("b.js not formatted") });
    let project = running("ruff format --check", &[("a.py", "a  =  1\n"), ("b.py", "y = 1\n")]);
    reads_it(&project, Edits { broken: "=  1", ..python_edits("b.py") });
}

#[test]
#[ignore = "needs .ci/runners"]
fn javascript_linters() {
    let oxlint = "b.js:1 eslint(no-debugger): `debugger` statement is not allowed";
    let biome = "b.js:1 lint/suspicious/noDebugger: This is an unexpected use";
    for (run, named) in [
        ("biome check a.js b.js", biome),
        ("biome ci a.js b.js", biome),
        ("GITHUB_ACTIONS=true biome ci a.js b.js", biome),
        ("oxlint -D correctness", oxlint),
        ("GITHUB_ACTIONS=true oxlint -D correctness", oxlint),
        ("CLAUDECODE=1 oxlint -D correctness", oxlint),
    ] {
        let files = [("a.js", "debugger  ;\n"), ("b.js", "export {};\n")];
        reads_it(&running(run, &files), javascript_edits(named));
    }
}

#[test]
#[ignore = "needs .ci/runners"]
fn tsc() {
    let files = [("a.ts", "export const a: number = 'a';\n"), ("b.ts", "export {};\n")];
    let project = running("tsc --noEmit --skipLibCheck --lib es5 a.ts b.ts", &files);
    let named = "b.ts:1 TS2304: Cannot find name 'missing'.";
    reads_it(&project, Edits { file: "b.ts", broken: "missing();", ..javascript_edits(named) });
}

#[test]
#[ignore = "needs .ci/runners"]
fn vitest_projects_with_a_space_in_their_name() {
    let config =
        "export default { test: { projects: [{ test: { name: 'my unit', globals: true } }] } };\n";
    let tests = "import { b } from './b.js';\ntest('old', () => expect(1).toBe(2));\ntest('works', () => expect(b).toBe(1));\n";
    let files =
        [("vitest.config.mjs", config), ("my a.test.js", tests), ("b.js", "export const b = 1;\n")];
    let named = "my a.test.js:3 works: expected 3 to be 1";
    let project = running("vitest run", &files);
    reads_it(&project, Edits { file: "b.js", old: "1", broken: "3", named, fatal: "(" });
    assert!(project.read("notyet.accepted.toml").contains("\"my a.test.js > old\""));
}

#[test]
#[ignore = "needs .ci/runners"]
fn unittest_and_django() {
    let manage = "import os, sys\nfrom django.core.management import execute_from_command_line\n\
                  os.environ['DJANGO_SETTINGS_MODULE'] = 'settings'\nexecute_from_command_line(sys.argv)\n";
    let settings = "DATABASES = {'default': {'ENGINE': 'django.db.backends.sqlite3'}}\n";
    for (run, module) in
        [("python3 -m unittest", "unittest"), ("python3 manage.py test", "django.test")]
    {
        let tests = format!(
            "from {module} import TestCase\nfrom b import y\nclass Fees(TestCase):\n    \
             def test_old(self):\n        self.fail()\n    def test_works(self):\n        self.assertEqual(y, 1)\n"
        );
        let files = [
            ("manage.py", manage),
            ("settings.py", settings),
            ("test_a.py", &tests),
            ("b.py", "y = 1\n"),
        ];
        let named = "test_a.py:7 test_works (test_a.Fees.test_works): 30 != 1";
        reads_it(&running(run, &files), Edits { broken: "= 30", ..python_edits(named) });
    }
}

#[test]
#[ignore = "needs .ci/runners"]
fn ctest() {
    let lists = "cmake_minimum_required(VERSION 3.20)\nproject(a C)\nenable_testing()\nadd_executable(b b.c)\n\
                 add_test(NAME old COMMAND false)\nadd_test(NAME works COMMAND b)\n";
    let source = "#include <stdio.h>\nint main(void) { int got = 1; printf(\"b.c:2: got %d\\n\", got); return got != 1; }\n";
    let run = "cmake -B build && cmake --build build --clean-first && ctest --test-dir build --output-on-failure";
    let project = running(run, &[("CMakeLists.txt", lists), ("b.c", source)]);
    let named = "b.c:2 works: b.c:2: got 3";
    reads_it(&project, Edits { file: "b.c", old: "got = 1", broken: "got = 3", named, fatal: "(" });
}

const PHP_TESTS: &str = "<?php\nrequire 'b.php';\nclass FeesTest extends PHPUnit\\Framework\\TestCase {\n\
    function testRisky() {}\nfunction testWorks() { $this->assertSame(1, b()); }\n\
    function testOld() { $this->fail(); }\n}\n";
const PHP_SOURCE: (&str, &str) = ("b.php", "<?php function b() { return 1; }\n");

#[test]
#[ignore = "needs .ci/runners"]
fn phpunit() {
    let project = running("phpunit tests", &[("tests/FeesTest.php", PHP_TESTS), PHP_SOURCE]);
    let named =
        "tests/FeesTest.php:5 FeesTest::testWorks: Failed asserting that 3 is identical to 1.";
    reads_it(&project, Edits { file: "b.php", old: "1", broken: "3", named, fatal: "(" });
}

fn with_junit(project: Project, junit: &str) -> Project {
    project
        .write("notyet.toml", format!("{}junit = '{junit}'\n", project.read("notyet.toml")))
        .commit();
    project
}

#[test]
#[ignore = "needs .ci/runners"]
fn a_risky_test_or_a_failing_todo_in_a_report_is_no_failure() {
    let tests = PHP_TESTS.replace("fail()", "assertTrue(true)");
    let php = running(
        "phpunit tests --log-junit build/r.xml",
        &[("tests/FeesTest.php", &tests), PHP_SOURCE],
    );
    let todo = "const { test } = require('node:test');\ntest('works', () => {});\n\
                test('later', { todo: true }, () => { throw Error('no') });\n";
    let node = running(
        "mkdir build; node --test --test-reporter=junit > build/r.xml",
        &[("a.test.js", todo)],
    );
    for project in [php, node] {
        with_junit(project, "build/r.xml").notyet(&["check"]).exits(0);
    }
}

const JAVA_SOURCE: &str = "src/main/java/shelf/Fees.java";
const JAVA: [(&str, &str); 2] = [
    (JAVA_SOURCE, "package shelf;\nclass Fees { static int old = 9, fee = 30; }\n"),
    (
        "src/test/java/shelf/FeesTest.java",
        "package shelf;\nimport org.junit.*;\npublic class FeesTest {\n\
         @Test public void old() { Assert.assertEquals(1, Fees.old); }\n\
         @Test public void works() { Assert.assertEquals(30, Fees.fee); }\n}\n",
    ),
];

fn java_edits(named: &str) -> Edits<'_> {
    Edits { file: JAVA_SOURCE, old: "30", broken: "60", named, fatal: "(" }
}

/// With the plugins that Debian packages, since there may be no network.
fn maven() -> Project {
    let plugins = [("resources", "3.3.0"), ("compiler", "3.10.1"), ("surefire", "2.22.3")].map(|(name, version)| {
        format!("<plugin><artifactId>maven-{name}-plugin</artifactId><version>{version}</version></plugin>")
    });
    let pom = format!(
        "<project><modelVersion>4.0.0</modelVersion><groupId>x</groupId><artifactId>shelf</artifactId><version>1</version>\
         <properties><maven.compiler.source>8</maven.compiler.source><maven.compiler.target>8</maven.compiler.target></properties>\
         <dependencies><dependency><groupId>junit</groupId><artifactId>junit</artifactId><version>4.x</version></dependency></dependencies>\
         <build><plugins>{}</plugins></build></project>",
        plugins.concat()
    );
    let mut project =
        running("mvn -o -Dmaven.repo.local=../m2 test", &[JAVA[0], JAVA[1], ("pom.xml", &pom)]);
    project.sh("cp -rs /usr/share/maven-repo ../m2");
    project.env.push(("MAVEN_OPTS".into(), "-XX:TieredStopAtLevel=1".into()));
    project
}

fn gradle() -> Project {
    let build = "apply plugin: 'java'\n\
                 dependencies { testImplementation files('/usr/share/java/junit4.jar', '/usr/share/java/hamcrest.jar') }\n";
    let mut project = running(
        "gradle --offline --no-daemon -g ../gradle test",
        &[JAVA[0], JAVA[1], ("build.gradle", build)],
    );
    project.env.push(("GRADLE_OPTS".into(), "-XX:TieredStopAtLevel=1".into()));
    project
}

#[test]
#[ignore = "needs .ci/runners"]
fn maven_by_its_output() {
    let named =
        "src/test/java/shelf/FeesTest.java:5 shelf.FeesTest > works: expected:<30> but was:<60>";
    reads_it(&maven(), java_edits(named));
}

#[test]
#[ignore = "needs .ci/runners"]
fn gradle_by_its_output() {
    let project = gradle();
    reads_it(&project, java_edits("src/test/java/shelf/FeesTest.java:5 shelf.FeesTest > works"));
}

#[test]
#[ignore = "needs .ci/runners"]
fn maven_by_a_folder_of_reports_of_which_one_is_left_over() {
    let project = with_junit(maven(), "target/surefire-reports");
    let left_over = "<testsuite><testcase name='gone'><failure/></testcase></testsuite>";
    project.write("target/surefire-reports/TEST-Gone.xml", left_over);
    let agent = blocked_turn(&project, "1 failing");
    project.edit(JAVA_SOURCE, "9", "1");
    agent.stop().passes();
}

#[test]
#[ignore = "needs .ci/runners"]
fn gradle_by_a_pattern_of_reports_that_it_finds_up_to_date() {
    let project = with_junit(gradle(), "**/test-results/*/*.xml");
    let agent = blocked_turn(&project, "src/test/java/shelf/FeesTest.java:4 old");
    project.edit(JAVA_SOURCE, "9", "1");
    agent.stop().passes();
    project.write("touched", "again").notyet(&["check"]).exits(0);
}

#[test]
#[ignore = "needs .ci/runners"]
fn a_maven_module_that_never_ran_is_not_excused() {
    let project = maven();
    let pom = project.read("pom.xml");
    project.sh("mkdir a && mv src a");
    for module in ["a", "b"] {
        project.write(format!("{module}/pom.xml"), pom.replace(">shelf<", &format!(">{module}<")));
    }
    let modules =
        "<packaging>pom</packaging><modules><module>a</module><module>b</module></modules>";
    project.edit("pom.xml", "<properties>", &format!("{modules}<properties>")).commit();
    refuses_to_accept(&project, "left out the modules");
    project.edit("notyet.toml", "mvn", "mvn -q").commit();
    project.notyet(&["check"]).exits(1).prints("a/src/test/java/shelf/FeesTest.java:4");
    refuses_to_accept(&project, "remove -q");
}
