//! Line-based parser that converts a script's text, and the files that it includes, to statements.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};

use teeter_core::{Action, Setup, Tick};

use super::line::split_lines;
use super::source_map::{Location, SourceFile};
use super::values::{ParseResult, parse_input, parse_integer, parse_path, parse_start};
use super::{
    ConditionLine, Expectation, Hold, InputScript, MAX_SCRIPT_BYTES, SCRIPT_FORMAT, Statement,
};
use crate::condition::{Token, Tokenizer};
use crate::error::{look_up_name, quote_text};
use crate::replay::parse_assist;
use crate::{Condition, Error, MAX_TICKS, files};

const MAX_REPORTED_ERRORS: usize = 20;
const MAX_LINE_BYTES: usize = 4096;
/// Exceeds `MAX_TICKS`, so that a script can have one statement per tick. It bounds the time spent
/// on lines that add no ticks.
const MAX_STATEMENTS: usize = 6_000_000;
const MAX_REPEAT_DEPTH: usize = 16;
const MAX_INCLUDE_DEPTH: usize = 16;
/// The maximum number of `include` lines, counting a file's lines each time that it is included.
const MAX_INCLUDES: usize = 1000;
const MAX_START_LINES: usize = 1000;
const MAX_UNTIL_LINES: usize = 10_000;
const MAX_LABELS: usize = 10_000;
const MAX_EXPECT_LINES: usize = 10_000;
/// The maximum total size of all conditions. A parsed condition uses up to 50 times as much
/// memory as its text.
const MAX_CONDITION_BYTES: usize = 2 << 20;
/// The maximum number of `expect` checks after `repeat` blocks are expanded.
const MAX_EXPECT_CHECKS: usize = 1_000_000;

type StatementParser = fn(&mut ScriptParser, &mut Tokenizer) -> ParseResult;

#[derive(Default)]
struct ScriptParser {
    script: InputScript,
    errors: Vec<Error>,
    location: Location,
    /// An upper bound on the current tick. It assumes that every hold with `until` times out.
    tick: Tick,
    /// The number of `expect` checks so far, counting each iteration of a closed `repeat` block.
    check_count: u64,
    open_repeats: Vec<RepeatBlock>,
    /// The index of each label, and the value of `tick` at that label, which is an upper bound.
    labels: BTreeMap<String, (usize, Tick)>,
    /// The `since` and `until` labels of each expectation, and the maximum tick of its first check.
    /// The labels are resolved at the end, because a label may be defined after its use.
    unresolved_ranges: Vec<([Option<String>; 2], Tick)>,
    seed_location: Option<Location>,
    total_bytes: usize,
    condition_bytes: usize,
    statement_count: usize,
}

/// An open `repeat` block, with the parser's position at its start.
struct RepeatBlock {
    location: Location,
    iteration_count: u64,
    start_tick: Tick,
    start_index: usize,
    start_check_count: u64,
}

impl ScriptParser {
    /// Parses the script's own file, which is `text`, and every file that it includes.
    fn parse_script(origin: String, path: Option<&Path>, text: &str) -> Self {
        let mut parser = Self { total_bytes: text.len(), ..Self::default() };
        let file = SourceFile { origin, path: path.map(Path::to_owned), included_at: None };
        parser.script.source_map.files.push(file);
        parser.parse_lines(text);
        if parser.errors.is_empty() {
            parser.resolve_ranges();
        }
        parser
    }

    fn into_result(self) -> Result<InputScript, Error> {
        if self.errors.is_empty() {
            Ok(self.script)
        } else {
            Err(self.errors.into_iter().collect())
        }
    }

    fn add_error(&mut self, location: Location, cause: &str) {
        if self.errors.len() < MAX_REPORTED_ERRORS {
            self.errors.push(self.script.source_map.make_error(location, cause));
        }
    }

    /// Parses `text`, which is the content of the last file in the source map.
    fn parse_lines(&mut self, text: &str) {
        let file_index = (self.script.source_map.files.len() - 1) as u16;
        let (outer_repeat_count, outer_error_count) = (self.open_repeats.len(), self.errors.len());
        for (line, line_number) in split_lines(text).zip(1..) {
            let location = Location { file_index, line_number };
            self.location = location;
            if let Err(cause) = self.parse_line(line) {
                self.add_error(location, &cause);
            }
            if self.errors.len() == MAX_REPORTED_ERRORS {
                break;
            }
        }
        let unclosed_repeats = self.open_repeats.split_off(outer_repeat_count);
        // An invalid line may be a misspelled `end`.
        if self.errors.len() == outer_error_count {
            for block in unclosed_repeats {
                self.add_error(block.location, "`repeat` has no matching `end`");
            }
        }
    }

