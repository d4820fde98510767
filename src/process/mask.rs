//! Takes the values of secret-looking variables out of a command's output.

use std::collections::BTreeMap;
use std::ffi::OsString;
use std::path::Path;

use anstream::adapter::strip_bytes;
use bstr::ByteSlice;

use super::secrets;

const MASK: &[u8] = b"***";
const ESCAPE: u8 = 0x1b;
/// Anything shorter would turn up in ordinary output, and garble the names of tests.
const SHORTEST: usize = 6;
/// Anything shorter is masked only where it stands as a word of its own.
const DISTINCTIVE: usize = 12;
/// The stand-in passwords of development databases, which also name tests and tools.
const PLACEHOLDERS: &[&str] = &[
    "password",
    "postgres",
    "secret",
    "example",
    "changeme",
    "testing",
    "default",
    "disabled",
    "enabled",
    "required",
    "development",
    "production",
    "mariadb",
    "passed",
    "failed",
];

pub fn apply(variables: &BTreeMap<OsString, OsString>, mut output: Vec<u8>) -> Vec<u8> {
    if output.is_empty() {
        return output;
    }
    let mut forms: Vec<String> = secrets_among(variables).iter().flat_map(|it| forms(it)).collect();
    // A coloured diff puts its codes in the middle of a value.
    if !forms.is_empty() && output.contains(&ESCAPE) {
        let lines = output.split_str("\n").map(|line| strip_bytes(line).into_vec());
        output = bstr::join("\n", lines);
    }
    // The longest first, since one secret may be a part of another.
    forms.sort_by(|a, b| b.len().cmp(&a.len()).then(a.cmp(b)));
    forms.dedup();
    for form in forms.iter().filter(|form| form.len() >= SHORTEST) {
        output = without(output, form.as_bytes());
    }
    output
}

fn secrets_among(variables: &BTreeMap<OsString, OsString>) -> Vec<String> {
    let mut found = Vec::new();
    for (name, value) in variables {
        let value = value.to_string_lossy();
        let value = value.trim();
        found.extend(secrets::url_passwords(value).map(str::to_owned));
        let is_a_file = || Path::new(value).is_absolute() && Path::new(value).exists();
        if secrets::is_secret_name(&name.to_string_lossy()) && !is_a_file() {
            found.push(value.to_owned());
            // A key of many lines may be printed indented, and a header without its "Bearer".
            found.extend(value.split_whitespace().filter(|it| it.len() >= 16).map(str::to_owned));
        }
    }
    found.retain(|it| it.len() >= SHORTEST && !PLACEHOLDERS.contains(&&*it.to_lowercase()));
    found
}

/// As it is, and as it would stand in a URL, in JSON and in Base64.
fn forms(secret: &str) -> Vec<String> {
    let in_url = |byte: u8| {
        let is_plain = byte.is_ascii_alphanumeric() || b"-_.~".contains(&byte);
        if is_plain { char::from(byte).to_string() } else { format!("%{byte:02X}") }
    };
    let in_url: String = secret.bytes().map(in_url).collect();
    let in_json = serde_json::Value::from(secret).to_string();
    let mut forms = vec![
        secret.to_owned(),
        in_url.replace("%20", "+"),
        in_url.replace("%2F", "/"),
        in_url,
        in_json[1..in_json.len() - 1].to_owned(),
    ];
    forms.extend((0..3).map(|offset| in_base64(secret.as_bytes(), offset)));
    forms
}

/// The characters that depend on `secret` alone, when `offset` other bytes come before it.
fn in_base64(secret: &[u8], offset: usize) -> String {
    const DIGITS: &[u8] = b"ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz0123456789+/";
    let bit = |at: usize| usize::from(secret[at / 8] >> (7 - at % 8) & 1);
    let first = (6 - offset * 8 % 6) % 6;
    (first..(secret.len() * 8).saturating_sub(5))
        .step_by(6)
        .map(|start| char::from(DIGITS[(start..start + 6).fold(0, |sum, at| sum * 2 + bit(at))]))
        .collect()
}

fn without(output: Vec<u8>, secret: &[u8]) -> Vec<u8> {
    let is_word = |byte: Option<&u8>| byte.is_some_and(|it| it.is_ascii_alphanumeric());
    // Letters or digits alone could be part of any name or number.
    let is_ordinary = secret.len() < DISTINCTIVE
        && (secret.iter().all(u8::is_ascii_lowercase) || secret.iter().all(u8::is_ascii_digit));
    let mut masked = Vec::new();
    let mut copied = 0;
    for start in output.find_iter(secret) {
        let end = start + secret.len();
        if is_ordinary && (is_word(output[..start].last()) || is_word(output.get(end))) {
            continue;
        }
        masked.extend_from_slice(&output[copied..start]);
        masked.extend_from_slice(MASK);
        copied = end;
    }
    if copied == 0 {
        return output;
    }
    masked.extend_from_slice(&output[copied..]);
    masked
}

#[cfg(test)]
mod tests {
    fn masked(name: &str, value: &str, output: &str) -> String {
        let variables = [(name.into(), value.into())].into();
        String::from_utf8(super::apply(&variables, output.into())).unwrap()
    }

    #[test]
    fn ordinary_output_is_left_alone() {
        for (name, value, output) in [
            ("DB_PASSWORD", "postgres", "FAILED connects to postgres"),
            ("USE_AUTH", "true", "expected true"),
            ("API_KEY", "123456", "took 91234567 ns"),
            ("REGION", "eu-central-1", "eu-central-1"),
        ] {
            assert_eq!(masked(name, value, output), output);
        }
    }

    #[test]
    fn each_line_of_a_key_is_masked_wherever_it_stands() {
        let key = "MIIEvQIBADANBgkqhkiG9w0B\nAQEFAASCBKcwggSjAgEAAoIB";
        let output = format!("E  {}", key.replace('\n', "\nE  "));
        assert_eq!(masked("SIGNING_KEY", key, &output), "E  ***\nE  ***");
    }
}
