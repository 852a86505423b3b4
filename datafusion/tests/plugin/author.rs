//! Random queries in DataFusion's SQL. Some are ill-typed, and DataFusion refuses those.

use datafusion::arrow::datatypes::{DataType, Schema};
use striate_tests::random::Dice;

/// An expression. Of its type only the kind is right, which is enough to choose what to do with it.
#[derive(Clone)]
struct Term {
    sql: String,
    ty: DataType,
}

pub struct Author<'a> {
    dice: &'a mut Dice,
    /// Columns, then the parameters of the lambdas that are being written.
    names: Vec<Term>,
    made: usize,
    /// How many operations are waiting for their operands.
    waiting: usize,
}

fn term(sql: String, ty: &DataType) -> Term {
    Term { sql, ty: ty.clone() }
}

fn list_of(ty: &DataType) -> DataType {
    DataType::new_list(ty.clone(), true)
}

impl<'a> Author<'a> {
    /// A query of the table `t`.
    pub fn query(dice: &'a mut Dice, schema: &Schema) -> String {
        let names = schema.fields().iter().map(|field| term(field.name().clone(), field.data_type())).collect();
        let (mut author, mut from) = (Self { dice, names, made: 0, waiting: 0 }, "t".to_owned());
        for _ in 0..author.dice.pick(&[0, 0, 1, 1, 1, 2]) {
            from = author.unnested(&from).unwrap_or(from);
        }
        let filter = author.filter();
        if author.dice.percent(50) {
            let outputs = (0..author.dice.range(1..=3)).map(|place| format!("{} AS o{place}", author.any(3).sql));
            return format!("SELECT {} FROM {from}{filter}", Vec::from_iter(outputs).join(", "));
        }
        let keys: Vec<_> = (0..author.dice.range(0..=2)).map(|_| author.scalar(2).sql).collect();
        let measures: Vec<_> = (0..author.dice.range(1..=3)).map(|_| author.aggregate()).collect();
        let outputs = keys.iter().chain(&measures).enumerate().map(|(place, sql)| format!("{sql} AS o{place}"));
        let group_by = ["", " GROUP BY 1", " GROUP BY 1, 2"][keys.len()];
        format!("SELECT {} FROM {from}{filter}{group_by}", Vec::from_iter(outputs).join(", "))
    }

    fn unnested(&mut self, from: &str) -> Option<String> {
        let list = self.such(2, |ty| matches!(ty, DataType::List(_)))?;
        let DataType::List(element) = &list.ty else { return None };
        let mut outputs = vec![term(format!("unnest({})", list.sql), element.data_type())];
        if let (DataType::List(inner), true) = (element.data_type(), self.dice.percent(30)) {
            outputs[0] = term(format!("unnest({})", outputs[0].sql), inner.data_type());
        }
        outputs.extend((0..self.dice.range(0..=3)).map(|_| self.any(1)));
        let filter = self.filter();
        self.names = outputs.iter().map(|output| term(self.name(), &output.ty)).collect();
        let outputs = outputs.iter().zip(&self.names).map(|(output, name)| format!("{} AS {}", output.sql, name.sql));
        Some(format!("(SELECT {} FROM {from}{filter})", Vec::from_iter(outputs).join(", ")))
    }

    fn filter(&mut self) -> String {
        if self.dice.percent(45) { format!(" WHERE {}", self.condition(2)) } else { String::new() }
    }

    fn aggregate(&mut self) -> String {
        let call = match self.dice.range(0..=11) {
            0 => "count(*)".into(),
            1 => format!("count({})", self.any(2).sql),
            2..=4 => format!("{}({})", self.dice.pick(&["min", "max"]), self.scalar(2).sql),
            5..=6 => format!("sum({})", self.exact(2)),
            // Sums of these are exact, in whatever order they are added.
            7..=8 => format!("{}(CAST({} % 1000 AS DOUBLE))", self.dice.pick(&["sum", "avg"]), self.integer(2)),
            9 => format!("avg({})", self.such(1, DataType::is_decimal).map_or("1".into(), |term| term.sql)),
            10 => format!("{}({})", self.dice.pick(&["bool_and", "bool_or"]), self.condition(1)),
            _ => format!("count(DISTINCT {})", self.integer(1)),
        };
        if self.dice.percent(15) { format!("{call} FILTER (WHERE {})", self.condition(1)) } else { call }
    }

