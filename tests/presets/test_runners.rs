//! Each test command that `init` writes, run for real.

use crate::common::Project;
use crate::journey::{RedProject, installed};
use crate::written::{CI, running};

pub const PYTHON: RedProject = RedProject {
    files: &[],
    commands: &[],
    source: "fees.py",
    old_failure: "test_late",
    repair: ["days * 3", "days * 2"],
    damage: ["return 10", "return 11"],
    new_failure: "test_lost",
};
const FEES_PY: (&str, &str) =
    ("fees.py", "def late(days):\n    return days * 3\n\n\ndef lost():\n    return 10\n");
pub const PYTHON_LITTER: (&str, &str) = (".gitignore", "__pycache__\n.venv\n");
const PYTEST_CASES: (&str, &str) = (
    "tests/test_fees.py",
    "import fees\n\n\ndef test_late():\n    assert fees.late(2) == 4\n\n\n\
     def test_lost():\n    assert fees.lost() == 10\n",
);

#[test]
#[ignore = "needs .ci/runners"]
fn pytest_even_where_it_is_set_to_stop_at_the_first_failure() {
    let settings = ("pytest.ini", "[pytest]\naddopts = -x\n");
    RedProject {
        files: &[FEES_PY, PYTEST_CASES, PYTHON_LITTER, settings],
        commands: &["python3 -m pytest --maxfail=0 [pytest]"],
        ..PYTHON
    }
    .goes_from_red_to_green();
}

#[test]
#[ignore = "needs .ci/runners"]
fn pytest_through_uv_also_in_a_new_worktree() {
    let manifest = (
        "pyproject.toml",
        "[project]\nname = 'fees'\nversion = '1'\nrequires-python = '>=3.11'\n[tool.uv]\n",
    );
    // With no dependency to download, uv finds pytest on the PATH.
    let lock = ("uv.lock", "name = \"pytest\"\n");
    let ci = running(&["uv run --frozen pytest -o pythonpath=."]);
    let project = installed(&[FEES_PY, PYTEST_CASES, PYTHON_LITTER, manifest, lock, (CI, &ci)]);
    project.notyet(&["init"]).exits(0);
    project.sh("rm uv.lock && uv lock --offline -q");
    RedProject { commands: &["uv run --frozen pytest -o pythonpath=. [pytest]"], ..PYTHON }
        .goes_from_red_to_green_in(&project);
    project.sh("git worktree add -q ../other && cd ../other && notyet check");
}

#[test]
#[ignore = "needs .ci/runners"]
fn pytest_in_a_virtual_environment_that_a_teammate_lacks() {
    let project = installed(&[FEES_PY, PYTEST_CASES, PYTHON_LITTER]);
    project.link(".venv", &crate::common::runners().join("python"));
    RedProject {
        commands: &["PATH=\"$PWD/.venv/bin:$PATH\" python3 -m pytest [pytest]"],
        ..PYTHON
    }
    .goes_from_red_to_green_in(&project);
    project.sh("git worktree add -q ../other && cd ../other && notyet check");
}

fn python_class(import: &str) -> String {
    format!(
        "{import}\nimport fees\n\n\nclass Fees(Case):\n    def test_late(self):\n        self.assertEqual(fees.late(2), 4)\n\n    \
         def test_lost(self):\n        self.assertEqual(fees.lost(), 10)\n"
    )
}

#[test]
#[ignore = "needs .ci/runners"]
fn unittest() {
    let cases = python_class("from unittest import TestCase as Case");
    RedProject {
        files: &[FEES_PY, PYTHON_LITTER, ("tests/test_fees.py", &cases)],
        commands: &["python3 -m unittest discover -s tests [unittest]"],
        ..PYTHON
    }
    .goes_from_red_to_green();
}

#[test]
#[ignore = "needs .ci/runners"]
fn django() {
    let manage = "import os, sys\nfrom django.core.management import execute_from_command_line\n\
                  os.environ['DJANGO_SETTINGS_MODULE'] = 'settings'\nexecute_from_command_line(sys.argv)\n";
    let settings =
        "DATABASES = {'default': {'ENGINE': 'django.db.backends.sqlite3', 'NAME': ':memory:'}}\n";
    let cases = python_class("from django.test import TestCase as Case");
    RedProject {
        files: &[
            FEES_PY,
            PYTHON_LITTER,
            ("manage.py", manage),
            ("settings.py", settings),
            ("shop/__init__.py", ""),
            ("shop/tests.py", &cases),
        ],
        commands: &["python3 manage.py test --noinput [django]"],
        ..PYTHON
    }
    .goes_from_red_to_green();
}

