//! Follows a script's variables, folders and conditions from one command to the next.

use std::collections::HashMap;
use std::mem::take;

use super::branch::{self, Branches};
use super::case::{Case, Place};
use super::line::Line;
use super::loops::{self, Loops};
use super::token::{Lexer, Token, Word};
use super::{arguments, go_list};
use crate::setup::stack::command::Command;
use crate::setup::stack::{folder, pattern, variables};

/// Functions may call each other in circles, or fan out without end.
const MAX_NESTING: usize = 8;
const MAX_CALLS: usize = 2000;
/// What is added to a search path is all that a check needs of it.
const EARLIER_SEARCH_PATH: &str = r":\$\{?PYTHONPATH\}?|\$\{?PYTHONPATH\}?:";

/// The commands of `script`, when `caller` starts it.
pub fn commands(script: &str, caller: &Command) -> Vec<Command> {
    let context = Command {
        lacks_operands: false,
        outputs: Vec::new(),
        title: String::new(),
        ..caller.clone()
    };
    let script = pattern::regex(EARLIER_SEARCH_PATH).replace_all(script, "");
    // Arithmetic runs no command.
    let script = pattern::regex(r"(^|[^$])\(\([^()\n]*\)\)").replace_all(&script, "$1:");
    let script = loops::with_globs(&go_list::fold(&script));
    let block = Block { arguments: arguments::among(&context.variables), ..Block::default() };
    let mut shell = Shell { context, block, ..Shell::default() };
    shell.read(&script);
    shell.found
}

#[derive(Default)]
struct Shell<'a> {
    context: Command,
    found: Vec<Command>,
    /// Where in `found` the last statement's commands start. A call of a function has several.
    last_statement: usize,
    /// The body of each, by its name.
    functions: HashMap<&'a str, &'a str>,
    calls: usize,
    /// A variable was set in a branch that may not run, so no value is certain.
    has_guessed: bool,
    /// The places in `found` of those that run in the background.
    jobs: Vec<usize>,
    block: Block,
}

/// The state of the script, function or substitution that is being read.
#[derive(Default)]
struct Block {
    nesting: usize,
    arguments: Vec<Word>,
    /// Those of the statement that is being read.
    outputs: Vec<String>,
    conditions: Vec<Branches>,
    cases: Vec<Case>,
    follows_or: bool,
}

impl<'a> Shell<'a> {
    fn read(&mut self, script: &'a str) {
        let mut lexer = Lexer::new(script);
        let mut words: Vec<Word> = Vec::new();
        let mut outer_dirs = Vec::new();
        let mut in_array = false;
        let mut loops = Loops::default();
        loop {
            if words.is_empty() {
                self.functions.extend(lexer.function());
            }
            let token = match lexer.next(&self.context) {
                Some(Token::Words(more)) => {
                    words.extend(more);
                    continue;
                }
                Some(Token::Arguments) => {
                    words.extend(self.block.arguments.clone());
                    continue;
                }
                Some(Token::Output(file)) => {
                    self.block.outputs.push(file.text);
                    continue;
                }
                token => token,
            };
            if self.takes_as_label(&mut words, token.as_ref()) {
                continue;
            }
            let is_skipped = self.is_in(Place::SkippedArm);
            for inner in lexer.substitutions.drain(..).filter(|_| !is_skipped) {
                let outer = self.context.clone();
                self.call(inner, self.block.arguments.clone(), true);
                self.context = outer;
            }
            let is_array = matches!(token, Some(Token::Close)) && take(&mut in_array);
            in_array |= matches!(token, Some(Token::Open))
                && words.last().is_some_and(|it: &Word| it.text.ends_with('='));
            if !is_array && !in_array {
                self.statement(&words);
            }
            let starts_a_round = loops.follow(&words, &mut lexer, &mut self.context.variables);
            words.clear();
            self.block.outputs.clear();
            match token {
                _ if starts_a_round => {}
                None => return,
                Some(Token::EndOfArm) => {
                    self.block.cases.last_mut().into_iter().for_each(Case::leave_arm)
                }
                Some(Token::Or | Token::Background) if self.is_in(Place::SkippedArm) => {}
                Some(Token::Or) => self.block.follows_or = true,
                Some(Token::Background) => self.send_last_to_background(),
                Some(Token::Open) => outer_dirs.push(self.context.dir.clone()),
                Some(Token::Close) => {
                    self.context.dir = outer_dirs.pop().unwrap_or(take(&mut self.context.dir))
                }
                _ => {}
            }
        }
    }

