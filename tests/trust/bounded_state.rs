//! State stays bounded, and collecting garbage loses nothing that is still needed.

use crate::{project, rounds};

#[test]
fn many_turns_leave_little_behind_and_an_old_finding_can_still_be_undone() {
    let project = project();
    project.write("test/a", "the person's edit");
    let mut session = project.turn();
    project.write("test/a", "the agent's");
    session.stop().blocks("frozen");
    session.hand_over();
    let kilobytes = |path: &str| -> u64 {
        let measured =
            project.sh(&format!("cd '{}'; du -sk {path}", project.state_dir().display()));
        measured.split_whitespace().next().unwrap().parse().unwrap()
    };
    let mut largest = 0;
    for turn in 0..rounds(100) {
        if turn % 10 == 9 {
            session = project.session();
            largest = largest.max(kilobytes("."));
        }
        session.prompt("Go on.");
        project.write("src/app", format!("good {turn}\n{}", " ".repeat(400_000)));
        session.stop().passes();
    }
    // Each session leaves three small files until it expires.
    let allowed = 20_000 + u64::from(rounds(100) / 10) * 12;
    assert!(largest < allowed && kilobytes("checkouts/*/state.json") <= 16, "{largest} KB");
    project.notyet(&["restore", "test/a"]).exits(0);
    assert_eq!(project.read("test/a"), "the person's edit");
}

#[test]
fn a_session_that_has_left_the_state_file_keeps_its_goal_for_thirty_days() {
    let project = project();
    let old = project.session();
    old.slash("goal --run false --attempts 4");
    old.stop().blocks("attempt 1 of 4");
    old.hand_over();
    (0..6).for_each(|_| _ = project.turn().stop());
    old.prompt("Resumed.");
    project.write("src/app", "good, changed");
    old.stop().blocks("attempt 2 of 4");
    old.hand_over();

    (0..6).for_each(|_| _ = project.turn().stop());
    let state = project.state_dir();
    project.sh(&format!(
        "cd '{}'; touch -t 200101010000 tidied sessions/* checkouts/*/sessions/*",
        state.display()
    ));
    let path = project.sh(&format!("ls '{}'/checkouts/*/state.json", state.display()));
    project.edit(path.trim(), "\"tidied_at\":1", "\"tidied_at\":");
    project.turn().stop();
    assert_eq!(
        project.sh(&format!("find '{}' -name 'session_1-*' ! -name '*.lock'", state.display())),
        ""
    );
}
