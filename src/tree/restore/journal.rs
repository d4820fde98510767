//! Steps in the work tree that can be taken back, if a later one fails.

use std::fs;
use std::io;
use std::path::{Path, PathBuf};

use crate::tree::disk;

enum Step {
    Moved { from: PathBuf, to: PathBuf },
    MadeFolder(PathBuf),
}

#[derive(Default)]
pub struct Journal(Vec<Step>);

impl Journal {
    pub fn move_to(&mut self, from: &Path, to: &Path) -> io::Result<()> {
        move_file(from, to)?;
        self.0.push(Step::Moved { from: from.to_owned(), to: to.to_owned() });
        Ok(())
    }

    pub fn make_folders(&mut self, dir: &Path) -> io::Result<()> {
        let missing: Vec<&Path> = dir.ancestors().take_while(|dir| !dir.exists()).collect();
        for dir in missing.into_iter().rev() {
            fs::create_dir(dir)?;
            self.0.push(Step::MadeFolder(dir.to_owned()));
        }
        Ok(())
    }

    /// Takes back as much as it can, and gives the first failure.
    pub fn roll_back(self) -> io::Result<()> {
        let mut result = Ok(());
        for step in self.0.into_iter().rev() {
            result = result.and(match step {
                Step::Moved { from, to } => move_file(&to, &from),
                Step::MadeFolder(dir) => fs::remove_dir(dir),
            });
        }
        result
    }
}

/// Copies a file with its mode, or a link as a link.
pub fn copy_file(from: &Path, to: &Path) -> io::Result<()> {
    if from.is_symlink() {
        return disk::link(fs::read_link(from)?.as_os_str().as_encoded_bytes(), to);
    }
    fs::copy(from, to).map(drop)
}

fn move_file(from: &Path, to: &Path) -> io::Result<()> {
    match fs::rename(from, to) {
        // Part of a project may be a mount of its own.
        Err(error) if error.kind() == io::ErrorKind::CrossesDevices => {
            copy_file(from, to).and_then(|()| fs::remove_file(from))
        }
        other => other,
    }
}