    /// Reads the body of a function or a substitution. The folder and variables that it sets stay.
    fn call(&mut self, body: &'a str, arguments: Vec<Word>, is_conditional: bool) {
        let nesting = self.block.nesting + 1;
        self.calls += 1;
        if nesting > MAX_NESTING || self.calls > MAX_CALLS {
            // What we could not follow might do anything, as a bare shell might.
            return self.found.push(self.context.with_line("sh"));
        }
        let start = self.found.len();
        let was_conditional = self.context.is_conditional;
        self.context.is_conditional |= is_conditional;
        arguments::set(&arguments, &mut self.context.variables);
        let outer =
            std::mem::replace(&mut self.block, Block { nesting, arguments, ..Block::default() });
        self.read(body);
        self.block = outer;
        arguments::set(&self.block.arguments, &mut self.context.variables);
        self.context.is_conditional = was_conditional;
        self.last_statement = start;
    }

    fn is_in(&self, place: Place) -> bool {
        self.block.cases.iter().any(|case| case.place() == place)
            || self.block.conditions.iter().any(|it| it.place() == place)
    }

    /// Whether `token` is a part of a label such as `a|b)`, whose words then gather in `words`.
    fn takes_as_label(&mut self, words: &mut Vec<Word>, token: Option<&Token>) -> bool {
        if words.first().is_some_and(|it| it.text == "case") && words.len() > 3 {
            // The first label is on the line of the `case`.
            let labels = words.split_off(3);
            self.statement(&std::mem::replace(words, labels));
        }
        let Some(case) = self.block.cases.last_mut().filter(|it| it.place() == Place::Label) else {
            return false;
        };
        if matches!(token, Some(Token::Close)) {
            case.enter_arm(&take(words));
        }
        matches!(token, Some(Token::Open | Token::Pipe | Token::Close))
    }

    fn statement(&mut self, mut words: &[Word]) {
        let mut must_fail = false;
        while let Some((first, rest)) = words.split_first() {
            match first.text.as_str() {
                "if" => self.block.conditions.push(Branches::new()),
                keyword @ ("then" | "elif" | "else") => self.turn(keyword),
                "!" => {
                    self.add_test(None);
                    must_fail = self.block.conditions.is_empty();
                }
                "case" => {
                    return self
                        .block
                        .cases
                        .push(Case::on(rest.first().filter(|_| rest.len() > 1)));
                }
                "esac" => _ = self.block.cases.pop(),
                "fi" => _ = self.block.conditions.pop(),
                "for" => return,
                "while" | "until" | "do" | "done" | "{" | "}" => {}
                "env" | "cross-env" | "cross-env-shell" | "exec" | "time" => {}
                _ => break,
            }
            words = rest;
        }
        if !words.is_empty() {
            self.add_test(branch::comparison(words).filter(|_| !self.has_guessed));
        }
        let Some(first) = words.first().filter(|_| !self.is_in(Place::SkippedArm)) else { return };
        let is_fallback = take(&mut self.block.follows_or);
        if is_fallback && ["true", ":"].contains(&first.text.as_str()) {
            return self.excuse_last();
        }
        let is_conditional = is_fallback || self.is_in(Place::PossibleArm);
        let declares = ["export", "local", "readonly", "declare"].contains(&first.text.as_str());
        let words = &words[usize::from(declares)..];
        let count =
            words.iter().take_while(|word| pattern::is_match(r"\A\w+=", &word.text)).count();
        let (assignments, words) = words.split_at(count);
        if first.text == "export" && !is_conditional {
            let known = assignments.iter().filter(|word| word.unknown.is_none());
            let pairs = known.filter_map(|word| word.text.split_once('='));
            self.context.exported.extend(pairs.map(|(name, value)| (name.into(), value.into())));
        }
        match words.first().map(|word| word.text.as_str()).filter(|_| !declares) {
            None => assignments.iter().for_each(|word| self.assign(word, is_conditional)),
            Some(name) if let Some(body) = self.functions.get(name) => {
                self.call(body, words[1..].to_vec(), is_conditional);
            }
            Some("trap")
                if let Some(body) = words.get(1).and_then(|it| self.functions.get(&*it.text)) =>
            {
                self.call(body, Vec::new(), true);
            }
            Some("wait") => self.wait_for_jobs(),
            Some("shift") if !is_conditional => self.shift(words.get(1)),
            Some("cd" | "pushd") => self.change_folder(words.get(1)),
            Some(_) => self.add_command(assignments, words, is_conditional),
        }
        if must_fail {
            self.excuse_last();
        }
    }

