//! Command-line arguments that several commands share.

use std::num::NonZeroUsize;
use std::path::{Path, PathBuf};

use clap::Args;
use clap::error::{ContextKind, ErrorKind};
use teeter_core::{Assist, CollectibleKind, Setup};
use teeter_runner::{Error, LevelChoice, LevelLoader, OutputGuard, Playback};

/// Formats an argument error. Returns clap's message, or a more specific one if a number contains a
/// comma.
pub fn format_error(error: &clap::Error) -> String {
    let explain_comma = || {
        let argument = error.get(ContextKind::InvalidArg)?;
        let value = error.get(ContextKind::InvalidValue)?.to_string();
        Some(format!("error: {argument}: {}", teeter_runner::explain_comma_in_number(&value)?))
    };
    let explanation = explain_comma().filter(|_| error.kind() == ErrorKind::ValueValidation);
    explanation.unwrap_or_else(|| error.to_string().trim_end().to_owned())
}

/// Selects the level on which a file's inputs are played.
#[derive(Args)]
pub struct LevelOverrideArguments {
    /// Play the inputs on this level instead of the one in the replay or script
    #[arg(long)]
    level: Option<String>,
    /// Play replays of shipped levels on this build's version of those levels
    #[arg(long, conflicts_with = "level")]
    shipped: bool,
    /// Play each run on the file in DIR with the same name as the run's level
    #[arg(long, value_name = "DIR", conflicts_with_all = ["level", "shipped"])]
    levels: Option<PathBuf>,
}

impl LevelOverrideArguments {
    pub fn to_level_choice(&self, loader: &LevelLoader) -> Result<LevelChoice, Error> {
        Ok(match (&self.level, &self.levels) {
            (Some(level), _) => LevelChoice::Override(loader.load(level)?),
            (_, Some(directory)) => {
                directory.read_dir().map_err(|cause| {
                    let cause = format_args!("--levels expects a readable directory: {cause}");
                    Error::in_file(directory.display(), cause)
                })?;
                LevelChoice::Directory(directory.clone())
            }
            _ if self.shipped => LevelChoice::Builtin,
            _ => LevelChoice::Original,
        })
    }
}

/// Controls which existing files a command's outputs may replace.
#[derive(Args)]
pub struct OverwriteArguments {
    /// Replace an existing output file of any type, unless it is also an input
    #[arg(long)]
    pub force: bool,
}

impl OverwriteArguments {
    /// Creates the guard that checks output paths. `input_paths` are all the files that the command
    /// reads.
    pub fn create_guard(&self, input_paths: impl IntoIterator<Item = PathBuf>) -> OutputGuard {
        OutputGuard::new(input_paths, self.force)
    }

    /// Creates the guard of a command that reads `playback`. `path` is its file, if it has one.
    pub fn create_playback_guard(&self, playback: &Playback, path: Option<&Path>) -> OutputGuard {
        self.create_guard(playback.list_watched_files().into_iter().chain(path.map(Path::to_owned)))
    }
}

/// The setup of the runs that a command searches or plays.
#[derive(Args)]
pub struct SetupArguments {
    /// Seed for all random numbers
    #[arg(long, value_name = "N", default_value_t = 0)]
    seed: u64,
    /// Enable an assist, such as auto_balance (can be repeated)
    #[arg(long, value_name = "NAME", value_parser = teeter_runner::parse_assist)]
    assist: Vec<Assist>,
    /// Number of stamps won in other levels, which count toward unlocking portals
    #[arg(long, value_name = "N", default_value_t = 0, value_parser = clap::value_parser!(u32).range(..=i64::from(Setup::MAX_STAMPS)))]
    stamps: u32,
}

impl SetupArguments {
    pub fn to_setup(&self) -> Setup {
        Setup {
            stamps: self.stamps,
            assists: self.assist.iter().copied().collect(),
            ..Setup::from_seed(self.seed)
        }
    }
}

/// The collectibles that a solution must finish with.
#[derive(Args)]
pub struct CollectibleArguments {
    /// Require the run to deliver every parcel in the level
    #[arg(long)]
    all_parcels: bool,
    /// Require the run to collect every stamp in the level
    #[arg(long)]
    pub all_stamps: bool,
}

impl CollectibleArguments {
    pub fn list_required_kinds(&self) -> Vec<CollectibleKind> {
        let parcels = self.all_parcels.then_some(CollectibleKind::Parcel);
        parcels.into_iter().chain(self.all_stamps.then_some(CollectibleKind::Stamp)).collect()
    }
}

#[derive(Args)]
pub struct ThreadArguments {
    /// Number of worker threads; the result does not depend on it [default: all cores]
    #[arg(long, value_name = "N")]
    threads: Option<NonZeroUsize>,
}

impl ThreadArguments {
    pub fn init_thread_pool(&self) -> Result<(), Error> {
        const MAX_THREADS: usize = 256;
        // Rayon uses all cores when the count is 0.
        let thread_count =
            self.threads.map_or(0, |thread_count| thread_count.get().min(MAX_THREADS));
        rayon::ThreadPoolBuilder::new().num_threads(thread_count).build_global().map_err(Error::new)
    }
}
