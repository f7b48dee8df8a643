//! Loads a standalone Yarn dialogue script, without a level.

use std::path::Path;

use teeter_core::{Diagnostic, Dialogue, MAX_DIALOGUE_BYTES, validate_dialogue};

use crate::{Error, files};

/// Reads and compiles the Yarn script at `path`. Its commands are not validated against a level.
pub fn load_dialogue(path: &Path) -> Result<Dialogue, Error> {
    let text = files::read_text(path, MAX_DIALOGUE_BYTES)?;
    Dialogue::compile(&path.display().to_string(), &text)
        .map_err(|error| make_dialogue_error(error.0))
}

/// Loads the Yarn script at `path` and validates its commands. Returns its warnings, each formatted
/// as `file:line: cause`.
pub fn check_dialogue(path: &Path) -> Result<Vec<String>, Error> {
    let dialogue = load_dialogue(path)?;
    validate_dialogue(&dialogue).map_err(|error| make_dialogue_error(error.0))?;
    Ok(dialogue.get_warnings().iter().map(|warning| Error::new(warning).to_string()).collect())
}

/// Combines a dialogue script's `diagnostics` into an error with one line per diagnostic.
pub fn make_dialogue_error(diagnostics: impl IntoIterator<Item = Diagnostic>) -> Error {
    diagnostics.into_iter().map(Error::new).collect()
}