    fn parse_line(&mut self, line: &str) -> ParseResult {
        if line.len() > MAX_LINE_BYTES {
            return Err(format!("the line is longer than the limit of {MAX_LINE_BYTES} bytes"));
        }
        let mut tokenizer = Tokenizer::new(line);
        let Some(first_token) = tokenizer.peek().map(Token::text) else { return Ok(()) };
        self.statement_count += 1;
        if self.statement_count > MAX_STATEMENTS {
            return Err(format!(
                "the script exceeds the limit of {MAX_STATEMENTS} statements; merge lines or use `repeat`"
            ));
        }
        if first_token
            .starts_with(|character: char| character.is_ascii_digit() || "+-.".contains(character))
        {
            return self.parse_hold(&mut tokenizer);
        }
        tokenizer.next();
        if Action::ALL.iter().any(|action| action.name().eq_ignore_ascii_case(first_token)) {
            return Err(format!(
                "expected a tick count before the action, as in `60 {first_token}`"
            ));
        }
        if first_token.eq_ignore_ascii_case("until") {
            return Err(
                "expected a timeout in ticks before `until`, as in `600 until land`".to_owned()
            );
        }
        let keywords: [(_, StatementParser); _] = [
            ("format", Self::parse_format),
            ("level", Self::parse_level),
            ("seed", Self::parse_seed),
            ("assist", Self::parse_assist_statement),
            ("stamps", Self::parse_stamps),
            ("start", Self::parse_start_statement),
            ("include", Self::parse_include),
            ("label", Self::parse_label),
            ("repeat", Self::parse_repeat),
            ("end", Self::parse_end),
            ("expect", Self::parse_expect),
        ];
        look_up_name("keyword", first_token, keywords)?(self, &mut tokenizer)?;
        tokenizer.expect_end()
    }

    fn parse_hold(&mut self, tokenizer: &mut Tokenizer) -> ParseResult {
        let tick_count = parse_integer(tokenizer, "an integer number of ticks")?;
        let input = parse_input(tokenizer)?;
        let mut stop_condition_index = None;
        if tokenizer.accept_operator("until") {
            if tick_count == 0 {
                return Err("expected a timeout of at least 1 tick, found 0".to_owned());
            }
            if self.script.stop_conditions.len() == MAX_UNTIL_LINES {
                return Err(format!(
                    "the script exceeds the limit of {MAX_UNTIL_LINES} holds with `until`; split the script"
                ));
            }
            let line = self.parse_condition(tokenizer)?;
            tokenizer.expect_end()?;
            stop_condition_index = Some(self.script.stop_conditions.len() as u16);
            self.script.stop_conditions.push(line);
        }
        let tick_count = self.advance_ticks(tick_count)?;
        let (location, is_repeated) = (self.location, !self.open_repeats.is_empty());
        let hold = Hold { tick_count, input, stop_condition_index, location, is_repeated };
        self.script.statements.extend((tick_count > 0).then_some(Statement::Hold(hold)));
        Ok(())
    }

    /// Adds `tick_count` to the current tick and returns it as a [`Tick`]. Fails if the run would
    /// exceed [`MAX_TICKS`].
    fn advance_ticks(&mut self, tick_count: u64) -> ParseResult<Tick> {
        let tick_count = Tick::try_from(tick_count)
            .ok()
            .filter(|&tick_count| tick_count <= MAX_TICKS - self.tick);
        let tick_count = tick_count.ok_or_else(|| {
            format!("the run is longer than the limit of {MAX_TICKS} ticks (24 hours)")
        })?;
        self.tick += tick_count;
        Ok(tick_count)
    }

    fn parse_format(&mut self, tokenizer: &mut Tokenizer) -> ParseResult {
        match parse_integer(tokenizer, "a format version number")? {
            format if format == u64::from(SCRIPT_FORMAT) => Ok(()),
            format => Err(format!(
                "the script has format {format}, but this build supports only format {SCRIPT_FORMAT}; update Teeter"
            )),
        }
    }

