//! The steps of a pipeline: each is one call into the kernel for each batch.

use std::{collections::HashMap, ops::Index};

use striate_expr::{Function, Logic, Type, Value};
use striate_kernel::{Aggregator, fused::Site};
use striate_scan::Want;

use super::{BuildSide, Shared};

/// A step's place among its pipeline's [`Steps`].
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct StepId(pub usize);

/// Gives a vector, some lists, a selection, or just a number of slots.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub enum Step {
    /// The number of records in the batch.
    Records,
    /// Something from the input. Presence comes as a boolean vector.
    Read(Want),
    /// A vector with as many slots as `like` has values, elements or selected slots.
    Constant {
        value: Value,
        ty: Type,
        like: StepId,
    },
    /// A constant whose value each run gives.
    Parameter {
        number: usize,
        ty: Type,
        like: StepId,
    },
    /// A function. Slots outside the selection `needed` may get any value.
    Call {
        function: Function,
        args: Vec<(StepId, Type)>,
        ty: Type,
        needed: Option<StepId>,
    },
    Logic(Logic, Vec<StepId>),
    /// Several calls in one loop, which the embedder's build script made.
    Fused {
        site: Site,
        args: Vec<StepId>,
    },
    /// The same values without a dictionary, for several readers that would each look them up.
    Flatten(StepId),
    /// Each parent's value, for each of its elements.
    Repeat {
        lists: StepId,
        value: StepId,
    },
    /// A vector with NULL in place of its faults.
    Spared(StepId),
    /// For each slot where an aggregate of these arguments would fail, the cause, as text.
    Causes(Vec<StepId>),
    /// A vector with a fault wherever there is a cause.
    Failed {
        value: StepId,
        causes: StepId,
    },
    /// An aggregate of each list.
    Within {
        aggregator: Aggregator,
        lists: StepId,
        args: Vec<StepId>,
    },
    /// The lists that lead from the parents of `outer` to the elements of `inner`.
    Then {
        outer: StepId,
        inner: StepId,
    },
    /// A list of one element for each slot of a step.
    Singletons(StepId),
    /// Whether each list has an element.
    Filled(StepId),
    /// The length of each list.
    Lengths(StepId),
    /// Each element's place in its list.
    Positions(StepId),
    /// The slots where a condition is TRUE. It consumes the condition, so a fault is raised.
    Select(StepId),
    /// The slots where a condition is TRUE or has a fault.
    MaySelect(StepId),
    /// The selected slots of a vector.
    Filter {
        value: StepId,
        kept: StepId,
    },
    /// A vector's slots moved apart to the selected ones, with NULL between.
    Spread {
        value: StepId,
        kept: StepId,
    },
    /// The selected elements of the selected lists.
    FilterLists {
        lists: StepId,
        elements: StepId,
        parents: Option<StepId>,
    },
    /// The index of each element's parent.
    Parents(StepId),
    /// The index of each list's first element.
    Begins(StepId),
    /// The slots of a vector at some indices.
    Take {
        value: StepId,
        indices: StepId,
    },
    /// A vector's slots moved apart to where `real` is TRUE, with NULL between.
    Expand {
        value: StepId,
        real: StepId,
    },
    /// New lists of these lengths, whose elements will be taken from those of `like`.
    Lists {
        lengths: StepId,
        like: StepId,
    },
    /// For each element of new lists, its index among the old, given where each list begins there.
    Elements {
        lists: StepId,
        begins: StepId,
    },
    /// The same lists, with an element in each that was empty.
    Padded(StepId),
    /// The index of each list's first or last element for which a condition is TRUE.
    Find {
        lists: StepId,
        condition: StepId,
        last: bool,
    },
    /// The index of the element at some place in each list.
    Locate {
        begins: StepId,
        lengths: StepId,
        places: StepId,
        from_end: bool,
    },
    /// Lists that must be alike, with their names. Those of which no [`Step::Member`] is read do not count.
    Zip(Vec<(StepId, String)>),
    /// `value` as it is, noting that it reads one of a ZIP's lists.
    Member {
        zipped: StepId,
        member: usize,
        value: StepId,
    },
    /// A join's table, which is filled before the first batch.
    Build(Shared<BuildSide>),
    /// A join's table for just these keys, from a key-value source.
    Fetch {
        side: Shared<BuildSide>,
        keys: Vec<StepId>,
    },
    /// The index of each key among the table's.
    Probe {
        table: StepId,
        keys: Vec<StepId>,
    },
    /// Whether each value is one of the table's keys.
    Contains {
        table: StepId,
        value: StepId,
    },
    /// The table's list of records for each of its keys.
    Matches(StepId),
    /// Something from the table's records.
    Side {
        table: StepId,
        want: Want,
    },
}

