//! Tests of compiling and running Yarn scripts.

mod indentation;
mod semantics;
mod warnings;

use proptest::prelude::*;
use proptest::test_runner::RngSeed;
use teeter_diagnostics::Diagnostic;

use super::*;

fn make_proptest_config(cases: u32) -> ProptestConfig {
    let rng_seed = RngSeed::Fixed(7);
    ProptestConfig { cases, rng_seed, failure_persistence: None, ..ProptestConfig::default() }
}

fn wrap_in_node(body: &str) -> String {
    format!("title: Start\n---\n{body}\n===\n")
}

fn create_runner(script: &str, seed: u64) -> DialogueRunner {
    let dialogue = Dialogue::compile("a.yarn", script).unwrap_or_else(|error| panic!("{error}"));
    DialogueRunner::new(&dialogue, "start", seed).unwrap()
}

/// Runs the conversation to its end, always taking the first enabled choice, and returns its
/// transcript.
fn run_to_end(runner: &mut DialogueRunner) -> Result<Vec<String>, String> {
    let mut transcript = Vec::new();
    loop {
        match runner.advance(DialogueContext::default()).map_err(|error| error.to_string())? {
            DialogueEvent::Line(line) => transcript.push(line.text),
            DialogueEvent::Command { text, source_line } => {
                transcript.push(format!("{source_line}: <<{text}>>"))
            }
            DialogueEvent::Choices(choices) => {
                runner.choose(choices.iter().position(|choice| choice.is_enabled).unwrap())
            }
            DialogueEvent::End => return Ok(transcript),
        }
    }
}

fn get_compile_error(script: &str) -> String {
    Dialogue::compile("a.yarn", script).err().expect("the script must fail to compile").to_string()
}

fn get_warnings(body: &str) -> Vec<Diagnostic> {
    let result = Dialogue::compile("a.yarn", &wrap_in_node(body));
    result.unwrap_or_else(|error| panic!("{body:?}: {error}")).get_warnings()
}

fn assert_one_warning(body: &str, expected_line: usize, expected_message: &str) {
    let warnings = get_warnings(body);
    let is_expected = |warning: &Diagnostic| {
        warning.line == expected_line && warning.message.contains(expected_message)
    };
    assert!(matches!(&warnings[..], [warning] if is_expected(warning)), "{body:?}: {warnings:?}");
}

fn get_first_line(body: &str) -> DialogueLine {
    match create_runner(&wrap_in_node(body), 0).advance(DialogueContext::default()) {
        Ok(DialogueEvent::Line(line)) => line,
        result => panic!("{result:?}"),
    }
}

#[test]
fn conditions_variables_jumps_and_commands_run_in_order() {
    let script = wrap_in_node(
        "<<declare $pies = 2>>\n-> Steal <<if $pies > 5>>\n    Thief!\n-> Buy\n    <<set $pies += 1>>\n<<open door {$pies}>>\n<<jump End>>",
    ) + "title: End\n---\n{$pies} [plural value={$pies} one=\"pie\" other=\"pies\"/], {visited(\"Start\")}\n===";
    assert_eq!(
        run_to_end(&mut create_runner(&script, 0)).unwrap(),
        ["8: <<open door 3>>", "3 pies, True"]
    );
}

#[test]
fn crlf_and_surrounding_whitespace_do_not_change_output() {
    let script = wrap_in_node("Åse: Hi  \n\n-> Yes\n\tΝαι\n-> No");
    let crlf_script = format!("\r\n{}", script.replace('\n', "\r\n").trim_end());
    assert_eq!(run_to_end(&mut create_runner(&crlf_script, 0)).unwrap(), ["Åse: Hi", "Ναι"]);
}