    /// A name, and a few operations on it.
    fn any(&mut self, depth: usize) -> Term {
        let newest = self.names.last().cloned().filter(|_| self.made > 0 && self.dice.percent(50));
        let mut term = newest.unwrap_or_else(|| self.dice.pick(&self.names));
        while self.dice.percent(if term.ty.is_nested() { 75 } else { 15 * depth as u32 }) {
            term = self.operation(term, depth.saturating_sub(1));
        }
        term
    }

    fn such(&mut self, depth: usize, test: impl Fn(&DataType) -> bool) -> Option<Term> {
        (0..12).map(|_| self.any(depth)).find(|term| test(&term.ty))
    }

    fn scalar(&mut self, depth: usize) -> Term {
        let mut term = self.any(depth);
        while term.ty.is_nested() {
            term = self.operation(term, depth.saturating_sub(1));
        }
        term
    }

    fn integer(&mut self, depth: usize) -> String {
        self.such(depth, DataType::is_integer).map_or("3".into(), |term| term.sql)
    }

    fn exact(&mut self, depth: usize) -> String {
        self.such(depth, |ty| ty.is_integer() || ty.is_decimal()).map_or("2".into(), |term| term.sql)
    }

    fn condition(&mut self, depth: usize) -> String {
        match self.dice.range(0..=9) {
            0..=1 if depth > 0 => {
                let word = self.dice.pick(&["AND", "OR"]);
                format!("({} {word} {})", self.condition(depth - 1), self.condition(depth - 1))
            }
            2 => format!("({} IS {}NULL)", self.any(depth).sql, self.dice.pick(&["", "NOT "])),
            _ => {
                let value = self.scalar(depth);
                self.test(value, depth)
            }
        }
    }

    fn test(&mut self, Term { sql, ty }: Term, depth: usize) -> String {
        let not = self.dice.pick(&["", "", "NOT "]);
        match self.dice.range(0..=9) {
            0..=6 if ty == DataType::Boolean => format!("({not}{sql})"),
            0..=3 if ty.is_string() => {
                format!(
                    "({sql} {not}LIKE '{}')",
                    self.dice.pick(&["a%", "%e%", "_", "t%e%s", "%_b%", "%", "100\\%", "%é"])
                )
            }
            4 if ty.is_string() => format!("({sql} ~ '{}')", self.dice.pick(&["^a", "s$", "[0-9]+", "^.$", "e.b"])),
            5 => format!("({sql} {not}IN ({}))", [(); 5].map(|()| self.like(&ty, 0)).join(", ")),
            _ => {
                let sign = self.dice.pick(&["=", "=", "<>", "<", "<=", ">", ">=", "IS DISTINCT FROM"]);
                format!("({sql} {sign} {})", self.like(&ty, depth))
            }
        }
    }

    /// Something that goes with values of type `ty`: most often a literal.
    fn like(&mut self, ty: &DataType, depth: usize) -> String {
        let is_alike = |other: &DataType| other == ty || other.is_numeric() && ty.is_numeric();
        let wants_term = depth > 0 && self.dice.percent(40);
        if let Some(other) = wants_term.then(|| self.such(depth - 1, is_alike)).flatten() {
            return other.sql;
        }
        let number = self.dice.range(-3..=9);
        match ty {
            _ if self.dice.percent(3) => "NULL".into(),
            DataType::Boolean => (number > 2).to_string(),
            _ if ty.is_string() => format!("'{}'", self.dice.pick(&["", "a", "ab", "b", "7", "é", "twelve bytes!"])),
            _ if ty.is_floating() && self.dice.percent(20) => {
                format!("arrow_cast('{}', '{ty}')", self.dice.pick(&["NaN", "-0.0", "0.0", "inf"]))
            }
            _ if ty.is_floating() => format!("({:?})", f64::from(number) / 4.0),
            _ if ty.is_numeric() => format!("({number})"),
            DataType::Date32 => format!("DATE '1970-01-0{}'", number.max(1)),
            DataType::Timestamp(..) => format!("TIMESTAMP '1970-01-01 0{}:00:00'", number.max(0)),
            _ => self.such(0, is_alike).map_or("NULL".into(), |other| other.sql),
        }
    }

    fn operation(&mut self, value: Term, depth: usize) -> Term {
        self.waiting += 1;
        let result = self.choose_operation(value, depth);
        self.waiting -= 1;
        result
    }

