//! Saves and describes the result of `teeter solve` or `teeter repair`.

use std::path::Path;

use teeter_core::Tick;
use teeter_runner::files::{is_pipe_or_device, write_atomically};
use teeter_runner::{
    Error, FurthestState, OutputGuard, OutputKind, Playback, SolveResult, encode_run,
};

use crate::console::format_count;

/// The files for a solution (`--record`) and for the best unfinished run (`--furthest`).
pub struct SolutionOutputs<'a> {
    record_path: Option<&'a Path>,
    furthest_path: Option<&'a Path>,
}

impl<'a> SolutionOutputs<'a> {
    /// Fails if `guard` rejects a path, such as one that would overwrite an input file.
    pub fn new(
        mut guard: OutputGuard,
        record_path: Option<&'a Path>,
        furthest_path: Option<&'a Path>,
    ) -> Result<Self, Error> {
        guard.check_output(record_path, OutputKind::Replay)?;
        guard.check_output(furthest_path, OutputKind::Replay)?;
        Ok(Self { record_path, furthest_path })
    }

    /// Saves `solution` with the level and setup of `playback`: to `--record` if it is solved, and
    /// otherwise to `--furthest`. If `is_interrupted` and there is no `--furthest`, an unfinished
    /// run is saved under an unused name in the directory of `--record`. Returns a message if an
    /// unfinished run was saved.
    pub fn save(
        &self,
        playback: &Playback,
        solution: &SolveResult,
        marks: &[Tick],
        is_interrupted: bool,
    ) -> Result<Option<String>, Error> {
        let find_unused_path = || {
            let record_path =
                self.record_path.filter(|path| is_interrupted && !is_pipe_or_device(path))?;
            let mut paths = (1_u64..)
                .map(|number| record_path.with_extension(format!("furthest-{number}.replay")));
            paths.find(|path| path.symlink_metadata().is_err())
        };
        let path = if solution.is_solved {
            self.record_path.map(Path::to_owned)
        } else {
            self.furthest_path.map(Path::to_owned).or_else(find_unused_path)
        };
        let Some(path) = path else { return Ok(None) };
        let marks =
            &marks[..marks.partition_point(|&tick| tick <= solution.inputs.get_tick_count())];
        let bytes = encode_run(playback.source(), playback.setup(), &solution.inputs, marks);
        write_atomically(&path, &bytes)?;
        Ok((!solution.is_solved).then(|| {
            format!(
                "saved the best run as {}, which `teeter solve --from` continues",
                path.display()
            )
        }))
    }
}

pub fn format_furthest_state(
    FurthestState { distance, parcel_count, remaining_distance }: &FurthestState,
) -> String {
    format!(
        "reached {distance:.1} m with {}, {remaining_distance:.1} m from finishing",
        format_count(parcel_count, "parcel")
    )
}
