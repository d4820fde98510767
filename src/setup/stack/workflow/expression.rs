//! GitHub's `${{ }}` expressions, as far as they can be known beforehand.

use regex::Captures;
use serde_json::{Value, json};

use crate::check::keys;
use crate::setup::stack::{folder, pattern};

const TOKEN: &str = r"('(?:[^']|'')*'|[\w.*-]+|[=!<>]=|&&|\|\||\S)";
/// A longer expression is not worked out, which bounds the recursion.
const MAX_TOKENS: usize = 300;
/// What only a release or a label switches on.
const EXTRAORDINARY: &str =
    r"(?i)(^|[^!])(startsWith\([^)]*'refs/tags|contains\(\S*labels|contains\([^)]*'refs/tags)";

/// What cannot be worked out becomes a shell variable that is not set.
pub fn fill_in(text: &str, context: &Value) -> String {
    let replaced = pattern::regex(r"\$\{\{((?s:.)*?)\}\}").replace_all(text, |found: &Captures| {
        let value = evaluate(&found[1], context, Some(false));
        value.map(|it| folder::scalar(&it).unwrap_or_default()).unwrap_or_else(|| {
            let name = pattern::capture(r"([\w-]+)\W*\z", &found[1]).unwrap_or("unknown");
            format!("${{_{}}}", name.replace('-', "_"))
        })
    });
    replaced.into_owned()
}

/// `value`, with each entry that is one expression, such as `${{ fromJSON(inputs.list) }}`, worked out.
pub fn with_known_entries(value: &Value, context: &Value) -> Value {
    if value.is_object() {
        let entries = folder::entries(value);
        return entries.map(|(key, it)| (key.clone(), with_known_entries(it, context))).collect();
    }
    let expression = value.as_str().and_then(|it| pattern::capture(r"\A\$\{\{(.*)\}\}\z", it));
    expression.and_then(|it| evaluate(it, context, None)).unwrap_or_else(|| value.clone())
}

/// Whether an `if` holds on Linux for an ordinary change. `None` if only CI can tell.
pub fn holds(condition: &Value, context: &Value) -> Option<bool> {
    let Some(text) = folder::scalar(condition) else { return Some(true) };
    let bare = text.replace("${{", "").replace("}}", "");
    let is_extraordinary = bare.split("||").all(|part| pattern::is_match(EXTRAORDINARY, part));
    evaluate(&bare, context, None).map(|it| is_true(&it)).or(is_extraordinary.then_some(false))
}

fn evaluate(text: &str, context: &Value, assumed: Option<bool>) -> Option<Value> {
    let mut tokens = pattern::capture_all(TOKEN, text);
    tokens.reverse();
    let mut parser = Parser { tokens, context, assumed };
    let value = (parser.tokens.len() <= MAX_TOKENS).then(|| parser.either())?;
    value.filter(|_| parser.tokens.is_empty())
}

/// Inputs reach us as text, so "false" is false too.
fn is_true(value: &Value) -> bool {
    !value.is_null() && !["", "false", "0"].contains(&text_of(value).as_str())
}

/// GitHub compares text without regard to case.
fn text_of(value: &Value) -> String {
    match value {
        Value::Null => String::new(),
        value => folder::scalar(value).unwrap_or_else(|| value.to_string()).to_lowercase(),
    }
}

/// Each rule of the grammar gives `None` for a value that is unknown.
struct Parser<'a> {
    /// The next is the last.
    tokens: Vec<&'a str>,
    context: &'a Value,
    /// What an unknown `a` counts as in `a && b || c`, where `b` is for a special case.
    assumed: Option<bool>,
}

