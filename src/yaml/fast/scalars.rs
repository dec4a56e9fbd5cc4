//! Plain, quoted and block scalars.

use ecow::EcoString;

use super::Reader;
use super::words::first_stop;
use crate::yaml::Node;

/// The length of the text before the first `:`, `#` or line break. Most are too short for `memchr` to pay.
fn length_before_stop(text: &[u8]) -> usize {
    let (words, rest) = text.as_chunks::<8>();
    for (index, word) in words.iter().enumerate() {
        if let length @ ..8 = first_stop(*word, b'\n' + 1, [b':', b'#']) {
            return index * 8 + length;
        }
    }
    words.len() * 8 + rest.iter().take_while(|byte| !b":#\n".contains(byte)).count()
}

/// One line break folds to a space, and each further one is kept.
fn push_fold(text: &mut String, breaks: usize) {
    if breaks == 1 { text.push(' ') } else { text.extend(std::iter::repeat_n('\n', breaks - 1)) }
}

impl Reader<'_> {
    pub(super) fn starts_plain(&self, offset: usize) -> bool {
        match self.byte(offset) {
            b'a'..=b'z' => true,
            b'-' => !self.is_blank(offset + 1),
            other => other.is_ascii_alphanumeric() || !b"?:,[]{}#&*!|>'\"%@` \n".contains(&other),
        }
    }

    /// Where unquoted text stops: at the colon of a key, a comment or the end of the line.
    fn plain_end(&self, mut offset: usize) -> usize {
        loop {
            offset += length_before_stop(&self.bytes[offset..]);
            match self.byte(offset) {
                b':' if !self.is_blank(offset + 1) => offset += 1,
                b'#' if self.byte(offset - 1) != b' ' => offset += 1,
                _ => return offset,
            }
        }
    }

    /// The text from `start` up to `stop`, whose end becomes the end of the last value.
    fn take_trimmed(&mut self, start: usize, stop: usize) -> &str {
        let text = self.text[start..stop].trim_ascii_end();
        self.last_end = start + text.len();
        text
    }

    #[inline]
    pub(super) fn plain_scalar(&mut self, start: usize, stop: usize) -> Node {
        let dialect = self.maps.dialect;
        let text = self.take_trimmed(start, stop);
        let (kind, text) = (dialect.resolve(text), crate::yaml::shared_text(text));
        Node::Scalar { span: self.span_from(start), kind, plain: true, text }
    }

    #[inline]
    pub(super) fn plain_on_one_line(&mut self) -> Option<Node> {
        let start = self.offset;
        self.starts_plain(start).then(|| {
            self.offset = self.plain_end(start);
            self.plain_scalar(start, self.offset)
        })
    }

    /// A plain value, with the lines that continue it.
    pub(super) fn plain(&mut self, parent: usize) -> Option<Node> {
        let start = self.offset;
        let first_line = self.plain_on_one_line()?;
        self.finish_line()?;
        if self.indent <= Some(parent) {
            return Some(first_line);
        }
        let mut text = first_line.text()?.to_owned();
        while self.indent > Some(parent) {
            let between = &self.bytes[self.last_end..self.offset];
            if between.contains(&b'#') {
                return None;
            }
            push_fold(&mut text, between.iter().filter(|&&byte| byte == b'\n').count());
            let line_start = self.offset;
            self.offset = self.plain_end(line_start);
            text.push_str(self.take_trimmed(line_start, self.offset));
            self.finish_line()?;
        }
        Some(Node::Scalar {
            span: self.span_from(start),
            kind: self.maps.dialect.resolve(&text),
            plain: true,
            text: crate::yaml::shared_text(&text),
        })
    }

    pub(super) fn quoted(&mut self) -> Option<Node> {
        let (start, quote) = (self.offset, self.byte(self.offset));
        let escape = if quote == b'"' { b'\\' } else { quote };
        let mut text = String::new();
        self.offset += 1;
        loop {
            let stop = self.offset + memchr::memchr3(quote, escape, b'\n', &self.bytes[self.offset..])?;
            let piece = &self.text[self.offset..stop];
            match (self.byte(stop), self.byte(stop + 1)) {
                (b'\n', _) => {
                    text.push_str(piece.trim_ascii_end());
                    push_fold(&mut text, self.pass_breaks(stop)?);
                }
                (b'\\', b'\n') => {
                    text.push_str(piece);
                    text.extend(std::iter::repeat_n('\n', self.pass_breaks(stop + 1)?.checked_sub(1)?));
                }
                (first, escaped) if first == b'\\' || (first, escaped) == (b'\'', b'\'') => {
                    text.push_str(piece);
                    text.push(match escaped {
                        b'n' => '\n',
                        b't' => '\t',
                        b'\\' | b' ' => escaped.into(),
                        _ if escaped == quote => quote.into(),
                        _ => return None,
                    });
                    self.offset = stop + 2;
                }
                _ => {
                    (self.offset, self.last_end) = (stop + 1, stop + 1);
                    let text = if text.is_empty() { EcoString::from(piece) } else { (text + piece).into() };
                    return Some(Node::string(text, self.span_from(start)));
                }
            }
        }
    }

    /// Moves from a line break inside quotes to the next text, and counts the breaks.
    fn pass_breaks(&mut self, first_break: usize) -> Option<usize> {
        let rest = &self.text[first_break..];
        let blank = &rest[..rest.len() - rest.trim_ascii_start().len()];
        self.offset = first_break + blank.len();
        // Text in the first column could be a document marker.
        (!blank.ends_with('\n')).then(|| blank.matches('\n').count())
    }

    pub(super) fn block_scalar(&mut self, parent: usize) -> Option<Node> {
        let start = self.offset;
        let (is_folded, is_stripped) = (self.byte(start) == b'>', self.byte(start + 1) == b'-');
        let header_end = self.after_spaces(start + 1 + usize::from(is_stripped));
        self.offset = header_end + 1;
        let indent = self.after_spaces(self.offset) - self.offset;
        if self.byte(header_end) != b'\n' || indent <= parent || self.byte(self.offset + indent) == b'\n' {
            return None;
        }
        let (mut text, mut breaks, mut was_indented) = (String::new(), 0, false);
        while self.offset < self.bytes.len() {
            let content = self.after_spaces(self.offset).min(self.offset + indent);
            let end = self.line_end(content);
            if content < end {
                if content < self.offset + indent {
                    break;
                }
                let is_indented = self.byte(content) == b' ';
                if is_folded && breaks > 0 && !is_indented && !was_indented {
                    push_fold(&mut text, breaks);
                } else {
                    text.extend(std::iter::repeat_n('\n', breaks));
                }
                text.push_str(&self.text[content..end]);
                (breaks, was_indented, self.last_end) = (0, is_indented, end);
            }
            breaks += 1;
            self.offset = end + 1;
        }
        text.push_str(if is_stripped { "" } else { "\n" });
        self.take_trimmed(start, self.last_end);
        let scalar = Node::string(text, self.span_from(start));
        self.find_content().map(|()| scalar)
    }
}
