//! Random schemas. A name is never used twice, and its first letter hints at its type.

use super::Dice;
use crate::model::{Field, ListStyle, Type};

/// The most lists and structs around a leaf.
const MAX_DEPTH: usize = 6;

/// The part of a name that marks its list as parallel: those that share it have equal lengths.
pub(super) fn parallel_prefix(name: &str) -> Option<&str> {
    name.find('_').map(|end| &name[..=end])
}

impl Dice {
    /// The type of a table: a few scalars, and a few fields of which one is as deep as any may be.
    pub fn schema(&mut self) -> Type {
        let depth = self.range(1..=MAX_DEPTH);
        let mut fields = vec![Field::optional(self.name("i"), Type::BIGINT), self.field(depth)];
        fields.extend(self.siblings(depth.min(2)));
        fields.extend(self.siblings(0));
        self.shuffle(&mut fields);
        Type::Struct(fields)
    }

    /// A few fields, each at most `depth` deep.
    fn siblings(&mut self, depth: usize) -> Vec<Field> {
        let mut fields = self.several(1..=2, |dice| {
            let depth = dice.range(0..=depth);
            dice.field(depth)
        });
        if depth > 0 && self.percent(25) {
            let prefix = self.name("p");
            fields.extend(self.several(2..=3, |dice| {
                let element = dice.field(0);
                Field::optional(format!("{prefix}_{}", element.name), Type::list(element.ty))
            }));
        }
        fields
    }

    /// A field with a leaf exactly `depth` lists and structs down.
    fn field(&mut self, depth: usize) -> Field {
        let (stem, ty) = match self.range(0..=9) {
            _ if depth == 0 => self.scalar_type(),
            0..=1 => ("s", self.structure(depth - 1)),
            2 => ("m", self.map(depth - 1)),
            _ => ("l", self.list(depth - 1)),
        };
        let nullable = self.percent(70) && !matches!(ty, Type::List(_, ListStyle::Repeated));
        Field { name: self.name(stem), ty, nullable }
    }

    /// A field that Parquet allows as an element or as a map's value: any but a bare repeated one.
    fn wrapped_field(&mut self, depth: usize) -> Field {
        let mut field = self.field(depth);
        if let Type::List(_, style @ ListStyle::Repeated) = &mut field.ty {
            *style = ListStyle::List;
        }
        field
    }

    fn structure(&mut self, depth: usize) -> Type {
        let mut fields = self.siblings(depth.min(1));
        fields.push(self.field(depth));
        self.shuffle(&mut fields);
        Type::Struct(fields)
    }

    fn list(&mut self, depth: usize) -> Type {
        let element = if self.percent(55) { self.structure(depth) } else { self.wrapped_field(depth).ty };
        match element {
            _ if element.is_list() || self.percent(60) => Type::list(element),
            _ => Type::List(
                Box::new(Field::required("element", element)),
                self.pick(&[ListStyle::List, ListStyle::Repeated]),
            ),
        }
    }

    fn map(&mut self, depth: usize) -> Type {
        let key = Field::required("key", self.pick(&[Type::Text, Type::Text, Type::Int { bits: 32, signed: true }]));
        let value = Field { name: "value".into(), ..self.wrapped_field(depth) };
        Type::List(Box::new(Field::required("element", Type::Struct(vec![key, value]))), ListStyle::Map)
    }

    fn scalar_type(&mut self) -> (&'static str, Type) {
        let digits = self.pick(&[3, 6, 9]);
        match self.range(0..=31) {
            0..=7 => ("i", Type::Int { bits: self.pick(&[8, 16, 32, 32, 64, 64]), signed: true }),
            8..=10 => ("u", Type::Int { bits: self.pick(&[8, 16, 32, 64]), signed: false }),
            11..=13 => ("n", Type::Decimal { precision: self.pick(&[5, 9, 12, 18, 25, 38]), scale: self.range(0..=3) }),
            14..=15 => ("f", Type::Float),
            16..=18 => ("d", Type::Double),
            19..=23 => ("t", Type::Text),
            24..=25 => ("b", Type::Bool),
            26 => ("h", Type::Half),
            27 => ("x", Type::Binary),
            28 => ("x", Type::FixedBinary(self.pick(&[1, 3, 16]))),
            29 => ("day", Type::Date),
            30 => ("at", Type::Time { digits }),
            _ => ("on", Type::Timestamp { digits, utc: self.percent(50) }),
        }
    }
}
