//! What each step asks of the kernel.

use striate_kernel::{Aggregator, Bitmap, Call, Error, Fused, Nesting, Selection, Vector, locate, logic};

use super::{
    join,
    registers::{Datum, Registers},
};
use crate::{
    Result,
    plan::{Step, StepId},
};

/// What a step keeps from batch to batch.
#[derive(Default)]
pub struct CallSite {
    call: Option<Call>,
    fused: Option<Fused>,
}

pub fn execute(step: &Step, from: &Registers, kept: &mut CallSite) -> Result<Datum> {
    Ok(match *step {
        Step::Records | Step::Read(_) | Step::Build(_) => unreachable!("the machine gives these"),
        Step::Parameter { .. } => unreachable!("binding makes it a constant"),
        Step::Constant { ref value, ty, like } => Vector::constant(value, ty.lane(), from.slots(like)).into(),
        Step::Call { function, ref args, ty, needed } => {
            let call = kept
                .call
                .get_or_insert_with(|| Call::new(function, &args.iter().map(|arg| arg.1).collect::<Vec<_>>(), ty));
            let args: Vec<_> = args.iter().map(|arg| from.vector(arg.0)).collect();
            call.run(&args, args[0].len(), needed.map_or(&Selection::All, |needed| from.selection(needed))).into()
        }
        Step::Fused { ref site, ref args } => {
            let args: Vec<_> = args.iter().map(|&arg| from.vector(arg)).collect();
            kept.fused.get_or_insert_with(|| Fused::new(site)).run(&args, args[0].len()).remove(0).into()
        }
        Step::Logic(logic, ref args) => {
            logic::apply(logic, &args.iter().map(|&arg| from.vector(arg)).collect::<Vec<_>>()).into()
        }

        Step::Spared(value) => from.vector(value).spared().into(),
        Step::Causes(ref args) => Aggregator::causes(&from.vectors(args)).into(),
        Step::Failed { value, causes } => from.vector(value).clone().with_causes(from.vector(causes)).into(),
        Step::Flatten(value) => from.vector(value).flattened().into(),

        Step::Repeat { lists, value } => from.lists(lists).repeat(from.vector(value)).into(),
        Step::Within { ref aggregator, lists, ref args } => {
            aggregator.within(from.lists(lists), &from.vectors(args)).into()
        }
        Step::Then { outer, inner } => from.lists(outer).then(from.lists(inner)).into(),
        Step::Singletons(like) => {
            let all = Bitmap::filled(true, from.slots(like));
            Nesting::new(all.clone(), all).into()
        }
        Step::Filled(lists) => Vector::new(from.lists(lists).filled().clone()).into(),
        Step::Lengths(lists) => Vector::from_indices(from.lists(lists).lengths()).into(),
        Step::Positions(lists) => Vector::from_indices(from.lists(lists).positions()).into(),

        Step::Select(condition) => {
            from.vector(condition).check()?;
            Datum::selection(from.vector(condition).truths())
        }
        Step::MaySelect(condition) => Datum::selection(from.vector(condition).possible_truths()),
        Step::Filter { value, kept } => from.vector(value).filter(from.selection(kept)).into(),
        Step::Spread { value, kept } => {
            let value = from.vector(value);
            from.selection(kept).mask().map_or_else(|| value.clone(), |mask| value.expand(mask)).into()
        }
        Step::FilterLists { lists, elements, parents } => {
            let (lists, parents) = (from.lists(lists), parents.and_then(|parents| from.selection(parents).mask()));
            let lists =
                from.selection(elements).mask().map_or_else(|| lists.clone(), |elements| lists.keep_elements(elements));
            parents.map_or_else(|| lists.clone(), |parents| lists.keep_parents(parents)).into()
        }

        Step::Parents(lists) => Vector::from_indices(from.lists(lists).parent_indices()).into(),
        Step::Begins(lists) => Vector::from_indices(from.lists(lists).begins()).into(),
        Step::Take { value, indices } => from.vector(value).take(from.vector(indices)).into(),
        Step::Expand { value, real } => from.vector(value).expand(&from.vector(real).truths()).into(),
        Step::Lists { lengths, .. } => {
            from.vector(lengths).check()?;
            Nesting::from_counts(&from.vector(lengths).to_indices()).into()
        }
        Step::Elements { lists, begins } => {
            Vector::from_indices(from.lists(lists).indices_from(&from.vector(begins).to_indices())).into()
        }
        Step::Padded(lists) => from.lists(lists).padded().into(),
        Step::Find { lists, condition, last } => from.lists(lists).find(from.vector(condition), last).into(),
        Step::Locate { begins, lengths, places, from_end } => {
            locate(from.vector(begins), from.vector(lengths), from.vector(places), from_end).into()
        }
        Step::Zip(ref lists) => zip(lists, from)?.into(),
        Step::Member { value, .. } => from.get(value).clone(),

        Step::Fetch { ref side, ref keys } => Datum::table(join::fetch(side, &from.vectors(keys))?),
        Step::Probe { table, ref keys } => from.table(table).probe(&from.vectors(keys)).into(),
        Step::Contains { table, value } => from.table(table).contains(from.vector(value)).into(),
        Step::Matches(table) => from.table(table).matches().clone().into(),
        Step::Side { table, want } => Datum::read(from.table(table).records(), want),
    })
}

/// The lists of a ZIP, which must all be alike.
fn zip(lists: &[(StepId, String)], from: &Registers) -> Result<Nesting> {
    let (first, first_name) = (from.lists(lists[0].0), &lists[0].1);
    let Some((other, name)) = lists.iter().find(|(other, _)| from.lists(*other) != first) else {
        return Ok(first.clone());
    };
    let (ours, theirs) = (first.lengths(), from.lists(*other).lengths());
    let (ours, theirs) = ours.iter().zip(theirs.iter()).find(|(ours, theirs)| ours != theirs).expect("they differ");
    Err(Error::Value(format!(
        "ZIP needs lists of equal length, but {first_name} has {ours} elements where {name} has {theirs}"
    ))
    .into())
}
