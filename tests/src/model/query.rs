//! Queries, and the tables that they read.

use std::{path::PathBuf, rc::Rc};

use super::{Expr, Name, Path, Type, Value};

/// Records of one type.
#[derive(Clone, Debug)]
pub struct Table {
    pub ty: Type,
    pub records: Vec<Value>,
    /// Whether the language fixes their order.
    pub ordered: bool,
}

/// A Parquet file, with the records that it holds.
#[derive(Debug)]
pub struct File {
    pub path: PathBuf,
    pub table: Table,
}

/// A whole query or a subquery.
#[derive(Clone, Debug)]
pub enum Query {
    Select(Select),
    /// `SELECT TOP(x, k), COUNT(*)`, held as the GROUP BY that it means.
    Top(Select),
    /// The same with APPROX_TOP.
    ApproxTop(Select),
    UnionAll(Vec<Select>),
}

/// One SELECT.
#[derive(Clone, Debug)]
pub struct Select {
    pub outputs: Vec<Output>,
    pub from: Source,
    /// The conditions that WHERE joins with AND. They may lie on different branches.
    pub filter: Vec<Expr>,
    pub omit_record_if: Option<Expr>,
    /// The keys, if the result is one row per group. A table-wide aggregate has an empty list of them.
    pub group_by: Option<Vec<Expr>>,
    /// Whether the grouping, which is then by every output, is spelt DISTINCT.
    pub distinct: bool,
    pub having: Option<Expr>,
    pub order_by: Vec<SortKey>,
    pub limit: Option<usize>,
    pub offset: usize,
}

impl Select {
    /// `SELECT * FROM from`.
    pub fn all(from: Source) -> Self {
        Self {
            outputs: vec![Output::Bare(Path::RECORD)],
            from,
            filter: Vec::new(),
            omit_record_if: None,
            group_by: None,
            distinct: false,
            having: None,
            order_by: Vec::new(),
            limit: None,
            offset: 0,
        }
    }
}

/// One item of a SELECT list.
#[derive(Clone, Debug)]
pub enum Output {
    /// A path with no alias. The empty one is `*`.
    Bare(Path),
    Aliased(Expr, Name),
}

/// One key of ORDER BY.
#[derive(Clone, Debug)]
pub struct SortKey {
    pub expr: Expr,
    pub descending: bool,
    pub nulls_first: bool,
}

/// What follows FROM.
#[derive(Clone, Debug)]
pub enum Source {
    File(Rc<File>),
    /// A subquery. One with a name is written under WITH.
    Query(Box<Query>, Option<Name>),
    Flatten {
        table: Box<Source>,
        list: Path,
        outer: bool,
    },
    /// The lists are all fields of `holder`. With a prefix, they are written `prefix*`.
    Zip {
        table: Box<Source>,
        holder: Path,
        lists: Vec<Name>,
        prefix: Option<String>,
        name: Name,
    },
    Cross {
        table: Box<Source>,
        outer: Path,
        inner: Path,
        name: Name,
    },
    Join(Box<Join>),
}

/// Two tables that share no field name, joined where each pair of keys is equal.
#[derive(Clone, Debug)]
pub struct Join {
    pub left: Source,
    pub right: Source,
    pub keys: Vec<(Expr, Expr)>,
    /// A further condition of ON, which may read both tables.
    pub condition: Option<Expr>,
    pub kind: JoinKind,
}

/// Which records a join gives.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum JoinKind {
    Inner,
    Left,
    Semi,
    Anti,
}
