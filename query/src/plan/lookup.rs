//! Lookups. Each finds an index among the unpruned elements, and takes what is wanted from there.

use striate_expr::{Error, Expr, FieldId, Lookup, Node, Pick, Result, Scope, Type};

use super::{Relation, Step, StepId, fields::Branch, take::Indices};

impl Relation {
    /// The value that `lookup` reads, for each occurrence of `scope`.
    pub(super) fn lookup(&mut self, lookup: &Lookup, scope: Scope) -> Result<StepId> {
        let element = self.element(&lookup.picks, scope)?;
        let value = self.before_pruning(|whole| whole.lower(&lookup.value, lookup.value.scope))?;
        let value = self.pipeline.steps.take(value, element);
        Ok(if matches!(lookup.value.node, Node::Present(_)) { self.pipeline.steps.is_true(value) } else { value })
    }

    /// The struct or list `field`, in the element that the lookup `found` gives.
    pub(super) fn lookup_branch(&mut self, found: &Expr, field: FieldId) -> Result<Branch> {
        let Node::Lookup(lookup) = &found.node else { unreachable!("the binder gives a lookup") };
        let element = self.element(&lookup.picks, found.scope)?;
        let mut branch = self.before_pruning(|whole| whole.fields.branch(field));
        self.pipeline.steps.take_branch(&mut branch, Indices::some(element));
        Ok(branch)
    }

    /// For each occurrence of `scope`, the index of the element that the last of `picks` gives.
    pub(super) fn element(&mut self, picks: &[(FieldId, Pick)], scope: Scope) -> Result<StepId> {
        let ((list, pick), before) = picks.split_last().expect("a lookup has a pick");
        let holder = (!before.is_empty()).then(|| self.element(before, scope)).transpose()?;
        let lists = self.before_pruning(|whole| whole.fields.lists(*list));
        // From a value for every unpruned list to one for each occurrence.
        let bring = |this: &mut Self, step: Step| {
            let (value, outer) = (this.add(step), this.schema()[*list].scope);
            let Some(holder) = holder else {
                let value = this.after_pruning(value, outer);
                return this.fields.repeat(&mut this.pipeline.steps, value, outer, scope);
            };
            this.pipeline.steps.take(value, holder)
        };
        let (places, from_end) = match pick {
            Pick::First(condition) | Pick::Last(condition) => {
                let condition = self.before_pruning(|whole| whole.lower(condition, Scope::List(*list)))?;
                return Ok(bring(self, Step::Find { lists, condition, last: matches!(pick, Pick::Last(_)) }));
            }
            Pick::Index(index) => (index.clone(), false),
            Pick::FromEnd(place) => (Expr::literal(*place, Type::BIGINT), true),
        };
        if before.is_empty()
            && places.value().is_some()
            && self.unpruned.as_ref().is_some_and(|unpruned| unpruned.filtered.contains(list))
        {
            let name = self.schema().scope_name(Scope::List(*list));
            return Err(Error::new(format!(
                "WHERE filters {name}, but a literal index would count the elements that it removes: use \
                 NTH(value, n) WITHIN to pick among those that are kept"
            )));
        }
        let (begins, lengths) = (bring(self, Step::Begins(lists)), bring(self, Step::Lengths(lists)));
        let places = self.lower(&places, scope)?;
        Ok(self.add(Step::Locate { begins, lengths, places, from_end }))
    }
}
