//! A file's tests, and the statements around them.

use std::ops::Range;

use super::code::{Code, TokenKind};
use super::marker::Mark;
use super::skip::{self, Skip};
use crate::text;

/// How deep groups of tests may nest before the rest counts as one statement.
const DEEPEST: usize = 32;

pub struct Outline {
    pub code: Code,
    pub tests: Vec<Test>,
    /// Imports, helpers, tables and the lines that open a group of tests.
    pub statements: Vec<Statement>,
    /// The parts of a source file that are tests.
    pub inline: Vec<Range<usize>>,
    assertions: Vec<usize>,
    loosenings: Vec<usize>,
    skips: Vec<(usize, Skip)>,
}

pub struct Test {
    pub name: String,
    pub range: Range<usize>,
    pub digest: String,
    /// The lines that open the groups around it, outermost first.
    pub groups: Vec<Range<usize>>,
    pub groups_digest: String,
}

pub struct Statement {
    pub range: Range<usize>,
    pub digest: String,
    /// The tests that it can affect lie here.
    pub scope: Range<usize>,
    pub defines: Option<String>,
    pub is_import: bool,
    /// It acts on tests that do not name it.
    pub is_ambient: bool,
}

impl Statement {
    fn new(code: &Code, range: Range<usize>, scope: &Range<usize>) -> Self {
        let is_import = code.imported(&range).is_some();
        Self {
            digest: code.digest(&range),
            scope: scope.clone(),
            defines: code.defined(&range).filter(|_| !is_import).map(str::to_owned),
            is_import,
            is_ambient: code.language.ambient.is_match(code.slice(&range)),
            range,
        }
    }
}

impl Outline {
    /// With `is_source`, only the inline tests are outlined.
    pub fn new(code: Code, is_source: bool) -> Self {
        let mut outline = Self {
            code,
            tests: Vec::new(),
            statements: Vec::new(),
            inline: Vec::new(),
            assertions: Vec::new(),
            loosenings: Vec::new(),
            skips: Vec::new(),
        };
        let code = &outline.code;
        let openings = code.marks(&code.language.inline_tests);
        if is_source && openings.is_empty() {
            return outline;
        }
        let starts = |marks: Vec<Mark>| marks.iter().map(|mark| mark.range.start).collect();
        outline.assertions = starts(code.marks(&code.language.assertion));
        outline.loosenings = starts(code.marks(&code.language.loosening));
        outline.skips = skip::all(code);
        let declared = code.marks(&code.language.test);
        for block in blocks(code, 0..code.lines.len()) {
            let code = &outline.code;
            let head = block.head(code);
            let holds = |range: &Range<usize>, marks: &[Mark]| first_in(marks, range).is_some();
            let is_module = code.words(&head).contains(&"mod");
            let is_test_code =
                holds(&head, &openings) || is_module && holds(&block.range(code), &declared);
            if is_source && !is_test_code {
                continue;
            }
            if is_source {
                outline.inline.push(block.range(code));
            }
            outline.add(&block, &declared, &[], &code.all());
        }
        outline
    }

    fn add(
        &mut self,
        block: &Block,
        declared: &[Mark],
        groups: &[Range<usize>],
        scope: &Range<usize>,
    ) {
        let code = &self.code;
        let range = block.range(code);
        let head = block.head(code);
        let declaration = first_in(declared, &range).filter(|_| groups.len() < DEEPEST);
        match declaration {
            Some(mark) if head.contains(&mark.range.start) => self.tests.push(Test {
                name: name(code, mark, &range),
                digest: code.digest(&range),
                groups_digest: text::digest(groups.iter().map(|group| code.digest(group))),
                groups: groups.to_vec(),
                range,
            }),
            Some(_) => {
                self.statements.push(Statement::new(code, head.clone(), &range));
                let groups = [groups, &[head]].concat();
                for inner in blocks(code, block.body..block.lines.end) {
                    self.add(&inner, declared, &groups, &range);
                }
            }
            None if code.words(&range).iter().all(|word| *word == "end")
                && code.literals(&range).is_empty() => {}
            None => self.statements.push(Statement::new(code, range, scope)),
        }
    }