impl Parser<'_> {
    fn take(&mut self, token: &str) -> bool {
        self.tokens.pop_if(|next| *next == token).is_some()
    }

    fn either(&mut self) -> Option<Value> {
        let mut value = self.both();
        while self.take("||") {
            let other = self.both();
            value = match value {
                Some(first) if is_true(&first) => Some(first),
                Some(_) => other,
                None => other.filter(|it| is_true(it) || self.assumed.is_some()),
            };
        }
        value
    }

    fn both(&mut self) -> Option<Value> {
        let mut value = self.comparison();
        while self.take("&&") {
            let other = self.comparison();
            value = match value.or(self.assumed.map(Value::from)) {
                Some(first) if is_true(&first) => other,
                Some(first) => Some(first),
                None => other.filter(|it| !is_true(it)),
            };
        }
        value
    }

    fn comparison(&mut self) -> Option<Value> {
        let is_event = self.tokens.last() == Some(&"github.event_name");
        let left = self.operand();
        let is_sign = |it: &mut &str| ["==", "!=", "<", "<=", ">", ">="].contains(it);
        let Some(sign) = self.tokens.pop_if(is_sign) else { return left };
        let right = text_of(&self.operand()?);
        let is_equal = if is_event && left.is_none() {
            (!pattern::is_match("^(push|pull_request|merge_group)$", &right)).then_some(false)?
        } else {
            text_of(&left?) == right
        };
        ["==", "!="].contains(&sign).then(|| json!(is_equal == (sign == "==")))
    }

    fn operand(&mut self) -> Option<Value> {
        match self.tokens.pop()? {
            "!" => self.operand().map(|it| json!(!is_true(&it))),
            "(" => {
                let value = self.either();
                self.take(")");
                value
            }
            name if self.take("(") => {
                let mut arguments = Vec::new();
                while !self.tokens.is_empty() && !self.take(")") {
                    arguments.push(self.either());
                    self.take(",");
                }
                call(name, &arguments.into_iter().collect::<Option<Vec<_>>>()?)
            }
            term => self.value_of(term),
        }
    }

    fn value_of(&self, term: &str) -> Option<Value> {
        if let Some(literal) = pattern::capture(r"(?s)\A'(.*)'\z", term) {
            return Some(literal.replace("''", "'").into());
        }
        match term {
            "github.workspace" => return Some(".".into()),
            "github.event.label.name" => return Some(Value::Null),
            "github.event_name" => return self.context["event"].as_str().map(Value::from),
            "runner.os" => return Some("Linux".into()),
            _ if !term.contains('.') || term.starts_with(char::is_numeric) => {
                return serde_json::from_str(term).ok();
            }
            _ => {}
        }
        let mut keys = term.split('.');
        let scope = self.context.get(keys.next()?).filter(|it| it.is_object())?;
        match keys.fold(scope, |value, key| &value[key]) {
            // A step may have set it since.
            Value::Null if term.starts_with("env.") => None,
            value => Some(value.clone()).filter(|it| !it.to_string().contains("${")),
        }
    }
}

fn call(name: &str, arguments: &[Value]) -> Option<Value> {
    Some(match (name.to_lowercase().as_str(), arguments) {
        ("always" | "success", []) => true.into(),
        ("failure" | "cancelled", []) => false.into(),
        ("startswith", [text, part]) => text_of(text).starts_with(&text_of(part)).into(),
        ("endswith", [text, part]) => text_of(text).ends_with(&text_of(part)).into(),
        ("contains", [Value::Array(items), item]) => {
            items.iter().any(|it| text_of(it) == text_of(item)).into()
        }
        ("contains", [text, part]) => text_of(text).contains(&text_of(part)).into(),
        ("fromjson", [text]) => keys::parse_json(text.as_str()?).ok()?,
        ("format", [template, values @ ..]) => {
            let fill = |text: String, (at, value): (usize, &Value)| {
                text.replace(&format!("{{{at}}}"), &folder::scalar(value).unwrap_or_default())
            };
            values.iter().enumerate().fold(folder::scalar(template)?, fill).into()
        }
        _ => return None,
    })
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_missing_matrix_value_is_empty_and_other_unknowns_stay_unknown() {
        let context = json!({"matrix": {"job": {"task": "lint"}}, "env": {}});
        let text = "${{ matrix.job.task }}|${{ matrix.x }}|${{ matrix.x || 'y' }}|${{ a.b == 1 && '-z' || '' }}|${{ steps.a.outputs.b-c }}";
        assert_eq!(fill_in(text, &context), "lint||y||${_b_c}");
    }

    #[test]
    fn a_condition_is_true_false_or_unknown() {
        let context = json!({"matrix": {"os": "ubuntu-latest", "node": 22}});
        for (condition, expected) in [
            ("${{ matrix.node == '22' && startsWith(matrix.os, 'Ubuntu') }}", Some(true)),
            ("!cancelled() && (matrix.lint || runner.os != 'Linux')", Some(false)),
            ("github.event_name == 'schedule' && needs.a.outputs.b", Some(false)),
            ("github.event_name == 'push'", None),
            ("needs.a.outputs.b || matrix.node == 20", None),
            ("startsWith(github.ref, 'refs/tags/')", Some(false)),
        ] {
            assert_eq!(holds(&condition.into(), &context), expected, "{condition}");
        }
    }

    proptest::proptest! {
        #[test]
        fn any_text_is_read_to_its_end(text in r"([(),!']|&&|\|\||==|a\.b|true|contains| ){0,30}") {
            let filled = fill_in(&["${{", &text, "}}"].concat(), &json!({}));
            let is_replaced = !filled.contains("{{");
            proptest::prop_assert!(is_replaced);
        }
    }
}
