//! The inputs of random expressions: paths, aggregates WITHIN a scope, and ways of reaching into lists.

use super::Dice;
use crate::model::{Aggregate, Expr, Function, Kind, Lookup, Name, Path, Reduction, Step, Type, Value};

/// What one clause of a query may name.
#[derive(Clone)]
pub struct Catalog {
    pub table: Type,
    /// The scopes that WHERE filters, into which no literal index may reach.
    filtered: Vec<Path>,
    /// Every path that may be named, parents first.
    paths: Vec<Path>,
}

impl Catalog {
    /// The paths of `table`, but for those through a list that is `off_limits`.
    pub fn new(table: &Type, filtered: Vec<Path>, off_limits: &[Name]) -> Self {
        let mut paths = table.paths();
        paths.retain(|path| !path.names().any(|name| off_limits.contains(name)));
        Self { table: table.clone(), filtered, paths }
    }

    /// The paths to things whose type is `wanted`.
    pub fn paths(&self, wanted: fn(&Type) -> bool) -> impl Iterator<Item = &Path> {
        self.paths.iter().filter(move |path| wanted(self.table.at(path)))
    }

    pub fn expr(&self, path: &Path) -> Expr {
        Expr::path(&self.table, path)
    }

    /// The scalars that have one value at each occurrence of `scope`.
    pub fn visible_from(&self, scope: &Path) -> Vec<Expr> {
        self.paths(Type::is_scalar).filter(|path| path.scope().encloses(scope)).map(|path| self.expr(path)).collect()
    }

    /// The lists that `scope`, or one around it, holds.
    fn lists_seen_from(&self, scope: &Path) -> impl Iterator<Item = &Path> {
        self.paths(Type::is_list).filter(|list| list.scope().encloses(scope))
    }
}

impl Dice {
    /// A scalar at or beneath `scope`, if there is any.
    pub(super) fn leaf(&mut self, catalog: &Catalog, scope: &Path) -> Option<Expr> {
        self.any(catalog.paths(Type::is_scalar).filter(|path| scope.encloses(path))).map(|path| catalog.expr(path))
    }

    /// A few scalar inputs whose scopes enclose that of `leaf`, which is the first of them.
    pub(super) fn atoms(&mut self, catalog: &Catalog, leaf: Expr) -> Vec<Expr> {
        let visible = catalog.visible_from(&leaf.scope);
        let mut atoms = vec![leaf.clone(), self.pick(&visible), self.pick(&visible)];
        let scopes: Vec<_> = leaf.scope.scopes().chain([Path::RECORD]).collect();
        let scope = self.pick(&scopes);
        let derived = match self.range(0..=11) {
            0..=3 => self.within(catalog, &scope),
            4..=5 => self.lookup(catalog, &leaf.scope).and_then(as_scalar),
            6 => self.cardinality(catalog, &leaf.scope),
            7 => (scope != Path::RECORD).then(|| Expr::position(scope)),
            8 => self.struct_path(catalog, &leaf.scope).map(|structure| Expr::call(Function::IsNull, [structure])),
            _ => None,
        };
        // Twice, to be picked as often as the paths.
        atoms.extend(derived.iter().chain(&derived).cloned());
        atoms
    }

    /// An aggregate WITHIN `scope`.
    pub(super) fn within(&mut self, catalog: &Catalog, scope: &Path) -> Option<Expr> {
        let leaf = self.leaf(catalog, scope)?;
        let atoms =
            if self.percent(15) { self.atoms(catalog, leaf.clone()) } else { catalog.visible_from(&leaf.scope) };
        let call = match self.range(0..=11) {
            0 => self.positional_aggregate(leaf, &atoms),
            1 if catalog.table.at(&leaf.scope).is_struct() && leaf.scope != Path::RECORD => {
                Aggregate::new(Reduction::Count, [catalog.expr(&leaf.scope)])
            }
            _ => self.aggregate(leaf, &atoms),
        };
        Some(Aggregate { within: Some(scope.clone()), ..call }.into())
    }

    fn struct_path(&mut self, catalog: &Catalog, scope: &Path) -> Option<Expr> {
        let visible = catalog.paths(Type::is_struct).filter(|path| path.scope().encloses(scope));
        self.any(visible).map(|path| catalog.expr(path))
    }

    fn cardinality(&mut self, catalog: &Catalog, scope: &Path) -> Option<Expr> {
        self.any(catalog.lists_seen_from(scope)).map(|list| Expr::call(Function::Cardinality, [catalog.expr(list)]))
    }

    /// A lookup, of any type, whose scope encloses `scope`.
    pub(super) fn lookup(&mut self, catalog: &Catalog, scope: &Path) -> Option<Expr> {
        let path = self.any(catalog.lists_seen_from(scope).filter(|list| list.named() == **list))?;
        let (list, visible) = (catalog.expr(path), catalog.visible_from(scope));
        let is_filtered = catalog.filtered.iter().any(|filtered| path.encloses(filtered));
        let by = match self.range(0..=2) {
            0 => Lookup::Condition(self.element_test(&list, &path.last_name(), &visible)?),
            _ if list.ty.is_map() => Lookup::Key(self.key(&list)),
            1 if !is_filtered => Lookup::Index(self.index()),
            _ => Lookup::Index(self.any(visible.iter().filter(|atom| atom.ty.is_integer()))?.clone()),
        };
        let mut found = self.path_after(list, by);
        while found.ty.is_list() && self.percent(60) {
            let key = if found.ty.is_map() { Lookup::Key(self.key(&found)) } else { Lookup::Index(self.index()) };
            found = self.path_after(found, key);
        }
        Some(found)
    }

    /// `list[by]`, and perhaps a path into what it finds.
    fn path_after(&mut self, list: Expr, by: Lookup) -> Expr {
        let found = list.clone().lookup(by.clone(), Path::RECORD);
        let fields = self.any(found.ty.paths().into_iter().filter(|path| path.depth() == 0));
        match fields {
            Some(fields) if self.percent(90) => list.lookup(by, fields),
            _ => found,
        }
    }

    fn index(&mut self) -> Expr {
        Expr::literal(Value::int(self.pick(&[1, 1, 2, 3, -1, -2])), Type::BIGINT)
    }

    fn key(&mut self, map: &Expr) -> Expr {
        let ty = &map.ty.at(&[Step::Each]).children()[0].ty;
        Expr::literal(self.common_value(ty), ty.clone())
    }

    /// A test of the elements of `list`, which may also name what lies around the list.
    fn element_test(&mut self, list: &Expr, name: &Name, visible: &[Expr]) -> Option<Expr> {
        let element = list.ty.at(&[Step::Each]);
        let candidate =
            |path: Path| Expr { ty: element.at(&path).clone(), scope: Path::RECORD, kind: Kind::Candidate(path) };
        let subject = match self.any(element.leaves().into_iter().filter(|leaf| leaf.depth() == 0)) {
            Some(leaf) => candidate(leaf),
            None if element.is_scalar() => candidate(Path::RECORD).spelt(name),
            None => return None,
        };
        let around: Vec<_> = visible.iter().filter(|atom| atom.scope.encloses(&list.scope)).cloned().collect();
        Some(self.test(subject, &around))
    }
}

/// What a lookup found, or its length if that is a list.
fn as_scalar(found: Expr) -> Option<Expr> {
    match found.ty {
        Type::List(..) => Some(Expr::call(Function::Cardinality, [found])),
        Type::Struct(_) => None,
        _ => Some(found),
    }
}
