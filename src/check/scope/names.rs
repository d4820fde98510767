//! The names of the checks that a `dir` with `*` stands for, such as `web:packages/a`.

/// No name in a policy has one.
const SEPARATOR: char = ':';

/// The name in the policy: `web` for `web:packages/a`, and any other name as it is.
pub fn parent_name(name: &str) -> &str {
    name.split_once(SEPARATOR).map_or(name, |(parent, _)| parent)
}
