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
}

impl Projection {
    /// Keeps `fields` of `table`, in the table's order.
    pub fn new(table: &Schema, fields: &[FieldId]) -> Self {
        let mut kept = vec![false; table.ids().len()];
        for id in fields.iter().flat_map(|&field| table.subtree(field).chain(table.ancestry(field))) {
            kept[id.0] = true;
        }
        let schema = Arc::new(Schema::new(prune(table, table.roots(), &kept)));
        Self { schema, sources: table.ids().filter(|id| kept[id.0]).collect() }
    }

    /// The schema of its batches.
    pub fn schema(&self) -> &Arc<Schema> {
        &self.schema
    }

    /// What [`read`](Self::read) asks of a tablet.
    pub fn wants(&self) -> impl Iterator<Item = Want> {
        self.schema.ids().flat_map(|id| self.wants_of(id))
    }

    fn wants_of(&self, id: FieldId) -> impl Iterator<Item = Want> + use<> {
        let (field, source) = (&self.schema[id], self.sources[id.0]);
        let is_leaf = matches!(field.kind, Kind::Leaf(_) | Kind::Unsupported(_));
        // A field is also null wherever a struct around it is.
        let mut holders = self.schema.ancestry(id).take_while(|&around| self.schema[around].scope == field.scope);
        let has_nulls = holders.any(|around| self.schema[around].nullable);
        let wants = [
            (is_leaf, Want::Values(source)),
            (!is_leaf && has_nulls, Want::Present(source)),
            (field.repeats(), Want::Nesting(source)),
        ];
        wants.into_iter().filter_map(|(wanted, want)| wanted.then_some(want))
    }

    /// Reads the batch of `len` records that `tablet` has just cut.
    pub fn read(&self, tablet: &mut dyn Tablet, len: usize, source: &dyn Source) -> Result<Batch> {
        let mut columns = vec![Column::default(); self.sources.len()];
        // Leaves come first, so that the fields around them find their levels decoded.
        for (id, column) in self.schema.ids().zip(&mut columns).rev() {
            for want in self.wants_of(id) {
                match want {
                    Want::Values(leaf) => column.values = Some(source.serve(tablet, |tablet| tablet.values(leaf))?),
                    Want::Present(field) => {
                        column.present = Some(source.serve(tablet, |tablet| tablet.present(field))?)
                    }
                    Want::Nesting(list) => column.nesting = Some(source.serve(tablet, |tablet| tablet.nesting(list))?),
                }
            }
        }
        Ok(Batch::new(self.schema.clone(), len, columns))
    }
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
