//! The checksums that some formats carry. Each takes a token that has matched its pattern.

const BASE62: &[u8] = b"0123456789ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz";
const BASE36: &[u8] = b"0123456789abcdefghijklmnopqrstuvwxyz";

fn number(digits: &[u8], alphabet: &[u8]) -> Option<u64> {
    digits.iter().try_fold(0, |value, digit| {
        Some(value * alphabet.len() as u64 + alphabet.iter().position(|d| d == digit)? as u64)
    })
}

fn crc(bytes: &[u8]) -> Option<u64> {
    Some(crc32fast::hash(bytes).into())
}

/// GitHub and npm: a four-byte prefix, a body, and the body's CRC-32 in six digits of base 62.
pub fn github(token: &[u8]) -> bool {
    let (body, sum) = token[4..].split_at(token.len() - 10);
    number(sum, BASE62) == crc(body)
}

/// GitLab's routable tokens end in the CRC-32 of all before, in seven digits of base 36.
pub fn gitlab(token: &[u8]) -> bool {
    let (body, sum) = token.split_at(token.len() - 7);
    number(sum, BASE36) == crc(body)
}

/// Grafana: an underscore, then the CRC-32 of all before it in hex, low byte first.
pub fn grafana(token: &[u8]) -> bool {
    let (body, sum) = token.split_at(token.len() - 9);
    number(&sum[1..], &BASE36[..16]) == Some(crc32fast::hash(body).swap_bytes().into())
}

/// Bech32, as BIP 173 defines it and age uses it.
pub fn bech32(token: &[u8]) -> bool {
    const ALPHABET: &[u8] = b"qpzry9x8gf2tvdw0s3jn54khce6mua7l";
    const GENERATOR: [u32; 5] = [0x3b6a_57b2, 0x2650_8e6d, 0x1ea1_19fa, 0x3d42_33dd, 0x2a14_62b3];
    let token = token.to_ascii_lowercase();
    let Some(separator) = memchr::memrchr(b'1', &token) else { return false };
    let (label, data) = (&token[..separator], &token[separator + 1..]);
    let data = data.iter().filter_map(|c| ALPHABET.iter().position(|d| d == c)).map(|v| v as u8);
    let label = label.iter().map(|b| b >> 5).chain([0]).chain(label.iter().map(|b| b & 31));
    let residue = label.chain(data).fold(1_u32, |state, value| {
        let terms = GENERATOR.iter().enumerate().filter(|(bit, _)| state >> (25 + bit) & 1 == 1);
        terms.fold((state & 0x1ff_ffff) << 5 ^ u32::from(value), |sum, (_, term)| sum ^ term)
    });
    residue == 1
}
