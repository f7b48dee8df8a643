//! Divides a Yarn script into nodes, and computes each line's nesting depth from its indentation:
//! the number of options (`->` choices) whose bodies contain it.
//!
//! An option's body starts with the next line, if that line is indented more than the option, and
//! ends before the first line that is indented less than the body's first line. Yarn counts a tab
//! as 8 spaces and other whitespace as text, which is not what most text editors show.

use std::cmp::Reverse;
use std::collections::BTreeSet;

use crate::error::ScriptError;
use crate::font_coverage::is_zero_width;
use crate::lexer::{Token, TokenKind, tokenize};

/// The candidate widths of a tab, in columns. The first is Yarn's, and wins a tie in
/// [`Layout::get_cost`].
const TAB_WIDTHS: [usize; 3] = [8, 4, 2];
/// The characters that are measured as a tab: a tab, the em spaces and the ideographic space.
const TAB_CHARACTERS: [char; 4] = ['\t', '\u{2001}', '\u{2003}', '\u{3000}'];

#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum LineKind {
    Header,
    /// `---`.
    BodyStart,
    Body,
    /// `===`.
    BodyEnd,
}

/// A line that is not blank, a comment or a file tag.
pub(crate) struct SourceLine<'a> {
    pub number: usize,
    pub kind: LineKind,
    indentation: &'a str,
    /// The line without surrounding whitespace. Only a body line keeps its comment.
    pub code: &'a str,
    /// The number of options whose body contains this line.
    pub depth: usize,
    /// Whether this is an option that starts a new group only because a blank line precedes it.
    pub splits_option_group: bool,
}

impl<'a> SourceLine<'a> {
    /// Returns the tokens of a body line, or no tokens for any other line.
    pub fn iter_tokens(&self) -> impl Iterator<Item = Token<'a>> + Clone + use<'a> {
        tokenize(if self.kind == LineKind::Body { self.code } else { "" })
    }

    pub fn is_option(&self) -> bool {
        self.iter_tokens().any(|token| token.kind == TokenKind::Arrow)
    }

    fn measure_indentation(&self, tab_width: usize) -> usize {
        self.indentation.chars().fold(0, |width, character| match character {
            _ if TAB_CHARACTERS.contains(&character) => (width + 1).next_multiple_of(tab_width),
            _ => width + usize::from(!is_zero_width(character)),
        })
    }
}

/// The lines of a script with their option depths, and the problems with its indentation.
#[derive(Default)]
pub(crate) struct Outline<'a> {
    pub lines: Vec<SourceLine<'a>>,
    pub warnings: Vec<ScriptError>,
    errors: Vec<ScriptError>,
}

impl<'a> Outline<'a> {
    pub fn parse(source: &'a str) -> Result<Self, Vec<ScriptError>> {
        let mut outline = Self::default();
        let (mut body_start_index, mut follows_blank_line) = (None, false);
        for (line, number) in source.lines().zip(1..) {
            let is_blank = |character: char| character.is_whitespace() || is_zero_width(character);
            let code = line.trim_start_matches(is_blank);
            let indentation = &line[..line.len() - code.len()];
            let uncommented_code = code.split("//").next().unwrap_or_default().trim_end();
            if uncommented_code.is_empty() || outline.lines.is_empty() && code.starts_with('#') {
                follows_blank_line |= code.is_empty();
                continue;
            }
            let kind = match (uncommented_code, body_start_index) {
                ("---", None) => LineKind::BodyStart,
                (_, None) => LineKind::Header,
                ("---", Some(_)) => {
                    return Err(vec![(number, "the previous node needs `===` at its end".into())]);
                }
                ("===", Some(_)) => LineKind::BodyEnd,
                (_, Some(_)) => LineKind::Body,
            };
            match kind {
                LineKind::BodyStart => body_start_index = Some(outline.lines.len() + 1),
                LineKind::BodyEnd => outline.resolve_depths(body_start_index.take()),
                _ => {}
            }
            let code = if kind == LineKind::Body { code.trim_end() } else { uncommented_code };
            // `resolve_depths` clears this flag unless the line continues an option group.
            let splits_option_group =
                std::mem::take(&mut follows_blank_line) && kind == LineKind::Body;
            let depth = 0;
            outline.lines.push(SourceLine {
                number,
                kind,
                indentation,
                code,
                depth,
                splits_option_group,
            });
        }
        outline.resolve_depths(body_start_index);
        if outline.errors.is_empty() { Ok(outline) } else { Err(outline.errors) }
    }

