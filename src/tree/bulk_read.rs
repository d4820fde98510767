//! Reads many files of a snapshot, with three system calls for each.

use std::io::{self, Read};

use bstr::ByteSlice;
use rayon::prelude::*;

use super::disk::Dir;
use super::path::RelPath;
use super::version::Version;
use super::work_tree::Tree;
use crate::error::Result;

/// One thread's share at a time. Neighbours mostly lie in one folder, which is opened once.
const CHUNK: usize = 128;
/// From this many files on, some are unlikely to be in memory, and threads mostly wait for the disk.
const MANY_FILES: usize = 2000;
const WAITING_THREADS: usize = 16;
const WHOLE_BYTES: u64 = 1 << 20;

#[derive(Default)]
struct Reader<'a> {
    folder: Option<(&'a [u8], Dir)>,
    buffer: Vec<u8>,
}

impl<'a> Reader<'a> {
    /// `None` unless the file is small and has the size that the snapshot gives.
    fn whole(&mut self, tree: &Tree, path: &'a RelPath, version: Version) -> Option<&[u8]> {
        let size = version.size.filter(|size| version.kind.is_regular() && *size <= WHOLE_BYTES)?;
        let (folder, name) = path.rsplit_once_str("/").unwrap_or((b"", path));
        if self.folder.as_ref().is_none_or(|(open, _)| *open != folder) {
            let dir = Dir::open_root(&RelPath::new(folder).under(&tree.root)).ok()?;
            self.folder = Some((folder, dir));
        }
        // Asking for one byte more shows that the file ends there, without a second read.
        let room = size as usize + 1;
        self.buffer.resize(self.buffer.len().max(room), 0);
        let mut file = self.folder.as_ref()?.1.open_file(name).ok()?;
        let length = file.read(&mut self.buffer[..room]).ok()?;
        (length as u64 == size).then(|| &self.buffer[..length])
    }
}

impl Tree {
    /// Gives what `visit` makes of each file as it is on disk, in the order of `files`.
    pub fn read_each<T: Send>(
        &self,
        files: &[(RelPath, Version)],
        visit: impl Fn(&RelPath, &mut dyn Read) -> Result<T> + Sync,
    ) -> Vec<Result<T>> {
        let read_chunk = |chunk: &[(RelPath, Version)]| {
            let mut reader = Reader::default();
            let mut results = Vec::with_capacity(chunk.len());
            for (path, version) in chunk {
                results.push(match reader.whole(self, path, *version) {
                    Some(bytes) => visit(path, &mut io::Cursor::new(bytes)),
                    // The ordinary way reads any file, or says why it cannot.
                    None => (self.open_on_disk(path, version.kind))
                        .and_then(|mut file| visit(path, &mut file)),
                });
            }
            results
        };
        if files.len() <= CHUNK {
            return read_chunk(files);
        }
        let in_parallel = || files.par_chunks(CHUNK).flat_map_iter(read_chunk).collect();
        let threads = WAITING_THREADS.max(rayon::current_num_threads());
        let pool = (files.len() >= MANY_FILES)
            .then(|| rayon::ThreadPoolBuilder::new().num_threads(threads).build().ok());
        match pool.flatten() {
            Some(pool) => pool.install(in_parallel),
            None => in_parallel(),
        }
    }
}
