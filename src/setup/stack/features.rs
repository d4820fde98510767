//! One run with all the Cargo features that CI tests one by one.

use super::candidate::Candidate;
use super::pattern;
use super::program::{Language, Role};

const OPTION: &str = "(?:--features|-F)[= ](<word>)";

/// Features only add to a crate, so a run with all of them stands for a run with each.
pub fn united(mut candidates: Vec<Candidate>) -> Vec<Candidate> {
    let without_features = |it: &Candidate| pattern::without_words(&[OPTION.into()], &it.run);
    let is_cargo_run = |it: &Candidate| {
        matches!(&it.parts[..], [part] if part.language == Language::Rust && part.role == Role::Tests)
            && it.run.starts_with("cargo ")
            && !it.run.contains("--no-default-features")
    };
    let typed = candidates.clone();
    for candidate in
        candidates.iter_mut().filter(|it| is_cargo_run(it) && pattern::is_match(OPTION, &it.run))
    {
        let alike = typed.iter().filter(|it| {
            (&it.dir, &it.env) == (&candidate.dir, &candidate.env)
                && without_features(it) == without_features(candidate)
        });
        let enabled = alike.clone().flat_map(|it| it.parts[0].enabled.clone()).collect();
        let lists = alike.flat_map(|it| pattern::capture_all(OPTION, &it.run));
        let mut names: Vec<&str> =
            lists.flat_map(|list| pattern::capture_all(r"([\w/-]+)", list)).collect();
        names.sort_unstable();
        names.dedup();
        let option = format!("--features {}", names.join(","));
        let plain = without_features(candidate);
        let (own, passed_on) = plain.split_at(plain.find(" -- ").unwrap_or(plain.len()));
        candidate.run = format!("{own} {option}{passed_on}");
        candidate.parts[0].enabled = enabled;
    }
    candidates
}
