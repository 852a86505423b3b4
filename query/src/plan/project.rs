//! SELECT without groups: a result that is nested like its input.

use striate_expr::{Error, Expr, FieldId, Kind, Node, Result, Schema, Scope};

use super::{Column, Fields, Relation, fields::Branch};

/// One item of a SELECT list.
#[derive(Clone, Debug)]
pub enum Output {
    /// A field, in its place and under its name. `named` is false for those that `*` brings.
    Field { field: FieldId, named: bool },
    /// A struct or a list under a new name.
    Renamed { field: FieldId, name: String },
    /// The struct or list `field` inside the element that the lookup `found` gives, placed as a value is.
    Found { found: Expr, field: FieldId, name: String },
    /// A value, as a field of its scope's element.
    Value { expr: Expr, name: String },
}

/// A field of the result, and where it goes.
struct Placement {
    branch: Branch,
    /// The input's struct that will hold it, unless the record will.
    holder: Option<FieldId>,
    /// The input's field, if this is that field in its own place.
    source: Option<FieldId>,
    /// Whether it has a value even where that struct is null.
    fills_holder: bool,
}

impl Placement {
    fn new(branch: Branch, holder: Option<FieldId>) -> Self {
        Self { branch, holder, source: None, fills_holder: false }
    }
}

impl Relation {
    /// The same records, with these fields.
    pub fn project(mut self, outputs: &[Output]) -> Result<Self> {
        let mut record = Outline::default();
        for output in outputs {
            let placement = self.placement(output)?;
            record.place(&self.fields, placement)?;
        }
        let records = self.fields.records;
        Ok(self.with_fields(record.into_children(), records))
    }

    fn placement(&mut self, output: &Output) -> Result<Placement> {
        let schema = self.schema().clone();
        Ok(match output {
            &Output::Field { field, named } => {
                let field = outermost(&schema, field);
                if named {
                    self.check_named(field)?;
                }
                Placement { source: Some(field), ..Placement::new(self.fields.branch(field), schema[field].parent) }
            }
            Output::Renamed { field, name } => {
                let field = outermost(&schema, *field);
                self.check_named(field)?;
                let branch = Branch { name: name.clone(), ..self.fields.branch(field) };
                if schema[field].repeats() {
                    Placement::new(branch, schema[field].parent)
                } else {
                    self.in_scope(Branch { nullable: true, ..branch }, schema[field].scope)
                }
            }
            Output::Found { found, field, name } => {
                self.check_in_step(found, true)?;
                let branch = Branch { name: name.clone(), ..self.lookup_branch(found, *field)? };
                self.in_scope(branch, found.scope)
            }
            Output::Value { expr, name } => {
                self.check_in_step(expr, true)?;
                let values = self.lower(expr, expr.scope)?;
                let column = match expr.node {
                    Node::Field(leaf) => self.fields[leaf].clone(),
                    _ => Column::computed(&mut self.pipeline.steps, values),
                };
                self.in_scope(Branch::leaf(name, expr.ty, column), expr.scope)
            }
        })
    }

    /// Makes `branch` a field of the elements of `scope`, or if they are not structs, a list of its own beside theirs.
    fn in_scope(&self, mut branch: Branch, scope: Scope) -> Placement {
        let schema = self.schema();
        let Scope::List(list) = scope else { return Placement::new(branch, None) };
        let element = schema[list].children[0];
        if schema[element].kind == Kind::Struct {
            return Placement { fills_holder: true, ..Placement::new(branch, Some(element)) };
        }
        let (name, outermost) =
            (std::mem::replace(&mut branch.name, schema[element].name.clone()), outermost(schema, list));
        for list in schema.ancestry(list).take_while(|&around| around >= outermost) {
            branch = Branch { children: vec![branch], ..self.fields.shell(list) };
        }
        Placement::new(Branch { name, ..branch }, schema[outermost].parent)
    }
}

/// The field whose name a path to `field` ends in: itself, or the outermost list that it is an element of.
fn outermost(schema: &Schema, field: FieldId) -> FieldId {
    schema.ancestry(field).find(|&id| !schema.is_element(id)).expect("a root is no element")
}

/// The fields of a struct, or the element of a list, in order of first mention.
#[derive(Default)]
struct Outline(Vec<Entry>);

struct Entry {
    /// The field, without its children.
    branch: Branch,
    inside: Outline,
    /// The input's field, if it stands in that field's place and so can take in more.
    source: Option<FieldId>,
    /// Whether it has been given a value for each occurrence of its scope, and so is never null.
    is_filled: bool,
}

impl Outline {
    fn place(&mut self, fields: &Fields, placement: Placement) -> Result<()> {
        let mut holders: Vec<_> = placement.holder.iter().flat_map(|&holder| fields.schema.ancestry(holder)).collect();
        let mut outline = self;
        while let Some(holder) = holders.pop() {
            let entry = outline.entry(fields.shell(holder), Some(holder))?;
            entry.is_filled |= placement.fills_holder && holders.is_empty();
            outline = &mut entry.inside;
        }
        outline.add(fields, placement.branch, placement.source)
    }

    fn add(&mut self, fields: &Fields, mut branch: Branch, source: Option<FieldId>) -> Result<()> {
        let children = std::mem::take(&mut branch.children);
        let entry = self.entry(branch, source.filter(|_| !children.is_empty()))?;
        let mut sources = source.iter().flat_map(|&source| &fields.schema[source].children).copied();
        children.into_iter().try_for_each(|child| entry.inside.add(fields, child, sources.next()))
    }

    /// The entry that stands for `source` if there is one, and else a new one.
    fn entry(&mut self, branch: Branch, source: Option<FieldId>) -> Result<&mut Entry> {
        match self.0.iter().position(|entry| entry.branch.name == branch.name) {
            Some(place) if source.is_some() && self.0[place].source == source => Ok(&mut self.0[place]),
            Some(_) => Err(Error::new(format!("the result has two fields named {}: rename one with AS", branch.name))),
            None => Ok(self.0.push_mut(Entry { branch, inside: Self::default(), source, is_filled: false })),
        }
    }

    fn into_children(self) -> Vec<Branch> {
        let branch = |Entry { mut branch, inside, is_filled, .. }| {
            branch.children = inside.into_children();
            if is_filled {
                branch.fill();
            }
            branch
        };
        self.0.into_iter().map(branch).collect()
    }
}
