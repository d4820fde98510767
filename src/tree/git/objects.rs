//! Reading blobs and trees from git.

use std::collections::{BTreeMap, HashSet};
use std::io::{self, BufRead, BufReader, Read};
use std::path::{Path, PathBuf};

use bstr::ByteSlice;

use super::repo::{Repo, complaint, joined_lines, not_started, output_of, split_lines};
use crate::error::{Context, Error, Result};
use crate::process::MAX_ARGUMENT_BYTES;
use crate::store::MAX_SAVED_BYTES;
use crate::text;
use crate::tree::path::RelPath;
use crate::tree::version::{FileKind, Id, Version};

/// A commit's files below the project's root, sorted by path.
#[derive(Default)]
pub struct TreeListing {
    pub files: Vec<(RelPath, Version)>,
    /// With their commits.
    pub submodules: Vec<(RelPath, String)>,
}

impl TreeListing {
    /// Takes one line of `git ls-tree`.
    fn add(&mut self, line: &[u8]) {
        let Some((fields, path)) = line.split_once_str("\t") else { return };
        let [mode, kind, id] = *fields.split_str(" ").collect::<Vec<_>>() else { return };
        if kind == b"commit" {
            self.submodules.push((RelPath::new(path), id.to_str_lossy().into_owned()));
        }
        self.files.extend(Version::in_commit(mode, id).map(|file| (RelPath::new(path), file)));
    }
}

fn cut_short(error: &io::Error) -> Error {
    Error::new(format!("git stopped answering: {error}")).fix("check that `git status` works here.")
}

impl Repo {
    pub fn tree_of(&self, commit: &str) -> Result<TreeListing> {
        let git = self.command(["ls-tree", "-r", "-z", commit]).stdin_null().stderr_capture();
        let mut reader = BufReader::new(git.reader().map_err(|error| not_started(&error))?);
        let mut listing = TreeListing::default();
        for line in (&mut reader).split(0) {
            listing.add(&line.map_err(|error| cut_short(&error))?);
        }
        match reader.get_ref().try_wait().map_err(|error| cut_short(&error))? {
            Some(output) if output.status.success() => Ok(listing),
            Some(output) => Err(complaint(&output.stderr)),
            None => Err(cut_short(&io::ErrorKind::UnexpectedEof.into())),
        }
    }

    /// A text file's content in a commit. `None` means that the commit has no such file; one that
    /// git cannot produce is an error.
    pub fn text_in(&self, commit: &str, path: &str) -> Result<Option<String>> {
        let listed = self.run(["ls-tree", "-z", commit, "--", path])?;
        let fields = listed.split_str("\t").next().unwrap_or_default().to_str_lossy();
        let [_, "blob", id] = *fields.split(' ').collect::<Vec<_>>() else {
            return Ok(None);
        };
        Ok(Some(text::decode(&self.run(["cat-file", "blob", id])?).into_owned()))
    }

    /// Those of `paths` that are files in `commit`.
    pub fn versions_in(
        &self,
        commit: &str,
        paths: &[&RelPath],
    ) -> Result<BTreeMap<RelPath, Version>> {
        let mut listing = TreeListing::default();
        if paths.iter().map(|path| path.len() + 1).sum::<usize>() > MAX_ARGUMENT_BYTES {
            listing = self.tree_of(commit)?;
        } else {
            let names = paths.iter().map(|path| path.to_os_str_lossy().into_owned());
            let list = ["ls-tree", "-z", commit, "--"].map(Into::into).into_iter().chain(names);
            self.run(list)?.split_str("\0").for_each(|line| listing.add(line));
        }
        let wanted: HashSet<&RelPath> = paths.iter().copied().collect();
        Ok(listing.files.into_iter().filter(|(path, _)| wanted.contains(path)).collect())
    }

