//! Random queries that the language accepts.
//!
//! A step gives `None` where its table has nothing that it could use, and the author starts again.

use std::rc::Rc;

use super::{Dice, atoms::Catalog, expr::are_alike};
use crate::{
    model::{
        Aggregate, Expr, File, Function, Kind, Name, Output, Path, Query, Reduction, Select, SortKey, Source, Type,
    },
    reference,
};

/// Writes queries over two files.
pub struct Author<'a> {
    pub(super) dice: &'a mut Dice,
    pub(super) files: [Rc<File>; 2],
    /// The lists of scalars that stand beside one that the query has filtered or flattened. Naming them is an error.
    pub(super) off_limits: Vec<Name>,
}

impl<'a> Author<'a> {
    /// Most queries read the first file. The second is for joins and `IN (subquery)`.
    pub fn new(dice: &'a mut Dice, files: [Rc<File>; 2]) -> Self {
        Self { dice, files, off_limits: Vec::new() }
    }

    pub fn query(&mut self) -> Query {
        loop {
            self.off_limits.clear();
            if let Some(query) = self.query_over(0, 2) {
                return query;
            }
        }
    }

    /// A query of one file, with up to `depth` subqueries and reshapings between.
    pub(super) fn query_over(&mut self, file: usize, depth: usize) -> Option<Query> {
        let from = self.source(file, depth)?;
        let input = reference::table(&from);
        let (select, catalog) = self.pruned(from, &input.ty)?;
        Some(match self.dice.range(0..=39) {
            0..=14 => Query::Select(self.records(select, &catalog, input.ordered)?),
            15..=22 => Query::Select(self.grouped(select, &catalog, Vec::new())?),
            23..=35 => {
                let keys = self.keys(&catalog)?;
                Query::Select(self.grouped(select, &catalog, keys)?)
            }
            36 => Query::Select(self.distinct(select, &catalog)?),
            37 if self.dice.percent(30) => Query::ApproxTop(self.top(select, &catalog)?),
            37 => Query::Top(self.top(select, &catalog)?),
            _ => {
                let first = if self.dice.percent(50) {
                    self.records(select, &catalog, input.ordered)?
                } else {
                    let keys = self.keys(&catalog)?;
                    self.grouped(select, &catalog, keys)?
                };
                let second = Select { filter: Vec::new(), omit_record_if: None, ..first.clone() };
                Query::UnionAll(vec![first, second])
            }
        })
    }

    pub(super) fn catalog(&self, table: &Type) -> Catalog {
        Catalog::new(table, Vec::new(), &self.off_limits)
    }

    /// Notes that each list on the way to `scope` is filtered or flattened.
    pub(super) fn disturb(&mut self, table: &Type, scope: &Path) {
        let holds_scalars = |ty: &Type| ty.is_list() && ty.innermost().is_scalar();
        for list in scope.scopes().map(|scope| scope.named()).filter(|list| holds_scalars(table.at(list))) {
            let siblings = table.at(&list.parent()).children().iter().filter(|field| field.name != list.last_name());
            self.off_limits.extend(siblings.filter(|field| holds_scalars(&field.ty)).map(|field| field.name.clone()));
        }
    }

    /// A few inputs on the chain of scopes of some leaf.
    fn atoms(&mut self, catalog: &Catalog) -> Option<Vec<Expr>> {
        let leaf = self.dice.leaf(catalog, &Path::RECORD)?;
        Some(self.dice.atoms(catalog, leaf))
    }

    /// A few inputs of record scope.
    fn record_atoms(&mut self, catalog: &Catalog) -> Option<Vec<Expr>> {
        let leaf = self.dice.any(catalog.visible_from(&Path::RECORD))?;
        Some(self.dice.atoms(catalog, leaf))
    }

    /// `SELECT * FROM from`, perhaps with WHERE or OMIT RECORD IF, and what its other clauses may then name.
    fn pruned(&mut self, from: Source, table: &Type) -> Option<(Select, Catalog)> {
        let (mut select, catalog) = (Select::all(from), self.catalog(table));
        if self.dice.percent(5) {
            let leaf = self.dice.leaf(&catalog, &Path::RECORD)?;
            let call = self.dice.aggregate(leaf.clone(), &catalog.visible_from(&leaf.scope));
            select.omit_record_if = Some(self.dice.test(call.into(), &catalog.visible_from(&Path::RECORD)));
            return Some((select, catalog));
        }
        let parts = self.dice.pick(&[0, 0, 1, 1, 1, 2, 3]);
        select.filter = (0..parts).map(|_| self.part(&catalog)).collect::<Option<_>>()?;
        let filtered: Vec<_> = select.filter.iter().flat_map(Expr::parts).map(|part| part.scope).collect();
        for scope in &filtered {
            self.disturb(table, scope);
        }
        Some((select, Catalog::new(table, filtered, &self.off_limits)))
    }

