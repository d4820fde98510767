//! Small values for the unit tests of the rules.

use crate::check::{Blame, CheckResult, Finding};
use crate::model::{
    Attribution, Author, Baseline, Edit, InForce, Opening, Pinned, Session, Start, Turn,
};
use crate::policy::{Accepted, Check, Policy};
use crate::tree::git::Head;
use crate::tree::{Change, FileKind, Id, RelPath, Snapshot, Version};

pub const SESSION: &str = "ours";
/// The checkout's count of events when the turn of [`session`] began.
pub const TURN: u64 = 10;

/// A file with this content, or with "" no file.
pub fn version(content: &str) -> Option<Version> {
    let id = Id::of(content.as_bytes());
    (!content.is_empty()).then_some(Version {
        id,
        kind: FileKind::Plain,
        size: None,
        mode: None,
        from_git: false,
    })
}

pub fn change(path: &str, before: &str, after: &str) -> Change {
    Change { path: RelPath::new(path), before: version(before), after: version(after) }
}

pub fn attribution(edits: &[(&str, Author)]) -> Attribution {
    let edit = |(path, author): &(&str, Author)| Edit::new(change(path, "old", "new"), *author);
    Attribution::new(edits.iter().map(edit).collect())
}

/// Equal names stand for equal files.
pub fn snapshot(name: &str) -> Snapshot {
    let stored = serde_json::json!({"offset": 0, "checksum": 0, "digest": Id::of(name.as_bytes())});
    serde_json::from_value(stored).unwrap()
}

pub fn in_force(policy: &str) -> InForce {
    let policy = Policy::parse(policy, "the test's policy").unwrap();
    InForce { policy, accepted: Accepted::default(), goal: None, own_files: None }
}

/// A command named `tests` that covers `src/`.
pub fn tests_check() -> Check {
    in_force("[check.tests]\nrun = 'test'\npaths = 'src/'").policy.checks.remove(0)
}

/// A run of [`tests_check`] in which these tests fail.
pub fn failing(tests: &[(&str, Blame)]) -> CheckResult {
    let finding = |(id, blame): &(&str, Blame)| Finding { blame: *blame, ..Finding::new(*id, id) };
    CheckResult::of(&tests_check(), "it failed", tests.iter().map(finding).collect())
}

pub fn turn(start: Start) -> Turn {
    let baseline = Baseline::Snapshot(snapshot("start"));
    Turn::new(
        Opening::new(TURN, start, 0, Pinned::default(), baseline, Head::default()),
        Default::default(),
    )
}

/// A session in the middle of a prompted turn.
pub fn session() -> Session {
    let mut session = Session::new(SESSION);
    session.replace_turn(Some(turn(Start::Prompt)));
    session
}
