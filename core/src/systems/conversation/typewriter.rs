//! The timing of the typewriter effect.

use teeter_dialogue::DialogueLine;

use crate::time::{Tick, seconds_to_ticks};

/// Returns the tick at which each grapheme of `line.spans` appears, relative to the start of the
/// line.
pub(super) fn compute_reveal_ticks(line: &DialogueLine) -> Vec<Tick> {
    let (mut tick, mut previous_grapheme) = (0, "");
    let graphemes = line.spans.iter().flat_map(|span| &span.graphemes).enumerate();
    Vec::from_iter(graphemes.map(|(index, grapheme)| {
        let pauses = line.pauses.iter().filter(|(pause_index, _)| *pause_index == index);
        // Each grapheme takes one tick, and a space after punctuation takes longer.
        tick += pauses.map(|&(_, seconds)| seconds_to_ticks(seconds)).sum::<Tick>()
            + match (previous_grapheme, grapheme.as_str()) {
                ("." | "!" | "?" | "…", " ") => 10,
                ("," | ";" | ":", " ") => 5,
                _ => 1,
            };
        previous_grapheme = grapheme;
        tick
    }))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn punctuation_and_pauses_delay_the_following_graphemes() {
        let mut line = DialogueLine::from_plain_text("Да, o. k".to_owned());
        line.pauses = vec![(7, 0.5)];
        assert_eq!(compute_reveal_ticks(&line), [1, 2, 3, 8, 9, 10, 20, 51]);
    }
}
