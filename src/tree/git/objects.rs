//! Reading blobs and trees from git.

use std::ffi::OsString;
use std::io::{self, BufRead, BufReader, Read};

use bstr::ByteSlice;

use super::{Repo, not_started};
use crate::error::{Error, Result};
use crate::process::MAX_ARGUMENT_BYTES;
use crate::store::MAX_SAVED_BYTES;
use crate::text;
use crate::tree::{Id, RelPath, Version};

/// A commit's files below the project's root, sorted by path.
#[derive(Default)]
pub struct TreeListing {
    pub files: Vec<(RelPath, Version)>,
    /// With their commits.
    pub submodules: Vec<(RelPath, String)>,
}

fn cut_short(error: &io::Error) -> Error {
    Error::new(format!("git stopped answering: {error}")).fix("check that `git status` works here.")
}

impl Repo {
    pub fn tree_of(&self, commit: &str) -> Result<TreeListing> {
        let git = self.command(["ls-tree", "-r", "-z", commit]).stdin_null().stderr_null();
        let mut reader = BufReader::new(git.reader().map_err(|error| not_started(&error))?);
        let mut listing = TreeListing::default();
        for line in (&mut reader).split(0) {
            let line = line.map_err(|error| cut_short(&error))?;
            let Some((fields, path)) = line.split_once_str("\t") else {
                continue;
            };
            let mut fields = fields.split_str(" ");
            let (mode, id) = (fields.next().unwrap_or_default(), fields.nth(1).unwrap_or_default());
            match Version::in_commit(mode, id) {
                Some(version) => listing.files.push((RelPath::new(path), version)),
                None => {
                    listing.submodules.push((RelPath::new(path), id.to_str_lossy().into_owned()))
                }
            }
        }
        if !matches!(reader.get_ref().try_wait(), Ok(Some(output)) if output.status.success()) {
            // Run again for git's own words.
            self.run(["ls-tree", commit])?;
            return Err(cut_short(&io::ErrorKind::UnexpectedEof.into()));
        }
        Ok(listing)
    }

    /// A text file's content in a commit; `None` if it is not there.
    pub fn text_in(&self, commit: &str, path: &str) -> Result<Option<String>> {
        let git = self.command(["cat-file", "blob", &format!("{commit}:./{path}")]).stdin_null();
        Ok(super::output_of(&git)?.ok().map(|bytes| text::decode(&bytes).into_owned()))
    }

    /// Visits the blobs in order: `None` for one that is missing or above `limit`.
    pub fn blobs(
        &self,
        ids: &[Id],
        limit: Option<u64>,
        visit: &mut dyn FnMut(usize, Option<Vec<u8>>) -> Result<()>,
    ) -> Result<()> {
        let asked: String = ids.iter().map(|id| format!("{id}\n")).collect();
        let git =
            self.command(["cat-file", "--batch", "--buffer"]).stdin_bytes(asked).stderr_null();
        let mut reader = BufReader::new(git.reader().map_err(|error| not_started(&error))?);
        for position in 0..ids.len() {
            let blob = next_blob(&mut reader, limit.unwrap_or(MAX_SAVED_BYTES));
            visit(position, blob.map_err(|error| cut_short(&error))?)?;
        }
        Ok(())
    }

    /// A blob as a checkout would write it to `path`.
    pub fn filtered_blob(&self, id: Id, path: &RelPath) -> Result<Vec<u8>> {
        let mut at = OsString::from("--path=");
        at.push(self.prefix.join(path).to_os_str_lossy());
        self.run(["cat-file".into(), "--filters".into(), at, OsString::from(id.to_string())])
    }

    /// The ids that `git add` would give these files.
    pub fn ids_after_filters(&self, paths: &[&RelPath]) -> Result<Vec<Option<Id>>> {
        let longest = paths.iter().map(|path| path.len() + 1).max().unwrap_or(1);
        let mut ids = Vec::new();
        for batch in paths.chunks((MAX_ARGUMENT_BYTES / longest).max(1)) {
            let names = batch.iter().map(|path| path.to_os_str_lossy().into_owned());
            let printed = self.run(["hash-object".into(), "--".into()].into_iter().chain(names))?;
            ids.extend(ByteSlice::lines(&printed[..]).map(Id::from_hex));
        }
        Ok(ids)
    }
}

fn next_blob(reader: &mut impl BufRead, limit: u64) -> io::Result<Option<Vec<u8>>> {
    let mut header = String::new();
    if reader.read_line(&mut header)? == 0 {
        return Err(io::ErrorKind::UnexpectedEof.into());
    }
    let Some(size) = header.split_whitespace().nth(2).and_then(|size| size.parse::<u64>().ok())
    else {
        return Ok(None);
    };
    let mut blob = vec![0; if size <= limit { size as usize } else { 0 }];
    reader.read_exact(&mut blob)?;
    // What was not kept, and the newline after each blob.
    io::copy(&mut reader.take(size + 1 - blob.len() as u64), &mut io::sink())?;
    Ok((size <= limit).then_some(blob))
}
