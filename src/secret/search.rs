//! Searching a text for any of very many patterns, in little more memory than the patterns take.

use std::ops::Range;

/// In bytes. Shorter patterns are not searched for.
const SHORTEST_PATTERN: usize = 6;
/// With this many flags for each pattern, few places of an unrelated text need a closer look.
const FLAGS_PER_PATTERN: usize = 64;

pub(super) struct Search {
    /// Sorted, so that those which a text starts with are found by bisection.
    patterns: Vec<String>,
    /// By the hash of its first bytes, whether a pattern may start at a place. One bit each, to stay in the cache.
    may_start: Vec<u64>,
}

impl Search {
    pub fn new(mut patterns: Vec<String>) -> Self {
        patterns.retain(|pattern| pattern.len() >= SHORTEST_PATTERN);
        patterns.sort_unstable();
        patterns.dedup();
        let mut may_start = vec![0; (patterns.len() * FLAGS_PER_PATTERN).div_ceil(64).next_power_of_two()];
        for pattern in &patterns {
            let start = pattern.bytes().take(SHORTEST_PATTERN).fold(0, with_next_byte);
            let (word, bit) = flag_of(start, may_start.len());
            may_start[word] |= bit;
        }
        Self { patterns, may_start }
    }

    /// From left to right, the longest match at each place. They do not overlap.
    pub fn find_in(&self, text: &str) -> impl Iterator<Item = Range<usize>> {
        let mut searched_until = 0;
        self.candidates(text).filter_map(move |start| {
            if start < searched_until {
                return None;
            }
            let pattern = self.longest_prefix_of(&text.as_bytes()[start..])?;
            searched_until = start + pattern.len();
            Some(start..searched_until)
        })
    }

    /// Every pattern that lies in the text, also inside or across another.
    pub fn patterns_in(&self, text: &str) -> impl Iterator<Item = &str> {
        self.candidates(text).flat_map(move |start| {
            let longest = self.longest_prefix_of(&text.as_bytes()[start..]);
            std::iter::successors(longest, |longer| {
                self.longest_prefix_of(&longer.as_bytes()[..longer.len() - 1])
            })
        })
    }

    /// The offsets at which a pattern may start.
    fn candidates(&self, text: &str) -> impl Iterator<Item = usize> {
        let mut window = 0;
        text.bytes().enumerate().filter_map(move |(offset, byte)| {
            window = with_next_byte(window, byte);
            let (word, bit) = flag_of(window, self.may_start.len());
            let is_flagged = self.may_start[word] & bit != 0;
            is_flagged.then(|| (offset + 1).checked_sub(SHORTEST_PATTERN))?
        })
    }

    fn longest_prefix_of(&self, mut text: &[u8]) -> Option<&str> {
        while text.len() >= SHORTEST_PATTERN {
            let not_after = self.patterns.partition_point(|pattern| pattern.as_bytes() <= text);
            let nearest = self.patterns[..not_after].last()?;
            if text.starts_with(nearest.as_bytes()) {
                return Some(nearest);
            }
            // Any prefix of the text sorts before the nearest pattern, so it is a prefix of that one too.
            let shared = nearest.bytes().zip(text).take_while(|(one, other)| one == *other);
            text = &text[..shared.count()];
        }
        None
    }
}

/// The last `SHORTEST_PATTERN` bytes of a text, as one number.
fn with_next_byte(window: u64, byte: u8) -> u64 {
    (window << 8 | u64::from(byte)) & ((1 << (8 * SHORTEST_PATTERN)) - 1)
}

/// The position of a word of flags, and one bit in it. `word_count` is a power of two.
fn flag_of(window: u64, word_count: usize) -> (usize, u64) {
    const GOLDEN_RATIO: u64 = 0x9e37_79b9_7f4a_7c15;
    let hash = window.wrapping_mul(GOLDEN_RATIO);
    ((hash >> 26) as usize & (word_count - 1), 1 << (hash >> 58))
}

#[cfg(test)]
mod tests {
    use std::collections::BTreeSet;

    use super::*;

    #[test]
    fn it_finds_what_a_plain_search_finds() {
        let mut random = fastrand::Rng::with_seed(1);
        let mut text_of = |length: Range<usize>| -> String {
            let length = random.usize(length);
            (0..length).map(|_| ['a', 'é'][random.usize(..2)]).collect()
        };
        for _ in 0..200 {
            let patterns: Vec<_> = (0..30).map(|_| text_of(6..10)).collect();
            let text = text_of(0..60);
            let search = Search::new(patterns.clone());

            let inside: BTreeSet<_> = patterns
                .iter()
                .map(String::as_str)
                .filter(|it| text.contains(it))
                .collect();
            assert_eq!(search.patterns_in(&text).collect::<BTreeSet<_>>(), inside);

            let mut expected: Vec<Range<usize>> = Vec::new();
            for (start, _) in text.char_indices() {
                let lengths = patterns
                    .iter()
                    .filter(|it| text[start..].starts_with(*it))
                    .map(String::len);
                if expected.last().is_none_or(|last| last.end <= start) {
                    expected.extend(lengths.max().map(|length| start..start + length));
                }
            }
            assert_eq!(search.find_in(&text).collect::<Vec<_>>(), expected, "{text}");
        }
    }
}
