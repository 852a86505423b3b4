//! What a join's table tells the other side's scan, and filling one from the caller's key-value source.

use std::sync::Arc;

use striate_expr::{Expr, FieldTree, Kind, Lane, Node, Schema, Type};
use striate_kernel::{
    Aggregator, Batch, Bitmap, Column, Flat, Grouper, Groups, JoinTable, Nesting, Reduction, Selection, Vector,
};
use striate_scan::{Sieve, assemble, import};

use crate::{Error, Result, plan::BuildSide};

/// Up to this many records, the other side's scan is told each key, to try on its dictionaries and bloom filters.
const FEW_KEYS: usize = 256;

/// What a side has if it is empty.
pub fn no_records(schema: &Arc<Schema>) -> Batch {
    let column = |id| match schema[id].kind {
        Kind::Leaf(ty) => Vector::nulls(ty.lane(), 0).into(),
        _ => Column { nesting: schema[id].repeats().then(|| Nesting::from_lengths([])), ..Column::default() },
    };
    Batch::new(schema.clone(), 0, schema.ids().map(column).collect())
}

/// A condition that holds where `probe` is one of `keys`.
pub fn among(probe: Expr, keys: &Vector, ty: Type) -> Option<Expr> {
    let literal = |value| Expr::literal(value, ty);
    if (1..=FEW_KEYS).contains(&keys.packed_len()) {
        return probe.is_in(Vector::new(keys.packed()).to_values().into_iter().map(literal).collect()).ok();
    }
    let extreme = |reduction| {
        let mut extreme = Aggregator::new(reduction, ty, ty).accumulator();
        extreme.update(&Groups::One(keys.len()), std::slice::from_ref(keys)).ok()?;
        Some(literal(extreme.finish(1).value(0)))
    };
    probe.between(extreme(Reduction::Min)?, extreme(Reduction::Max)?).ok()
}

/// For keys too many to list, a test of the other side's dictionaries. The table itself serves as the bloom filter: it is
/// there already, and is never wrong.
pub fn sieve(probe: &Expr, keys: &[Vector], table: &JoinTable) -> Option<Sieve> {
    let (&Node::Field(leaf), [keys]) = (&probe.node, keys) else { return None };
    let table = table.clone();
    let passes_any = move |values: &Flat| table.clone().probe(&[Vector::new(values.clone())]).non_null().any();
    (keys.packed_len() > FEW_KEYS).then(|| Sieve { leaf, passes_any: Arc::new(passes_any) })
}

/// Asks the side's source for the records of one batch's `keys`.
pub fn fetch(side: &BuildSide, keys: &[Vector]) -> Result<JoinTable> {
    let ((source, names), schema) = (side.source.as_ref().expect("a lookup join has a source"), side.relation.schema());
    let fields =
        names.iter().map(|name| schema.pick(schema.roots(), name, "the source")).collect::<Result<Vec<_>, _>>()?;
    let types = fields.iter().map(|&field| Ok(Expr::field(schema, field)?.ty)).collect::<Result<Vec<_>>>()?;

    keys.iter().try_for_each(Vector::check)?;
    let first = Grouper::new(&side.types).distinct(keys);
    let asked = keys.iter().zip(&types).fold(first, |asked, (key, &ty)| &asked & &can_be(key, ty));
    let (len, asked) = (asked.count_ones(), Selection::new(asked));
    let records = if len == 0 {
        no_records(schema)
    } else {
        let key_schema = Schema::new(names.iter().zip(types).map(|(name, ty)| FieldTree::leaf(name, ty)).collect());
        let asked = Batch::new(Arc::new(key_schema), len, keys.iter().map(|key| key.filter(&asked).into()).collect());
        import(&source.fetch(&assemble(&asked)?).map_err(Error::Source)?)?
    };
    if records.schema() != schema {
        return Err(Error::Source("its records do not have the schema that it declares".into()));
    }
    let keys: Vec<_> = fields.iter().filter_map(|&field| records[field].values.clone()).collect();
    Ok(JoinTable::new(&records, &keys, &side.types))
}

/// Which of `keys` are values of the type `ty`.
fn can_be(keys: &Vector, ty: Type) -> Bitmap {
    let Some(range) = ty.range() else { return keys.non_null() };
    &Bitmap::test(keys.spread().flatten().in_lane(Lane::I128).numbers(), |key| range.contains(&key)) & &keys.non_null()
}
