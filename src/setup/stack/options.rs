//! What the words of any program's command line may mean, going by their names.

use std::collections::BTreeSet;

use super::program::Program;
use super::{command, pattern};

/// Cargo's, with which a run has every other feature too.
pub const ALL_FEATURES: &str = "--all-features";
/// An option of such a name chooses among files, tests or rules.
const CHOOSING: &str = r"(?i:-[\w-]*(ignore|exclu|skip|filter|only|select|disable|grep|match|pattern|suite|group|tag|cwd|dir|root|path|project|package|spec|inclu)[\w-]*)(=<word>| '[^']*'| [^- ]\S*)?";
/// These say only how to run.
const TUNING: &str = r"-[nj] (auto|logical)|-p no:\S+|-[oW] <word>|--?(tb|dist|numprocesses|parallel|profile|target|platform|log\S*|reporter\S*|\S*version|\S*time(out)?\S*|\S*format|cache\S*)[= ]<word>";
const STRICTER: &str = r"--strict|--max-warnings[= ]0|-W ?error|--(deny|error-on)-warnings";
const SETTINGS: &str = r"(-c|--config(uration|-file)?|--rcfile|--settings|--ds)[= ]\S*\w\.\w\S*";
/// A program reads these without being told to.
const USUAL_SETTINGS: &str = r"[= ](\./)?(\.[^/]+|pyproject\.toml|setup\.cfg|[a-z]+\.config\.\w+|(pytest|tox|mypy|ruff|phpunit|phpstan|psalm)\.\w+(\.dist)?)$";

/// The words that may narrow what runs, but for the `paths` among them. One of unknown meaning counts,
/// since a run that is wrongly taken to be whole would stand for one that finds more.
pub fn filters(program: &Program, arguments: &str, paths: &[String]) -> BTreeSet<String> {
    let general = [TUNING, SETTINGS].map(String::from);
    let known = [&program.redirecting[..], &program.enabling, &program.widening, &general].concat();
    let rest = pattern::without_words(&known, arguments);
    let choosing = [&program.narrowing[..], &[CHOOSING.into()]].concat();
    let added = program.add.iter().map(|it| &it.words);
    let usual: Vec<&str> =
        program.usual.iter().map(|it| &it.run).chain(added).flat_map(|it| it.split(' ')).collect();
    let is_name = |word: &String| {
        pattern::is_match(r"\A([^-\d].*)?[a-zA-Z]", word)
            && !paths.contains(word)
            && !usual.contains(&word.as_str())
    };
    let others = command::words(&pattern::without_words(&choosing, &rest));
    others.into_iter().filter(is_name).chain(pattern::find_words(&choosing, &rest)).collect()
}

/// The words with which more counts as a failure.
pub fn stricter(line: &str) -> BTreeSet<String> {
    pattern::find_words(&[STRICTER.into()], line)
}

/// The words that name settings which a plain run would not read.
pub fn other_settings(line: &str) -> BTreeSet<String> {
    let named = pattern::find_words(&[SETTINGS.into()], line).into_iter();
    named.filter(|it| !pattern::is_match(USUAL_SETTINGS, it)).collect()
}
