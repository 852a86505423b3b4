//! Plans from typed expressions, for hosts that have their own language.

use std::{fmt::Write, ptr, sync::Arc};

use striate_expr::{Expr, JoinKind, Node, Schema, Scope};
use striate_kernel::Order;

use crate::{
    Catalog, Plan, Result,
    catalog::find,
    error::refusal,
    plan::{Joined, Output, Relation, Shape, Window, check_condition, side_by_side},
    prepared::Answer,
};

/// A table that is being planned. Each method is a clause of the language, and gives the table that comes of it.
///
/// Expressions are made on the [fields](Self::schema) that the table has at that point.
#[derive(Clone)]
pub struct Builder<'a> {
    catalog: &'a Catalog,
    relation: Relation,
    /// What has been asked, which is how a partial state knows its plan.
    history: String,
}

impl Catalog {
    /// Starts to build a plan, from all the records of a table.
    pub fn scan(&self, table: &str) -> Result<Builder<'_>> {
        let relation = find(&Vec::from_iter(self.relations()), table, "table")?.1.clone();
        Ok(Builder { catalog: self, relation, history: table.into() })
    }
}

impl Builder<'_> {
    /// Its fields.
    pub fn schema(&self) -> &Arc<Schema> {
        self.relation.schema()
    }

    /// The values at a dotted path.
    pub fn field(&self, path: &str) -> Result<Expr> {
        Ok(Expr::path(self.schema(), path)?)
    }

    /// WHERE: prunes the occurrences that fail one of `conditions`, each at its own scope.
    pub fn filter(self, conditions: &[Expr]) -> Result<Self> {
        self.check(conditions)?;
        let parts = conditions.iter().map(|part| part.clone().condition("a filter")).collect::<Result<_, _>>()?;
        self.then(format!("filter {conditions:?}"), |relation| relation.prune(parts))
    }

    /// SELECT: the fields at `paths` in their places, then each of `values` as a field of its scope.
    pub fn select(self, paths: &[&str], values: &[(&str, Expr)]) -> Result<Self> {
        self.check(values.iter().map(|(_, value)| value))?;
        let field = |path: &&str| Ok(Output::Field { field: self.schema().find(path)?, named: true });
        let mut outputs = paths.iter().map(field).collect::<Result<Vec<_>>>()?;
        outputs.extend(values.iter().cloned().map(output));
        self.then(format!("select {paths:?} {values:?}"), |relation| relation.project(&outputs))
    }

    /// The same records with only these fields, each in the record itself. Where [`select`](Self::select) nests its
    /// result like its input, this suits a language in which lists are values.
    pub fn compose(self, fields: &[(&str, Shape)]) -> Result<Self> {
        for (name, shape) in fields {
            let (mut named, mut exprs) = (Vec::new(), Vec::new());
            shape.parts(&mut named, &mut exprs);
            self.check(exprs)?;
            let is_known = named.iter().all(|field| field.0 < self.schema().ids().len());
            if !is_known || !shape.fits(self.schema(), Scope::Record) {
                return Err(refusal(format!("{name} does not have one value for each record of the table")));
            }
        }
        self.then(format!("compose {fields:?}"), |relation| relation.compose(fields))
    }

    /// GROUP BY: a record for each group of `keys`, or just one if there are none. `results` are made of keys and
    /// aggregates.
    pub fn aggregate(self, keys: &[Expr], results: &[(&str, Expr)]) -> Result<Self> {
        self.check(keys.iter().chain(results.iter().map(|(_, value)| value)))?;
        self.then(format!("aggregate {keys:?} {results:?}"), |relation| {
            let mut results = results.to_vec();
            let groups = relation.group(keys, &mut Vec::from_iter(results.iter_mut().map(|(_, value)| value)))?;
            groups.project(&Vec::from_iter(results.into_iter().map(output)))
        })
    }

    /// ORDER BY, OFFSET and LIMIT. With no keys, the records stay in file order.
    pub fn sort(self, keys: &[(Expr, Order)], offset: usize, limit: Option<usize>) -> Result<Self> {
        self.check(keys.iter().map(|(key, _)| key))?;
        let all: Vec<_> = self.schema().roots().iter().map(|&field| Output::Field { field, named: false }).collect();
        let window = Window { offset, limit };
        self.then(format!("sort {keys:?} {window:?}"), |relation| relation.select(&all, keys, window))
    }

    /// FLATTEN: a record for each element of a list. If `outer`, a record with no element stays too.
    pub fn flatten(self, list: &str, outer: bool) -> Result<Self> {
        let field = self.list(list)?;
        self.then(format!("flatten {field:?} {outer}"), |relation| relation.flatten(field, outer))
    }

    /// ZIP: one list of structs called `name`, in place of some parallel `lists`.
    pub fn zip(self, lists: &[&str], name: &str) -> Result<Self> {
        let named = |path: &&str| self.list(path).map(|list| (list, self.schema()[list].name.clone()));
        let lists = lists.iter().map(named).collect::<Result<Vec<_>>>()?;
        if lists.is_empty() {
            return Err(refusal("ZIP needs a list"));
        }
        self.then(format!("zip {lists:?} {name}"), |relation| relation.zip(&lists, name))
    }

    /// CROSS: gives each element of the list `outer` a field called `name`, which holds the list `inner`.
    pub fn cross(self, outer: &str, inner: &str, name: &str) -> Result<Self> {
        let (outer, inner) = (self.list(outer)?, self.list(inner)?);
        self.then(format!("cross {outer:?} {inner:?} {name}"), |relation| relation.cross(outer, inner, name))
    }

    /// JOIN where each pair of `keys` is equal. The first of a pair is on this table, and the second on `right`.
    pub fn join(self, kind: JoinKind, right: Self, keys: &[(Expr, Expr)]) -> Result<Self> {
        self.check_catalog(&right)?;
        self.check(keys.iter().map(|(ours, _)| ours))?;
        right.check(keys.iter().map(|(_, theirs)| theirs))?;
        let (both, shift) = (side_by_side(self.schema(), right.schema(), false), self.schema().ids().len());
        let equal = |(ours, mut theirs): (Expr, Expr)| {
            theirs.visit_fields(&mut |field| field.0 += shift);
            [&ours, &theirs].into_iter().try_for_each(|key| check_condition(key, &both))?;
            Expr::call("=", vec![ours, theirs])
        };
        let on = keys.iter().cloned().map(equal).collect::<Result<_, _>>()?;
        self.then(format!("join {kind:?} {keys:?} ({})", right.history), |left| {
            let sides = Box::new([left, right.relation].map(|side| Joined::Table(Box::new(side))));
            Joined::Join { kind, sides, on }.into_relation(&mut Vec::new())
        })
    }

    /// UNION ALL: its records, then those of `other`.
    pub fn union_all(self, other: Self) -> Result<Self> {
        self.check_catalog(&other)?;
        self.then(format!("union ({})", other.history), |first| Relation::union(vec![first, other.relation]))
    }

    /// The plan that gives these records.
    pub fn build(self) -> Result<Plan> {
        Plan::new(self.catalog, self.relation, self.history, Answer::Records)
    }

    fn then(mut self, asked: String, plan: impl FnOnce(Relation) -> striate_expr::Result<Relation>) -> Result<Self> {
        write!(self.history, "\n{asked}").expect("a string takes any text");
        self.relation.pipeline.kernels = self.catalog.options.extensions.kernels.clone();
        Ok(Self { relation: plan(self.relation)?, ..self })
    }

    fn list(&self, path: &str) -> Result<striate_expr::FieldId> {
        let field = self.schema().find(path)?;
        if self.schema()[field].repeats() { Ok(field) } else { Err(refusal(format!("{path} is not a list"))) }
    }

    fn check_catalog(&self, other: &Self) -> Result<()> {
        if ptr::eq(self.catalog, other.catalog) { Ok(()) } else { Err(refusal("the tables come from two catalogs")) }
    }

    /// Fails on an expression that was made for other fields or parameters.
    fn check<'e>(&self, exprs: impl IntoIterator<Item = &'e Expr>) -> Result<()> {
        let (schema, parameters) = (self.schema(), &self.catalog.parameters);
        let belongs = |part: &Expr| match part.node {
            Node::Field(leaf) => Expr::field(schema, leaf).is_ok_and(|own| own == *part),
            Node::Present(field) => Expr::present(schema, field) == *part,
            Node::Cardinality(list) | Node::Position(list) => schema[list].repeats(),
            Node::Parameter(number) => parameters.get(number).is_some_and(|&(_, ty)| ty == part.ty),
            Node::In(..) => false,
            _ => true,
        };
        exprs.into_iter().try_for_each(|expr| {
            let mut is_in_range = true;
            expr.clone().visit_fields(&mut |field| is_in_range &= field.0 < schema.ids().len());
            if !is_in_range || !expr.descendants().all(belongs) {
                return Err(refusal("an expression was made for other fields or parameters than the table now has"));
            }
            Ok(expr.check_scopes(schema)?)
        })
    }
}

fn output((name, expr): (&str, Expr)) -> Output {
    Output::Value { expr, name: name.into() }
}
