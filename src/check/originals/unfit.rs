//! Commands that must not run in the copy.

use std::path::Path;

use super::scripts;

/// These run the tests elsewhere, where they would find the real files, or build an environment.
#[rustfmt::skip]
const ELSEWHERE: &[&str] = &[
    "docker", "docker-compose", "podman", "kubectl", "ssh", "vagrant", "devcontainer", "ddev", "sail",
    "tox", "nox", "hatch", "pipenv", "bazel",
];
/// With one of [`INSTALLING`], these change the installed packages, which the copy shares.
#[rustfmt::skip]
const INSTALLERS: &[&str] = &[
    "npm", "pnpm", "yarn", "bun", "pip", "pip3", "uv", "poetry", "pdm", "bundle", "maturin", "prisma",
    "setup.py",
];
const INSTALLING: &[&str] =
    &["install", "i", "ci", "sync", "add", "update", "rebuild", "prune", "develop", "generate"];

/// Completes "the originals could not be run, since ...".
pub fn why(script: &str, root: &Path) -> Option<String> {
    for command in script.split(['\n', ';', '&', '|']) {
        let words = scripts::words(command).filter(|word| !word.is_empty());
        let words: Vec<&str> = words.filter_map(|word| word.rsplit('/').next()).collect();
        if let Some(program) = words.iter().find(|word| ELSEWHERE.contains(word)) {
            return Some(format!("the command runs through {program}"));
        }
        let installs = |at: usize| {
            let mut own =
                words[at + 1..].iter().take_while(|it| !["run", "exec", "test"].contains(it));
            INSTALLERS.contains(&words[at]) && own.any(|word| INSTALLING.contains(word))
        };
        if (0..words.len()).any(installs) || matches!(words[..], ["yarn" | "bundle"]) {
            return Some("the command installs packages".into());
        }
    }
    let root = root.to_string_lossy();
    let names_root = script.match_indices(&*root).any(|(at, _)| {
        let rest = &script[at + root.len()..];
        let is_within = !rest.starts_with(|c: char| c.is_alphanumeric() || "-_.".contains(c));
        is_within && !["/.venv/", "/venv/", "/node_modules/"].iter().any(|it| rest.starts_with(it))
    });
    names_root.then(|| "the command names the project by its full path".into())
}

#[cfg(test)]
mod tests {
    #[test]
    fn what_would_reach_the_real_project_is_refused() {
        for (script, is_refused) in [
            ("npm run ci && uv run pytest -k sync", false),
            ("/shop/.venv/bin/pytest --log /shop-logs/a", false),
            ("pytest /shop/tests", true),
            ("docker compose exec app pytest", true),
            ("pnpm -r install && pnpm test", true),
            ("uv run pip install -e .", true),
            ("yarn && yarn test", true),
        ] {
            assert_eq!(super::why(script, "/shop".as_ref()).is_some(), is_refused, "{script}");
        }
    }
}
