//! Bytes to text, by the byte order mark, as kubectl decodes them.

use encoding_rs::{UTF_8, UTF_16BE, UTF_16LE};

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Encoding {
    Utf8,
    Utf8Bom,
    Utf16Le,
    Utf16Be,
    /// Not valid in its encoding. U+FFFD stands for each bad sequence, so the bytes cannot be written back.
    Garbled,
}

const UTF8_BOM: &[u8] = b"\xEF\xBB\xBF";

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

pub fn decode(bytes: Vec<u8>) -> (String, Encoding) {
    let (text, by_mark, is_garbled) = UTF_8.decode(&bytes);
    let encoding = match by_mark {
        _ if is_garbled => Encoding::Garbled,
        utf16 if utf16 == UTF_16LE => Encoding::Utf16Le,
        utf16 if utf16 == UTF_16BE => Encoding::Utf16Be,
        _ if text.len() < bytes.len() => Encoding::Utf8Bom,
        _ => Encoding::Utf8,
    };
    (text.into_owned(), encoding)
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