    fn add_test(&mut self, outcome: Option<bool>) {
        self.block.conditions.last_mut().into_iter().for_each(|it| it.add_test(outcome));
    }

    fn turn(&mut self, keyword: &str) {
        let Some(branches) = self.block.conditions.last_mut() else { return };
        if keyword != "then" {
            branches.leave();
        }
        if keyword != "elif" {
            branches.enter();
        }
    }

    fn shift(&mut self, count: Option<&Word>) {
        let count = count.and_then(|it| it.text.parse().ok()).unwrap_or(1);
        let rest = &mut self.block.arguments;
        rest.drain(..rest.len().min(count));
        arguments::set(rest, &mut self.context.variables);
    }

    fn excuse_last(&mut self) {
        self.found[self.last_statement..].iter_mut().for_each(|it| it.may_fail = true);
    }

    fn send_last_to_background(&mut self) {
        let last = self.last_statement..self.found.len();
        self.jobs.extend(last.filter(|it| !self.found[*it].may_fail));
        self.excuse_last();
    }

    /// A script that waits for its jobs mostly goes on to look at how they ended.
    fn wait_for_jobs(&mut self) {
        for job in self.jobs.drain(..) {
            let job = &mut self.found[job];
            job.may_fail = job.is_server();
        }
    }

    fn assign(&mut self, word: &Word, is_conditional: bool) {
        let Some((name, value)) = word.text.split_once('=') else { return };
        self.has_guessed |= is_conditional;
        let variables = &mut self.context.variables;
        if word.unknown.is_some() {
            variables.remove(name);
        } else if !is_conditional || !variables.contains_key(name) {
            variables.insert(name.into(), value.into());
        }
    }

    fn change_folder(&mut self, target: Option<&Word>) {
        // A folder that is worked out is nearly always the project's own, as in `cd "$(dirname "$0")/.."`.
        if let Some(target) = target.filter(|word| word.unknown.is_none()) {
            self.context.dir = folder::join(&self.context.dir, &target.text).unwrap_or_default();
        }
    }

