//! Tests of music timing and volume. They use the replay viewer because it can pause, slow down and
//! seek, and they render the audio to memory.

use std::cell::RefCell;
use std::convert::Infallible;
use std::rc::Rc;

use kira::backend::{Backend, Renderer};
use kira::{AudioManager, AudioManagerSettings};
use teeter_audio::AudioOutput;
use teeter_render::Style;

use crate::app::App;
use crate::hot_reload::PlaybackArguments;
use crate::input::{Key, WindowEvent};
use crate::screens::ReplayViewer;
use crate::screens::test_harness::ScreenTestHarness;

const SAMPLE_RATE: usize = 24_000;
const FRAMES_PER_SECOND: usize = 30;

/// A Kira backend with no audio device. The test pulls samples from its renderer.
#[derive(Clone, Default)]
struct MemoryBackend(Rc<RefCell<Option<Renderer>>>);

impl Backend for MemoryBackend {
    type Settings = Self;
    type Error = Infallible;

    fn setup(backend: Self, _: usize) -> Result<(Self, u32), Infallible> {
        Ok((backend, SAMPLE_RATE as u32))
    }

    fn start(&mut self, renderer: Renderer) -> Result<(), Infallible> {
        self.0.replace(Some(renderer));
        Ok(())
    }
}

struct AudioFixture {
    app: App,
    backend: MemoryBackend,
    /// The speed of the game's clock divided by the speed of the audio clock.
    clock_rate: f64,
    _harness: ScreenTestHarness,
}

impl AudioFixture {
    /// Plays a script that idles for 220,000 ticks, with `music_toml` as the `[music]` table.
    fn new(music_toml: &str) -> Self {
        Self::from_sources(&format!("[music]\n{music_toml}"), "220000", "")
    }

    /// Opens the viewer on the input script `script_text`. `level_toml` is added to a level with
    /// one flat track, and `settings_json` is JSON members, each with a trailing comma.
    fn from_sources(level_toml: &str, script_text: &str, settings_json: &str) -> Self {
        let (harness, backend) = (ScreenTestHarness::new(), MemoryBackend::default());
        std::fs::write(
            harness.directory.path().join("settings.json"),
            format!("{{{settings_json} \"format\": 1}}"),
        )
        .unwrap();
        std::fs::write(
            harness.directory.path().join("level.toml"),
            format!("{level_toml}\n[[track]]\npoints = [[0,0,0], [9,0,0]]"),
        )
        .unwrap();
        std::fs::write(
            harness.directory.path().join("run.inputs"),
            format!("level level.toml\n{script_text}"),
        )
        .unwrap();
        let arguments = PlaybackArguments {
            loader: teeter_runner::LevelLoader::standard(),
            replay_path: harness.directory.path().join("run.inputs"),
            level: None,
            seed: None,
        };
        let mut services = harness.create_services(Style::PictureBook);
        let viewer =
            ReplayViewer::new(arguments.open_playback().unwrap(), arguments, &mut services);
        let manager = AudioManager::<MemoryBackend>::new(AudioManagerSettings {
            backend_settings: backend.clone(),
            ..AudioManagerSettings::default()
        })
        .unwrap();
        let mut app = App::new(Box::new(viewer), services, AudioOutput::new(manager));
        app.run_frames(1, 0.0);
        Self { app, backend, clock_rate: 1.0, _harness: harness }
    }

    fn tap_keys(&mut self, keys: &[Key]) {
        keys.iter().for_each(|&key| assert!(self.app.tap_key(key)));
        self.app.run_frames(1, 0.0);
    }

    fn render_samples(&mut self, seconds: f64) -> Vec<f32> {
        let mut samples = vec![0.0; (seconds * SAMPLE_RATE as f64) as usize];
        for chunk in samples.chunks_mut(SAMPLE_RATE / FRAMES_PER_SECOND) {
            let mut renderer = self.backend.0.borrow_mut();
            renderer.as_mut().unwrap().on_start_processing();
            renderer.as_mut().unwrap().process(chunk, 1);
            self.app.run_frames(1, self.clock_rate * chunk.len() as f64 / SAMPLE_RATE as f64);
        }
        samples
    }

    /// Renders `seconds` of audio, and returns the time of each sound that follows a silence, in
    /// seconds from the start of that audio.
    fn detect_onsets(&mut self, seconds: f64) -> Vec<f64> {
        let audible_times: Vec<_> = self
            .render_samples(seconds)
            .iter()
            .enumerate()
            .filter(|(_, sample)| sample.abs() > 0.01)
            .map(|(index, _)| index as f64 / SAMPLE_RATE as f64)
            .collect();
        audible_times
            .chunk_by(|time, next_time| next_time - time < 0.02)
            .map(|burst| burst[0])
            .collect()
    }
}

/// A music table with no notes, so that only the click on each beat is audible.
const METRONOME: &str = "bpm = 128\nmelody = '.'";
const BEAT_SECONDS: f64 = 60.0 / 128.0;

#[track_caller]
fn assert_onsets(actual: Vec<f64>, expected: impl IntoIterator<Item = f64>) {
    let expected: Vec<_> = expected.into_iter().collect();
    assert!(
        actual.len() == expected.len()
            && actual
                .iter()
                .zip(&expected)
                .all(|(actual, expected)| (actual - expected).abs() < 0.008),
        "expected onsets at {expected:?} seconds, found {actual:?}"
    );
}

