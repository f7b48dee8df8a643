//! Edits a script's text so that it plays different inputs on some ticks. Only the lines that
//! produce those ticks change. A *hold* is a line such as `60 right`: one input for some ticks.

use std::collections::BTreeMap;
use std::ops::Range;
use std::path::{Path, PathBuf};
use std::rc::Rc;

use teeter_core::Tick;

use super::level_reference::quote_path_or_name;
use super::line::{LineKind, ScriptLine, format_hold, format_line, join_lines};
use super::{InputSpan, LevelReference, MAX_SCRIPT_BYTES};
use crate::{Error, InputScript, Inputs, Playback, files};

/// A change to the ticks or the labels of a script.
#[derive(Clone, Debug)]
pub enum ScriptEdit {
    /// Replaces all the inputs with these, which must be at least as long. Every label and `expect`
    /// keeps its tick, except that `expect` lines at the end of the script move to its new end.
    Overwrite(Inputs),
    /// Inserts inputs before the input of a tick, and after any label or `expect` on that tick.
    Insert(Tick, Inputs),
    /// Removes a range of ticks.
    Delete(Range<Tick>),
    /// Adds a label with this name at a tick.
    AddLabel(Tick, String),
    /// Removes the labels on a tick.
    RemoveLabels(Tick),
}

/// Applies `edit` to `text`, which is the script at `path` and the source of `playback`. Returns
/// the new text and its playback, on the same level and seed. No file is written.
///
/// Comments, labels and expectations are kept. Three kinds of line change their form if the edit
/// touches them. A `repeat` is split around the changed iterations, an `include` is replaced by a
/// copy of its file, and a hold with `until` gets a fixed length. A later hold with `until` may
/// then change its length.
pub fn edit_script(
    path: &Path,
    text: &str,
    playback: &Playback,
    edit: &ScriptEdit,
) -> Result<(String, Playback), Error> {
    let (inputs, end_tick) = (playback.get_inputs(), playback.get_tick_count());
    let format_holds = |inputs: &Inputs| inputs.iter_input_runs().map(format_hold).collect();
    let spans = playback.list_input_spans();
    let mut rewriter = ScriptRewriter { spans: &spans, ..ScriptRewriter::default() };
    // The inputs up to the end of the edit. Later ones may differ, because of holds with `until`.
    let mut expected_prefix = Inputs::default();
    match edit {
        ScriptEdit::Overwrite(new_inputs) => {
            let changed_ticks = inputs.find_differing_ticks(new_inputs);
            let appended_inputs = new_inputs.slice(end_tick..new_inputs.get_tick_count());
            expected_prefix = new_inputs.slice(0..changed_ticks.end);
            rewriter.insertion = Some((end_tick, format_holds(&appended_inputs)));
            (rewriter.changed_ticks, rewriter.new_inputs) = (changed_ticks, Some(new_inputs));
        }
        ScriptEdit::Insert(tick, new_inputs) => {
            let tick = end_tick.min(*tick);
            expected_prefix = inputs.splice(tick..end_tick, new_inputs);
            rewriter.insertion = Some((tick, format_holds(new_inputs)));
        }
        ScriptEdit::Delete(ticks) => rewriter.changed_ticks = ticks.clone(),
        ScriptEdit::AddLabel(tick, name) => {
            rewriter.insertion = Some((end_tick.min(*tick), vec![format!("label {name}")]))
        }
        ScriptEdit::RemoveLabels(tick) => rewriter.label_removal_tick = Some(*tick),
    }
    rewriter.insertion.take_if(|(_, statements)| statements.is_empty());
    let Some(lines) = rewriter.rewrite_block(&ScriptLine::parse_all(text), 1, path, true)? else {
        return Ok((text.to_owned(), playback.clone()));
    };
    let text = join_lines(&lines, text);
    let script = InputScript::parse_as_file(path, &text)?;
    let playback =
        Playback::from_script(script, playback.source())?.with_seed(playback.setup().seed);
    let (expected_count, actual_count) =
        (expected_prefix.get_tick_count(), playback.get_tick_count());
    if playback.get_inputs().slice(0..expected_count.min(actual_count)) != expected_prefix {
        let cause = format_args!(
            "expected the edited script to play the {expected_count} ticks up to the end of the \
             edit, but it plays {actual_count} ticks or other inputs; if a hold with `until` fails \
             before the edit, correct that hold or edit its ticks first"
        );
        return Err(Error::in_file(path.display(), cause));
    }
    Ok((text, playback))
}

