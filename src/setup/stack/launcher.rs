//! What goes before a program so that it runs in the project's own environment, in any checkout.

use super::call::Followed;
use super::catalogue::Spelling;
use super::command::quote;
use super::folder::{self, Folder};
use super::program::Language;
use super::tasks::Kind;
use super::{extension, lock_files, pattern, shell, workspace};

const PYPROJECT: &str = "pyproject.toml";
const LAUNCHERS: [(&str, Language); 4] = [
    (r"^(uvx?|poetry|pipenv|pipx|python\S*) |venv/bin/", Language::Python),
    ("^(npx|pnpm|pnpx|bunx|yarn|npm) |node_modules/", Language::Node),
    ("^bundler? ", Language::Ruby),
    ("^composer |vendor/bin/", Language::Php),
];
const NPX_WITH_PACKAGE: &str = r"^(npx (?:-y |--yes )?(?:-p |--package[= ])\S+ )";
/// Before version 2, Poetry needed its own table in pyproject.toml.
const OLD_POETRY_LOCK: &str = r#"^lock-version = "(1\.|2\.0)"#;
const PYTHON_TESTS: &str = r"^(python3 (\S+ )*?)?(pytest|unittest|\S*test\S*\.py)( |$)";
const RUBY_TESTS: &str = r"^(rspec|rake (test|spec))\b";
/// Programs, and the packages of other names that have them.
const PACKAGES: [(&str, &str); 4] = [
    ("poe", "poethepoet"),
    ("task", "taskipy"),
    ("stubtest", "mypy"),
    ("lint-imports", "import-linter"),
];
/// uv is told to fetch only these, since any other program's name may be a stranger's package.
const ON_PYPI: &str = "^(pytest|mypy|(based)?pyright|ty|pyrefly|ruff|flake8|black|isort|pylint|pyflakes\
    |py(code|doc)style|deptry|vulture|tox|nox|pre-commit|prek|poethepoet|taskipy|import-linter)$";
const UV_SELECTION: &str =
    r"(--all-(?:extras|groups|packages)|--(?:extra|group)[ =][\w-]+)(?:\s|$)";

pub fn package_manager(folder: Folder) -> &'static str {
    const LOCKS: [(&str, &str); 6] = [
        ("pnpm-lock.yaml", "pnpm"),
        ("pnpm-workspace.yaml", "pnpm"),
        ("yarn.lock", "yarn"),
        ("bun.lock", "bun"),
        ("bun.lockb", "bun"),
        ("package-lock.json", "npm"),
    ];
    let of = |folder: Folder| {
        let manifest = folder.document("package.json");
        let declared = manifest["packageManager"].as_str().unwrap_or_default();
        let named = LOCKS.iter().find(|(_, manager)| declared.starts_with(manager));
        named.or_else(|| LOCKS.iter().find(|(lock, _)| folder.has(lock))).map(|it| it.1)
    };
    folder.and_above().find_map(of).unwrap_or("npm")
}

