//! A package depends on the local packages that it declares or imports.

use proptest::prelude::*;
use proptest::test_runner::RngSeed;

use crate::resolver::Resolver;

const EACH: &str = "[check.t]\nrun = 'true'\ntool = 'node'\ndir = 'p/*'\n";

/// Packages `app`, `lib` and `solo`, of which none needs another.
fn npm(policy: &str, more: &[(&str, &str)]) -> Resolver {
    let packages = [
        ("package.json", r#"{"name": "all", "devDependencies": {"@x/solo": "*"}}"#),
        ("tsconfig.json", r#"{"references": [{"path": "./p/app"}, {"path": "./p/solo"}]}"#),
        ("p/app/package.json", r#"{"name": "app", "description": "lib"}"#),
        ("p/app/tsconfig.json", r#"{"extends": ["../../tsconfig.json", "../shared.json"]}"#),
        ("p/app/a.test.js", "test('lib', () => require('./lib/a'));\n// import '../lib/a'\n"),
        ("p/lib/package.json", r#"{"name": "lib"}"#),
        ("p/lib/data.json", "{}"),
        ("p/solo/package.json", r#"{"name": "@x/solo"}"#),
        ("p/notes/plan.txt", ""),
    ];
    Resolver::new(policy, &[&packages[..], more].concat())
}

#[test]
fn a_package_is_affected_by_itself_and_by_what_lies_in_no_package() {
    let mut workspace = npm(EACH, &[]);
    assert_eq!(workspace.affected_by("p/lib/a.js"), "t:p/lib");
    assert_eq!(workspace.affected_by("p/solo/package.json"), "t:p/solo");
    for shared in ["package-lock.json", "p/notes/plan.txt", "p/shared.json"] {
        assert_eq!(workspace.affected_by(shared), "t:p/app t:p/lib t:p/solo");
    }
}

#[test]
fn every_way_to_use_a_javascript_package_is_followed() {
    let manifest = "p/app/package.json";
    for files in [
        &[(manifest, r#"{"dependencies": {"lib": "^1.0.0"}}"#)][..],
        &[(manifest, "\u{feff}{\"peerDependencies\": {\"lib\": \"workspace:*\"}}")],
        &[(manifest, r#"{"devDependencies": {"other": "workspace:lib@*"}}"#)],
        &[(manifest, r#"{"dependencies": {"other": "file:../lib"}}"#)],
        &[(manifest, r#"{"dependencies": {"other": "link:../lib/"}}"#)],
        &[(manifest, r#"{"scripts": {"test": "node ../lib/run.js"}}"#)],
        &[("p/app/a.ts", "import {\n  a,\n} from \"lib/deep\";")],
        &[("p/app/a.js", "const a = await import('lib');")],
        &[("p/app/a.js", "const a = await import(\n  'lib'\n);")],
        &[("p/app/src/a.js", "const a = require('../../lib/a');")],
        &[("p/app/src/a.js", "read('../lib/data.json');")],
        &[("p/app/a.js", "read(join(__dirname, '..', 'lib', 'data.json'));")],
        &[("p/app/a.js", "read(`${root}/p/lib/data.json`);")],
        &[("p/app/tsconfig.json", r#"{"references": [{"path": "../lib"}]}"#)],
        &[
            ("tsconfig.json", r#"{"paths": {"~l/*": ["p/lib/*"]}}"#),
            ("p/app/a.ts", "import '~l/a';"),
        ],
        &[("p/app/a.js", "import '../../tools/a.js';"), ("tools/a.js", "import 'lib';")],
    ] {
        let mut workspace = npm(EACH, files);
        assert_eq!(workspace.affected_by("p/lib/a.js"), "t:p/app t:p/lib", "{files:?}");
        assert_eq!(workspace.affected_by("p/solo/a.js"), "t:p/solo", "{files:?}");
    }
}

#[test]
fn an_alias_that_each_package_has_for_itself_links_none() {
    let alias = r#"{"paths": {"@/*": ["./src/*"]}}"#;
    let files = [
        ("p/app/tsconfig.json", alias),
        ("p/lib/tsconfig.json", alias),
        ("p/app/a.ts", "import '@/a';"),
    ];
    assert_eq!(npm(EACH, &files).affected_by("p/lib/src/a.ts"), "t:p/lib");
}

#[test]
fn what_a_tools_settings_at_the_root_import_affects_that_tool() {
    let settings = [("eslint.config.js", "import 'lib';")];
    assert_eq!(npm(EACH, &settings).affected_by("p/lib/a.js"), "t:p/lib");
    let mut linted = npm(&EACH.replace("node", "eslint"), &settings);
    assert_eq!(linted.affected_by("p/lib/a.js"), "t:p/app t:p/lib t:p/solo");
}

#[test]
#[cfg_attr(windows, ignore = "needs Unix links")]
fn dependencies_are_transitive_and_may_form_a_circle_or_a_symlink() {
    let mut workspace =
        npm(EACH, &[("p/app/a.js", "import 'lib';"), ("p/lib/a.js", "import 'app';")]);
    workspace.project.sh("ln -s ../solo p/lib/linked");
    assert_eq!(workspace.affected_by("p/solo/a.js"), "t:p/app t:p/lib t:p/solo");
    assert_eq!(workspace.affected_by("p/app/a.js"), "t:p/app t:p/lib");
}

#[test]
fn python_cargo_and_go_packages_are_followed() {
    let python = |app: &'static str, source: &'static str| {
        vec![
            ("p/app/pyproject.toml", app),
            ("p/app/a.py", source),
            ("p/lib/pyproject.toml", "[project]\nname = 'shelf_lib'"),
            ("p/lib/src/acme/fees/__init__.py", ""),
            ("p/solo/pyproject.toml", "[project]\nname = 'solo'"),
            ("p/solo/src/acme/solo/__init__.py", ""),
        ]
    };
    let cargo = |app: &'static str| {
        vec![
            (
                "Cargo.toml",
                "[workspace]\nmembers = ['p/*']\n[workspace.dependencies]\nl = { path = 'p/lib' }",
            ),
            ("p/app/Cargo.toml", app),
            ("p/lib/Cargo.toml", "[package]\nname = 'shelf-lib'"),
            ("p/solo/Cargo.toml", "[package]\nname = 'solo'"),
        ]
    };
    let go = |app: &'static str, source: &'static str| {
        vec![
            ("go.work", "use (\n./p/app\n./p/lib\n./p/solo\n)"),
            ("p/app/go.mod", app),
            ("p/app/a.go", source),
            ("p/lib/go.mod", "module example.com/lib"),
            ("p/solo/go.mod", "module example.com/lib/solo"),
        ]
    };
    for files in [
        python("[project]\ndependencies = ['Shelf-Lib[all]>=1']", ""),
        python("[dependency-groups]\ndev = ['shelf-lib']", ""),
        python("[tool.uv.sources]\nother = { path = '../lib' }", ""),
        python("", "from acme import fees"),
        python("", "def f():\n    import os, acme.fees.late as late"),
        python("", "from acme import (\n    fees,\n)"),
        cargo("[dependencies]\nl.workspace = true"),
        cargo(
            "[target.'cfg(unix)'.dev-dependencies]\nx = { path = '../lib', package = 'shelf-lib' }",
        ),
        go("module app", "import (\n\t\"fmt\"\n\tl \"example.com/lib/fees\"\n)"),
        go("module app", "import \"example.com/lib\""),
        go("module app\nrequire other v0.0.0\nreplace other => ../lib", ""),
    ] {
        let mut workspace = Resolver::new(&EACH.replace("tool = 'node'\n", ""), &files);
        assert_eq!(workspace.affected_by("p/lib/a"), "t:p/app t:p/lib", "{files:?}");
        assert_eq!(workspace.affected_by("p/solo/a"), "t:p/solo", "{files:?}");
    }
}

#[test]
fn folders_of_one_go_module_are_followed() {
    let mut module = Resolver::new(
        &EACH.replace("node", "go"),
        &[
            ("go.mod", "module example.com/m"),
            ("p/app/a.go", "import \"example.com/m/internal/db\""),
            ("internal/db/a.go", "import \"example.com/m/p/lib\""),
            ("p/lib/a.go", ""),
            ("p/solo/a.go", ""),
        ],
    );
    assert_eq!(module.affected_by("p/lib/a.go"), "t:p/app t:p/lib");
}

#[test]
fn a_package_that_is_renamed_or_loses_its_manifest_still_affects_its_users() {
    let mut workspace = npm(EACH, &[("p/app/a.js", "import 'lib';")]);
    workspace.project.edit("p/lib/package.json", "lib", "renamed");
    assert_eq!(workspace.covering("p/lib/package.json"), "t:p/app t:p/lib");
    workspace.project.sh("rm p/lib/package.json");
    assert_eq!(workspace.covering("p/lib/package.json"), "t:p/app t:p/lib");
    workspace.project.sh("rm -r p/lib");
    assert_eq!(workspace.covering("p/lib/package.json"), "t:p/app t:p/solo");
}

#[test]
fn what_cannot_be_understood_runs() {
    let mut workspace = npm(EACH, &[("p/app/package.json", "{")]);
    assert_eq!(workspace.affected_by("p/lib/a.js"), "t:p/app t:p/lib t:p/solo");
    let mut delegated = npm(&EACH.replace("true", "npx turbo run test"), &[]);
    assert_eq!(delegated.affected_by("p/lib/a.js"), "t:p/app t:p/lib t:p/solo");
    let mut maven =
        Resolver::new(&EACH.replace("node", "maven"), &[("p/a/pom.xml", ""), ("p/b/pom.xml", "")]);
    assert_eq!(maven.affected_by("p/a/A.java"), "t:p/a t:p/b");
}

#[test]
fn typed_paths_that_list_the_checks_folder_gain_only_its_dependencies() {
    let uses_lib = [("p/app/a.js", "import 'lib';")];
    let policy =
        |paths: &str| format!("[check.t]\nrun = 'true'\ndir = './p/app/'\npaths = {paths}\n");
    let mut workspace = npm(&policy("['p/app/']"), &uses_lib);
    assert_eq!(workspace.affected_by("p/lib/a.js"), "t");
    assert_eq!(workspace.affected_by("p/solo/a.js") + &workspace.affected_by("notes.js"), "");
    assert_eq!(npm(&policy("['p/app/', '!p/lib/']"), &uses_lib).affected_by("p/lib/a.js"), "");
    assert_eq!(npm(&policy("['p/app/*.css']"), &uses_lib).affected_by("p/lib/a.js"), "");
}

#[test]
fn a_command_that_takes_files_gets_only_those_of_its_package() {
    let mut workspace =
        npm(&EACH.replace("true", "true {files}"), &[("p/app/a.js", "import 'lib';")]);
    assert_eq!(workspace.affected_by("p/lib/a.js"), "t:p/lib");
    assert_eq!(workspace.affected_by("a.js"), "");
}

#[test]
fn a_plain_policy_and_a_source_edit_read_nothing() {
    for policy in
        ["[check.t]\nrun = 'true'\ndir = 'p/app'\n", "[check.t]\nrun = 'true'\ntool = 'node'\n"]
    {
        let mut project = npm(policy, &[]);
        assert_eq!(project.affected_by("p/lib/a.js"), "t");
        assert!(!project.project.scratch.join("state/scope.json").exists());
    }
}

proptest! {
    #![proptest_config(ProptestConfig { cases: 12, rng_seed: RngSeed::Fixed(2), failure_persistence: None, ..ProptestConfig::default() })]

    #[test]
    fn a_kept_index_gives_what_a_new_one_does(edits in prop::collection::vec((0..6_usize, 0..6_usize), 15)) {
        let files = ["p/app/a.js", "p/app/b.js", "p/lib/a.js", "p/solo/a.js", "p/new/package.json", "README.md"];
        let texts = ["import 'lib';", "import '@x/solo';", "import 'new'; read('README.md');", r#"{"name": "new"}"#, ""];
        let mut workspace = npm(EACH, &[]);
        for (step, (file, text)) in edits.into_iter().enumerate() {
            match texts.get(text) {
                Some(text) => _ = workspace.project.write(files[file], text),
                None => _ = std::fs::remove_file(workspace.project.root.join(files[file])),
            }
            let [kept, new] = ["state".to_owned(), format!("new-{step}")].map(|cache| {
                let checks = workspace.checks(&cache).into_iter();
                checks.map(|check| files.map(|file| check.covers(file.as_bytes()))).collect::<Vec<_>>()
            });
            prop_assert_eq!(kept, new);
        }
    }
}