/// Returns `text`, which is the script at `path`, with its `level` line and its `seed` line replaced
/// or added, where a value is given. If an included file has the line to replace, the `include` is
/// replaced by a copy of that file without the line. Fails if the script is invalid.
pub fn set_level_and_seed(
    path: &Path,
    text: &str,
    level: Option<&LevelReference>,
    seed: Option<u64>,
) -> Result<String, Error> {
    // The rewriter requires a valid script, which has no `include` cycle.
    InputScript::parse_as_file(path, text)?;
    let mut rewriter = ScriptRewriter {
        should_remove_nested_level: level.is_some(),
        should_remove_nested_seed: seed.is_some(),
        ..ScriptRewriter::default()
    };
    let rewrite = rewriter.rewrite_block(&ScriptLine::parse_all(text), 1, path, true)?;
    let text = &rewrite.map_or_else(|| text.to_owned(), |lines| join_lines(&lines, text));
    let mut statements =
        [level.map(LevelReference::format_line), seed.map(|seed| format!("seed {seed}"))];
    let lines = Vec::from_iter(ScriptLine::parse_all(text).iter().map(|line| {
        let statement = match line.kind {
            LineKind::Level(_) => statements[0].take(),
            LineKind::Seed => statements[1].take(),
            _ => None,
        };
        statement.map_or(line.text.to_owned(), |statement| line.replace_statement(&statement))
    }));
    Ok(join_lines(&Vec::from_iter(statements.into_iter().flatten().chain(lines)), text))
}

/// Visits a script's lines in the order of play, and matches each hold with the [`InputSpan`] that
/// it produced.
#[derive(Default)]
struct ScriptRewriter<'a> {
    /// The spans of the holds that have not been visited yet.
    spans: &'a [InputSpan<'a>],
    /// The tick that the visited lines have reached, before the edit.
    tick: Tick,
    changed_ticks: Range<Tick>,
    /// The whole edited run, which supplies the inputs of `changed_ticks`, or `None` if those ticks
    /// are deleted.
    new_inputs: Option<&'a Inputs>,
    /// The statements to insert and their tick, until they have been inserted.
    insertion: Option<(Tick, Vec<String>)>,
    /// The tick whose labels are removed.
    label_removal_tick: Option<Tick>,
    /// Whether a `level` or `seed` line in an included file or a `repeat` block is removed.
    should_remove_nested_level: bool,
    should_remove_nested_seed: bool,
    included_texts: BTreeMap<PathBuf, Rc<str>>,
}

/// The new lines for a statement or a block, or `None` if it is unchanged.
type RewrittenLines = Option<Vec<String>>;

