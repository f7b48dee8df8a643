//! Suggests a correction for a misspelled name.

/// Returns the candidate with the smallest edit distance to `misspelled`, if that distance is at
/// most 1, or at most a third of the longer name's length.
pub fn find_closest_name<'a>(
    misspelled: &str,
    candidates: impl IntoIterator<Item = &'a str>,
) -> Option<&'a str> {
    const MAX_NAME_BYTES: usize = 64;
    if misspelled.len() > MAX_NAME_BYTES {
        return None;
    }
    let distances = candidates
        .into_iter()
        .filter(|name| name.len() <= MAX_NAME_BYTES)
        .map(|name| (strsim::damerau_levenshtein(misspelled, name), name));
    let is_close = |&(distance, name): &(usize, &str)| {
        distance <= (misspelled.len().max(name.len()) / 3).max(1)
    };
    distances.filter(is_close).min_by_key(|&(distance, _)| distance).map(|(_, name)| name)
}

/// Formats an error for `unknown_name`, a name of the given `category` such as "signal". It
/// suggests the closest of `candidates`, or else lists them if they are few.
pub fn format_unknown_name(category: &str, unknown_name: &str, candidates: &[&str]) -> String {
    const MAX_LISTED_NAMES: usize = 30;
    match find_closest_name(unknown_name, candidates.iter().copied()) {
        Some(name) => format!("unknown {category} `{unknown_name}`; did you mean `{name}`?"),
        None if candidates.is_empty() || candidates.len() > MAX_LISTED_NAMES => {
            format!("unknown {category} `{unknown_name}`")
        }
        None => format!(
            "unknown {category} `{unknown_name}`; expected one of `{}`",
            candidates.join("`, `")
        ),
    }
}
