//! Where the state is, and how its files and the user's are written.

use std::fs;
use std::io::{self, Write};
use std::path::{Path, PathBuf};
use std::time::{SystemTime, UNIX_EPOCH};

use etcetera::BaseStrategy;

use crate::error::{Context, Error, ErrorKind, Result};
use crate::text;

pub const STATE_VARIABLE: &str = "NOTYET_STATE_DIR";

pub fn state_dir() -> Result<PathBuf> {
    let fix = format!("set {STATE_VARIABLE} to an absolute path outside the project.");
    match std::env::var_os(STATE_VARIABLE).filter(|dir| !dir.is_empty()).map(PathBuf::from) {
        Some(dir) if dir.is_absolute() => Ok(dir),
        // It would move with every `cd`, and the counters with it.
        Some(_) => Err(Error::new(format!("{STATE_VARIABLE} is a relative path")).fix(fix)),
        None => {
            let base = etcetera::choose_base_strategy().map_err(|_| {
                Error::new("there is no home directory to keep state in")
                    .of_kind(ErrorKind::Unwritable)
                    .fix(fix)
            })?;
            // Windows has no state directory; its cache directory is the local application data.
            Ok(base.state_dir().unwrap_or_else(|| base.cache_dir()).join("notyet"))
        }
    }
}

/// The error for a failed write below the state directory.
pub fn unwritable(path: &Path, cause: &io::Error) -> Error {
    Error::new(format!("cannot write state to {}: {cause}", path.display()))
        .of_kind(ErrorKind::Unwritable)
        .fix(format!("make that writable and free some space, or set {STATE_VARIABLE}."))
}

/// A file name for any text: readable, and unable to leave its directory.
pub fn file_name(name: &[u8]) -> String {
    let readable = name[name.len().saturating_sub(32)..]
        .iter()
        .map(|byte| if byte.is_ascii_alphanumeric() { char::from(*byte) } else { '_' });
    format!("{}-{}", readable.collect::<String>(), text::digest([name]))
}

/// Seconds since the epoch.
pub fn now() -> u64 {
    SystemTime::now().duration_since(UNIX_EPOCH).map_or(0, |time| time.as_secs())
}

pub fn epoch_ms(time: SystemTime) -> u64 {
    time.duration_since(UNIX_EPOCH).map_or(0, |time| time.as_millis() as u64)
}

pub fn create_private_dir(path: &Path) -> io::Result<()> {
    let mut builder = fs::DirBuilder::new();
    #[cfg(unix)]
    std::os::unix::fs::DirBuilderExt::mode(&mut builder, 0o700);
    builder.recursive(true).create(path)
}

/// Runs `create`, and again once the directory that it needs exists.
fn in_parent<T>(path: &Path, create: impl Fn() -> io::Result<T>) -> Result<T> {
    let made = match create() {
        Err(error) if error.kind() == io::ErrorKind::NotFound => {
            create_private_dir(path.parent().unwrap_or(path)).and_then(|()| create())
        }
        other => other,
    };
    made.map_err(|error| unwritable(path, &error))
}

/// Opens or creates a private file.
pub fn open_private(path: &Path, options: &mut fs::OpenOptions) -> Result<fs::File> {
    #[cfg(unix)]
    std::os::unix::fs::OpenOptionsExt::mode(options, 0o600);
    let options = options.create(true);
    in_parent(path, || options.open(path))
}

/// Replaces a private file in one step.
pub fn write_private(path: &Path, bytes: &[u8]) -> Result<()> {
    in_parent(path, || {
        let mut file = tempfile::NamedTempFile::new_in(path.parent().unwrap_or(path))?;
        file.as_file_mut().write_all(bytes)?;
        file.persist(path)?;
        Ok(())
    })
}

/// Replaces one of the user's files in one step, keeping its mode and any symlink to it.
pub fn write_user_file(path: &Path, bytes: &[u8]) -> Result<()> {
    let target = dunce::canonicalize(path).unwrap_or_else(|_| path.to_owned());
    let write = || -> io::Result<()> {
        let dir = target.parent().unwrap_or(&target);
        fs::create_dir_all(dir)?;
        // Made like any new file, so that the user's umask applies.
        let mut file = tempfile::Builder::new().make_in(dir, |path| fs::File::create_new(path))?;
        if let Ok(metadata) = target.metadata() {
            file.as_file().set_permissions(metadata.permissions())?;
        }
        file.write_all(bytes)?;
        file.persist(&target)?;
        Ok(())
    };
    write().on_path("write", path)
}

/// A state file's bytes; `None` if there is none.
pub fn read(path: &Path) -> Result<Option<Vec<u8>>> {
    match fs::read(path) {
        Err(error)
            if matches!(error.kind(), io::ErrorKind::NotFound | io::ErrorKind::NotADirectory) =>
        {
            Ok(None)
        }
        other => other.map(Some).on_path("read state from", path),
    }
}
