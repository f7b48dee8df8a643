//! Formats the values of `{expressions}`, and substitutes them into lines and commands. Yarn's own
//! substitution is not used, because it also expands a `{1}` inside an already substituted value.

use yarnspinner::core::YarnValue;

/// Replaces an escaped `\{` until substitution, so that `\{0\}` is not a placeholder.
const BRACE_SENTINEL: &str = "\u{fdd0}";
/// Substituted for a placeholder that has no value, which happens only during validation.
const DUMMY_VALUE: &str = "1";

/// Replaces each escaped `\{` in the source line `code` with [`BRACE_SENTINEL`].
pub(crate) fn hide_braces(code: &str) -> String {
    Vec::from_iter(code.split("\\\\").map(|fragment| fragment.replace("\\{", BRACE_SENTINEL)))
        .join("\\\\")
}

/// Replaces each [`BRACE_SENTINEL`] with `{`.
pub(crate) fn restore_braces(text: &str) -> String {
    text.replace(BRACE_SENTINEL, "{")
}

/// Formats `value` as Yarn Spinner does in C#, except that no number has an exponent.
pub(crate) fn format_value(value: YarnValue) -> String {
    match value {
        YarnValue::Boolean(true) => "True".to_owned(),
        YarnValue::Boolean(false) => "False".to_owned(),
        // Adding zero converts a negative zero to a positive one.
        YarnValue::Number(number) => (number + 0.0).to_string().replace("inf", "Infinity"),
        YarnValue::String(text) => text,
    }
}

/// Replaces each placeholder `{index}` of `template` with `values[index]`, in one pass.
pub(crate) fn substitute_values(template: &str, values: &[String]) -> String {
    let mut fragments = template.split('{');
    let mut output = restore_braces(fragments.next().unwrap_or_default());
    for fragment in fragments {
        let (index, literal_text) = fragment.split_once('}').unwrap_or(("", fragment));
        let value = index.parse().ok().and_then(|index: usize| values.get(index));
        output.extend([value.map_or(DUMMY_VALUE, String::as_str), &restore_braces(literal_text)]);
    }
    output
}