    pub fn assertions(&self, range: &Range<usize>) -> usize {
        self.assertions.iter().filter(|at| range.contains(at)).count()
    }

    pub fn loosenings(&self, range: &Range<usize>) -> usize {
        self.loosenings.iter().filter(|at| range.contains(at)).count()
    }

    pub fn skips_in(&self, range: &Range<usize>) -> impl Iterator<Item = (usize, Skip)> + use<'_> {
        let range = range.clone();
        self.skips.iter().copied().filter(move |(at, _)| range.contains(at))
    }

    /// The strongest skip on the test or on a group around it, and where it stands.
    pub fn skip(&self, test: &Test) -> Option<(usize, Skip)> {
        let ranges = test.groups.iter().chain([&test.range]);
        ranges.flat_map(|range| self.skips_in(range)).max_by_key(|(_, skip)| *skip)
    }

    pub fn is_inline(&self, at: usize) -> bool {
        self.inline.iter().any(|range| range.contains(&at))
    }

    /// This file's source with the inline tests of `tests` in place of its own.
    pub fn with_tests_of(&self, tests: Option<&Self>) -> String {
        let mut text = self.code.text.clone();
        for range in self.inline.iter().rev() {
            text.replace_range(range.clone(), "");
        }
        if let Some(tests) = tests {
            text.extend(
                tests.inline.iter().flat_map(|range| ["\n", tests.code.slice(range), "\n"]),
            );
        }
        text
    }
}

/// A statement, as indexes of lines.
struct Block {
    lines: Range<usize>,
    /// The first line after its decorators and its opening line.
    body: usize,
}

impl Block {
    fn range(&self, code: &Code) -> Range<usize> {
        code.lines[self.lines.start].range.start..code.lines[self.lines.end - 1].range.end
    }

    fn head(&self, code: &Code) -> Range<usize> {
        code.lines[self.lines.start].range.start..code.lines[self.body - 1].range.end
    }
}

fn blocks(code: &Code, lines: Range<usize>) -> Vec<Block> {
    let mut blocks = Vec::new();
    let mut start = lines.start;
    let mut opening = start;
    while opening < lines.end {
        let end = code.end_of_block(opening, lines.end);
        let text = code.slice(&(code.lines[opening].range.start..code.lines[end - 1].range.end));
        let decorates = code.language.decorator.as_ref().is_some_and(|it| text.starts_with(it))
            && !text.ends_with(['}', ';']);
        if !decorates || end == lines.end {
            blocks.push(Block { lines: start..end, body: opening + 1 });
            start = end;
        }
        opening = end;
    }
    blocks
}

fn first_in<'a>(marks: &'a [Mark], range: &Range<usize>) -> Option<&'a Mark> {
    let first = marks.partition_point(|mark| mark.range.start < range.start);
    marks.get(first).filter(|mark| range.contains(&mark.range.start))
}

