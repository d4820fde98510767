//! Which of CI's variables a check needs.

use std::collections::BTreeSet;
use std::rc::Rc;

use super::command::Variables;
use super::folder::{self, Files, Folder};
use super::pattern;
use crate::text;

/// These change what a language's own tools do.
const SHARED: &str = "^(DJANGO_SETTINGS_MODULE|PYTHON(PATH|DEVMODE|WARNINGS)|NODE_OPTIONS|GOEXPERIMENT|TZ|QT_QPA_PLATFORM|MPLBACKEND|SDL_VIDEODRIVER\
    |(NODE|RAILS|MIX)_ENV|PGDATABASE|SQLX_OFFLINE|RUSTFLAGS|BUNDLE_GEMFILE)$";
/// These belong to the machine that CI runs on.
const OF_MACHINE: &str = "PATH$|HOME$|^CI$|COLOR|COV|^RUST|^CARGO|^CC$|^CXX$|^GO[A-Z0-9]+$|^UV_|^[TN]OX\
    |^SKIP$|HOST|PORT|USER|DISPLAY|JUNIT|SHARD|SAN_OPTIONS|VERSION|^BUNDLE_";
/// These lift a safeguard, which is right only on a machine that is thrown away.
const PERMISSION: &str =
    "(^|_)(CAN|ALLOW|FORCE|UNSAFE|SEED|RESET|DROP|TRUNCATE|DESTRUCTIVE|LIVE)(_|$)";
const WAIVER: &str = "^(SKIP|NO|DISABLE)_.*(ENVIRONMENT_CHECK|CONFIRM|SAFE|GUARD|PROTECT)";
/// These keep the tests from doing something.
const SAFEGUARD: &str = r"^(SKIP|NO|DISABLE)_|(^|_)(TESTING|TEST_MODE|OFFLINE)$";
/// A variable's name where it is looked up, or the start from which code puts names together.
const READ: &str =
    r#"[eE][nN][vV][A-Za-z_:.!?]*[[(.]["']?[A-Z][A-Z0-9_]*|["'`][A-Z][A-Z0-9_]*_[{%$#]"#;
/// A database's own client library reads these.
const READ_BY_CLIENTS: &str = "^(PGHOST|MYSQL_HOST)$";
const SERVICE_ADDRESS: &str = r"localhost|127\.0\.0\.1|^(postgres|mysql|mongo|redis|amqp)\S*://";
/// With one of these, a test runner saves what it gets as what it expects.
const UPDATING: &str = r"(?i)^((insta_|snapshots?_)?(update|bless)(_(snap|golden|expect|fixture|baseline)\w*)?|tap_snapshot)=(1|true|yes|all|always|force)$|=overwrite$";
const SECRET_LIKE: &str = "TOKEN|SECRET|KEY|PASS";

/// Whether it matters to every command of the job or script that sets it.
pub fn is_shared(name: &str) -> bool {
    pattern::is_match(SHARED, name)
}

pub fn updates_snapshots((name, value): (&String, &String)) -> bool {
    pattern::is_match(UPDATING, &format!("{name}={value}"))
}

/// A matrix of these tries other versions of the dependencies, which few people have installed.
pub fn chooses_versions(name: &str) -> bool {
    name == "BUNDLE_GEMFILE"
}

/// With services, most of a job's variables are for reaching those. One such as `APP_ENV=test` keeps
/// the tests away from the person's own data.
pub fn without_those_for_services(variables: &mut Variables) {
    variables.retain(|name, value| {
        let names_a_database = pattern::is_match("(DATABASE|DB)(_NAME)?(_TEST)?$", name);
        pattern::is_match(r"\A(test(ing)?\z|sqlite:)", value)
            || is_a_safeguard(name)
            || (names_a_database && pattern::is_match(r"\A[\w-]*test[\w-]*\z", value))
    });
}

/// Those that mean the same on another machine.
pub fn portable(variables: &Variables) -> Variables {
    let mut variables = portable_or_secret(variables);
    variables.retain(|name, _| !pattern::is_match(SECRET_LIKE, name));
    variables
}