    fn add_command(&mut self, assignments: &[Word], words: &[Word], is_conditional: bool) {
        let mut command = self.context.clone();
        command.is_conditional |= is_conditional;
        command.outputs.clone_from(&self.block.outputs);
        let shared = command.variables.iter().filter(|it| variables::is_shared(it.0));
        command.env.extend(shared.map(|(name, value)| (name.clone(), value.clone())));
        let known = assignments.iter().filter(|word| word.unknown.is_none());
        for (name, value) in known.filter_map(|word| word.text.split_once('=')) {
            command.variables.insert(name.into(), value.into());
            command.env.insert(name.into(), value.into());
        }
        command.env = variables::portable(&command.env);

        let mut line = Line::default();
        words.iter().for_each(|word| line.push(word));
        command.line = line.words.join(" ");
        command.lacks_operands = line.lacks_operands;
        command.may_fail |= words.iter().any(|word| word.text == "--exit-zero");
        self.last_statement = self.found.len();
        self.found.extend(Some(command).filter(|it| !it.line.is_empty()));
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn lines(script: &str) -> Vec<String> {
        let show = |command: Command| {
            let marks = [
                (command.lacks_operands, " ..."),
                (command.may_fail, " ||"),
                (command.is_conditional, " ?"),
            ];
            let marks: String = marks.iter().filter(|it| it.0).map(|it| it.1).collect();
            format!("{}:{}{marks}", command.dir, command.line)
        };
        commands(script, &Command::default()).into_iter().map(show).collect()
    }

    #[test]
    fn variables_folders_and_quotes_are_followed() {
        let script = "export FILES=\"a b\"  # note\n(cd web && lint $FILES \"src/*.js\" t/*.js)\nx \\\n -k 'a b' 2>&1 | tee log";
        assert_eq!(lines(script), ["web:lint a b 'src/*.js' t/*.js", ":x -k 'a b'", ":tee log"]);
    }

    #[test]
    fn what_is_unknown_is_dropped_and_remembered() {
        assert_eq!(lines("$PYTHON -m pytest -n $JOBS $ARGS"), [":python -m pytest"]);
        assert_eq!(lines("go test $(go list ./...)"), [":go list ./... ?", ":go test ..."]);
        assert_eq!(lines("${BIN}/mypy ${SRC:-src}"), [":mypy src"]);
    }

    #[test]
    fn conditions_and_swallowed_failures_are_marked() {
        assert_eq!(lines("if a; then b; fi; c || true; d &"), [":a ?", ":b ?", ":c ||", ":d ||"]);
        assert_eq!(lines("if (cd a && b); then c; fi; ! d"), ["a:b ?", ":c ?", ":d ||"]);
        assert_eq!(lines("cat <<'END'\npytest\nEND\ncase $1 in\nx) y;;\nesac"), [":cat", ":y ?"]);
    }

    #[test]
    fn only_the_branch_whose_known_words_compare_is_taken() {
        let script = |start: &str| {
            let tests = "if [ \"$A\" = a ]; then x; elif [[ $A != b ]]; then y; else z; fi";
            let mut found = lines(&format!("{start}; {tests}"));
            found.retain(|it| !it.contains('['));
            found
        };
        assert_eq!(script("A=a"), [":x"]);
        assert_eq!(script("A=c"), [":y"]);
        assert_eq!(script("A=b"), [":z"]);
        assert_eq!(script("B=b"), [":x ?", ":y ?", ":z ?"]);
        assert_eq!(script("A=b; t || A=a"), [":t", ":x ?", ":y ?", ":z ?"]);
    }

    #[test]
    fn a_loop_over_known_values_gives_each_round() {
        let script = "for m in a b; do (cd $m && for t in x y; do run $t; done); done";
        assert_eq!(lines(script), ["a:run x", "a:run y", "b:run x", "b:run y"]);
        assert_eq!(lines("for f in *.sh; do lint $f; done; end"), [":lint ...", ":end"]);
        let twice = "for f in a; do x $f; done; for f in *.sh; do y $f; done";
        assert_eq!(lines(twice), [":x a", ":y ..."]);
    }

    #[test]
    fn only_the_arm_that_fits_is_taken() {
        let script = |subject: &str| {
            format!("case {subject} in a|b) x || true;;\n(c*) (y); z;;\n*) other\nesac\nend")
        };
        assert_eq!(lines(&script("b")), [":x ||", ":end"]);
        assert_eq!(lines(&script("cd")), [":y", ":z", ":end"]);
        assert_eq!(lines(&script("e")), [":other", ":end"]);
        assert_eq!(lines(&script("$1")), [":x || ?", ":y ?", ":z ?", ":other ?", ":end"]);
    }

    #[test]
    fn a_function_runs_where_it_is_called_with_what_it_is_given() {
        let script = "step() {\n echo \"$1\"; shift\n \"$@\"\n}\nfunction unused { x; }\nstep 'a b' t -k 'c d'";
        assert_eq!(lines(script), [":echo 'a b'", ":t -k 'c d'"]);
        assert_eq!(lines("f() { { a; }; b $1; }; f x || true; c"), [":a ||", ":b x ||", ":c"]);
        assert_eq!(lines("f() ( cd $1; a ); f x; b"), ["x:a", ":b"]);
        assert_eq!(lines("f() { t \"$@\"; }; f $UNKNOWN"), [":t ..."]);
        assert_eq!(lines("f() { a; }; trap f EXIT"), [":a ?"]);
    }

    #[test]
    fn functions_that_call_themselves_end() {
        assert!(lines("f() { a; f; f; f; f; f; f; f; f; }; f").len() <= 10 * MAX_CALLS);
    }

    proptest::proptest! {
        #[test]
        fn any_text_gives_lines_that_a_shell_reads_back(script in r#"[a-c é$'"\\`(){}<>|&;#=*\n]{0,40}"#) {
            for command in commands(&script, &Command::default()) {
                proptest::prop_assert!(!command.words().is_empty(), "{:?}", command.line);
            }
        }
    }
}
