//! The sound effects of the parcel events.

use crate::prelude::*;

/// Returns each parcel event with its sound.
pub(super) fn build_sounds() -> [(Event, Sound); 5] {
    let build_tone = |start, duration, frequency, noise, volume| Tone {
        start,
        duration,
        frequency,
        noise,
        volume,
    };
    [
        (Event::THROW, vec![build_tone(0.0, 0.22, [260.0, 780.0], 0.55, 0.22)]),
        (
            Event::CATCH,
            vec![
                build_tone(0.0, 0.07, [210.0, 130.0], 0.4, 0.3),
                build_tone(0.04, 0.12, [660.0, 660.0], 0.0, 0.14),
            ],
        ),
        (Event::SET_DOWN, vec![build_tone(0.0, 0.09, [170.0, 110.0], 0.35, 0.24)]),
        (
            Event::SHATTER,
            vec![
                build_tone(0.0, 0.16, [3200.0, 1800.0], 0.85, 0.3),
                build_tone(0.03, 0.2, [2350.0, 2300.0], 0.1, 0.14),
                build_tone(0.12, 0.16, [3130.0, 3080.0], 0.1, 0.12),
                build_tone(0.22, 0.22, [2640.0, 2600.0], 0.1, 0.1),
            ],
        ),
        (
            Event::WRIGGLE,
            vec![
                build_tone(0.0, 0.14, [560.0, 880.0], 0.08, 0.16),
                build_tone(0.11, 0.26, [880.0, 520.0], 0.08, 0.16),
            ],
        ),
    ]
    .map(|(event, tones)| (event, Sound { tones }))
}
