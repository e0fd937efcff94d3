//! Distinguishes a generated value from a placeholder or a name.

/// Words in placeholders. They count in one case or capitalised, which is rare in random text.
#[rustfmt::skip]
const PLACEHOLDER_WORDS: [&str; 20] = [
    "example", "sample", "dummy", "fake", "mock", "test", "your", "placeholder", "changeme",
    "redacted", "replace", "insert", "xxxxx", "foobar", "secret", "password", "token", "invalid",
    "deadbeef", "notreal",
];

/// The starts of random-looking examples in manuals: Stripe's, Grafana's, Telegram's, those
/// of Azure's two emulators and of the OAuth RFCs, MongoDB's, Django REST framework's, GitHub's,
/// Kubernetes' and AWS IAM's.
#[rustfmt::skip]
const PUBLISHED_EXAMPLES: [&str; 16] = [
    "4eC39HqLyjWD", "BQokikJOvBiI", "yscW25imSKJI", "HdqTcvCH1vGW", "Eby8vdM02xNO", "C2y6yDjf5/R+",
    "2YotnFZFEjr1", "tGzv3JOkF0XG", "7Fjfp0ZBr1Kt", "gX1fBat3bV", "mF_9.B5f-4.1", "D1fficultP",
    "9944b09199c6", "e72e16c7e42f", "MWYyZDFlMmU2", "h]6EszR}",
];

/// For each letter, those that commonly follow it in English words and in identifiers.
#[rustfmt::skip]
const FOLLOWERS: [&str; 26] = [
    "bcdfgiklmnprstuvwxy", "aeilorsuy", "acehiklortu", "adeiorsuy", "acdefglmnpqrstvwxy",
    "aefilortu", "aeghilnorsu", "aeiortu", "abcdefglmnoprstvxz", "aeosu", "aeis", "adeilostuy",
    "abeimopsu", "acdefgiknostuvy", "abcdfgiklmnoprstuvw", "aehiloprstu", "u",
    "acdegikmnorstuvy", "acehikopstuy", "acehilorstuy", "abcdegilmnprst", "aeio", "aehinors",
    "eipt", "eops", "ae",
];

pub fn is_placeholder(value: &[u8]) -> bool {
    let has_word = |word: &&str| {
        value.windows(word.len()).any(|here| {
            here.eq_ignore_ascii_case(word.as_bytes())
                && (here[1..] == word.as_bytes()[1..] || here.iter().all(u8::is_ascii_uppercase))
        })
    };
    // Long values get a longer allowance, since encoded structures do repeat a byte.
    let run = 8.max(value.len() / 4);
    let counts_by = |step: u8| {
        let mut runs = value
            .chunk_by(|a, b| b.to_ascii_lowercase().wrapping_sub(a.to_ascii_lowercase()) == step);
        runs.any(|found| found.len() >= run)
    };
    counts_by(0) || counts_by(1) || PLACEHOLDER_WORDS.iter().any(has_word) || is_published(value)
}

pub fn is_published(value: &[u8]) -> bool {
    let has = |piece: &&str| value.windows(piece.len()).any(|here| here == piece.as_bytes());
    PUBLISHED_EXAMPLES.iter().any(has)
}

/// The weaker test, for a value that has a vendor's prefix.
pub fn is_generated(value: &[u8]) -> bool {
    is_varied(value) && (is_mostly_hex(value) || rare_pair_share(value) >= 0.25)
}

/// The stronger test, for a value that is known only by its name or position.
pub fn is_random(value: &[u8]) -> bool {
    if !is_varied(value) || is_placeholder(value) {
        return false;
    }
    is_mostly_hex(value) || !is_hex(value) && rare_pair_share(value) >= 0.42
}

pub fn is_uuid(value: &[u8]) -> bool {
    value.split(|&b| b == b'-').map(<[u8]>::len).eq([8, 4, 4, 4, 12]) && is_hex(value)
}

/// A resource's or a field's name, such as `k8s-tls-v2`, whose abbreviations look random.
pub fn is_label(value: &[u8]) -> bool {
    let parts: Vec<_> = value.split(|b| b"-_.".contains(b)).collect();
    let is_short_word = |part: &&[u8]| {
        part.len() <= 8 && part.iter().all(|b| b.is_ascii_lowercase() || b.is_ascii_digit())
    };
    // Generated passwords come in groups too, but of one length.
    parts.len() >= 3
        && parts.iter().all(is_short_word)
        && parts.iter().any(|it| it.len() != parts[0].len())
}

/// Hex has too few letters for [`rare_pair_share`] to tell it from words, so its length decides.
fn is_mostly_hex(value: &[u8]) -> bool {
    let mut runs = value.split(|&b| !is_hex(&[b]));
    runs.any(|run| {
        run.len() >= 20.max(value.len() * 3 / 4) && run.iter().any(u8::is_ascii_alphabetic)
    })
}

fn is_hex(value: &[u8]) -> bool {
    value.iter().all(|&b| b.is_ascii_hexdigit() || b == b'-')
}

/// Whether it uses many different bytes, and is not one short piece over and over.
fn is_varied(value: &[u8]) -> bool {
    let distinct = value.iter().fold(0_u128, |set, b| set | 1 << (b & 127)).count_ones() as usize;
    let repeats = |period: usize| value[period..] == value[..value.len() - period];
    distinct >= (value.len() / 3).min(9) && !(1..=value.len() / 2).take(20).any(repeats)
}

/// The share of neighbouring letters and digits that words and numbers would not put together:
/// about 0.7 in random text, and under 0.3 in names.
fn rare_pair_share(value: &[u8]) -> f32 {
    let (pairs, rare) = letter_pairs(value);
    // A few pairs say little, as in a date or a version.
    rare as f32 / pairs.max(10) as f32
}

/// How many pairs of neighbouring letters and digits there are, and how many of them are rare.
pub fn letter_pairs(value: &[u8]) -> (u32, u32) {
    let (mut pairs, mut rare) = (0_u32, 0_u32);
    for &[a, b] in value.array_windows() {
        let is_rare = match (a, b) {
            _ if !(a.is_ascii_alphanumeric() && b.is_ascii_alphanumeric()) => continue,
            (b'0'..=b'9', b'0'..=b'9') => continue,
            (b'0'..=b'9', _) | (_, b'0'..=b'9') | (b'a'..=b'z', b'A'..=b'Z') => true,
            _ => {
                let followers = FOLLOWERS[usize::from(a.to_ascii_lowercase() - b'a')];
                !followers.as_bytes().contains(&b.to_ascii_lowercase())
            }
        };
        pairs += 1;
        rare += u32::from(is_rare);
    }
    (pairs, rare)
}
