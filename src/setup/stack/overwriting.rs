//! Whether a command that is no fixer changes the project's own files all the same.

use super::command::{self, Command};
use super::folder::Folder;
use super::pattern;

const OUTPUT: &str = r" (?:-o|--out(?:put)?(?:-?(?:file|dir))?)[= ](\S+)";
const MEASURES: &str = r"\b(nyc|c8) | --(coverage|collect-?[cC]overage)\b";
const REPORTS: &str = "{coverage/{index.html,lcov.info,coverage-*.json},.nyc_output/*}";
/// It copies what a folder holds, and so may replace anything in its target.
const COPIES_MANY: &str = r"^(cp|rsync) (-\w*[rRa]|\S*\*)";

/// Whether it is told to write into a folder at the top that git ignores.
pub fn names_an_unkept_output(line: &str, folder: Folder) -> bool {
    let output = pattern::capture(OUTPUT, line).map(|it| it.trim_start_matches("./"));
    output.and_then(|it| it.split('/').next()).is_some_and(|top| {
        let rule = format!(r"^/?{}/?$", regex::escape(top));
        !folder.has_folder(top) && !folder.has(top) && folder.mentions(".gitignore", &rule)
    })
}

/// `line` is that of `command`, from where its program starts.
pub fn changes_kept_files(command: &Command, line: &str, folder: Folder) -> bool {
    let words = command::words(line);
    let operands: Vec<&str> =
        words.iter().skip(1).map(String::as_str).filter(|it| !it.starts_with('-')).collect();
    let holds_kept_files = |path: &&str| {
        let path = path.trim_start_matches("./").trim_end_matches('/');
        folder.has(path) || folder.has_folder(path) || folder.has_any(path)
    };
    let hits_an_operand = match (words.first().map(String::as_str), operands.split_last()) {
        (Some("rm" | "rimraf"), _) => operands.iter().any(holds_kept_files),
        (Some("mv"), Some((target, sources))) => {
            folder.has(target) || sources.iter().any(holds_kept_files)
        }
        (Some("cp" | "rsync" | "ln" | "tee" | "sponge" | "truncate"), Some((target, _))) => {
            folder.has(target)
                || (pattern::is_match(COPIES_MANY, line)
                    && *target != "."
                    && holds_kept_files(target))
        }
        _ => false,
    };
    let outputs = command.outputs.iter().map(String::as_str);
    let writes_a_report = pattern::is_match(MEASURES, &command.line) && folder.has_any(REPORTS);
    hits_an_operand
        || writes_a_report
        || outputs.chain(pattern::capture(OUTPUT, line)).any(|file| folder.has(file))
}
