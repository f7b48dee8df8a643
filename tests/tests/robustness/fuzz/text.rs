//! Text mutators that preserve most of a file's structure.

use std::ops::Range;

use fastrand::Rng;

/// Numbers at and around the limits of the file formats and of machine types.
pub const BOUNDARY_NUMBERS: [&str; 30] = [
    "0",
    "-0.0",
    "1",
    "-1",
    "2",
    "0.5",
    "0.01",
    "0.0001",
    "1e-9",
    "1e-320",
    "0.3",
    "12",
    "13",
    "64",
    "90",
    "180",
    "360",
    "600",
    "1000",
    "10000",
    "100000",
    "-100000",
    "100001",
    "5184000",
    "4294967296",
    "18446744073709551616",
    "1e308",
    "nan",
    "inf",
    "-inf",
];

/// Control characters, unusual Unicode and delimiters, which parsers often mishandle.
pub const EDGE_CASE_FRAGMENTS: [&str; 36] = [
    "",
    " ",
    "\n",
    "\r",
    "\t",
    "\0",
    "\u{1b}[2J",
    "\u{9b}",
    "\u{202e}",
    "\u{feff}",
    "é",
    "İ",
    "🙂",
    "e\u{301}",
    "\"",
    "'",
    "\\",
    "[",
    "]",
    "{",
    "}",
    "(",
    ")",
    "<<",
    ">>",
    "=",
    ",",
    ".",
    "-",
    "#",
    "//",
    "$",
    ":",
    "[/]",
    "../",
    "%",
];

/// The lines and tokens of the sample files, which mutations insert into other samples.
pub struct Corpus {
    lines: Vec<String>,
    tokens: Vec<String>,
}

/// Returns the byte range of each number or word in `text`.
fn find_token_ranges(text: &str) -> Vec<Range<usize>> {
    let is_separator = |character: char| !character.is_alphanumeric() && !"._-".contains(character);
    let mut start = 0;
    let ends = text.match_indices(is_separator).chain([(text.len(), "")]);
    let spans =
        ends.map(|(end, separator)| std::mem::replace(&mut start, end + separator.len())..end);
    spans.filter(|span| !span.is_empty()).collect()
}

pub fn choose_string<'a>(candidates: &[&'a str], rng: &mut Rng) -> &'a str {
    candidates[rng.usize(..candidates.len())]
}

/// Inserts, replaces or removes a few characters, or truncates the text.
pub fn mutate_characters(text: &str, rng: &mut Rng) -> String {
    let start = text.floor_char_boundary(rng.usize(..=text.len()));
    let length = [0, 0, 1, 1, 3, 20, text.len()][rng.usize(..7)];
    let fragment =
        choose_string(&EDGE_CASE_FRAGMENTS, rng).repeat([1, 1, 1, 1, 2, 40, 5000][rng.usize(..7)]);
    [&text[..start], &fragment, &text[text.floor_char_boundary(start + length)..]].concat()
}

impl Corpus {
    pub fn from_samples(samples: &[String]) -> Self {
        let text = samples.join("\n");
        let lines = text.lines().filter(|line| !line.is_empty() && !line.starts_with('#'));
        let lines: Vec<_> = lines.map(|line| format!("{line}\n")).collect();
        let uncommented_text = lines.concat();
        Self {
            tokens: find_token_ranges(&uncommented_text)
                .into_iter()
                .map(|span| uncommented_text[span].to_owned())
                .collect(),
            lines,
        }
    }

    /// Returns `text` with one random mutation of a number, a word, some lines or some characters.
    pub fn mutate(&self, text: &str, rng: &mut Rng) -> String {
        let (number_spans, word_spans): (Vec<_>, Vec<_>) = find_token_ranges(text)
            .into_iter()
            .partition(|span| text[span.clone()].parse::<f64>().is_ok());
        let replace = |span: Range<usize>, replacement: &str| {
            [&text[..span.start], replacement, &text[span.end..]].concat()
        };
        match (rng.u32(..10), rng.choice(number_spans), rng.choice(word_spans)) {
            (0..3, Some(span), _) => replace(span, choose_string(&BOUNDARY_NUMBERS, rng)),
            (3..5, Some(span), _) => {
                let factor = [-1.0, 0.001, 0.1, 0.5, 0.999, 2.0, 10.0, 100.0][rng.usize(..8)];
                replace(span.clone(), &(text[span].parse::<f64>().unwrap() * factor).to_string())
            }
            (5, _, Some(span)) => replace(span, rng.choice(&self.tokens).unwrap()),
            (6..9, ..) if !text.is_empty() => self.mutate_lines(text, rng),
            _ => mutate_characters(text, rng),
        }
    }

    /// Deletes or duplicates a few lines of `text`, or inserts a few lines from the corpus.
    fn mutate_lines(&self, text: &str, rng: &mut Rng) -> String {
        let mut lines: Vec<_> = text.split_inclusive('\n').collect();
        let mut choose_range = |line_count: usize| {
            let start = rng.usize(..line_count);
            start..line_count.min(start + [1, 1, 2, 5][rng.usize(..4)])
        };
        let (target_range, source_range, corpus_range) =
            (choose_range(lines.len()), choose_range(lines.len()), choose_range(self.lines.len()));
        let (replaced_range, new_lines) = match rng.u32(..4) {
            0 => (target_range, Vec::new()),
            1 => (target_range.start..target_range.start, lines[source_range].to_vec()),
            _ => (
                target_range.start..target_range.start,
                self.lines[corpus_range].iter().map(String::as_str).collect(),
            ),
        };
        lines.splice(replaced_range, new_lines);
        lines.concat()
    }
}
