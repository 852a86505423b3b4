//! The grammar of FROM: files, subqueries, reshaping and joins.

use sqlparser::tokenizer::Token;

use super::{Join, JoinCondition, JoinKind, Name, Path, Source, Table, Zipped, cursor::Parser};
use crate::Result;

const JOINS: [(&str, JoinKind); 8] = [
    ("JOIN", JoinKind::Inner),
    ("INNER JOIN", JoinKind::Inner),
    ("LEFT JOIN", JoinKind::Left),
    ("LEFT OUTER JOIN", JoinKind::Left),
    ("SEMI JOIN", JoinKind::Semi),
    ("LEFT SEMI JOIN", JoinKind::Semi),
    ("ANTI JOIN", JoinKind::Anti),
    ("LEFT ANTI JOIN", JoinKind::Anti),
];

impl Parser<'_> {
    pub fn joined_tables(&mut self) -> Result<Table> {
        self.nested(|p| {
            let start = p.here();
            let mut left = p.table()?;
            while let Some((_, kind)) = JOINS.into_iter().find(|(phrase, _)| p.eat(phrase)) {
                p.sink()?;
                let join = Join { kind, left, right: p.table()?, condition: p.join_condition()? };
                left = Table { source: Source::Join(Box::new(join)), alias: None, span: p.since(start) };
            }
            p.refuse(&["RIGHT", "FULL", "CROSS JOIN", "NATURAL", "ASOF"], "a join is INNER, LEFT, SEMI or ANTI")?;
            p.refuse(&["TABLESAMPLE"], "filter on a key instead")?;
            Ok(left)
        })
    }

    fn join_condition(&mut self) -> Result<JoinCondition> {
        if self.eat("USING") {
            Ok(JoinCondition::Using(self.enclosed(|p| p.list(Self::path))?))
        } else if self.eat("ON") {
            Ok(JoinCondition::On(self.expr()?))
        } else {
            Err(self.expected("ON or USING"))
        }
    }

    fn table(&mut self) -> Result<Table> {
        self.refuse(&["UNNEST (", "LATERAL"], "use FLATTEN(table, list)")?;
        let start = self.here();
        let source = match self.peek(0).clone() {
            Token::SingleQuotedString(file) => {
                self.advance();
                Source::File(file)
            }
            Token::LParen if self.sees_query() => Source::Query(Box::new(self.enclosed(Self::query)?)),
            Token::LParen => {
                let inner = self.enclosed(Self::joined_tables)?;
                return Ok(Table { alias: self.alias()?.or(inner.alias), ..inner });
            }
            Token::Word(_) => {
                let name = self.name()?;
                if self.sees("(") { self.enclosed(|p| p.table_function(name))? } else { Source::Named(name) }
            }
            _ => return Err(self.expected("a table: a 'file', a name or a (subquery)")),
        };
        Ok(Table { source, span: self.since(start), alias: self.alias()? })
    }

    fn table_function(&mut self, name: Name) -> Result<Source> {
        let table = Box::new(self.joined_tables()?);
        Ok(match name.text.to_ascii_uppercase().as_str() {
            "FLATTEN" => Source::Flatten { table, list: self.next_path()?, outer: self.eat(", OUTER") },
            "CROSS" => {
                Source::Cross { table, outer: self.next_path()?, inner: self.next_path()?, name: self.new_name()? }
            }
            "ZIP" => {
                self.expect(",")?;
                let lists = self.list(|p| Ok(Zipped { path: p.path()?, prefix: p.eat("*") }))?;
                Source::Zip { table, lists, name: self.new_name()? }
            }
            _ => Source::Function { name, table, args: self.after(",", |p| p.list(Self::expr))?.unwrap_or_default() },
        })
    }

    fn next_path(&mut self) -> Result<Path> {
        self.expect(",")?;
        self.path()
    }

    fn new_name(&mut self) -> Result<Name> {
        self.expect("AS")?;
        self.name()
    }
}
