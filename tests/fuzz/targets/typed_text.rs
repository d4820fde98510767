//! Policies, patterns, `#key` selection, goal words and hook events.

#![no_main]

use notyet::check::keys;
use notyet::host::Payload;
use notyet::policy::{Accepted, GoalWords, Patterns, Policy, split_words};

libfuzzer_sys::fuzz_target!(|bytes: &[u8]| {
    let text = notyet::text::decode(bytes);
    let (first, rest) = text.split_once('\n').unwrap_or((&text, ""));
    if let Ok(patterns) = Patterns::parse(&split_words(first), true) {
        patterns.matches(rest.as_bytes());
        patterns.keys(rest.as_bytes());
    }
    for extension in ["json", "toml", "cfg"] {
        let _ = keys::select(extension.as_bytes(), rest, &[first]);
    }
    let _ = Accepted::parse(&text);
    let policy =
        Policy::parse(&text, "file").or_else(|_| Policy::parse("check.a.clean = true", "file"));
    if let Ok(goal) = GoalWords(split_words(first)).resolve(&policy.unwrap()) {
        assert!(!goal.checks.is_empty());
    }
    if let Ok(payload) = Payload::read(bytes) {
        let _ = payload.event(payload.host(None));
    }
});
