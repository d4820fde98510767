//! The files of the project's that a script reads with `source`.

use regex::Captures;

use crate::setup::stack::folder::Folder;
use crate::setup::stack::pattern;

/// The path without what is worked out before it, as in `"$(dirname "$0")/lib.sh"`.
const SOURCING: &str = r#"^[ \t]*(?:source|\.) +"?(?:\$[^;&|\n]*?[)}\w]"?/)?([\w./-]+)"?"#;
const DEFINES_A_FUNCTION: &str = r"^(function \w|[\w:.-]+ *\(\))";

/// With the text of each that defines a function, and the exports of any other.
/// `folder` is where the script runs, and `home` the way from there to where it is kept.
pub fn with_sourced_files(script: &str, folder: Folder, home: &str) -> String {
    let included = |found: &Captures| {
        let beside = || folder.read(&format!("./{home}/{}", &found[1]));
        let text = folder.read(&found[1]).or_else(beside).unwrap_or_default();
        if pattern::is_match(DEFINES_A_FUNCTION, &text) {
            return format!("{text}\n{}", &found[0]);
        }
        let exports = pattern::capture_all(r"^(export \w+=[^#\n]*)", &text);
        exports.iter().map(|it| format!("{it}; ")).collect::<String>() + &found[0]
    };
    pattern::regex(SOURCING).replace_all(script, included).into_owned()
}
