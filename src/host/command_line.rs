//! A hook's shell command: whether it runs notyet, and which part of it is the user's own.

use std::ops::Range;

/// A backtick pair around a comment. `sh` reads on after it, while PowerShell ignores the rest of
/// the line. So one command serves both, though they have no conditional in common.
const SH_ONLY: &str = " ` #`";
const NOTICE: &str = "notyet did not run";

/// Whether it runs `notyet hook`, by whatever path or runner.
pub fn runs_us(command: &str) -> bool {
    let is_boundary = |c: char| c.is_whitespace() || ";&|()<>\"'`".contains(c);
    let words: Vec<&str> = command.split(is_boundary).filter(|word| !word.is_empty()).collect();
    words.windows(2).any(|pair| {
        let file = pair[0].rsplit(['/', '\\']).next().unwrap_or_default();
        // `npx` and `uvx` take a version after the name.
        let program = file.split('@').next().unwrap_or_default();
        matches!(program, "notyet" | "notyet.exe" | "notyet.cmd") && pair[1] == "hook"
    })
}

/// Whether the shell's exit code is ours, and so 127 where we are not installed.
pub fn ends_with_our_status(command: &str) -> bool {
    steps(command).last().is_some_and(|step| runs_us(step.text(command)))
}

/// Windows PowerShell 5.1 refuses a whole line that has `||` or `&&`.
pub fn needs_sh(command: &str) -> bool {
    let command = command.split(SH_ONLY).next().unwrap_or_default();
    steps(command).iter().any(|step| matches!(step.joint, "||" | "&&"))
}

/// Whether it is as some version of `init` wrote it.
pub fn is_stock(command: &str) -> bool {
    command.starts_with("notyet hook")
        && !ends_with_our_status(command)
        && without_us(command) == Remainder::Nothing
}

/// What is left of a command when notyet is taken out.
#[derive(Debug, PartialEq, Eq)]
pub enum Remainder {
    Nothing,
    Command(String),
    /// It is inside a pipe, a condition or a quoted script, where a cut could change the meaning.
    Entangled,
}

pub fn without_us(command: &str) -> Remainder {
    let command = without_our_notice(command);
    let steps = steps(&command);
    let Some(at) = steps.iter().position(|step| runs_us(step.text(&command))) else {
        return Remainder::Command(command);
    };
    let fallbacks = steps[at + 1..].iter().take_while(|step| is_fallback(step.text(&command)));
    let last = at + fallbacks.count();
    let next = steps.get(last + 1);
    let is_sequence = |step: &Step| matches!(step.joint, "" | ";" | "\n" | "&&");
    let is_keyword = |step: &Step| {
        let first = step.text(&command).split_whitespace().next();
        matches!(first, Some("if" | "for" | "while" | "until" | "case" | "{"))
    };
    let holds_script = steps[at].text(&command).replace(">&", "").contains([';', '&', '|', '\n']);
    let is_alone = at == 0 && next.is_none();
    let is_nested = !is_alone && steps.iter().any(is_keyword);
    if holds_script || is_nested || !is_sequence(&steps[at]) || !next.is_none_or(is_sequence) {
        return Remainder::Entangled;
    }
    let rest = match next {
        None if at == 0 => return Remainder::Nothing,
        None => command[..steps[at - 1].span.end].to_owned(),
        Some(next) if at == 0 => command[next.span.start..].to_owned(),
        Some(next) => {
            let joint = if steps[at].joint == next.joint { next.joint } else { ";" };
            let before = command[..steps[at - 1].span.end].trim_end();
            let gap = if joint == "&&" { " " } else { "" };
            format!("{before}{gap}{joint}{}", &command[next.span.start..])
        }
    };
    without_us(rest.trim())
}

/// Cuts the `if` with which the stop hook says that notyet is missing.
fn without_our_notice(command: &str) -> String {
    let cut = command.split_once(SH_ONLY).and_then(|(before, rest)| {
        let (condition, after) = rest.split_once("; fi")?;
        condition.contains(NOTICE).then(|| format!("{before}; exit 0{after}"))
    });
    cut.unwrap_or_else(|| command.to_owned())
}