    fn part(&mut self, catalog: &Catalog) -> Option<Expr> {
        let atoms = self.atoms(catalog)?;
        if self.dice.percent(95) { Some(self.dice.condition(&atoms)) } else { self.in_subquery(&atoms) }
    }

    /// `[NOT] x IN (subquery)`, of the second file.
    fn in_subquery(&mut self, atoms: &[Expr]) -> Option<Expr> {
        let (needle, other) = (self.dice.pick(atoms), Rc::clone(&self.files[1]));
        let (select, catalog) = self.pruned(Source::File(Rc::clone(&other)), &other.table.ty)?;
        let columns = catalog.visible_from(&Path::RECORD);
        let column = self.dice.any(columns.into_iter().filter(|column| are_joinable(column, &needle)))?;
        let query = Query::Select(Select { outputs: vec![self.aliased(column)], ..select });
        let found =
            Expr { ty: Type::Bool, scope: needle.scope.clone(), kind: Kind::InQuery(needle.into(), query.into()) };
        Some(if self.dice.percent(30) { Expr::call(Function::Not, [found]) } else { found })
    }

    fn aliased(&mut self, expr: Expr) -> Output {
        Output::Aliased(expr, self.dice.name("e"))
    }

    /// One result for each record.
    fn records(&mut self, mut select: Select, catalog: &Catalog, ordered: bool) -> Option<Select> {
        if self.dice.percent(90) {
            select.outputs.clear();
        }
        for _ in 0..self.dice.range(1..=4) {
            let output = self.record_output(catalog)?;
            let overlaps = |other: &Output| match (&output, other) {
                (Output::Bare(a), Output::Bare(b)) => a.encloses(b) || b.encloses(a),
                _ => false,
            };
            if !select.outputs.iter().any(overlaps) {
                select.outputs.push(output);
            }
        }
        if ordered && self.dice.percent(25) {
            let atoms = self.record_atoms(catalog)?;
            let keys = self.dice.several(1..=2, |dice| dice.expr(&atoms));
            select.order_by = keys.into_iter().map(|key| self.sort_key(key)).collect();
        }
        if ordered {
            self.window(&mut select, 20);
        }
        Some(select)
    }

    fn sort_key(&mut self, expr: Expr) -> SortKey {
        SortKey { expr, descending: self.dice.percent(50), nulls_first: self.dice.percent(15) }
    }

    /// Gives `select` a LIMIT this many times in a hundred, and less often an OFFSET.
    fn window(&mut self, select: &mut Select, chance: u32) {
        select.limit = self.dice.percent(chance).then(|| self.dice.pick(&[1, 3, 10, 10, 70, 5000]));
        select.offset = if self.dice.percent(chance / 4) { self.dice.pick(&[1, 2, 20]) } else { 0 };
    }

    fn record_output(&mut self, catalog: &Catalog) -> Option<Output> {
        let atoms = self.atoms(catalog)?;
        let expr = match self.dice.range(0..=19) {
            0..=4 => return self.dice.any(catalog.paths(Type::is_scalar)).cloned().map(Output::Bare),
            5..=6 => return self.dice.any(catalog.paths(|ty| !ty.is_list())).cloned().map(Output::Bare),
            7 => catalog.expr(self.dice.any(catalog.paths(|ty| !ty.is_list()))?),
            8 => self.dice.lookup(catalog, &atoms[0].scope).unwrap_or_else(|| atoms[0].clone()),
            9..=13 => {
                let scope = self.dice.any(atoms[0].scope.scopes().chain([Path::RECORD, Path::RECORD]))?;
                self.dice.within(catalog, &scope)?
            }
            14 if self.dice.percent(20) => self.in_subquery(&atoms)?,
            _ => self.dice.expr(&atoms),
        };
        Some(self.aliased(expr))
    }

