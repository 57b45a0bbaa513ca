//! Telling ordinary words and names from text that someone or something made up at random.

use heck::ToSnakeCase;

/// For each letter from a to z, the letters that often follow it in English and in the names of software.
const FOLLOWERS: [&str; 26] = [
    "bcdfgiklmnprstuvwxy",
    "aeilorsuy",
    "acehikloprstuy",
    "abdeimorsuy",
    "abcdefglmnpqrstvwxy",
    "aefilortuy",
    "aeghilnorsu",
    "aeiortuy",
    "abcdefglmnoprstvxz",
    "aeosu",
    "aeisu",
    "adeilostuy",
    "abeilmopsuy",
    "acdefgiknostuvy",
    "abcdfgiklmnoprstuvwxy",
    "aehiloprstu",
    "lu",
    "abcdegikmnorstuvy",
    "acehiklopqstuwy",
    "acehilmoprstuwy",
    "abcdefgilmnprst",
    "aeio",
    "aehinos",
    "aceipty",
    "enpst",
    "aeio",
];

/// A longer run of letters is several words, which nobody writes so but in a password.
const LONGEST_WORD: usize = 14;

/// Whether it has a long run of letters and digits together.
pub(super) fn looks_random(text: &str) -> bool {
    let is_mixed = |run: &str| run.contains(|c: char| c.is_ascii_digit()) && run.contains(char::is_alphabetic);
    text.split(|c: char| !c.is_ascii_alphanumeric())
        .any(|run| run.len() >= 8 && is_mixed(run))
}

/// Whether it mixes capitals, small letters and digits, as password generators do.
pub(super) fn is_generated(text: &str) -> bool {
    let has_both_cases = text.contains(char::is_uppercase) && text.contains(char::is_lowercase);
    has_both_cases && text.contains(|c: char| c.is_ascii_digit()) && !reads_as_words(text)
}

/// Whether it is a word, a phrase, or a name that is made of words, such as `orders-eu` or `org.example.Driver`.
pub(super) fn reads_as_words(text: &str) -> bool {
    let is_plain = |c: char| c.is_ascii_alphanumeric() || " -_./:@,".contains(c);
    if !text.chars().all(is_plain) || looks_random(text) {
        return false;
    }
    let words = words_of(text);
    let letters: usize = words.iter().map(String::len).sum();
    // Random letters change their case all the time, which cuts them into tiny words.
    let has_real_words = !words.is_empty() && letters >= words.len() * 3;
    let pairs = words.iter().flat_map(|word| word.as_bytes().array_windows());
    let is_common = |[first, second]: &&[u8; 2]| FOLLOWERS[usize::from(first - b'a')].contains(char::from(*second));
    let common_pairs = pairs.filter(is_common).count();
    let all_pairs = letters - words.len();
    has_real_words && common_pairs * 4 >= all_pairs * 3 && !has_run_of_consonants(&words)
}

/// Five in a row are rare in a word, and common among random letters.
fn has_run_of_consonants(words: &[String]) -> bool {
    let mut runs = words.iter().flat_map(|word| word.split(['a', 'e', 'i', 'o', 'u', 'y']));
    runs.any(|run| run.len() >= 5)
}

pub(super) fn is_one_word(text: &str) -> bool {
    let is_letters = text.len() <= LONGEST_WORD && text.bytes().all(|byte| byte.is_ascii_alphabetic());
    is_letters && words_of(text).len() == 1 && reads_as_words(text)
}

/// Its runs of ASCII letters in lower case, cut where a capital starts a word.
pub(super) fn words_of(text: &str) -> Vec<String> {
    let snake = text.to_snake_case();
    let words = snake.split(|c: char| !c.is_ascii_lowercase());
    words.filter(|word| !word.is_empty()).map(Into::into).collect()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn settings_read_as_words() {
        for text in [
            "elasticsearch",
            "production-eu-west-1",
            "org.postgresql.Driver",
            "America/New_York",
            "SASL_PLAINTEXT",
            "RollingUpdate",
            "no-reply@example.com",
        ] {
            assert!(reads_as_words(text), "{text}");
        }
    }

    #[test]
    fn hardly_any_generated_password_reads_as_words() {
        let mut random = fastrand::Rng::with_seed(1);
        let generators = [
            fastrand::Rng::lowercase,
            fastrand::Rng::alphabetic,
            fastrand::Rng::alphanumeric,
        ];
        for generate in generators {
            let passwords = (0..2000).map(|_| (0..16).map(|_| generate(&mut random)).collect::<String>());
            let missed = passwords.filter(|password| reads_as_words(password)).count();
            assert!(missed <= 20, "{missed} of 2000");
        }
    }
}
