//! What the agent is told.

use crate::common::Project;
use crate::{node_project, print, recording, replay, replaying};

#[test]
fn three_failures_among_two_thousand_passes_reach_the_reason() {
    let runners = [
        "bun",
        "cargo",
        "go",
        "jest",
        "minitest",
        "mocha",
        "node-spec",
        "node-tap",
        "pytest",
        "rspec",
        "unittest",
        "vitest",
    ];
    for runner in runners {
        let project = replaying("");
        let agent = project.turn();
        replay(&project, &format!("{runner}/buried"));
        let reason =
            agent.stop().blocks(", 3 failing.").reason().to_lowercase().replace('\'', "\"");
        for [name, expected, actual] in
            [["trims", r#""emma""#, r#"" emma ""#], ["charges", "30", "60"], ["sorts", "b", "c"]]
        {
            let line = reason.lines().find(|line| line.contains(name)).unwrap();
            let (place, message) = line.trim().split_once(' ').unwrap();
            let is_relative = !place.contains("project");
            assert!(
                is_relative && place.ends_with(|c: char| c.is_ascii_digit()),
                "{runner}: {line}"
            );
            assert!(message.contains(expected) && message.contains(actual), "{runner}: {line}");
        }
    }
}

#[test]
#[ignore = "needs Node"]
fn progress_and_new_failures_are_shown() {
    let project = node_project(&[("trims", 1), ("charges", 2), ("sorts", 3), ("counts", 4)]);
    let agent = project.turn();
    project.write("notes.txt", "");
    agent.stop().blocks("exited 1, 3 failing.");

    project
        .edit("shelf.test.js", "equal(1,", "equal(9,")
        .edit("shelf.test.js", "equal(2,", "equal(1,")
        .edit("shelf.test.js", "equal(3,", "equal(1,");
    agent.stop().blocks(
        "tests: `node --test` exited 1, 2 failing (3 last time). Full output: notyet log tests\n  \
         shelf.test.js:2 trims: expected 1, got 9 (new)\n  \
         shelf.test.js:5 counts: expected 1, got 4\n  There is no earlier run",
    );
}

#[test]
#[ignore = "needs Node"]
fn a_syntax_error_is_named_once_and_does_not_look_like_progress() {
    let project = node_project(&[("trims", 2), ("charges", 3)]);
    let agent = project.turn();
    project.write("notes.txt", "");
    agent.stop().blocks("2 failing");

    project.write("fees.js", "const fee = (;\n");
    for file in ["shelf.test.js", "a.test.js", "b.test.js"] {
        project.write(file, "require('./fees');\n");
    }
    agent.stop().blocks(
        "tests: `node --test` exited 1, and not all of it could run. Full output: notyet log tests\n  \
         fees.js:1 SyntaxError: Unexpected token ';'\n  New in this turn.\n\n",
    );
}

#[test]
fn a_noisy_check_cannot_crowd_out_the_others() {
    let noisy = "run = 'seq 500 | sed \"s/.*/app.py:&: problem &/\"; exit 1'";
    let project = replaying(&format!("[check.lint]\n{noisy}\n[check.types]\n{noisy}\n"));
    let agent = project.turn();
    replay(&project, "jest/buried");
    let reason = agent.stop().blocks("sorts shelves").reason();

    let shown: Vec<usize> = reason
        .split("\n\n")
        .filter(|section| section.contains("500 failing"))
        .map(|section| {
            let shown = section.matches("\n  app.py:").count();
            assert!(section.contains(&format!("and {} more\n", 500 - shown)), "{section}");
            shown
        })
        .collect();
    assert!(shown.len() == 2 && shown[0] > 20 && shown[0].abs_diff(shown[1]) <= 2, "{shown:?}");
    assert!(reason.len() <= 3000);
}

#[test]
fn unknown_output_gives_an_excerpt_without_colour_or_progress() {
    let project = replaying("");
    let agent = project.turn();
    let noise: String = (0..300).map(|n| format!("step {n} done\n")).collect();
    print(&project, "1", &format!("{noise}10%\r50%\r\x1b[31mERROR: no shelf\x1b[0m\n{noise}"));
    agent.stop().blocks("\n  ERROR: no shelf\n").never_prints("50%").never_prints("[31m");
}

#[test]
fn places_are_given_from_the_root() {
    let project = Project::new("[check.types]\nrun = 'cat out; exit 2'\ndir = 'web'\n", &[]);
    let agent = project.turn();
    project.write("web/out", recording(&project, "tsc/errors").1);
    agent.stop().blocks("web/src/shelf.ts:3 TS2304: Cannot find name 'missing'.");
}
