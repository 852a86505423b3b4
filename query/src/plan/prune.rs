//! WHERE, which is Dremel's pruning: removal passes up to the record and back down.
//!
//! Each scope's survivors are one boolean expression, so AND and OR shield faults here as they do anywhere.

use std::{
    collections::{BTreeMap, BTreeSet},
    convert::Infallible,
};

use striate_expr::{AggregateFunction, Expr, FieldId, Logic, Node, Result, Schema, Scope, Type, Value};
use striate_kernel::{Aggregator, Reduction};

use super::{
    Input, Relation, Step, StepId, Unpruned,
    lower::is_costly,
    simplify::{never_holds, simplify},
};

/// The conditions that decide each scope.
#[derive(Default)]
struct Tests {
    /// The parts of the scope itself.
    own: BTreeMap<Scope, StepId>,
    /// For each filtered list, whether it lets its parent survive.
    lists: BTreeMap<FieldId, StepId>,
}

impl Relation {
    /// Removes the occurrences that fail one of `parts`, each at its own scope.
    pub fn prune(mut self, mut parts: Vec<Expr>) -> Result<Self> {
        if parts.is_empty() {
            return Ok(self);
        }
        parts.iter().try_for_each(|part| self.check_in_step(part, false))?;
        parts = self.fused_parts(parts)?;
        parts.sort_by_cached_key(cost);
        let schema = self.schema().clone();
        let filtered: BTreeSet<_> = parts.iter().flat_map(|part| schema.lists(part.scope)).collect();
        let stand_ins: BTreeMap<_, _> = filtered.iter().map(|&list| (list, self.stand_in(list, &parts))).collect();

        let (mut tests, earlier) = (Tests::default(), self.pipeline.conditions.len());
        for part in &parts {
            let before = tests.own.get(&part.scope).copied();
            let holds = self.lower_where(part, part.scope, before)?;
            let holds = self.pipeline.steps.is_true(holds);
            let all = self.pipeline.steps.all(before.into_iter().chain([holds])).unwrap_or(holds);
            tests.own.insert(part.scope, all);
            if schema.lists(part.scope).all(|list| stand_ins[&list].is_none()) {
                self.gate(all);
                self.pipeline.conditions.extend(self.on_input(part));
                if let Node::In(subquery, value) = &part.node {
                    let table = self.add(Step::Build(self.subqueries[*subquery].clone()));
                    self.bound(value, table);
                }
            }
        }
        for (&list, stand_in) in stand_ins.iter().rev() {
            let test = self.list_test(&tests, list, stand_in.as_deref())?;
            tests.lists.insert(list, test);
        }
        self.keep(&tests);
        if let Some(Unpruned { fields, kept, .. }) = &self.unpruned
            && filtered.is_empty()
            && self.pipeline.conditions.len() == earlier + parts.len()
        {
            self.pipeline.implied.extend(kept.iter().map(|(&scope, &kept)| (kept, fields.extent(scope))));
        }
        filtered.into_iter().for_each(|list| self.put_out_of_step(list, |sibling| tests.lists.contains_key(&sibling)));
        Ok(self)
    }

    /// Keeps the records for which `condition` is TRUE.
    pub(super) fn keep_records(mut self, condition: StepId) -> Self {
        self.keep(&Tests { own: [(Scope::Record, condition)].into(), ..Tests::default() });
        self
    }

    /// Notes that nothing comes of a batch in which no slot meets `condition`.
    pub(super) fn gate(&mut self, condition: StepId) {
        let gate = self.add(Step::MaySelect(condition));
        self.pipeline.gates.push(gate);
    }

    /// `expr` on the fields of the files that the pipeline scans, if it reads those as they are.
    pub(super) fn on_input(&self, expr: &Expr) -> Option<Expr> {
        let Input::Table(table) = &self.pipeline.input else { return None };
        let on_input = expr.clone().rewrite(&mut |expr| match expr.node {
            Node::Field(leaf) => {
                Expr::field(table.schema(), self.fields[leaf].origin.ok_or(())?).map(Some).map_err(drop)
            }
            Node::Literal(_) | Node::Parameter(_) | Node::Call(..) | Node::Logic(..) => Ok(None),
            // It names its list by number, which must mean the same list in the files.
            Node::Aggregate(_)
                if self.schema().lists(expr.scope).all(|list| self.fields[list].origin == Some(list)) =>
            {
                Ok(None)
            }
            _ => Err(()),
        });
        on_input.ok().filter(|expr| expr.check_scopes(table.schema()).is_ok()).map(simplify)
    }

    /// The parts that an empty `list` must pass as one element of NULLs, unless it never can.
    fn stand_in(&self, list: FieldId, parts: &[Expr]) -> Option<Vec<Expr>> {
        let tests = parts.iter().filter(|part| self.schema().encloses(Scope::List(list), part.scope));
        tests.map(|part| Some(simplify(without(list, part, self.schema()))).filter(|test| !never_holds(test))).collect()
    }

