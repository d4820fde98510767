//! Commands that a project's settings spell out.

use super::task::{Arguments, Task};
use crate::setup::stack::command::{Command, line_of};
use crate::setup::stack::folder::{self, Folder};
use crate::setup::stack::{pattern, shell};

const CARGO_SETTINGS: &str = ".cargo/config.toml";

pub fn cargo_aliases(folder: Folder) -> Vec<String> {
    folder::entries(&folder.document(CARGO_SETTINGS)["alias"]).map(|it| it.0.clone()).collect()
}

pub fn cargo_alias(words: &[String], command: &Command, folder: Folder) -> Option<Task> {
    let (name, passed_on) = words.split_first()?;
    let settings = folder.and_above().map(|it| it.document(CARGO_SETTINGS));
    let mut bodies = settings.map(|it| folder::strings(&it["alias"][name]).join(" "));
    // One that runs a program of the project's, as `xtask` does, tells us no more than its name.
    let body = bodies.find(|body| !body.is_empty()).filter(|body| !body.starts_with("run"))?;
    Some(Task::list(shell::commands(&format!("cargo {body} {}", line_of(passed_on)), command)))
}

/// The runs of cargo-hack with no feature and with all of them stand for those between.
pub fn each_feature(command: &Command) -> Option<Task> {
    let option = pattern::regex(r" --(each-feature|feature-powerset)\b");
    let with = |features| command.with_line(option.replace(&command.line, features));
    let both = [" --all-features", " --no-default-features"].map(with);
    option.is_match(&command.line).then(|| Task::list(both))
}

/// Rails' own workflow runs `test test:system`, of which only the first needs no browser.
pub fn rails_suites(command: &Command) -> Option<Task> {
    let start = pattern::capture(r"^(\S*rails(?: db:\S+)*) test test:system$", &command.line)?;
    Some(Task::list(["test", "test:system"].map(|it| command.with_line(format!("{start} {it}")))))
}

/// `mvn` with no goal runs the pom's `defaultGoal`.
pub fn default_goal(words: &[String], command: &Command, folder: Folder) -> Option<Task> {
    let has_goal =
        !Arguments::parse(words, "-f --file -P -D -s -T", usize::MAX).operands.is_empty();
    let pom = folder.read("pom.xml").filter(|_| !has_goal)?;
    let goals = line_of(pattern::capture("<defaultGoal>([^<]+)<", &pom)?.split_whitespace());
    Some(Task::list([command.with_line(format!("{} {goals}", command.line))]))
}
