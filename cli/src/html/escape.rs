//! Escapes users' text for HTML and SVG.

use std::fmt::Display;

use teeter_runner::escape_unprintable;

/// Returns `text` in a form that is safe as the content of an element or of a quoted attribute.
pub fn escape_html(text: impl Display) -> String {
    let mut escaped_text = String::new();
    for character in escape_unprintable(text).chars() {
        match character {
            '&' => escaped_text += "&amp;",
            '<' => escaped_text += "&lt;",
            '>' => escaped_text += "&gt;",
            '"' => escaped_text += "&quot;",
            '\'' => escaped_text += "&#39;",
            _ => escaped_text.push(character),
        }
    }
    escaped_text
}
