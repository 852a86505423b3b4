//! The grammar of what operators work on: literals, paths, CASE, casts and intervals.

use sqlparser::tokenizer::Token;

use super::{Expr, ExprKind, Literal, Name, Path, Step, cursor::Parser};
use crate::{Error, Result, TimeUnit, Type};

/// The only words that need quotes to start a path, and only where no `.` follows.
const RESERVED: &str = "AND AS DISTINCT ELSE FROM HAVING OR SELECT THEN UNION WHEN WHERE";

impl Parser<'_> {
    pub fn operand(&mut self) -> Result<Expr> {
        let start = self.here();
        let mut kind = self.atom()?;
        while self.sees("::") {
            self.sink()?;
            let value = Box::new(Expr { kind, span: self.since(start) });
            self.advance();
            kind = ExprKind::Cast { value, ty: self.type_name()?, or_null: false };
        }
        Ok(Expr { kind, span: self.since(start) })
    }

    fn atom(&mut self) -> Result<ExprKind> {
        if let Some(literal) = self.literal()? {
            self.advance();
            return Ok(ExprKind::Literal(literal));
        }
        self.refuse(&["EXISTS ("], "the language has no correlated subqueries, so use IN or a SEMI JOIN")?;
        match (self.peek(0), self.peek(1)) {
            (Token::LParen, _) if self.sees_query() => Err(self.error("a subquery stands only in FROM, WITH and IN")),
            (Token::LParen, _) => Ok(self.enclosed(Self::expr)?.kind),
            (Token::Placeholder(_), _) => Ok(self.parameter()),
            (Token::Word(_), Token::Period) => self.path().map(ExprKind::Path),
            _ if self.sees_any(RESERVED) => Err(self.expected("an expression")),
            _ if self.sees("CASE") => self.case(),
            _ if self.sees("CAST (") || self.sees("TRY_CAST (") || self.sees("SAFE_CAST (") => self.cast(),
            (_, Token::Number(..) | Token::SingleQuotedString(_) | Token::LParen | Token::Placeholder(_))
                if self.sees("INTERVAL") =>
            {
                self.interval()
            }
            (Token::Word(_), Token::SingleQuotedString(_)) => self.typed_literal(),
            (Token::Word(_), Token::LParen) => self.call(),
            (Token::Word(_), _) => self.path().map(ExprKind::Path),
            _ => Err(self.expected("an expression")),
        }
    }

    /// The literal that the next token is, if it is one.
    fn literal(&self) -> Result<Option<Literal>> {
        let malformed = || self.error(format!("syntax error: {} is not a literal", self.spelling()));
        Ok(Some(match self.peek(0) {
            Token::Number(digits, false) => Literal::Number(digits.replace('_', "")),
            Token::SingleQuotedString(text) => Literal::Text(text.clone()),
            Token::HexStringLiteral(digits) if self.spelling().starts_with('0') => {
                Literal::Number(u64::from_str_radix(digits, 16).map_err(|_| malformed())?.to_string())
            }
            Token::HexStringLiteral(digits) => {
                let digit = |byte: Option<&u8>| char::from(*byte?).to_digit(16);
                let bytes = digits
                    .as_bytes()
                    .chunks(2)
                    .map(|pair| Some((digit(pair.first())? * 16 + digit(pair.get(1))?) as u8));
                Literal::Binary(bytes.collect::<Option<_>>().ok_or_else(malformed)?)
            }
            _ if self.sees("NULL") => Literal::Null,
            _ if self.sees_any("TRUE FALSE") => Literal::Bool(self.sees("TRUE")),
            _ => return Ok(None),
        }))
    }

    fn parameter(&mut self) -> ExprKind {
        let mut name = self.spelling()[1..].to_owned();
        if name.is_empty() {
            self.unnamed_parameters += 1;
            name = self.unnamed_parameters.to_string();
        }
        self.advance();
        ExprKind::Parameter(name)
    }

    pub fn path(&mut self) -> Result<Path> {
        let head = self.name()?;
        let mut steps = Vec::new();
        loop {
            steps.push(if self.eat("[ ]") {
                Step::Deeper
            } else if self.eat("[") {
                let index = self.expr()?;
                self.expect("]")?;
                Step::Lookup(index)
            } else if !self.sees(". *") && self.eat(".") {
                Step::Name(self.name()?)
            } else {
                return Ok(Path { span: self.since(head.span), head, steps });
            });
        }
    }

    fn case(&mut self) -> Result<ExprKind> {
        self.expect("CASE")?;
        let subject = if self.sees("WHEN") { None } else { Some(Box::new(self.expr()?)) };
        let mut branches = Vec::new();
        while branches.is_empty() || self.sees("WHEN") {
            self.expect("WHEN")?;
            let condition = self.expr()?;
            self.expect("THEN")?;
            branches.push((condition, self.expr()?));
        }
        let otherwise = self.after("ELSE", Self::expr)?.map(Box::new);
        self.expect("END")?;
        Ok(ExprKind::Case { subject, branches, otherwise })
    }

    fn cast(&mut self) -> Result<ExprKind> {
        let or_null = !self.sees("CAST");
        self.advance();
        self.enclosed(|p| {
            let value = Box::new(p.expr()?);
            p.expect("AS")?;
            Ok(ExprKind::Cast { value, ty: p.type_name()?, or_null })
        })
    }

    fn typed_literal(&mut self) -> Result<ExprKind> {
        let mut ty = self.type_name()?;
        let value = Box::new(Expr { span: self.here(), kind: self.atom()? });
        // A literal keeps every digit that it is written with, or it could never equal a value in nanoseconds.
        if let (
            Type::Time(unit @ TimeUnit::Micro) | Type::Timestamp { unit: unit @ TimeUnit::Micro, .. },
            ExprKind::Literal(Literal::Text(text)),
        ) = (&mut ty, &value.kind)
            && text
                .split_once('.')
                .is_some_and(|(_, fraction)| fraction.bytes().take_while(u8::is_ascii_digit).count() > 6)
        {
            *unit = TimeUnit::Nano;
        }
        Ok(ExprKind::Cast { value, ty, or_null: false })
    }

    fn interval(&mut self) -> Result<ExprKind> {
        self.expect("INTERVAL")?;
        let count = self.nested(Self::operand)?;
        let ExprKind::Literal(Literal::Text(text)) = &count.kind else {
            return Ok(ExprKind::Interval(vec![(count, self.name()?)]));
        };
        let span = count.span;
        let number = |digits: &str| match digits.parse::<i64>() {
            Ok(count) => Ok(Expr { kind: ExprKind::Literal(Literal::Number(count.to_string())), span }),
            Err(_) => {
                Err(Error::new(format!("an INTERVAL counts whole units, and {digits} is not a whole number")).at(span))
            }
        };
        let words: Vec<_> = text.split_whitespace().collect();
        Ok(ExprKind::Interval(match words.as_chunks() {
            ([], [count]) => vec![(number(count)?, self.name()?)],
            (pairs @ [_, ..], []) => {
                let part = |&[count, unit]: &[&str; 2]| Ok((number(count)?, Name { text: unit.into(), span }));
                pairs.iter().map(part).collect::<Result<_>>()?
            }
            _ => return Err(Error::new(format!("'{text}' is not an INTERVAL such as '1 year 2 days'")).at(span)),
        }))
    }
}