/// `ci_lines` show how CI installs the project.
pub fn launched(spelling: &Spelling, language: Language, folder: Folder, ci_lines: &str) -> String {
    let line = shell::unfold(&format!("{}{}", spelling.carrier, spelling.core));
    let program = spelling.core.split(' ').next().unwrap_or_default();
    let first = line.split(' ').next().unwrap_or_default();
    match language {
        // CI makes the wrapper itself.
        _ if first == "./gradlew" && !folder.has("gradlew") => line.replacen(first, "gradle", 1),
        // CI makes it executable first.
        _ if folder.mentions(first, r"\A#!.*sh\b") && folder.is_kept_as_plain_file(first) => {
            format!("bash {line}")
        }
        _ if first.contains('/') => line,
        Language::Node if ["node", "bun", "deno", "git"].contains(&first) => line,
        // No project installs it here, so it is fetched as CI fetches it.
        Language::Node if !folder.has_here_or_above("package.json") => {
            let fetching = pattern::capture(NPX_WITH_PACKAGE, ci_lines).unwrap_or_default();
            format!("{fetching}{line}")
        }
        Language::Node => match package_manager(folder) {
            // Without the option, npx would download whichever package has that name.
            "npm" => format!("npx --no-install {line}"),
            "pnpm" => format!("pnpm exec {line}"),
            "bun" => format!("bunx {line}"),
            _ => format!("yarn {line}"),
        },
        Language::Python => {
            let run = python(&line, program, folder, ci_lines);
            let is_stale = pattern::is_match(PYTHON_TESTS, &line) && !run.starts_with("uv ");
            match extension::python_build(folder).filter(|_| is_stale) {
                Some(build) => format!("{} && {run}", python(build, "python3", folder, ci_lines)),
                None => run,
            }
        }
        Language::Rust => cargo(line, folder),
        Language::Ruby => {
            // Bundler would hide the test library that comes with Ruby.
            let is_bundled =
                |it: Folder| it.mentions("Gemfile", "minitest|test-unit|gemspec|rails");
            let needs_bundle = first != "ruby" || folder.and_above().any(is_bundled);
            let launcher = if folder.has_here_or_above("Gemfile") && needs_bundle {
                "bundle exec "
            } else {
                ""
            };
            let build =
                extension::ruby_build(folder).filter(|_| pattern::is_match(RUBY_TESTS, &line));
            let steps = build.into_iter().chain([line.as_str()]);
            steps.map(|step| format!("{launcher}{step}")).collect::<Vec<_>>().join(" && ")
        }
        Language::Php
            if program != "php"
                && (is_in_composer(program, folder)
                    || ci_lines.lines().any(|it| {
                        it.trim_start_matches("./").starts_with(&format!("vendor/bin/{program}"))
                    })) =>
        {
            let manifest = folder.document("composer.json");
            let bin = manifest["config"]["bin-dir"].as_str().unwrap_or("vendor/bin");
            format!("{}{}/{}", spelling.carrier, bin.trim_end_matches('/'), spelling.core)
        }
        _ => line,
    }
}

fn cargo(line: String, folder: Folder) -> String {
    let mut line = lock_files::with_cargo_option(&line, folder);
    let needs_nightly = || {
        let mut roots = folder.matching("{src,*/src,crates/*/src}/{lib,main}.rs");
        roots.any(|file| folder.mentions(file, r"^#!\[feature\("))
            && folder.files.any_workflow_mentions("nightly")
    };
    let is_pinned =
        ["rust-toolchain.toml", "rust-toolchain"].iter().any(|it| folder.has_here_or_above(it));
    if !is_pinned && folder.files.remembered(format!("nightly {}", folder.dir), needs_nightly) {
        line = line.replacen("cargo ", "cargo +nightly ", 1);
    }
    line
}

/// The language in whose environment a program that we do not know is found.
pub fn language_of(typed: &str, caller: Option<&Followed>, folder: Folder) -> Language {
    let is_in_script =
        caller.is_some_and(|it| it.kind == Kind::Script) && folder.has("package.json");
    match LAUNCHERS.iter().find(|(regex, _)| pattern::is_match(regex, typed)) {
        Some((_, language)) => *language,
        None if is_in_script => Language::Node,
        None => caller.map_or(Language::Other, |it| it.launched_as),
    }
}

fn is_in_composer(program: &str, folder: Folder) -> bool {
    let name = program.trim_end_matches(".phar").replace("phpcs", "codesniffer");
    let is_named = folder.read("composer.json").is_some_and(|text| text.contains(&name));
    is_named || folder.has_folder("vendor-bin") || ["phpunit", "pest"].contains(&program)
}

