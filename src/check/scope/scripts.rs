//! What a check's command starts in turn: package scripts, task files and shell scripts.

use std::collections::BTreeSet;
use std::path::Path;

use super::file_role::extension;
use super::words::words;
use crate::text;

/// The command, followed by the text of the scripts that it may start. `None` if one is unreadable.
pub fn with_scripts(mut command: String, dir: &Path) -> Option<String> {
    let read = |name: &str| match dir.join(name) {
        path if path.is_file() => Some(text::decode(&std::fs::read(path).ok()?).into_owned()),
        _ => Some(String::new()),
    };
    let mut files = BTreeSet::new();
    for word in words(&command) {
        files.extend(match word.text {
            "make" => vec!["Makefile", "makefile", "GNUmakefile"],
            "just" => vec!["justfile", "Justfile"],
            "task" => vec!["Taskfile.yml", "Taskfile.yaml"],
            "tox" => vec!["tox.ini", "tox.toml", "pyproject.toml"],
            "nox" => vec!["noxfile.py"],
            "rake" => vec!["Rakefile"],
            script
                if script.ends_with(".sh")
                    || script.contains('/') && extension(script).is_empty() =>
            {
                vec![script]
            }
            _ => Vec::new(),
        });
    }
    let scripts: Vec<String> = files.into_iter().map(read).collect::<Option<_>>()?;
    // A program, as opposed to a script, says nothing by the words that it happens to hold.
    for script in scripts.iter().filter(|script| !script.contains('\0')) {
        command = format!("{command}\n{script}");
    }
    let manifest: serde_json::Value =
        serde_json::from_str(&read("package.json")?).unwrap_or_default();
    let mut waiting: Vec<_> = manifest["scripts"].as_object().into_iter().flatten().collect();
    // `lint:md` goes with `lint`, since patterns such as `lint:*` start it.
    let is_called = |name: &str, command: &str| {
        let family = name.split(':').next().unwrap_or(name);
        let base = family.strip_prefix("pre").or(family.strip_prefix("post")).unwrap_or(family);
        words(command).any(|word| word.text == family || word.text == base)
    };
    while let Some(index) = waiting.iter().position(|(name, _)| is_called(name, &command)) {
        command = format!("{command}\n{}", waiting.swap_remove(index).1);
    }
    Some(command)
}
