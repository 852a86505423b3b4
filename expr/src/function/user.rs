//! Functions that an embedder defines, as the type checker sees them.

use std::{
    any::Any,
    fmt,
    hash::{Hash, Hasher},
    ptr,
};

use crate::{Error, Expr, Result, Type};

/// A scalar or aggregate function that is not in the table. The kernel's `user` module makes these.
pub struct UserFunction {
    /// What a query calls it, in any letter case.
    pub name: String,
    /// The type of each argument.
    pub args: Vec<Type>,
    /// The type of its result.
    pub result: Type,
    /// Whether it makes many values into one.
    pub is_aggregate: bool,
    /// Its code, in a form that only the kernel knows.
    pub code: Box<dyn Any + Send + Sync>,
}

impl UserFunction {
    /// Converts each argument to its declared type, if no CAST is needed for that.
    pub(crate) fn fit(&self, args: Vec<Expr>) -> Result<Vec<Expr>> {
        let converts = |(arg, &ty): (&Expr, &Type)| match ty {
            _ if arg.ty == ty || arg.ty == Type::Null || arg.text().is_some() => true,
            _ if ty.is_float() => arg.ty.is_number(),
            _ if ty.is_exact_number() => arg.ty.is_exact_number() && arg.ty.scale() <= ty.scale(),
            Type::Timestamp { .. } => matches!(arg.ty, Type::Date | Type::Timestamp { .. }),
            _ => ty == Type::Binary && arg.ty.is_bytes(),
        };
        if args.len() != self.args.len() || !args.iter().zip(&self.args).all(converts) {
            let list = |types: &[Type]| types.iter().map(Type::to_string).collect::<Vec<_>>().join(", ");
            let given: Vec<_> = args.iter().map(|arg| arg.ty).collect();
            return Err(Error::new(format!("{} takes ({}), not ({})", self.name, list(&self.args), list(&given))));
        }
        args.into_iter().zip(&self.args).map(|(arg, &ty)| arg.coerce(ty)).collect()
    }

    /// A call of a scalar function.
    pub fn call(&'static self, args: Vec<Expr>) -> Result<Expr> {
        Ok(Expr::typed(super::Function::User(self), self.fit(args)?, self.result))
    }
}

/// Its address is its identity.
impl PartialEq for UserFunction {
    fn eq(&self, other: &Self) -> bool {
        ptr::eq(self, other)
    }
}

impl Eq for UserFunction {}

impl Hash for UserFunction {
    fn hash<H: Hasher>(&self, state: &mut H) {
        ptr::hash(self, state);
    }
}

impl fmt::Debug for UserFunction {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        f.write_str(&self.name)
    }
}
