//! JUnit XML reports, in the many dialects that runners write.

use std::path::Path;
use std::sync::LazyLock;

use regex::Regex;
use roxmltree::{Document, Node};

use super::counts::Totals;
use super::detail::one_line;
use super::failure::{Failure, FailureKind};
use super::fingerprint::manner;
use super::place::{Place, Project};
use super::reading::Reading;
use crate::text::squeeze;

/// The parser recurses, so deeper nesting could overflow the stack.
const MAX_DEPTH: usize = 100;

static FRAME: LazyLock<Regex> = LazyLock::new(|| {
    Regex::new(r#"([^\s()\[\]'"]+\.[a-z]{1,5}):([0-9]+)"#).expect("a fixed pattern")
});

/// How runners disguise a file that could not be loaded, or a crash, as a test case.
static DID_NOT_RUN: LazyLock<Regex> = LazyLock::new(|| {
    Regex::new(r"collection failure|Test suite failed to run|\[(build|setup) failed\]|initializationError|_FailedTest|^(Syntax|Import|ModuleNotFound)Error")
        .expect("a fixed pattern")
});

pub fn read_junit(xml: &[u8], dir: &Path) -> Result<Reading, String> {
    let text = decode(xml);
    if nests_too_deeply(&text) {
        return Err("it nests too deeply to be a JUnit report".into());
    }
    let document =
        Document::parse(&text).map_err(|error| format!("it is not valid XML: {error}"))?;
    let root = document.root_element();
    if !is_suite(root) {
        return Err(format!(
            "it is not a JUnit report: it starts with <{}>",
            root.tag_name().name()
        ));
    }
    let project = Project::at(dir);
    let mut reading = Reading::default();
    let mut totals = Totals::default();
    for case in root.descendants().filter(|node| node.has_tag_name("testcase")) {
        let id = identify(case, &project);
        let skip = case.children().find(|child| child.has_tag_name("skipped"));
        let problem = case.children().find(|&child| is_problem(child) && !is_risky(child));
        if let Some(skip) = skip.filter(|&skip| could_not_start(case, skip)) {
            totals.failed += 1;
            let failure = failure(id, case, skip, &project);
            reading.failures.push(Failure { kind: FailureKind::Fatal, ..failure });
        // Node lists a failing `todo` as both skipped and failed.
        } else if let Some(problem) = problem.filter(|_| !skip.is_some_and(is_todo)) {
            totals.failed += 1;
            reading.failures.push(failure(id, case, problem, &project));
        } else if skip.is_some() || matches!(case.attribute("status"), Some("notrun" | "disabled"))
        {
            totals.skipped += 1;
            reading.skipped.push(id);
        } else {
            totals.passed += 1;
            reading.passed.push(id);
        }
    }
    for suite in root.descendants().filter(|&node| is_suite(node)) {
        for problem in suite.children().filter(|&child| is_problem(child)) {
            let failure = failure(identify(suite, &project), suite, problem, &project);
            reading.failures.push(Failure { kind: FailureKind::Fatal, ..failure });
        }
        if declared_problems(suite) > suite.descendants().filter(|&node| is_problem(node)).count() {
            reading.doubts.push("the report counts more failures than it names".into());
        }
    }
    reading.ran = Some(totals.passed + totals.failed > 0);
    // pytest lists a test again if its teardown fails too.
    reading.tests_run = totals.passed + reading.failing_tests().len() as u64;
    reading.tests = Some(totals);
    Ok(reading)
}

/// Runners write colour codes, which XML forbids, both raw and as character references.
fn decode(xml: &[u8]) -> String {
    let (text, ..) = encoding_rs::UTF_8.decode(xml);
    static FORBIDDEN: LazyLock<Regex> = LazyLock::new(|| {
        Regex::new(
            r"(\x1b|&#27;|&#x0*1[bB];|#x1B)(\[[0-9;]*[a-zA-Z])?|[\x00-\x08\x0b\x0c\x0e-\x1f]",
        )
        .expect("a fixed pattern")
    });
    FORBIDDEN.replace_all(text.trim_start(), "").into_owned()
}

fn nests_too_deeply(text: &str) -> bool {
    let mut depth = 0_usize;
    let mut rest = text;
    while let Some((_, tag)) = rest.split_once('<') {
        let end = match tag {
            _ if tag.starts_with("![CDATA[") => "]]>",
            _ if tag.starts_with("!--") => "-->",
            _ => ">",
        };
        let (inside, after) = tag.split_once(end).unwrap_or_default();
        // An odd number of quotes means that the `>` was inside an attribute's value.
        let empty = inside.ends_with('/')
            || (inside.matches('"').count() % 2 == 1
                && after.split('<').next().is_some_and(|text| text.trim_end().ends_with("/>")));
        if inside.starts_with('/') {
            depth = depth.saturating_sub(1);
        } else if !empty && !inside.starts_with(['!', '?']) {
            depth += 1;
        }
        if depth > MAX_DEPTH {
            return true;
        }
        rest = after;
    }
    false
}

fn is_suite(node: Node) -> bool {
    matches!(node.tag_name().name(), "testsuite" | "testsuites")
}

fn is_problem(node: Node) -> bool {
    matches!(node.tag_name().name(), "failure" | "error")
}

fn is_todo(skip: Node) -> bool {
    skip.attribute("type") == Some("todo")
}

/// PHPUnit lists a test without assertions as an error, and passes all the same.
fn is_risky(problem: Node) -> bool {
    let kind = problem.attribute("type").unwrap_or_default();
    let risks = ["Risky", "OutputError", "CoversAnnotationException", "UnintentionallyCovered"];
    kind.starts_with("PHPUnit") && risks.iter().any(|risk| kind.contains(risk))
}

/// ctest lists a test as skipped, and fails, when its program or its fixture is missing.
fn could_not_start(case: Node, skip: Node) -> bool {
    let why = skip.attribute("message").unwrap_or_default();
    case.attribute("status") == Some("notrun")
        && ["Unable to find", "Fixture dependency", "Required Files", "Failed to", "Missing Config"]
            .iter()
            .any(|start| why.starts_with(start))
}

fn declared_problems(suite: Node) -> usize {
    ["failures", "errors"]
        .into_iter()
        .filter_map(|name| suite.attribute(name)?.parse().ok())
        .fold(0, usize::saturating_add)
}

fn identify(case: Node, project: &Project) -> String {
    let name = case.attribute("name").unwrap_or_default().trim();
    // Node gives every case the class "test".
    let class = case.attribute("classname").filter(|class| !matches!(class.trim(), "" | "test"));
    let group = class.or_else(|| case.parent()?.attribute("name")).unwrap_or_default().trim();
    let id = if group.is_empty() || group == name {
        name.to_owned()
    } else {
        format!("{group} > {name}")
    };
    squeeze(&project.relative(&id))
}

fn failure(id: String, case: Node, problem: Node, project: &Project) -> Failure {
    let name = case.attribute("name").unwrap_or_default();
    let text_of = |node: Node| node.children().filter_map(|child| child.text()).collect::<String>();
    let message = problem.attribute("message").unwrap_or_default();
    let mut body = text_of(problem);
    // ctest leaves the failure empty.
    if body.trim().is_empty() && message.is_empty() {
        body.extend(case.children().filter(|it| it.has_tag_name("system-out")).map(text_of));
    }
    let body = project.relative(&body);
    let place = place(case, &body, project);
    // Node and vitest report a file that failed to load as a case named after the file.
    let named_after_file = [".js", ".mjs", ".cjs", ".jsx", ".ts", ".mts", ".tsx"]
        .iter()
        .any(|ending| name.ends_with(ending))
        && (name.contains(['/', '\\']) || !name.contains(' '));
    let fatal = named_after_file || [&id, message].iter().any(|text| DID_NOT_RUN.is_match(text));
    let explanation = project.relative(&explanation(message, &body));
    let own = case.attribute("file").map(|file| project.path(file));
    let paths = own.into_iter().chain(place.as_ref().map(|place| place.path.clone()));
    Failure {
        paths: paths.chain(project.mentions(&body)).collect(),
        manner: manner(&explanation),
        test: id.clone(),
        package: String::new(),
        is_counted_again: false,
        kind: if fatal { FailureKind::Fatal } else { FailureKind::Test },
        name: squeeze(&project.relative(name)),
        id,
        place,
        detail: one_line(&explanation),
    }
}

/// Some runners put the values in the message, others only a label such as "Failed".
fn explanation(message: &str, body: &str) -> String {
    let marked: Vec<&str> = body
        .lines()
        .filter_map(|line| line.strip_prefix("E  "))
        .filter(|line| !line.trim_start().starts_with("? "))
        .collect();
    if !marked.is_empty() {
        marked.join("\n")
    } else if message.split_whitespace().count() > 2 || body.trim().is_empty() {
        message.to_owned()
    } else {
        body.lines()
            .take_while(|line| !line.trim_start().starts_with("at "))
            .collect::<Vec<_>>()
            .join("\n")
    }
}

fn place(case: Node, body: &str, project: &Project) -> Option<Place> {
    let declared = project.place(
        case.attribute("file").unwrap_or_default(),
        case.attribute("line").unwrap_or_default(),
    );
    let frames: Vec<Place> = FRAME
        .captures_iter(body)
        .filter_map(|frame| project.place(&frame[1], &frame[2]))
        .filter(Place::is_in_project)
        .collect();
    // A JVM trace starts in the assertion library, and names files without their directory.
    let qualified = case.attribute("classname").unwrap_or_default();
    let class = qualified.rsplit('.').next().unwrap_or_default();
    let in_class = frames.iter().find(|frame| frame.path.split('.').next() == Some(class));
    let place = in_class.or(frames.first()).cloned().or(declared)?;
    let found = place.is_jvm_source().then(|| project.beside_class(qualified, &place.path));
    Some(Place { path: found.flatten().unwrap_or(place.path), line: place.line })
}