fn python(line: &str, program: &str, folder: Folder, ci_lines: &str) -> String {
    let uses = |lock: &str, table: &str| {
        folder.and_above().any(|it| it.has(lock) || it.mentions(PYPROJECT, table))
    };
    let is_project = folder.has_here_or_above(PYPROJECT);
    let in_environment =
        line.strip_prefix("python3 ").map_or(line.to_owned(), |rest| format!("python {rest}"));
    let is_uv = uses("uv.lock", r"^\[tool\.uv\b")
        || (is_project && pattern::is_match(r"\buv (run|sync)\b", ci_lines))
        || (!ci_lines.contains("pip") && is_uv_in_ci(folder));
    // One that only a hook of pre-commit installs must be on the PATH.
    let lacks_it =
        |lock: String| lock.contains("[[package]]") && !lock.contains(&lock_entry(program));
    let is_absent = pattern::is_match(ON_PYPI, program)
        && !pattern::is_match(&format!("^(pdm|poetry) run {program}"), ci_lines)
        && ["poetry.lock", "pdm.lock"].iter().filter_map(|it| folder.read(it)).any(lacks_it);
    // A project that has left Poetry may still have its old lock file.
    let is_poetry = folder.and_above().any(|it| {
        it.mentions(PYPROJECT, r"^\[tool\.poetry\]")
            || (it.has("poetry.lock")
                && (it.mentions(PYPROJECT, "poetry")
                    || !it.mentions("poetry.lock", OLD_POETRY_LOCK)))
    });
    if is_absent && !is_uv {
        line.to_owned()
    } else if is_poetry && (!is_uv || ci_lines.contains("poetry ")) {
        format!("poetry run {in_environment}")
    } else if is_uv {
        format!("uv run {}{in_environment}", uv_options(program, line, folder, ci_lines))
    } else if uses("pdm.lock", r"^\[tool\.pdm\.(dev-dep|scripts)") {
        format!("pdm run {in_environment}")
    } else if is_in_pipenv(program, folder) {
        format!("pipenv run {in_environment}")
    } else if let Some(venv) = virtual_environment(folder) {
        // A checkout that has no such folder falls back on the PATH.
        format!("PATH=\"$PWD/{venv}/bin:$PATH\" {line}")
    } else {
        line.to_owned()
    }
}

/// The way to the nearest.
fn virtual_environment(folder: Folder) -> Option<String> {
    let places = (0..).zip(folder.and_above()).flat_map(|(ups, home)| {
        [".venv", "venv"].map(|name| (home.path(name), "../".repeat(ups) + name))
    });
    places.into_iter().find(|(path, _)| path.join("pyvenv.cfg").exists()).map(|(_, way)| way)
}

/// A project may keep a Pipfile beside the requirements that its checks come from.
fn is_in_pipenv(program: &str, folder: Folder) -> bool {
    let has_it = |file: &&str| folder.read(file).is_some_and(|text| text.contains(program));
    folder.has("Pipfile")
        && (!pattern::is_match(ON_PYPI, program)
            || ["Pipfile", "Pipfile.lock"].iter().any(has_it)
            || folder.files.any_workflow_mentions("pipenv"))
}

/// Some job of CI runs this Python project with uv.
pub fn is_uv_in_ci(folder: Folder) -> bool {
    folder.mentions(PYPROJECT, r"^\[dependency-groups\]")
        && folder.files.any_workflow_mentions(r"^[^#\n]*\buv (run|sync)\b")
}

fn lock_entry(package: &str) -> String {
    format!("name = \"{package}\"")
}

