//! Reads one file under the schema of the table that it is part of.

use std::{collections::HashMap, ops::Range, sync::Arc};

use bytes::Bytes;
use striate_expr::{Expr, FieldId, Kind, Node, Schema, Scope, Type, Value};
use striate_kernel::{Bitmap, Call, Nesting, Selection, Vector};

use crate::{Request, Result, Sieve, Stop, Tablet, Tally, Want};

/// How the fields of a file stand to those of a table whose schema [holds it](crate::merge_schemas).
///
/// A field that the file lacks is NULL, or a constant, and a narrower one is widened.
#[derive(Clone)]
pub struct Adapter {
    table: Arc<Schema>,
    file: Arc<Schema>,
    /// For each of the table's fields, the file's.
    sources: Vec<Option<FieldId>>,
    constants: HashMap<FieldId, Value>,
}

impl Adapter {
    /// Matches fields by name. Some of the record's own leaves may have `constants`, for use if the file lacks them.
    pub fn new(table: Arc<Schema>, file: Arc<Schema>, constants: HashMap<FieldId, Value>) -> Self {
        let mut adapter =
            Self { sources: vec![None; table.ids().len()], table: table.clone(), file: file.clone(), constants };
        adapter.pair(table.roots(), file.roots());
        adapter
    }

    fn pair(&mut self, fields: &[FieldId], sources: &[FieldId]) {
        let (table, file, mut unpaired) = (self.table.clone(), self.file.clone(), sources.to_vec());
        for &field in fields {
            let place =
                unpaired.iter().position(|&source| table.is_element(field) || file[source].name == table[field].name);
            let source = place.map(|place| unpaired.remove(place));
            self.sources[field.0] = source.filter(|&source| file[source].kind != Kind::Leaf(Type::Null));
            if let Some(source) = self.sources[field.0] {
                self.pair(&table[field].children, &file[source].children);
            }
        }
    }

    /// The file's field for one of the table's, if it has the same kind and type.
    pub fn unchanged(&self, field: FieldId) -> Option<FieldId> {
        self.sources[field.0].filter(|&source| self.file[source].kind == self.table[field].kind)
    }

    /// A tablet of the table, given how to `open` one of the file.
    pub fn tablet(
        &self,
        request: &Request,
        open: impl FnOnce(&Request) -> Result<Box<dyn Tablet>>,
    ) -> Result<Box<dyn Tablet>> {
        let mut adapted =
            Adapted { adapter: self.clone(), inner: None, base: request.base, len: 0, casts: HashMap::new() };
        let Some(base) = self.scope(request.base) else { return Ok(Box::new(adapted)) };
        let mut wants = Vec::new();
        for &want in &request.wants {
            let scope = self.table[want.field()].scope;
            wants.extend(match (want, self.sources[want.field().0], self.scope(scope)) {
                (Want::Values(leaf), Some(source), _) => {
                    adapted.casts.insert(leaf, calls(&self.expression(leaf)?));
                    Some(Want::Values(source))
                }
                (Want::Present(_), Some(source), _) => Some(Want::Present(source)),
                (Want::Nesting(_), Some(source), _) => Some(Want::Nesting(source)),
                (_, None, Some(Scope::List(list))) if scope != request.base => Some(Want::Nesting(list)),
                (_, None, _) => None,
            });
        }
        let filter = self.filter(&request.filter)?;
        let sieve = |sieve: &Sieve| Some(Sieve { leaf: self.unchanged(sieve.leaf)?, ..sieve.clone() });
        let sieves = request.sieves.iter().filter_map(sieve).collect();
        adapted.inner = Some(open(&Request { base, wants, filter, sieves, rows: request.rows.clone(), ..*request })?);
        Ok(Box::new(adapted))
    }

    /// A request's filter, as far as skipping can use it, over the file's fields.
    pub fn filter(&self, filter: &[Expr]) -> Result<Vec<Expr>> {
        let mut replace = |part: &Expr| match part.node {
            Node::Field(leaf) => self.expression(leaf).map(Some),
            Node::Present(_) | Node::Cardinality(_) | Node::Position(_) => Ok(Some(Expr::parameter(0, part.ty))),
            _ => Ok(None),
        };
        filter.iter().map(|condition| condition.clone().rewrite(&mut replace)).collect()
    }

