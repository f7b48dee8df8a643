//! Decides whether a command may write to an output path, before the command starts its work.

use std::collections::BTreeSet;
use std::fmt::Display;
use std::io::Read;
use std::path::{Path, PathBuf};

use serde::Deserialize;
use serde::de::IgnoredAny;

use crate::replay::SIGNATURE;
use crate::trace::TraceReader;
use crate::{Error, disk, files, json};

/// The start of every HTML report, which distinguishes it from other web pages.
pub const HTML_REPORT_PREFIX: &str = "<!DOCTYPE html>\n<html lang=\"en\"><head><meta charset=\"utf-8\">\
    <meta name=\"generator\" content=\"teeter verify\">";

/// The format of an output file.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum OutputKind {
    /// A replay.
    Replay,
    /// A JSON Lines trace.
    Trace,
    /// A JUnit XML report.
    JUnit,
    /// An HTML report of `teeter verify`.
    Html,
    /// A level pack.
    Pack,
    /// A binary glTF mesh.
    Glb,
    /// A binary STL mesh.
    Stl,
    /// A PNG screenshot.
    Png,
    /// A GIF clip.
    Gif,
    /// A level, dialogue or sculpture. Users edit these, so an existing one is replaced only with
    /// `--force`.
    Source,
}

impl OutputKind {
    fn get_description(self) -> &'static str {
        match self {
            Self::Replay => "a replay",
            Self::Trace => "a trace",
            Self::JUnit => "a JUnit report",
            Self::Html => "an HTML report",
            Self::Pack => "a pack",
            Self::Glb => "a binary glTF mesh",
            Self::Stl => "a binary STL mesh",
            Self::Png => "a PNG image",
            Self::Gif => "a GIF image",
            Self::Source => "an identical file",
        }
    }

    /// Returns whether the file at `path` has this format. Only its content is checked, since
    /// unrelated files share extensions such as `.xml` and `.jsonl`.
    fn matches_file(self, path: &Path) -> bool {
        const HEADER_BYTES: u64 = 512;
        const STL_HEADER_BYTES: usize = 80;
        const STL_TRIANGLE_BYTES: u64 = 50;

        #[derive(Deserialize)]
        #[expect(dead_code, reason = "only the presence of the fields is checked")]
        struct PackFields {
            level: IgnoredAny,
            files: IgnoredAny,
        }

        let mut header = Vec::new();
        if !files::open_file(path)
            .is_ok_and(|file| file.take(HEADER_BYTES).read_to_end(&mut header).is_ok())
        {
            return false;
        }
        match self {
            Self::Replay => header.starts_with(SIGNATURE),
            Self::Trace => TraceReader::open(path)
                .and_then(|mut reader| reader.read_next_tick())
                .is_ok_and(|line| line.is_some_and(|line| line["player"].is_object())),
            Self::JUnit => {
                let text = String::from_utf8_lossy(&header);
                let declaration = text.strip_prefix("<?xml").and_then(|rest| rest.split_once("?>"));
                declaration.is_some_and(|(_, root)| root.trim_start().starts_with("<testsuite"))
            }
            Self::Html => header.starts_with(HTML_REPORT_PREFIX.as_bytes()),
            Self::Pack => json::read_versioned::<PackFields>(path, u32::MAX).is_ok(),
            Self::Glb => header.starts_with(b"glTF\x02\0\0\0"),
            Self::Stl => {
                // Binary STL has no signature, so compare the file's length with its triangle
                // count.
                let count_bytes = header.get(STL_HEADER_BYTES..).and_then(<[u8]>::first_chunk);
                count_bytes.is_some_and(|&count_bytes| {
                    let body_bytes =
                        u64::from(u32::from_le_bytes(count_bytes)) * STL_TRIANGLE_BYTES;
                    disk::get_file_length(path)
                        == (STL_HEADER_BYTES + count_bytes.len()) as u64 + body_bytes
                })
            }
            Self::Png => header.starts_with(b"\x89PNG\r\n\x1a\n"),
            Self::Gif => header.starts_with(b"GIF89a") || header.starts_with(b"GIF87a"),
            Self::Source => false,
        }
    }
}

/// Checks the output paths of one command. Paths are compared with symbolic links resolved.
///
/// An output never replaces an input or another output. It replaces any other non-empty file only
/// if that file has the same [`OutputKind`], or if `force` is set.
#[derive(Debug, Default)]
pub struct OutputGuard {
    input_paths: BTreeSet<PathBuf>,
    output_paths: BTreeSet<PathBuf>,
    force: bool,
}

