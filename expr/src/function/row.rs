//! What the table says of a function, and the few words in which it says it.

use super::Function;
use crate::{Error, Expr, Lane, Result, Type, typing::Param};

/// One function.
#[derive(Debug)]
pub struct Row {
    /// Which one.
    pub function: Function,
    /// Its heading in the reference.
    pub section: &'static str,
    /// What it gives.
    pub about: &'static str,
    /// Its names, then its arguments with any optional ones in brackets: `SUBSTR SUBSTRING(text, start[, length])`.
    usage: &'static str,
    typing: Typing,
    /// What it does with NULL.
    pub nulls: Nulls,
    /// Whether its two operands may change places.
    pub commutes: bool,
    /// The cause to name when its widest body fails.
    pub failure: &'static str,
    /// Its code, narrowest lanes first. A function that is typed into calls of others has none.
    pub bodies: Vec<Body>,
}

#[derive(Debug)]
enum Typing {
    /// The same types on every call. The defaults stand for the last arguments.
    Fixed { params: &'static [Param], defaults: Vec<Expr>, result: Type },
    /// Types that depend on the arguments.
    Rule(Rule),
    /// Only the rules of other functions call it.
    Internal,
}

type Rule = fn(Function, Vec<Expr>) -> Result<Expr>;

/// What a function does with NULL.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Nulls {
    /// A NULL argument gives NULL.
    Strict,
    /// Where one of its two arguments is NULL it gives the other.
    Skipped,
}

/// A plain function in the kernel that computes one value from operands in these lanes.
#[derive(Clone, Debug)]
pub struct Body {
    /// Its path under `striate_kernel::function::scalar`.
    pub path: &'static str,
    /// The lane of each operand.
    pub args: Vec<Lane>,
    /// The lane of the result. Text is not returned but appended to a last argument.
    pub result: Lane,
    /// Which slots its loop visits.
    pub cost: Cost,
    /// Whether it can give up, by a flag beside its value or by `None`. The next body that fits then runs.
    /// Giving up too soon is allowed where there is a next one, so that the test can be a cheap one.
    pub can_fail: bool,
    /// What else it is given.
    pub extra: Extra,
    /// Whether it returns a slice of its first operand, where other bodies of text write theirs out.
    pub slices: bool,
}

/// Which slots a loop visits.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Cost {
    /// All of them, without branches, compiled for each SIMD tier.
    Cheap,
    /// Only those that are wanted, compiled once.
    Costly,
    /// Only those that are wanted, compiled for each tier. The body is given the tier first, to use within one value.
    Tiered,
}

/// What a body is given beyond the values of its operands.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Extra {
    /// Nothing.
    None,
    /// The type of its first argument.
    ArgumentType,
    /// The type of its result.
    ResultType,
    /// Its second operand compiled, in place of that operand's text.
    Pattern,
}

impl Body {
    /// Whether operands in these lanes can be widened to its own.
    pub fn takes(&self, lanes: impl ExactSizeIterator<Item = Lane>) -> bool {
        lanes.len() == self.args.len() && lanes.zip(&self.args).all(|(lane, &own)| lane.widens_to(own))
    }
}

impl Row {
    /// Its names or signs, the usual one first.
    pub fn names(&self) -> impl Iterator<Item = &'static str> + use<> {
        self.usage.split('(').next().unwrap_or_default().split(' ')
    }

    /// Its arguments as the reference shows them.
    pub fn arguments(&self) -> &'static str {
        self.usage.split_once('(').map_or("", |(_, arguments)| arguments.trim_end_matches(')'))
    }

    /// Whether a query can name it.
    pub fn is_public(&self) -> bool {
        !matches!(self.typing, Typing::Internal)
    }

    /// The type that it gives, if that is always the same.
    pub fn result(&self) -> Option<Type> {
        if let Typing::Fixed { result, .. } = self.typing { Some(result) } else { None }
    }

    fn takes_count(&self, count: usize) -> bool {
        let count_in = |list: &str| list.split(',').filter(|name| !name.is_empty() && !name.contains("...")).count();
        let required = count_in(self.arguments().split('[').next().unwrap_or_default());
        count >= required && (count <= count_in(self.arguments()) || self.arguments().contains("..."))
    }

    /// Whether this row, of several with one name, is the one for `args`.
    pub(super) fn accepts(&self, args: &[Expr]) -> bool {
        let params = if let Typing::Fixed { params, .. } = self.typing { params } else { &[] };
        self.takes_count(args.len()) && params.iter().zip(args).all(|(param, arg)| param.accepts(arg))
    }

    pub(crate) fn apply(&self, mut args: Vec<Expr>) -> Result<Expr> {
        let name = self.function.name();
        if !self.takes_count(args.len()) {
            let (usage, count) = (self.arguments(), args.len());
            return Err(Error::new(format!("wrong number of arguments for {name}({usage}): it was given {count}")));
        }
        match &self.typing {
            Typing::Fixed { params, defaults, result } => {
                args.extend_from_slice(&defaults[defaults.len() + args.len() - params.len()..]);
                Ok(Expr::typed(self.function, Param::fit_all(name, params, args)?, *result))
            }
            Typing::Rule(rule) => rule(self.function, args),
            Typing::Internal => unreachable!("{name} is not called by name"),
        }
    }
}

