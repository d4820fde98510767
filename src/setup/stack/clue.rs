//! A data file's questions about a folder.

use serde::Deserialize;

use super::folder::Folder;

/// A glob may match thousands of files, and a sample of them answers as well.
const MOST_READ: usize = 60;

/// Holds when all the fields that it gives hold. A list of clues holds when any one does.
#[derive(Default, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct Clue {
    /// Globs, from the folder. A file matches one of them.
    file: Vec<String>,
    /// A regex that is found in that file.
    matches: Option<String>,
    /// `file` may also start in a folder above, as a workspace's settings do.
    or_above: bool,
    with: Vec<Clue>,
    without: Vec<Clue>,
}

pub fn any(clues: &[Clue], folder: Folder) -> bool {
    clues.iter().any(|clue| clue.holds(folder))
}

/// An empty list sets no condition.
pub fn allow(clues: &[Clue], folder: Folder) -> bool {
    clues.is_empty() || any(clues, folder)
}

impl Clue {
    fn holds(&self, folder: Folder) -> bool {
        let depth = if self.or_above { usize::MAX } else { 1 };
        (self.file.is_empty() || folder.and_above().take(depth).any(|it| self.is_in(it)))
            && allow(&self.with, folder)
            && !any(&self.without, folder)
    }

    fn is_in(&self, folder: Folder) -> bool {
        let fits = |file: &str| self.matches.iter().all(|regex| folder.mentions(file, regex));
        self.file.iter().any(|glob| {
            if glob.contains(['*', '{']) {
                let files = folder.matching(glob).filter(|it| !it.contains("/fixtures/"));
                files.take(MOST_READ).any(fits)
            } else {
                folder.has(glob) && fits(glob)
            }
        })
    }

    #[cfg(test)]
    pub fn regexes(&self) -> Vec<&String> {
        let inner = self.with.iter().chain(&self.without).flat_map(Self::regexes);
        self.matches.iter().chain(inner).collect()
    }
}
