//! Hash joins. Each record gets the list of its matches, which is then flattened or tested.

use std::sync::Arc;

use striate_expr::{Error, Expr, Function, JoinKind, Node, Result, Schema, Scope};

use super::{Bounded, BuildSide, Fields, Relation, Shared, Step, StepId, take::Indices};

/// A table, or a join of two that waits for WHERE, so that its parts can run before the join does.
#[derive(Clone)]
pub enum Joined {
    Table(Box<Relation>),
    Join { kind: JoinKind, sides: Box<[Joined; 2]>, on: Vec<Expr> },
}

/// Which side of a join an expression reads.
#[derive(Clone, Copy, PartialEq, Eq)]
enum Side {
    Left,
    Right,
}

impl Joined {
    pub fn schema(&self) -> Arc<Schema> {
        match self {
            Self::Table(table) => table.schema().clone(),
            Self::Join { kind: JoinKind::Semi | JoinKind::Anti, sides, .. } => sides[0].schema(),
            Self::Join { kind, sides, .. } => {
                Arc::new(side_by_side(&sides[0].schema(), &sides[1].schema(), *kind == JoinKind::Left))
            }
        }
    }

    /// Plans the joins. Those of `parts` that can run before one do, and are removed.
    pub fn into_relation(self, parts: &mut Vec<Expr>) -> Result<Relation> {
        let (kind, [left, right], mut on) = match self {
            Self::Table(table) => return Ok(*table),
            Self::Join { kind, sides, on } => (kind, *sides, on),
        };
        let width = left.schema().ids().len();
        let early = |parts: &mut Vec<Expr>, side: Side, allowed: bool| {
            let taken =
                parts.extract_if(.., |part| allowed && can_run_early(part) && on_side(part, width, side).is_some());
            taken.filter_map(|part| on_side(&part, width, side)).collect::<Vec<_>>()
        };
        let (drops_left, is_scanned) = (matches!(kind, JoinKind::Inner | JoinKind::Semi), !right.is_fetched());
        let left = left.filtered([early(parts, Side::Left, true), early(&mut on, Side::Left, drops_left)].concat())?;
        let for_right =
            [early(parts, Side::Right, is_scanned && kind == JoinKind::Inner), early(&mut on, Side::Right, is_scanned)];
        let right = right.filtered(for_right.concat())?;

        let keys = on.extract_if(.., |part| key_pair(part, width).is_some()).filter_map(|part| key_pair(&part, width));
        let mut keys: Vec<_> = keys.collect();
        if keys.is_empty() {
            keys.push([true.into(), true.into()]);
        }
        join(kind, left, right, keys, on)
    }

    fn filtered(self, mut parts: Vec<Expr>) -> Result<Relation> {
        self.into_relation(&mut parts)?.prune(parts)
    }

    fn is_fetched(&self) -> bool {
        matches!(self, Self::Table(table) if table.key_value_source().is_some())
    }
}

/// The fields of `left`, then those of `right`.
pub fn side_by_side(left: &Schema, right: &Schema, right_can_miss: bool) -> Schema {
    let mut roots: Vec<_> = left.roots().iter().map(|&root| left.tree(root)).collect();
    for &root in right.roots() {
        roots.push_mut(right.tree(root)).nullable |= right_can_miss;
    }
    Schema::new(roots)
}

/// Fails unless `part` can be a condition of a join on the fields of `schema`.
pub fn check_condition(part: &Expr, schema: &Schema) -> Result<()> {
    if part.scope == Scope::Record {
        return Ok(());
    }
    let input = part.deepest_input().display(schema);
    Err(Error::new(format!("a join needs one value a record, but {input} repeats: FLATTEN the table first")))
}

/// Whether `part` removes whole records, and cannot fail on one that the join would have dropped.
fn can_run_early(part: &Expr) -> bool {
    part.scope == Scope::Record
        && part.descendants().all(|expr| match expr.node {
            Node::Call(function, _) => function.row().bodies.iter().all(|body| !body.can_fail),
            Node::Parameter(_) => true,
            Node::Literal(_) | Node::Field(_) | Node::Present(_) | Node::Cardinality(_) | Node::Logic(..) => true,
            _ => false,
        })
}

/// `expr` on the fields of one side alone, if it reads that side alone. The left side has `width` fields.
fn on_side(expr: &Expr, width: usize, side: Side) -> Option<Expr> {
    let (mut expr, mut fits) = (expr.clone(), !expr.is_constant());
    expr.visit_fields(&mut |field| {
        fits &= (field.0 < width) == (side == Side::Left);
        field.0 = field.0.checked_sub(width).unwrap_or(field.0);
    });
    fits.then_some(expr)
}

