//! One change that `init` makes to one file.

use std::fs;
use std::path::{Path, PathBuf};

use super::registration::Refusal;
use crate::error::{Context, Error, Result};
use crate::policy::read_text;
use crate::store;

const BYTE_ORDER_MARK: &str = "\u{feff}";

pub struct Step {
    pub path: PathBuf,
    pub action: Action,
    pub remark: String,
}

pub enum Action {
    Create(String),
    Update(String),
    Delete,
    Keep,
}

impl Step {
    pub fn new(path: PathBuf, action: Action, remark: &str) -> Self {
        Self { path, action, remark: remark.to_owned() }
    }

    /// Folders that this leaves empty go too, up to but not including `top`.
    pub fn apply(&self, top: &Path) -> Result<()> {
        match &self.action {
            Action::Create(text) | Action::Update(text) => {
                store::write_user_file(&self.path, text.as_bytes())
            }
            Action::Delete => {
                fs::remove_file(&self.path).on_path("delete", &self.path)?;
                let is_below_top = |dir: &&Path| *dir != top && dir.starts_with(top);
                // Only an empty directory can be removed, so the first that fails ends this.
                let mut parents = self.path.ancestors().skip(1).take_while(is_below_top);
                let _ = parents.try_for_each(fs::remove_dir);
                Ok(())
            }
            Action::Keep => Ok(()),
        }
    }
}

impl Action {
    /// `edit` gives a file's new text, or `None` if the file is no longer needed.
    pub fn of_edit(
        path: &Path,
        edit: impl FnOnce(&str) -> Result<Option<String>, Refusal>,
    ) -> Result<Self> {
        let refuse = |why: Refusal| {
            Error::new(format!("cannot edit {}: {why}", path.display()))
                .fix("correct that file and run this again. Nothing was changed.")
        };
        let exists = read_text(path)?.is_some();
        if !exists && path.is_symlink() {
            return Err(refuse("it is a link to a file that does not exist".into()));
        }
        // Decoded text would not be written back as it was.
        let bytes = if exists { fs::read(path).on_path("read", path)? } else { Vec::new() };
        let whole = String::from_utf8(bytes).map_err(|_| refuse("it is not UTF-8 text".into()))?;
        let text = whole.trim_start_matches(BYTE_ORDER_MARK);
        let mark = &whole[..whole.len() - text.len()];
        Ok(match edit(text).map_err(refuse)? {
            Some(edited) if edited == text => Self::Keep,
            Some(edited) if exists => Self::Update(format!("{mark}{edited}")),
            Some(edited) => Self::Create(edited),
            // The link, and the file behind it, are the user's.
            None if path.is_symlink() => Self::Update(format!("{mark}{{}}\n")),
            None => Self::Delete,
        })
    }
}
