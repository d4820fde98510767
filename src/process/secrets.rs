//! What may be a secret, going by names and shapes. Such a value is kept out of all that we write.

use bstr::ByteSlice;

use crate::text::matches_wildcard;

/// A name that has one of these as a word, or as a word's ending, says that its value is secret.
const ENDINGS: &[&str] = &[
    "token",
    "secret",
    "secrets",
    "password",
    "passwd",
    "passphrase",
    "credential",
    "credentials",
    "apikey",
    "accesskey",
    "secretkey",
    "privatekey",
    "authorization",
    "cookie",
    "webhook",
];
/// These count only as whole words: `monkey` and `author` say nothing.
const WORDS: &[&str] = &["key", "auth", "pass", "pwd", "pw", "pat", "dsn", "jwt", "salt", "bearer"];
/// A name that ends in one of these tells of a secret without holding it.
const ABOUT: &[&str] = &[
    "file", "path", "dir", "sock", "name", "user", "username", "type", "method", "mode",
    "provider", "backend", "limit", "length", "count", "ttl", "timeout", "enabled", "prefix",
    "host", "domain",
];

const FILE_NAMES: &[&str] = &[
    ".env",
    ".env.*",
    "*.env",
    ".envrc",
    ".npmrc",
    ".yarnrc*",
    ".pypirc",
    "_netrc",
    ".netrc",
    ".pgpass",
    ".htpasswd",
    ".git-credentials",
    "pip.conf",
    "auth.json",
    "settings.xml",
    "gradle.properties",
    "nuget.config",
    "*.local.*",
    "*.pem",
    "*.key",
    "*.tfvars",
    "id_*sa",
    "id_ed25519",
    "credentials",
    "credentials.*",
    "secrets.*",
    ".secrets*",
];

/// How the tokens of well-known services start.
const TOKEN_STARTS: &[&str] = &[
    "ghp_",
    "gho_",
    "ghs_",
    "github_pat_",
    "glpat-",
    "npm_",
    "pypi-",
    "sk-",
    "sk_",
    "xox",
    "AKIA",
];

/// The words of `DEPLOY_TOKEN`, `_authToken` or `api-key`, in lower case.
fn words(name: &str) -> Vec<String> {
    let mut spaced = String::new();
    let mut follows_lower_case = false;
    for c in name.chars() {
        if follows_lower_case && c.is_ascii_uppercase() {
            spaced.push(' ');
        }
        follows_lower_case = c.is_ascii_lowercase();
        spaced.push(if c.is_ascii_alphabetic() { c.to_ascii_lowercase() } else { ' ' });
    }
    spaced.split_whitespace().map(str::to_owned).collect()
}

pub fn is_secret_name(name: &str) -> bool {
    let words = words(name);
    let says_secret = |word: &String| {
        WORDS.contains(&word.as_str()) || ENDINGS.iter().any(|ending| word.ends_with(ending))
    };
    name != "PWD"
        && !name.starts_with("GIT_CONFIG_KEY_")
        && words.iter().any(says_secret)
        && words.last().is_some_and(|last| !ABOUT.contains(&last.as_str()))
}

pub fn is_secret_file(path: &[u8]) -> bool {
    let name = path.rsplit_str("/").next().unwrap_or_default().to_str_lossy().to_lowercase();
    FILE_NAMES.iter().any(|pattern| matches_wildcard(pattern, &name))
}

/// `key` is a dotted path. Any variable or header may be a secret, whatever it is called.
pub fn is_secret_setting(key: &str, value: &str) -> bool {
    let holds_any = |part: &str| matches!(part, "env" | "environment" | "headers");
    key.split('.').any(|part| holds_any(part) || is_secret_name(part))
        || value.contains("\"env\":")
        || is_secret_line(value)
}

/// Whether it gives a value to a secret-looking name, or has something shaped like a token.
pub fn is_secret_line(line: &str) -> bool {
    let is_name = |c: char| c.is_ascii_alphanumeric() || "_-".contains(c);
    let names_one = line.match_indices(['=', ':']).any(|(at, _)| {
        let name = line[..at].trim_end_matches([' ', '"', '\'', '\\', ']']);
        let is_comparison = line[at + 1..].starts_with(['=', ':']);
        !is_comparison && is_secret_name(name.rsplit(|c| !is_name(c)).next().unwrap_or_default())
    });
    let is_flag = |word: &str| word.starts_with("--") && is_secret_name(word) || word == "Bearer";
    names_one
        || url_passwords(line).next().is_some()
        || line.split(|c| !is_name(c) && c != '+').any(|word| is_flag(word) || is_like_token(word))
}

/// Whether a finding should leave out this line of this file.
pub fn may_hold(path: &[u8], line: &str) -> bool {
    is_secret_file(path) || is_secret_line(line)
}

fn is_like_token(word: &str) -> bool {
    let has_digits = |word: &str| word.bytes().any(|byte| byte.is_ascii_digit());
    let is_random =
        |run: &str| run.len() >= 24 && run.bytes().filter(u8::is_ascii_digit).count() > 1;
    word.split(['_', '-']).any(is_random)
        || word.len() >= 16
            && has_digits(word)
            && TOKEN_STARTS.iter().any(|start| word.starts_with(start))
}

/// The password of each `scheme://user:password@host`. A user who stands alone may be a token.
pub(super) fn url_passwords(text: &str) -> impl Iterator<Item = &str> {
    text.split("://").skip(1).filter_map(|rest| {
        let authority = rest.split(['/', ' ', '"', '\'']).next()?;
        let (user, _) = authority.rsplit_once('@')?;
        match user.split_once(':') {
            Some((_, password)) => Some(password),
            None => (user.len() >= 16).then_some(user),
        }
    })
}

#[cfg(test)]
mod tests {
    use super::{is_secret_line, is_secret_name};

    #[test]
    fn a_name_is_judged_by_its_words() {
        for name in ["DEPLOY_TOKEN", "_authToken", "PGPASSWORD", "api-key", "SECRET_KEY_BASE"] {
            assert!(is_secret_name(name), "{name}");
        }
        for name in ["PWD", "MAX_TOKENS", "GIT_AUTHOR_DATE", "SSH_AUTH_SOCK", "KEYBOARD", "PATH"] {
            assert!(!is_secret_name(name), "{name}");
        }
    }

    #[test]
    fn a_line_is_judged_by_what_it_sets_and_by_shapes() {
        for line in [
            "//registry.example/:_authToken=abc",
            r#""password": "abc","#,
            "deploy --api-key abc",
            "url = postgres://me:abc@db/x",
            "x = 'ghp_1abcdefghijklmnop'",
            "MIIEvQIBADANBgkqhkiG9w0BAQEFAASC",
        ] {
            assert!(is_secret_line(line), "{line}");
        }
        for line in ["addopts = --maxfail=1", "assert token == 3", "ssh://git@host/x", "pass"] {
            assert!(!is_secret_line(line), "{line}");
        }
    }
}