/// The left and right key, if `part` equates the two sides.
fn key_pair(part: &Expr, width: usize) -> Option<[Expr; 2]> {
    let Node::Call(Function::Equal, args) = &part.node else { return None };
    let pair = |left, right| Some([on_side(left, width, Side::Left)?, on_side(right, width, Side::Right)?]);
    pair(&args[0], &args[1]).or_else(|| pair(&args[1], &args[0]))
}

/// `rest` is the conditions that are not keys, on the fields of both sides.
fn join(
    kind: JoinKind,
    left: Relation,
    right: Relation,
    mut keys: Vec<[Expr; 2]>,
    rest: Vec<Expr>,
) -> Result<Relation> {
    // The smaller side is the one to hold in memory.
    let is_swapped = kind == JoinKind::Inner && right.pipeline.input.tablets() > left.pipeline.input.tablets().max(1);
    let (mut probe, build) = if is_swapped { (right, left) } else { (left, right) };
    keys.iter_mut().filter(|_| is_swapped).for_each(|pair| pair.reverse());
    let types = keys.iter().map(|[a, b]| if a.ty.lane() > b.ty.lane() { a.ty } else { b.ty }).collect();
    let (probe_keys, build_keys): (Vec<_>, Vec<_>) = keys.into_iter().map(<(Expr, Expr)>::from).unzip();

    let must_match = matches!(kind, JoinKind::Inner | JoinKind::Semi);
    let side = BuildSide::new(build, &build_keys, types)?;
    let (built, keys) = (side.relation.fields.clone(), probe.lower_all(&probe_keys, Scope::Record)?);
    let table = probe.add(match side.relation.key_value_source() {
        Some(source) => Step::Fetch { side: Shared::new(side.fetched_from(source, &build_keys)?), keys: keys.clone() },
        None => Step::Build(Shared::new(side)),
    });
    let steps = &mut probe.pipeline.steps;
    let (found, matches) = (steps.add(Step::Probe { table, keys }), steps.add(Step::Matches(table)));
    let mut theirs = Fields::read_with(built.schema.clone(), matches, |want| steps.add(Step::Side { table, want }));
    theirs.copy_marks(&built);
    let (mut lists, mut records) = steps.take_lists(matches, found);
    if must_match {
        let is_found = steps.is_not_null(found);
        probe.gate(is_found);
        probe.bound(&probe_keys, table);
    }

    let paired = |probe: Relation, lists, records| probe.paired(lists, &theirs, records, is_swapped);
    if kind == JoinKind::Inner {
        return paired(probe, lists, records).prune(rest);
    }
    if !rest.is_empty() {
        let mut pairs = paired(probe.clone(), lists, records);
        let holds = pairs.lower(&Expr::all(rest)?, Scope::Record)?;
        probe.pipeline = pairs.pipeline;
        let kept = probe.add(Step::Select(holds));
        lists = probe.add(Step::FilterLists { lists, elements: kept, parents: None });
        records.step = probe.pipeline.steps.filter(records.step, kept);
    }
    if kind == JoinKind::Left {
        let (lists, records) = probe.pipeline.steps.pad(lists, records);
        return Ok(paired(probe, lists, records));
    }
    let matched = probe.add(Step::Filled(lists));
    let kept = if kind == JoinKind::Semi { matched } else { probe.pipeline.steps.not(matched) };
    Ok(probe.keep_records(kept))
}

impl Relation {
    /// Notes that a record matters only if its `keys` are in `table`.
    pub(super) fn bound(&mut self, keys: &[Expr], table: StepId) {
        for (place, key) in keys.iter().enumerate() {
            self.pipeline.bounded.extend(self.on_input(key).map(|key| Bounded { key, table, place }));
        }
    }

    /// A record for each element of `lists`: its parent beside the one of `theirs` at `records`.
    fn paired(mut self, lists: StepId, theirs: &Fields, records: Indices, theirs_first: bool) -> Self {
        let (steps, mut sides) = (&mut self.pipeline.steps, [self.fields.roots(), theirs.roots()]);
        let parents = steps.parents(lists);
        sides[0].iter_mut().for_each(|root| steps.repeat_branch(root, parents));
        sides[1].iter_mut().for_each(|root| steps.take_branch(root, records));
        sides.rotate_left(theirs_first.into());
        self.with_fields(sides.concat(), lists)
    }
}