const JAVASCRIPT: RedProject = RedProject {
    source: "fees.js",
    commands: &["npm test [node]"],
    old_failure: "late fee",
    new_failure: "lost fee",
    ..PYTHON
};
const FEES_JS: (&str, &str) = (
    "fees.js",
    "export function late(days) {\n  return days * 3;\n}\nexport function lost() {\n  return 10;\n}\n",
);
pub const NODE_LITTER: (&str, &str) = (".gitignore", "node_modules\n");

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
        commands: &["pnpm test [vitest]"],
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
        commands: &["go test -v ./... [go]", "go vet ./... [go-vet]"],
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
        commands: &["cargo test --no-fail-fast [cargo]"],
        source: "src/lib.rs",
        ..PYTHON
    }
    .goes_from_red_to_green();
}

#[test]
#[ignore = "needs .ci/runners"]
fn a_failure_in_a_member_of_a_cargo_workspace_is_shown_at_its_own_path() {
    let project = installed(&[
        ("Cargo.toml", "[workspace]\nmembers = ['p/*']\n"),
        (".gitignore", "target\nCargo.lock\n"),
        ("p/a/Cargo.toml", "[package]\nname = 'a'\n"),
        ("p/a/src/lib.rs", "#[test]\nfn late() {\n    assert_eq!(1, 2);\n}\n"),
        ("p/b/Cargo.toml", "[package]\nname = 'b'\n"),
        ("p/b/src/lib.rs", ""),
    ]);
    project.notyet(&["init"]).exits(0);
    project.notyet(&["check"]).exits(1).prints("  p/a/src/lib.rs:3 late");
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
        commands: &["rake test [minitest]"],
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
            r##"ruby -Ilib -Itest -e 'Dir["test/**/{test_*,*_test}.rb"].each { |file| require "./#{file}" }' [minitest]"##,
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
        commands: &["bundle exec rspec --no-fail-fast [rspec]"],
        source: FEES_RB.0,
        ..JAVASCRIPT
    }
    .goes_from_red_to_green();
}

#[test]
#[ignore = "needs .ci/runners"]
fn ctest_where_make_would_only_run_a_demo() {
    let lists = "cmake_minimum_required(VERSION 3.20)\nproject(fees C)\noption(FEES_BUILD_TESTS \"Tests\" OFF)\n\
        if(FEES_BUILD_TESTS)\nenable_testing()\nadd_executable(cases tests/cases.c fees.c)\n\
        add_test(NAME test_late COMMAND cases late)\nadd_test(NAME test_lost COMMAND cases)\nendif()\n";
    RedProject {
        files: &[
            ("CMakeLists.txt", lists),
            ("Makefile", "test:\n\t./demo\n"),
            ("fees.c", "int late(int days) { return days * 3; }\nint lost(void) { return 10; }\n"),
            ("tests/cases.c", "int late(int), lost(void);\nint main(int count, char **_) { return count > 1 ? late(2) != 4 : lost() != 10; }\n"),
        ],
        commands: &["mkdir -p build/notyet && echo '*' > build/notyet/.gitignore && rm -f build/notyet/CMakeCache.txt && cmake -S . -B build/notyet -DFEES_BUILD_TESTS=ON \
                     && cmake --build build/notyet --parallel 4 && ctest --test-dir build/notyet --output-on-failure [ctest]"],
        source: "fees.c",
        ..PYTHON
    }
    .goes_from_red_to_green();
}

