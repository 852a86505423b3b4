//! Aggregates, their types, and the scopes that they may read.

use crate::{Error, Expr, Node, Result, Schema, Scope, Type, Value, function::UserFunction, typing::Param};

/// A call of an aggregate function.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct Aggregate {
    /// Which one.
    pub function: AggregateFunction,
    /// None for `COUNT(*)`. A setting, such as the `n` of NTH, is a literal.
    pub args: Vec<Expr>,
    /// Whether each value counts once.
    pub distinct: bool,
    /// Which occurrences are read.
    pub filter: Option<Expr>,
    /// The scope that gets one result for each occurrence. Without it, each group gets one.
    pub within: Option<Scope>,
}

macro_rules! aggregates {
    ($($(#[doc = $about:literal])+ $variant:ident = $names:literal;)+) => {
        /// The aggregate functions.
        #[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
        pub enum AggregateFunction {
            $($(#[doc = $about])+ $variant,)+
            /// One that an embedder defines.
            User(&'static UserFunction),
        }

        impl AggregateFunction {
            /// Each one, with its names.
            const ALL: &[(Self, &str)] = &[$((Self::$variant, $names)),+];
        }
    };
}

aggregates! {
    /// The number of values, or with no argument of occurrences.
    Count = "COUNT";
    /// The number of true values.
    CountIf = "COUNTIF COUNT_IF";
    /// The sum.
    Sum = "SUM";
    /// The mean.
    Avg = "AVG MEAN";
    /// The least value.
    Min = "MIN";
    /// The greatest value.
    Max = "MAX";
    /// Whether any value is true.
    Some = "SOME BOOL_OR LOGICAL_OR";
    /// Whether no value is false.
    Every = "EVERY BOOL_AND LOGICAL_AND";
    /// The first argument where the second is least.
    MinBy = "MIN_BY ARG_MIN";
    /// The first argument where the second is greatest.
    MaxBy = "MAX_BY ARG_MAX";
    /// The first value.
    First = "FIRST";
    /// The last value.
    Last = "LAST";
    /// The value at a place, from 1.
    Nth = "NTH";
    /// The middle value, interpolated.
    Median = "MEDIAN";
    /// The value a fraction of the way up, interpolated. The fraction is a DOUBLE.
    Quantile = "QUANTILE QUANTILE_CONT";
    /// The variance of a population.
    VarPop = "VAR_POP";
    /// The variance of a sample.
    VarSamp = "VAR_SAMP VARIANCE";
    /// The standard deviation of a population.
    StddevPop = "STDDEV_POP";
    /// The standard deviation of a sample.
    StddevSamp = "STDDEV_SAMP STDDEV";
    /// The texts joined by the second argument, which is a comma unless it is given.
    StringAgg = "STRING_AGG GROUP_CONCAT";
    /// The commonest values, as many as the second argument says.
    Top = "TOP";
    /// An estimate of the number of distinct values.
    ApproxCountDistinct = "APPROX_COUNT_DISTINCT";
    /// An estimate of [`Self::Top`].
    ApproxTop = "APPROX_TOP";
    /// An estimate of [`Self::Quantile`].
    ApproxQuantile = "APPROX_QUANTILE";
}

impl AggregateFunction {
    /// Every name, with the function that has it.
    pub fn names() -> impl Iterator<Item = (&'static str, Self)> {
        Self::ALL.iter().flat_map(|&(function, names)| names.split(' ').map(move |name| (name, function)))
    }

    /// The function with this name, in any letter case.
    pub fn named(name: &str) -> Option<Self> {
        Self::names().find_map(|(known, function)| known.eq_ignore_ascii_case(name).then_some(function))
    }

    /// Its usual name.
    pub fn name(self) -> &'static str {
        if let Self::User(function) = self {
            return &function.name;
        }
        Self::names().find_map(|(name, function)| (function == self).then_some(name)).expect("each has a name")
    }
}

impl Aggregate {
    /// `function(args)`, with no clauses.
    pub fn new(function: AggregateFunction, args: Vec<Expr>) -> Self {
        Self { function, args, distinct: false, filter: None, within: None }
    }

    /// The scope whose occurrences it reads, or none where that is the group's: for `*` and constants.
    pub fn input_scope(&self) -> Option<Scope> {
        self.args.iter().filter(|arg| !arg.is_constant()).map(|arg| arg.scope).max()
    }

    /// Checks its types and scopes, and makes an expression of it.
    ///
    /// ```
    /// use striate_expr::{Aggregate, AggregateFunction, Expr, FieldTree, Kind, Schema, Scope, Type};
    ///
    /// let schema = Schema::new(vec![FieldTree::new("x", Kind::List, vec![FieldTree::leaf("element", Type::Float)])]);
    /// let sum = Aggregate::new(AggregateFunction::Sum, vec![Expr::path(&schema, "x")?]);
    /// let sum = Aggregate { within: Some(Scope::Record), ..sum }.check(&schema)?;
    /// assert_eq!((sum.ty, sum.scope), (Type::Double, Scope::Record));
    /// # Ok::<(), striate_expr::Error>(())
    /// ```
    pub fn check(mut self, schema: &Schema) -> Result<Expr> {
        let ty = self.settle_types()?;
        self.filter = self.filter.map(|filter| filter.condition("FILTER")).transpose()?;
        self.check_scopes(schema)?;
        Ok(Expr { scope: self.within.unwrap_or(Scope::Record), node: Node::Aggregate(Box::new(self)), ty })
    }

    /// Converts the arguments, and gives the result's type.
    fn settle_types(&mut self) -> Result<Type> {
        use AggregateFunction as F;
        let name = self.function.name();
        if self.function == F::StringAgg && self.args.len() == 1 {
            self.args.push(",".into());
        }
        let (params, setting): (&[Param], _) = match self.function {
            F::User(function) => {
                self.args = function.fit(std::mem::take(&mut self.args))?;
                return Ok(function.result);
            }
            F::Count if self.args.is_empty() && !self.distinct => (&[], None),
            F::Count | F::Min | F::Max | F::First | F::Last | F::ApproxCountDistinct => (&[Param::Any], None),
            F::CountIf | F::Some | F::Every => (&[Param::Bool], None),
            F::Sum | F::Avg | F::Median | F::VarPop | F::VarSamp | F::StddevPop | F::StddevSamp => {
                (&[Param::Number], None)
            }
            F::MinBy | F::MaxBy => (&[Param::Any, Param::Any], None),
            F::Nth | F::Top | F::ApproxTop => (&[Param::Any, Param::Integer], Some("a whole number from 1")),
            F::Quantile | F::ApproxQuantile => (&[Param::Number, Param::Double], Some("a number from 0 to 1")),
            F::StringAgg => (&[Param::Text, Param::Text], Some("a text")),
        };
        self.args = Param::fit_all(name, params, std::mem::take(&mut self.args))?;
        if let Some(setting) = setting {
            let is_in_range = match self.args[1].value() {
                Some(&Value::Exact(count)) => count >= 1,
                Some(&Value::F64(bits)) => (0.0..=1.0).contains(&f64::from_bits(bits)),
                value => matches!(value, Some(Value::Bytes(_))),
            };
            if !is_in_range {
                return Err(Error::new(format!("the second argument of {name} must be a literal: {setting}")));
            }
        }
        Ok(match self.function {
            F::Count | F::CountIf | F::ApproxCountDistinct => Type::BIGINT,
            F::Sum => match self.args[0].ty {
                ty if ty.is_float() => Type::Double,
                ty if ty.fits_bigint() => Type::BIGINT,
                ty => Type::Decimal { precision: Type::MAX_DIGITS, scale: ty.scale() },
            },
            _ if params[0] == Param::Number => Type::Double,
            _ => self.args[0].ty,
        })
    }

    fn check_scopes(&self, schema: &Schema) -> Result<()> {
        use AggregateFunction as F;
        let name = self.function.name();
        let refuse = |message: String| Err(Error::new(message));
        if let Some(inner) = self.args.iter().chain(&self.filter).find_map(Expr::group_aggregate) {
            return refuse(format!("{} is inside {name}, so it needs WITHIN, or a subquery", inner.display(schema)));
        }
        match (self.function, self.within) {
            (F::First | F::Last | F::Nth, None) => {
                return refuse(format!("{name} needs WITHIN, since a group has no order"));
            }
            (F::Top | F::ApproxTop, Some(_)) => {
                return refuse(format!("{name} gives several rows, so it takes no WITHIN"));
            }
            (_, Some(_)) if self.input_scope().is_none() => {
                return refuse(format!("{name} of * or a constant has nothing to read WITHIN: use CARDINALITY(list)"));
            }
            _ => {}
        }
        let scope = Expr::common_scope(schema, &self.args)?;
        let Some(input) = self.args.iter().find(|arg| arg.scope == scope && !arg.is_constant()) else { return Ok(()) };
        let input = input.deepest_input().display(schema);
        if let Some(within) = self.within.filter(|&within| !schema.encloses(within, scope)) {
            return refuse(format!(
                "{name} cannot be WITHIN {}, which does not hold {input}",
                schema.scope_name(within)
            ));
        }
        if let Some(filter) = self.filter.as_ref().filter(|filter| !schema.encloses(filter.scope, scope)) {
            return refuse(format!(
                "FILTER reads {}, which has many values for each {input}: use SOME(...) WITHIN to make them one",
                filter.deepest_input().display(schema)
            ));
        }
        Ok(())
    }
}