/// A function whose types `rule` works out.
pub(super) fn rule(usage: &'static str, rule: Rule) -> Row {
    Row { typing: Typing::Rule(rule), ..internal(usage) }
}

/// A function with fixed types and one costly body.
pub(super) fn fixed(usage: &'static str, params: &'static [Param], result: Type, path: &'static str) -> Row {
    let lanes: Vec<_> = params.iter().map(|param| param.default_type().lane()).collect();
    let row = Row { typing: Typing::Fixed { params, defaults: Vec::new(), result }, ..internal(usage) };
    row.costly(path, &lanes, result.lane())
}

/// A function that only the rules of others call.
pub(super) fn internal(usage: &'static str) -> Row {
    let (typing, nulls, bodies) = (Typing::Internal, Nulls::Strict, Vec::new());
    Row {
        function: Function::Retype,
        section: "",
        about: "",
        usage,
        typing,
        nulls,
        commutes: false,
        failure: "overflow",
        bodies,
    }
}

impl Row {
    pub(super) fn listed(self, function: Function, section: &'static str, about: &'static str) -> Self {
        Self { function, section, about: about.trim(), ..self }
    }

    /// Adds a body, which is cheap unless one of its lanes is too wide for SIMD.
    pub(super) fn body(mut self, path: &'static str, args: &[Lane], result: Lane) -> Self {
        let is_wide = args.iter().chain([&result]).any(|lane| matches!(lane, Lane::I128 | Lane::Text));
        let cost = if is_wide { Cost::Costly } else { Cost::Cheap };
        self.bodies.push(Body {
            path,
            args: args.to_vec(),
            result,
            cost,
            can_fail: false,
            extra: Extra::None,
            slices: false,
        });
        self
    }

    pub(super) fn costly(self, path: &'static str, args: &[Lane], result: Lane) -> Self {
        self.body(path, args, result).amend(|body| body.cost = Cost::Costly)
    }

    /// Adds a generic body once for each lane, which all its operands and its result share.
    pub(super) fn each(self, path: &'static str, operands: usize, lanes: &[Lane]) -> Self {
        lanes.iter().fold(self, |row, &lane| row.body(path, &vec![lane; operands], lane))
    }

    /// Adds a generic body of one operand once for each lane.
    pub(super) fn converts(self, path: &'static str, lanes: &[Lane], result: Lane) -> Self {
        lanes.iter().fold(self, |row, &lane| row.body(path, &[lane], result))
    }

    /// Adds a generic comparison once for each lane.
    pub(super) fn compares(self, path: &'static str, lanes: &[Lane]) -> Self {
        lanes.iter().fold(self, |row, &lane| row.body(path, &[lane, lane], Lane::Bool))
    }

    /// Changes the body that was added last, in all its lanes.
    fn amend(mut self, change: impl Fn(&mut Body)) -> Self {
        let last = self.bodies.last().expect("a body comes first").path;
        self.bodies.iter_mut().rev().take_while(|body| body.path == last).for_each(change);
        self
    }

    pub(super) fn cheap(self) -> Self {
        self.amend(|body| body.cost = Cost::Cheap)
    }

    pub(super) fn tiered(self) -> Self {
        self.amend(|body| body.cost = Cost::Tiered)
    }

    pub(super) fn slices(self) -> Self {
        self.amend(|body| body.slices = true)
    }

    pub(super) fn commutes(self) -> Self {
        Self { commutes: true, ..self }
    }

    pub(super) fn checked(self) -> Self {
        self.amend(|body| body.can_fail = true)
    }

    pub(super) fn given(self, extra: Extra) -> Self {
        self.amend(|body| body.extra = extra)
    }

    pub(super) fn fails_on(self, failure: &'static str) -> Self {
        Self { failure, ..self.checked() }
    }

    pub(super) fn skips_nulls(self) -> Self {
        Self { nulls: Nulls::Skipped, ..self }
    }

    /// Adds the value of the next optional argument.
    pub(super) fn default(mut self, value: impl Into<Expr>) -> Self {
        if let Typing::Fixed { defaults, .. } = &mut self.typing {
            defaults.push(value.into());
        }
        self
    }
}
