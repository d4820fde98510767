//! The rake tasks that only stand for others, such as `task default: %i[spec rubocop]`.

use super::task::Task;
use crate::setup::stack::command::{Command, line_of};
use crate::setup::stack::folder::Folder;
use crate::setup::stack::pattern;

const NEEDS: &str = r#"^\s*task[ (]+:?["']?([\w:]*\w)["']?(?::\s|\s*=>)\s*(%[iw]\([^)]*\)|(?:%[iw])?\[[^\]]*\]|\S+)"#;
const LIBRARY_TASK: &str = r#"(RSpec::Core::RakeTask|RuboCop::RakeTask|TestTask)\.(?:new|create)[ (]*(?:[:"']([\w:]+))?(.*\bdo\b|.*\{)?.*"#;

/// `None` for a task that does the work itself.
pub fn task(words: &[String], command: &Command, folder: Folder) -> Option<Task> {
    let text = folder.read("Rakefile")?;
    let call = |name: &str| command.with_line(line_of(["rake", name]));
    let names: Vec<&String> =
        words.iter().filter(|it| !it.starts_with('-') && !it.contains('=')).collect();
    let name = match names[..] {
        [] => "default",
        [name] => name.as_str(),
        _ => return Some(Task::list(names.iter().map(|name| call(name)))),
    };
    for found in pattern::regex(LIBRARY_TASK).captures_iter(&text) {
        let (usual_name, program) = match &found[1] {
            "TestTask" => ("test", None),
            "RuboCop::RakeTask" if text.contains("cookstyle") => ("rubocop", Some("cookstyle")),
            "RuboCop::RakeTask" => ("rubocop", Some("rubocop")),
            _ => ("spec", Some("rspec")),
        };
        if found.get(2).map_or(usual_name, |it| it.as_str())
            == name.rsplit(':').next().unwrap_or(name)
        {
            // A block under another name mostly chooses other files.
            let program = program.filter(|_| name == usual_name || found.get(3).is_none());
            // The tests may read what a task before them makes.
            let program = program.filter(|_| !found[0].contains("=>"));
            return program.map(|program| Task::list([command.with_line(program)]));
        }
    }
    let mut needs = Vec::new();
    for found in pattern::regex(NEEDS).captures_iter(&text).filter(|found| &found[1] == name) {
        let list = found[2].trim_start_matches("%i").trim_start_matches("%w");
        needs.extend(pattern::capture_all(r"(\w[\w:]*)", list).into_iter().map(call));
    }
    // `test` is a program in its own right, whatever it needs first.
    let is_test_suite = name == "test" && folder.has_folder("test");
    (!needs.is_empty() && !is_test_suite).then(|| Task::list(needs))
}
