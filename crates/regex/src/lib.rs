//! Replaces the `regex` crate for Yarn Spinner, through `[patch]` in the workspace's manifest.
//!
//! Yarn has three short patterns, for which `regex` would add 300 kB to the browser's download.
//! Both crates give the same matches, so a project that depends on Teeter does not need the patch.

use std::ops::Deref;

/// The members of a character class for Unicode's `White_Space` property.
const WHITE_SPACE: &str = r"\t-\r \x85\xA0\u1680\u2000-\u200A\u2028\u2029\u202F\u205F\u3000";

/// A compiled regular expression.
#[derive(Clone, Debug)]
pub struct Regex(regex_lite::Regex);

impl Regex {
    /// Compiles `pattern`, in which `\s` must be followed by `*` or be inside a character class.
    /// `\s` matches Unicode white space, as in `regex`, whereas in `regex-lite` it is only ASCII.
    pub fn new(pattern: &str) -> Result<Self, regex_lite::Error> {
        let pattern = pattern.replace(r"\s*", r"[\s]*").replace(r"\s", WHITE_SPACE);
        regex_lite::Regex::new(&pattern).map(Self)
    }
}

impl Deref for Regex {
    type Target = regex_lite::Regex;

    fn deref(&self) -> &Self::Target {
        &self.0
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn white_space_class_agrees_with_the_standard_library() {
        let [repetition, class] = [r"^:\s*$", r"[\]|\s#]"].map(|text| Regex::new(text).unwrap());
        for character in '\0'..='\u{3100}' {
            let is_whitespace = character.is_whitespace();
            assert_eq!(repetition.is_match(&format!(":{character}")), is_whitespace);
            let is_member = is_whitespace || "]|#".contains(character);
            assert_eq!(class.is_match(&character.to_string()), is_member, "{character:?}");
        }
    }
}
