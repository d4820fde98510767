//! Cuts a shell script into words and operators, and fills in the variables that are known.

use crate::setup::stack::command::{Command, quote};
use crate::setup::stack::{folder, pattern};

/// A variable of such a name is the top folder, however it was worked out. Further down, it may be a package's.
const ROOT: &str =
    r"(?i)\A((repo(sitory)?|project|git)_?(root|dir|root_dir)|(root|top)_?dir|root)\z";

pub enum Token {
    Words(Vec<Word>),
    /// `"$@"`.
    Arguments,
    /// `> file`.
    Output(Word),
    /// `;`, `&&` or a line end.
    End,
    /// `;;`.
    EndOfArm,
    Or,
    Pipe,
    Background,
    Open,
    Close,
}

#[derive(Clone, Default)]
pub struct Word {
    pub text: String,
    /// It has a wildcard for the shell to expand.
    is_glob: bool,
    is_quoted: bool,
    /// The name of a variable whose value is missing from `text`; empty for a command's output.
    pub unknown: Option<String>,
}

impl Word {
    /// One that an outer shell has read, which leaves its wildcards to this one.
    pub fn plain(text: &str) -> Self {
        Self { text: text.to_owned(), is_glob: text.contains('*'), ..Self::default() }
    }

    pub fn spelling(&self) -> String {
        let is_safe_bare =
            quote(&self.text.replace(['*', '?', '{', '}'], "a")).starts_with(|c| c != '\'');
        if self.is_glob && is_safe_bare { self.text.clone() } else { quote(&self.text) }
    }

    pub fn is_literal(&self) -> bool {
        self.unknown.is_none() && !self.is_glob
    }

    fn is_empty(&self) -> bool {
        self.text.is_empty() && !self.is_quoted && self.unknown.is_none()
    }
}

#[derive(Clone)]
pub struct Lexer<'a> {
    rest: &'a str,
    /// The word that ends a here-document which starts on the next line.
    here_document: Option<String>,
    /// The scripts found in `$(...)` and backticks.
    pub substitutions: Vec<&'a str>,
}

impl<'a> Lexer<'a> {
    pub fn new(script: &'a str) -> Self {
        Self { rest: script, here_document: None, substitutions: Vec::new() }
    }

    pub fn next(&mut self, context: &Command) -> Option<Token> {
        self.take(r"(?:[ \t]|\\\n)*(?:#.*)?");
        if self.rest.is_empty() {
            return None;
        }
        if self.take(r#""\$(?:@|\{@\})""#).is_some() {
            return Some(Token::Arguments);
        }
        if let Some(redirect) = self.take(r"[0-9&]?(?:<<<|<<-?|>>|>&|<&|>\|?|<)[ \t]*") {
            let target = self.words(context).pop().unwrap_or_default();
            if redirect.contains('>') {
                return Some(Token::Output(target));
            }
            if redirect.contains("<<") && !redirect.contains("<<<") {
                self.here_document = Some(target.text);
            }
            return Some(Token::Words(Vec::new()));
        }
        Some(match self.take(r"\n|&&|\|\||;+|[|&()]") {
            Some("\n") => {
                self.skip_here_document();
                Token::End
            }
            Some(";;") => Token::EndOfArm,
            Some("||") => Token::Or,
            Some("|") => Token::Pipe,
            Some("&") => Token::Background,
            Some("(") => Token::Open,
            Some(")") => Token::Close,
            Some(_) => Token::End,
            None => Token::Words(self.words(context)),
        })
    }

    /// The name and the body of a function whose definition starts here.
    pub fn function(&mut self) -> Option<(&'a str, &'a str)> {
        let heading = self.take(r"[ \t]*(?:function +[\w:.-]+ *(?:\(\))?|[\w:.-]+ *\(\))\s*")?;
        let name = pattern::capture(r"(?:function +)?([\w:.-]+)", heading)?;
        let start = self.rest;
        if self.bracketed('(', ')').is_none() {
            self.skip_braces();
        }
        Some((name, &start[..start.len() - self.rest.len()]))
    }

    fn skip_braces(&mut self) {
        let mut depth = 0;
        while let Some(token) = self.next(&Command::default()) {
            let Token::Words(words) = token else { continue };
            let count = |brace| words.iter().filter(|it| it.text == brace && !it.is_quoted).count();
            depth = (depth + count("{")).saturating_sub(count("}"));
            if depth == 0 {
                break;
            }
        }
        self.substitutions.clear();
    }

