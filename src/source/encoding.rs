//! Bytes to text, by the byte order mark, as kubectl decodes them.

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Encoding {
    Utf8,
    Utf8Bom,
    Utf16Le,
    Utf16Be,
    /// Not valid in its encoding. U+FFFD stands for each bad sequence, so the bytes cannot be written back.
    Garbled,
}

pub const UTF8_BOM: &[u8] = b"\xEF\xBB\xBF";

impl Encoding {
    /// The reverse of [`decode`], except for garbled text.
    pub fn encode(self, text: &str) -> Vec<u8> {
        let units = || std::iter::once(0xFEFF).chain(text.encode_utf16());
        match self {
            Self::Utf8 | Self::Garbled => text.into(),
            Self::Utf8Bom => [UTF8_BOM, text.as_bytes()].concat(),
            Self::Utf16Le => units().flat_map(u16::to_le_bytes).collect(),
            Self::Utf16Be => units().flat_map(u16::to_be_bytes).collect(),
        }
    }
}

pub fn decode(mut bytes: Vec<u8>) -> (String, Encoding) {
    let encoding = match bytes.as_slice() {
        [0xFF, 0xFE, rest @ ..] => return decode_utf16(rest, u16::from_le_bytes, Encoding::Utf16Le),
        [0xFE, 0xFF, rest @ ..] => return decode_utf16(rest, u16::from_be_bytes, Encoding::Utf16Be),
        marked if marked.starts_with(UTF8_BOM) => {
            bytes.drain(..UTF8_BOM.len());
            Encoding::Utf8Bom
        }
        _ => Encoding::Utf8,
    };
    match String::from_utf8(bytes) {
        Ok(text) => (text, encoding),
        Err(error) => (String::from_utf8_lossy(error.as_bytes()).into_owned(), Encoding::Garbled),
    }
}

fn decode_utf16(bytes: &[u8], unit: fn([u8; 2]) -> u16, encoding: Encoding) -> (String, Encoding) {
    let (pairs, odd_byte) = bytes.as_chunks::<2>();
    let units: Vec<u16> = pairs.iter().copied().map(unit).collect();
    match String::from_utf16(&units) {
        Ok(text) if odd_byte.is_empty() => (text, encoding),
        Ok(text) => (text + "\u{FFFD}", Encoding::Garbled),
        Err(_) => (String::from_utf16_lossy(&units), Encoding::Garbled),
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_mark_picks_the_encoding_and_is_dropped() {
        assert_eq!(decode(b"a".to_vec()), ("a".into(), Encoding::Utf8));
        assert_eq!(decode(b"\xEF\xBB\xBFa".to_vec()), ("a".into(), Encoding::Utf8Bom));
        assert_eq!(decode(b"\xFF\xFE\xE9\0".to_vec()), ("é".into(), Encoding::Utf16Le));
        assert_eq!(decode(b"\xFE\xFF\0\xE9".to_vec()), ("é".into(), Encoding::Utf16Be));
    }

    #[test]
    fn bad_bytes_are_marked_not_lost() {
        assert_eq!(decode(b"caf\xE9".to_vec()), ("caf\u{FFFD}".into(), Encoding::Garbled));
        assert_eq!(decode(b"\xFF\xFEa\0b".to_vec()), ("a\u{FFFD}".into(), Encoding::Garbled));
    }
}
