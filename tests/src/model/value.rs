//! Values, and the one order in which the language compares, groups and sorts them.

use std::{cmp::Ordering, fmt, rc::Rc};

use super::{Name, Step};

/// A scalar, a list or a record. A map is a list of `key` and `value` structs.
#[derive(Clone)]
pub enum Value {
    Null,
    Bool(bool),
    /// `units / 10^scale`: an integer, a decimal, days, or the seconds of a time or a timestamp.
    Exact {
        units: i128,
        scale: u32,
    },
    Float(f32),
    Double(f64),
    /// A DOUBLE that depends on the order of its additions, which the language leaves open.
    Roughly {
        value: f64,
        error: f64,
    },
    /// Text or binary.
    Bytes(Rc<[u8]>),
    Struct(Rc<[(Name, Value)]>),
    List(Rc<[Value]>),
}

impl Value {
    pub fn int(units: impl TryInto<i128, Error: fmt::Debug>) -> Self {
        Self::Exact { units: units.try_into().expect("an integer of at most 64 bits"), scale: 0 }
    }

    pub fn bytes(bytes: impl AsRef<[u8]>) -> Self {
        Self::Bytes(bytes.as_ref().into())
    }

    pub fn is_null(&self) -> bool {
        matches!(self, Self::Null)
    }

    pub fn is_true(&self) -> bool {
        matches!(self, Self::Bool(true))
    }

    /// The units of an exact value.
    pub fn units(&self) -> i128 {
        if let Self::Exact { units, .. } = self { *units } else { panic!("{self:?} is not exact") }
    }

    /// Digits after the point.
    pub fn scale(&self) -> u32 {
        if let Self::Exact { scale, .. } = self { *scale } else { 0 }
    }

    /// The units of an exact value at a scale no smaller than its own, if they fit.
    pub fn units_at(&self, wanted: u32) -> Option<i128> {
        self.units().checked_mul(10i128.pow(wanted - self.scale()))
    }

    /// Any number, as the nearest double.
    pub fn double(&self) -> f64 {
        match *self {
            Self::Exact { units, scale } => units as f64 / 10i128.pow(scale) as f64,
            Self::Float(value) => value.into(),
            Self::Double(value) | Self::Roughly { value, .. } => value,
            _ => panic!("{self:?} is not a number"),
        }
    }

    pub fn as_bytes(&self) -> &[u8] {
        if let Self::Bytes(bytes) = self { bytes } else { panic!("{self:?} is neither text nor binary") }
    }

    pub fn text(&self) -> &str {
        str::from_utf8(self.as_bytes()).expect("text is UTF-8")
    }

    /// The fields of a struct. A null one has none.
    pub fn fields(&self) -> &[(Name, Self)] {
        if let Self::Struct(fields) = self { fields } else { &[] }
    }

    /// The elements of a list. A null one has none.
    pub fn elements(&self) -> &[Self] {
        if let Self::List(elements) = self { elements } else { &[] }
    }

    /// A struct's field, which is null if the struct is.
    pub fn field(&self, name: &str) -> Self {
        self.fields().iter().find(|field| *field.0 == *name).map_or(Self::Null, |field| field.1.clone())
    }

    /// Follows steps that enter no list.
    pub fn at(&self, steps: &[Step]) -> Self {
        steps.iter().fold(self.clone(), |value, step| match step {
            Step::Field(name) => value.field(name),
            Step::Each => panic!("a list has no one value"),
        })
    }

    /// This struct with one field set to `value`, in its old place or else at the end.
    pub fn with(&self, name: &Name, value: Self) -> Self {
        let mut fields = self.fields().to_vec();
        match fields.iter_mut().find(|field| field.0 == *name) {
            Some(field) => field.1 = value,
            None => fields.push((name.clone(), value)),
        }
        Self::Struct(fields.into())
    }

    /// What is left of `room` after one for each value that it holds and one for itself, unless it does not fit.
    pub fn fit(&self, room: usize) -> Option<usize> {
        let mut inside = self.fields().iter().map(|field| &field.1).chain(self.elements());
        inside.try_fold(room.checked_sub(1)?, |room, value| value.fit(room))
    }
}

impl From<Option<bool>> for Value {
    fn from(truth: Option<bool>) -> Self {
        truth.map_or(Self::Null, Self::Bool)
    }
}

/// NULL comes last. NaN equals NaN and is above every number, and the two zeros are equal.
impl Ord for Value {
    fn cmp(&self, other: &Self) -> Ordering {
        match (self, other) {
            (Self::Null, _) | (_, Self::Null) => self.is_null().cmp(&other.is_null()),
            (Self::Bool(a), Self::Bool(b)) => a.cmp(b),
            (Self::Bytes(a), Self::Bytes(b)) => a.cmp(b),
            (Self::Struct(a), Self::Struct(b)) => a.cmp(b),
            (Self::List(a), Self::List(b)) => a.cmp(b),
            (Self::Exact { scale: a, .. }, Self::Exact { scale: b, .. }) => {
                // Only the side with fewer decimals grows, and if it overflows it is the further from zero.
                let units = |value: &Self| value.units_at(*a.max(b)).unwrap_or(value.units().signum() * i128::MAX);
                units(self).cmp(&units(other))
            }
            _ => {
                let (a, b) = (self.double(), other.double());
                a.partial_cmp(&b).unwrap_or(a.is_nan().cmp(&b.is_nan()))
            }
        }
    }
}

impl PartialOrd for Value {
    fn partial_cmp(&self, other: &Self) -> Option<Ordering> {
        Some(self.cmp(other))
    }
}

impl PartialEq for Value {
    fn eq(&self, other: &Self) -> bool {
        self.cmp(other).is_eq()
    }
}

impl Eq for Value {}

/// Close to JSON, with nothing rounded.
impl fmt::Debug for Value {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        match self {
            Self::Null => f.write_str("NULL"),
            Self::Bool(value) => write!(f, "{value}"),
            Self::Exact { units, scale: 0 } => write!(f, "{units}"),
            Self::Exact { units, scale } => {
                let (sign, one, width) = (if *units < 0 { "-" } else { "" }, 10i128.pow(*scale), *scale as usize);
                write!(f, "{sign}{}.{:0width$}", units.abs() / one, units.abs() % one)
            }
            Self::Float(value) => write!(f, "{value:?}f"),
            Self::Double(value) => write!(f, "{value:?}"),
            Self::Roughly { value, error } => write!(f, "{value:?}±{error:.0e}"),
            Self::Bytes(bytes) => match str::from_utf8(bytes) {
                Ok(text) => write!(f, "{text:?}"),
                Err(_) => write!(f, "b\"{}\"", bytes.escape_ascii()),
            },
            Self::List(elements) => f.debug_list().entries(elements.iter()).finish(),
            Self::Struct(fields) => {
                let fields: Vec<_> = fields.iter().map(|(name, value)| format!("{name}: {value:?}")).collect();
                write!(f, "{{{}}}", fields.join(", "))
            }
        }
    }
}
