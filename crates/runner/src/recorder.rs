//! Records runs as replays, either incrementally to a file or all at once in memory.

use std::io::{self, Write};
use std::path::{Path, PathBuf};

use teeter_core::{Input, Setup, Simulation, Tick};

use crate::disk::{self, File};
use crate::error::catch_panic;
use crate::replay::ReplayEncoder;
use crate::{Error, Inputs, LevelSource, MAX_TICKS, files};

/// Writes a run to a replay file as it is played.
///
/// If the process is killed, the file is a truncated replay that lacks at most the last 1.5
/// seconds. If the recorder is dropped without [`Self::finish`], as in a panic, no tick is lost.
pub struct Recorder {
    path: PathBuf,
    file: File,
    encoder: ReplayEncoder,
    /// Encoded bytes not yet written to the file. After a failed write, they are retried before any
    /// newer bytes, so the file never has a gap.
    pending_bytes: Vec<u8>,
    /// The length of the file, without any provisional end section.
    written_bytes: u64,
    /// Whether [`Self::flush`] has been called since the last recorded tick.
    is_paused: bool,
    /// Whether the file has a provisional end section: one that [`Self::flush`] wrote, and that
    /// must be removed before recording continues.
    has_provisional_end: bool,
}

impl Recorder {
    /// Creates the replay file at `path`, replacing any existing file and creating missing parent
    /// directories.
    ///
    /// # Panics
    ///
    /// Panics if `simulation` is not at tick 0.
    pub fn create(
        path: &Path,
        source: &LevelSource,
        simulation: &Simulation,
    ) -> Result<Self, Error> {
        let encoder = ReplayEncoder::new(source, simulation);
        files::create_parent_directory(path)?;
        let file =
            File::create(path).map_err(|cause| files::make_io_error(path, "written", cause))?;
        let mut recorder = Self {
            path: path.to_owned(),
            file,
            encoder,
            pending_bytes: Vec::new(),
            written_bytes: 0,
            is_paused: false,
            has_provisional_end: false,
        };
        recorder.write_pending().map(|()| recorder)
    }

    /// Records the tick that `input` has just produced in `simulation`. Call it after every step.
    pub fn record(&mut self, input: Input, simulation: &Simulation) -> Result<(), Error> {
        let (last_tick, tick) = (self.encoder.tick(), simulation.tick());
        let cause = if last_tick == MAX_TICKS {
            format!("is full: a replay holds at most {MAX_TICKS} ticks")
        } else if tick != last_tick + 1 {
            format!("cannot record tick {tick} after tick {last_tick}: ticks must be consecutive")
        } else {
            self.encoder.record_tick(input, simulation);
            self.is_paused = false;
            return self.write_pending();
        };
        Err(Error::in_file(self.path.display(), cause))
    }

    /// Adds a mark (a bookmark for the replay viewer) at the recorded `tick`, and writes all
    /// buffered ticks to the file.
    pub fn add_mark(&mut self, tick: Tick) -> Result<(), Error> {
        self.encoder.record_mark(tick);
        self.write_pending()
    }

    /// Records that the accessibility option `name` was enabled during the run.
    pub fn record_accessibility_option(&mut self, name: &str) -> Result<(), Error> {
        self.encoder.record_accessibility_option(name);
        self.write_pending()
    }

    /// Writes every recorded tick and a provisional end section, so that the file is a complete
    /// replay until the next tick is recorded. Call it only when play stops: each call adds about
    /// 20 bytes.
    pub fn flush(&mut self) -> Result<(), Error> {
        self.is_paused = true;
        self.encoder.flush_pending_ticks();
        self.write_pending()
    }

    /// Writes the end section, without which the replay counts as truncated.
    pub fn finish(mut self) -> Result<(), Error> {
        self.is_paused = false;
        self.encoder.write_end_section();
        self.write_pending()
    }

    /// Renames the file to `path`, and continues recording there.
    pub fn move_to(&mut self, path: &Path) -> Result<(), Error> {
        disk::rename(&self.path, path)
            .map_err(|cause| files::make_io_error(path, "written", cause))?;
        path.clone_into(&mut self.path);
        self.file = disk::open_at_end(path)
            .map_err(|cause| files::make_io_error(path, "written", cause))?;
        Ok(())
    }

    /// Returns the path of the file being written.
    pub fn path(&self) -> &Path {
        &self.path
    }

    fn write_pending(&mut self) -> Result<(), Error> {
        self.write_sections().map_err(|cause| files::make_io_error(&self.path, "written", cause))
    }

    fn write_sections(&mut self) -> io::Result<()> {
        self.pending_bytes.append(&mut self.encoder.take_bytes());
        if self.has_provisional_end && !(self.is_paused && self.pending_bytes.is_empty()) {
            disk::truncate(&mut self.file, self.written_bytes)?;
            self.has_provisional_end = false;
        }
        while !self.pending_bytes.is_empty() {
            let byte_count = self.file.write(&self.pending_bytes)?;
            if byte_count == 0 {
                return Err(io::ErrorKind::WriteZero.into());
            }
            self.pending_bytes.drain(..byte_count);
            self.written_bytes += byte_count as u64;
        }
        if self.is_paused && !std::mem::replace(&mut self.has_provisional_end, true) {
            self.file.write_all(&self.encoder.clone().into_bytes(&[]))?;
        }
        Ok(())
    }
}

impl Drop for Recorder {
    fn drop(&mut self) {
        self.encoder.flush_pending_ticks();
        // `drop` cannot return an error.
        let _ = self.write_pending();
    }
}

/// Simulates `inputs` and returns the encoded replay. If a step panics, the replay ends with a
/// record of the panic.
pub fn encode_run(source: &LevelSource, setup: &Setup, inputs: &Inputs, marks: &[Tick]) -> Vec<u8> {
    let mut simulation = Simulation::new(source.level(), setup.clone());
    let mut encoder = ReplayEncoder::new(source, &simulation);
    for input in inputs.iter() {
        if let Err(message) = catch_panic(|| _ = simulation.step(input)) {
            encoder.record_panic(input, &message);
            break;
        }
        encoder.record_tick(input, &simulation);
    }
    encoder.into_bytes(marks)
}
