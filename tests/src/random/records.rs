//! Random records. Each field has habits of its own, so that one table holds dense, sparse and repetitive columns.

use std::iter;

use super::{Dice, schema::parallel_prefix};
use crate::model::{Field, Table, Type, Value};

/// Short and long, since views hold up to 12 bytes inline; some share their first four bytes, and some are numbers.
const WORDS: [&str; 16] = [
    "",
    "a",
    "ab",
    "b",
    "7",
    "-12",
    "é",
    "it's",
    "two words",
    " tab\tand  space ",
    "日本語のテキスト",
    "twelve bytes",
    "twelve bytes!",
    "twelve bytes and more",
    "http://a.net",
    "100%",
];

const ODD_FLOATS: [f64; 6] = [f64::NAN, -f64::NAN, f64::INFINITY, f64::NEG_INFINITY, 0.0, -0.0];

/// How a leaf's values are spread.
#[derive(Clone, Copy)]
enum Spread {
    /// Over a few small values, which literals also come from.
    Narrow,
    /// Over so many bits.
    Wide(u32),
    /// Like `Narrow`, but now and then at the edge of the type.
    Extreme,
    /// Rising from 0, by one for each so many values: as ids and times do, which statistics can rule out.
    Rising { run: i128, drawn: i128 },
}

/// How one field's values are drawn.
struct Habits<'a> {
    field: &'a Field,
    null_percent: u32,
    /// The chance of giving the last value again, which makes runs.
    repeat_percent: u32,
    last: Option<Value>,
    spread: Spread,
    usual_len: usize,
    children: Vec<Habits<'a>>,
}

impl Dice {
    /// A table of `records` records of a random type.
    pub fn table(&mut self, records: usize) -> Table {
        let record = Field::required("record", self.schema());
        let mut habits = Habits::new(self, &record);
        let mut spare = 600;
        let records = (0..records).map(|_| habits.draw(self, &mut spare)).collect();
        Table { ty: record.ty, records, ordered: true }
    }

    /// A table of a random type, with as many records as hold this many values. A few of its lists outgrow a batch.
    pub fn large_table(&mut self, values: usize) -> Table {
        let record = Field::required("record", self.schema());
        let mut habits = Habits::new(self, &record);
        let (mut spare, mut room) = (self.pick(&[0, 2000, 30_000]), values);
        let records = iter::from_fn(|| {
            let record = habits.draw(self, &mut spare);
            room = record.fit(room)?;
            Some(record)
        });
        Table { records: records.collect(), ty: record.ty.clone(), ordered: true }
    }

    /// A value that columns of type `ty` often hold.
    pub(super) fn common_value(&mut self, ty: &Type) -> Value {
        self.scalar(ty, Spread::Narrow)
    }

    fn scalar(&mut self, ty: &Type, spread: Spread) -> Value {
        let at_edge = matches!(spread, Spread::Extreme) && self.percent(10);
        let number: i128 = match spread {
            Spread::Wide(bits) => self.range(-(1 << bits)..=1 << bits),
            Spread::Rising { run, drawn } => drawn / run,
            _ => self.range(-3..=9),
        };
        let exact = |units| Value::Exact { units, scale: ty.scale() };
        let half_hour = 1800 * 10i128.pow(ty.scale());
        match ty {
            Type::Bool => Value::Bool(number % 2 == 0),
            Type::Int { .. } | Type::Decimal { .. } => {
                let (min, max) = ty.range().into_inner();
                let edge = self.pick(&[min, min + 1, max / 2 + 1, max - 1, max]);
                let units = if ty.scale() < 2 { number } else { number * 25 };
                exact(if at_edge { edge } else { (if min == 0 { units.abs() } else { units }) % max })
            }
            Type::Half | Type::Float if at_edge => Value::Float(self.pick(&ODD_FLOATS) as f32),
            Type::Double if at_edge => Value::Double(self.pick(&ODD_FLOATS)),
            Type::Half => Value::Float((number % 1024) as f32 / 4.0),
            Type::Float => Value::Float(number as f32 / 4.0),
            Type::Double => Value::Double(number as f64 / 4.0),
            Type::Text if matches!(spread, Spread::Wide(_) | Spread::Rising { .. }) => {
                Value::bytes(format!("{}{number}", self.pick(&WORDS)))
            }
            Type::Text => Value::bytes(self.pick(&WORDS)),
            Type::Binary => Value::bytes(&number.to_le_bytes()[..self.pick(&[0, 1, 1, 14])]),
            Type::FixedBinary(len) => Value::bytes(&number.to_le_bytes()[..*len]),
            Type::Date => exact(number % 50_000),
            Type::Time { .. } => exact(number.rem_euclid(48) * half_hour),
            Type::Timestamp { .. } => exact(number % 1_000_000 * half_hour + number % 2),
            Type::Struct(_) | Type::List(..) => panic!("{ty:?} is not a scalar"),
        }
    }
}