#[test]
#[ignore = "needs .ci/runners"]
fn phpunit_through_composers_folder() {
    let cases = "<?php\nrequire 'fees.php';\nclass FeesTest extends PHPUnit\\Framework\\TestCase {\n\
        function test_late() { $this->assertSame(4, late(2)); }\nfunction test_lost() { $this->assertSame(10, lost()); }\n}\n";
    let project = installed(&[
        ("composer.json", "{}"),
        (".gitignore", "vendor\n"),
        (
            "phpunit.xml.dist",
            "<phpunit cacheResult='false'><testsuite name='all'><directory>tests</directory></testsuite></phpunit>",
        ),
        (
            "fees.php",
            "<?php\nfunction late($days) { return $days * 3; }\nfunction lost() { return 10; }\n",
        ),
        ("tests/FeesTest.php", cases),
    ]);
    project.sh("mkdir -p vendor/bin && ln -s \"$(command -v phpunit)\" vendor/bin/");
    RedProject { commands: &["vendor/bin/phpunit [phpunit]"], source: "fees.php", ..PYTHON }
        .goes_from_red_to_green_in(&project);
}

const FEES_JAVA: (&str, &str) = (
    "src/main/java/Fees.java",
    "class Fees {\n  static int late(int days) { return days * 3; }\n  static int lost() { return 10; }\n}\n",
);
const JUNIT_CASES: (&str, &str) = (
    "src/test/java/FeesTest.java",
    "import org.junit.*;\npublic class FeesTest {\n  @Test public void test_late() { Assert.assertEquals(4, Fees.late(2)); }\n  \
     @Test public void test_lost() { Assert.assertEquals(10, Fees.lost()); }\n}\n",
);

/// Debian's plugins and JUnit stand in for Maven Central, which may be out of reach.
pub fn maven_project(files: &[(&str, &str)]) -> Project {
    // Without it, Maven gives the clean plugin a version that Debian lacks.
    const UTILS: &str = "<dependencies><dependency><groupId>org.codehaus.plexus</groupId>\
        <artifactId>plexus-utils</artifactId><version>2.x</version></dependency></dependencies>";
    let plugin = |(name, version)| {
        format!(
            "<plugin><artifactId>maven-{name}-plugin</artifactId><version>{version}</version>{UTILS}</plugin>"
        )
    };
    let plugins = [
        ("clean", "3.2.0"),
        ("resources", "3.3.0"),
        ("compiler", "3.10.1"),
        ("surefire", "2.22.3"),
    ]
    .map(plugin)
    .concat();
    let pom = format!(
        "<project><modelVersion>4.0.0</modelVersion><groupId>a</groupId><artifactId>fees</artifactId><version>1</version>\
         <properties><maven.compiler.release>11</maven.compiler.release></properties><build><plugins>{plugins}</plugins></build>\
         <dependencies><dependency><groupId>junit</groupId><artifactId>junit</artifactId><version>4.x</version></dependency></dependencies></project>"
    );
    let ci = running(&["mvn clean install --file pom.xml"]);
    let own = [
        FEES_JAVA,
        ("pom.xml", &pom),
        (".gitignore", "target\n"),
        (".mvn/maven.config", "-o -Dmaven.repo.local=../m2"),
        (".mvn/jvm.config", "-XX:TieredStopAtLevel=1"),
        (CI, &ci),
    ];
    let project = installed(&[&own, files].concat());
    project.sh("cp -rs /usr/share/maven-repo ../m2");
    project
}

#[test]
#[ignore = "needs .ci/runners"]
fn maven_without_installing_anything() {
    let project = maven_project(&[JUNIT_CASES]);
    RedProject { commands: &["mvn -B test [maven]"], source: FEES_JAVA.0, ..PYTHON }
        .goes_from_red_to_green_in(&project);
}

#[test]
#[ignore = "needs .ci/runners"]
fn gradle() {
    let build = "apply plugin: 'java'\ndependencies { testImplementation files('/usr/share/java/junit4.jar', '/usr/share/java/hamcrest.jar') }\n";
    let mut project = installed(&[
        FEES_JAVA,
        JUNIT_CASES,
        ("build.gradle", build),
        (".gitignore", "build\n.gradle\n"),
    ]);
    project
        .env
        .push(("GRADLE_OPTS".into(), "-XX:TieredStopAtLevel=1 -Dorg.gradle.daemon=false".into()));
    project
        .env
        .push(("GRADLE_USER_HOME".into(), project.scratch.join("gradle").display().to_string()));
    RedProject { commands: &["gradle test --continue [gradle]"], source: FEES_JAVA.0, ..PYTHON }
        .goes_from_red_to_green_in(&project);
}
