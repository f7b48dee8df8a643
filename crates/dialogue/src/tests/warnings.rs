//! Tests of the warnings about valid scripts.

use super::*;

#[test]
fn text_that_yarn_discards_is_reported_at_its_line() {
    for (line, expected_message) in [
        ("A: You are my #1", "`#1` is not shown"),
        ("-> Room # 12", "`# 12` is not shown"),
        ("A: See page#top", "`#top` is not shown"),
        ("A: So much #fun!", "`#fun!` is not shown"),
        ("<<wait 1>> #tag A: Hi", "`#tag A: Hi` is not shown"),
        ("A: See https://example.org/x", "`//example.org/x` is not shown"),
        ("-> {1}//2", "`//2` is not shown"),
        ("A: a [sic] b", "`[sic]` is a markup tag"),
        ("-> [Leave] [b]Bye[/b]", "`[Leave]` is a markup tag"),
        ("A: [b]Hi [b]you[/b]", "`[b]` is a markup tag"),
        ("A: Wait[pause=500] now", "`[pause=500]` is a markup tag"),
        ("A: I write C#", "`#` is not shown"),
        ("<<set $a to −5>>", "ignores the `−` (U+2212)"),
        ("A: {1 + @2}", "ignores the `@`"),
        ("<<show a > b>>", "ignores the `>`"),
        ("<<wait 1>>z", "`z` follows a command"),
        ("<<wait 1>>>", "`>` follows a command"),
        ("<<set $a to \">>\">> {$a}", "`{$a}` follows a command"),
    ] {
        assert_one_warning(&format!("Fine\n{line}\nFine"), 4, expected_message);
    }
}

#[test]
fn tag_without_a_name_does_not_consume_the_next_line() {
    let body = "C#\nNext\n#\nNo # <<if false>>\n-> D#\n    Last";
    assert_eq!(
        run_to_end(&mut create_runner(&wrap_in_node(body), 0)).unwrap(),
        ["C", "Next", "Last"]
    );
}

#[test]
fn deliberate_tags_comments_markup_and_escapes_give_no_warning() {
    for line in [
        "A: Hi #happy #line:0a1 // A note, https://example.org",
        "A: Hi.#line:1",
        "A: Hi.// A note",
        "A: Hi //note",
        "-> Yes <<if true>>#line:2",
        "<<wait 1>> #tag // 字",
        "<<wait 1>><<show https://example.org/#1 字>>",
        "<<show {1 > 2} {\">;\"} a;b>>",
        "A: {\"#1 https://example.org\"}",
        "A: [b]a[/b] [glow]b[/] [pause=5/] [nomarkup][sic][/nomarkup]",
        "A: [select value={\"a\"} a=\"[x]\" /]",
        "A: Åse, Ναι, Привет… “€5”",
    ] {
        assert_eq!(get_warnings(line), [], "{line}");
    }
    let line = r"A: \#1 https:\/\/example.org \[sic\]";
    assert_eq!(get_warnings(line), []);
    assert_eq!(get_first_line(line).text, "A: #1 https://example.org [sic]");
}

#[test]
fn variables_that_differ_only_in_case_are_reported_once() {
    assert_one_warning(
        "<<set $Met to true>>\n{$Met}\n<<declare $met = false>>",
        3,
        "`$Met` differs from `$met` on line 5",
    );
    assert_one_warning("<<set $ёж to 1>>\n<<show {$Ёж + 1}>>", 4, "`$Ёж` differs from `$ёж`");
    assert_eq!(get_warnings("<<set $a to \"$A\">>\n$A {$a} // {$A}\n<<show $A>>"), []);
}

#[test]
fn characters_without_a_glyph_are_reported_where_they_are_drawn() {
    assert_one_warning("A: 字字", 3, "draw `字` (U+5B57);");
    assert_one_warning("-> 一二三四五六七", 3, "(U+4E94) and 2 more");
    assert_one_warning("A: {\"字\"}", 3, "U+5B57");
    assert_one_warning("<<declare $a = \"字\">>\n<<declare $b = \"字\">>\n{$a}", 3, "U+5B57");
    // The font for choices (`->`) has Hebrew letters, but the font for dialogue lines does not.
    assert_one_warning("-> א\n    א", 4, "U+05D0");
    assert_eq!(get_warnings("{visited(\"字\")}\n===\ntitle: 字\n---\nHi"), []);
}

#[test]
fn warnings_beyond_the_limit_are_counted() {
    let warnings = get_warnings(&"No. #1\n".repeat(130));
    assert_eq!((warnings.len(), warnings[100].line), (101, 103));
    assert!(warnings[100].message.contains("the other 30"));
}
