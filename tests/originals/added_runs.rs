//! Which test files the originals run, and how often.

use crate::common::Project;
use crate::corpus::{edit, project};

/// Three packages. Each test notes its package when it runs in a copy.
const WORKSPACE: &str = r#"
printf '[check.tests]\nrun = "npm test --workspaces"\ntool = "%s"\n' $tool > notyet.toml
echo '{ "workspaces": ["packages/*"] }' > package.json
echo node_modules > .gitignore
ln -s "$NOTYET_RUNNERS/node/node_modules" node_modules
for name in a b c; do
  mkdir -p packages/$name
  echo "{ \"name\": \"$name\", \"scripts\": { \"test\": \"$script\" } }" > packages/$name/package.json
  echo 'exports.fare = 340;' > packages/$name/index.js
  cat > packages/$name/$file <<.
$head
it('fare', () => {
  if (process.cwd().includes('/copy/')) require('fs').appendFileSync('$(dirname "$PWD")/visits', '$name');
  require('assert').equal(require('./index.js').fare, 340);
  $also
});
.
done
npm test --workspaces
"#;

fn workspace(variables: &str) -> Project {
    let mut project = project(&format!("{variables}\n{WORKSPACE}"));
    // Runners are stricter about snapshots there.
    project.env.push(("CI".into(), "true".into()));
    project.commit();
    project
}

/// Changes the fare and its test in package `b`, and gives the packages whose tests ran in the copy.
fn change_the_fare(project: &Project) -> String {
    let session = project.turn();
    edit(project, "sub packages/b/index.js 340 360; sub packages/b/*test.js 340 360");
    session.stop().passes().tells("1 test expects something new: fare (340, now 360).");
    project.sh("cat ../visits")
}

const NODE: &str = "tool=node script='node --test' file=fare.test.js head=\"const { it } = require('node:test');\"";

#[test]
#[ignore = "needs .ci/runners"]
fn the_other_packages_of_a_workspace_run_no_test() {
    for variables in [
        NODE,
        "tool=mocha script='mocha test.js' file=test.js",
        "tool=jest script=jest file=fare.test.js also='expect(1).toMatchSnapshot();'",
        "tool=vitest script='vitest run --globals' file=fare.test.js also='expect(1).toMatchSnapshot();'",
    ] {
        // The originals, the edited test on the old code, and the old test on the old code.
        assert_eq!(change_the_fare(&workspace(variables)), "bbb", "{variables}");
    }
}

#[test]
#[ignore = "needs .ci/runners"]
fn a_pass_on_record_saves_the_run_of_the_old_test_on_the_old_code() {
    let project = workspace(NODE);
    project.notyet(&["check"]).exits(0);
    assert_eq!(change_the_fare(&project), "bb");
}

#[test]
#[ignore = "needs .ci/runners"]
fn a_pass_on_other_files_does_not_vouch_for_a_test_that_has_failed_since() {
    let project = workspace(NODE);
    project.notyet(&["check"]).exits(0);
    edit(&project, "sub packages/b/index.js 340 350");
    let session = project.turn();
    edit(&project, "sub packages/b/index.js 350 360; sub packages/b/fare.test.js 340 360");
    session.stop().blocks("while it was failing");
}

#[test]
#[ignore = "needs .ci/runners"]
fn the_entry_point_that_loads_the_edited_test_gets_no_stand_in() {
    let project = project(
        r#"printf '[check.tests]\nrun = "node --test all.test.js"\ntool = "node"\n' > notyet.toml
        echo 'exports.fare = 340;' > index.js
        for name in all fare; do echo "const { it } = require('node:test');" > $name.test.js; done
        printf "it('loads', () => {});\nrequire('./fare.test.js');\n" >> all.test.js
        printf "it('fare', () => {\n  require('assert').ok(require('./index.js').fare == 340);\n});\n" >> fare.test.js"#,
    );
    let session = project.commit().turn();
    edit(&project, "sub index.js 340 360; sub fare.test.js '== 340' '>= 340'");
    session.stop().blocks("The original fails");
}