    /// Fails if an earlier line at `first_location` has already set `description`.
    fn reject_duplicate(&self, description: &str, first_location: Option<Location>) -> ParseResult {
        first_location.map_or(Ok(()), |location| {
            let location = self.script.source_map.format_location(location);
            Err(format!("duplicate {description}; the first is at {location}"))
        })
    }

    fn parse_level(&mut self, tokenizer: &mut Tokenizer) -> ParseResult {
        let path_or_name = parse_path(tokenizer, "a level name or file path")?;
        let previous_level = self.script.level_statement.as_ref();
        self.reject_duplicate("`level` line", previous_level.map(|&(_, location)| location))?;
        self.script.level_statement = Some((path_or_name, self.location));
        Ok(())
    }

    fn parse_seed(&mut self, tokenizer: &mut Tokenizer) -> ParseResult {
        self.script.setup.seed = parse_integer(tokenizer, "an integer for the seed")?;
        self.reject_duplicate("`seed` line", self.seed_location)?;
        self.seed_location = Some(self.location);
        Ok(())
    }

    fn parse_stamps(&mut self, tokenizer: &mut Tokenizer) -> ParseResult {
        let stamp_count = parse_integer(tokenizer, "an integer number of stamps")?;
        self.script.setup.stamps = u32::try_from(stamp_count)
            .ok()
            .filter(|&stamp_count| stamp_count <= Setup::MAX_STAMPS)
            .ok_or_else(|| {
                format!("expected at most {} stamps, found {stamp_count}", Setup::MAX_STAMPS)
            })?;
        Ok(())
    }

    fn parse_assist_statement(&mut self, tokenizer: &mut Tokenizer) -> ParseResult {
        self.script.setup.assists.insert(parse_assist(tokenizer.expect_value("an assist name")?)?);
        Ok(())
    }

    fn parse_start_statement(&mut self, tokenizer: &mut Tokenizer) -> ParseResult {
        let state = parse_start(tokenizer)?;
        if self.tick > 0 || !self.open_repeats.is_empty() {
            return Err(
                "`start` sets the state at tick 0; move it before the first input".to_owned()
            );
        }
        if self.script.start_statements.len() == MAX_START_LINES {
            return Err(format!("the script exceeds the limit of {MAX_START_LINES} `start` lines"));
        }
        let duplicate = self.script.start_statements.iter().find(|(other, _)| {
            other.position.is_some() == state.position.is_some()
                && other.signals.keys().eq(state.signals.keys())
        });
        self.reject_duplicate("`start` line", duplicate.map(|&(_, location)| location))?;
        let merged_state = &mut self.script.setup.initial_state;
        merged_state.position = merged_state.position.take().or(state.position.clone());
        merged_state.parcel_count = merged_state.parcel_count.or(state.parcel_count);
        merged_state.signals.extend(state.signals.clone());
        self.script.start_statements.push((state, self.location));
        Ok(())
    }

    fn parse_include(&mut self, tokenizer: &mut Tokenizer) -> ParseResult {
        let relative_path = parse_path(tokenizer, "a file path")?;
        let source_map = &mut self.script.source_map;
        let path = source_map.get_directory(self.location).join(&relative_path);
        if source_map.files.len() > MAX_INCLUDES {
            return Err(format!("the script exceeds the limit of {MAX_INCLUDES} `include` lines"));
        }
        let open_files = source_map.iter_include_chain(self.location);
        let open_files = Vec::from_iter(open_files.map(|location| source_map.get_file(location)));
        let target = Some(files::resolve_path(&path));
        if open_files.iter().any(|file| file.path.as_deref().map(files::resolve_path) == target) {
            let name = quote_text(&relative_path);
            return Err(format!("{name} includes itself; remove an `include` line of the cycle"));
        }
        if open_files.len() > MAX_INCLUDE_DEPTH {
            return Err(format!("`include` exceeds the nesting limit of {MAX_INCLUDE_DEPTH}"));
        }
        // The file is listed even if it cannot be read, so that a viewer watches it.
        source_map.files.push(SourceFile {
            origin: path.display().to_string(),
            path: Some(path.clone()),
            included_at: Some(self.location),
        });
        if files::is_pipe_or_device(&path) {
            return Err(format!("cannot include {}: it is a pipe or a device", path.display()));
        }
        let text = files::read_text(&path, MAX_SCRIPT_BYTES)
            .map_err(|error| format!("cannot include {error}"))?;
        self.total_bytes = self.total_bytes.saturating_add(text.len());
        if self.total_bytes > MAX_SCRIPT_BYTES {
            return Err(format!(
                "the script and the files that it includes exceed the limit of {} MiB",
                MAX_SCRIPT_BYTES >> 20
            ));
        }
        self.parse_lines(&text);
        Ok(())
    }

