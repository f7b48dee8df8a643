//! Finds the markup tags of a line, and rewrites those that Yarn's markup parser mishandles.

use std::ops::Range;

use crate::lexer::get_string_length;

/// The tags that are replaced by one of their cases, which their `value` property selects.
pub(crate) const REPLACEMENT_TAGS: [&str; 3] = ["select", "plural", "ordinal"];

/// Prepares `line`, whose values are already substituted, for Yarn's markup parser.
pub(crate) fn rewrite_markup(line: &str) -> String {
    let line = escape_nomarkup_regions(line);
    let (mut output, mut offset) = (String::new(), 0);
    for range in find_tags(&line) {
        let tag = &line[range.clone()];
        let tag = rewrite_replacement_tag(tag).unwrap_or_else(|| tag.to_owned());
        output.extend([&line[offset..range.start], &tag]);
        offset = range.end;
    }
    output + &line[offset..]
}

/// Returns the content of the first opening tag of `line` that no later tag closes. Yarn silently
/// drops such a tag.
pub(crate) fn find_unclosed_tag(line: &str) -> Option<String> {
    let (line, mut open_tags) = (escape_nomarkup_regions(line), Vec::new());
    for tag in find_tags(&line).into_iter().map(|range| &line[range]) {
        match tag.trim().strip_prefix('/').map(str::trim) {
            Some("") => open_tags.clear(),
            Some(name) => {
                let index = open_tags.iter().rposition(|tag: &&str| split_name(tag).0 == name);
                index.map(|index| open_tags.remove(index));
            }
            None if tag.trim_end().ends_with('/') => {}
            None => open_tags.push(tag),
        }
    }
    open_tags.first().map(|&tag| tag.to_owned())
}

/// Returns the byte range between the brackets of each tag in `line`.
fn find_tags(line: &str) -> Vec<Range<usize>> {
    let (mut ranges, mut tag_start, mut offset) = (Vec::new(), None, 0);
    while offset < line.len() {
        match (&line.as_bytes()[offset..], tag_start) {
            ([b'\\', b'[', ..], None) => offset += 1,
            ([b'[', ..], None) => tag_start = Some(offset + 1),
            ([b'"', ..], Some(_)) => offset += get_string_length(&line[offset..]) - 1,
            ([b']', ..], Some(start)) => {
                ranges.push(start..offset);
                tag_start = None;
            }
            _ => {}
        }
        offset += 1;
    }
    ranges
}

/// Returns the identifier that `text` starts with and the rest, both without leading whitespace.
fn split_name(text: &str) -> (&str, &str) {
    let text = text.trim_start();
    let rest =
        text.trim_start_matches(|character: char| character.is_alphanumeric() || character == '_');
    (&text[..text.len() - rest.len()], rest.trim_start())
}

/// If `tag` is one of [`REPLACEMENT_TAGS`], substitutes its `value` for each `%`, quotes `value`,
/// and gives `value` the letter case of the key that it selects. Yarn misplaces a `%` after an
/// accented letter, cannot parse an unquoted minus sign, and would not match `True` with `true`.
fn rewrite_replacement_tag(tag: &str) -> Option<String> {
    let (name, mut rest) = split_name(tag);
    REPLACEMENT_TAGS.contains(&name).then_some(())?;
    let mut properties = Vec::new();
    while !matches!(rest.trim(), "" | "/") {
        let (key, assignment) = split_name(rest);
        let text = assignment.strip_prefix('=')?.trim_start();
        let length = match text.starts_with('"') {
            true => get_string_length(text),
            false => text.find([' ', '/']).unwrap_or(text.len()),
        };
        properties.push((key, &text[..length]));
        rest = &text[length..];
    }
    let (_, value) = properties.remove(properties.iter().position(|(key, _)| *key == "value")?);
    let value = value.strip_circumfix('"', '"').unwrap_or(value);
    let mut keys = properties.iter().map(|(key, _)| *key);
    let selected_key = (keys.clone().find(|key| *key == value))
        .or_else(|| keys.find(|key| key.to_lowercase() == value.to_lowercase()));
    let cases = String::from_iter(properties.iter().map(|(key, text)| {
        let segments = text.split("\\%").map(|segment| segment.replace('%', value));
        format!(" {key}={}", Vec::from_iter(segments).join("\\%"))
    }));
    Some(format!("{name} value=\"{}\"{cases}{rest}", selected_key.unwrap_or(value)))
}

/// Removes the `[nomarkup]` tags and escapes the brackets between them, because Yarn counts bytes
/// as characters inside such a region.
fn escape_nomarkup_regions(line: &str) -> String {
    let mut fragments = line.split("[nomarkup]");
    let mut output = fragments.next().unwrap_or_default().to_owned();
    for fragment in fragments {
        let (literal_text, rest) = fragment
            .split_once("[/nomarkup]")
            .or(fragment.split_once("[/]"))
            .unwrap_or((fragment, ""));
        output.extend([&literal_text.replace('[', "\\[").replace(']', "\\]"), rest]);
    }
    output
}
