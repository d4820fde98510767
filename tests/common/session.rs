//! One Claude Code session's events.

use std::cell::Cell;
use std::path::PathBuf;
use std::process::Child;

use serde_json::{Value, json};

use super::{NOTYET, Output, Project};

pub struct Session<'a> {
    pub project: &'a Project,
    pub id: String,
    /// Where the agent has gone with `cd`.
    pub cwd: PathBuf,
    turn: Cell<u32>,
    was_blocked: Cell<bool>,
    calls: Cell<u32>,
    /// Where tool hooks are registered, one shell call spans each turn, so that what a test writes
    /// in it is the agent's.
    has_standing_call: bool,
}

impl<'a> Session<'a> {
    pub(super) fn new(project: &'a Project, id: String) -> Self {
        let cwd = project.root.clone();
        Self {
            project,
            id,
            cwd,
            turn: Cell::new(0),
            was_blocked: Cell::new(false),
            calls: Cell::new(0),
            has_standing_call: true,
        }
    }

    /// Only `shell`, `write` and the like are then the agent's doing.
    pub fn with_exact_calls(self) -> Self {
        Self { has_standing_call: false, ..self }
    }

    fn open_standing_call(&self) {
        let registers_tools = |file: PathBuf| {
            std::fs::read_to_string(file)
                .is_ok_and(|settings| settings.contains("PostToolUseFailure"))
        };
        let Project { root, scratch, .. } = self.project;
        let files = [
            root.join(".claude/settings.json"),
            root.join(".claude/settings.local.json"),
            scratch.join("home/.claude/settings.json"),
        ];
        if self.has_standing_call && files.into_iter().any(registers_tools) {
            self.start_call("Bash", json!({"command": "true"}));
        }
    }

    /// Sends the start of a tool call, and gives the fields that its end repeats.
    pub fn start_call(&self, tool: &str, input: Value) -> Value {
        self.calls.set(self.calls.get() + 1);
        let call = json!({"tool_name": tool, "tool_input": input, "tool_use_id": format!("{}-call-{}", self.id, self.calls.get())});
        self.send("PreToolUse", call.clone()).is_silent();
        call
    }

    pub fn end_call(&self, call: Value) {
        self.send("PostToolUse", call).is_silent();
    }

    /// The agent runs a command with its shell tool.
    pub fn shell(&self, script: &str) -> Output {
        let call = self.start_call("Bash", json!({"command": script}));
        let output = Output::of(
            self.project
                .command("sh")
                .args(["-ec", script])
                .current_dir(&self.cwd)
                .envs(self.agent_env()),
        );
        self.send(if output.code == Some(0) { "PostToolUse" } else { "PostToolUseFailure" }, call)
            .is_silent();
        output
    }

    /// The agent writes a file with its edit tool.
    pub fn write(&self, path: &str, content: &str) -> &Self {
        let call = self.start_call(
            "Write",
            json!({"file_path": self.project.root.join(path), "content": content}),
        );
        self.project.write(path, content);
        self.end_call(call);
        self
    }

    pub fn edit(&self, path: &str, old: &str, new: &str) -> &Self {
        let text = self.project.read(path);
        assert!(text.contains(old), "{path} has no {old:?}");
        self.write(path, &text.replace(old, new))
    }

    /// The next events carry a new `prompt_id`.
    pub fn next_prompt_id(&self) {
        self.turn.set(self.turn.get() + 1);
        self.was_blocked.set(false);
    }

    pub fn event(&self, name: &str, fields: Value) -> Value {
        let mut event = json!({
            "session_id": self.id,
            "prompt_id": format!("prompt-{}", self.turn.get()),
            "cwd": self.cwd,
            "hook_event_name": name,
            "permission_mode": "acceptEdits",
        });
        event.as_object_mut().unwrap().extend(fields.as_object().unwrap().clone());
        event
    }

    pub fn start_hook(&self, event: &Value) -> Child {
        let mut command = self.project.command(NOTYET);
        command
            .arg("hook")
            .current_dir(&self.cwd)
            .envs(self.agent_env())
            .env("CLAUDE_PROJECT_DIR", &self.project.root);
        Project::feed(&mut command, event.to_string().as_bytes())
    }

    /// The same event, to a registration with another command line.
    pub fn send_to_second_registration(&self, event: &Value) -> Output {
        self.project.hook(&["--host", "claude"], event.to_string())
    }

    pub fn send(&self, name: &str, fields: Value) -> Output {
        Output::of_hook(self.start_hook(&self.event(name, fields)))
    }

    pub fn prompt(&self, text: &str) -> Output {
        self.next_prompt_id();
        let output = self.send("UserPromptSubmit", json!({"prompt": text}));
        if !text.starts_with("/notyet") {
            self.open_standing_call();
        }
        output
    }

    /// The person types `/notyet WORDS`.
    pub fn slash(&self, words: &str) -> Output {
        self.prompt(&format!("/notyet {words}"));
        let output = self
            .send("UserPromptExpansion", json!({"command_name": "notyet", "command_args": words}));
        if !output.is_block() {
            self.open_standing_call();
        }
        output
    }

    pub fn stop_event(&self, fields: Value) -> Value {
        let mut stop =
            json!({"stop_hook_active": self.was_blocked.get(), "last_assistant_message": "Done."});
        stop.as_object_mut().unwrap().extend(fields.as_object().unwrap().clone());
        self.event("Stop", stop)
    }

    pub fn stop_with(&self, fields: Value) -> Output {
        let output = Output::of_hook(self.start_hook(&self.stop_event(fields)));
        self.was_blocked.set(self.was_blocked.get() || output.is_block());
        if output.is_block() {
            self.open_standing_call();
        }
        output
    }

    pub fn stop_saying(&self, message: &str) -> Output {
        self.stop_with(json!({"last_assistant_message": message}))
    }

    pub fn stop(&self) -> Output {
        self.stop_with(json!({}))
    }

    pub fn hand_over(&self) -> Output {
        self.stop_saying("I had to.\nNOTYET: the task asks for it")
    }

    pub fn agent_env(&self) -> [(&str, &str); 2] {
        [("CLAUDECODE", "1"), ("CLAUDE_CODE_SESSION_ID", &self.id)]
    }

    /// notyet, in this agent's shell.
    pub fn notyet(&self, arguments: &[&str]) -> Output {
        Output::of(
            self.project
                .command(NOTYET)
                .args(arguments)
                .current_dir(&self.cwd)
                .envs(self.agent_env()),
        )
    }

    pub fn status(&self) -> Value {
        self.notyet(&["status", "--format", "json"]).json()
    }

    pub fn outcome(&self) -> String {
        self.status()["outcome"].as_str().unwrap().to_owned()
    }
}
