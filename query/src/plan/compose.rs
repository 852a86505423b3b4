//! Fields that a host composes from values, lists and lookups, wherever in the input those lie.

use striate_expr::{Expr, FieldId, Kind, Node, Pick, Result, Schema, Scope};

use super::{Column, Relation, Step, fields::Branch, take::Indices};

/// A value of any depth, for [`Builder::compose`](crate::Builder::compose).
#[derive(Clone, Debug, PartialEq)]
pub enum Shape {
    /// A single value.
    Value(Expr),
    /// A struct, a list or a map, with all that is in it.
    Field(FieldId),
    /// A list with an element for each of another's. It is NULL where that one is.
    List {
        /// The list or map whose elements it follows.
        list: FieldId,
        /// If there is one, only the elements for which it is TRUE count.
        keep: Option<Expr>,
        /// What stands for each.
        element: Box<Shape>,
    },
    /// What stands for one element of a list, or NULL if there is no such element.
    Picked {
        /// The list or map.
        list: FieldId,
        /// Which element.
        pick: Pick,
        /// What stands for it.
        element: Box<Shape>,
    },
}

impl Shape {
    /// Whether each occurrence of `scope` has exactly one.
    pub fn fits(&self, schema: &Schema, scope: Scope) -> bool {
        let fits = |expr: &Expr, scope| schema.encloses(expr.scope, scope) && expr.check_scopes(schema).is_ok();
        let holds = |field: FieldId| schema.encloses(schema[field].scope, scope);
        let follows =
            |list, element: &Self| holds(list) && schema[list].repeats() && element.fits(schema, Scope::List(list));
        match self {
            Self::Value(expr) => fits(expr, scope),
            &Self::Field(field) => holds(field),
            Self::List { list, keep, element } => {
                follows(*list, element) && keep.iter().all(|keep| fits(keep, Scope::List(*list)))
            }
            Self::Picked { list, pick, element } => {
                follows(*list, element)
                    && match pick {
                        Pick::Index(index) => fits(index, scope),
                        Pick::First(test) | Pick::Last(test) => fits(test, Scope::List(*list)),
                        Pick::FromEnd(_) => true,
                    }
            }
        }
    }

    /// The fields that it names itself, and its expressions.
    pub(crate) fn parts<'a>(&'a self, fields: &mut Vec<FieldId>, exprs: &mut Vec<&'a Expr>) {
        let (list, expr, element) = match self {
            Self::Value(expr) => return exprs.push(expr),
            Self::Field(field) => return fields.push(*field),
            Self::List { list, keep, element } => (list, keep.as_ref(), element),
            Self::Picked { list, pick: Pick::FromEnd(_), element } => (list, None, element),
            Self::Picked { list, pick: Pick::Index(expr) | Pick::First(expr) | Pick::Last(expr), element } => {
                (list, Some(expr), element)
            }
        };
        fields.push(*list);
        exprs.extend(expr);
        element.parts(fields, exprs);
    }
}

impl Relation {
    /// The same records, with these fields alone. Each shape must [fit](Shape::fits) the record.
    pub fn compose(mut self, fields: &[(&str, Shape)]) -> Result<Self> {
        let root =
            |(name, shape): &(&str, Shape)| Ok(Branch { name: (*name).into(), ..self.shaped(shape, Scope::Record)? });
        let roots = fields.iter().map(root).collect::<Result<_>>()?;
        let records = self.fields.records;
        Ok(self.with_fields(roots, records))
    }

    /// `shape` for each occurrence of `scope`.
    fn shaped(&mut self, shape: &Shape, scope: Scope) -> Result<Branch> {
        let mut branch = match shape {
            &Shape::Field(field) | &Shape::Value(Expr { node: Node::Field(field), .. }) => {
                self.brought_down(self.fields.branch(field), field, scope)
            }
            Shape::Value(expr) => {
                let values = self.lower(expr, scope)?;
                Branch::leaf("", expr.ty, Column::computed(&mut self.pipeline.steps, values))
            }
            Shape::List { list, keep, element } => {
                let branch = self.list(*list, keep.as_ref(), element)?;
                self.brought_down(branch, *list, scope)
            }
            Shape::Picked { list, pick, element } => {
                let found = self.element(&[(*list, pick.clone())], scope)?;
                let mut branch = self.before_pruning(|whole| whole.shaped(element, Scope::List(*list)))?;
                self.pipeline.steps.take_branch(&mut branch, Indices::some(found));
                branch
            }
        };
        // It has left its siblings, and any struct that was null for it.
        (branch.name, branch.nullable, branch.column.out_of_step_with) = ("element".into(), true, None);
        Ok(branch)
    }

    fn list(&mut self, list: FieldId, keep: Option<&Expr>, element: &Shape) -> Result<Branch> {
        let (mut shell, mut element) = (self.fields.shell(list), self.shaped(element, Scope::List(list))?);
        if let Some(keep) = keep {
            let (keep, lists) = (self.lower(keep, Scope::List(list))?, self.fields.lists(list));
            let steps = &mut self.pipeline.steps;
            let (elements, all) = (steps.add(Step::Select(keep)), steps.counting(lists));
            let kept = steps.filter(all.step, elements);
            steps.take_branch(&mut element, Indices::all(kept));
            shell.column.lists = Some(steps.add(Step::FilterLists { lists, elements, parents: None }));
            shell.column.origin = None;
        }
        Ok(Branch { kind: Kind::List, children: vec![element], ..shell })
    }

    /// `branch`, which has the scope of `field`, once for each occurrence of `scope`.
    fn brought_down(&mut self, mut branch: Branch, field: FieldId, scope: Scope) -> Branch {
        let steps = &mut self.pipeline.steps;
        if let Some(lists) = self.fields.between(steps, self.fields.schema[field].scope, scope) {
            let holders = steps.parents(lists);
            steps.take_branch(&mut branch, holders);
        }
        branch
    }
}
