//! Tests of agreement with Yarn Spinner 2.5 in C#.

use super::*;

fn run_body(body: &str) -> Vec<String> {
    run_to_end(&mut create_runner(&wrap_in_node(body), 0)).unwrap()
}

#[test]
fn expressions_evaluate_and_print_as_in_c_sharp() {
    for (line, expected) in [
        ("{true} {1 > 2} {string(true)} {bool(string(false))}", "True False True False"),
        ("{-0} {0 * -1} {string(-0)} {decimal(-2)} {round(-0.4)}", "0 0 0 0 0"),
        ("{1 / 0} {-1 / 0} {number(\" 2 \")}", "Infinity -Infinity 2"),
        ("{round(0.5)} {round(1.5)} {round(2.5)} {round(-2.5)} {round(2.6)}", "0 2 2 -2 3"),
        // In single precision, 0.125 and 0.375 are exact, and 0.45 is rounded down slightly.
        (
            "{round_places(0.125, 2)} {round_places(0.375, 2)} {round_places(0.45, 1)}",
            "0.12 0.38 0.4",
        ),
        ("{7 % 3} {-7 % 3} {7.5 % 3} {6.5 % 4} {7 % 2.5} {-4 % 2}", "1 -1 2 2 1 0"),
        (r#"[select value={true} true="yes" false="no"/]"#, "yes"),
        (r#"[select True="yes" False="no" value={false} /]"#, "no"),
        (r#"[select value={"a"} A="upper" a="lower"/]"#, "lower"),
    ] {
        assert_eq!(get_first_line(line).text, expected, "{line}");
    }
}

#[test]
fn command_names_may_start_with_a_keyword() {
    for keyword in
        "if elseif else endif set declare call jump stop enum endenum case local".split(' ')
    {
        for command in [format!("{keyword}x"), format!("{keyword}_up 1")] {
            let body = format!("<<if true>>\n<< {command}>>\n<<else>>\nNo\n<<endif>>");
            assert_eq!(run_body(&body), [format!("4: <<{command}>>")]);
        }
    }
}

#[test]
fn conditions_and_negative_declarations_allow_any_spacing_and_strings() {
    let body = "<< declare\t$a=-2>>\n{\"<<if \"} {$a}\n<<wait 1>> No << if $a > 0>>\nNo <<if \"//\" == \">>\">>";
    assert_eq!(run_body(body), ["<<if  -2", "5: <<wait 1>>"]);
}

#[test]
fn visits_are_counted_for_any_argument_expression() {
    let run_query = |query: &str, header: &str| {
        let script = format!(
            "{header}title: Start\n---\n<<declare $name = \"Start\">>\n<<jump End>>\n===\ntitle: End\n---\n{{{query}}}\n==="
        );
        run_to_end(&mut create_runner(&script, 0)).unwrap().concat()
    };
    for (query, expected) in [
        ("visited($name)", "True"),
        ("visited(\"St\" + \"art\")", "True"),
        ("visited_count((string($name)))", "1"),
        ("string(visited(\"Start\"))", "True"),
        ("round(1 + visited_count(\"Start\"))", "2"),
        ("visited(\"E\" + \"nd\")", "False"),
        ("visited($name + \"s\")", "False"),
    ] {
        assert_eq!(run_query(query, ""), expected, "{query}");
    }
    assert_eq!(run_query("visited($name)", "tracking: never\n"), "False");
}

#[test]
fn values_are_substituted_once_in_options_and_nomarkup_regions() {
    let body =
        "<<declare $a = \"{1}[b]\">>\n-> [nomarkup]{$a}[/nomarkup] {2} <<if false>>\n-> {3} {4}";
    let event = create_runner(&wrap_in_node(body), 0).advance(DialogueContext::default());
    let expected =
        [("{1}[b] 2", false, 4), ("3 4", true, 5)].map(|(text, is_enabled, source_line)| Choice {
            text: text.to_owned(),
            is_enabled,
            source_line,
        });
    assert_eq!(event, Ok(DialogueEvent::Choices(expected.into())));
}

proptest! {
    #![proptest_config(make_proptest_config(60))]

    #[test]
    fn strings_keep_their_value_in_declarations_assignments_lines_and_commands(
        parts in prop::collection::vec(prop::sample::select(&["\"", "\\", "{1}", "{", "}", "//", ">>", "<<", "#", "-", "é"][..]), 0..6)
    ) {
        let value = parts.concat();
        let literal = format!("\"{}\"", value.replace('\\', "\\\\").replace('"', "\\\""));
        let body = format!(
            "<<declare $a = {literal}>>\n<<set $b to {literal}>>\n({{$a}}|{{7}}|{{{literal}}}) {{$a == $b}}\n<<say {{$a}}|{{7}}|{{$b}}.>>"
        );
        let mut runner = create_runner(&wrap_in_node(&body), 0);
        let expected = [format!("({value}|7|{value}) True"), format!("6: <<say {value}|7|{value}.>>")];
        prop_assert_eq!(run_to_end(&mut runner).unwrap(), expected);
        let values = Vec::from_iter(runner.get_state().variables.into_iter().map(|variable| variable.1));
        prop_assert_eq!(values, vec![DialogueValue::Text(value); 2]);
    }
}
