//! Policies as people save and mistype them.

use crate::common::Project;

const CLEAN: &str = "[check.old]\ngrep = 'Old'\nmax = 0\npaths = [\"src/lib/\"]\n\n[check.run]\nrun = \"\"\"\ntest -e src &&\ntrue\n\"\"\"\ntimeout = \"90s\"\n";

#[test]
fn any_ordinary_way_of_saving_it_works() {
    let utf16: Vec<u8> =
        format!("\u{feff}{CLEAN}").encode_utf16().flat_map(u16::to_le_bytes).collect();
    let retyped = [
        format!("\u{feff}{CLEAN}"),
        CLEAN.replace('\n', "\r\n"),
        CLEAN.replace(" = ", "\t=\t").replace("\nmax", "\n\tmax"),
        CLEAN.replace("\"src/lib/\"", r"'src\lib\'"),
        CLEAN.replace("[\"src/lib/\"]", "\"./src/lib\""),
        CLEAN.replace("\"90s\"", "90"),
        CLEAN.replace("\"90s\"", "\"90\""),
        CLEAN.replace("\"90s\"", "\"5M\""),
        CLEAN.replace("\"90s\"", "\"1.5 minutes\""),
        CLEAN.replace("max = 0", "max = \"0\""),
        format!("min_version = 0.1\n{CLEAN}"),
    ];
    let project = Project::new(CLEAN, &[("src/lib/a", "Old"), ("src/b", "Old")]);
    let expected =
        project.notyet(&["check", "--format", "json"]).exits(1).json()["checks"][0].clone();
    for policy in retyped.map(String::into_bytes).into_iter().chain([utf16]) {
        let check = project
            .write("notyet.toml", &policy)
            .notyet(&["check", "--format", "json"])
            .exits(1)
            .json();
        assert_eq!(
            (&check["checks"][0], check["checks"][1]["status"].as_str()),
            (&expected, Some("passed"))
        );
    }
}

#[test]
fn an_error_shows_the_file_the_line_and_the_fix() {
    let project = Project::new("[check.tests]\nrun = 'true'\ntimout = 5", &[]);
    insta::assert_snapshot!(project.notyet(&["check"]).exits(2).stderr, @r"
    notyet: notyet.toml:3: unknown key `timout`
      3 | timout = 5
    Fix: did you mean `timeout`?
    ");
    for (policy, line, words) in [
        ("", 1, "nothing to check"),
        ("[checks.a]\nrun = 'x'", 1, "did you mean `check`?"),
        ("[[check]]\nrun = 'x'", 1, "expected a map"),
        ("[check]\nrun = 'x'", 2, "written [check.NAME]"),
        ("\n[check.a]\nhint = 'x'", 2, "does not say what to check"),
        ("[check.a]\nrun = 'x'\ngrep = 'y'", 3, "both `run` and `grep`"),
        ("[check.a]\nprotect = 'x'\npaths = 'y'", 3, "`paths` does not apply"),
        ("[check.a]\rrun = 5", 1, "not CR alone"),
        ("```toml\n[check.a]", 1, "Markdown fence"),
        ("[check.a]\nrun = 5", 2, "expected a command"),
        ("[check.a]\nrun = ' '", 2, "the command is empty"),
        ("[check.a]\nrun = ['x', '--f={files}']", 2, "an item of its own"),
        ("[check.a]\nrun = “x”", 2, "straight quotes"),
        ("[check.a]\nrun = 'x'\npaths = [\"src\\lib\"]", 3, "single quotes"),
        ("[check.a]\nrun = 'x'\npaths = [\"src\\tests\"]", 3, "single quotes"),
        ("[check.a]\nrun = 'x'\npaths = []", 3, "covers nothing"),
        ("[check.a]\nrun = 'x'\npaths = '../y'", 3, "leaves the project"),
        ("[check.a]\nrun = 'x'\npaths = 'src/, test/'", 3, "a list"),
        ("[check.a]\nrun = 'x'\npaths = '[a'", 3, "bad pattern"),
        ("[check.a]\nrun = 'x'\ntimeout = 'soon'", 3, "such as \"90s\""),
        ("[check.a]\nrun = 'x'\ntimeout = 0", 3, "above zero"),
        ("[check.a]\nrun = 'x'\nalways = 'true'", 3, "without quotes"),
        ("[check.a]\nrun = 'x'\nlevel = 'warning'", 3, "did you mean `warn`?"),
        ("[check.a]\ngrep = 'skip('\nmax = 0", 2, "bad regex: unclosed group"),
        ("[check.a]\ngrep = \"\\bOld\"\nmax = 0", 2, "backspace"),
        ("[check.a]\ngrep = 'a\\nb'\nmax = 0", 2, "spans lines"),
        ("[check.a]\ngrep = 'x'", 2, "needs a bound"),
        ("[check.a]\ngrep = 'x'\nmax = 'strat'", 3, "\"start\""),
        ("[check.a]\nrun = 'x'\ntool = ['ruff', 'pytets']", 3, "did you mean `pytest`?"),
        ("[check.a]\nrun = 'x'\ntool = 'zig'", 3, "use `defined_by`"),
        ("[check.a]\nrun = 'x'\ndefined_by = '../y'", 3, "leaves the project"),
        ("[check.a]\nprotect = 'x'\ntool = 'go'", 3, "`tool` does not apply"),
        ("[check.a]\nclean = false", 2, "checks nothing"),
        ("[check.notyet]\nclean = true", 1, "is taken"),
        ("[limits]\nattempts = -1", 2, "a whole number"),
        ("[goal.a]\ntask = 'x'", 1, "has no check"),
        ("[check.a]\nrun = 'x'\n[check.a]\nrun = 'y'", 3, "duplicate"),
        ("min_version = '99.1'\nfuture = true", 1, "upgrade notyet"),
    ] {
        let check = project.write("notyet.toml", policy).notyet(&["check"]);
        check.exits(2).prints(&format!("notyet.toml:{line}: ")).prints(words).prints("\nFix: ");
    }
}

#[test]
fn saved_acceptances_may_be_edited_and_a_broken_file_is_named() {
    let project = Project::new("[check.old]\ngrep = 'Old'\nmax = 0", &[("a", "Old\n")]);
    project
        .write("notyet.accepted.toml", "\u{feff}# ours\r\n[check.old]\r\n'a: Old' = 1\r\n")
        .notyet(&["check"])
        .exits(0);
    project
        .write("notyet.accepted.toml", "[check.old]\n<<<<<<< HEAD")
        .notyet(&["check"])
        .exits(2)
        .prints("notyet.accepted.toml:2: ");
    project
        .write("notyet.accepted.toml", "version = 2\nnew = 1")
        .notyet(&["check"])
        .exits(2)
        .prints("upgrade notyet");
}
