//! A script of the project's own, such as `scripts/test`.

use super::task::{Kind, Task};
use crate::setup::stack::command::Command;
use crate::setup::stack::context::{self, INTERPRETER};
use crate::setup::stack::folder::{self, Folder};
use crate::setup::stack::program::Language;
use crate::setup::stack::{catalogue, pattern, shell};

pub fn script(words: &[String], command: &Command, folder: Folder) -> Option<Task> {
    let interpreter = pattern::capture(&format!("^(sh|bash|zsh|{INTERPRETER}) "), &command.line);
    let is_shell = interpreter.is_some_and(|it| it.ends_with("sh"));
    let skipped = interpreter
        .map_or(0, |_| 1 + words[1..].iter().take_while(|it| it.starts_with('-')).count());
    let (file, arguments) = words[skipped..].split_first()?;
    if is_shell && words[..skipped].iter().any(|it| it.starts_with('-') && it.ends_with('c')) {
        return Some(Task::list(shell::commands(file, command)));
    }
    if catalogue::program(&command.line).is_some() || (interpreter.is_none() && !file.contains('/'))
    {
        return None;
    }
    let text = folder.read(file)?;
    let name = folder::base_name(file).split('.').next().unwrap_or_default();
    // The folder says what a script such as `tests/run.sh` is.
    let is_among_tests =
        pattern::is_match(r"^(\./)?tests?/[^/]+$", file) && catalogue::role_of_task(name).is_none();
    let shell_name = if is_among_tests { format!("test-{name}") } else { name.to_owned() };
    if !is_shell && !pattern::is_match(r"\A#!.*\b(ba|z)?sh\b", &text) && !file.ends_with(".sh") {
        // Only its name tells what it does.
        let line = context::with_plain_name(&command.line, file);
        let step = command.with_line(format!("script {line}"));
        let language =
            if interpreter == Some("python3") { Language::Python } else { Language::Other };
        return catalogue::role_of_task(name)
            .map(|_| Task::new(name, Kind::Recipe, vec![step]).launched_as(language));
    }
    let mut caller = command.clone();
    caller.variables.insert("0".into(), file.clone());
    caller.variables.insert("@".into(), arguments.join(" "));
    caller.variables.extend(
        arguments
            .iter()
            .zip(1..)
            .map(|(word, number): (_, u32)| (number.to_string(), word.clone())),
    );
    let text = shell::with_sourced_files(&text, folder, folder::parent(file));
    Some(Task::new(&shell_name, Kind::Recipe, shell::commands(&text, &caller)))
}
