//! An index of an input script by tick, so that the UI finds the current line without a scan. A
//! *hold* is a script line that holds some actions for a number of ticks, such as `20 right jump`.

use teeter_core::Tick;
use teeter_runner::Playback;

#[derive(Default)]
pub(super) struct ScriptOutline {
    pub lines: Vec<String>,
    /// The tick and name of each label, in tick order.
    pub labels: Vec<(Tick, String)>,
    /// The exclusive end tick of each hold, in the order of play, and where that hold is.
    holds: Vec<(Tick, InputSpanLocation)>,
}

#[derive(Debug, PartialEq)]
pub(super) struct InputSpanLocation {
    /// The number of the hold's line or, if the hold is in another file, of the `include` line.
    pub line_number: usize,
    /// The `file:line` of a hold in an included file.
    pub included_location: Option<String>,
}

impl ScriptOutline {
    pub fn new(script: &str, playback: &Playback) -> Self {
        let holds = playback.list_input_spans().into_iter().map(|span| {
            let included_path = span.include_line_number.and(span.path);
            let location = InputSpanLocation {
                line_number: span.include_line_number.unwrap_or(span.line_number),
                included_location: included_path.map(|path| {
                    format!(
                        "{}:{}",
                        path.file_name().unwrap_or_default().display(),
                        span.line_number
                    )
                }),
            };
            (span.ticks.end, location)
        });
        Self {
            lines: script.lines().flat_map(|line| line.split('\r')).map(str::to_owned).collect(),
            labels: playback.list_labels(),
            holds: holds.collect(),
        }
    }

    /// Returns the location of the hold that has the input of `tick`, or `None` past the end.
    pub fn find_input_span(&self, tick: Tick) -> Option<&InputSpanLocation> {
        let index = self.holds.partition_point(|&(end_tick, _)| end_tick <= tick);
        self.holds.get(index).map(|(_, location)| location)
    }
}
