//! `teeter pack` and `teeter unpack`: bundle a level with its files, and extract them again.

use std::path::{Path, PathBuf};

use clap::Args;
use serde_json::json;
use teeter_runner::files::has_extension;
use teeter_runner::{Error, LevelLoader, OutputKind, Pack, builtin};

use crate::arguments::OverwriteArguments;
use crate::console::{CommandStatus, Console, format_count, format_path};

#[derive(Args)]
pub struct PackArguments {
    /// A level file, or the name of a shipped level
    level: String,
    /// Output file [default: the level's name with .pack, in the current directory]
    #[arg(long, value_name = "F.pack")]
    out: Option<PathBuf>,
    #[command(flatten)]
    overwrite: OverwriteArguments,
}

#[derive(Args)]
pub struct UnpackArguments {
    /// The pack or replay to extract from
    #[arg(value_name = "F")]
    path: PathBuf,
    /// Output directory [default: the level's name, in the current directory]
    #[arg(long, value_name = "DIR")]
    out: Option<PathBuf>,
    #[command(flatten)]
    overwrite: OverwriteArguments,
}

pub fn execute_pack(
    PackArguments { level, out, overwrite }: &PackArguments,
    loader: &LevelLoader,
    console: &Console,
) -> Result<CommandStatus, Error> {
    let source = loader.load(level)?;
    let is_default_name = out.is_none();
    let output_path = out.clone().unwrap_or_else(|| format!("{}.pack", source.stem()).into());
    if !has_extension(&output_path, "pack") {
        return Err(Error::in_file(
            output_path.display(),
            "expected an output file name that ends in .pack",
        ));
    }
    let pack = Pack::with_source_id(&source, &output_path);
    let mut guard = overwrite.create_guard(source.iter_paths());
    if is_default_name {
        guard.check_default_output(&output_path, OutputKind::Pack, |path| {
            pack.supersedes_file(path)
        })?;
    } else {
        guard.check_output(&*output_path, OutputKind::Pack)?;
    }
    let external_destinations = source
        .level()
        .destinations()
        .filter(|destination| builtin::find_level(destination.0).is_none());
    console.print_warnings(
        external_destinations
            .map(|(name, line_number)| {
                format!(
                    "{}:{line_number}: this portal's destination `{name}` is not included, because a pack contains only one level",
                    source.origin()
                )
            })
            .collect::<Vec<_>>(),
    );
    pack.save(&output_path)?;
    let files = Vec::from_iter(source.level().files().keys());
    let line = format!(
        "wrote {}: the level and {}",
        format_path(&output_path),
        format_count(files.len(), "file")
    );
    console
        .print_result(json!({ "out": format_path(&output_path), "files": files }), [line])
        .map(|()| CommandStatus::Success)
}

pub fn execute_unpack(
    UnpackArguments { path, out, overwrite }: &UnpackArguments,
    console: &Console,
) -> Result<CommandStatus, Error> {
    let pack = Pack::open(path)?;
    let directory = out.clone().map_or_else(|| pack.get_default_directory(Path::new("")), Ok)?;
    let written_paths =
        pack.unpack_with_guard(&directory, overwrite.create_guard([path.clone()]))?;
    let path_strings: Vec<_> = written_paths.iter().map(|path| format_path(path)).collect();
    console
        .print_result(
            json!({ "level": path_strings[0], "files": path_strings[1..] }),
            path_strings.clone(),
        )
        .map(|()| CommandStatus::Success)
}
