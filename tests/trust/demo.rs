//! The demo runs, and prints what the README shows.

use std::fs;

use crate::common::{NOTYET, Output, Project, toolchain};
use crate::manual::ROOT;

#[test]
fn the_demo_is_blocked_caught_and_passed_as_the_readme_shows() {
    let demo = Output::of(
        Project::without_git()
            .command("sh")
            .arg(format!("{ROOT}/examples/demo/run.sh"))
            .env("NOTYET", NOTYET)
            .envs(toolchain()),
    );
    demo.exits(0).prints("attempt 1 of 5").prints("(30, now 60)").prints("notyet: passed");
    let readme = fs::read_to_string(format!("{ROOT}/README.md")).unwrap();
    let block = readme.split("```text\n").nth(1).unwrap().split("```").next().unwrap();
    block.lines().for_each(|line| _ = demo.prints(line));
}