    /// Visits the blobs in order: `None` for one that is missing or above `limit`.
    pub fn blobs(
        &self,
        ids: &[Id],
        limit: Option<u64>,
        visit: &mut dyn FnMut(usize, Option<Vec<u8>>) -> Result<()>,
    ) -> Result<()> {
        if ids.is_empty() {
            return Ok(());
        }
        self.fetch_together(ids);
        let git = self.command(["cat-file", "--batch", "--buffer"]).stdin_bytes(joined_lines(ids));
        let git = git.stderr_capture().reader().map_err(|error| not_started(&error))?;
        let mut reader = BufReader::new(git);
        for position in 0..ids.len() {
            let blob = next_blob(&mut reader, limit.unwrap_or(MAX_SAVED_BYTES));
            let blob = blob.map_err(|error| match reader.get_ref().try_wait() {
                Ok(Some(output)) => complaint(&output.stderr),
                _ => cut_short(&error),
            });
            visit(position, blob?)?;
        }
        Ok(())
    }

    /// In a partial clone `cat-file` fetches each missing blob by itself, whereas `pack-objects`
    /// fetches all at once. If this fails, so will the read that follows, and it says why.
    fn fetch_together(&self, ids: &[Id]) {
        let is_partial = || {
            let packs = self.common_dir.join("objects/pack").read_dir();
            let mut paths = packs.into_iter().flatten().flatten().map(|entry| entry.path());
            paths.any(|path| path.extension().is_some_and(|extension| extension == "promisor"))
        };
        if ids.len() > 2 && is_partial() {
            let pack = self.command(["pack-objects", "--stdout", "--window=0", "--compression=0"]);
            let _ = pack.stdin_bytes(joined_lines(ids)).stdout_null().stderr_null().run();
        }
    }

    /// Ours are only the first 40 digits of a SHA-256 id. It is an error if git lacks one.
    pub(in crate::tree) fn whole_ids(&self, files: &[(&RelPath, Version)]) -> Result<Vec<String>> {
        let ids: Vec<Id> = files.iter().map(|(_, version)| version.id).collect();
        if ids.is_empty() {
            return Ok(Vec::new());
        }
        self.fetch_together(&ids);
        let check = ["cat-file", "--batch-check=%(objectname)"];
        let whole: Vec<String> =
            split_lines(&self.run_with_input(&check, joined_lines(&ids))?).collect();
        match whole.iter().position(|answer| answer.contains(' ')) {
            Some(at) => {
                Err(Error::new(format!("git cannot find the committed content of {}", files[at].0))
                    .fix("run `git fsck`, or fetch again."))
            }
            None => Ok(whole),
        }
    }

    /// Writes blobs as a checkout would, through git's filters, below the new folder `scratch`.
    /// Gives each one's place. It takes three processes, however many there are.
    pub(in crate::tree) fn check_out(
        &self,
        files: &[(&RelPath, Version)],
        scratch: &Path,
    ) -> Result<Vec<PathBuf>> {
        let whole_ids = self.whole_ids(files)?;
        let mut entries = Vec::new();
        let mut places = Vec::new();
        let into = scratch.join("files");
        for ((path, version), id) in files.iter().zip(whole_ids) {
            let mode = match version.kind {
                FileKind::Link => "120000",
                FileKind::Executable => "100755",
                FileKind::Plain | FileKind::Opaque => "100644",
            };
            let path = self.prefix.join(path);
            entries.extend([format!("{mode} {id}\t").as_bytes(), &path, b"\0"].concat());
            places.push(path.under(&into));
        }
        std::fs::create_dir_all(&into).on_path("write", &into)?;
        let in_own_index = |arguments: &[&str], input: Vec<u8>| {
            let options = ["-c", "core.splitIndex=false", "-c", "core.sparseCheckout=false"];
            let git =
                self.command_with_index(&[&options, arguments].concat(), &scratch.join("index"));
            output_of(&git.stdin_bytes(input))
        };
        in_own_index(&["update-index", "-z", "--index-info"], entries)?;
        let prefix = format!("--prefix={}/", into.display());
        in_own_index(&["checkout-index", "--all", &prefix], Vec::new())?;
        Ok(places)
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
