//! Each lint and type command that `init` writes, run for real.

use crate::journey::installed;

#[test]
#[ignore = "needs .ci/runners"]
fn a_source_file_that_a_script_only_names_is_free_to_change() {
    let manifest = r#"{"scripts": {"test": "prettier -c src/a.js", "lint": "eslint src/a.js"}}"#;
    let project = installed(&[
        ("package.json", manifest),
        (".gitignore", "node_modules\n"),
        ("eslint.config.js", "module.exports = [{ rules: { 'no-var': 'error' } }];\n"),
        ("src/a.js", "exports.a = 1;\n"),
    ]);
    project.notyet(&["init"]).exits(0);
    project.commit();
    let turn = project.turn();
    project.write("src/a.js", "exports.a = 2;\n");
    turn.stop().passes();
}