fn portable_or_secret(variables: &Variables) -> Variables {
    let keep = |(name, value): (&String, &String)| {
        let value = if name == "RUSTFLAGS" { steering_flags(value) } else { value.clone() };
        let is_local = value.starts_with('/')
            || (value.contains("://") && !value.starts_with("sqlite:"))
            || (value.is_empty() && name != "TZ");
        let is_wanted = is_shared(name)
            || (!pattern::is_match(OF_MACHINE, name) && !is_a_permission(name, &value));
        (is_wanted && !is_local && !updates_snapshots((name, &value)))
            .then(|| (name.clone(), value))
    };
    variables.iter().filter_map(keep).collect()
}

fn is_a_permission(name: &str, value: &str) -> bool {
    let allows = pattern::is_match(PERMISSION, name) && !is_a_safeguard(name);
    (allows || pattern::is_match(WAIVER, name)) && !["0", "false"].contains(&value)
}

fn is_a_safeguard(name: &str) -> bool {
    pattern::is_match(SAFEGUARD, name)
}

/// Other flags would only make cargo build everything a second time, or need a nightly compiler.
fn steering_flags(flags: &str) -> String {
    let mut kept =
        pattern::capture_all(r"(--cfg[= ]\S+|-C ?(?:debug-assertions|overflow-checks)\S*)", flags);
    kept.retain(|flag| !pattern::is_match("nightly|docsrs", flag));
    kept.join(" ")
}

/// Those with which a command runs other code, each as `NAME=value`.
pub fn that_steer(variables: &Variables, files: &Files) -> impl Iterator<Item = String> {
    let variables = portable(variables);
    let mut steering = read_by_code(&variables, files);
    steering.retain(|name, _| !is_shared(name));
    steering.extend(variables.into_iter().filter(|(name, _)| name == "RUSTFLAGS"));
    steering.into_iter().map(|(name, value)| format!("{name}={value}"))
}

/// Those that the project's code reads, as in `os.environ["NAME"]` or `process.env.NAME`.
/// A key that a workflow spells out is a dummy, which keeps the tests from using a real one.
pub fn read_by_code(variables: &Variables, files: &Files) -> Variables {
    let mut variables = portable_or_secret(variables);
    variables.retain(|name, _| is_read(name, files));
    variables
}

/// Mends a path from the top of CI's checkout, and drops that of a log in a folder which a step made.
/// Any other stays, since it may keep the tests away from the person's own data.
pub fn without_lost_paths(variables: &mut Variables, folder: Folder) {
    variables.retain(|name, value| {
        let Some(path) = value.strip_prefix("./").filter(|it| !it.contains(':')) else {
            return true;
        };
        if let Some(way) = folder.way_to_lost(path, folder.files.at("")) {
            *value = way;
            return true;
        }
        let parent = folder::parent(path.trim_end_matches('/'));
        folder.has_folder(parent) || !pattern::is_match("LOG|REPORT|OUTPUT|RESULT", name)
    });
}

/// The names of those that the code reads, and that lead to a service on CI's own machine.
pub fn addresses(variables: &Variables, files: &Files) -> Vec<String> {
    let local = variables.iter().filter(|(_, value)| pattern::is_match(SERVICE_ADDRESS, value));
    local
        .filter(|(name, _)| pattern::is_match(READ_BY_CLIENTS, name) || is_read(name, files))
        .map(|(name, _)| text::printable(name))
        .collect()
}

fn is_read(name: &str, files: &Files) -> bool {
    let names_read = || {
        let reads = files.matches_in_code(READ);
        Rc::new(
            pattern::capture_all(r"(\w+)[{%$#]?$", &reads).into_iter().map(Into::into).collect(),
        )
    };
    let read: Rc<BTreeSet<String>> = files.remembered("variables".into(), names_read);
    read.contains(name) || name.match_indices('_').any(|(at, _)| read.contains(&name[..=at]))
}
