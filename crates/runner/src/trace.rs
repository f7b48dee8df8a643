//! Reads and writes trace files: one line of JSON per tick, as described in `docs/traces.md`.

use std::io::{BufRead, BufReader, Read};
use std::path::Path;

use serde_json::Value;
use teeter_core::{Simulation, Tick};

use crate::Error;
use crate::files::{self, AtomicFile};
use crate::json_size::validate_size;

/// The newest trace format that this build reads. Only a trace's first line states it.
pub const TRACE_FORMAT: u32 = 1;

const MAX_LINE_BYTES: u64 = 64 << 20;

/// Appends the line for the current tick of `simulation` to `trace`.
pub(crate) fn append_tick(trace: &mut AtomicFile, simulation: &Simulation) -> Result<(), Error> {
    let mut line = simulation.trace();
    if simulation.tick() == 0 {
        line["format"] = TRACE_FORMAT.into();
    }
    trace.append((crate::json::format_line(&line) + "\n").as_bytes())
}

/// Reads a trace one line at a time, so that memory use does not depend on its length.
pub(crate) struct TraceReader {
    origin: String,
    reader: Box<dyn BufRead>,
    line_number: usize,
    expected_tick: Tick,
}

impl TraceReader {
    pub fn open(path: &Path) -> Result<Self, Error> {
        let reader = Box::new(BufReader::new(files::make_utf8_reader(files::open_file(path)?)));
        Ok(Self { origin: path.display().to_string(), reader, line_number: 0, expected_tick: 0 })
    }

    /// Returns the next tick's JSON object, or `None` at the end of the file.
    pub fn read_next_tick(&mut self) -> Result<Option<Value>, Error> {
        self.parse_next_line()
            .map_err(|cause| Error::at_line(&self.origin, self.line_number, cause))
    }

    fn parse_next_line(&mut self) -> Result<Option<Value>, String> {
        let mut text = String::new();
        while text.trim().is_empty() {
            text.clear();
            self.line_number += 1;
            let read_result = self.reader.by_ref().take(MAX_LINE_BYTES + 1).read_line(&mut text);
            match read_result.map_err(|cause| format!("cannot be read: {cause}"))? as u64 {
                0 if self.expected_tick == 0 => return Err("the trace is empty".to_owned()),
                0 => return Ok(None),
                length if length > MAX_LINE_BYTES => {
                    return Err(format!(
                        "the line exceeds the limit of {} MiB",
                        MAX_LINE_BYTES >> 20
                    ));
                }
                _ => {}
            }
        }
        validate_size(text.trim())?;
        let mut fields: serde_json::Map<_, _> =
            serde_json::from_str(text.trim()).map_err(|cause| {
                format!("expected one JSON object on each line of a trace: {cause}")
            })?;
        let format = fields.shift_remove("format");
        if let Some(format) = format.filter(|value| value.as_f64() != Some(TRACE_FORMAT.into())) {
            return Err(format!(
                "the trace has format {format}, and this build reads format {TRACE_FORMAT}; update Teeter"
            ));
        }
        let tick = fields.get("tick").unwrap_or(&Value::Null);
        if tick.as_f64() != Some(self.expected_tick.into()) {
            return Err(format!("expected `tick` to be {}, found {tick}", self.expected_tick));
        }
        self.expected_tick += 1;
        Ok(Some(fields.into()))
    }
}