#[test]
fn preprocessor_works_around_yarn_compiler_bugs() {
    let script = r#"title: Start // first
---
<<declare $debt = -1.5>>
Secret <<if $debt > 0>> #tag
Owing {$debt} <<if $debt < 0>> // why
[nomarkup]Привет [мир][/nomarkup]!
{"say \"hi\""} [ordinal value={5} other="%th"/]
<<wait 1>> #tag
<<jump Stub>>
===
title: Stub
---
// To do.
==="#;
    let expected = ["Owing -1.5", "Привет [мир]!", "say \"hi\" 5th", "8: <<wait 1>>"];
    assert_eq!(run_to_end(&mut create_runner(script, 0)).unwrap(), expected);
}

#[test]
fn interpolation_replaces_only_placeholders() {
    for (line, expected) in [
        (r"\{0\} is {3}", "{0} is 3"),
        (r#"{"{1}"} and {2}"#, "{1} and 2"),
        (r#"[plural value={-1} one="% step" other="% steps"/]"#, "-1 step"),
        (r#"[plural value={-2.5} one="% step" other="% steps"/]"#, "-2.5 steps"),
        (r#"[plural value=2 one="ёж %" other="ежи % шт"/], 5%"#, "ежи 2 шт, 5%"),
        (r#"[select value={1 < 2} true="да, %" false="нет"/]"#, "да, True"),
        (r#"[nomarkup][plural value=2 one="%"/][/nomarkup]"#, r#"[plural value=2 one="%"/]"#),
    ] {
        assert_eq!(get_first_line(line).text, expected);
    }
}

#[test]
fn markup_is_parsed_into_speaker_styles_and_pauses() {
    let line = get_first_line("Zoë: Да, [b]σοφή[/b] [glow]owl[/glow][pause=500/]!");
    let spans: Vec<_> =
        line.spans.iter().map(|span| (span.graphemes.concat(), span.style)).collect();
    let expected =
        [("Да, ", SpanStyle::Plain), ("σοφή", SpanStyle::Bold), (" owl!", SpanStyle::Plain)];
    assert_eq!(spans, expected.map(|(text, style)| (text.to_owned(), style)));
    assert_eq!((line.speaker.as_deref(), line.pauses), (Some("Zoë"), vec![(12, 0.5)]));
    assert_eq!(get_first_line("It is 10:30").speaker, None);
    assert_eq!(get_first_line("Zoë:\u{a0}Hi").speaker.as_deref(), Some("Zoë"));
}

#[test]
fn dice_rolls_are_seeded_and_uniform() {
    let script = wrap_in_node(
        "<<declare $n = 0>>\n<<set $n += 1>>\n{dice(6)}\n<<if $n < 600>>\n<<jump Start>>\n<<endif>>",
    );
    let [rolls, same_seed_rolls, other_seed_rolls] =
        [1, 1, 2].map(|seed| run_to_end(&mut create_runner(&script, seed)).unwrap());
    assert!(rolls == same_seed_rolls && rolls != other_seed_rolls);
    // Each count has a mean of 100 and a standard deviation of 9.
    let counts = ["1", "2", "3", "4", "5", "6"]
        .map(|face| rolls.iter().filter(|roll| *roll == face).count());
    assert!(
        counts.iter().all(|count| (70..130).contains(count)) && counts.iter().sum::<usize>() == 600
    );
}

#[test]
fn compile_errors_report_file_line_and_cause() {
    for (line, cause) in [
        ("<<once>>", "Yarn 3"),
        ("<< detour Other >>", "Yarn 3"),
        ("=> Hello", "Yarn 3"),
        ("-> Hello <<once>>", "Yarn 3"),
        ("<<set $a to >>", "missing"),
        ("<<jump Strat>>", "did you mean `Start`"),
        ("{dise(6)}", "dise"),
        ("{dice(6, 2)}", "dice"),
        ("{1 + \"a\"}", "String"),
        ("A [b]word[/i]", "close"),
        ("[select value=a a=b/] [b]word[/i]", "close"),
        ("---", "needs `===`"),
        ("{signal(\"ga\" + \"te\")}", "in quotes"),
        ("You are my #1 fan", "write `\\#`"),
        ("<<if visited(\"Elsewhere\")>>\n<<endif>>", "unknown node"),
        ("A \u{1b}[2J", "control character"),
        (&format!("{{{}1{}}}", "(".repeat(400), ")".repeat(400)), "levels of nesting"),
    ] {
        let message = get_compile_error(&wrap_in_node(&format!("Fine\n{line}\nFine")));
        assert!(message.starts_with("a.yarn:4: ") && message.contains(cause), "{line}: {message}");
    }
    assert!(get_compile_error("").contains("needs a node"));
}

#[test]
fn runtime_errors_report_line_and_cause() {
    for (lines, cause) in [
        ("<<jump Start>>", "infinite loop"),
        ("<<jump {\"No\" + \"where\"}>>", "unknown node `Nowhere`"),
        ("{number(\"many\")}", "not a number"),
        ("[select value={\"x\"} y=\"z\"/]", "no replacement for x"),
        ("{7 % 0.5}", "rounds to 0"),
        ("-> Never <<if false>>", "false condition"),
        ("<<set $s to $s + $s>>\n<<jump Start>>", "at most 4000 bytes"),
    ] {
        let message = run_to_end(&mut create_runner(
            &wrap_in_node(&format!("<<declare $s = \"ab\">>\n{lines}")),
            0,
        ))
        .unwrap_err();
        assert!(message.starts_with("a.yarn:4: ") && message.contains(cause), "{lines}: {message}");
    }
    // A line that repeats with no change of state is an infinite loop after five showings.
    let mut runner = create_runner(&wrap_in_node("Again\n<<jump Start>>"), 0);
    assert_eq!((1..100).find(|_| runner.advance(DialogueContext::default()).is_err()), Some(6));
}

#[test]
fn only_nodes_that_cannot_reach_an_end_are_endless() {
    let script = wrap_in_node("-> Stay\n    <<jump Start>>\n-> Go\n    <<jump Pit>>\n-> Leave")
        + "title: Pit\n---\n-> Shout\n-> Wait\n<<jump Pit>>\n===";
    let dialogue = Dialogue::compile("a.yarn", &script).unwrap();
    assert_eq!(dialogue.analysis().endless_nodes, [(13, "Pit".to_owned())]);
}

const YARN_TOKENS: [&str; 38] = [
    "<<", ">>", "if ", "set ", "declare ", "jump ", "call ", "else", "endif", "$a", " to ", " = ",
    "1", "\"b\"", "{", "}", "(", ")", "-> ", "\n", "\n    ", "[", "/]", "#", "dice", " + ", "\t",
    "\u{a0}", "\\", "\"", "//", "é", "]", "visited", "Start", "\n===\n", "title: ", "\n---\n",
];

proptest! {
    #![proptest_config(make_proptest_config(150))]

    #[test]
    fn clone_at_any_step_produces_the_same_output(seed: u64, step_count in 0..12_usize) {
        let script = wrap_in_node("<<declare $sum = 0>>\n{parcels()}\n-> Roll\n    <<set $sum += dice(20) + parcels()>>\n-> Stay\n<<pay {$sum}>>\n<<if $sum < 300>>\n<<jump Start>>\n<<endif>>");
        let mut runner = create_runner(&script, seed);
        for step in 0..step_count {
            if let Ok(DialogueEvent::Choices(_)) = runner.advance(DialogueContext { parcel_count: step as u32, ..DialogueContext::default() }) {
                runner.choose(step % 2);
            }
        }
        let mut clone = runner.clone();
        prop_assert_eq!(run_to_end(&mut runner), run_to_end(&mut clone));
        prop_assert_eq!(runner.get_state(), clone.get_state());
    }

    #[test]
    fn random_tokens_run_or_fail_at_a_valid_line(tokens in prop::collection::vec(prop::sample::select(&YARN_TOKENS[..]), 1..12)) {
        let script = wrap_in_node(&tokens.concat());
        match Dialogue::compile("a.yarn", &script) {
            Ok(dialogue) => drop(DialogueRunner::new(&dialogue, "Start", 0).map(|mut runner| run_to_end(&mut runner))),
            Err(error) => prop_assert!((1..=script.lines().count()).contains(&error.0[0].line)),
        }
    }
}
