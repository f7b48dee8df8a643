//! The `teeter` command-line tool, which runs, verifies and inspects levels and replays headlessly.
//! A crate with its own mechanics gets every command by calling [`run()`].

#![warn(missing_docs)]

mod arguments;
mod commands;
mod console;
mod html;
mod junit;
mod progress;

use std::process::ExitCode;

use clap::{CommandFactory, FromArgMatches, Parser, Subcommand};
use teeter_core::Registry;
use teeter_runner::{Error, LevelLoader};

use commands::{
    bake, check, diff, difficulty, explore, info, levels, optimize, pack, refresh, repair, run,
    shrink, solve, step, talk, verify,
};
use console::{CommandStatus, Console};

/// Runs, verifies and inspects Teeter's levels and replays without opening a window.
///
/// LEVEL is a level file, or the name of a shipped level. The exit status is 0 for success, 1 if a
/// check failed, and 2 for invalid input or arguments.
#[derive(Parser)]
#[command(name = "teeter")]
struct Cli {
    #[command(subcommand)]
    command: CliCommand,
    /// Print the result as JSON
    #[arg(long, global = true)]
    json: bool,
}

#[derive(Subcommand)]
enum CliCommand {
    /// Simulate a level until the goal, a given tick, or the end of the inputs
    Run(run::RunArguments),
    /// Re-simulate replays and compare every tick; run input scripts as tests
    Verify(verify::VerifyArguments),
    /// Validate levels, sculptures and dialogues, and warn of likely mistakes
    Check(check::CheckArguments),
    /// Print a replay's level, seed, length, outcome and versions
    Info(info::ReplayArguments),
    /// Print a replay's inputs as an input script
    Inputs(info::InputsArguments),
    /// Report the first difference between two replays, traces or input scripts
    Diff(diff::DiffArguments),
    /// Search for a run that finishes a level
    Solve(solve::SolveArguments),
    /// Make a replay reach its old outcome after a change to its level or the rules
    Repair(repair::RepairArguments),
    /// Search for a faster run with the same parcels and stamps
    Optimize(optimize::OptimizeArguments),
    /// Fuzz a level with random input to find panics and invalid states
    Explore(explore::ExploreArguments),
    /// Measure how precise a level's timing must be, and how far repeating or random input gets
    Difficulty(difficulty::DifficultyArguments),
    /// Minimize a run's inputs while it still meets a condition, panics or reaches an invalid state
    Shrink(shrink::ShrinkArguments),
    /// Drive a simulation from another program, with JSON Lines on standard input and output
    Step(step::StepArguments),
    /// Play a Yarn dialogue in the terminal
    Talk(talk::TalkArguments),
    /// Bake a sculpture into voxels, and export it as a mesh
    Bake(bake::BakeArguments),
    /// Bundle a level and the files it references into one .pack file
    Pack(pack::PackArguments),
    /// Extract the level and its files from a pack or a replay
    Unpack(pack::UnpackArguments),
    /// Re-record replays with this build's checksums, unless their outcome has changed
    Refresh(refresh::RefreshArguments),
    /// List the shipped levels
    Levels,
    /// Print the JSON Schema of level files
    Schema,
    /// Print a shell completion script
    Completions {
        /// The shell to generate the script for
        #[arg(ignore_case = true)]
        shell: clap_complete::Shell,
    },
}

impl CliCommand {
    fn execute(self, loader: &LevelLoader, console: &Console) -> Result<CommandStatus, Error> {
        match self {
            Self::Run(arguments) => run::execute(&arguments, loader, console),
            Self::Verify(arguments) => verify::execute(&arguments, loader, console),
            Self::Check(arguments) => check::execute(&arguments, loader, console),
            Self::Info(arguments) => info::print_info(&arguments, loader, console),
            Self::Inputs(arguments) => info::print_inputs(&arguments, loader, console),
            Self::Diff(arguments) => diff::execute(&arguments, loader, console),
            Self::Solve(arguments) => solve::execute(&arguments, loader, console),
            Self::Repair(arguments) => repair::execute(&arguments, loader, console),
            Self::Optimize(arguments) => optimize::execute(&arguments, loader, console),
            Self::Explore(arguments) => explore::execute(&arguments, loader, console),
            Self::Difficulty(arguments) => difficulty::execute(&arguments, loader, console),
            Self::Shrink(arguments) => shrink::execute(&arguments, loader, console),
            Self::Step(arguments) => step::execute(&arguments, loader, console),
            Self::Talk(arguments) => talk::execute(&arguments, console),
            Self::Bake(arguments) => bake::execute(&arguments, console),
            Self::Pack(arguments) => pack::execute_pack(&arguments, loader, console),
            Self::Unpack(arguments) => pack::execute_unpack(&arguments, console),
            Self::Refresh(arguments) => refresh::execute(&arguments, loader, console),
            Self::Levels => levels::list_levels(loader, console),
            Self::Schema => levels::print_schema(loader, console),
            Self::Completions { shell } => {
                let mut script = Vec::new();
                clap_complete::generate(shell, &mut Cli::command(), "teeter", &mut script);
                console
                    .print_text(&String::from_utf8_lossy(&script))
                    .map(|()| CommandStatus::Success)
            }
        }
    }
}

/// Parses the process's arguments and executes the command, with the mechanics of `registry`.
/// Returns the exit status.
///
/// To record the Git commit in replays and `--version`, call [`teeter_runner::set_commit`] first.
pub fn run(registry: Registry) -> ExitCode {
    let matches =
        Cli::command().version(&*teeter_runner::get_build_name().leak()).try_get_matches();
    let cli = match matches.and_then(|matches| Cli::from_arg_matches(&matches)) {
        Ok(cli) => cli,
        // Clap echoes arguments unescaped, and a shell wildcard can expand to a file name with
        // control characters.
        Err(error) if error.use_stderr() => {
            teeter_runner::print_to_stderr(arguments::format_error(&error));
            return ExitCode::from(CommandStatus::InvalidInput as u8);
        }
        Err(help) => help.exit(),
    };
    let console = Console { is_json: cli.json };
    let status =
        cli.command.execute(&LevelLoader::new(registry), &console).unwrap_or_else(|error| {
            console.print_errors(error.to_string().lines());
            CommandStatus::InvalidInput
        });
    ExitCode::from(status as u8)
}
