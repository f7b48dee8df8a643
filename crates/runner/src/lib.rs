//! Headless runner for Teeter's simulation. It loads levels and input scripts, records and verifies
//! replays, seeks within a run, and searches for solutions and bugs.

#![warn(missing_docs)]

mod behavior;
mod build_name;
pub mod builtin;
mod condition;
pub mod coverage;
mod dialogue;
mod diff;
mod difficulty;
pub mod disk;
mod divergence;
mod encounter;
mod error;
mod explore;
mod export;
pub mod files;
mod inputs;
pub mod json;
mod json_size;
mod level_choice;
mod level_generator;
mod level_loader;
mod level_source;
mod optimize;
mod output_guard;
mod pack;
mod paths;
mod playback;
mod recorder;
mod refresh;
mod repair;
mod replay;
mod run;
mod script;
mod sculpture_source;
mod search;
mod shrink;
mod solve;
mod step_session;
mod suite;
mod sync_test;
#[cfg(test)]
mod testing;
mod timeline;
mod trace;
mod trial;
mod verify;

pub use behavior::compute_behavior_check;
pub use build_name::{get_build_name, set_commit};
pub use condition::{Condition, explain_comma_in_number};
pub use dialogue::{check_dialogue, load_dialogue, make_dialogue_error};
pub use diff::{Difference, diff_runs};
pub use difficulty::{
    BlindPlayReport, BlindPolicy, SlackReport, TimedAction, TimingWindow, measure_blind_play,
    measure_slack,
};
pub use divergence::{Divergence, DivergenceDetector, DivergenceKind, find_behavior_divergence};
pub use encounter::EntityLabel;
pub use error::{Error, escape_unprintable, is_unprintable, print_to_stderr};
pub use explore::{ExplorationReport, FailureKind, Finding, explore_level};
pub use export::{MeshFormat, convert_for_printing};
#[doc(hidden)]
pub use git_version::git_version;
pub use inputs::{Inputs, MAX_TICKS};
pub use level_choice::LevelChoice;
pub use level_generator::LevelGenerator;
pub use level_source::{LevelLoader, LevelSource};
pub use optimize::{DEFAULT_OPTIMIZE_BUDGET_TICKS, OptimizeResult, optimize_run};
pub use output_guard::{HTML_REPORT_PREFIX, OutputGuard, OutputKind};
pub use pack::{PACK_FORMAT, Pack};
pub use playback::Playback;
pub use recorder::{Recorder, encode_run};
pub use refresh::{RefreshStatus, refresh_replay};
pub use repair::{InputChange, RepairResult, repair_run};
pub use replay::{MAX_REPLAY_BYTES, REPLAY_FORMAT, Replay, SAMPLE_INTERVAL_TICKS, parse_assist};
pub use run::{FinalState, RunOptions, RunReport, run_playback};
pub use script::{
    InputScript, InputSpan, LevelReference, MAX_SCRIPT_BYTES, SCRIPT_FORMAT, add_tick_comments,
    format_actions, format_initial_state, format_script,
};
pub use script::{ScriptEdit, edit_script, set_level_and_seed};
pub use sculpture_source::SculptureSource;
pub use search::best_first::{FurthestState, SearchProgress, SolveResult};
pub use shrink::{ShrinkResult, shrink_inputs};
pub use solve::{SolveOptions, solve, solve_from};
pub use step_session::{MAX_REQUEST_BYTES, StepSession};
pub use suite::{
    Partition, RunFile, SeedRange, SuiteOptions, SuitePlan, SuiteResult, collect_runs, find_runs,
    verify_file,
};
pub use timeline::{PathPoint, Timeline};
pub use trace::TRACE_FORMAT;
pub use trial::Trial;
pub use verify::{VerifyResult, VerifyStatus, verify_playback};
