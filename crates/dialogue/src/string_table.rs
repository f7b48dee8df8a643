//! The entries of a compiled script's string table, one for each line and option.

#[derive(Debug)]
pub(crate) struct StringTableEntry {
    pub text: String,
    pub source_line: usize,
    pub precedes_choices: bool,
}
