//! Tokens with their places, and the small steps that every rule of the grammar takes over them.

use sqlparser::{
    dialect::DuckDbDialect,
    tokenizer::{Location, Token, Tokenizer},
};

use super::Name;
use crate::{Error, Result, Span};

/// How deeply a tree may nest. Everything that reads a tree recurses, so this bounds the stack.
const MAX_DEPTH: usize = 128;

/// The bytes in a text. Its tokens can take a hundred times as many.
const MAX_LENGTH: usize = 4 << 20;

/// Words that go on with a query, so that they are aliases only after AS.
const CLAUSE_WORDS: &str = "AND ANTI AS ASOF BETWEEN COLLATE CROSS ELSE END EXCEPT FETCH FROM FULL GROUP HAVING IN \
    INNER INTERSECT INTO IS JOIN LATERAL LEFT LIKE LIMIT NATURAL NOT OFFSET OMIT ON OR ORDER OUTER OVER QUALIFY RIGHT \
    SELECT SEMI TABLESAMPLE THEN UNION USING WHEN WHERE WINDOW WITH WITHIN";

/// A place in a list of tokens.
pub struct Parser<'a> {
    sql: &'a str,
    /// Ends with [`Token::EOF`].
    tokens: Vec<(Token, Span)>,
    next: usize,
    /// How many nodes enclose the one being read.
    depth: usize,
    /// The depth of the deepest node beneath the one being read.
    deepest: usize,
    /// How many `?` have been read.
    pub unnamed_parameters: usize,
}

impl<'a> Parser<'a> {
    /// Reads all of `sql` by `rule`.
    pub fn whole<T>(sql: &'a str, rule: impl FnOnce(&mut Self) -> Result<T>) -> Result<T> {
        if sql.len() > MAX_LENGTH {
            return Err(Error::new(format!("the query is longer than {} MiB", MAX_LENGTH >> 20)));
        }
        let mut parser = Self { sql, tokens: tokenize(sql)?, next: 0, depth: 0, deepest: 0, unnamed_parameters: 0 };
        let tree = rule(&mut parser)?;
        if *parser.peek(0) == Token::EOF { Ok(tree) } else { Err(parser.expected("the end of the query")) }
    }

    /// The token `ahead` places after the next.
    pub fn peek(&self, ahead: usize) -> &Token {
        self.tokens.get(self.next + ahead).map_or(&Token::EOF, |(token, _)| token)
    }

    /// The place of the next token.
    pub fn here(&self) -> Span {
        self.tokens[self.next].1
    }

