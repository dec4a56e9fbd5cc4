//! Tokens to a tree, by the binding power of each sign.

use ecow::EcoString;

use super::scan::{Token, tokens};
use crate::source::Span;
use crate::support::limits;
use crate::yaml::Node;

pub enum Query {
    Current,
    Field(EcoString),
    Literal(Node),
    Index(i64),
    Slice([Option<i64>; 3]),
    /// `.`, `|`, `||`, `&&` or a comparison.
    Binary(&'static str, Box<Query>, Box<Query>),
    Not(Box<Query>),
    /// The last query, for each of the values that the first gives.
    Project(Box<Query>, Spread, Box<Query>),
    List(Vec<Query>),
    Map(Vec<(EcoString, Query)>),
    Call(EcoString, Vec<Query>),
    /// `&query`, which a function applies to each item.
    Reference(Box<Query>),
}

pub enum Spread {
    Items,
    Flattened,
    Values,
    Filtered(Box<Query>),
}

/// A sign that binds less ends a projection.
const PROJECTION_POWER: u8 = 10;

fn power(sign: &str) -> u8 {
    match sign {
        "|" => 1,
        "||" => 2,
        "&&" => 3,
        "==" | "!=" | "<" | "<=" | ">" | ">=" => 5,
        "[]" => 9,
        "*" => 20,
        "[?" => 21,
        "." => 40,
        "!" => 45,
        "[" => 55,
        _ => 0,
    }
}

/// `None` for a query that is malformed or too deep. Its literals stand at `span`.
pub fn parse(source: &str, span: Span) -> Option<Query> {
    let mut parser = Parser { tokens: tokens(source)?, position: 0, depth: 0, span };
    parser.expression(0).filter(|_| parser.position == parser.tokens.len())
}

struct Parser {
    tokens: Vec<Token>,
    position: usize,
    depth: usize,
    span: Span,
}

impl Parser {
    fn sign_at(&self, offset: usize) -> &'static str {
        if let Some(Token::Sign(sign)) = self.tokens.get(self.position + offset) { sign } else { "" }
    }

    fn next(&mut self) -> Token {
        self.position += 1;
        self.tokens.get(self.position - 1).cloned().unwrap_or(Token::End)
    }

    fn takes(&mut self, sign: &str) -> bool {
        let is_next = self.sign_at(0) == sign;
        self.position += usize::from(is_next);
        is_next
    }

    fn closed_by(&mut self, sign: &str, query: Query) -> Option<Query> {
        self.takes(sign).then_some(query)
    }

    fn deeper(&mut self) -> Option<()> {
        self.depth += 1;
        (self.depth <= limits::CEL_NESTING).then_some(())
    }

    fn expression(&mut self, least_power: u8) -> Option<Query> {
        let depth = self.depth;
        self.deeper()?;
        let mut left = self.operand()?;
        while power(self.sign_at(0)) > least_power {
            self.deeper()?;
            let Token::Sign(sign) = self.next() else { return None };
            left = self.continuation(left, sign)?;
        }
        self.depth = depth;
        Some(left)
    }

    fn operand(&mut self) -> Option<Query> {
        Some(match self.next() {
            Token::Literal(value) => Query::Literal(Node::from_json(&value, self.span)),
            Token::Name(name) if self.takes("(") => {
                Query::Call(name, if self.takes(")") { Vec::new() } else { self.list_until(")")? })
            }
            Token::Name(name) | Token::Quoted(name) => Query::Field(name),
            Token::Sign("@") => Query::Current,
            Token::Sign("&") => Query::Reference(self.expression(0)?.into()),
            Token::Sign("!") => Query::Not(self.expression(power("!"))?.into()),
            Token::Sign("(") => self.expression(0).and_then(|inner| self.closed_by(")", inner))?,
            Token::Sign("{") => self.map()?,
            Token::Sign("*") => self.project(Query::Current, Spread::Values, power("*"))?,
            Token::Sign("[") if !self.is_at_subscript() => Query::List(self.list_until("]")?),
            Token::Sign(sign @ ("[" | "[]" | "[?")) => self.continuation(Query::Current, sign)?,
            _ => return None,
        })
    }

    fn continuation(&mut self, left: Query, sign: &'static str) -> Option<Query> {
        match sign {
            "." if self.takes("*") => self.project(left, Spread::Values, power(".")),
            "." => Some(Query::Binary(sign, left.into(), self.after_dot(power(sign))?.into())),
            "[]" => self.project(left, Spread::Flattened, power(sign)),
            "[?" => {
                let condition = self.expression(0).and_then(|condition| self.closed_by("]", condition))?;
                self.project(left, Spread::Filtered(condition.into()), power(sign))
            }
            "[" => self.subscript(left),
            "*" | "!" => None,
            _ => Some(Query::Binary(sign, left.into(), self.expression(power(sign))?.into())),
        }
    }

    fn is_at_subscript(&self) -> bool {
        matches!(self.tokens.get(self.position), Some(Token::Number(_) | Token::Sign(":")))
            || (self.sign_at(0), self.sign_at(1)) == ("*", "]")
    }

    /// What follows `[`: a star, an index or a slice.
    fn subscript(&mut self, left: Query) -> Option<Query> {
        if self.takes("*") {
            return self.closed_by("]", left).and_then(|left| self.project(left, Spread::Items, power("*")));
        }
        let (mut bounds, mut colons) = ([None; 3], 0);
        loop {
            match self.next() {
                Token::Number(number) => *bounds.get_mut(colons)? = Some(number),
                Token::Sign(":") if colons < 2 => colons += 1,
                Token::Sign("]") => break,
                _ => return None,
            }
        }
        if colons == 0 {
            return Some(Query::Binary(".", left.into(), Query::Index(bounds[0]?).into()));
        }
        self.project(Query::Binary(".", left.into(), Query::Slice(bounds).into()), Spread::Items, power("*"))
    }

    fn project(&mut self, source: Query, spread: Spread, least_power: u8) -> Option<Query> {
        let each = match self.sign_at(0) {
            sign if power(sign) < PROJECTION_POWER => Query::Current,
            "[" | "[?" => self.expression(least_power)?,
            _ if self.takes(".") => self.after_dot(least_power)?,
            _ => return None,
        };
        Some(Query::Project(source.into(), spread, each.into()))
    }

    fn after_dot(&mut self, least_power: u8) -> Option<Query> {
        match self.tokens.get(self.position)? {
            Token::Name(_) | Token::Quoted(_) | Token::Sign("*") => self.expression(least_power),
            _ => match self.next() {
                Token::Sign("[") => self.list_until("]").map(Query::List),
                Token::Sign("{") => self.map(),
                _ => None,
            },
        }
    }

    fn list_until(&mut self, end: &str) -> Option<Vec<Query>> {
        let mut items = vec![self.expression(0)?];
        while self.takes(",") {
            items.push(self.expression(0)?);
        }
        self.takes(end).then_some(items)
    }

    fn map(&mut self) -> Option<Query> {
        let mut entries = Vec::new();
        while entries.is_empty() || self.takes(",") {
            let (Token::Name(name) | Token::Quoted(name)) = self.next() else { return None };
            self.takes(":").then_some(())?;
            entries.push((name, self.expression(0)?));
        }
        self.closed_by("}", Query::Map(entries))
    }
}
