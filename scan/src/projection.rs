//! Reading some fields of a tablet as a batch of their own.

use std::sync::Arc;

use striate_expr::{FieldId, FieldTree, Kind, Schema};
use striate_kernel::{Batch, Column};

use crate::{Result, Source, Tablet, Want};

/// Some fields of a table, with everything beneath them and the structs and lists around them.
///
/// A map that has lost its keys or its values is a list of structs.
#[derive(Clone, Debug)]
pub struct Projection {
    schema: Arc<Schema>,
    /// For each of its fields, the table's.
    sources: Vec<FieldId>,
    /// From the last field, so that those around a leaf find its levels decoded.
    wants: Vec<Want>,
}

impl Projection {
    /// Keeps `fields` of `table`, in the table's order.
    pub fn new(table: &Schema, fields: &[FieldId]) -> Self {
        let mut kept = vec![false; table.ids().len()];
        for id in fields.iter().flat_map(|&field| table.subtree(field).chain(table.ancestry(field))) {
            kept[id.0] = true;
        }
        let schema = Arc::new(Schema::new(prune(table, table.roots(), &kept)));
        let sources: Vec<_> = table.ids().filter(|id| kept[id.0]).collect();
        Self { schema, wants: sources.iter().rev().flat_map(|&field| wants_of(table, field)).collect(), sources }
    }

    /// The schema of its batches.
    pub fn schema(&self) -> &Arc<Schema> {
        &self.schema
    }

    /// What [`read`](Self::read) asks of a tablet.
    pub fn wants(&self) -> impl Iterator<Item = Want> {
        self.wants.iter().rev().copied()
    }

    /// Reads the batch of `len` records that `tablet` has just cut.
    pub fn read(&self, tablet: &mut dyn Tablet, len: usize, source: &dyn Source) -> Result<Batch> {
        let mut columns = vec![Column::default(); self.sources.last().map_or(0, |last| last.0 + 1)];
        Ok(Batch::new(self.schema.clone(), len, self.complete(&mut columns, tablet, source)?))
    }

    /// Takes its columns from the table's, after reading what they lack.
    pub(crate) fn complete(
        &self,
        columns: &mut [Column],
        tablet: &mut dyn Tablet,
        source: &dyn Source,
    ) -> Result<Vec<Column>> {
        read_into(columns, &self.wants, tablet, source)?;
        Ok(self.sources.iter().map(|field| std::mem::take(&mut columns[field.0])).collect())
    }
}

/// Reads those of `wants` that the table's `columns` do not have yet.
pub(crate) fn read_into(
    columns: &mut [Column],
    wants: &[Want],
    tablet: &mut dyn Tablet,
    source: &dyn Source,
) -> Result<()> {
    for &want in wants {
        let field = want.field();
        match (want, &mut columns[field.0]) {
            (Want::Values(_), Column { values: part @ None, .. }) => {
                *part = Some(source.serve(tablet, |t| t.values(field))?)
            }
            (Want::Present(_), Column { present: part @ None, .. }) => {
                *part = Some(source.serve(tablet, |t| t.present(field))?)
            }
            (Want::Nesting(_), Column { nesting: part @ None, .. }) => {
                *part = Some(source.serve(tablet, |t| t.nesting(field))?)
            }
            _ => {}
        }
    }
    Ok(())
}

/// What makes up the column of `field`.
fn wants_of(table: &Schema, field: FieldId) -> Vec<Want> {
    if matches!(table[field].kind, Kind::Leaf(_) | Kind::Unsupported(_)) {
        return vec![Want::Values(field)];
    }
    // A field is also null wherever a struct around it is.
    let mut holders = table.ancestry(field).take_while(|&around| table[around].scope == table[field].scope);
    let present = holders.any(|around| table[around].nullable).then_some(Want::Present(field));
    present.into_iter().chain(table[field].repeats().then_some(Want::Nesting(field))).collect()
}

fn prune(table: &Schema, fields: &[FieldId], kept: &[bool]) -> Vec<FieldTree> {
    let tree = |&id: &FieldId| {
        let (field, children) = (&table[id], prune(table, &table[id].children, kept));
        let is_half_a_map = field.kind == Kind::Map && children[0].children.len() < 2;
        let kind = if is_half_a_map { Kind::List } else { field.kind.clone() };
        FieldTree { nullable: field.nullable, ..FieldTree::new(&field.name, kind, children) }
    };
    fields.iter().filter(|id| kept[id.0]).map(tree).collect()
}
