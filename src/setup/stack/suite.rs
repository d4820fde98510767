//! Where a project keeps its tests. A test that leaves this set of files has been renamed away.

use std::collections::BTreeSet;

use super::clue;
use super::folder::Folder;
use super::preset::{self, Preset, Suite};

/// The files that hold a test, each with the first group of patterns that names it.
pub fn test_files<'a>(
    suite: &'a Suite,
    folder: Folder<'a>,
) -> impl Iterator<Item = (&'a [String], &'a str)> {
    let test = preset::regex(&suite.test.join("|"));
    let mut seen = BTreeSet::new();
    (suite.files.iter())
        .flat_map(move |group| {
            let named = folder.matching(&[group.clone(), excluding(&suite.except)].concat());
            named.map(|file| (group.as_slice(), file))
        })
        .filter(move |(_, file)| {
            seen.insert(*file) && folder.read(file).is_some_and(|text| test.is_match(&text))
        })
}

pub fn excluding(names: &[String]) -> Vec<String> {
    names.iter().map(|name| format!("!{name}")).collect()
}

/// The suite's patterns, relative to the folder.
pub fn patterns(preset: &Preset, folder: Folder) -> Vec<String> {
    let suite = &preset.suite;
    let found: Vec<_> = test_files(suite, folder).collect();
    let mut groups: Vec<&[String]> = found.iter().map(|(group, _)| *group).collect();
    groups.dedup();
    let in_use = match (groups.is_empty(), suite.usual.is_empty()) {
        (false, _) => groups.concat(),
        (true, false) => suite.usual.clone(),
        (true, true) => suite.files.first().cloned().unwrap_or_default(),
    };

    let is_narrowed = !suite.folders.is_empty()
        || !found.is_empty() && clue::any(&suite.narrowed_by, preset, folder);
    if !is_narrowed {
        return in_use;
    }
    let homes: BTreeSet<Option<&str>> = (found.iter())
        .map(|(_, file)| file.split_once('/').map(|(top, _)| top))
        .chain(suite.folders.iter().map(|top| Some(top.as_str())))
        .collect();
    let within_homes = |pattern: &String| -> Vec<String> {
        if pattern.contains('/') {
            return vec![pattern.clone()];
        }
        let within = |home: &Option<&str>| match home {
            Some(top) => format!("{}/**/{pattern}", globset::escape(top)),
            None => format!("./{pattern}"),
        };
        homes.iter().map(within).collect()
    };
    in_use.iter().flat_map(within_homes).collect()
}
