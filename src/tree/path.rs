//! A path below the project's root, as bytes with forward slashes.

use std::fmt;
use std::ops::Deref;
use std::path::{Path, PathBuf};

use bstr::{ByteSlice, ByteVec};
use serde::{Deserialize, Serialize};

#[derive(Clone, Default, PartialEq, Eq, PartialOrd, Ord, Hash, Deserialize, Serialize)]
#[serde(from = "String", into = "String")]
pub struct RelPath(Vec<u8>);

impl RelPath {
    pub fn new(bytes: impl Into<Vec<u8>>) -> Self {
        Self(bytes.into())
    }

    /// `path` must be relative and without `..`.
    pub fn from_path(path: &Path) -> Self {
        let names = path.iter().map(|name| name.as_encoded_bytes());
        Self(bstr::join("/", names))
    }

    /// Any path, kept as it is so that it can be stored whatever its bytes.
    pub fn verbatim(path: &Path) -> Self {
        Self::new(path.as_os_str().as_encoded_bytes())
    }

    pub fn to_path_buf(&self) -> PathBuf {
        self.0.to_path_lossy().into_owned()
    }

    pub fn join(&self, name: &[u8]) -> Self {
        if self.0.is_empty() { Self::new(name) } else { Self([&self.0, &b"/"[..], name].concat()) }
    }

    pub fn under(&self, root: &Path) -> PathBuf {
        if self.0.is_empty() { root.to_owned() } else { root.join(self.0.to_path_lossy()) }
    }

    /// What follows `dir` and its slash.
    pub fn below(&self, dir: &[u8]) -> Option<&[u8]> {
        if dir.is_empty() { Some(&self.0) } else { self.0.strip_prefix(dir)?.strip_prefix(b"/") }
    }

    pub fn is_within(&self, dir: &Self) -> bool {
        self == dir || self.below(dir).is_some()
    }

    pub fn extension(&self) -> &[u8] {
        let name = self.0.rsplit_once_str("/").map_or(&self.0[..], |(_, name)| name);
        name.rsplit_once_str(".").map_or(&[], |(_, extension)| extension)
    }
}

impl Deref for RelPath {
    type Target = [u8];

    fn deref(&self) -> &[u8] {
        &self.0
    }
}

/// Control characters and invalid UTF-8 are escaped, so this is safe to show and loses nothing.
impl fmt::Display for RelPath {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        let is_plain = |byte: &u8| (b' '..=b'~').contains(byte) && *byte != b'\\';
        if self.0.iter().all(is_plain) {
            return f.write_str(&self.0.to_str_lossy());
        }
        for chunk in self.0.utf8_chunks() {
            for c in chunk.valid().chars() {
                match c {
                    '\\' => f.write_str(r"\\")?,
                    c if c.is_control() => {
                        write!(f, "{}", c.to_string().as_bytes().escape_ascii())?
                    }
                    c => write!(f, "{c}")?,
                }
            }
            write!(f, "{}", chunk.invalid().escape_ascii())?;
        }
        Ok(())
    }
}

impl fmt::Debug for RelPath {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        fmt::Display::fmt(self, f)
    }
}

impl From<String> for RelPath {
    fn from(escaped: String) -> Self {
        if escaped.contains('\\') { Self(Vec::unescape_bytes(escaped)) } else { Self::new(escaped) }
    }
}

impl From<RelPath> for String {
    fn from(path: RelPath) -> Self {
        path.to_string()
    }
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;
    use proptest::test_runner::RngSeed;

    use super::RelPath;

    proptest! {
        #![proptest_config(ProptestConfig { rng_seed: RngSeed::Fixed(1), ..Default::default() })]

        #[test]
        fn any_name_survives_being_stored(bytes: Vec<u8>, text: String) {
            for path in [RelPath::new(bytes), RelPath::new(text)] {
                prop_assert!(!path.to_string().contains(char::is_control));
                prop_assert_eq!(RelPath::from(path.to_string()), path);
            }
        }
    }
}
