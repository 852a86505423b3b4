//! The grammar of function calls, with the clauses of aggregates and the keyword forms of standard SQL.

use super::{Call, Expr, ExprKind, Literal, Name, Within, cursor::Parser};
use crate::{Error, Result};

impl Parser<'_> {
    pub fn call(&mut self) -> Result<ExprKind> {
        let name = self.name()?;
        let mut call =
            Box::new(Call { name, args: Vec::new(), star: false, distinct: false, filter: None, within: None });
        self.enclosed(|p| {
            call.distinct = p.eat("DISTINCT");
            call.star = p.eat("*");
            if !call.star && !p.sees(")") {
                call.args = p.arguments(&mut call.name)?;
            }
            p.refuse(&["ORDER BY"], "an aggregate reads its values in file order")
        })?;
        self.call_clauses(&mut call)?;
        Ok(ExprKind::Call(call))
    }

    fn call_clauses(&mut self, call: &mut Call) -> Result<()> {
        if self.eat("FILTER ( WHERE") {
            call.filter = Some(self.expr()?);
            self.expect(")")?;
        }
        self.refuse(&["WITHIN GROUP ("], "use QUANTILE(x, q)")?;
        if self.eat("WITHIN") {
            let record = !self.sees("RECORD .") && self.eat("RECORD");
            call.within = Some(if record { Within::Record } else { Within::List(self.path()?) });
        }
        if self.sees("FILTER (") {
            return Err(self.error("FILTER is written FILTER (WHERE condition), and comes before WITHIN"));
        }
        if self.sees("OVER") {
            let message = format!("window functions such as {}(...) OVER are not supported", call.name.text);
            return Err(Error::new(message).at(call.name.span.to(self.here())));
        }
        Ok(())
    }

    /// The arguments of `name`, which becomes the plain function that a keyword form stands for.
    fn arguments(&mut self, name: &mut Name) -> Result<Vec<Expr>> {
        match name.text.to_ascii_uppercase().as_str() {
            "EXTRACT" => self.extract(name),
            "POSITION" => self.position(name),
            "SUBSTRING" | "SUBSTR" => self.substring(),
            "TRIM" => self.trim(name),
            _ => self.list(Self::expr),
        }
    }

    /// `EXTRACT(part FROM value)`.
    fn extract(&mut self, name: &mut Name) -> Result<Vec<Expr>> {
        name.text = "DATE_PART".into();
        let part = match self.name() {
            Ok(Name { text, span }) => Expr { kind: ExprKind::Literal(Literal::Text(text)), span },
            Err(_) => self.expr()?,
        };
        self.expect("FROM")?;
        Ok(vec![part, self.expr()?])
    }

    /// `POSITION(list)`, or `POSITION(needle IN text)`.
    fn position(&mut self, name: &mut Name) -> Result<Vec<Expr>> {
        let first = self.value()?;
        let Some(text) = self.after("IN", Self::expr)? else { return Ok(vec![first]) };
        name.text = "STRPOS".into();
        Ok(vec![text, first])
    }

    /// `SUBSTRING(text FROM start [FOR length])`.
    fn substring(&mut self) -> Result<Vec<Expr>> {
        let mut args = self.list(Self::expr)?;
        if let Some(start) = self.after("FROM", Self::expr)? {
            args.push(start);
            args.extend(self.after("FOR", Self::expr)?);
        }
        Ok(args)
    }

    /// `TRIM([BOTH | LEADING | TRAILING] [characters] FROM text)`.
    fn trim(&mut self, name: &mut Name) -> Result<Vec<Expr>> {
        let sides = [("BOTH", "TRIM"), ("LEADING", "LTRIM"), ("TRAILING", "RTRIM")];
        let is_field = self.sees_at(1, ")") || self.sees_at(1, ",") || self.sees_at(1, ".");
        if let Some((_, function)) = sides.into_iter().find(|(side, _)| !is_field && self.eat(side)) {
            name.text = function.into();
        }
        let mut args = if self.sees("FROM") { Vec::new() } else { self.list(Self::expr)? };
        if let Some(text) = self.after("FROM", Self::expr)? {
            args.insert(0, text);
        }
        Ok(args)
    }
}
