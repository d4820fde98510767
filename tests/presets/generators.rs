//! A check that reads generated code generates it first, unless that would rewrite a tracked file.

use crate::journey::installed;
use crate::written::{CI, Files, checks, checks_in, running};

#[test]
#[ignore = "needs .ci/runners"]
fn types_are_checked_against_the_schema_as_it_is_now() {
    let ci = running(&["npm run codegen", "npx tsc --noEmit"]);
    let project = installed(&[
        (CI, &ci),
        ("package.json", r#"{"scripts": {"codegen": "graphql-codegen"}}"#),
        (
            "codegen.yml",
            "schema: schema.graphql\ngenerates:\n  generated/types.ts: {plugins: [typescript]}\n",
        ),
        ("schema.graphql", "type Query { name: String! }\n"),
        ("tsconfig.json", r#"{"files": ["a.ts"], "compilerOptions": {"types": []}}"#),
        (
            "a.ts",
            "import type { Query } from './generated/types';\nexport const name = (it: Query) => it.name;\n",
        ),
        (".gitignore", "node_modules\ngenerated\n"),
    ]);
    project.notyet(&["init"]).exits(0).never_prints("Warning");
    assert_eq!(checks_in(&project), ["npm run codegen && npx --no-install tsc --noEmit [tsc]"]);
    project.commit();
    project.notyet(&["check"]).exits(0);
    assert_eq!(project.sh("git status --porcelain"), "");

    let turn = project.turn();
    project.edit("schema.graphql", "name", "title");
    turn.stop().blocks("'name' does not exist");
    project.edit("a.ts", "it.name", "it.title");
    turn.stop().passes();
}

#[test]
fn a_generator_runs_only_where_git_ignores_its_output() {
    let manifest = r#"{"scripts": {"postinstall": "prisma generate", "test": "vitest run", "lint": "eslint ."}}"#;
    let ci = running(&["npm ci", "npm test", "npm run lint"]);
    let written =
        |files: Files| checks(&[&[(CI, &*ci), ("package.json", manifest)], files].concat());
    let in_source =
        ("prisma/schema.prisma", "generator client {\n  output = \"../generated\"\n}\n");
    let generating =
        ["npx --no-install prisma generate && npm test [vitest]", "npm run lint [eslint]"];
    assert_eq!(written(&[("prisma/schema.prisma", "generator client {\n}\n")]), generating);
    assert_eq!(written(&[in_source, (".gitignore", "/generated\n")]), generating);
    let plain = ["npm test [vitest]", generating[1]];
    assert_eq!(written(&[in_source]), plain);
    let with_diagram = "generator client {\n}\ngenerator erd {\n}\n";
    assert_eq!(written(&[("prisma/schema.prisma", with_diagram)]), plain);
    assert_eq!(
        written(&[in_source, (".gitignore", "generated.log\n"), ("generated/client.ts", "")]),
        plain
    );
}

#[test]
fn a_script_that_copies_its_output_onto_a_tracked_file_is_not_run() {
    let manifest = r#"{"scripts": {"sync": "astro sync && cp .astro/types.d.ts types.d.ts", "test": "vitest run"}}"#;
    let ci = running(&["npm run sync", "npm test"]);
    let written = checks(&[(CI, &ci), ("package.json", manifest), ("types.d.ts", "")]);
    assert_eq!(written, ["npx --no-install astro sync && npm test [vitest]"]);
}

#[test]
fn a_script_that_generates_by_itself_is_left_as_it_is() {
    let manifest =
        r#"{"scripts": {"prepare": "svelte-kit sync", "test": "svelte-kit sync && vitest run"}}"#;
    let ci = running(&["npm ci", "npm test"]);
    assert_eq!(checks(&[(CI, &ci), ("package.json", manifest)]), ["npm test [vitest]"]);
}

#[test]
#[ignore = "needs .ci/runners"]
fn a_target_generates_first_where_it_names_an_ignored_folder() {
    let makefile = "generate:\n\tpython3 gen.py --outdir made/a\ntest: generate\n\tpytest\n";
    let generator =
        "import os\nos.makedirs('made/a', exist_ok=True)\nopen('made/a/n', 'w').write('3')\n";
    let test = "def test_a():\n    assert open('made/a/n').read() == '3'\n";
    let files = [
        (CI, &*running(&["make test"])),
        ("Makefile", makefile),
        ("gen.py", generator),
        ("test_a.py", test),
    ];
    assert_eq!(checks(&files), ["pytest [pytest]"]);
    let project = installed(&[&files[..], &[(".gitignore", "made/\n")]].concat());
    project.notyet(&["init"]).exits(0);
    project.commit();
    project.notyet(&["check"]).exits(0);
    project.edit("gen.py", "'3'", "'4'");
    project.notyet(&["check"]).exits(1).prints("test_a");
}

#[test]
fn a_check_that_runs_one_generator_still_gets_the_others() {
    let manifest = r#"{"scripts": {"postinstall": "prisma generate", "types": "next typegen && tsc --noEmit"}}"#;
    let ci = running(&["npm ci", "npx next typegen", "npm run types"]);
    let settings = ("tsconfig.json", r#"{"include": [".next/dev/types/**/*.ts"]}"#);
    let files = [(CI, &*ci), ("package.json", manifest), settings, ("schema.prisma", "")];
    assert_eq!(checks(&files), ["npx --no-install prisma generate && npm run types [tsc]"]);
}
