//! What a shell command line says: its steps, and whether it turns fail-fast on or off.

/// Steps that prepare the shell and check nothing.
const PREPARATION: [&str; 6] = ["cd", "export", "set", "source", ".", "unset"];

const FAIL_FAST_OPTIONS: [&str; 11] = [
    "bail",
    "exitfirst",
    "fail-fast",
    "failfast",
    "max-fail",
    "maxfail",
    "nx-bail",
    "stop-on-defect",
    "stop-on-error",
    "stop-on-failure",
    "test.failfast",
];
const OFF_VALUES: [&str; 5] = ["0", "false", "no", "off", "all"];

#[derive(Debug, PartialEq, Eq)]
pub enum FailFast<'a> {
    /// With the option that turns it on.
    On(&'a str),
    Off,
}

/// What the last fail-fast option of one step says, since that is the one that tools obey.
pub fn fail_fast(step: &str) -> Option<FailFast<'_>> {
    let words: Vec<&str> =
        step.split([' ', '\t', '=', '"', '\'']).filter(|word| !word.is_empty()).collect();
    words.iter().enumerate().rev().find_map(|(index, word)| {
        let name = word.strip_prefix('-')?.trim_start_matches('-');
        if name.strip_prefix("no-").is_some_and(|name| FAIL_FAST_OPTIONS.contains(&name)) {
            return Some(FailFast::Off);
        }
        let value = words.get(index + 1).unwrap_or(&"").to_lowercase();
        let state =
            if OFF_VALUES.contains(&value.as_str()) { FailFast::Off } else { FailFast::On(word) };
        FAIL_FAST_OPTIONS.contains(&name).then_some(state)
    })
}

/// The commands of a chain such as `cd api && a; b`, without those that only prepare.
pub fn steps(command: &str) -> Vec<String> {
    let mut quote = None;
    let separates = |c: char| {
        match quote {
            Some(open) if open == c => quote = None,
            None if matches!(c, '"' | '\'') => quote = Some(c),
            _ => {}
        }
        quote.is_none() && matches!(c, ';' | '\n')
    };
    let command =
        command.replace("\\\n", " ").replace("&&", ";").replace("||", ";").replace(" & ", ";");
    // `sh -c "a && b"` hides its steps in quotes.
    let command =
        if command.contains("sh -c ") { command.replace(['"', '\''], "") } else { command };
    let checks_something = |step: &&str| {
        step.split_whitespace().next().is_some_and(|program| !PREPARATION.contains(&program))
    };
    command.split(separates).map(str::trim).filter(checks_something).map(str::to_owned).collect()
}

/// The script that a step such as `npm run NAME -- ARGUMENTS` may run, and its arguments.
pub fn package_script(step: &str) -> Option<(&str, &str)> {
    let mut words = step.split_whitespace().skip_while(|word| word.contains('='));
    let manager = words.next().filter(|word| ["npm", "pnpm", "yarn", "bun"].contains(word))?;
    let runs_elsewhere = ["-r", "--recursive", "--workspaces", "-w", "--workspace", "--filter"];
    if words.clone().any(|word| runs_elsewhere.contains(&word)) || step.starts_with("bun test") {
        return None;
    }
    let name =
        words.find(|word| !word.starts_with('-') && !matches!(*word, "run" | "run-script"))?;
    let (_, after) = step.split_once(&format!(" {name}"))?;
    let arguments = match after.split_once(" -- ") {
        Some((_, arguments)) => arguments,
        None if manager == "npm" => "",
        None => after.trim(),
    };
    Some((if name == "t" { "test" } else { name }, arguments))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_last_fail_fast_option_decides() {
        for off in [
            "pytest --maxfail=0",
            "pytest --maxfail 0",
            "jest --bail --bail=0",
            "mocha --no-bail",
            "mocha --bail=false",
            "go test -failfast=false ./...",
            "cargo nextest run --max-fail=all",
            "rake spec SPEC_OPTS='--no-fail-fast'",
        ] {
            assert_eq!(fail_fast(off), Some(FailFast::Off), "{off}");
        }
        assert_eq!(fail_fast("jest --bail=0 --bail 2"), Some(FailFast::On("--bail")));
        assert_eq!(fail_fast("pytest --maxfail=10"), Some(FailFast::On("--maxfail")));
        assert_eq!(fail_fast("pytest -k bail --bailiff"), None);
    }

    #[test]
    fn a_package_script_is_found_with_its_arguments() {
        assert_eq!(package_script("CI=1 npm --silent t -- --bail=0"), Some(("test", "--bail=0")));
        assert_eq!(package_script("npm run unit --silent"), Some(("unit", "")));
        assert_eq!(package_script("yarn test --no-bail"), Some(("test", "--no-bail")));
        assert_eq!(package_script("pnpm -r test"), None);
        assert_eq!(package_script("bun test"), None);
    }
}
