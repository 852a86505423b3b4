//! What is wrong with a query, and where.

/// A range of bytes in SQL text.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Span {
    /// The first byte.
    pub start: usize,
    /// The byte after the last.
    pub end: usize,
}

impl Span {
    /// The part of `sql` that this covers.
    pub fn text(self, sql: &str) -> &str {
        &sql[self.start..self.end]
    }

    /// From the start of this to the end of `last`.
    pub fn to(self, last: Self) -> Self {
        Self { start: self.start, end: last.end }
    }
}

/// A query or an expression that cannot be parsed or typed.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
#[error("{message}")]
pub struct Error {
    /// The cause.
    pub message: String,
    /// The place, if it came from SQL text.
    pub span: Option<Span>,
}

/// The result of parsing or typing.
pub type Result<T, E = Error> = std::result::Result<T, E>;

/// How many characters of a long line are shown on each side of an error.
const CONTEXT: usize = 60;

impl Error {
    /// An error with no place yet.
    pub fn new(message: impl Into<String>) -> Self {
        Self { message: message.into(), span: None }
    }

    /// Places the error at `span`, unless it has a place already.
    pub fn at(self, span: Span) -> Self {
        Self { span: self.span.or(Some(span)), ..self }
    }

    /// The message, and the line of `sql` with the place marked.
    ///
    /// ```
    /// use striate_expr::{Error, Span};
    ///
    /// let error = Error::new("no field named Ulr").at(Span { start: 7, end: 10 });
    /// assert_eq!(error.render("SELECT Ulr FROM t"), "no field named Ulr\n1 | SELECT Ulr FROM t\n  |        ^^^");
    /// ```
    pub fn render(&self, sql: &str) -> String {
        let Some((span, (before, after))) = self.span.and_then(|span| Some((span, sql.split_at_checked(span.start)?)))
        else {
            return self.message.clone();
        };
        let number = (before.matches('\n').count() + 1).to_string();
        let before: Vec<_> = before.chars().rev().take_while(|&c| c != '\n').take(CONTEXT).collect();
        let after = after.lines().next().unwrap_or_default();
        let marked = after.char_indices().take_while(|&(at, _)| at < span.end - span.start).count().clamp(1, CONTEXT);
        let line: String = before.iter().rev().copied().chain(after.chars().take(marked + CONTEXT)).collect();
        let (margin, indent) = (" ".repeat(number.len()), " ".repeat(before.len()));
        format!("{}\n{number} | {}\n{margin} | {indent}{}", self.message, line.replace('\t', " "), "^".repeat(marked))
    }
}
