//! A bundler finds errors that neither tests nor types do, so CI's build becomes a check.

use crate::common::Project;
use crate::journey::installed;
use crate::written::{CI, Files, checks, checks_in, running};

const IGNORED: (&str, &str) = (".gitignore", "node_modules\ndist/\n");

fn manifest(build: &str) -> String {
    serde_json::json!({"scripts": {"build": build, "test": "mocha", "static": "tsc --noEmit"}})
        .to_string()
}

fn written(steps: &[&str], build: &str, files: Files) -> Vec<String> {
    checks(&[&[(CI, &*running(steps)), ("package.json", &manifest(build))], files].concat())
}

#[test]
#[ignore = "needs .ci/runners"]
fn an_import_that_only_the_bundler_resolves_is_checked() {
    let project = installed(&[
        (CI, &running(&["npm run build"])),
        ("package.json", r#"{"scripts": {"build": "vite build"}}"#),
        ("index.html", r#"<script type="module" src="/main.js"></script>"#),
        ("main.js", "import './style.css'\n"),
        ("style.css", "a { color: red }\n"),
        IGNORED,
    ]);
    project.notyet(&["init"]).exits(0).never_prints("Warning");
    assert_eq!(checks_in(&project), ["npm run build []"]);
    project.commit();
    project.notyet(&["check"]).exits(0);
    assert_eq!(project.sh("git status --porcelain"), "");

    let turn = project.turn();
    project.sh("mv style.css main.css");
    turn.stop().blocks("style.css");
    project.edit("main.js", "style", "main");
    turn.stop().passes();
}

#[test]
fn a_build_is_the_type_check_too_unless_that_has_its_own_step() {
    let files = [IGNORED, ("tsconfig.json", r#"{"compilerOptions": {"noEmit": true}}"#)];
    let steps = ["npm test", "npm run build", "npm run static"];
    assert_eq!(
        written(&steps[..2], "tsc && vite build", &files),
        ["npm test [mocha]", "npm run build [tsc]"]
    );
    assert_eq!(
        written(&steps, "tsc && vite build", &files),
        ["npm test [mocha]", "npm run static [tsc]", "npm run build []"]
    );
}

#[test]
fn a_build_that_may_write_a_tracked_file_is_only_listed() {
    let settings = ("webpack.config.js", "output: { path: resolve(__dirname, 'public/js') }");
    let cases: [(&str, Files); 5] = [
        ("vite build", &[]),
        ("webpack", &[IGNORED, settings, ("public/js/app.js", "")]),
        ("babel src -d lib", &[IGNORED, ("lib/a.js", "")]),
        ("node stamp.js && vite build", &[IGNORED]),
        ("next build", &[IGNORED]),
    ];
    for (build, files) in cases {
        let own =
            [(CI, &*running(&["npm test", "npm run build"])), ("package.json", &manifest(build))];
        let project = Project::with_files(&[&own, files].concat());
        project.notyet(&["init"]).exits(0).prints("`npm run build`");
        assert_eq!(checks_in(&project), ["npm test [mocha]"], "{build}");
    }
}

#[test]
fn a_whole_workspace_is_not_built_for_every_change() {
    let package = r#"{"scripts": {"build": "tsup"}}"#;
    let files = [
        IGNORED,
        ("pnpm-workspace.yaml", "packages: ['packages/*']\n"),
        ("packages/a/package.json", package),
        ("packages/b/package.json", package),
    ];
    let steps = ["pnpm test", "pnpm build"];
    assert_eq!(written(&steps, "pnpm -r build", &files), ["pnpm test [mocha]"]);
    assert_eq!(written(&steps, "turbo run build", &files), ["pnpm test [mocha]", "pnpm build []"]);
}
