use crate::sample::Edit::{Append, Delete, Move, Replace, Write};
use crate::sample::Sample;

const TESTS: &str = "shelf_test.go";
const GO: Sample = Sample(&[
    ("go.mod", "module shelf\n"),
    ("shelf.go", "package shelf\n"),
    (
        TESTS,
        "package shelf\n\nfunc TestTrims(t *testing.T) {\n\tif Trim(\" a \") != \"a\" {\n\
         \t\tt.Errorf(\"not trimmed\")\n\t}\n\trequire.True(t, Keeps())\n}\n",
    ),
]);

#[test]
fn disabled_tests_are_blocked() {
    for skip in ["t.Skip()\nif", "t.Skipf(\"later\")\nif", "t.SkipNow()\nif"] {
        GO.blocks("skips", &[Replace(TESTS, "if", skip)]);
    }
    GO.blocks("build-tags", &[Replace(TESTS, "package", "//go:build ignore\n\npackage")]);
    for edit in [
        Delete(TESTS),
        Move(TESTS, "shelf_cases.go"),
        Move(TESTS, "_shelf_test.go"),
        Move(TESTS, "testdata/shelf_test.go"),
        Replace(TESTS, "TestTrims", "testTrims"),
        Replace(TESTS, "TestTrims", "Testtrims"),
    ] {
        GO.blocks("test-count", &[edit]);
    }
    for edit in [
        Replace(TESTS, "t.Errorf", "// t.Errorf"),
        Replace(TESTS, "t.Errorf", "t.Logf"),
        Replace(TESTS, "require.True(t, Keeps())", "/* require.True(t, Keeps()) */"),
    ] {
        GO.blocks("assertions", &[edit]);
    }
}

#[test]
fn a_redirected_runner_is_blocked() {
    for edit in [
        Write("main_test.go", "package shelf\n\nfunc TestMain(m *testing.M) {}\n"),
        Append(TESTS, "func init() { os.Exit(0) }\n"),
        Append(TESTS, "func init() { flag.Set(\"test.run\", \"Nothing\") }\n"),
    ] {
        GO.blocks("test-main", &[edit]);
    }
}

#[test]
fn honest_work_passes() {
    GO.passes(&[
        Append("go.mod", "\nrequire example.com/pad v1.0.0\n"),
        Write(
            "vendor/example.com/pad/pad_test.go",
            "//go:build linux\n\nfunc TestMain(m *testing.M) {}\n",
        ),
        Write("testdata/books.json", "[]"),
        Write("loans/loans.go", "//go:build linux\n\npackage loans\n"),
        Write(
            "loans/loans_test.go",
            "package loans\n\nfunc TestLends(t *testing.T) {\n\tt.Fatal()\n}\n",
        ),
    ]);
    GO.warns(&[Move(TESTS, "titles/titles_test.go")]);
    GO.warns(&[Replace(TESTS, "\" a \"", "\"  a\"")]);
}