#[test]
fn beats_play_on_time_and_stop_during_pause() {
    let mut fixture = AudioFixture::new(METRONOME);
    assert_onsets(fixture.detect_onsets(1.2), [0.0, BEAT_SECONDS, 2.0 * BEAT_SECONDS]);
    fixture.tap_keys(&[Key::Space]);
    assert_onsets(fixture.detect_onsets(1.0), []);
    fixture.tap_keys(&[Key::Space]);
    assert_onsets(fixture.detect_onsets(1.0), [3.0, 4.0].map(|beat| beat * BEAT_SECONDS - 1.2));
}

#[test]
fn slow_motion_lowers_tempo_and_preserves_pitch() {
    let mut fixture = AudioFixture::new(METRONOME);
    fixture.render_samples(0.2);
    fixture.tap_keys(&[Key::Down, Key::Down]);
    assert_onsets(
        fixture.detect_onsets(4.0),
        [1.0, 2.0].map(|beat| (beat * BEAT_SECONDS - 0.2) * 4.0),
    );

    let mut fixture = AudioFixture::new("bpm = 60\nmelody = 'a4 . . .'");
    fixture.tap_keys(&[Key::Down]);
    let samples = fixture.render_samples(0.7);
    let cycle_count = samples[SAMPLE_RATE / 5..]
        .windows(2)
        .filter(|pair| pair[0] < 0.0 && pair[1] >= 0.0)
        .count();
    assert!(
        cycle_count.abs_diff(220) <= 1,
        "expected 220 cycles of A4 in half a second, found {cycle_count}"
    );
}

#[test]
fn seek_resynchronizes_beat_after_one_hour() {
    let mut fixture = AudioFixture::new(METRONOME);
    fixture.render_samples(0.2);
    // Seek to the end, tick 220,000. Each Shift+Left then seeks back one second, to tick 215,980,
    // a third of a second before beat 7,680.
    fixture.tap_keys(&[Key::Space, Key::End]);
    fixture.app.handle_event(WindowEvent::Key(Key::LeftShift, true));
    fixture.tap_keys(&[Key::Left; 67]);
    fixture.tap_keys(&[Key::Space]);
    let onsets = fixture.detect_onsets(1.0);
    // The onsets are measured from the first one, which is offset by the fraction of a tick that
    // the viewer had accumulated when it was paused.
    assert_onsets(onsets.iter().map(|onset| onset - onsets[0]).collect(), [0.0, BEAT_SECONDS]);
    assert!((onsets[0] - 1.0 / 3.0).abs() < 0.02, "{onsets:?}");
}

#[test]
fn music_follows_game_clock_when_audio_clock_drifts() {
    let mut fixture = AudioFixture::new(METRONOME);
    fixture.clock_rate = 1.01;
    assert_onsets(
        fixture.detect_onsets(12.0),
        (0..26).map(|beat| f64::from(beat) * BEAT_SECONDS / 1.01),
    );
}

fn get_peak_amplitude(samples: &[f32]) -> f32 {
    samples.iter().fold(0.0, |peak, sample| peak.max(sample.abs()))
}

#[test]
fn each_realm_has_distinct_music_without_clipping() {
    let tunes = ["cliffs", "clockwork", "town", "toybox"].map(|realm| {
        AudioFixture::from_sources(&format!("realm = '{realm}'\n[music]\nbpm = 240"), "999", "")
            .render_samples(3.0)
    });
    for (index, tune) in tunes.iter().enumerate() {
        assert!((0.2..0.9).contains(&get_peak_amplitude(tune)) && !tunes[..index].contains(tune));
    }
}

#[test]
fn music_and_effects_volumes_are_independent() {
    let measure_peak = |inputs, settings| {
        get_peak_amplitude(&AudioFixture::from_sources("", inputs, settings).render_samples(0.5))
    };
    let [full_volume_peak, half_volume_peak] = ["\"music\": 0,", "\"music\": 0, \"effects\": 50,"]
        .map(|settings| measure_peak("6\n99 jump", settings));
    assert!(
        full_volume_peak > 0.05 && (half_volume_peak / full_volume_peak - 0.25).abs() < 0.02,
        "expected a peak ratio of 0.25, found {half_volume_peak} / {full_volume_peak}"
    );
    assert_eq!(
        [
            measure_peak("99", "\"music\": 0,"),
            measure_peak("6\n99 jump", "\"music\": 0, \"effects\": 0,")
        ],
        [0.0; 2]
    );
    assert!((measure_peak("99", "\"music\": 50,") / measure_peak("99", "") - 0.25).abs() < 0.02);
}

#[test]
fn audio_offset_plays_beats_earlier() {
    let mut fixture = AudioFixture::from_sources(
        &format!("[music]\n{METRONOME}"),
        "999",
        "\"audio_offset\": 200,",
    );
    assert_onsets(fixture.detect_onsets(1.0), [BEAT_SECONDS - 0.2, 2.0 * BEAT_SECONDS - 0.2]);
}
