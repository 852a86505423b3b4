//! The types of values, nested ones included.

use std::ops::RangeInclusive;

use super::{Name, Path, Step};

/// What a field holds. A table's type is a struct.
#[derive(Clone, Debug, PartialEq)]
pub enum Type {
    Bool,
    Int { bits: u32, signed: bool },
    Decimal { precision: u32, scale: u32 },
    Half,
    Float,
    Double,
    Text,
    Binary,
    FixedBinary(usize),
    Date,
    Time { digits: u32 },
    Timestamp { digits: u32, utc: bool },
    Struct(Vec<Field>),
    List(Box<Field>, ListStyle),
}

/// How Parquet spells a list.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum ListStyle {
    /// The usual three levels.
    List,
    /// Its elements are structs of `key` and `value`.
    Map,
    /// A bare repeated field, as in the Dremel paper: neither it nor its elements can be null.
    Repeated,
}

/// A member of a struct, or the element of a list.
#[derive(Clone, Debug, PartialEq)]
pub struct Field {
    pub name: Name,
    pub ty: Type,
    pub nullable: bool,
}

impl Field {
    /// A field that may be null.
    pub fn optional(name: impl Into<Name>, ty: Type) -> Self {
        Self { name: name.into(), ty, nullable: true }
    }

    /// A field that is never null where its parent is not.
    pub fn required(name: impl Into<Name>, ty: Type) -> Self {
        Self { name: name.into(), ty, nullable: false }
    }
}

impl Type {
    pub const BIGINT: Self = Self::Int { bits: 64, signed: true };
    pub const UBIGINT: Self = Self::Int { bits: 64, signed: false };

    /// The widest decimal of this scale.
    pub fn decimal(scale: u32) -> Self {
        Self::Decimal { precision: 38, scale }
    }

    /// A list of elements that may be null.
    pub fn list(element: Self) -> Self {
        Self::List(Box::new(Field::optional("element", element)), ListStyle::List)
    }

    /// Whether it is an integer or a decimal.
    pub fn is_exact(&self) -> bool {
        matches!(self, Self::Int { .. } | Self::Decimal { .. })
    }

    pub fn is_integer(&self) -> bool {
        matches!(self, Self::Int { .. })
    }

    pub fn is_float(&self) -> bool {
        matches!(self, Self::Half | Self::Float | Self::Double)
    }

    pub fn is_number(&self) -> bool {
        self.is_exact() || self.is_float()
    }

    pub fn is_scalar(&self) -> bool {
        !self.is_struct() && !self.is_list()
    }

    pub fn is_struct(&self) -> bool {
        matches!(self, Self::Struct(_))
    }

    /// Whether it is a list or a map.
    pub fn is_list(&self) -> bool {
        matches!(self, Self::List(..))
    }

    pub fn is_map(&self) -> bool {
        matches!(self, Self::List(_, ListStyle::Map))
    }

    /// Digits after the point.
    pub fn scale(&self) -> u32 {
        match self {
            Self::Decimal { scale, .. } => *scale,
            Self::Time { digits } | Self::Timestamp { digits, .. } => *digits,
            _ => 0,
        }
    }

    /// The units that an integer or a decimal can hold.
    pub fn range(&self) -> RangeInclusive<i128> {
        match *self {
            Self::Int { bits, signed: true } => -(1 << (bits - 1))..=(1 << (bits - 1)) - 1,
            Self::Int { bits, signed: false } => 0..=(1 << bits) - 1,
            Self::Decimal { precision, .. } => 1 - 10i128.pow(precision)..=10i128.pow(precision) - 1,
            _ => panic!("{self:?} is not exact"),
        }
    }

    /// A struct's fields, or a list's element.
    pub fn children(&self) -> &[Field] {
        match self {
            Self::Struct(fields) => fields,
            Self::List(element, _) => std::slice::from_ref(element),
            _ => &[],
        }
    }

    /// What is left inside any number of lists.
    pub fn innermost(&self) -> &Self {
        if let Self::List(element, _) = self { element.ty.innermost() } else { self }
    }

    /// The type that `path` leads to.
    pub fn at(&self, path: &[Step]) -> &Self {
        path.iter().fold(self, |ty, step| &ty.child(step).ty)
    }

    /// The field or element that `step` leads to.
    pub fn child(&self, step: &Step) -> &Field {
        &self.children()[self.place_of(step)]
    }

    /// The type that `path` leads to, for changing.
    pub fn at_mut(&mut self, path: &[Step]) -> &mut Self {
        path.iter().fold(self, |ty, step| match (ty.place_of(step), ty) {
            (place, Self::Struct(fields)) => &mut fields[place].ty,
            (_, Self::List(element, _)) => &mut element.ty,
            (_, ty) => panic!("{ty:?} has no children"),
        })
    }

    fn place_of(&self, step: &Step) -> usize {
        let Step::Field(name) = step else { return 0 };
        self.children().iter().position(|field| field.name == *name).expect("paths come from the type")
    }

    /// The path to everything beneath this type, parents first.
    pub fn paths(&self) -> Vec<Path> {
        let mut paths = Vec::new();
        for child in self.children() {
            let step = if self.is_list() { Step::Each } else { Step::Field(child.name.clone()) };
            let path = Path::default().then(step);
            paths.push(path.clone());
            paths.extend(child.ty.paths().iter().map(|rest| path.join(rest)));
        }
        paths
    }

    /// The path to each scalar beneath this type.
    pub fn leaves(&self) -> Vec<Path> {
        self.paths().into_iter().filter(|path| self.at(path).is_scalar()).collect()
    }
}
