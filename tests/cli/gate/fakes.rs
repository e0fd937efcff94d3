//! Credentials of the right shape, made at run time so that none is in this repository.

const B62: &str = "0123456789ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz";
const B36: &str = "0123456789abcdefghijklmnopqrstuvwxyz";
const BECH32: &str = "QPZRY9X8GF2TVDW0S3JN54KHCE6MUA7L";

/// Each rule's name and template.
pub fn templates() -> Vec<(&'static str, &'static str)> {
    let lines = include_str!("credentials.txt").lines().filter(|line| !line.starts_with('#'));
    lines.map(|line| line.split_once(' ').unwrap()).collect()
}

/// A GitHub token, different for each seed.
pub fn token(seed: u64) -> String {
    fill("ghp_{b62:30}{sum:github}", seed)
}

/// Fills a template as credentials.txt describes. Any other braces stay.
pub fn fill(template: &str, seed: u64) -> String {
    let mut random = fastrand::Rng::with_seed(seed);
    let fields = regex::Regex::new(r"\{(\w+:\w+|uuid|newline)\}").unwrap();
    let (mut text, mut copied) = (String::new(), 0);
    for field in fields.captures_iter(template) {
        text += &template[copied..field.get_match().start()];
        copied = field.get_match().end();
        text += &match field[1].split_once(':') {
            Some(("sum", kind)) => checksum(kind, &text),
            Some((name, length)) => {
                let letters = alphabet(name);
                (0..length.parse().unwrap()).map(|_| random.choice(&letters).unwrap()).collect()
            }
            None if &field[1] == "uuid" => {
                fill("{hex:8}-{hex:4}-4{hex:3}-a{hex:3}-{hex:12}", random.u64(..))
            }
            None => "\n".to_owned(),
        };
    }
    text + &template[copied..]
}

fn alphabet(name: &str) -> Vec<char> {
    let letters = match name {
        "digit" => B62[..10].to_owned(),
        "hex" => B36[..16].to_owned(),
        "HEX" => B62[..16].to_owned(),
        "letter" => B62[10..].to_owned(),
        "B32" => format!("{}234567", &B62[10..36]),
        "BECH" => BECH32.to_owned(),
        "b36" => B36.to_owned(),
        "b62" => B62.to_owned(),
        "b64" => format!("{B62}+/"),
        "pw" => format!("{B62}!@#$%^&*()-_=+[]{{}}:,.<>?|~"),
        "url" => format!("{B62}_-"),
        _ => panic!("there is no alphabet {name}"),
    };
    letters.chars().collect()
}

fn checksum(kind: &str, token: &str) -> String {
    let crc = |text: &str| crc32fast::hash(text.as_bytes());
    match kind {
        "github" => digits(crc(&token[4..]), B62, 6),
        "gitlab" => digits(crc(token), B36, 7),
        "grafana" => format!("_{:08x}", crc(token).swap_bytes()),
        "bech32" => digits(bech32_residue(token) ^ 1, BECH32, 6),
        _ => panic!("there is no checksum {kind}"),
    }
}

fn digits(number: u32, alphabet: &str, width: u32) -> String {
    let base = alphabet.len() as u64;
    let digit = |place| alphabet.as_bytes()[(u64::from(number) / base.pow(place) % base) as usize];
    (0..width).rev().map(|place| char::from(digit(place))).collect()
}

fn bech32_residue(token: &str) -> u32 {
    let (label, data) = token.rsplit_once('1').unwrap();
    let label: Vec<_> = label.to_lowercase().bytes().map(u32::from).collect();
    let mut values: Vec<_> = label.iter().map(|c| c / 32).collect();
    values.push(0);
    values.extend(label.iter().map(|c| c % 32));
    values.extend(data.chars().map(|c| BECH32.find(c).unwrap() as u32).chain([0; 6]));
    let mut state = 1;
    for value in values {
        let top = state >> 25;
        state = ((state % (1 << 25)) << 5) ^ value;
        let terms = [0x3b6a57b2, 0x26508e6d, 0x1ea119fa, 0x3d4233dd, 0x2a1462b3];
        for (bit, term) in terms.into_iter().enumerate() {
            state ^= term * ((top >> bit) & 1);
        }
    }
    state
}