    /// Sets the depths of the body that starts at `start_index`, by the most plausible tab width.
    fn resolve_depths(&mut self, start_index: Option<usize>) {
        let Some(start_index) = start_index else { return };
        let lines = &mut self.lines[start_index..];
        let layouts = TAB_WIDTHS.map(|tab_width| Layout::compute(lines, tab_width));
        let layout = layouts.iter().min_by_key(|layout| layout.get_cost()).unwrap_or(&layouts[0]);
        let is_ambiguous = |&index: &usize| {
            layouts.iter().any(|candidate| candidate.depths[index] != layout.depths[index])
        };
        self.warnings.extend((0..lines.len()).find(is_ambiguous).map(|index| {
            let message = format!(
                "this node mixes tabs and spaces, so the option that contains this line depends on the tab width, which was taken to be {}; indent with only tabs or only spaces",
                layout.tab_width
            );
            (lines[index].number, message)
        }));
        for &(index, option_index) in &layout.misaligned_lines {
            let (line, first_line) = (&lines[index], &lines[option_index + 1]);
            let cause = format!(
                "this line is indented more than the option on line {} but less than line {}",
                lines[option_index].number, first_line.number
            );
            if first_line.indentation.starts_with(line.indentation) || line.is_option() {
                let message = format!(
                    "{cause}, so it is not part of that option; align it with one of those lines"
                );
                self.warnings.push((line.number, message));
            } else {
                let message = format!(
                    "{cause}, which uses other whitespace characters; indent with only tabs or only spaces"
                );
                self.errors.push((line.number, message));
            }
        }
        for (index, line) in lines.iter_mut().enumerate() {
            line.depth = layout.depths[index];
            line.splits_option_group &= layout.continues_group[index];
            self.warnings.extend(line.splits_option_group.then(|| {
                let message = "the blank line before this option starts a new set of choices, so the player must choose from both sets; remove the blank line, or put a line of dialogue between the sets";
                (line.number, message.to_owned())
            }));
        }
    }
}

/// The structure of one node's body for one tab width.
#[derive(Default)]
struct Layout {
    tab_width: usize,
    /// The depth of each line.
    depths: Vec<usize>,
    /// Whether each line is an option whose previous sibling statement is an option too.
    continues_group: Vec<bool>,
    /// `(line_index, option_index)` for each line that is indented more than an option but less
    /// than that option's body.
    misaligned_lines: Vec<(usize, usize)>,
    single_option_group_count: usize,
    /// The distinct numbers of columns by which a body is indented from its option.
    indent_steps: BTreeSet<usize>,
}

impl Layout {
    fn compute(lines: &[SourceLine], tab_width: usize) -> Self {
        let mut layout = Self { tab_width, ..Self::default() };
        let widths = Vec::from_iter(lines.iter().map(|line| line.measure_indentation(tab_width)));
        // The indices of the options whose bodies are open, and the size of the open option group
        // at each depth.
        let (mut open_options, mut group_sizes) = (Vec::new(), Vec::new());
        let mut previous_option = None;
        for (index, (line, &width)) in lines.iter().zip(&widths).enumerate() {
            if let Some(option_index) = previous_option.filter(|&option| widths[option] < width) {
                open_options.push(option_index);
                layout.indent_steps.insert(width - widths[option_index]);
            }
            let mut closed_option = None;
            while let Some(option) = open_options.pop_if(|option| width < widths[*option + 1]) {
                closed_option = Some(option);
            }
            let misaligned_option = closed_option.filter(|&option| widths[option] < width);
            layout.misaligned_lines.extend(misaligned_option.map(|option| (index, option)));
            let (depth, is_option) = (open_options.len(), line.is_option());
            group_sizes.resize(group_sizes.len().max(depth + 1), 0);
            layout.close_groups(group_sizes.drain(depth + usize::from(is_option)..));
            if is_option {
                group_sizes[depth] += 1;
            }
            layout.continues_group.push(is_option && group_sizes[depth] > 1);
            layout.depths.push(depth);
            previous_option = is_option.then_some(index);
        }
        layout.close_groups(group_sizes.into_iter());
        layout
    }

    fn close_groups(&mut self, sizes: impl Iterator<Item = usize>) {
        self.single_option_group_count += sizes.filter(|&size| size == 1).count();
    }

    /// Returns a key that is lower for a more plausible layout. A wrong tab width misaligns lines,
    /// splits option groups, makes the indent steps uneven, or moves lines out of their option. A
    /// width under 4 is rare, and is chosen only to avoid misaligned lines or split groups.
    fn get_cost(&self) -> impl Ord + use<> {
        (
            self.misaligned_lines.len(),
            self.single_option_group_count,
            self.tab_width < 4,
            self.indent_steps.len(),
            Reverse(self.depths.iter().sum::<usize>()),
        )
    }
}
