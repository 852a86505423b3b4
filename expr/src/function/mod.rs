//! The one table of scalar functions, from which come their types, their loops and their reference page.

mod row;
mod table;
mod user;

use std::sync::LazyLock;

pub use row::{Body, Cost, Extra, Nulls, Row};
pub use table::Function;
pub use user::UserFunction;

use crate::{Error, Expr, Lane, Result, Type, names::suggest};

/// Splitting every row's usage anew would cost each call far more than typing it does.
static PUBLIC_NAMES: LazyLock<Vec<(&str, &Row)>> = LazyLock::new(|| {
    let public = Function::rows().iter().filter(|row| row.is_public());
    public.flat_map(|row| row.names().map(move |name| (name, row))).collect()
});

impl Function {
    /// Every row of the table.
    pub fn rows() -> &'static [Row] {
        &table::ROWS
    }

    /// Its row.
    pub fn row(self) -> &'static Row {
        if let Self::User(_) = self { &table::USER } else { &Self::rows()[self.place()] }
    }

    /// Its usual name or sign.
    pub fn name(self) -> &'static str {
        match self {
            Self::User(function) => &function.name,
            _ => self.row().names().next().expect("each row has a name"),
        }
    }

    /// Whether a NULL argument always gives NULL.
    pub fn is_strict(self) -> bool {
        self.row().nulls == Nulls::Strict
    }

    /// Whether it is a form of CAST, whose first argument is the value.
    pub fn is_cast(self) -> bool {
        matches!(self, Self::Retype | Self::Cast | Self::CastScaled | Self::CastRounded)
    }

    /// Whether a result that was computed in `lane` must be tested against the range of its type.
    pub fn can_leave_range(self, ty: Type, lane: Lane) -> bool {
        let bits = match lane {
            Lane::I32 => 31,
            Lane::I64 => 63,
            _ => return lane == Lane::I128,
        };
        // The type checker gives a decimal result all the digits that it can need, up to the most that there are.
        let is_roomy = matches!(ty, Type::Decimal { .. }) && !self.is_cast();
        !is_roomy && ty.range().is_some_and(|range| !range.contains(&(-1 << bits)))
    }

    /// The bodies that can serve these types, each with its place in the row, narrowest first.
    pub fn bodies(self, args: &[Type], result: Type) -> impl Iterator<Item = (usize, &'static Body)> {
        // Only an exact type changes lanes from one vector to the next.
        let narrowest = |ty: &Type| if ty.range().is_some() { Lane::I32 } else { ty.lane() };
        self.row().bodies.iter().enumerate().filter(move |(_, body)| {
            let gives = body.result == result.lane() || body.result.is_integer() && result.range().is_some();
            gives && body.takes(args.iter().map(narrowest))
        })
    }
}

impl Expr {
    /// A function or an operator by its name or sign, such as `"substr"` or `"<="`, with any casts that it needs.
    ///
    /// This sees no schema, so [`Expr::check_scopes`] has the last word on the finished tree.
    pub fn call(name: &str, args: Vec<Self>) -> Result<Self> {
        let named = PUBLIC_NAMES.iter().filter(|(known, _)| known.eq_ignore_ascii_case(name));
        let rows: Vec<_> = named.map(|&(_, row)| row).collect();
        let Some(first) = rows.first() else {
            if name.to_ascii_uppercase().contains("JSON") {
                return Err(Error::new(format!("{name} is not supported: the language has no JSON functions")));
            }
            let aggregates = crate::AggregateFunction::names().map(|(name, _)| name);
            let advice = suggest(name, PUBLIC_NAMES.iter().map(|&(known, _)| known).chain(aggregates));
            return Err(Error::new(format!("there is no function named {name}{advice}")));
        };
        rows.iter().find(|row| row.accepts(&args)).unwrap_or(first).apply(args)
    }
}
