//! Secrets reach neither the model, nor a CI log, nor our logs.

use crate::common::Project;

const OLD: &str = "first-hidden-value";
const NEW: &str = "second-hidden-value";

#[test]
fn a_changed_file_that_may_hold_secrets_is_named_and_not_quoted() {
    for (pattern, file, form) in [
        (".npmrc", ".npmrc", "//registry.example/:_authToken=@"),
        ("./ignored.txt", "ignored.txt", "@"),
        ("./ignored.json#a", "ignored.json", r#"{"a": "@"}"#),
        (".env.test", ".env.test", "PLAIN=@"),
        ("tox.ini", "tox.ini", "api_key = @"),
        ("tox.ini#db", "tox.ini", "[db]\nurl = postgres://me:@@db/x"),
        ("ci.yml#jobs", "ci.yml", "jobs:\n  a:\n    env:\n      PLAIN: x@"),
        ("a.json#deploy", "a.json", r#"{"deploy": {"authToken": "@"}}"#),
    ] {
        let policy = format!("[check.setup]\nprotect = ['{pattern}']\n");
        let project = Project::new(&policy, &[(".gitignore", "ignored.*\n.npmrc\n")]);
        project.write(file, form.replacen('@', OLD, 1));
        let session = project.turn();
        project.write(file, form.replacen('@', NEW, 1));
        session.stop().blocks(file).never_prints(OLD).never_prints(NEW);
        for command in [&["status"][..], &["log"], &["check", "--format=json"]] {
            project.notyet(command).never_prints(OLD).never_prints(NEW);
        }
    }
}

#[test]
fn an_ordinary_change_is_still_shown() {
    let project = Project::new("[check.setup]\nprotect = ['tox.ini']\n", &[("tox.ini", "a = 1\n")]);
    let session = project.turn();
    project.write("tox.ini", "a = 2\n");
    session.stop().blocks("`a = 1` became `a = 2`");
}

#[test]
fn the_variables_in_a_hosts_settings_are_not_quoted() {
    let file = ".claude/settings.local.json";
    let project = Project::new("[check.a]\nrun = 'true'\n", &[]);
    project.write(file, format!(r#"{{"env": {{"PLAIN": "{OLD}"}}}}"#));
    let session = project.turn();
    project.write(file, "{}");
    session.stop().blocks("env.PLAIN was removed").never_prints(OLD);
}

#[test]
fn a_file_that_ci_wrote_reaches_no_annotation_or_summary() {
    let mut project = Project::new("[check.setup]\nprotect = ['.npmrc']\n", &[]);
    let summary = project.scratch.join("summary");
    project.env.push(("GITHUB_STEP_SUMMARY".into(), summary.display().to_string()));
    project.write(".npmrc", format!("//registry.example/:_authToken={NEW}\n"));
    let output = project.notyet(&["check", "--base", "main", "--format", "github"]);
    output.exits(1).prints(".npmrc").never_prints(NEW);
    assert!(!std::fs::read_to_string(summary).unwrap().contains(NEW));
}

#[test]
fn a_secret_that_a_check_prints_is_masked_in_every_form_and_place() {
    let script = r#"echo "plain $DEPLOY_TOKEN"; echo "url $DATABASE_URL" >&2
        echo 'query Zq8%2Fx%2BhiddenA1'
        for user in '' a: ab: abc:; do printf "$user%s" "$DEPLOY_TOKEN" | base64; done
        echo "region $REGION"; exit 1"#;
    let mut project = Project::new("[check.a]\nrun = 'sh run.sh'\n", &[("run.sh", script)]);
    project.env = [
        ("DEPLOY_TOKEN", "Zq8/x+hiddenA1"),
        ("DATABASE_URL", "postgres://me:hiddenB2@db/x"),
        ("REGION", "eu-central-1"),
    ]
    .map(|(name, value)| (name.into(), value.into()))
    .into();
    let session = project.turn();
    project.write("app", "");
    session.stop().blocks("plain ***").blocks("eu-central-1").never_prints("hidden");
    let log = project.notyet(&["log", "a"]);
    log.prints("url postgres://me:***@db/x").prints("query ***").never_prints("hidden");
    assert_eq!(log.stdout.matches("***").count(), 7, "{}", log.stdout);
    project.sh("! grep -r -e hiddenA1 -e hiddenB2 ../home/.local/state --exclude-dir=contents");
}

#[test]
fn a_secret_in_a_junit_report_is_masked() {
    let report = r#"<testsuite><testcase name=\"a\"><failure message=\"got $API_TOKEN\"/></testcase></testsuite>"#;
    let script = format!("echo \"{report}\" > report.xml; exit 1");
    let policy = "[check.a]\nrun = 'sh run.sh'\njunit = 'report.xml'\n";
    let mut project = Project::new(policy, &[("run.sh", &script), (".gitignore", "report.xml\n")]);
    project.env.push(("API_TOKEN".into(), OLD.into()));
    project.notyet(&["check"]).exits(1).prints("got ***").never_prints(OLD);
}

#[test]
fn a_line_that_a_grep_finds_is_not_quoted_if_it_may_hold_a_secret() {
    for bound in ["0", "'start'"] {
        let policy = format!("[check.keys]\ngrep = 'api_key'\nmax = {bound}\npaths = ['*.py']\n");
        let project = Project::new(&policy, &[("app.py", "")]);
        let session = project.turn();
        project.write("app.py", format!("api_key = '{NEW}'\n"));
        session.stop().blocks("app.py:1").never_prints(NEW);
        project.notyet(&["check", "--base=main", "--format=json"]).never_prints(NEW);
    }
}

#[test]
fn a_secret_that_colour_codes_split_is_masked() {
    let mut project = Project::new("[check.tests]\nrun = 'cat diff; false'\n", &[]);
    project.write("diff", "got first-\x1b[7mhidden\x1b[27m-value\n");
    project.env.push(("API_TOKEN".into(), OLD.into()));
    project.notyet(&["check"]).prints("got ***").never_prints("hidden");
}