    fn choose_operation(&mut self, value: Term, depth: usize) -> Term {
        let (Term { sql, ty }, is_last) = (&value, self.waiting > 3);
        match ty {
            DataType::List(element) if is_last => term(format!("array_element({sql}, 1)"), element.data_type()),
            DataType::Map(..) if is_last => term(format!("cardinality({sql})"), &DataType::UInt64),
            _ if is_last && !ty.is_nested() => value,
            DataType::Struct(fields) => {
                let field = self.dice.pick(fields);
                term(format!("{sql}['{}']", field.name()), field.data_type())
            }
            DataType::Map(entry, _) if let DataType::Struct(parts) = entry.data_type() => {
                let (key, value) = (parts[0].data_type(), parts[1].data_type());
                match self.dice.range(0..=5) {
                    0 => term(format!("cardinality({sql})"), &DataType::UInt64),
                    1 => term(format!("map_keys({sql})"), &list_of(key)),
                    2 => term(format!("map_values({sql})"), &list_of(value)),
                    3 if key.is_string() => term(format!("get_field({sql}, 'a')"), value),
                    _ => term(format!("map_extract({sql}, {})", self.like(key, depth)), &list_of(value)),
                }
            }
            DataType::List(element) => self.on_list(sql, element.data_type(), depth),
            _ if ty.is_numeric() && self.dice.percent(70) => self.on_number(sql, ty, depth),
            // This one stays with DataFusion.
            _ if ty.is_string() && self.dice.percent(30) => term(format!("upper({sql})"), ty),
            _ if self.dice.percent(30) => term(format!("coalesce({sql}, {})", self.like(ty, depth)), ty),
            _ if self.dice.percent(30) => {
                term(format!("(CASE WHEN {} THEN {sql} ELSE {} END)", self.condition(depth), self.like(ty, 0)), ty)
            }
            _ => term(self.test(value.clone(), depth), &DataType::Boolean),
        }
    }

    fn on_number(&mut self, sql: &str, ty: &DataType, depth: usize) -> Term {
        match self.dice.range(0..=9) {
            0 => term(format!("abs({sql})"), ty),
            1 => term(format!("(-{sql})"), ty),
            2 if !ty.is_integer() => term(format!("{}({sql})", self.dice.pick(&["floor", "ceil"])), ty),
            2..=3 => {
                use DataType::{Decimal128, Float32, Float64, Int8, Int32, Int64, UInt64};
                let to = self.dice.pick(&[Int8, Int32, Int64, UInt64, Float32, Float64, Decimal128(20, 2)]);
                term(format!("arrow_cast({sql}, '{to}')"), &to)
            }
            _ => {
                let sign = self.dice.pick(&["+", "+", "-", "*", "*", "/", "%"]);
                let other = self.such(depth, DataType::is_numeric).filter(|_| self.dice.percent(50));
                let other =
                    other.unwrap_or_else(|| term(format!("arrow_cast({}, '{ty}')", self.dice.range(0..=99)), ty));
                term(
                    format!("({sql} {sign} {})", other.sql),
                    if other.ty.is_integer() || ty.is_floating() { ty } else { &other.ty },
                )
            }
        }
    }

    fn on_list(&mut self, sql: &str, element: &DataType, depth: usize) -> Term {
        let call = |name: &str, ty: &DataType| term(format!("{name}({sql})"), ty);
        match self.dice.range(0..=15) {
            0 => call(self.dice.pick(&["array_length", "cardinality"]), &DataType::UInt64),
            1 if self.dice.percent(40) => call("empty", &DataType::Boolean),
            2..=4 if element.is_numeric() => call(self.dice.pick(&["array_sum", "array_avg"]), &DataType::Float64),
            5..=6 if !element.is_nested() => call(self.dice.pick(&["array_min", "array_max"]), element),
            7..=8 if !element.is_nested() => {
                term(format!("array_has({sql}, {})", self.like(element, depth + 1)), &DataType::Boolean)
            }
            9 => term(format!("array_element({sql}, {})", self.dice.pick(&[1, 1, 2, -1, -2, 0])), element),
            10 => term(format!("array_element({sql}, CAST({} % 4 AS BIGINT))", self.integer(0)), element),
            _ => {
                let name = self.name();
                self.names.push(term(name.clone(), element));
                let (function, body, ty) = match self.dice.range(0..=9) {
                    0..=2 => ("array_filter", self.condition(depth), list_of(element)),
                    3 => ("array_any_match", self.condition(depth), DataType::Boolean),
                    4 => ("array_first", self.condition(depth), element.clone()),
                    _ => {
                        let body = self.any(depth);
                        ("array_transform", body.sql, list_of(&body.ty))
                    }
                };
                self.names.pop();
                term(format!("{function}({sql}, {name} -> {body})"), &ty)
            }
        }
    }

    fn name(&mut self) -> String {
        self.made += 1;
        format!("v{}", self.made)
    }
}