    fn parse_label(&mut self, tokenizer: &mut Tokenizer) -> ParseResult {
        let name = tokenizer.expect_value("a label name")?;
        if !self.open_repeats.is_empty() {
            return Err(
                "`label` is not allowed inside `repeat`, because a label marks a single tick"
                    .to_owned(),
            );
        }
        if self.labels.len() == MAX_LABELS {
            return Err(format!(
                "the script exceeds the limit of {MAX_LABELS} labels; split the script"
            ));
        }
        if self.labels.contains_key(name) {
            return Err(format!("duplicate label {}; choose another name", quote_text(name)));
        }
        self.labels.insert(name.to_owned(), (self.labels.len(), self.tick));
        self.script.label_names.push(name.to_owned());
        self.script.statements.push(Statement::Label);
        Ok(())
    }

    fn parse_repeat(&mut self, tokenizer: &mut Tokenizer) -> ParseResult {
        if self.open_repeats.len() == MAX_REPEAT_DEPTH {
            return Err(format!("`repeat` exceeds the nesting limit of {MAX_REPEAT_DEPTH}"));
        }
        let count = parse_integer(tokenizer, "an integer number of repetitions");
        // Open the block even if the count is invalid, so that its `end` does not cause a second
        // error.
        self.open_repeats.push(RepeatBlock {
            location: self.location,
            iteration_count: *count.as_ref().unwrap_or(&1).max(&1),
            start_tick: self.tick,
            start_index: self.script.statements.len(),
            start_check_count: self.check_count,
        });
        if count? == 0 {
            Err("expected a repeat count of at least 1, found 0".to_owned())
        } else {
            Ok(())
        }
    }

    /// Closes the innermost `repeat` block, which must have been opened in the same file.
    fn parse_end(&mut self, _: &mut Tokenizer) -> ParseResult {
        let file_index = self.location.file_index;
        let block = self.open_repeats.pop_if(|block| block.location.file_index == file_index);
        let block = block.ok_or("`end` has no matching `repeat`")?;
        let (period_ticks, extra_iterations) =
            (self.tick - block.start_tick, block.iteration_count - 1);
        // A block that adds no ticks by repeating gets no `RepeatEnd` statement, so the time to
        // expand a script is proportional to its ticks and checks.
        if period_ticks == 0 || extra_iterations == 0 {
            return Ok(());
        }
        self.advance_ticks(extra_iterations.saturating_mul(period_ticks.into()))?;
        self.add_checks((self.check_count - block.start_check_count) * extra_iterations)?;
        self.script.statements.push(Statement::RepeatEnd {
            start_index: block.start_index as u32,
            iteration_count: block.iteration_count as u32,
        });
        Ok(())
    }

    fn add_checks(&mut self, check_count: u64) -> ParseResult {
        if self.check_count + check_count > MAX_EXPECT_CHECKS as u64 {
            return Err(format!(
                "the script exceeds the limit of {MAX_EXPECT_CHECKS} expectations, counting each `repeat` iteration"
            ));
        }
        self.check_count += check_count;
        Ok(())
    }

    fn parse_condition(&mut self, tokenizer: &mut Tokenizer) -> ParseResult<ConditionLine> {
        let text = tokenizer.get_remaining_text().to_owned();
        self.condition_bytes += text.len();
        if self.condition_bytes > MAX_CONDITION_BYTES {
            return Err(format!(
                "the conditions so far total {} bytes, and the limit is {} MiB; split the script",
                self.condition_bytes,
                MAX_CONDITION_BYTES >> 20
            ));
        }
        let condition = Condition::parse_tokens(tokenizer)?;
        Ok(ConditionLine { location: self.location, text, condition })
    }

