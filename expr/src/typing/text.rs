//! The types of the text functions that the table cannot state outright.

use super::{Param, choice, counted};
use crate::{Expr, Function, Result, Type};

/// `args` as binary if one is, and otherwise as text.
fn joinable(args: Vec<Expr>) -> Result<Vec<Expr>> {
    let is_binary = args.iter().any(|arg| arg.ty.is_bytes() && arg.ty != Type::Text);
    args.into_iter().map(|arg| arg.cast(if is_binary { Type::Binary } else { Type::Text })).collect()
}

pub fn join(function: Function, args: Vec<Expr>) -> Result<Expr> {
    Ok(choice::in_pairs(function, joinable(args)?))
}

pub fn concat(_: Function, args: Vec<Expr>) -> Result<Expr> {
    let or_empty = |arg: Expr| match arg.text() {
        Some(_) => Ok(arg),
        None => choice::coalesce(Function::Coalesce, vec![arg, "".into()]),
    };
    Ok(choice::in_pairs(Function::Join, joinable(args)?.into_iter().map(or_empty).collect::<Result<_>>()?))
}

pub fn length(function: Function, args: Vec<Expr>) -> Result<Expr> {
    let param = if function == Function::CountWords { Param::Text } else { Param::Bytes };
    let args = Param::fit_all(function.name(), &[param], args)?;
    Ok(Expr::typed(if args[0].ty == Type::Text { function } else { Function::ByteLength }, args, Type::BIGINT))
}

pub fn hex_of_integer(function: Function, args: Vec<Expr>) -> Result<Expr> {
    Ok(Expr::typed(function, Param::fit_all(function.name(), &[Param::Bits], args)?, Type::Text))
}

/// The plain search for `part` at the start of `text`, at its end, at both or anywhere.
fn search(text: Expr, part: &str, at_start: bool, at_end: bool) -> Expr {
    let function = match (at_start, at_end) {
        (false, false) => Function::Contains,
        (false, true) => Function::EndsWith,
        (true, false) => Function::StartsWith,
        (true, true) => Function::Equal,
    };
    Expr::typed(function, vec![text, part.into()], Type::Bool)
}

/// A pattern with nothing special but its anchors is a plain search.
pub fn regexp(function: Function, args: Vec<Expr>) -> Result<Expr> {
    let [text, pattern] = counted(Param::fit_all(function.name(), &[Param::Text; 2], args)?);
    if let Some(pattern) = pattern.text()
        && let part = pattern.trim_start_matches('^').trim_end_matches('$')
        && !part.contains(|c| r"\.+*?()|[]{}^$".contains(c))
    {
        return Ok(search(text, part, pattern.starts_with('^'), pattern.ends_with('$')));
    }
    Ok(Expr::typed(function, vec![text, pattern], Type::Bool))
}

/// A pattern with `%` only at its ends is a plain search, and one with `_` or an escape a regular expression.
pub fn like(function: Function, mut args: Vec<Expr>) -> Result<Expr> {
    args.resize(3, "".into());
    let [text, pattern, escape] = counted(Param::fit_all(function.name(), &[Param::Text; 3], args)?);
    if let (Function::Like, Some(pattern), Some("")) = (function, pattern.text(), escape.text())
        && let part = pattern.trim_matches('%')
        && !part.contains('_')
    {
        if part.contains('%') {
            return Ok(Expr::typed(Function::LikePieces, vec![text, pattern.into()], Type::Bool));
        }
        return Ok(search(text, part, !pattern.starts_with('%'), !pattern.ends_with('%')));
    }
    let mut regex = Expr::typed(Function::LikeToRegex, vec![pattern, escape], Type::Text);
    if function == Function::Ilike {
        regex = Expr::typed(Function::Join, vec!["(?i)".into(), regex], Type::Text);
    }
    Ok(Expr::typed(Function::Regexp, vec![text, regex], Type::Bool))
}