impl ScriptRewriter<'_> {
    /// Rewrites `lines`, which start at `first_line_number` in the file at `path`. `is_root` is set
    /// if they are the whole script.
    fn rewrite_block(
        &mut self,
        lines: &[ScriptLine],
        first_line_number: usize,
        path: &Path,
        is_root: bool,
    ) -> Result<RewrittenLines, Error> {
        let mut replacements = Vec::new();
        let (mut index, mut append_index) = (0, lines.len());
        while let Some(line) = lines.get(index) {
            let (start_tick, line_number) = (self.tick, first_line_number + index);
            let end_index = index + count_statement_lines(&lines[index..]);
            // An insertion at the start of a statement leaves that statement intact. At tick 0, an
            // included file may have `start` lines, which must stay before the first hold.
            let is_initial_include = start_tick == 0 && matches!(line.kind, LineKind::Include(_));
            let insertion =
                self.insertion.take_if(|(tick, _)| *tick == start_tick && !is_initial_include);
            let rewrite = match &line.kind {
                LineKind::Hold(..) | LineKind::HoldUntil(_) => {
                    self.rewrite_hold(line, line_number, path)
                }
                &LineKind::Repeat(count) => {
                    self.rewrite_repeat(&lines[index..end_index], count, line_number, path)?
                }
                LineKind::Include(name) => self.rewrite_include(line, name, path)?,
                LineKind::Label if self.label_removal_tick == Some(start_tick) => {
                    Some(extract_comment(line).collect())
                }
                LineKind::Level(_) if self.should_remove_nested_level && !is_root => {
                    Some(extract_comment(line).collect())
                }
                LineKind::Seed if self.should_remove_nested_seed && !is_root => {
                    Some(extract_comment(line).collect())
                }
                _ => None,
            };
            match insertion {
                Some((_, statements)) if self.tick > start_tick => {
                    replacements.push((index..index, indent_all(line.get_indent(), statements)))
                }
                Some(insertion) => self.insertion = Some(insertion),
                None => {}
            }
            replacements.extend(rewrite.map(|new_lines| (index..end_index, new_lines)));
            if self.tick > start_tick || self.tick > 0 && line.kind == LineKind::Label {
                append_index = end_index;
            }
            index = end_index;
        }
        if let Some((_, statements)) = self.insertion.take_if(|_| is_root) {
            replacements.push((append_index..append_index, statements));
        }
        Ok((!replacements.is_empty()).then(|| apply_replacements(lines, replacements)))
    }

    fn rewrite_hold(
        &mut self,
        line: &ScriptLine,
        line_number: usize,
        path: &Path,
    ) -> RewrittenLines {
        // A hold has no span if the script has failed before it, or if it has `until` and the run
        // has already finished.
        let (span, later_spans) = (self.spans.split_first())
            .filter(|(span, _)| (span.line_number, span.path) == (line_number, Some(path)))?;
        let Range { start, end } = span.ticks;
        (self.spans, self.tick) = (later_spans, end);
        let format_old_hold = |tick_count| format_hold((tick_count, span.input));
        let insertion = self.insertion.take_if(|(tick, _)| (start..end).contains(tick));
        let changed_count =
            end.min(self.changed_ticks.end).saturating_sub(start.max(self.changed_ticks.start));
        let statements = match (insertion, self.new_inputs) {
            (Some((tick, statements)), _) => {
                let head = (tick > start).then(|| format_old_hold(tick - start));
                head.into_iter().chain(statements).chain([format_old_hold(end - tick)]).collect()
            }
            _ if changed_count == 0 => return None,
            (None, Some(new_inputs)) => {
                let runs = Vec::from_iter(new_inputs.slice(start..end).iter_input_runs());
                if line.kind == LineKind::Hold(runs[0].0, runs[0].1) {
                    return None;
                }
                runs.into_iter().map(format_hold).collect()
            }
            (None, None) => {
                let tick_count = end - start - changed_count;
                Vec::from_iter((tick_count > 0).then(|| format_old_hold(tick_count)))
            }
        };
        let comment = match line.kind {
            LineKind::HoldUntil(condition) => format_line("# was: ", condition, line.comment),
            _ => line.comment.to_owned(),
        };
        // The comment stays with the first new line that still has the line's input.
        let has_old_input = |statement: &String| matches!(ScriptLine::parse(statement).kind, LineKind::Hold(_, input) if input == span.input);
        let comment_index = statements.iter().position(has_old_input).unwrap_or(0);
        let mut new_lines = indent_all(line.get_indent(), statements);
        match new_lines.get_mut(comment_index) {
            Some(new_line) => *new_line = format_line("", new_line, &comment),
            None if comment.is_empty() => {}
            None => new_lines.push(format_line(line.get_indent(), "", &comment)),
        }
        Some(new_lines)
    }

    /// Rewrites each iteration of the block in `lines`, and merges consecutive equal iterations
    /// into one `repeat` block.
    fn rewrite_repeat(
        &mut self,
        lines: &[ScriptLine],
        iteration_count: u64,
        line_number: usize,
        path: &Path,
    ) -> Result<RewrittenLines, Error> {
        let [header, body @ .., footer] = lines else { return Ok(None) };
        // Each group is a rewritten body, and the number of consecutive iterations that share it.
        let (mut groups, mut deleted_body) = (Vec::<(RewrittenLines, u64)>::new(), None);
        let mut remaining_count = iteration_count;
        while remaining_count > 0 {
            let start_tick = self.tick;
            let rewrite = self.rewrite_block(body, line_number + 1, path, false)?;
            // Once an iteration plays no ticks, no later one does.
            let count = if self.tick == start_tick { remaining_count } else { 1 };
            remaining_count -= count;
            let is_deleted = self.new_inputs.is_none()
                && self.changed_ticks.contains(&start_tick)
                && (start_tick + 1..=self.changed_ticks.end).contains(&self.tick);
            match groups.last_mut() {
                _ if is_deleted => deleted_body = rewrite,
                Some(group) if group.0 == rewrite => group.1 += count,
                _ => groups.push((rewrite, count)),
            }
        }
        if groups == [(None, iteration_count)] {
            return Ok(None);
        }
        if groups.is_empty() {
            // The comments and expectations of a deleted block are kept once.
            groups.push((deleted_body, 1));
        }
        let (indent, mut new_lines) = (header.get_indent(), Vec::new());
        let first_line = body.iter().find(|line| !line.text.trim().is_empty());
        let body_indent = first_line.map_or("", ScriptLine::get_indent);
        for (group_index, (rewrite, count)) in groups.into_iter().enumerate() {
            let group_lines =
                rewrite.unwrap_or_else(|| body.iter().map(|line| line.text.to_owned()).collect());
            let [header_comment, footer_comment] =
                [header, footer].map(|line| if group_index == 0 { line.comment } else { "" });
            if count > 1 {
                new_lines.push(format_line(indent, &format!("repeat {count}"), header_comment));
                new_lines.extend(group_lines);
                new_lines.push(format_line(indent, "end", footer_comment));
            } else {
                new_lines.extend(extract_comment(header).filter(|_| group_index == 0));
                new_lines.extend(group_lines.into_iter().map(|line| {
                    line.strip_prefix(body_indent)
                        .map_or(line.clone(), |rest| indent.to_owned() + rest)
                }));
                new_lines.extend(extract_comment(footer).filter(|_| group_index == 0));
            }
        }
        Ok(Some(new_lines))
    }

    /// If the edit changes the included file `name`, returns a changed copy of its lines. Other
    /// scripts may include that file too, so it is never modified.
    fn rewrite_include(
        &mut self,
        line: &ScriptLine,
        name: &str,
        path: &Path,
    ) -> Result<RewrittenLines, Error> {
        let included_path = path.with_file_name("").join(name);
        let text = match self.included_texts.get(&included_path) {
            Some(text) => text.clone(),
            None => files::read_text(&included_path, MAX_SCRIPT_BYTES)?.into(),
        };
        self.included_texts.insert(included_path.clone(), text.clone());
        let rewrite =
            self.rewrite_block(&ScriptLine::parse_all(&text), 1, &included_path, false)?;
        // A path in the copy is relative to the included file, and must become relative to `path`.
        let rebase_path = |text: String| {
            let line = ScriptLine::parse(&text);
            let (keyword, target) = match &line.kind {
                LineKind::Include(target) => ("include", target),
                LineKind::Level(target)
                    if included_path.with_file_name("").join(target).exists() =>
                {
                    ("level", target)
                }
                _ => return text,
            };
            let target = Path::new(name).with_file_name("").join(target);
            let target = target.to_string_lossy().replace('\\', "/");
            line.replace_statement(&format!(
                "{keyword} {}",
                quote_path_or_name(&target).unwrap_or(target)
            ))
        };
        Ok(rewrite.map(|new_lines| {
            let note = format_line("# copied from ", name, line.comment);
            indent_all(
                line.get_indent(),
                [note].into_iter().chain(new_lines.into_iter().map(rebase_path)),
            )
        }))
    }
}

