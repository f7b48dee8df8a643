//! Offscreen rendering of a simulation to PNG screenshots and animated GIF clips.

use std::ops::RangeInclusive;
use std::path::{Path, PathBuf};

use anyhow::{Result, ensure};
use teeter_core::{Input, Simulation, TICKS_PER_SECOND, Tick};
use teeter_render::{Image, OffscreenRenderer, RenderFrame, Scene, Style, with_exact_sculptures};
use teeter_runner::Playback;
use teeter_runner::files::{AtomicFile, write_atomically};

use crate::ui::{UiRenderer, hud, world_labels};

/// The number of ticks for which the scene is updated before the first image, so that the smoothed
/// camera and the walk animation converge.
pub(crate) const WARM_UP_TICKS: Tick = 90;
/// GIF frame delays are in hundredths of a second, and three ticks are exactly five hundredths.
const TICKS_PER_GIF_FRAME: Tick = 3;
const MAX_CLIP_TICKS: Tick = 120 * TICKS_PER_SECOND;

/// A simulation together with the scene and UI state needed to render it offscreen.
pub(crate) struct Capture {
    pub simulation: Simulation,
    /// The source of inputs. If `None`, every tick gets `Input::NONE`.
    playback: Option<Playback>,
    scene: Scene,
    ui_renderer: UiRenderer,
}

impl Capture {
    /// Advances `simulation` from its current tick to `tick`, and prepares to render it.
    pub fn at_tick(
        mut simulation: Simulation,
        playback: Option<Playback>,
        tick: Tick,
        style: Style,
    ) -> Self {
        while simulation.tick() + WARM_UP_TICKS < tick {
            simulation.step(get_next_input(playback.as_ref(), &simulation));
        }
        let mut capture = Self {
            scene: Scene::new(&simulation, style),
            simulation,
            playback,
            ui_renderer: UiRenderer::new(),
        };
        capture.advance_to(tick);
        capture
    }

    fn advance_to(&mut self, tick: Tick) {
        while self.simulation.tick() < tick {
            self.simulation.step(get_next_input(self.playback.as_ref(), &self.simulation));
            self.scene.update(&self.simulation);
        }
    }

    pub fn build_frame(&mut self, size: [u32; 2]) -> RenderFrame {
        let render_world = with_exact_sculptures(|| self.scene.build_world(1.0, size));
        let overlay = self.ui_renderer.run_frame(size, |ui| {
            world_labels::show(ui, &render_world);
            hud::show(ui, &render_world.camera, &self.simulation, &self.scene, 1.0);
        });
        RenderFrame { world: render_world, overlay }
    }
}

fn get_next_input(playback: Option<&Playback>, simulation: &Simulation) -> Input {
    playback.map_or(Input::NONE, |playback| playback.get_input(simulation.tick()))
}

pub(crate) fn save_png(image: &Image, path: &Path) -> Result<()> {
    let mut bytes = Vec::new();
    let mut encoder = png::Encoder::new(&mut bytes, image.size[0], image.size[1]);
    encoder.set_color(png::ColorType::Rgba);
    encoder.write_header()?.write_image_data(&image.rgba)?;
    Ok(write_atomically(path, &bytes)?)
}

/// An animated GIF, encoded one frame per call so that the window stays responsive.
pub(crate) struct ClipEncoder {
    pub capture: Capture,
    ticks: RangeInclusive<Tick>,
    size: [u32; 2],
    /// The encoder and its output file, or `None` once the file is complete.
    output: Option<(gif::Encoder<Vec<u8>>, AtomicFile)>,
    pub path: PathBuf,
}

impl ClipEncoder {
    pub fn new(
        simulation: Simulation,
        playback: Option<Playback>,
        ticks: RangeInclusive<Tick>,
        style: Style,
        size: [u32; 2],
        path: PathBuf,
    ) -> Result<Self> {
        ensure!(
            ticks.end() - ticks.start() <= MAX_CLIP_TICKS,
            "a clip can be at most {MAX_CLIP_TICKS} ticks long, but this one is {}; choose a shorter range",
            ticks.end() - ticks.start()
        );
        let mut encoder = gif::Encoder::new(Vec::new(), size[0] as u16, size[1] as u16, &[])?;
        encoder.set_repeat(gif::Repeat::Infinite)?;
        Ok(Self {
            capture: Capture::at_tick(simulation, playback, *ticks.start(), style),
            ticks,
            size,
            output: Some((encoder, AtomicFile::create(&path)?)),
            path,
        })
    }

    /// Returns the completed fraction of the clip, from 0 to 1.
    pub fn get_progress(&self) -> f32 {
        (self.capture.simulation.tick() - self.ticks.start()) as f32
            / (self.ticks.end() - self.ticks.start()).max(1) as f32
    }

    /// Renders and encodes one frame. Returns `true` once the clip is complete and saved.
    pub fn encode_frame(&mut self, offscreen_renderer: &mut dyn OffscreenRenderer) -> Result<bool> {
        /// The color quantizer's speed, from 1 (best quality) to 30 (fastest).
        const QUANTIZER_SPEED: i32 = 10;
        let Some((mut encoder, mut file)) = self.output.take() else { return Ok(true) };
        let mut image = offscreen_renderer.render_to_image(&self.capture.build_frame(self.size));
        let delay = (TICKS_PER_GIF_FRAME * 100 / TICKS_PER_SECOND) as u16;
        let frame = gif::Frame {
            delay,
            ..gif::Frame::from_rgba_speed(
                self.size[0] as u16,
                self.size[1] as u16,
                &mut image.rgba,
                QUANTIZER_SPEED,
            )
        };
        encoder.write_frame(&frame)?;
        file.append(&std::mem::take(encoder.get_mut()))?;
        let (tick, last_tick) = (self.capture.simulation.tick(), *self.ticks.end());
        if tick == last_tick {
            file.append(&encoder.into_inner()?)?;
            file.commit()?;
        } else {
            self.capture.advance_to((tick + TICKS_PER_GIF_FRAME).min(last_tick));
            self.output = Some((encoder, file));
        }
        Ok(tick == last_tick)
    }
}
