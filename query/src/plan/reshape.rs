//! FLATTEN, ZIP and CROSS.

use std::mem;

use striate_expr::{Error, FieldId, Kind, Result, Schema, Scope};

use super::{Column, Relation, Step, StepId, Steps, fields::Branch};

/// CROSS copies fields, so each one around another can double them.
const MAX_FIELDS: usize = 100_000;

impl Relation {
    /// A record for each element of `list`. If `outer`, a list with no elements gives one with NULL there.
    pub fn flatten(mut self, list: FieldId, outer: bool) -> Result<Self> {
        self.check_named(list)?;
        self.put_out_of_step(list, |_| false);
        let (schema, mut roots) = (self.schema().clone(), self.fields.roots());
        let mut lists: Vec<_> = schema.lists(Scope::List(list)).collect();
        let (mut flattened, mut records) = (Vec::new(), self.fields.records);
        // From the outermost, so that each is held by the record when its turn comes.
        while let Some(list) = lists.pop() {
            records = flatten(&mut self.pipeline.steps, &mut roots, &route(&schema, list, &flattened), outer);
            flattened.push(list);
        }
        Ok(self.with_fields(roots, records))
    }

    /// Replaces sibling `lists` with one list of structs, which has a field of the given name for each.
    pub fn zip(mut self, lists: &[(FieldId, String)], name: &str) -> Result<Self> {
        let (schema, first) = (self.schema().clone(), lists[0].0);
        let holder = schema[first].parent;
        for &(list, _) in lists {
            self.check_named(list)?;
            if schema[list].parent != holder || schema.is_element(list) {
                let [first, list] = [first, list].map(|list| schema.scope_name(Scope::List(list)));
                return Err(Error::new(format!(
                    "ZIP needs lists that are fields of one struct, unlike {first} and {list}"
                )));
            }
        }
        let members = lists.iter().map(|&(list, _)| (self.fields.lists(list), schema.path(list))).collect();
        let zipped = self.add(Step::Zip(members));
        let mut fields = Vec::new();
        for (member, (list, name)) in lists.iter().enumerate() {
            let mut field = Branch { name: name.clone(), ..self.fields.branch(schema[*list].children[0]) };
            enlist(&mut field, &mut |value| self.add(Step::Member { zipped, member, value }));
            add_field(&mut fields, usize::MAX, field)?;
        }
        let element = Branch {
            name: "element".into(),
            kind: Kind::Struct,
            nullable: false,
            column: Column::default(),
            children: fields,
        };
        let present = holder.and_then(|holder| self.fields[holder].present);
        let column = Column { present, lists: Some(zipped), ..Column::default() };
        let list = Branch { name: name.into(), kind: Kind::List, nullable: false, column, children: vec![element] };

        let mut roots = self.fields.roots();
        let ids = holder.map_or(schema.roots(), |holder| &schema[holder].children);
        let siblings = holder.map_or_else(Vec::new, |holder| route(&schema, holder, &[]));
        let siblings = siblings.iter().fold(&mut roots, |fields, &place| &mut fields[place].children);
        let stays = |id: &FieldId| lists.iter().all(|(list, _)| list != id);
        *siblings =
            mem::take(siblings).into_iter().zip(ids).filter_map(|(field, id)| stays(id).then_some(field)).collect();
        add_field(siblings, ids.iter().take_while(|&&id| id != first).filter(|id| stays(id)).count(), list)?;
        let records = self.fields.records;
        Ok(self.with_fields(roots, records))
    }

    /// Gives each element of `outer` a field that is the list `inner`.
    pub fn cross(mut self, outer: FieldId, inner: FieldId, name: &str) -> Result<Self> {
        let (schema, scope) = (self.schema().clone(), Scope::List(outer));
        let (element, holder) = (schema[outer].children[0], schema[inner].scope);
        let [outer_name, inner_name] = [outer, inner].map(|list| schema.scope_name(Scope::List(list)));
        if schema[element].kind != Kind::Struct {
            return Err(Error::new(format!(
                "CROSS needs a list of structs, and {outer_name} is not one: ZIP it first"
            )));
        }
        if !schema.encloses(holder, scope) {
            return Err(Error::new(format!("CROSS needs what holds {inner_name} to hold {outer_name} too")));
        }
        if schema.ids().len() + schema.subtree(inner).count() > MAX_FIELDS {
            return Err(Error::new(format!(
                "CROSS would make a table of over {MAX_FIELDS} fields: select fewer first"
            )));
        }
        self.check_named(inner)?;
        let (mut field, steps) =
            (Branch { name: name.into(), nullable: true, ..self.fields.branch(inner) }, &mut self.pipeline.steps);
        let holders = match self.fields.between(steps, holder, scope) {
            Some(lists) => steps.parents(lists),
            None => steps.counting(self.fields.lists(outer)),
        };
        steps.take_branch(&mut field, holders);
        let mut roots = self.fields.roots();
        let element = at(&mut roots, &route(&schema, element, &[]));
        element.fill();
        add_field(&mut element.children, usize::MAX, field)?;
        let records = self.fields.records;
        Ok(self.with_fields(roots, records))
    }
}

/// The place of each field among its siblings, from the record to `field`, once the lists `flattened` are gone.
fn route(schema: &Schema, field: FieldId, flattened: &[FieldId]) -> Vec<usize> {
    let kept = schema.ancestry(field).filter(|&id| schema[id].parent.is_none_or(|parent| !flattened.contains(&parent)));
    let siblings = |id: FieldId| schema[id].parent.map_or(schema.roots(), |parent| &schema[parent].children);
    let mut route: Vec<_> = kept.map(|id| siblings(id).partition_point(|&sibling| sibling < id)).collect();
    route.reverse();
    route
}

fn at<'a>(roots: &'a mut [Branch], route: &[usize]) -> &'a mut Branch {
    route[1..].iter().fold(&mut roots[route[0]], |branch, &place| &mut branch.children[place])
}

fn add_field(fields: &mut Vec<Branch>, place: usize, field: Branch) -> Result<()> {
    if fields.iter().any(|other| other.name == field.name) {
        return Err(Error::new(format!("there would be two fields named {}", field.name)));
    }
    fields.insert(place.min(fields.len()), field);
    Ok(())
}

/// Flattens the list at `route`, which the record holds, and gives a step with a slot for each new record.
fn flatten(steps: &mut Steps, roots: &mut [Branch], route: &[usize], outer: bool) -> StepId {
    let list = at(roots, route);
    let mut element = Branch { name: list.name.clone(), ..list.children.remove(0) };
    let mut lists = list.column.lists.take().expect("a list has its elements");
    if outer {
        let counting = steps.counting(lists);
        let (padded, elements) = steps.pad(lists, counting);
        steps.take_branch(&mut element, elements);
        lists = padded;
    }
    let parents = steps.parents(lists);
    roots.iter_mut().for_each(|root| steps.repeat_branch(root, parents));
    *at(roots, route) = element;
    lists
}

/// Puts each step that has a slot for each of a zipped list's elements through `member`.
fn enlist(branch: &mut Branch, member: &mut impl FnMut(StepId) -> StepId) {
    branch.column.map_vectors(&mut *member);
    branch.column.origin = None;
    branch.column.lists = branch.column.lists.map(&mut *member);
    if branch.column.lists.is_none() {
        branch.children.iter_mut().for_each(|child| enlist(child, member));
    } else {
        branch.children.iter_mut().for_each(Branch::forget_origin);
    }
}