/// What makes uv install `program`, and what CI installs beside it.
fn uv_options(program: &str, line: &str, folder: Folder, ci_lines: &str) -> String {
    let uv_lines =
        pattern::capture_all(r"\b(?:uv run|uv sync|pip3? install)( .*)", ci_lines).join("\n");
    let mut options: Vec<String> = pattern::capture_all(UV_SELECTION, &uv_lines)
        .iter()
        .map(|it| it.replace('=', " "))
        .collect();
    let extras =
        pattern::capture_all(r"(?:pip3? install|--with\S*) .*\.\[([\w,-]+)\]", ci_lines).join(",");
    options.extend(extras.split(',').filter(|it| !it.is_empty()).map(|it| format!("--extra {it}")));
    options.retain(|it| it != "--group dev");
    options.extend(lock_files::uv_option(folder).map(Into::into));
    if pattern::is_match(PYTHON_TESTS, line) {
        options.extend(extension::uv_options(folder));
    }
    let program = PACKAGES.iter().find(|it| it.0 == program).map_or(program, |it| it.1);
    if folder.and_above().any(|it| !workspace::members(it, Language::Python).is_empty()) {
        options.push("--all-packages".into());
    }
    let homes: Vec<String> =
        folder.and_above().flat_map(|it| homes_of(program, it, it.dir == folder.dir)).collect();
    let is_chosen = |home: &String| {
        let all = if home.starts_with("--extra") { "--all-extras" } else { "--all-groups" };
        home.is_empty() || options.iter().any(|it| it == home || it == all)
    };
    if !homes.iter().any(is_chosen) {
        let is_locked = folder
            .and_above()
            .any(|it| it.read("uv.lock").is_some_and(|lock| lock.contains(&lock_entry(program))));
        let is_fetched_in_ci = ci_lines.contains(&format!("uvx {program}"))
            || ci_lines.contains(&format!("tool run {program}"));
        let may_fetch = !is_locked && (pattern::is_match(ON_PYPI, program) || is_fetched_in_ci);
        let version = version_of_hook(program, folder).filter(|_| !is_fetched_in_ci);
        let fetching = format!("--with {program}{}", version.unwrap_or_default());
        options.extend(homes.into_iter().next().or(may_fetch.then_some(fetching)));
    }
    options.sort();
    options.dedup();
    options.iter().map(|option| format!("{option} ")).collect()
}

/// As `==1.2`. A newer linter has new rules, and would be red where pre-commit is green.
fn version_of_hook(program: &str, folder: Folder) -> Option<String> {
    let settings = folder.files.at("").document(".pre-commit-config.yaml");
    let is_its_own = |repo: &&serde_json::Value| {
        let name = folder::base_name(repo["repo"].as_str().unwrap_or_default());
        name.split(['-', '.']).any(|word| word == program)
    };
    let revision = folder::items(&settings["repos"]).iter().find(is_its_own)?["rev"].as_str()?;
    pattern::capture(r"^v?(\d+(\.\d+)+)$", revision).map(|version| format!("=={version}"))
}

/// For each list of dependencies that has `program`, the option that selects it: empty if none is needed.
fn homes_of(program: &str, folder: Folder, with_extras: bool) -> Vec<String> {
    let document = folder.document(PYPROJECT);
    let has = |list: &serde_json::Value| {
        let is_it = |name: &str| name == program || name.starts_with(&format!("{program}-"));
        folder::strings(list)
            .iter()
            .any(|it| pattern::capture(r"^([\w.-]+)", it).is_some_and(is_it))
    };
    let groups = &document["dependency-groups"];
    let uv = &document["tool"]["uv"];
    let mut default_groups =
        uv.get("default-groups").map_or(vec!["dev".to_owned()], folder::strings);
    for _ in 0..3 {
        let included = default_groups.iter().flat_map(|name| folder::items(&groups[name]));
        default_groups.extend(
            included.filter_map(|it| folder::scalar(&it["include-group"])).collect::<Vec<_>>(),
        );
    }
    let mut homes = Vec::new();
    if has(&document["project"]["dependencies"]) || has(&uv["dev-dependencies"]) {
        homes.push(String::new());
    }
    for (name, _) in folder::entries(groups).filter(|it| has(it.1)) {
        let is_default = default_groups.iter().any(|it| it == name || it == "all");
        homes.push(if is_default { String::new() } else { format!("--group {}", quote(name)) });
    }
    let extras = folder::entries(&document["project"]["optional-dependencies"]);
    homes.extend(
        extras.filter(|it| with_extras && has(it.1)).map(|it| format!("--extra {}", quote(it.0))),
    );
    homes
}
