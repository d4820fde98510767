//! Blanks comments and multi-line strings, so that code which no longer runs is not counted.

mod endings;
mod lexer;

use std::ops::Range;

use lexer::Lexer;
pub use lexer::Span;

/// The comments and quoted literals, in order. A file of an unknown language has none.
pub fn spans(extension: &[u8], text: &[u8]) -> Vec<(Range<usize>, Span)> {
    Lexer::new(extension, text).map(Iterator::collect).unwrap_or_default()
}

/// Line numbers stay as they were. A file of an unknown language is left alone.
pub fn blank(extension: &[u8], text: &mut [u8]) {
    for (range, span) in spans(extension, text) {
        if span == Span::Comment || text[range.clone()].contains(&b'\n') {
            text[range].iter_mut().filter(|byte| **byte != b'\n').for_each(|byte| *byte = b' ');
        }
    }
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;
    use proptest::test_runner::RngSeed;

    fn live_asserts(extension: &str, source: &str) -> usize {
        let mut text = source.as_bytes().to_vec();
        super::blank(extension.as_bytes(), &mut text);
        String::from_utf8_lossy(&text).matches("assert").count()
    }

    #[test]
    fn only_live_code_is_left() {
        for (extension, source, expected) in [
            ("js", "assert(a) // assert(b)\n/*\nassert(c)\n*/ assert(d)", 2),
            ("js", "glob('src/*'); assert(a); x = '*/'", 1),
            ("js", "x = /[`'\\/*]/; assert(a)\nassert(b)", 2),
            ("js", "s = `\nassert(a)\n`; get('http://x'); assert(b)", 1),
            ("jsx", "<p>don't</p>\nassert(a) // it's", 1),
            ("py", "'''\nassert a\n'''\nassert b == '#' # assert c", 1),
            ("rb", "=begin\nassert a\n=end\nassert b\n__END__\nassert c", 1),
            ("rs", "/* /* */ assert!(a) */ fn f<'a>() { assert!('\"' == x) }\nassert!(b)", 2),
            ("rs", "let s = r#\"\n\" assert!(a)\"#; #[test] assert!(b)", 1),
            ("txt", "// assert", 1),
        ] {
            assert_eq!(live_asserts(extension, source), expected, "{source}");
        }
    }

    /// Each of these can mislead a lexer about where a comment or a literal ends.
    #[test]
    fn code_after_an_awkward_literal_is_still_seen() {
        for (extension, awkward, closer) in [
            ("go", r"s := `\`", "`x`"),
            ("go", "a = b /'`'", "`x`"),
            ("js", "s = `${a ? `${'`'}` : '}'}`", "`x`"),
            ("js", "f = () => /`/", "`x`"),
            ("js", "return /[/]`/", "`x`"),
            ("js", "b = c + /a\\/*/.source", "/* x */"),
            ("js", "s = 'a\\\r\n`'", "`x`"),
            ("js", "s = `never closed", ""),
            ("tsx", "<p>src/*</p>", "/* x */"),
            ("tsx", "<p>press ` twice</p>", "`x`"),
            ("vue", "<!-- a ` -->", "`x`"),
            ("cpp", "s = R\"x(\n/* )\" )x\";", "/* x */"),
            ("cpp", "n = 1'000; s = \"'/*\";", "/* x */"),
            ("cs", r#"s = @"a\"; t = "/*";"#, "/* x */"),
            ("cs", r#"s = """"a """ \"""";"#, r#""""x""""#),
            ("kt", r#"s = """\""""#, r#""""x""""#),
            ("kt", r#"fun `it's`() = "'/*""#, "/* x */"),
            ("scala", r#"s = """a""""; t = "/*""#, "/* x */"),
            ("swift", r##"s = #"\"#; t = "/*""##, "/* x */"),
            ("dart", r"s = r'\'; t = '/*';", "/* x */"),
            ("php", "<?php # src/*", "/* x */"),
            ("php", "<?php $s = <<<'A'\n/*\n  A;", "/* x */"),
            ("php", "<?php $s = 'a\n/*';", "/* x */"),
            ("php", "it's <?php f() ?> a/* it's <?php", "/* 'x' */"),
            ("rb", "s = <<~A\n=begin\nA", "=end"),
            ("rb", "__END__x = 1", ""),
            ("rs", r#"m!(bar"\" /*");"#, "/* x */"),
            ("sh", "a='''b'", "'''"),
            ("yml", "a: '''b'", "'''"),
            ("toml", r"a = '''\'''", "'''x'''"),
        ] {
            let source = format!("{awkward}\nassert(a)\n{closer}\n");
            assert_eq!(live_asserts(extension, &source), 1, "{extension}: {source}");
        }
    }

    #[test]
    fn each_language_has_its_own_comments() {
        for (extension, source, expected) in [
            ("js", "// a\rassert(a)", 1),
            ("kt", "/* /* */\nassert(a)\n*/", 0),
            ("c", "// a \\\nassert(a)", 0),
            ("php", "<?php # assert(a)\n#[assert]", 1),
            ("rb", "f(<<-A, <<~'B'); assert a\nassert b\n A\nassert c\nB\nassert d", 2),
            ("rb", "a <<B\nassert a", 1),
            ("rb", "s = %q(\n(a) assert a\n)", 0),
            ("rb", "%w[# a].each { assert a }; f ?#; assert b", 2),
            ("rb", "f \"#{g(\"#\")}\"; match /#/, assert(a)", 1),
            ("sh", "[ $# = ${a#b} ] && assert a # assert b", 1),
            ("yml", "url: a#assert # assert", 1),
        ] {
            assert_eq!(live_asserts(extension, source), expected, "{source}");
        }
    }

    proptest! {
        #![proptest_config(ProptestConfig { rng_seed: RngSeed::Fixed(1), ..Default::default() })]

        #[test]
        fn lines_stay_where_they_were(source in "[/*#\"'`=\\\\\n\r ar<>?%$@{}()R~]{0,40}") {
            for extension in ["tsx", "cpp", "cs", "kt", "swift", "php", "rs", "py", "rb", "sh"] {
                let mut text = source.clone().into_bytes();
                super::blank(extension.as_bytes(), &mut text);
                prop_assert!(text.iter().zip(source.bytes()).all(|(new, old)| *new == old || *new == b' ' && old != b'\n'));
            }
        }
    }
}