impl Step {
    /// The steps that must run first, in the best order.
    pub fn inputs(&self) -> Vec<StepId> {
        match *self {
            Self::Records | Self::Read(_) | Self::Build(_) => Vec::new(),
            Self::Constant { like: input, .. }
            | Self::Parameter { like: input, .. }
            | Self::Singletons(input)
            | Self::Spared(input)
            | Self::Parents(input)
            | Self::Begins(input)
            | Self::Padded(input)
            | Self::Flatten(input)
            | Self::Matches(input)
            | Self::Side { table: input, .. }
            | Self::Filled(input)
            | Self::Lengths(input)
            | Self::Positions(input)
            | Self::Select(input)
            | Self::MaySelect(input) => vec![input],
            Self::Call { ref args, needed, .. } => needed.into_iter().chain(args.iter().map(|arg| arg.0)).collect(),
            Self::Logic(_, ref args) | Self::Fused { ref args, .. } | Self::Fetch { keys: ref args, .. } => {
                args.clone()
            }
            Self::Within { lists, ref args, .. } => args.iter().copied().chain([lists]).collect(),
            Self::Repeat { lists, value } => vec![value, lists],
            Self::Then { outer, inner } => vec![inner, outer],
            Self::Filter { value, kept } | Self::Spread { value, kept } => vec![kept, value],
            Self::FilterLists { lists, elements, parents } => parents.into_iter().chain([elements, lists]).collect(),
            Self::Causes(ref args) => args.clone(),
            Self::Failed { value, causes } => vec![value, causes],
            Self::Take { value, indices } => vec![value, indices],
            Self::Expand { value, real } => vec![value, real],
            Self::Lists { lengths, like } => vec![lengths, like],
            Self::Elements { lists, begins } => vec![begins, lists],
            Self::Find { lists, condition, .. } => vec![condition, lists],
            Self::Locate { begins, lengths, places, .. } => vec![begins, lengths, places],
            Self::Zip(ref lists) => lists.iter().map(|list| list.0).collect(),
            Self::Member { zipped, value, .. } => vec![value, zipped],
            Self::Probe { table, ref keys } => [table].iter().chain(keys).copied().collect(),
            Self::Contains { table, value } => vec![table, value],
        }
    }
}

/// Steps, each after its inputs. Equal steps are one, so common work is done once.
#[derive(Clone, Default)]
pub struct Steps {
    list: Vec<Step>,
    ids: HashMap<Step, StepId, foldhash::fast::RandomState>,
}

impl Steps {
    pub fn add(&mut self, step: Step) -> StepId {
        *self.ids.entry(step).or_insert_with_key(|step| {
            self.list.push(step.clone());
            StepId(self.list.len() - 1)
        })
    }

    pub fn len(&self) -> usize {
        self.list.len()
    }

    pub fn not(&mut self, condition: StepId) -> StepId {
        match &self[condition] {
            Step::Logic(Logic::Not, args) => args[0],
            _ => self.add(Step::Logic(Logic::Not, vec![condition])),
        }
    }

    pub fn is_true(&mut self, condition: StepId) -> StepId {
        self.add(Step::Logic(Logic::IsTrue, vec![condition]))
    }

    pub fn is_not_null(&mut self, value: StepId) -> StepId {
        let is_null = self.add(Step::Logic(Logic::IsNull, vec![value]));
        self.not(is_null)
    }

    /// The AND of some conditions, unless there are none.
    pub fn all(&mut self, conditions: impl IntoIterator<Item = StepId>) -> Option<StepId> {
        conditions.into_iter().reduce(|a, b| self.add(Step::Logic(Logic::And, vec![a, b])))
    }

    /// `value` where `condition` is TRUE, and NULL elsewhere.
    pub fn only_if(&mut self, condition: StepId, value: StepId, ty: Type) -> StepId {
        let null = self.add(Step::Constant { value: Value::Null, ty, like: condition });
        self.add(Step::Logic(Logic::If, vec![condition, value, null]))
    }
}

impl Index<StepId> for Steps {
    type Output = Step;

    fn index(&self, id: StepId) -> &Step {
        &self.list[id.0]
    }
}