    /// The values of one of the table's leaves, in terms of the file's.
    fn expression(&self, leaf: FieldId) -> Result<Expr> {
        let ty = Expr::field(&self.table, leaf)?.ty;
        match self.sources[leaf.0] {
            Some(source) => Ok(Expr::field(&self.file, source)?.cast(ty)?),
            None => Ok(Expr::literal(self.constants.get(&leaf).cloned().unwrap_or(Value::Null), ty)),
        }
    }

    /// The file's scope for one of the table's, unless it lacks the list.
    fn scope(&self, scope: Scope) -> Option<Scope> {
        if let Scope::List(list) = scope { self.sources[list.0].map(Scope::List) } else { Some(scope) }
    }
}

/// The calls of a cast, from the innermost, each with the literals that follow its first argument.
fn calls(cast: &Expr) -> Vec<(Call, Vec<Expr>)> {
    let Node::Call(function, args) = &cast.node else { return Vec::new() };
    let types: Vec<_> = args.iter().map(|arg| arg.ty).collect();
    let mut all = calls(&args[0]);
    all.push((Call::new(*function, &types, cast.ty), args[1..].to_vec()));
    all
}

struct Adapted {
    adapter: Adapter,
    /// Absent if the file lacks the base, and so has no occurrences of it.
    inner: Option<Box<dyn Tablet>>,
    base: Scope,
    len: usize,
    casts: HashMap<FieldId, Vec<(Call, Vec<Expr>)>>,
}

impl Adapted {
    fn inner(&mut self) -> &mut dyn Tablet {
        self.inner.as_deref_mut().expect("a batch has been cut")
    }

    /// The occurrences of the scope that holds `field`.
    fn slots(&mut self, field: FieldId) -> Result<usize, Stop> {
        let scope = self.adapter.table[field].scope;
        match self.adapter.scope(scope) {
            Some(Scope::List(list)) if scope != self.base => Ok(self.inner().nesting(list)?.elements()),
            Some(_) => Ok(self.len),
            None => Ok(0),
        }
    }
}

impl Tablet for Adapted {
    fn advance(&mut self) -> Result<Option<usize>, Stop> {
        let len = self.inner.as_mut().map_or(Ok(None), |inner| inner.advance())?;
        self.len = len.unwrap_or(0);
        Ok(len)
    }

    fn values(&mut self, leaf: FieldId) -> Result<Vector, Stop> {
        let constant =
            |literal: &Expr, len| Vector::constant(literal.value().expect("a literal"), literal.ty.lane(), len);
        let Some(source) = self.adapter.sources[leaf.0] else {
            return Ok(constant(&self.adapter.expression(leaf)?, self.slots(leaf)?));
        };
        let mut values = self.inner().values(source)?;
        let len = values.len();
        for (call, literals) in self.casts.get_mut(&leaf).expect("the request wants these values") {
            let literals: Vec<_> = literals.iter().map(|literal| constant(literal, len)).collect();
            values = call.run(&[&values].into_iter().chain(&literals).collect::<Vec<_>>(), len, &Selection::All);
        }
        Ok(values)
    }

    fn present(&mut self, field: FieldId) -> Result<Bitmap, Stop> {
        let is_constant = self.adapter.constants.get(&field).is_some_and(|value| *value != Value::Null);
        match self.adapter.sources[field.0] {
            Some(source) => self.inner().present(source),
            None => Ok(Bitmap::filled(is_constant, self.slots(field)?)),
        }
    }

    fn nesting(&mut self, list: FieldId) -> Result<Nesting, Stop> {
        match self.adapter.sources[list.0] {
            Some(source) => self.inner().nesting(source),
            None => Ok(Nesting::new(Bitmap::filled(false, 0), Bitmap::filled(false, self.slots(list)?))),
        }
    }

    fn supply(&mut self, offset: u64, bytes: Bytes) {
        self.inner().supply(offset, bytes);
    }

    fn ranges(&mut self) -> Result<Vec<Range<u64>>, Stop> {
        self.inner.as_mut().map_or(Ok(Vec::new()), |inner| inner.ranges())
    }

    fn tallies(&self) -> Vec<(FieldId, Tally)> {
        let ours = |leaf| self.adapter.sources.iter().position(|&source| source == Some(leaf)).map(FieldId);
        let tallies = self.inner.iter().flat_map(|inner| inner.tallies());
        tallies.filter_map(|(leaf, tally)| Some((ours(leaf)?, tally))).collect()
    }
}
