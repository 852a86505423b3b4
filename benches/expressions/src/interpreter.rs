//! The design that vectors replace: a walk of the expression's tree for each row, with a tag on each value.

use striate_expr::{Aggregate, Expr, Function, Kind, Logic, Node, Type, Value};

use crate::data::Data;

/// Every variant holds one integer or none, so that a datum is returned in two registers.
#[derive(Clone, Copy, PartialEq)]
pub enum Datum {
    Null,
    False,
    True,
    /// An integer, a date, or a decimal without its point.
    Exact(i64),
    /// A DOUBLE's bits.
    Float(u64),
}

fn truth(is_true: bool) -> Datum {
    if is_true { Datum::True } else { Datum::False }
}

#[derive(Debug)]
pub struct Overflow;

pub struct Interpreter {
    /// By field, then by slot.
    columns: Vec<Vec<Datum>>,
    offsets: Vec<u32>,
    selected: Vec<bool>,
}

impl Interpreter {
    pub fn new(data: &Data) -> Self {
        let around = data.schema.ids().filter(|&id| !matches!(data.schema[id].kind, Kind::Leaf(_))).map(|_| Vec::new());
        let leaves = data.leaves.iter().map(|leaf| {
            let slots = leaf.numbers.iter().zip(leaf.floats()).zip(&leaf.validity);
            let datum = |((&number, float), &is_valid): ((&i64, f64), &bool)| match leaf.ty {
                _ if !is_valid => Datum::Null,
                Type::Double => Datum::Float(float.to_bits()),
                _ => Datum::Exact(number),
            };
            slots.map(datum).collect()
        });
        Self { columns: around.chain(leaves).collect(), offsets: data.offsets.clone(), selected: data.selected.clone() }
    }

    /// The value of a total, or one for each selected record.
    pub fn run(&self, expr: &Expr) -> Result<Vec<Datum>, Overflow> {
        let records = 0..self.selected.len();
        match &expr.node {
            Node::Aggregate(total) if total.within.is_none() => Ok(vec![self.sum(total, records)?]),
            _ => records.filter(|&record| self.selected[record]).map(|record| self.value(expr, record)).collect(),
        }
    }

    fn sum(&self, aggregate: &Aggregate, rows: impl Iterator<Item = usize>) -> Result<Datum, Overflow> {
        let mut sum = Datum::Null;
        for row in rows {
            let passes = aggregate.filter.as_ref().map_or(Ok(Datum::True), |filter| self.value(filter, row))?;
            if passes == Datum::True {
                sum = match (sum, self.value(&aggregate.args[0], row)?) {
                    (Datum::Null, value) | (value, Datum::Null) => value,
                    (sum, value) => binary(Function::Add, sum, value)?,
                };
            }
        }
        Ok(sum)
    }

    fn value(&self, expr: &Expr, row: usize) -> Result<Datum, Overflow> {
        Ok(match &expr.node {
            &Node::Literal(Value::Exact(number)) => Datum::Exact(number as i64),
            Node::Field(leaf) => self.columns[leaf.0][row],
            Node::Call(function, args) => match (function, self.value(&args[0], row)?, args.get(1)) {
                (_, Datum::Null, _) => Datum::Null,
                (Function::Retype, value, _) => value,
                (Function::Sqrt, Datum::Float(value), _) => Datum::Float(f64::from_bits(value).sqrt().to_bits()),
                (_, left, Some(right)) => binary(*function, left, self.value(right, row)?)?,
                _ => unreachable!("no expression here calls {function:?}"),
            },
            Node::Logic(Logic::If, args) => {
                self.value(&args[if self.value(&args[0], row)? == Datum::True { 1 } else { 2 }], row)?
            }
            Node::Logic(Logic::Not, args) => match self.value(&args[0], row)? {
                Datum::Null => Datum::Null,
                known => truth(known == Datum::False),
            },
            Node::Logic(Logic::And, args) => {
                let mut all = Datum::True;
                for arg in args {
                    match self.value(arg, row)? {
                        Datum::False => return Ok(Datum::False),
                        Datum::Null => all = Datum::Null,
                        _ => {}
                    }
                }
                all
            }
            Node::Aggregate(within) => self.sum(within, self.offsets[row] as usize..self.offsets[row + 1] as usize)?,
            node => unreachable!("no expression here has {node:?}"),
        })
    }
}

fn binary(function: Function, left: Datum, right: Datum) -> Result<Datum, Overflow> {
    use Datum::{Exact, Float, Null};
    let float = f64::from_bits;
    Ok(match (function, left, right) {
        (_, _, Null) => Null,
        (Function::Add, Exact(a), Exact(b)) => Exact(a.checked_add(b).ok_or(Overflow)?),
        (Function::Subtract, Exact(a), Exact(b)) => Exact(a.checked_sub(b).ok_or(Overflow)?),
        (Function::Multiply, Exact(a), Exact(b)) => Exact(a.checked_mul(b).ok_or(Overflow)?),
        (Function::Less, Exact(a), Exact(b)) => truth(a < b),
        (Function::Add, Float(a), Float(b)) => Float((float(a) + float(b)).to_bits()),
        (Function::Multiply, Float(a), Float(b)) => Float((float(a) * float(b)).to_bits()),
        (Function::Less, Float(a), Float(b)) => truth(float(a) < float(b)),
        _ => unreachable!("no expression here calls {function:?}"),
    })
}

impl From<Datum> for Value {
    fn from(datum: Datum) -> Self {
        match datum {
            Datum::Null => Self::Null,
            Datum::False | Datum::True => (datum == Datum::True).into(),
            Datum::Exact(number) => number.into(),
            Datum::Float(bits) => Self::F64(bits),
        }
    }
}
