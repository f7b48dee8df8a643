//! `teeter step`: lets another program drive a simulation with JSON Lines over a pipe.

use std::io::{self, BufRead, Read, Write};

use clap::Args;
use serde_json::json;
use teeter_runner::{Error, LevelLoader, MAX_REQUEST_BYTES, StepSession, json};

use crate::arguments::{OverwriteArguments, SetupArguments};
use crate::console::{CommandStatus, Console};

#[derive(Args)]
pub struct StepArguments {
    /// A level file, or the name of a shipped level
    level: String,
    #[command(flatten)]
    setup: SetupArguments,
    #[command(flatten)]
    overwrite: OverwriteArguments,
}

pub fn execute(
    arguments: &StepArguments,
    loader: &LevelLoader,
    console: &Console,
) -> Result<CommandStatus, Error> {
    let (source, setup) = (loader.load(&arguments.level)?, arguments.setup.to_setup());
    console.print_warnings(source.format_warnings());
    let mut session = StepSession::new(source, setup, arguments.overwrite.force);
    let (mut input, mut output) = (io::stdin().lock(), io::stdout().lock());
    for line_number in 1_u64.. {
        let line =
            read_request(&mut input).map_err(|cause| Error::in_file("standard input", cause))?;
        let Some(line) = line else { break };
        let reply = session
            .handle_request(&line)
            .unwrap_or_else(|error| json!({ "error": error.to_string(), "line": line_number }));
        let text = json::format_line(&reply) + "\n";
        match output.write_all(text.as_bytes()).and_then(|()| output.flush()) {
            Err(cause) if cause.kind() == io::ErrorKind::BrokenPipe => break,
            result => result.map_err(|cause| Error::in_file("standard output", cause))?,
        }
    }
    Ok(CommandStatus::Success)
}

/// Reads one line without its line feed, or returns `None` at the end of `input`. A longer line
/// than `MAX_REQUEST_BYTES` is consumed whole, and truncated to `MAX_REQUEST_BYTES + 1` bytes so
/// that the session still rejects it.
fn read_request(input: &mut impl BufRead) -> io::Result<Option<Vec<u8>>> {
    let mut line = Vec::new();
    if input.by_ref().take(MAX_REQUEST_BYTES as u64 + 1).read_until(b'\n', &mut line)? == 0 {
        return Ok(None);
    }
    if line.pop_if(|&mut byte| byte == b'\n').is_none() && line.len() > MAX_REQUEST_BYTES {
        input.skip_until(b'\n')?;
    }
    Ok(Some(line))
}