    fn parse_expect(&mut self, tokenizer: &mut Tokenizer) -> ParseResult {
        let index = self.script.expectations.len();
        if index == MAX_EXPECT_LINES {
            return Err(format!(
                "the script exceeds the limit of {MAX_EXPECT_LINES} `expect` lines; split the script"
            ));
        }
        let line = self.parse_condition(tokenizer)?;
        let mut parse_range_label = |keyword| {
            let label = tokenizer.accept(keyword).then(|| tokenizer.expect_value("a label"));
            label.transpose().map(|label| label.map(str::to_owned))
        };
        let range_labels = [parse_range_label("since")?, parse_range_label("until")?];
        if range_labels[1].is_some() && !line.condition.has_temporal_operator() {
            return Err("`until` is allowed only with `always`, `never` or `eventually`".to_owned());
        }
        self.add_checks(1)?;
        self.unresolved_ranges.push((range_labels, self.tick));
        self.script.statements.push(Statement::Expect(index as u32));
        self.script.expectations.push(Expectation { line, since: None, until: None });
        Ok(())
    }

    /// Resolves the `since` and `until` labels of every expectation.
    fn resolve_ranges(&mut self) {
        for index in 0..self.unresolved_ranges.len() {
            if self.errors.len() < MAX_REPORTED_ERRORS
                && let Err(cause) = self.resolve_range(index)
            {
                self.add_error(self.script.expectations[index].line.location, &cause);
            }
        }
    }

    fn resolve_range(&mut self, index: usize) -> ParseResult {
        let find_label = |name: &str| match self.labels.get(name) {
            Some(&label) => Ok(label),
            None => look_up_name(
                "label",
                name,
                self.labels.iter().map(|(name, &label)| (&**name, label)),
            ),
        };
        let ([since, until], line_tick) = &self.unresolved_ranges[index];
        let since = since.as_deref().map(find_label).transpose()?;
        let until = until.as_deref().map(find_label).transpose()?;
        let expectation = &mut self.script.expectations[index];
        [expectation.since, expectation.until] =
            [since, until].map(|label| label.map(|(label_index, _)| label_index));
        let last_tick = if expectation.line.condition.has_temporal_operator() {
            until.map_or(self.tick, |(_, tick)| tick)
        } else {
            *line_tick
        };
        match since {
            Some((_, since)) if since >= last_tick => Err(format!(
                "the checked range is empty: it starts after tick {since} and ends on tick {last_tick}"
            )),
            _ => Ok(()),
        }
    }
}

impl InputScript {
    /// Reads and parses the script file at `path`.
    pub fn open(path: &Path) -> Result<Self, Error> {
        Self::parse_as_file(path, &files::read_text(path, MAX_SCRIPT_BYTES)?)
    }

    /// Parses `text` as if it were the content of the file at `path`, which is not read.
    pub fn parse_as_file(path: &Path, text: &str) -> Result<Self, Error> {
        ScriptParser::parse_script(path.display().to_string(), Some(path), text).into_result()
    }

    /// Parses a script's text. `origin` is the file name to show in messages. Relative paths in the
    /// script are resolved against the current directory.
    pub fn parse(origin: &str, text: &str) -> Result<Self, Error> {
        ScriptParser::parse_script(origin.to_owned(), None, text).into_result()
    }

    /// Parses the valid lines of the script file at `path`. Returns them, and whether the whole
    /// script is valid. A pipe is not read, because that would consume its content.
    pub(crate) fn open_partially(path: &Path) -> (Self, bool) {
        let text = (!files::is_pipe_or_device(path))
            .then(|| files::read_text(path, MAX_SCRIPT_BYTES).ok());
        let text = text.flatten();
        let origin = path.display().to_string();
        let parser = ScriptParser::parse_script(origin, Some(path), text.as_deref().unwrap_or(""));
        (parser.script, text.is_some() && parser.errors.is_empty())
    }

    /// Returns `path`, and the paths in the `include` and `level` lines of the script at `path`,
    /// even if the script has errors. The files may not exist.
    pub fn list_referenced_files(path: &Path) -> Vec<PathBuf> {
        let (script, _) = Self::open_partially(path);
        script.iter_paths().chain(script.get_level_path()).collect()
    }
}
