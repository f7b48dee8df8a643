//! The notes to play: the level's melody and bass line, or the defaults for its realm.

use teeter_core::{Music, NoteSequence, Realm};

pub(super) struct Score {
    /// The tempo. A step is one entry of a [`NoteSequence`], and lasts half a beat.
    pub steps_per_second: f64,
    pub realm: Realm,
    pub melody: NoteSequence,
    pub bass: NoteSequence,
}

/// Each realm's melody and bass line, in [`NoteSequence`] notation. Their musical keys are G major,
/// D minor, A minor and C major, in order.
const CLIFFS_TUNES: [&str; 2] = [
    "g4 . b4 d5 . . b4 . | c5 . e5 g5 . . e5 . | d5 . b4 g4 . a4 b4 . | a4 . . . . . . . | \
     g4 . b4 d5 . . g5 . | e5 . c5 e5 . . d5 c5 | b4 . d5 . a4 . f#4 . | g4 . . . . . . .",
    "g2 . . . d3 . . . | c3 . . . g2 . . . | g2 . . . e3 . . . | d3 . . . f#2 . . . | \
     g2 . . . b2 . . . | c3 . . . a2 . . . | d3 . . . d2 . . . | g2 . . . d3 . . .",
];
const CLOCKWORK_TUNES: [&str; 2] = [
    "d5 . a4 . d5 e5 f5 . | e5 . a4 . c#5 . e5 . | f5 . d5 . bb4 . d5 f5 | e5 . . . a4 . . . | \
     d5 . a4 . d5 e5 f5 . | g5 . e5 . bb5 . g5 . | f5 e5 d5 . e5 d5 c#5 . | d5 . . . . . . .",
    "d3 . a2 . d3 . a2 . | a2 . e3 . a2 . e3 . | bb2 . f3 . bb2 . f3 . | a2 . e3 . a2 . c#3 . | \
     d3 . a2 . d3 . a2 . | g2 . d3 . g2 . d3 . | a2 . a2 . a2 . a2 . | d3 . a2 . d2 . . .",
];
const TOWN_TUNES: [&str; 2] = [
    "e5 . . . c5 . b4 . | a4 . . . . . e4 . | f4 . a4 . d5 . . c5 | b4 . . . . . . . | \
     e5 . . . g5 . f5 . | e5 . . . c5 . a4 . | d5 . . c5 b4 . g#4 . | a4 . . . . . . .",
    "a2 . . e3 . . a3 . | f2 . . c3 . . f3 . | d2 . . a2 . . f3 . | e2 . . b2 . . g#3 . | \
     c3 . . g3 . . e3 . | a2 . . e3 . . c3 . | d3 . . . e2 . . . | a2 . . e3 . . . .",
];
const TOYBOX_TUNES: [&str; 2] = [
    "c5 e5 g5 . e5 g5 c6 . | a5 . f5 a5 g5 . e5 . | f5 f5 d5 . e5 e5 c5 . | d5 e5 f5 d5 g5 . . . | \
     c5 e5 g5 . e5 g5 c6 . | d6 . c6 a5 g5 . e5 g5 | f5 e5 d5 f5 e5 d5 b4 d5 | c5 . g4 . c5 . . .",
    "c3 . g3 . c3 . g3 . | f3 . a3 . c3 . g3 . | d3 . f3 . c3 . e3 . | g2 . d3 . g2 a2 b2 . | \
     c3 . g3 . c3 . g3 . | f2 . f3 . e3 . c3 . | d3 . a2 . g2 . g3 . | c3 . g2 . c3 . . .",
];

impl Score {
    pub const STEPS_PER_BEAT: u64 = 2;

    pub fn new(realm: Realm, music: &Music) -> Self {
        // If the level defines a melody or a bass line, neither default is used, because it would
        // clash with the custom tune.
        let has_custom_tune = music.melody.is_some() || music.bass.is_some();
        let default_tunes = match realm {
            _ if has_custom_tune => [""; 2],
            Realm::Cliffs => CLIFFS_TUNES,
            Realm::Clockwork => CLOCKWORK_TUNES,
            Realm::Town => TOWN_TUNES,
            Realm::Toybox => TOYBOX_TUNES,
        };
        let [melody, bass] = [(&music.melody, default_tunes[0]), (&music.bass, default_tunes[1])]
            .map(|(custom_tune, default_tune)| {
                custom_tune.clone().unwrap_or_else(|| {
                    default_tune.parse().expect("each realm's default tune should parse")
                })
            });
        Self {
            steps_per_second: music.tempo.bpm() / 60.0 * Self::STEPS_PER_BEAT as f64,
            realm,
            melody,
            bass,
        }
    }
}