impl<'a> Habits<'a> {
    fn new(dice: &mut Dice, field: &'a Field) -> Self {
        let wide = Spread::Wide(dice.pick(&[4, 7, 10, 13, 17, 22, 30, 33, 45, 62]));
        let rising = Spread::Rising { run: dice.pick(&[1, 1, 7, 500]), drawn: 0 };
        let is_leaf = field.ty.is_scalar();
        Self {
            field,
            null_percent: match field.nullable {
                true if is_leaf => dice.pick(&[0, 0, 3, 3, 10, 10, 10, 30, 30, 90, 100]),
                true => dice.pick(&[0, 3, 10, 25]),
                false => 0,
            },
            repeat_percent: if is_leaf { dice.pick(&[0, 0, 0, 70, 98]) } else { 0 },
            last: None,
            spread: dice.pick(&[Spread::Narrow, Spread::Narrow, Spread::Narrow, Spread::Extreme, wide, wide, rising]),
            usual_len: dice.pick(&[1, 2, 3, 3, 5]),
            children: field.ty.children().iter().map(|child| Self::new(dice, child)).collect(),
        }
    }

    /// The next value. `spare` is how many more elements may go into long lists.
    fn draw(&mut self, dice: &mut Dice, spare: &mut usize) -> Value {
        let value = match (&self.last, &self.field.ty) {
            (Some(last), _) if dice.percent(self.repeat_percent) => last.clone(),
            _ if dice.percent(self.null_percent) => Value::Null,
            (_, Type::Struct(_)) => self.structure(dice, spare),
            (_, Type::List(..)) => {
                let len = self.len(dice, spare);
                self.list(dice, len, spare)
            }
            (_, scalar) => dice.scalar(scalar, self.spread),
        };
        if let Spread::Rising { drawn, .. } = &mut self.spread {
            *drawn += 1;
        }
        self.last.insert(value).clone()
    }

    fn len(&self, dice: &mut Dice, spare: &mut usize) -> usize {
        let is_innermost = self.children[0].children.iter().all(|child| child.children.is_empty());
        let long = dice.pick(&[63, 64, 65, 130, 300, 9000]);
        if is_innermost && long <= *spare && dice.percent(1) {
            *spare -= long;
            return long;
        }
        dice.range(0..=if is_innermost { self.usual_len } else { self.usual_len.min(3) })
    }

    fn list(&mut self, dice: &mut Dice, len: usize, spare: &mut usize) -> Value {
        Value::List((0..len).map(|_| self.children[0].draw(dice, spare)).collect())
    }

    fn structure(&mut self, dice: &mut Dice, spare: &mut usize) -> Value {
        let parallel_len = dice.range(0..=self.usual_len);
        let fields = self.children.iter_mut().map(|child| {
            let value = match parallel_prefix(&child.field.name) {
                Some(_) if parallel_len == 0 && dice.percent(50) => Value::Null,
                Some(_) => child.list(dice, parallel_len, spare),
                None => child.draw(dice, spare),
            };
            (child.field.name.clone(), value)
        });
        Value::Struct(fields.collect())
    }
}
