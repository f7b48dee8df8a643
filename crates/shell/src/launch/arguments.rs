//! The command line that both frontends share.

use std::io::Write;
use std::ops::RangeInclusive;
use std::path::PathBuf;

use clap::{ArgGroup, CommandFactory, FromArgMatches, Parser, ValueHint};
use clap_complete::Shell;
use serde::Deserialize;
use teeter_core::Tick;
use teeter_runner::MAX_TICKS;

/// The size of an output image in pixels, and of the window in logical pixels, without `--size`.
pub(super) const DEFAULT_SIZE: [u32; 2] = [1280, 720];

/// Returns `DEFAULT_SIZE` in physical pixels. Scaling up is limited to 80% of `monitor_size`, which
/// leaves room for the title bar and the system's panels.
pub(super) fn scale_default_size(scale_factor: f64, monitor_size: [u32; 2]) -> [u32; 2] {
    let [max_width_scale, max_height_scale] =
        [0, 1].map(|axis| 0.8 * f64::from(monitor_size[axis]) / f64::from(DEFAULT_SIZE[axis]));
    let scale = scale_factor.min(max_width_scale).min(max_height_scale).max(1.0);
    DEFAULT_SIZE.map(|side| (f64::from(side) * scale).round() as u32)
}

/// Play Teeter, or watch a replay. With no arguments, the title screen opens.
#[derive(Default, Parser)]
#[command(version, group(ArgGroup::new("capture").args(["shot", "clip"]).requires("out")))]
pub(crate) struct Arguments {
    /// A level or sculpture: a file path or the name of a shipped one. With --replay, the level to
    /// run the replay's inputs on
    #[arg(value_hint = ValueHint::FilePath)]
    pub level: Option<String>,
    /// The random seed. The default is a new seed for each game, or 0 with --shot and --clip
    #[arg(long, value_name = "N")]
    pub seed: Option<u64>,
    /// Watch a replay or an input script
    #[arg(long, value_name = "FILE")]
    pub replay: Option<PathBuf>,
    /// Race against a ghost that follows this replay, using the replay's seed
    #[arg(long, value_name = "FILE", conflicts_with_all = ["replay", "edit", "seed", "capture"])]
    pub race: Option<PathBuf>,
    /// Open LEVEL in the level or sculpture editor. If the file does not exist, start a new one.
    /// With --replay, edit that run's inputs in the studio
    #[arg(long, conflicts_with = "clip")]
    pub edit: bool,
    /// Render this tick to a PNG, print the tick's hash, and exit
    #[arg(long, value_name = "TICK", value_parser = parse_tick)]
    pub shot: Option<Tick>,
    /// Render this tick range to an animated GIF, print the last tick's hash, and exit
    #[arg(long, value_name = "FROM..TO", value_parser = parse_tick_range)]
    pub clip: Option<RangeInclusive<Tick>>,
    /// The output file for --shot or --clip
    #[arg(long, value_name = "FILE", requires = "capture")]
    pub out: Option<PathBuf>,
    /// Overwrite the file at --out whatever it contains, unless it is one of the input files
    #[arg(long, requires = "out")]
    pub force: bool,
    /// The size of the window or output image, in pixels. The default is 1280x720, which is
    /// enlarged for a window on a high-density display
    #[arg(long, value_name = "WxH", value_parser = parse_size)]
    pub size: Option<[u32; 2]>,
    /// Print a completion script for this shell, and exit
    #[arg(long, value_name = "SHELL", exclusive = true, ignore_case = true)]
    pub completions: Option<Shell>,
}

/// The arguments that the browser page can send, as JSON.
#[derive(Default, Deserialize)]
#[serde(default, deny_unknown_fields)]
struct LaunchRequest {
    level: Option<String>,
    /// Decimal digits, because a JavaScript number cannot hold every seed.
    seed: Option<String>,
    replay: Option<PathBuf>,
    race: Option<PathBuf>,
    edit: bool,
}

impl Arguments {
    /// Parses the process's command line. For `--help`, `--version` and `--completions`, prints the
    /// output and exits.
    pub fn from_command_line(program: &'static str) -> anyhow::Result<Self> {
        let command = Self::command().name(program);
        let raw_arguments = [program.into()].into_iter().chain(std::env::args_os().skip(1));
        let arguments = match command.clone().try_get_matches_from(raw_arguments) {
            Ok(matches) => Self::from_arg_matches(&matches)?,
            Err(error) if error.use_stderr() => anyhow::bail!("{}", error.to_string().trim_end()),
            Err(help) => help.exit(),
        };
        if let Some(shell) = arguments.completions {
            // `generate` panics if it cannot write, as to a closed pipe.
            let mut script = Vec::new();
            clap_complete::generate(shell, &mut { command }, program, &mut script);
            let _ = std::io::stdout().write_all(&script);
            std::process::exit(0);
        }
        Ok(arguments)
    }

    pub fn from_launch_request(json: &str) -> anyhow::Result<Self> {
        let LaunchRequest { level, seed, replay, race, edit } = serde_json::from_str(json)?;
        let seed = seed.map(|digits| digits.parse()).transpose()?;
        Ok(Self { level, seed, replay, race, edit, ..Self::default() })
    }
}

fn parse_tick(text: &str) -> Result<Tick, String> {
    text.trim()
        .parse()
        .ok()
        .filter(|&tick| tick <= MAX_TICKS)
        .ok_or(format!("expected a tick from 0 to {MAX_TICKS}"))
}

fn parse_tick_range(text: &str) -> Result<RangeInclusive<Tick>, String> {
    let (from, to) = text.split_once("..").ok_or("expected two ticks, such as 60..300")?;
    Some(parse_tick(from)?..=parse_tick(to)?)
        .filter(|range| !range.is_empty())
        .ok_or("expected FROM..TO with FROM less than or equal to TO".to_owned())
}

fn parse_size(text: &str) -> Result<[u32; 2], String> {
    let parse_side =
        |text: &str| text.trim().parse().ok().filter(|side| (16..=8192).contains(side));
    let sides = text
        .split_once(['x', 'X', '×'])
        .and_then(|(width, height)| Some([parse_side(width)?, parse_side(height)?]));
    sides.ok_or("expected a size such as 1280x720, with each side from 16 to 8192".to_owned())
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn launch_request_keeps_the_largest_seed_and_a_level_named_like_an_option() {
        let json = r#"{"level": "--edit", "seed": "18446744073709551615"}"#;
        let Arguments { level, seed, edit, .. } = Arguments::from_launch_request(json).unwrap();
        assert_eq!((level.as_deref(), seed, edit), (Some("--edit"), Some(u64::MAX), false));
    }

    #[test]
    fn default_size_follows_the_scale_factor_within_the_monitor() {
        assert_eq!(scale_default_size(2.0, [3840, 2160]), [2560, 1440]);
        assert_eq!(scale_default_size(1.5, [1920, 1080]), [1536, 864]);
        assert_eq!(scale_default_size(1.0, [3840, 2160]), [1280, 720]);
        assert_eq!(scale_default_size(2.0, [0, 0]), [1280, 720]);
    }
}
