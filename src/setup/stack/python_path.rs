//! The variables with which Python's tests try this checkout's code, and leave it as it is.

use super::candidate::Candidate;
use super::folder::{Files, Folder};
use super::pattern;
use super::program::Language;

/// These install the checkout that they run in.
const INSTALLING: &str = r"\b(uv|poetry|pdm|hatch|pixi|tox|nox)\b";

pub fn add_variables(check: &mut Candidate, files: &Files) {
    if check.parts[0].language != Language::Python {
        return;
    }
    // Python would write these anew, and git keeps them.
    if files.remembered("bytecode".into(), || files.at("").has_any("**/__pycache__/*.pyc")) {
        check.env.insert("PYTHONDONTWRITEBYTECODE".into(), "1".into());
    }
    if check.role().is_testing()
        && !pattern::is_match(INSTALLING, &check.run)
        && let Some(sources) = unseen_sources(&check.run, files.at(&check.dir))
    {
        check.env.entry("PYTHONPATH".into()).or_insert(sources.into());
    }
}

/// The folder of a package that the tests would import as it is installed. That may be an old copy, or,
/// in a worktree, the main checkout.
fn unseen_sources(run: &str, folder: Folder) -> Option<&'static str> {
    let is_package =
        folder.has("setup.py") || folder.mentions("pyproject.toml", r"^\[(build-system|project)\]");
    // These put a part of the package only where they install it.
    let is_built_elsewhere =
        folder.mentions("pyproject.toml", r"^build-backend\W+(scikit_build|mesonpy)");
    // Nix gives Python its packages by this same variable.
    let is_of_nix = folder.files.at("").has_any("{flake,shell}.nix");
    let mut settings = ["pyproject.toml", "pytest.ini", "setup.cfg", "tox.ini"].into_iter();
    if !is_package
        || is_built_elsewhere
        || is_of_nix
        || settings.any(|it| folder.mentions(it, r"^pythonpath\b"))
    {
        return None;
    }
    if folder.has_any("src/*/**/*.py") && !folder.has_any("src/*.py") {
        return Some("src");
    }
    // pytest looks at the top only for the sake of tests or a conftest.py that it imports from there.
    let sees_top = pattern::is_match(r" -m (pytest|unittest|django)|manage\.py", run)
        || folder.has_any("{conftest.py,test_*.py,{test,tests}/__init__.py}");
    (!sees_top && folder.has_any("*/__init__.py") && folder.has_any("{test,tests}/**/*.py"))
        .then_some(".")
}
