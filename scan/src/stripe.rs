//! Dremel's columns: from a batch to levels and values, and back.

use std::sync::Arc;

use striate_expr::{FieldId, Kind, Schema};
use striate_kernel::{Batch, Bitmap, Buffer, BufferMut, Column, Flat, LeafScopes, Levels, Nesting, Values, Vector};

use crate::{Error, MaxLevels, Result};

/// One leaf of some records, as Parquet would store it.
///
/// ```
/// use std::sync::Arc;
/// use arrow_array::{ListArray, RecordBatch, types::Int32Type};
/// use striate_kernel::FieldId;
/// use striate_scan::{Stripe, assemble, import};
///
/// let lists = ListArray::from_iter_primitive::<Int32Type, _, _>([Some(vec![Some(7), None]), Some(vec![]), None]);
/// let records = RecordBatch::try_from_iter([("x", Arc::new(lists) as _)])?;
/// let batch = import(&records)?;
///
/// let stripe = Stripe::of(&batch, FieldId(1))?;
/// assert_eq!((&*stripe.repetition, &*stripe.definition), (&[0, 1, 0, 0][..], &[3, 2, 1, 0][..]));
/// assert_eq!(assemble(&Stripe::join(batch.schema().clone(), &[stripe])?)?, records);
/// # Ok::<(), striate_scan::Error>(())
/// ```
#[derive(Clone, Debug)]
pub struct Stripe {
    /// For each slot, the depth of the list that it continues, or zero if it starts a record.
    pub repetition: Buffer<u8>,
    /// For each slot, how many of the nullable fields on the leaf's path are not null, and of its lists not empty.
    pub definition: Buffer<u8>,
    /// The values that are not null.
    pub values: Values,
}

impl Stripe {
    /// Stripes one leaf of `batch`, from the record inwards.
    pub fn of(batch: &Batch, leaf: FieldId) -> Result<Self> {
        let schema = batch.schema();
        max_levels(schema, leaf)?;
        let (mut repetition, mut definition) = (BufferMut::filled(0, batch.len()), BufferMut::filled(0, batch.len()));
        // Which slots are an occurrence of the scope reached so far. The others stand for a list with no elements.
        let mut occurs = Bitmap::filled(true, batch.len());
        let mut depth = 0;
        for &field in schema.ancestry(leaf).collect::<Vec<_>>().iter().rev() {
            if schema[field].nullable {
                raise(&mut definition, &batch.present(field).expand(&occurs));
            }
            let Some(nesting) = &batch[field].nesting else { continue };
            let filled = nesting.filled().expand(&occurs);
            raise(&mut definition, &filled);

            // A slot becomes one for each element of its list, or else stays as it is.
            let lengths = Flat::I32(nesting.lengths().cast()).expand(&occurs);
            let slots = Nesting::from_lengths(lengths.numbers::<i32>().iter().map(|&len| len.max(1) as usize));
            let (starts, origins) = (slots.starts().indices(), slots.parent_indices());
            depth += 1;
            let mut grown = BufferMut::filled(depth, slots.elements());
            starts.iter().zip(repetition.iter()).for_each(|(&start, &level)| grown[start as usize] = level);
            repetition = grown;
            definition = BufferMut::from_values(origins.iter().map(|&origin| definition[origin as usize]));
            occurs = slots.down(&filled);
        }
        let values = batch[leaf].values.as_ref().expect("the leaf's values are in the batch").packed();
        Ok(Self { repetition: repetition.freeze(), definition: definition.freeze(), values })
    }

    /// The records whose leaves have these stripes: one for each leaf of `schema`, in order.
    pub fn join(schema: Arc<Schema>, stripes: &[Self]) -> Result<Batch> {
        let leaves: Vec<_> = schema.ids().filter(|&id| matches!(schema[id].kind, Kind::Leaf(_))).collect();
        assert_eq!(leaves.len(), stripes.len(), "a stripe for each leaf");
        let (mut columns, mut records) = (vec![Column::default(); schema.ids().len()], None);
        for (leaf, stripe) in leaves.into_iter().zip(stripes) {
            let mismatch = || Error::Invalid(format!("the stripe of {} does not fit", schema.path(leaf)));
            let (max_repetition, max_definition) = max_levels(&schema, leaf)?;
            let repetition = Levels::from_bytes(&stripe.repetition, max_repetition)?;
            let definition = Levels::from_bytes(&stripe.definition, max_definition)?;
            if repetition.len() != definition.len()
                || definition.at_least(max_definition).count_ones() != stripe.values.len()
            {
                return Err(mismatch());
            }
            let scopes = LeafScopes::new(&repetition, &definition, &MaxLevels::of_elements(&schema, leaf))?;
            if *records.get_or_insert(scopes.opens(0).count_ones()) != scopes.opens(0).count_ones() {
                return Err(mismatch());
            }
            for field in schema.ancestry(leaf) {
                let (levels, column) = (MaxLevels::of(&schema, field), &mut columns[field.0]);
                let present = definition.at_least(levels.definition as u8).compress(scopes.opens(levels.repetition));
                let nesting = schema[field].repeats().then(|| scopes.nesting(levels.repetition + 1));
                match &column.present {
                    _ if field == leaf => column.values = Some(Vector::with_validity(stripe.values.clone(), present)),
                    None => *column = Column { values: None, present: Some(present), nesting },
                    Some(known) if *known == present && column.nesting == nesting => {}
                    Some(_) => return Err(mismatch()),
                }
            }
        }
        Ok(Batch::new(schema, records.unwrap_or(0), columns))
    }
}

fn max_levels(schema: &Schema, leaf: FieldId) -> Result<(u8, u8)> {
    let levels = MaxLevels::of(schema, leaf);
    let definition = u8::try_from(levels.definition).map_err(|_| Error::Unsupported("a level above 255".into()))?;
    Ok((levels.repetition as u8, definition))
}

/// Adds one to the levels of `slots`.
fn raise(levels: &mut [u8], slots: &Bitmap) {
    for (levels, word) in levels.chunks_mut(64).zip(slots.words().iter()) {
        levels.iter_mut().enumerate().for_each(|(bit, level)| *level += (word >> bit & 1) as u8);
    }
}
