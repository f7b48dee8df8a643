//! Tests of how indentation and blank lines group options.

use super::*;

/// Runs `body`, always taking the first choice, and returns each line and each set of choices.
fn get_transcript(body: &str) -> String {
    let (mut runner, mut transcript) = (create_runner(&wrap_in_node(body), 0), Vec::new());
    loop {
        match runner.advance(DialogueContext::default()).unwrap() {
            DialogueEvent::Line(line) => transcript.push(line.text),
            DialogueEvent::Choices(choices) => {
                let texts = Vec::from_iter(choices.into_iter().map(|choice| choice.text));
                transcript.push(format!("({})", texts.join("|")));
                runner.choose(0);
            }
            _ => return transcript.join(" "),
        }
    }
}

#[test]
fn any_whitespace_indents_an_option_body() {
    for indentation in
        ["\t", " \t", "\u{a0}\u{a0}", "\u{a0} \u{a0} ", "\u{3000}", "\u{2009}", "\u{200b}  "]
    {
        let body = "-> A\n@x\n@<<if true>>\n@y\n@<<endif>>\n-> B\n@z".replace('@', indentation);
        assert_eq!(get_transcript(&body), "(A|B) x y", "{indentation:?}");
        assert_eq!(get_warnings(&body), [], "{indentation:?}");
    }
}

#[test]
fn mixed_tabs_and_spaces_are_read_with_the_tab_width_that_aligns_them() {
    for (body, expected) in [
        ("-> A\n\tx\n    y\n-> B\n\tz", "(A|B) x y"),
        ("-> A\n\tx\n  y\n-> B\n\tz", "(A|B) x y"),
        ("-> A\n    x\n\ty\n-> B\n\tz", "(A|B) x y"),
        ("-> A\n  \tx\n\ty\n-> B\n\tz", "(A|B) x y"),
        ("\t-> A\n        x\n\t-> B\n        z", "(A|B) x"),
        ("\t-> A\n\t\tx\n\t-> B\n        z", "(A|B) x"),
        ("    -> A\n\tx\n    -> B\n\tz", "(A|B) x"),
        ("\t-> A\n\t\tx\n\t-> B\n\t\tz\n    End", "(A|B) x End"),
        ("-> A\n\t-> C\n\t\tx\n    -> D\n        y\n-> B", "(A|B) (C|D) x"),
        ("-> A\n    -> C\n        x\n\t-> D\n\t\ty\n-> B", "(A|B) (C|D) x"),
    ] {
        assert_eq!(get_transcript(body), expected, "{body:?}");
    }
}

#[test]
fn ambiguous_or_misaligned_indentation_is_reported_at_its_line() {
    assert_one_warning("-> A\n\tx\n    y\n-> B", 5, "taken to be 4");
    assert_one_warning("-> A\n    x\n   y\n-> B", 5, "option on line 3 but less than line 4");
    assert_eq!(get_transcript("-> A\n    x\n -> B\n    y"), "(A|B) x");
    assert_eq!(get_warnings("-> A\n\tx\n-> B\n    y"), []);
    let message = get_compile_error(&wrap_in_node("-> A\n\tx\n y\n-> B"));
    assert!(message.starts_with("a.yarn:5: ") && message.contains("only tabs"), "{message}");
}

#[test]
fn blank_line_splits_only_the_option_group_that_surrounds_it() {
    for (body, expected, warning_line) in [
        ("-> A\n\n    x\n\n\n    z\n-> B\n    y\n\nEnd", "(A|B) x z End", None),
        ("Hi\n\n-> A\n// Note\n-> B", "Hi (A|B)", None),
        ("-> A\n    x\n\n    -> C\n    -> D\n-> B", "(A|B) x (C|D)", None),
        ("-> A\n    x\n\n-> B\n    y", "(A) x (B) y", Some(6)),
        ("-> A\n\u{a0}\n// Note\n-> B", "(A) (B)", Some(6)),
        ("-> A\n    -> C\n        x\n\n    -> D\n-> B", "(A|B) (C) x (D)", Some(7)),
    ] {
        assert_eq!(get_transcript(body), expected, "{body:?}");
        let lines = Vec::from_iter(get_warnings(body).into_iter().map(|warning| warning.line));
        assert_eq!(lines, warning_line.as_slice(), "{body:?}");
    }
}

#[test]
fn nesting_limit_counts_nested_options_but_not_indented_text() {
    let build_body = |code: &str| {
        String::from_iter((0..33).map(|depth| format!("{}{code}\n", "\u{a0}".repeat(depth))))
    };
    let message = get_compile_error(&wrap_in_node(&build_body("-> A")));
    assert!(message.starts_with("a.yarn:35: ") && message.contains("32 levels"), "{message}");
    assert_eq!(get_warnings(&build_body("A")), []);
}

/// Returns the depth and the text of each line of a group of two or three options. `random_bits`
/// decides the group sizes, and which option bodies contain another group.
fn build_option_group(
    depth: usize,
    random_bits: &mut impl Iterator<Item = bool>,
) -> Vec<(usize, &'static str)> {
    let mut lines = Vec::new();
    for _ in 0..2 + usize::from(random_bits.next() == Some(true)) {
        lines.extend([(depth, "-> A"), (depth + 1, "x")]);
        if depth < 2 && random_bits.next() == Some(true) {
            lines.extend(build_option_group(depth + 1, random_bits));
        }
        lines.push((depth + 1, "y"));
    }
    lines
}

proptest! {
    #![proptest_config(make_proptest_config(500))]

    #[test]
    fn depths_are_those_that_a_text_editor_shows(
        (tab_width, indent_width) in prop::sample::select(&[(4, 4), (8, 4), (8, 8), (8, 2)][..]),
        random_bits in prop::collection::vec(any::<bool>(), 20),
        styles in prop::collection::vec(0..3, 40),
    ) {
        let lines = build_option_group(0, &mut random_bits.into_iter());
        let body = String::from_iter(lines.iter().zip(styles.iter().cycle()).map(|(&(depth, code), style)| {
            let width: usize = depth * indent_width;
            let indentation = match style {
                0 => " ".repeat(width),
                1 => "\u{a0}".repeat(width),
                _ => "\t".repeat(width / tab_width) + &" ".repeat(width % tab_width),
            };
            format!("{indentation}{code}\n")
        }));
        let source = wrap_in_node(&body);
        let outline = crate::outline::Outline::parse(&source).unwrap();
        let depths = Vec::from_iter(outline.lines[2..][..lines.len()].iter().map(|line| line.depth));
        prop_assert_eq!(depths, Vec::from_iter(lines.iter().map(|line| line.0)), "{}", body);
    }
}