/// The captured name, or else the first string that is an argument of the declaration itself.
fn name(code: &Code, declaration: &Mark, range: &Range<usize>) -> String {
    if let Some(name) = &declaration.capture {
        return code.slice(name).to_owned();
    }
    let mut depth = 0;
    let mut previous = "";
    for token in code.tokens(&(declaration.range.start..range.end)) {
        let spelling = code.spelling(token);
        match (token.kind, spelling) {
            (TokenKind::Text, _) if depth <= 1 && !["each", ",", "["].contains(&previous) => {
                return spelling.replace('\\', "");
            }
            (TokenKind::Sign, "(" | "[" | "{") => depth += 1,
            (TokenKind::Sign, ")" | "]" | "}") => depth -= 1,
            _ => {}
        }
        previous = spelling;
    }
    text::clip(code.line_at(declaration.range.start), 60)
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;
    use proptest::test_runner::RngSeed;

    use super::{Code, Outline, Skip};

    fn outline(extension: &str, text: &str, is_source: bool) -> Outline {
        Outline::new(Code::new(extension.as_bytes(), text.to_owned()), is_source)
    }

    #[test]
    fn tests_are_found_by_name() {
        for (extension, text, names) in [
            (
                "py",
                "class TestA:\n  @mark(\n    1,\n  )\n  def test_a(s):\n    x\n# def test_b",
                "test_a",
            ),
            (
                "js",
                "describe('g', () => {\n  it.each([['x']])('a %s', f)\n  test(\n    `b`)\n})",
                "a %s,b",
            ),
            ("go", "func TestA(t *T) {\n\tt.Run(\"x\", f)\n}\nfunc Testify() {}", "TestA"),
            ("rs", "mod t {\n  #[tokio::test]\n  async fn a() {}\n  #[test] fn b() {}\n}", "a,b"),
            (
                "rb",
                "describe A do\n  it 'a' do\n    x\n  end\n  def test_b\n  end\nend",
                "a,test_b",
            ),
        ] {
            let tests = outline(extension, text, false).tests;
            let found: Vec<&str> = tests.iter().map(|test| test.name.as_str()).collect();
            assert_eq!(found.join(","), names, "{text}");
        }
    }

    #[test]
    fn a_skip_is_told_from_a_platform_condition() {
        use Skip::{Always, Conditional};
        for (extension, text, expected) in [
            ("py", "@pytest.mark.skip(reason='if')\ndef test_a(): x", Some(Always)),
            ("py", "@pytest.mark.skipif(True, reason='')\ndef test_a(): x", Some(Always)),
            ("py", "@pytest.mark.skipif(\n  WINDOWS)\ndef test_a(): x", Some(Conditional)),
            ("py", "@mark.xfail(\n  WINDOWS, reason='')\ndef test_a(): x", Some(Conditional)),
            ("py", "@mark.xfail(reason='')\ndef test_a(): x", Some(Always)),
            ("py", "def test_a():\n  if WINDOWS:\n    pytest.skip()", Some(Conditional)),
            ("py", "def test_a():\n  f(skip=2)  # pytest.skip()", None),
            ("js", "describe.skip('g', () => {\n  it('a', f)\n})", Some(Always)),
            ("js", "test('a', { skip: isWindows }, f)", Some(Conditional)),
            ("js", "test('a', { skip: 'later' }, f)", Some(Always)),
            ("js", "test('a', () => {\n  find({ skip: 10 })\n})", None),
            ("go", "func TestA(t *T) {\n\tif short {\n\t\tt.Skip()\n\t}\n}", Some(Conditional)),
            ("go", "func TestA(t *T) {\n\tt.Skip()\n\tif a {\n\t}\n}", Some(Always)),
            ("rs", "#[test]\n#[cfg_attr(windows, ignore)]\nfn a() {}", Some(Conditional)),
            ("rs", "#[test]\n#[ignore]\nfn a() {}", Some(Always)),
            ("rb", "def test_a\n  skip 'no' unless linux?\nend", Some(Conditional)),
            ("rb", "xit 'a' do\nend", Some(Always)),
        ] {
            let outline = outline(extension, text, false);
            assert_eq!(outline.skip(&outline.tests[0]).map(|skip| skip.1), expected, "{text}");
        }
    }

    #[test]
    fn inline_tests_are_parted_from_their_source() {
        let file =
            |value| format!("fn f() {{ {value} }}\n#[cfg(test)]\nmod t {{\n  g({value});\n}}");
        let mixed =
            outline("rs", &file(2), true).with_tests_of(Some(&outline("rs", &file(1), true)));
        assert_eq!(mixed, "fn f() { 2 }\n\n#[cfg(test)]\nmod t {\n  g(1);\n}\n");
    }

    proptest! {
        #![proptest_config(ProptestConfig { rng_seed: RngSeed::Fixed(1), ..Default::default() })]

        #[test]
        fn any_text_has_an_outline(
            text in r#"(def test_a|it\(|#\[test\]|fn a|skip|//go:build|[@é'"`(){}/#\\ \n]){0,30}"#
        ) {
            for extension in ["py", "js", "go", "rs", "rb", "txt"] {
                let outline = outline(extension, &text, extension == "rs");
                prop_assert!(outline.tests.windows(2).all(|it| it[0].range.end <= it[1].range.start));
                outline.with_tests_of(Some(&outline));
            }
        }
    }
}
