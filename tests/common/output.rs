//! What a process printed, and assertions on it.

use std::process::{Child, Command};

use serde_json::Value;

#[derive(Debug)]
pub struct Output {
    pub code: Option<i32>,
    pub stdout: String,
    pub stderr: String,
}

impl Output {
    pub fn of(command: &mut Command) -> Self {
        Self::of_child(command.spawn().unwrap())
    }

    pub fn of_child(child: Child) -> Self {
        let output = child.wait_with_output().unwrap();
        let text = |bytes: &[u8]| String::from_utf8_lossy(bytes).into_owned();
        Self {
            code: output.status.code(),
            stdout: text(&output.stdout),
            stderr: text(&output.stderr),
        }
    }

    #[track_caller]
    pub fn of_hook(child: Child) -> Self {
        let output = Self::of_child(child);
        assert!(output.code == Some(0) && output.stderr.is_empty(), "{output:#?}");
        assert!(
            output.reason().len() <= 3000 || output.stdout.contains("UserPromptExpansion"),
            "{output:#?}"
        );
        output
    }

    /// The last value printed; null if there is none.
    #[track_caller]
    pub fn json(&self) -> Value {
        let values = serde_json::Deserializer::from_str(&self.stdout).into_iter::<Value>();
        values
            .map(|value| value.unwrap_or_else(|_| panic!("not JSON: {self:#?}")))
            .last()
            .unwrap_or_default()
    }

    pub fn is_block(&self) -> bool {
        self.json()["decision"] == "block"
    }

    /// What the agent reads; empty unless blocked.
    pub fn reason(&self) -> String {
        self.json()["reason"].as_str().unwrap_or_default().to_owned()
    }

    /// What the person reads.
    pub fn message(&self) -> String {
        self.json()["systemMessage"].as_str().unwrap_or_default().to_owned()
    }

    /// What the model is given at a session's start or with a prompt.
    pub fn context(&self) -> String {
        let json = self.json();
        let context = json.get("hookSpecificOutput").unwrap_or(&json).get("additionalContext");
        context.and_then(Value::as_str).unwrap_or_default().to_owned()
    }

    #[track_caller]
    pub fn exits(&self, code: i32) -> &Self {
        assert_eq!(self.code, Some(code), "\n{}{}", self.stdout, self.stderr);
        self
    }

    /// On stdout or stderr.
    #[track_caller]
    pub fn prints(&self, text: &str) -> &Self {
        assert!(
            self.stdout.contains(text) || self.stderr.contains(text),
            "no {text:?} in:\n{}{}",
            self.stdout,
            self.stderr
        );
        self
    }

    #[track_caller]
    pub fn never_prints(&self, text: &str) -> &Self {
        assert!(
            !self.stdout.contains(text) && !self.stderr.contains(text),
            "{text:?} in:\n{}{}",
            self.stdout,
            self.stderr
        );
        self
    }

    /// A block whose reason has this text.
    #[track_caller]
    pub fn blocks(&self, text: &str) -> &Self {
        assert!(
            self.is_block() && self.reason().contains(text),
            "no block with {text:?}:\n{}\n{}",
            self.reason(),
            self.message()
        );
        self
    }

    /// No block, and a message with this text.
    #[track_caller]
    pub fn tells(&self, text: &str) -> &Self {
        assert!(
            !self.is_block() && self.message().contains(text),
            "not let go with {text:?}:\n{}\n{}",
            self.reason(),
            self.message()
        );
        self
    }

    #[track_caller]
    pub fn passes(&self) -> &Self {
        self.tells("notyet: passed")
    }

    #[track_caller]
    pub fn lets_go(&self) -> &Self {
        assert!(
            !self.is_block() && !self.message().contains("notyet: error"),
            "{}\n{}",
            self.reason(),
            self.message()
        );
        self
    }

    /// Nothing but words for the model, which have this text.
    #[track_caller]
    pub fn briefs(&self, text: &str) -> &Self {
        assert!(
            self.lets_go().context().contains(text),
            "not briefed with {text:?}: {}",
            self.stdout
        );
        self
    }

    #[track_caller]
    pub fn is_silent(&self) -> &Self {
        assert_eq!(self.stdout, "");
        self
    }
}