    fn keys(&mut self, catalog: &Catalog) -> Option<Vec<Expr>> {
        let atoms = if self.dice.percent(40) { self.record_atoms(catalog) } else { self.atoms(catalog) }?;
        let mut keys = self.dice.several(1..=3, |dice| dice.expr(&atoms));
        keys.truncate(self.dice.pick(&[1, 2, 3]));
        Some(keys)
    }

    /// One result for each group. With no keys, the table is one group.
    fn grouped(&mut self, mut select: Select, catalog: &Catalog, keys: Vec<Expr>) -> Option<Select> {
        let scope = keys.iter().map(|key| key.scope.clone()).max_by_key(Path::depth).unwrap_or_default();
        let aggregates: Option<Vec<_>> = (0..self.dice.range(1..=4)).map(|_| self.aggregate(catalog, &scope)).collect();
        let aggregates = aggregates?;
        let atoms = [&keys[..], &aggregates].concat();

        select.outputs.clear();
        let keys: Vec<_> = keys.into_iter().map(|key| self.output_key(key, &mut select.outputs)).collect();
        for aggregate in aggregates {
            let expr = if self.dice.percent(15) { self.dice.grown(aggregate, &atoms) } else { aggregate };
            select.outputs.push(self.aliased(expr));
        }
        select.having = (!keys.is_empty() && self.dice.percent(15)).then(|| self.dice.condition(&atoms));
        if !keys.is_empty() && self.dice.percent(45) {
            // The keys come last, to settle every tie.
            let leading = self.dice.percent(50).then(|| self.dice.pick(&atoms));
            select.order_by = leading.into_iter().chain(keys.clone()).map(|key| self.sort_key(key)).collect();
            self.window(&mut select, 40);
        }
        Some(Select { group_by: Some(keys), ..select })
    }

    /// Adds `key` to `outputs`, and spells it as later clauses may: in full, by alias or by position.
    fn output_key(&mut self, key: Expr, outputs: &mut Vec<Output>) -> Expr {
        let alias = self.dice.name("k");
        outputs.push(match &key.kind {
            Kind::Path(path) if outputs.is_empty() && self.dice.percent(50) => Output::Bare(path.clone()),
            _ => Output::Aliased(key.clone(), alias.clone()),
        });
        match (self.dice.range(0..=2), outputs.last()) {
            (0, _) => key.spelt(outputs.len()),
            (1, Some(Output::Aliased(..))) => key.spelt(alias),
            _ => key,
        }
    }

    /// An aggregate for groups of occurrences of `scope`.
    fn aggregate(&mut self, catalog: &Catalog, scope: &Path) -> Option<Expr> {
        let call = match (self.dice.range(0..=9), self.dice.leaf(catalog, scope)) {
            (0, _) | (_, None) => Aggregate::new(Reduction::Count, []),
            (1, _) if *scope != Path::RECORD => {
                let leaf = self.dice.any(catalog.visible_from(scope))?;
                self.dice.idempotent_aggregate(&[leaf])
            }
            (_, Some(leaf)) => {
                let atoms = self.dice.atoms(catalog, leaf);
                let seed = self.dice.any(atoms.iter().filter(|atom| scope.encloses(&atom.scope)))?;
                self.dice.aggregate(seed.clone(), &atoms)
            }
        };
        Some(call.into())
    }

    fn distinct(&mut self, select: Select, catalog: &Catalog) -> Option<Select> {
        let keys = self.keys(catalog)?;
        let outputs = keys.iter().map(|key| self.aliased(key.clone())).collect();
        Some(Select { outputs, group_by: Some(keys), distinct: true, ..select })
    }

    fn top(&mut self, select: Select, catalog: &Catalog) -> Option<Select> {
        let (key, count) = (self.keys(catalog)?.remove(0), Expr::from(Aggregate::new(Reduction::Count, [])));
        Some(Select {
            outputs: vec![self.aliased(key.clone()), self.aliased(count.clone())],
            group_by: Some(vec![key.clone()]),
            order_by: [(count, true), (key, false)]
                .map(|(expr, descending)| SortKey { expr, descending, nulls_first: false })
                .into(),
            limit: Some(self.dice.range(1..=5)),
            ..select
        })
    }
}

/// Whether `a = b` means the same with no coercion between them.
pub(super) fn are_joinable(a: &Expr, b: &Expr) -> bool {
    are_alike(&a.ty, &b.ty) && a.ty.is_float() == b.ty.is_float()
}