    /// For each parent of `list`, whether it keeps an element or its stand-in passes.
    fn list_test(&mut self, tests: &Tests, list: FieldId, stand_in: Option<&[Expr]>) -> Result<StepId> {
        let (lists, holder) = (self.fields.lists(list), self.schema()[list].scope);
        let conditions = self.conditions(tests, Scope::List(list), None);
        let args = vec![self.pipeline.steps.all(conditions).expect("a filtered list has a part at or beneath it")];
        let keeps = self.add(Step::Within {
            aggregator: Aggregator::new(Reduction::Some, Type::Bool, Type::Bool),
            lists,
            args,
        });
        let Some(stand_in) = stand_in else { return Ok(keeps) };
        let passes = self.lower_all(stand_in, holder)?;
        let steps = &mut self.pipeline.steps;
        let filled = steps.add(Step::Filled(lists));
        let mut conditions = vec![steps.not(filled)];
        conditions.extend(passes.into_iter().map(|passes| steps.is_true(passes)));
        let stands_in = steps.all(conditions).expect("there is one at least");
        Ok(steps.add(Step::Logic(Logic::Or, vec![keeps, stands_in])))
    }

    /// What an occurrence of `scope` must meet by itself and by its lists, other than `except`.
    fn conditions(&self, tests: &Tests, scope: Scope, except: Option<FieldId>) -> Vec<StepId> {
        let held = tests.lists.iter().filter(|&(&list, _)| self.schema()[list].scope == scope && Some(list) != except);
        tests.own.get(&scope).into_iter().chain(held.map(|(_, test)| test)).copied().collect()
    }

    /// Which occurrences of `scope` survive, given that the list `except` lets them.
    ///
    /// An element that survives is itself the proof that its list keeps one. So a query of one scope does not go up and
    /// down again, and needs no repetition levels.
    fn survivors(&mut self, tests: &Tests, scope: Scope, except: Option<FieldId>) -> Option<StepId> {
        let mut conditions = self.conditions(tests, scope, except);
        if let Scope::List(list) = scope
            && let Some(value) = self.survivors(tests, self.schema()[list].scope, Some(list))
        {
            conditions.push(self.add(Step::Repeat { lists: self.fields.lists(list), value }));
        }
        self.pipeline.steps.all(conditions)
    }

    /// Compacts every field to the survivors of its scope.
    fn keep(&mut self, tests: &Tests) {
        let schema = self.schema().clone();
        let scopes = schema.ids().filter(|&id| schema[id].repeats()).map(Scope::List).chain([Scope::Record]);
        let mut kept = BTreeMap::new();
        for scope in scopes {
            let survivors = self.survivors(tests, scope, None).expect("every part bears on the record");
            kept.insert(scope, self.add(Step::Select(survivors)));
        }
        let (fields, steps) = (self.fields.clone(), &mut self.pipeline.steps);
        for (id, column) in schema.ids().zip(&mut self.fields.columns) {
            let parents = kept[&schema[id].scope];
            column.map_vectors(|value| steps.filter(value, parents));
            column.lists = column.lists.map(|lists| {
                steps.add(Step::FilterLists { lists, elements: kept[&Scope::List(id)], parents: Some(parents) })
            });
        }
        self.fields.records = kept[&Scope::Record];
        self.unpruned = Some(Unpruned { fields, kept, filtered: tests.lists.keys().copied().collect() });
    }
}

/// `expr` where `list` is one element of NULLs.
fn without(list: FieldId, expr: &Expr, schema: &Schema) -> Expr {
    let inside = |scope| schema.encloses(Scope::List(list), scope);
    let operands = || {
        let Ok(expr) = expr.clone().map_children(|operand| Ok::<_, Infallible>(without(list, &operand, schema)));
        expr
    };
    let value = match &expr.node {
        _ if !inside(expr.scope) => return expr.clone(),
        Node::Call(..) | Node::Logic(..) | Node::In(..) => return operands(),
        // Only its index is in the list.
        Node::Lookup(lookup) if !inside(schema[lookup.picks[0].0].scope) => {
            let Node::Lookup(lookup) = operands().node else { unreachable!("it is still a lookup") };
            return lookup.check(schema).expect("shallower indices still pair up");
        }
        Node::Lookup(lookup) if matches!(lookup.value.node, Node::Present(_)) => false.into(),
        Node::Present(_) => false.into(),
        Node::Aggregate(aggregate) => of_no_values(aggregate.function),
        _ => Value::Null,
    };
    Expr::literal(value, expr.ty)
}

/// Orders the parts so that cheap ones, and those likely to remove most, spare the others.
fn cost(part: &Expr) -> impl Ord + use<> {
    let costly = part.descendants().filter(|expr| matches!(expr.node, Node::Call(function, _) if is_costly(function)));
    let is_equality = matches!(&part.node, Node::Call(function, _) if function.name() == "=");
    (part.scope != Scope::Record, costly.count(), !is_equality)
}

fn of_no_values(function: AggregateFunction) -> Value {
    match function {
        AggregateFunction::Count | AggregateFunction::CountIf | AggregateFunction::ApproxCountDistinct => 0.into(),
        AggregateFunction::Some => false.into(),
        AggregateFunction::Every => true.into(),
        _ => Value::Null,
    }
}
