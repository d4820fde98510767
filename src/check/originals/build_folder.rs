//! The copy's own build folder, which is kept between runs so that dependencies are built once.

use std::fs;
use std::io;
use std::path::{Path, PathBuf};

use super::copy;
use super::definition::Definition;
use super::request::Request;

const MAX_BYTES: u64 = 4 << 30;

/// Starts it from copies of what the real build has compiled. The project's own code is newer in
/// the copy, and so is compiled again. Without a seed the first run is slower, and no less right.
pub fn seed(request: &Request, definition: &Definition, build: &Path) {
    let folders: Vec<&String> = definition.guards.iter().flat_map(|guard| &guard.seed).collect();
    if folders.is_empty() || build.exists() {
        return;
    }
    let dir = definition.dir.under(&request.tree.root);
    let unfinished = build.with_extension("new");
    let fill = || -> io::Result<()> {
        let mut room = MAX_BYTES / 2;
        for folder in folders {
            let (top, inner) = folder.split_once('/').unwrap_or((folder, ""));
            let mut above = dir.ancestors().take_while(|it| it.starts_with(&request.tree.root));
            let real = above.find_map(|it| Some(it.join(top)).filter(|it| it.is_dir()));
            let real = real.ok_or(io::ErrorKind::NotFound)?;
            // Programs are the project's own, and the largest files.
            let is_program = |file: &Path| file.extension().is_none() && inner.ends_with("deps");
            for (file, metadata) in
                files_below(&real.join(inner)).into_iter().filter(|it| !is_program(&it.0))
            {
                room = room.checked_sub(metadata.len()).ok_or(io::ErrorKind::FileTooLarge)?;
                let target = unfinished.join(file.strip_prefix(&real).map_err(io::Error::other)?);
                fs::create_dir_all(target.parent().unwrap_or(&unfinished))?;
                fs::copy(&file, &target)?;
                copy::set_time(&target, metadata.modified()?)?;
            }
        }
        fs::rename(&unfinished, build)
    };
    copy::remove(&unfinished);
    if fill().is_err() {
        copy::remove(&unfinished);
    }
}

/// Removes it if it has outgrown its limit.
pub fn trim(build: &Path) {
    if files_below(build).iter().map(|(_, metadata)| metadata.len()).sum::<u64>() > MAX_BYTES {
        copy::remove(build);
    }
}

fn files_below(dir: &Path) -> Vec<(PathBuf, fs::Metadata)> {
    let entries = fs::read_dir(dir).into_iter().flatten().flatten();
    let listed = entries.flat_map(|entry| match entry.metadata() {
        Ok(metadata) if metadata.is_dir() => files_below(&entry.path()),
        Ok(metadata) if metadata.is_file() => vec![(entry.path(), metadata)],
        _ => Vec::new(),
    });
    listed.collect()
}
