//! The checks chosen so far. A candidate joins them only if it adds something.

use std::collections::BTreeSet;

use super::candidate::Candidate;
use super::folder::{self, Files, Folder};
use super::part::Part;
use super::program::{Language, Role};
use super::{features, launcher, workspace};

/// CI may run one program in dozens of ways, and a stop cannot wait for them all.
const MOST_OF_A_KIND: usize = 4;
const MOST_PIECES: usize = 24;

pub struct Selection<'a> {
    files: &'a Files,
    pub chosen: Vec<Candidate>,
    /// The rest of the hooks of pre-commit, which stand in for no other check.
    pub hooks: Option<Candidate>,
    /// Those that CI runs and no check does, since they might rewrite files.
    pub unknown_hooks: BTreeSet<String>,
}

impl<'a> Selection<'a> {
    pub fn new(files: &'a Files) -> Self {
        Self { files, chosen: Vec::new(), hooks: None, unknown_hooks: BTreeSet::new() }
    }

    pub fn parts(&self) -> impl Iterator<Item = &Part> {
        self.chosen.iter().flat_map(|check| &check.parts)
    }

    /// Takes those that cover something new, the best first.
    pub fn add(&mut self, mut candidates: Vec<Candidate>) {
        candidates.sort_by_cached_key(|it| (it.parts.iter().all(is_alternative), it.rank()));
        for candidate in candidates {
            if !self.covers(&candidate) && !self.has_enough_like(&candidate) {
                let is_covered = |part: &Part| candidate.parts.iter().any(|new| new.covers(part));
                self.chosen.retain(|old| {
                    !old.parts.iter().all(is_covered) && !is_built_by(old, &candidate)
                });
                self.chosen.push(candidate);
            }
        }
    }

    fn has_enough_like(&self, candidate: &Candidate) -> bool {
        let tools = candidate.tools();
        let alike = self.chosen.iter().filter(|it| {
            it.dir == candidate.dir && it.role() == candidate.role() && it.tools() == tools
        });
        let has_rival = |part: &Part| {
            let neighbours = self.parts().filter(|it| it.role == part.role && it.dir == part.dir);
            let mut others = neighbours.filter(|it| it.name() != part.name());
            let is_projects_own =
                part.name() == Some(launcher::package_manager(self.files.at(&part.dir)));
            is_alternative(part)
                && !is_projects_own
                && others.any(|it| [it.language, Language::Other].contains(&part.language))
        };
        // Each entry of a matrix is the whole suite again.
        let is_repeat =
            |part: &Part| candidate.is_conditional && self.parts().any(|it| part.is_variant_of(it));
        // Runs on other files repeat no work, so there may be more of those.
        let repeats = alike.clone().filter(|it| it.parts[0].overlaps(&candidate.parts[0]));
        let is_limited = !tools.is_empty() || candidate.parts[0].language == Language::Rust;
        (is_limited && (repeats.count() >= MOST_OF_A_KIND || alike.count() >= MOST_PIECES))
            || candidate.parts.iter().all(|part| has_rival(part) || is_repeat(part))
    }

    /// Takes only those whose purpose nothing serves yet.
    pub fn fill_gaps(&mut self, mut candidates: Vec<Candidate>) {
        candidates.retain(|it| {
            let mut main = it.parts.iter().filter(|part| part.role == it.role());
            main.any(|part| !self.serves(part.role, part.language, &part.dir))
        });
        self.add(candidates);
    }

    fn covers(&self, candidate: &Candidate) -> bool {
        candidate.parts.iter().all(|part| self.parts().any(|it| it.covers(part)))
            || self.compiles(candidate)
    }

    fn compiles(&self, candidate: &Candidate) -> bool {
        let mut chosen = self.chosen.iter();
        chosen.any(|it| features::is_compiled_by(candidate, it) || is_built_by(candidate, it))
    }

    pub fn has_step(&self, line: &str) -> bool {
        self.chosen
            .iter()
            .any(|it| it.has_step(line) || (it.role() == Role::Build && it.run.ends_with(line)))
    }

    pub fn has_step_at_stop(&self, line: &str) -> bool {
        self.chosen.iter().any(|it| it.role() != Role::E2e && it.has_step(line))
    }

    /// Whether it is covered, and with every option that it has.
    pub fn runs_as_typed(&self, candidate: &Candidate) -> bool {
        let is_alike = |own: &Part, part: &Part| {
            own.covers(part) && own.variant == part.variant && part.flags.is_subset(&own.flags)
        };
        candidate.parts.iter().all(|part| self.parts().any(|own| is_alike(own, part)))
            || self.compiles(candidate)
    }

    /// On more than the tests.
    pub fn runs(&self, program: &str) -> bool {
        let is_source = |place: &String| !place.starts_with("test");
        self.parts().any(|part| part.name() == Some(program) && part.places().iter().any(is_source))
    }

    /// Whether the project in `dir` has a check for this purpose: its own, or its workspace's.
    pub fn serves(&self, role: Role, language: Language, dir: &str) -> bool {
        let folder = self.files.at(dir);
        let speaks_it = |part: &Part| {
            // A task or a build system may run anything, but `swift test` runs no C.
            let is_general = part.language == Language::Other
                && (part.program.is_none() || is_alternative(part));
            part.language == language || language == Language::Other || is_general
        };
        let mut alike = self
            .parts()
            .filter(|part| part.role == role && speaks_it(part) && !part.is_side_suite());
        alike.any(|part| {
            let is_in_a_mere_folder = language == Language::Python
                && folder::parent(&part.dir) == dir
                && !["pyproject.toml", "setup.py"]
                    .iter()
                    .any(|it| self.files.at(&part.dir).has(it));
            part.dir == dir
                || is_in_a_mere_folder
                || reaches_down(part, folder, language)
                || workspace::members(folder, language).contains(&part.dir)
        })
    }
}

/// Whether a program that runs in a folder above also takes in the project in `folder`.
fn reaches_down(part: &Part, folder: Folder, language: Language) -> bool {
    let overlaps = |place: &String| {
        folder::is_within(folder.dir, place) || folder::is_within(place, folder.dir)
    };
    if !folder::is_within(folder.dir, &part.dir) || !part.places().iter().any(overlaps) {
        return false;
    }
    match language {
        // `./...` stops at the edge of a module.
        Language::Go => false,
        Language::Node => {
            part.role > Role::Types
                || !part.is_whole()
                || workspace::root_of(folder, language).is_some()
        }
        _ => part.language == language,
    }
}

/// Whether it only builds with CMake, and `other` compiles that project too.
fn is_built_by(build: &Candidate, other: &Candidate) -> bool {
    let compiles_c = other.parts.iter().any(|part| part.language == Language::C)
        || other.run.contains("cmake --build");
    build.parts[0].name() == Some("cmake")
        && folder::is_within(&other.dir, &build.dir)
        && compiles_c
}

fn is_alternative(part: &Part) -> bool {
    part.program.is_some_and(|program| program.is_alternative)
}
