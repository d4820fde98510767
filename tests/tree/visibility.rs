//! A snapshot sees the files that git sees, and the changes that git can be told to overlook.

use crate::common::Project;
use crate::support::{FROZEN, let_files_age};

#[test]
fn clean_sees_what_git_status_was_told_to_overlook() {
    for script in [
        "git update-index --skip-worktree f; echo two > f",
        "git update-index --assume-unchanged f; echo two > f",
        "git update-index --skip-worktree f; rm f",
        "echo new >> .git/info/exclude; touch new",
    ] {
        let project = Project::new("[check.committed]\nclean = true", &[("f", "one")]);
        let session = project.turn();
        project.sh(script);
        assert!(session.stop().reason().contains("1 changed file not committed"), "{script}");
    }
}

#[test]
fn clean_accepts_a_committed_ignore_rule() {
    let project = Project::new("[check.committed]\nclean = true", &[]);
    let session = project.turn();
    project.write(".gitignore", "out\n").write("out", "").commit();
    session.stop().passes();
}

#[test]
#[cfg_attr(windows, ignore = "needs Unix modes and links")]
fn a_committed_link_or_script_is_unchanged_however_git_checks_it_out() {
    for object_format in ["sha1", "sha256"] {
        for settings in ["", "-c core.symlinks=false", "-c core.autocrlf=true"] {
            let mut project =
                Project::new("[check.setup]\nprotect = ['link', 'run']", &[("run", "a\n")]);
            project.sh(&format!("rm -rf .git; git init -q --object-format={object_format}; ln -s run link; chmod +x run"));
            project.commit().sh(&format!("git clone -q {settings} . ../clone"));
            project.root = project.scratch.join("clone");
            project.notyet(&["check"]).exits(0);
            project.sh("git config core.fileMode false; chmod -x run");
            project.notyet(&["check"]).exits(0);
            project.sh("rm link; printf other > link");
            project.notyet(&["check"]).exits(1).prints("link was changed");
        }
    }
}

#[test]
fn a_folder_may_be_called_like_an_extension_of_the_index() {
    let project = Project::new(FROZEN, &[("links/a", "one"), ("link/b", "two"), ("c", "three")]);
    let_files_age();
    project.sh("touch .git/index");
    project.turn();
    let saved = project.sh("cat ../home/.local/state/notyet/checkouts/*/contents/*");
    assert!(!saved.contains("three"), "{saved}");
}

#[test]
fn an_ignore_file_may_be_named_by_any_of_gits_settings_files() {
    for name_it in [
        "git config --file ../system core.excludesFile '~/rules'",
        "git config --global include.path ../included; git config --file ../included core.excludesFile '~/rules'",
    ] {
        let mut project = Project::new(FROZEN, &[]);
        project.env.push(("GIT_CONFIG_NOSYSTEM".into(), "0".into()));
        project.env.push((
            "GIT_CONFIG_SYSTEM".into(),
            project.scratch.join("system").display().to_string(),
        ));
        let session = project.turn();
        session.stop();
        project.write("../home/rules", "*.swp\n").sh(name_it);
        session.prompt("Go on.");
        project.write("a.swp", "");
        session.stop().is_silent();
    }
}

#[test]
#[cfg_attr(windows, ignore = "needs Unix file names")]
fn ignore_patterns_mean_what_they_mean_to_git() {
    let names =
        ["{a}", "a", "a[", "b", "a,b", "#c", "!d", "e ", "e", "1", "x/y/z", "xy", "]", "$f", "\\"];
    for rules in [
        r"\{a\}",
        "a[",
        "{a,b}",
        r"\#c",
        r"\!d",
        r"e\ ",
        "e ",
        "[[:digit:]]",
        "x/**/z",
        "x**",
        "[]]",
        "[!a]",
        "$f",
        "\\",
        "\u{feff}a\r\nb\r\n",
        "[b-a]",
    ] {
        let project =
            Project::new("[check.all]\ngrep = '^here'\nmax = 0", &[(".gitignore", rules)]);
        names.iter().for_each(|name| _ = project.write(name, "here"));
        let of_git =
            project.sh("git ls-files -z --others --exclude-standard").matches('\0').count();
        let check = project.notyet(&["check"]);
        assert!(
            check.stdout.contains(&format!(" {of_git} lines match")),
            "{rules}: {of_git}\n{}",
            check.stdout
        );
    }
}