    /// The next token as it was written.
    pub fn spelling(&self) -> &'a str {
        self.here().text(self.sql)
    }

    /// From `start` to the last token read.
    pub fn since(&self, start: Span) -> Span {
        start.to(self.tokens[self.next - 1].1)
    }

    /// Moves past the next token, and gives its place.
    pub fn advance(&mut self) -> Span {
        self.next += 1;
        self.tokens[self.next - 1].1
    }

    /// Whether these come next: keywords and signs, with spaces between them. A quoted name is never a keyword.
    pub fn sees(&self, phrase: &str) -> bool {
        self.sees_at(0, phrase)
    }

    /// Whether `phrase` starts `ahead` places after the next token.
    pub fn sees_at(&self, ahead: usize, phrase: &str) -> bool {
        let mut spellings = self.tokens.iter().skip(self.next + ahead).map(|(_, span)| span.text(self.sql));
        phrase.split(' ').all(|word| spellings.next().is_some_and(|found| found.eq_ignore_ascii_case(word)))
    }

    /// Whether the next token is one of `words`, which have spaces between them.
    pub fn sees_any(&self, words: &str) -> bool {
        words.split(' ').any(|word| self.sees(word))
    }

    /// Moves past `phrase` if it comes next.
    pub fn eat(&mut self, phrase: &str) -> bool {
        let seen = self.sees(phrase);
        if seen {
            self.next += phrase.split(' ').count();
        }
        seen
    }

    /// Moves past `phrase`, which must come next.
    pub fn expect(&mut self, phrase: &str) -> Result<()> {
        if self.eat(phrase) { Ok(()) } else { Err(self.expected(phrase)) }
    }

    /// Reads by `rule` if `phrase` comes first.
    pub fn after<T>(&mut self, phrase: &str, rule: impl FnOnce(&mut Self) -> Result<T>) -> Result<Option<T>> {
        self.eat(phrase).then(|| rule(self)).transpose()
    }

    /// One or more of `rule`, with commas between them.
    pub fn list<T>(&mut self, mut rule: impl FnMut(&mut Self) -> Result<T>) -> Result<Vec<T>> {
        let mut items = vec![rule(self)?];
        while self.eat(",") {
            items.push(rule(self)?);
        }
        Ok(items)
    }

    /// `rule` in parentheses.
    pub fn enclosed<T>(&mut self, rule: impl FnOnce(&mut Self) -> Result<T>) -> Result<T> {
        self.expect("(")?;
        let inner = rule(self)?;
        self.expect(")")?;
        Ok(inner)
    }

    /// Reads by `rule` one level further down the tree.
    pub fn nested<T>(&mut self, rule: impl FnOnce(&mut Self) -> Result<T>) -> Result<T> {
        let beside = std::mem::replace(&mut self.deepest, self.depth);
        self.depth += 1;
        self.sink()?;
        let inner = rule(self)?;
        self.depth -= 1;
        self.deepest = self.deepest.max(beside);
        Ok(inner)
    }

    /// Notes that all that this level has read goes under a new node, as `a + b` does when `+ c` follows.
    pub fn sink(&mut self) -> Result<()> {
        self.deepest += 1;
        if self.deepest > MAX_DEPTH {
            return Err(self.error(format!("the query nests more than {MAX_DEPTH} levels deep")));
        }
        Ok(())
    }

    /// Any word, keywords too.
    pub fn name(&mut self) -> Result<Name> {
        let Token::Word(word) = self.peek(0) else { return Err(self.expected("a name")) };
        Ok(Name { text: word.value.clone(), span: self.advance() })
    }

    /// `AS name`, or a name that cannot be the start of a clause.
    pub fn alias(&mut self) -> Result<Option<Name>> {
        let bare = matches!(self.peek(0), Token::Word(_)) && !self.sees_any(CLAUSE_WORDS);
        (self.eat("AS") || bare).then(|| self.name()).transpose()
    }

    /// A whole number that is not negative.
    pub fn natural<T: std::str::FromStr>(&mut self) -> Result<T> {
        let number = self.spelling().parse().map_err(|_| self.expected("a whole number in range"))?;
        self.advance();
        Ok(number)
    }

    /// Fails if one of `phrases` comes next: SQL that the language does not have.
    pub fn refuse(&self, phrases: &[&str], advice: &str) -> Result<()> {
        match phrases.iter().find(|phrase| self.sees(phrase)) {
            Some(phrase) => Err(self.error(format!("{} is not supported: {advice}", phrase.trim_end_matches(" (")))),
            None => Ok(()),
        }
    }

    /// An error at the next token.
    pub fn error(&self, message: impl Into<String>) -> Error {
        Error::new(message).at(self.here())
    }

    /// The error for finding the next token in place of `wanted`.
    pub fn expected(&self, wanted: &str) -> Error {
        let found = if *self.peek(0) == Token::EOF { "the end of the query" } else { self.spelling() };
        self.error(format!("syntax error: expected {wanted}, found {found}"))
    }
}

fn tokenize(sql: &str) -> Result<Vec<(Token, Span)>> {
    // The tokenizer counts lines and characters. Its places only move forwards, so one pass turns them into bytes.
    let (mut at, mut characters) = (Location::new(1, 1), sql.chars());
    let mut offset = |wanted: Location| {
        while at < wanted
            && let Some(character) = characters.next()
        {
            at = if character == '\n' { Location::new(at.line + 1, 1) } else { Location::new(at.line, at.column + 1) };
        }
        sql.len() - characters.as_str().len()
    };
    let tokens = Tokenizer::new(&DuckDbDialect, sql).tokenize_with_location().map_err(|error| {
        let start = offset(error.location);
        Error::new(format!("syntax error: {}", error.message)).at(Span { start, end: start })
    })?;
    Ok(tokens
        .into_iter()
        .filter(|found| !matches!(found.token, Token::Whitespace(_)))
        .map(|found| (found.token, Span { start: offset(found.span.start), end: offset(found.span.end) }))
        .chain([(Token::EOF, Span { start: sql.len(), end: sql.len() })])
        .collect())
}
