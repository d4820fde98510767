//! Which branches of a Makefile's `ifdef` and `ifeq` count.

use crate::setup::stack::pattern;

const DIRECTIVE: &str =
    r"^\s*(?<start>else|endif)?\s*(?:if(?<not>n)?(?<test>def|eq)\b\s*(?<rest>[^#]*?))?\s*(#.*)?$";
const OPERANDS: &str = r#"^(?:\((.*?)\s*,\s*(.*)\)|["'](.*)["']\s+["'](.*)["'])$"#;

#[derive(Default)]
pub struct Conditions(Vec<Condition>);

/// Each answer is `None` where it depends on something that only a run of make would show.
#[derive(Clone, Copy)]
struct Condition {
    is_taken: Option<bool>,
    was_any_taken: Option<bool>,
}

impl Conditions {
    /// Whether `line` is a directive. `expand` fills in variables, or gives `None` if it cannot.
    pub fn follow(&mut self, line: &str, expand: impl Fn(&str) -> Option<String>) -> bool {
        let Some(found) = pattern::regex(DIRECTIVE).captures(line) else { return false };
        let holds = match found.name("test").map(|it| it.as_str()) {
            Some("def") => expand(&format!("$({})", &found["rest"])).map(|it| !it.is_empty()),
            Some(_) => are_equal(&found["rest"], expand),
            None => Some(true),
        };
        let holds = holds.map(|it| it != found.name("not").is_some());
        let earlier = match found.name("start").map(|it| it.as_str()) {
            Some("else") => self.0.pop().and_then(|it| it.was_any_taken),
            Some(_) => return self.0.pop().is_some(),
            None if found.name("test").is_some() => Some(false),
            None => return false,
        };
        self.0.push(match (earlier, holds) {
            (Some(true), _) => Condition { is_taken: Some(false), was_any_taken: earlier },
            (_, Some(false)) => Condition { is_taken: holds, was_any_taken: earlier },
            (Some(false), _) => Condition { is_taken: holds, was_any_taken: holds },
            (None, _) => Condition { is_taken: None, was_any_taken: None },
        });
        true
    }

    pub fn is_skipping(&self) -> bool {
        self.0.iter().any(|it| it.is_taken == Some(false))
    }

    pub fn is_in_doubt(&self) -> bool {
        self.0.iter().any(|it| it.is_taken.is_none())
    }
}

fn are_equal(operands: &str, expand: impl Fn(&str) -> Option<String>) -> Option<bool> {
    let (_, [left, right]) = pattern::regex(OPERANDS).captures(operands)?.extract();
    Some(expand(left)? == expand(right)?)
}