    fn take(&mut self, regex: &str) -> Option<&'a str> {
        let found = pattern::regex(&format!(r"\A(?:{regex})")).find(self.rest)?;
        self.rest = &self.rest[found.end()..];
        Some(found.as_str())
    }

    fn skip_here_document(&mut self) {
        let Some(end) = self.here_document.take() else { return };
        while !self.rest.is_empty() && self.take(r".*\n?").is_some_and(|line| line.trim() != end) {}
    }

    /// One word as typed, which an unquoted variable may turn into several.
    fn words(&mut self, context: &Command) -> Vec<Word> {
        let mut words = Vec::new();
        let mut word = Word::default();
        let mut in_quotes = false;
        let is_assignment = pattern::is_match(r"\A\w+=", self.rest);
        while let Some(next) = self.rest.chars().next() {
            if !in_quotes && " \t\n;&|()<>".contains(next) {
                break;
            }
            self.rest = &self.rest[next.len_utf8()..];
            match next {
                '"' => {
                    in_quotes = !in_quotes;
                    word.is_quoted = true;
                }
                '\'' if !in_quotes => {
                    word.text
                        .push_str(self.take("[^']*'?").unwrap_or_default().trim_end_matches('\''));
                    word.is_quoted = true;
                }
                '\\' if self.take(r"\n").is_some() => {}
                '\\' => word.text.push_str(
                    self.take(if in_quotes { r#"["\\$`]"# } else { "." }).unwrap_or("\\"),
                ),
                '`' => {
                    let script = self.take("[^`]*`?").unwrap_or_default();
                    self.substitutions.push(script.trim_end_matches('`'));
                    word.unknown = Some(String::new());
                }
                '$' => match self.expansion(context) {
                    Ok(value) if in_quotes || is_assignment => word.text.push_str(&value),
                    Ok(value) => {
                        for (position, part) in value.split([' ', '\t', '\n']).enumerate() {
                            if position > 0 {
                                words.push(std::mem::take(&mut word));
                            }
                            word.text.push_str(part);
                            word.is_glob |= part.contains('*');
                        }
                    }
                    Err(name) => word.unknown = Some(name),
                },
                other => {
                    word.is_glob |= !in_quotes && "*?{".contains(other);
                    word.text.push(other);
                }
            }
        }
        words.push(word);
        words.retain(|word| !word.is_empty());
        words
    }

    /// What follows a `$`: its value, or else the name of what is unknown.
    fn expansion(&mut self, context: &Command) -> Result<String, String> {
        if let Some(script) = self.bracketed('(', ')') {
            self.substitutions.push(script);
            if pattern::is_match(r"\Adirname .*(\$\{?0|BASH_SOURCE)", script)
                && let Some(file) = context.variables.get("0")
            {
                return Ok(format!("./{}", folder::parent(file)));
            }
            let is_here = script == "pwd"
                || (context.dir.is_empty() && script.ends_with("git rev-parse --show-toplevel"));
            return if is_here { Ok(".".into()) } else { Err(String::new()) };
        }
        let Some(inside) = self.bracketed('{', '}').or_else(|| self.take(r"\w+|[@*#?!]")) else {
            return Ok("$".into());
        };
        let name = pattern::capture(r"\A(\w+|[@*])", inside).unwrap_or(inside);
        let modifier = &inside[name.len()..];
        let default = pattern::capture(r#"\A:?[-=]"?([^$"]*)"?\z"#, modifier);
        if inside == "GITHUB_WORKSPACE" {
            return Ok(if context.dir.is_empty() {
                ".".into()
            } else {
                folder::way(&context.dir, "")
            });
        }
        let value =
            context.variables.get(name).filter(|_| modifier.is_empty() || default.is_some());
        let is_here = name == "PWD" || (context.dir.is_empty() && pattern::is_match(ROOT, name));
        let value = value.map(String::as_str).or(default).or(is_here.then_some("."));
        value.map(str::to_owned).ok_or_else(|| name.to_owned())
    }

    fn bracketed(&mut self, open: char, close: char) -> Option<&'a str> {
        let inside = self.rest.strip_prefix(open)?;
        let mut depth = 1;
        let end = inside.find(|c| {
            depth += i32::from(c == open) - i32::from(c == close);
            depth == 0
        })?;
        self.rest = &inside[end + 1..];
        Some(&inside[..end])
    }
}