/// Returns the number of lines in the statement that starts `lines`: a whole `repeat` block, or
/// one.
fn count_statement_lines(lines: &[ScriptLine]) -> usize {
    let mut depth = 0;
    let last_index = lines.iter().position(|line| {
        depth += i32::from(matches!(line.kind, LineKind::Repeat(_)));
        depth -= i32::from(line.kind == LineKind::End);
        depth <= 0
    });
    last_index.map_or(lines.len(), |index| index + 1)
}

/// Returns the comment of `line` as a line of its own, if there is one.
fn extract_comment(line: &ScriptLine) -> impl Iterator<Item = String> + use<> {
    (!line.comment.is_empty()).then(|| line.replace_statement("")).into_iter()
}

fn indent_all(indent: &str, statements: impl IntoIterator<Item = String>) -> Vec<String> {
    statements.into_iter().map(|statement| format_line(indent, &statement, "")).collect()
}

/// Replaces each range of `lines`. Where a change leaves two adjacent holds with the same input,
/// they are merged, unless both have a comment.
fn apply_replacements(
    lines: &[ScriptLine],
    mut replacements: Vec<(Range<usize>, Vec<String>)>,
) -> Vec<String> {
    fn push_merged(output: &mut Vec<String>, text: &str) {
        let (previous, line) =
            (output.last().map(|text| ScriptLine::parse(text)), ScriptLine::parse(text));
        if let Some(previous) = previous
            && let LineKind::Hold(previous_count, previous_input) = previous.kind
            && let LineKind::Hold(tick_count, input) = line.kind
            && input == previous_input
            && (previous.comment.is_empty() || line.comment.is_empty())
        {
            let commented_line = if line.comment.is_empty() { previous } else { line };
            let merged = commented_line
                .replace_statement(&format_hold((previous_count + tick_count, input)));
            output.pop();
            output.push(merged);
        } else {
            output.push(text.to_owned());
        }
    }
    replacements.push((lines.len()..lines.len(), Vec::new()));
    replacements.sort_by_key(|(range, _)| (range.start, range.end));
    let (mut output, mut copied_count) = (Vec::new(), 0);
    for (range, new_lines) in replacements {
        if let [first, rest @ ..] = &lines[copied_count..range.start] {
            push_merged(&mut output, first.text);
            output.extend(rest.iter().map(|line| line.text.to_owned()));
        }
        new_lines.iter().for_each(|line| push_merged(&mut output, line));
        copied_count = range.end;
    }
    output
}