/// A step that only covers for a missing binary.
fn is_fallback(step: &str) -> bool {
    matches!(step, "true" | ":" | "exit 0" | "exit 1")
        || step.starts_with("echo ") && step.contains(NOTICE)
}

/// One simple command.
struct Step {
    /// The operator before it; empty for the first.
    joint: &'static str,
    span: Range<usize>,
}

impl Step {
    fn text<'a>(&self, command: &'a str) -> &'a str {
        command[self.span.clone()].trim()
    }
}

/// Splits at the operators that are outside quotes and brackets.
fn steps(command: &str) -> Vec<Step> {
    let bytes = command.as_bytes();
    let mut steps = vec![Step { joint: "", span: 0..bytes.len() }];
    let mut closers = Vec::new();
    let mut at = 0;
    while let Some(&byte) = bytes.get(at) {
        let inside = closers.last().copied();
        let is_redirection = byte == b'&' && bytes[..at].ends_with(b">");
        let joint = ["||", "&&", ";", "\n", "|", "&"]
            .into_iter()
            .find(|joint| bytes[at..].starts_with(joint.as_bytes()))
            .filter(|_| inside.is_none() && !is_redirection);
        if let Some(joint) = joint {
            if let Some(previous) = steps.last_mut() {
                previous.span.end = at;
            }
            at += joint.len();
            steps.push(Step { joint, span: at..bytes.len() });
            continue;
        }
        match byte {
            _ if inside == Some(byte) => drop(closers.pop()),
            _ if inside == Some(b'\'') => {}
            b'\\' => at += 1,
            _ if inside == Some(b'"') => {}
            b'\'' | b'"' | b'`' => closers.push(byte),
            b'(' => closers.push(b')'),
            _ => {}
        }
        at += 1;
    }
    steps.retain(|step| !step.text(command).is_empty());
    steps
}

#[cfg(test)]
mod tests {
    use super::{Remainder, needs_sh, runs_us, without_us};

    const STOP: &str =
        "notyet hook ` #`; if [ $? != 0 ]; then echo '{\"a\":\"notyet did not run\"}'; fi";

    #[test]
    fn our_command_is_known_however_it_is_started() {
        for (command, expected) in [
            ("notyet hook", true),
            ("notyet hook;say done", true),
            ("cd x&&notyet hook|tee log", true),
            (r#"& "C:\Program Files\notyet.exe" hook"#, true),
            ("npx notyet@0.2 hook", true),
            ("sh -c 'notyet hook'", true),
            ("notyet check", false),
            ("not-notyet hook", false),
            ("notyet hooks", false),
        ] {
            assert_eq!(runs_us(command), expected, "{command}");
        }
    }

    #[test]
    fn only_our_part_of_a_command_is_cut() {
        for command in [STOP, "notyet hook || true", "A=1 \"$X\"/notyet hook 2>&1; exit 0;"] {
            assert_eq!(without_us(command), Remainder::Nothing, "{command}");
        }
        for (command, rest) in [
            ("notyet hook; afplay done.wav", "afplay done.wav"),
            ("notyet hook || true; say 'a; b' || say c", "say 'a; b' || say c"),
            ("make fmt && notyet hook || exit 1", "make fmt"),
            ("a && notyet hook && b", "a && b"),
            ("a\nnotyet hook\nb", "a\nb"),
            ("a && notyet hook; b", "a; b"),
            (&format!("{STOP}; say done"), "say done"),
        ] {
            assert_eq!(without_us(command), Remainder::Command(rest.to_owned()), "{command}");
        }
        for command in [
            "notyet hook || say failed",
            "tee log | notyet hook",
            "sh -c 'notyet hook; say done'",
            "sh -c 'notyet hook 2>&1; say done'",
            "(notyet hook; say done)",
            "if test -e x; then notyet hook; fi",
        ] {
            assert_eq!(without_us(command), Remainder::Entangled, "{command}");
        }
    }

    #[test]
    fn powershell_reads_neither_quotes_nor_what_follows_the_comment() {
        assert!(needs_sh("notyet hook || true"));
        assert!(!needs_sh("notyet hook; echo '||'"));
        assert!(!needs_sh("notyet hook ` #` || true"));
    }
}
