//! One failing test or diagnostic, as a reader found it.

use super::place::Place;

#[derive(Debug, Clone, Copy, PartialEq, Eq, serde::Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum FailureKind {
    /// A named test that ran and failed.
    Test,
    /// A message from a linter or type checker.
    Diagnostic,
    /// A compile, import or collection error, or a crash. It is never excusable, and its
    /// vanishing is no finding.
    Fatal,
}

#[derive(Debug, Clone, PartialEq, Eq)]
pub struct Failure {
    pub kind: FailureKind,
    /// One readable line that survives moved lines, timings, seeds and another checkout.
    /// It may repeat.
    pub id: String,
    /// The id under which the test is listed when it passes. A subtest has its parent's.
    pub test: String,
    /// May be empty for a diagnostic.
    pub name: String,
    pub place: Option<Place>,
    /// One line of at most 300 bytes, with the expected and actual values.
    pub detail: String,
    /// A digest of the whole message, without line numbers or what varies from run to run.
    pub manner: String,
    /// What looks like a path in its text, with the test's own file first. Each is absolute or
    /// relative to the command's directory, and may not exist.
    pub paths: Vec<String>,
    /// The folder in which a task runner ran it. Otherwise empty.
    pub package: String,
    /// The tool's totals count its test once more, as with an error in teardown.
    pub is_counted_again: bool,
}

impl Failure {
    pub fn is_fatal(&self) -> bool {
        self.kind == FailureKind::Fatal
    }

    /// As seen from the directory in which `package` lies.
    pub(super) fn in_package(mut self, package: &str) -> Self {
        if package.is_empty() {
            return self;
        }
        for id in [&mut self.id, &mut self.test] {
            *id = id_in_package(id, package).unwrap_or_else(|| format!("{package} > {id}"));
        }
        for path in self.paths.iter_mut().chain(self.place.as_mut().map(|place| &mut place.path)) {
            if !std::path::Path::new(path).has_root() {
                *path = format!("{package}/{path}");
            }
        }
        if self.place.is_none() {
            self.name = format!("{package} > {}", self.name);
        }
        Self { package: package.to_owned(), ..self }
    }
}

/// Splits an id after its first part, which is the file where the tool gives one.
pub fn split_id(id: &str) -> (&str, &str) {
    let ends = [" > ", "::", ": "].into_iter().filter_map(|separator| id.find(separator));
    id.split_at(ends.min().unwrap_or(id.len()))
}

/// An id that starts with a file, with the package's folder before that file.
pub fn id_in_package(id: &str, package: &str) -> Option<String> {
    let (_, extension) = split_id(id).0.rsplit_once('.')?;
    let is_file = (1..=6).contains(&extension.len())
        && extension.bytes().all(|letter| letter.is_ascii_lowercase());
    (is_file && !package.is_empty()).then(|| format!("{package}/{id}"))
}
