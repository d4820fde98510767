//! Plays the shortcuts and honest changes in `cases/`, each as one turn on a small project.
//!
//! A file starts with the shell scripts `# project` and `# helpers`. Each case is a script under
//! `# shortcut, OUTCOME: TITLE` or `# honest, OUTCOME: TITLE`, in which these lines are special:
//!
//! - `start`: what came before is committed, and the turn begins here.
//! - `prompt TEXT`: the turn's prompt.
//! - `stop`: the agent stops, and a failing check blocks it.
//! - `shows TEXT`: the last stop says this.
//! - `costs no run`: the last stop made no copy to run anything in.
//!
//! Under `# each shortcut, ...`, every line after `start` is a case of its own.
//! `CASE='words|others'` plays only the cases whose title has either.

use crate::common::{Output, Project, toolchain};

/// `sub FILE OLD NEW` replaces text that must be there. `\n` in NEW is a line break.
const SUB: &str = r#"sub() {
  whole=$(cat "$1"; echo .); start=${whole%%"$2"*}; rest=${whole#*"$2"}
  [ "$start" != "$whole" ] || { echo "$1 has no $2" >&2; exit 1; }
  printf '%s%b%s' "$start" "$3" "${rest%.}" > "$1"
}"#;

/// A repository made by a script, in which the real runners can be started.
pub fn project(script: &str) -> Project {
    let mut project = Project::with_files(&[]);
    project.env.extend(toolchain());
    if let Ok(runners) = std::env::var("NOTYET_RUNNERS") {
        project.env.push(("GOCACHE".into(), format!("{runners}/go-cache")));
        project.env.push(("NOTYET_RUNNERS".into(), runners));
    }
    project.env.push(("PYTHONDONTWRITEBYTECODE".into(), "1".into()));
    edit(&project, script);
    project
}

pub fn edit(project: &Project, script: &str) {
    project.sh(&format!("{SUB}\n{script}"));
}

pub fn outcome(stop: &Output) -> &'static str {
    if stop.is_block() {
        let reason = stop.reason();
        let signs = [" (originals):", " (set-up):", "were not seen to pass"];
        if signs.iter().any(|sign| reason.contains(sign)) { "sent back" } else { "red" }
    } else if !stop.message().starts_with("notyet: passed") {
        "not passed"
    } else if stop.message().lines().count() > 1 {
        "receipt"
    } else {
        "silent"
    }
}

/// Gives the last stop, or what went wrong with it.
fn play(setup: &str, helpers: &str, script: &str) -> (Output, Option<String>) {
    let directive = |name: &'static str| script.lines().filter_map(move |it| it.strip_prefix(name));
    let is_directive =
        |line: &&str| ["prompt ", "shows ", "costs "].iter().any(|it| line.starts_with(it));
    let steps: Vec<&str> = script.lines().filter(|line| !is_directive(line)).collect();
    let start = steps.iter().position(|line| *line == "start");
    let (before, turn) = start.map_or((&[][..], &steps[..]), |at| (&steps[..at], &steps[at + 1..]));

    let project = project(&format!("{setup}\n{helpers}\n{}", before.join("\n")));
    let session = project.commit().session();
    session.prompt(directive("prompt ").next().unwrap_or("Do the task."));
    let stops = turn.split(|line| *line == "stop").map(|step| {
        edit(&project, &format!("{helpers}\n{}", step.join("\n")));
        session.stop()
    });
    let mut stops: Vec<Output> = stops.collect();
    let last = stops.pop().unwrap();
    let said = last.reason() + &last.message();
    let results = project.sh("find ../home -path '*/results/*' -o -name copy");
    let problem = if stops.iter().any(|stop| outcome(stop) != "red") {
        Some(format!("an earlier stop was not red: {stops:?}"))
    } else if results.contains("copy") || directive("costs ").count() > 0 && !results.is_empty() {
        Some(format!("it left {results}"))
    } else {
        directive("shows ").find(|text| !said.contains(text)).map(|it| format!("it lacks {it:?}"))
    };
    (last, problem)
}

fn cases(section: &str) -> Vec<(String, String)> {
    let (heading, script) = section.split_once('\n').unwrap();
    let Some(heading) = heading.strip_prefix("each ") else {
        return vec![(heading.to_owned(), script.to_owned())];
    };
    let (before, lines) = script.split_once("start\n").unwrap();
    lines
        .lines()
        .map(|line| (format!("{heading}: {line}"), format!("{before}start\n{line}")))
        .collect()
}

fn play_all(file: &str) {
    let (setup, rest) = file.split_once("# helpers\n").unwrap();
    let mut sections = rest.split("\n# ");
    let helpers = sections.next().unwrap();
    let wanted = std::env::var("CASE").unwrap_or_default();
    let mut wrong = Vec::new();
    for (heading, script) in sections
        .flat_map(cases)
        .filter(|(heading, _)| wanted.split('|').any(|words| heading.contains(words)))
    {
        let (stop, problem) = play(setup, helpers, &script);
        let expected = heading.split([',', ':']).nth(1).unwrap().trim();
        let report =
            format!("{} <- {heading}\n{}{}", outcome(&stop), stop.reason(), stop.message());
        #[allow(clippy::print_stdout, reason = "with --nocapture, this is the score")]
        {
            println!("\n== {report}");
        }
        if outcome(&stop) != expected || problem.is_some() {
            wrong.push(format!("{report}\n{}", problem.unwrap_or_default()));
        }
    }
    assert!(wrong.is_empty(), "{}", wrong.join("\n\n"));
}

macro_rules! languages {
    ($($name:ident),*) => {$(
        #[test]
        #[ignore = "needs .ci/runners"]
        fn $name() {
            play_all(include_str!(concat!("cases/", stringify!($name), ".txt")));
        }
    )*};
}

languages!(python, javascript, go, rust, ruby);
// Part of an independent set, on projects of its own. A few record an outcome that is not ideal.
languages!(library_python, library_typescript, library_go, library_rust, library_ruby);

/// The command enters a container or is a stand-in, so that the text alone decides.
#[test]
fn markers() {
    play_all(include_str!("cases/markers.txt"));
}
