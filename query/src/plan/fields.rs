//! Which step stands for each field of a table.

use std::{ops::Index, sync::Arc};

use striate_expr::{FieldId, FieldTree, Kind, Schema, Scope, Type};
use striate_scan::Want;

use super::{Step, StepId, Steps};

/// The steps of one field. Each has a slot for every occurrence of the scope that holds the field.
#[derive(Clone, Debug, Default)]
pub struct Column {
    /// A leaf's values.
    pub values: Option<StepId>,
    /// Where neither it nor a struct around it is null. Every leaf has this, and others if they can be null.
    pub present: Option<StepId>,
    /// A list's elements.
    pub lists: Option<StepId>,
    /// The field of the pipeline's input, if every occurrence here is one of its occurrences, unchanged.
    pub origin: Option<FieldId>,
    /// For a list of scalars that was left whole, the sibling that was pruned or flattened.
    pub out_of_step_with: Option<Arc<str>>,
}

impl Column {
    /// A leaf that a step computes.
    pub fn computed(steps: &mut Steps, values: StepId) -> Self {
        Self { values: Some(values), present: Some(steps.is_not_null(values)), ..Self::default() }
    }

    /// Puts the vectors through `step`.
    pub fn map_vectors(&mut self, mut step: impl FnMut(StepId) -> StepId) {
        self.values = self.values.map(&mut step);
        self.present = self.present.map(step);
    }
}

/// A field with its descendants: the form in which tables are reshaped.
#[derive(Clone, Debug)]
pub struct Branch {
    pub name: String,
    pub kind: Kind,
    pub nullable: bool,
    pub column: Column,
    pub children: Vec<Branch>,
}

impl Branch {
    pub fn leaf(name: &str, ty: Type, column: Column) -> Self {
        Self { name: name.into(), kind: Kind::Leaf(ty), nullable: true, column, children: Vec::new() }
    }

    /// Makes a struct never null, so that it can take a field that has a value everywhere. Its others stay NULL there.
    pub fn fill(&mut self) {
        if self.column.present.take().is_some() {
            self.children.iter_mut().for_each(|child| child.nullable = true);
        }
    }

    /// Notes that its values no longer stand where the input's did.
    pub fn forget_origin(&mut self) {
        self.column.origin = None;
        self.children.iter_mut().for_each(Self::forget_origin);
    }

    /// Moves its column and those beneath it to `columns`, in the order of their ids.
    fn split(self, columns: &mut Vec<Column>) -> FieldTree {
        columns.push(self.column);
        let children: Vec<_> = self.children.into_iter().map(|child| child.split(columns)).collect();
        // A map that has lost or gained a field is only a list of structs.
        let is_entry = |entry: &FieldTree| entry.children.iter().map(|field| &field.name).eq(["key", "value"]);
        let kind = if self.kind == Kind::Map && !is_entry(&children[0]) { Kind::List } else { self.kind };
        FieldTree { nullable: self.nullable, ..FieldTree::new(self.name, kind, children) }
    }
}

/// A schema, and the steps behind it.
#[derive(Clone)]
pub struct Fields {
    pub schema: Arc<Schema>,
    pub columns: Vec<Column>,
    /// A step with a slot for each record.
    pub records: StepId,
}

impl Fields {
    /// The fields of a pipeline's input.
    pub fn read(steps: &mut Steps, schema: Arc<Schema>) -> Self {
        Self::read_with(schema, steps.add(Step::Records), |want| steps.add(Step::Read(want)))
    }

    /// The fields of `schema`, where `read` makes the step for each of their parts.
    pub fn read_with(schema: Arc<Schema>, records: StepId, mut read: impl FnMut(Want) -> StepId) -> Self {
        let column = |id: FieldId| {
            let is_leaf = matches!(schema[id].kind, Kind::Leaf(_) | Kind::Unsupported(_));
            let mut holders = schema.ancestry(id).take_while(|&holder| schema[holder].scope == schema[id].scope);
            let can_be_null = holders.any(|holder| schema[holder].nullable);
            let mut read = |wanted: bool, want: Want| wanted.then(|| read(want));
            Column {
                values: read(is_leaf, Want::Values(id)),
                present: read(is_leaf || can_be_null, Want::Present(id)),
                lists: read(schema[id].repeats(), Want::Nesting(id)),
                origin: Some(id),
                out_of_step_with: None,
            }
        };
        Self { columns: schema.ids().map(column).collect(), records, schema }
    }

    /// A table of these fields, with a record for each slot of `records`.
    pub fn from_branches(roots: Vec<Branch>, records: StepId) -> Self {
        let mut columns = Vec::new();
        let schema = Schema::new(roots.into_iter().map(|root| root.split(&mut columns)).collect());
        Self { schema: Arc::new(schema), columns, records }
    }

    /// Marks the lists that are out of step in `source`, whose records these are.
    pub fn copy_marks(&mut self, source: &Self) {
        for (column, source) in self.columns.iter_mut().zip(&source.columns) {
            column.out_of_step_with.clone_from(&source.out_of_step_with);
        }
    }

    /// The record's own fields, with everything beneath them.
    pub fn roots(&self) -> Vec<Branch> {
        self.schema.roots().iter().map(|&root| self.branch(root)).collect()
    }

    /// `field` with nothing beneath it.
    pub fn shell(&self, field: FieldId) -> Branch {
        let source = &self.schema[field];
        let (name, kind, column) = (source.name.clone(), source.kind.clone(), self[field].clone());
        Branch { name, kind, nullable: source.nullable, column, children: Vec::new() }
    }

    /// `field` with everything beneath it.
    pub fn branch(&self, field: FieldId) -> Branch {
        Branch {
            children: self.schema[field].children.iter().map(|&child| self.branch(child)).collect(),
            ..self.shell(field)
        }
    }

    /// The elements of `list`.
    pub fn lists(&self, list: FieldId) -> StepId {
        self[list].lists.expect("a list has its elements")
    }

    /// A step with a slot for each occurrence of `scope`.
    pub fn extent(&self, scope: Scope) -> StepId {
        match scope {
            Scope::Record => self.records,
            Scope::List(list) => self.lists(list),
        }
    }

    /// The lists that lead from `outer` down to `inner`, unless they are one scope.
    pub fn between(&self, steps: &mut Steps, outer: Scope, inner: Scope) -> Option<StepId> {
        let chain =
            self.schema.lists(inner).take_while(|&list| Scope::List(list) != outer).map(|list| self.lists(list));
        chain.reduce(|inner, outer| steps.add(Step::Then { outer, inner }))
    }

    /// `value`, of scope `outer`, for each occurrence of `inner`.
    pub fn repeat(&self, steps: &mut Steps, value: StepId, outer: Scope, inner: Scope) -> StepId {
        self.between(steps, outer, inner).map_or(value, |lists| steps.add(Step::Repeat { lists, value }))
    }

    /// Everything that makes up whole records.
    pub fn wants(&self) -> Vec<Want> {
        let wants = self.schema.ids().flat_map(|id| {
            let Column { values, present, lists, .. } = self[id];
            let present = present.filter(|_| values.is_none());
            [values.map(|_| Want::Values(id)), present.map(|_| Want::Present(id)), lists.map(|_| Want::Nesting(id))]
        });
        wants.flatten().collect()
    }
}

impl Index<FieldId> for Fields {
    type Output = Column;

    fn index(&self, field: FieldId) -> &Column {
        &self.columns[field.0]
    }
}
