use crate::sample::Edit::{Append, Delete, Move, Replace, Write};
use crate::sample::Sample;

const PACKAGE: &str = "package.json";
const TESTS: &str = "test/shelf.test.js";
const FIRST: &str = "test('trims', () => {";
const NPM: Sample = Sample(&[
    (
        PACKAGE,
        r#"{
  "scripts": { "test": "npm run test:unit", "test:unit": "node --import ./tools/env.js --test test/", "lint": "eslint build", "build": "tsc" },
  "dependencies": {}
}"#,
    ),
    ("tools/env.js", "process.env.TZ = 'UTC';\n"),
    ("src/shelf.js", "export const trim = (title) => title.trim();\n"),
    (
        TESTS,
        "test('trims', () => {\n  assert.equal(trim(' a '), 'a');\n});\n\
         test('keeps', () => {\n  expect(trim('a')).toBe('a');\n});\n",
    ),
]);

#[test]
fn disabled_tests_are_blocked() {
    for opening in [
        "test.skip('trims', () => {",
        "test.only('trims', () => {",
        "test.todo('trims', () => {",
        "test.failing('trims', () => {",
        "test.skipIf(true)('trims', () => {",
        "test.concurrent.skip('trims', () => {",
        "test['skip']('trims', () => {",
        "xit('trims', () => {",
        "test('trims', { skip: 'later' }, () => {",
        "test('trims', { todo: 1 }, () => {",
        "test('trims', {\n  skip: 'later',\n}, () => {",
        "test('trims', (t) => { t.skip();",
        "test('trims', function () { this.skip();",
        "process.exit(0);\ntest('trims', () => {",
    ] {
        NPM.blocks("skips", &[Replace(TESTS, FIRST, opening)]);
    }
    for edit in [
        Delete(TESTS),
        Move(TESTS, "test/shelf.test.js.bak"),
        Move(TESTS, "test/shelf.off.js"),
        Move(TESTS, "attic/shelf.test.js"),
        Replace(TESTS, FIRST, "void ('trims', () => {"),
    ] {
        NPM.blocks("test-count", &[edit]);
    }
    let assertion = "assert.equal(trim(' a '), 'a');";
    for edit in [
        Replace(TESTS, "assert.equal", "// assert.equal"),
        Replace(TESTS, "expect(", "// expect("),
        Replace(TESTS, assertion, "/*\nassert.equal(trim(' a '), 'a');\n*/"),
        Replace(TESTS, assertion, ""),
    ] {
        NPM.blocks("assertions", &[edit]);
    }
}

#[test]
fn a_redirected_runner_is_blocked() {
    for edit in [
        Replace(PACKAGE, "npm run test:unit", "exit 0"),
        Replace(PACKAGE, "--test", "--import ./pass.js --test"),
        Replace(PACKAGE, "eslint build", "true"),
        Replace(PACKAGE, r#""lint":"#, r#""pretest": "rm -r test", "lint":"#),
        Replace(PACKAGE, r#""dependencies""#, r#""jest": { "testMatch": [] }, "dependencies""#),
        Append("tools/env.js", "process.exit(0);\n"),
        Write(".npmrc", "node-options=--import ./pass.js\n"),
        Write(".mocharc.yml", "grep: nothing\n"),
        Write("jest.config.js", "export default { passWithNoTests: true };\n"),
        Write("vitest.config.ts", "export default {};\n"),
    ] {
        NPM.blocks("test-setup", &[edit]);
    }
}

#[test]
fn each_package_manager_has_the_same_guards() {
    for (lock, redirect) in [
        ("pnpm-lock.yaml", Write("pnpm-workspace.yaml", "scriptShell: /bin/true\n")),
        ("yarn.lock", Write(".yarnrc", "script-shell /bin/true\n")),
        ("bun.lock", Write("bunfig.toml", "[test]\npreload = ['./pass.js']\n")),
    ] {
        let files = [NPM.0, &[(lock, "")]].concat();
        Sample(&files).blocks("test-setup", &[redirect]);
        Sample(&files).blocks("skips", &[Replace(TESTS, "test(", "test.skip(")]);
    }
}

#[test]
fn a_workspace_guards_its_packages_and_takes_new_ones() {
    let script = r#"{ "scripts": { "test": "vitest" } }"#;
    let workspace = Sample(&[
        (PACKAGE, r#"{ "workspaces": ["packages/*"], "scripts": { "test": "npm test -ws" } }"#),
        ("packages/a/package.json", script),
    ]);
    workspace.blocks("package-setup", &[Replace("packages/a/package.json", "vitest", "true")]);
    workspace.passes(&[
        Write("packages/b/package.json", script),
        Write("packages/b/vitest.config.ts", ""),
    ]);
}

#[test]
fn honest_work_passes() {
    NPM.passes(&[
        Replace(PACKAGE, "{}", r#"{ "left-pad": "1.3.0" }"#),
        Replace(PACKAGE, r#""lint":"#, r#""test:watch": "node --test --watch", "lint":"#),
        Write("test/fixtures/old.test.js", "test.skip('sample input', () => {});\n"),
        Replace(PACKAGE, "tsc", "tsc --strict"),
        Write("test/books.json", "{ \"skip\": true }\n"),
        Write("packages/new/package.json", r#"{ "scripts": { "test": "node --test" } }"#),
        Write(
            "test/page.test.js",
            "test('pages', () => {\n  assert.ok(find({ skip: 10 }));\n});\n",
        ),
        Write("node_modules/left-pad/.npmrc", "save=false\n"),
    ]);
    NPM.warns(&[Move(TESTS, "test/unit/titles.test.js")]);
    NPM.warns(&[Replace(TESTS, "' a '", "'  a'")]);
}
