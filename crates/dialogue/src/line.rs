//! A dialogue line prepared for display: its speaker, styled spans and pauses.

use unicode_segmentation::UnicodeSegmentation;
use yarnspinner::runtime::{self, MarkupValue};

use crate::string_table::StringTableEntry;

const MAX_SPEAKER_CHARS: usize = 40;
const MAX_PAUSE_SECONDS: f64 = 10.0;

/// One line of dialogue, as shown to the player.
#[derive(Clone, Debug, PartialEq)]
pub struct DialogueLine {
    /// The whole line without markup, including the speaker, as in `Mae: Hi`.
    pub text: String,
    /// The text before the first `": "`, if it is short enough to be a name.
    pub speaker: Option<String>,
    /// The text after the speaker, split by style.
    pub spans: Vec<TextSpan>,
    /// Each `[pause]`: the index of the grapheme of `spans` that it delays, and its duration in
    /// seconds.
    pub pauses: Vec<(usize, f64)>,
    /// Whether choices follow this line, and so are shown with it.
    pub precedes_choices: bool,
    /// The line number in the script, from 1, or 0 if the text does not come from a script.
    pub source_line: usize,
}

/// A run of text in one style.
#[derive(Clone, Debug, PartialEq)]
pub struct TextSpan {
    /// The grapheme clusters. Each may be several characters, such as a letter and its accent.
    pub graphemes: Vec<String>,
    /// The style that the markup selects.
    pub style: SpanStyle,
}

/// A text style selected by markup. In nested markup, the innermost style applies.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum SpanStyle {
    /// No markup, or unrecognized markup.
    Plain,
    /// `[b]`.
    Bold,
    /// `[i]`.
    Italic,
    /// `[wave]`.
    Wave,
    /// `[shake]`.
    Shake,
}

impl SpanStyle {
    fn from_tag(name: &str) -> Option<Self> {
        let styles =
            [("b", Self::Bold), ("i", Self::Italic), ("wave", Self::Wave), ("shake", Self::Shake)];
        styles.into_iter().find(|(tag, _)| tag.eq_ignore_ascii_case(name)).map(|(_, style)| style)
    }
}

impl DialogueLine {
    /// Creates a line with no speaker and no markup.
    pub fn from_plain_text(text: String) -> Self {
        let graphemes: Vec<_> = text.graphemes(true).map(str::to_owned).collect();
        let spans = vec![TextSpan { graphemes, style: SpanStyle::Plain }];
        Self {
            text,
            speaker: None,
            spans,
            pauses: Vec::new(),
            precedes_choices: false,
            source_line: 0,
        }
    }

    pub(crate) fn from_yarn(yarn_line: &runtime::Line, entry: &StringTableEntry) -> Self {
        // Yarn's `character` attribute is not used: it treats the 10 of "10:30" as a speaker's
        // name, and its length includes markup.
        let text = &yarn_line.text;
        let speaker_name = (text.match_indices(':'))
            .find(|&(offset, _)| text[offset + 1..].starts_with(char::is_whitespace))
            .map(|(offset, _)| &text[..offset])
            .filter(|name| name.chars().count() <= MAX_SPEAKER_CHARS);
        let prefix_length = speaker_name.map_or(0, |name| name.graphemes(true).count() + 2);
        let (mut spans, mut pauses) = (Vec::<TextSpan>::new(), Vec::new());
        for (index, grapheme) in text.graphemes(true).enumerate().skip(prefix_length) {
            let attributes = yarn_line.attributes.iter().rev();
            let enclosing_attributes = attributes.clone().filter(|attribute| {
                (attribute.position..attribute.position + attribute.length).contains(&index)
            });
            let style = enclosing_attributes
                .clone()
                .find_map(|attribute| SpanStyle::from_tag(&attribute.name))
                .unwrap_or(SpanStyle::Plain);
            match spans.last_mut().filter(|span| span.style == style) {
                Some(span) => span.graphemes.push(grapheme.to_owned()),
                None => spans.push(TextSpan { graphemes: vec![grapheme.to_owned()], style }),
            }
            let durations = attributes
                .filter(|attribute| attribute.position == index)
                .filter_map(get_pause_seconds);
            pauses.extend(durations.map(|seconds| (index - prefix_length, seconds)));
        }
        let speaker = speaker_name.map(|name| name.trim().to_owned());
        let StringTableEntry { precedes_choices, source_line, .. } = *entry;
        Self { text: text.clone(), speaker, spans, pauses, precedes_choices, source_line }
    }
}

/// Returns the duration of a `[pause=500/]` attribute, whose value is in milliseconds and defaults
/// to one second. Returns `None` for other attributes.
fn get_pause_seconds(attribute: &runtime::MarkupAttribute) -> Option<f64> {
    let milliseconds = match attribute.properties.get(&attribute.name) {
        Some(&MarkupValue::Integer(integer)) => f64::from(integer),
        Some(&MarkupValue::Float(number)) => f64::from(number),
        _ => 1000.0,
    };
    let seconds = (milliseconds / 1000.0).min(MAX_PAUSE_SECONDS);
    attribute.name.eq_ignore_ascii_case("pause").then_some(seconds)
}