impl OutputGuard {
    /// Creates a guard for a command that reads the files at `input_paths`. `force` is the
    /// command's `--force` flag.
    pub fn new(input_paths: impl IntoIterator<Item = PathBuf>, force: bool) -> Self {
        let input_paths = input_paths.into_iter().filter(|path| path.exists());
        let input_paths = input_paths.map(|path| files::resolve_path(&path)).collect();
        Self { input_paths, output_paths: BTreeSet::new(), force }
    }

    /// Checks an output whose `path` the user gave. A `path` of `None` means that the output was
    /// not requested, and always passes.
    pub fn check_output<'a>(
        &mut self,
        path: impl Into<Option<&'a Path>>,
        kind: OutputKind,
    ) -> Result<(), Error> {
        let Some(path) = path.into() else { return Ok(()) };
        self.check_path(path, kind.get_description(), |target| kind.matches_file(target))?;
        // `verify` treats every `.inputs` or `.replay` file as a run, so those are reserved.
        let (reserved_extension, purpose) = match kind {
            OutputKind::Replay => ("inputs", "input scripts"),
            _ => ("replay", "replays"),
        };
        if files::has_extension(path, reserved_extension) && !self.force {
            let cause = format_args!(
                "will not be written: the extension `.{reserved_extension}` is for {purpose}, and \
                 this output is {}; choose another name, or pass --force",
                kind.get_description()
            );
            return Err(Error::in_file(path.display(), cause));
        }
        Ok(())
    }

    /// Checks an output whose `path` the command chose, because the user gave none. An existing
    /// file must also satisfy `is_earlier_output`, which tests that the same command wrote it from
    /// the same input.
    pub fn check_default_output(
        &mut self,
        path: &Path,
        kind: OutputKind,
        is_earlier_output: impl FnOnce(&Path) -> bool,
    ) -> Result<(), Error> {
        let expected = format!("{} made from the same input", kind.get_description());
        self.check_path(path, &expected, |target| {
            kind.matches_file(target) && is_earlier_output(target)
        })
    }

    fn check_path(
        &mut self,
        path: &Path,
        expected_description: &str,
        is_replaceable: impl FnOnce(&Path) -> bool,
    ) -> Result<(), Error> {
        let reject = |cause: &dyn Display| {
            Err(Error::in_file(path.display(), format_args!("will not be overwritten: {cause}")))
        };
        if files::is_pipe_or_device(path) {
            return Ok(());
        }
        let target = files::resolve_path(path);
        if self.input_paths.contains(&target) {
            return reject(&"it is an input of this command; choose another output path");
        }
        if !self.output_paths.insert(target.clone()) {
            return reject(&"two outputs of this command resolve to it; give each its own path");
        }
        let is_nested = |output_path: &PathBuf| {
            *output_path != target
                && (output_path.starts_with(&target) || target.starts_with(output_path))
        };
        if self.output_paths.iter().any(is_nested) {
            return reject(
                &"one output of this command would be inside another; give each its own path",
            );
        }
        if disk::is_standard_stream(&target) {
            return Ok(());
        }
        disk::check_writable(&target)
            .map_err(|cause| files::make_io_error(path, "written", cause))?;
        let actual = match disk::get_file_length(&target) {
            _ if self.force => return Ok(()),
            // `target` is still a symbolic link only if it could not be resolved.
            _ if target.is_symlink() => "a broken symbolic link".to_owned(),
            0 => return Ok(()),
            _ if is_replaceable(&target) => return Ok(()),
            byte_count => format!("a different file of {byte_count} bytes"),
        };
        reject(&format_args!(
            "expected {expected_description} or no file, but found {actual}; choose another output path, or \
             pass --force to replace it"
        ))
    }
}

#[cfg(test)]
mod tests {
    use std::fs;

    use super::*;

    #[test]
    fn image_output_replaces_only_same_format_or_empty_file() {
        let directory = tempfile::tempdir().unwrap();
        let path = directory.path().join("output");
        for (content, expected) in [
            (&b"\x89PNG\r\n\x1a\n..."[..], [true, false]),
            (b"GIF89a...", [false, true]),
            (b"notes", [false, false]),
            (b"", [true, true]),
        ] {
            fs::write(&path, content).unwrap();
            let actual = [OutputKind::Png, OutputKind::Gif]
                .map(|kind| OutputGuard::default().check_output(&*path, kind).is_ok());
            assert_eq!(actual, expected, "{content:?}");
        }
    }
}
