//! Arrow's nested arrays as a batch: offsets and null buffers become masks.

use std::{collections::HashMap, ops::Range, sync::Arc};

use arrow_array::{
    Array, ArrayRef, GenericListViewArray, OffsetSizeTrait, RecordBatch, UInt32Array, UInt64Array, cast::AsArray,
    downcast_run_array,
};
use arrow_buffer::{ArrowNativeType, NullBuffer};
use arrow_schema::DataType;
use arrow_select::take::take;
use bytemuck::Pod;
use striate_expr::{FieldId, Kind, Lane, Schema, Type};
use striate_kernel::{Batch, Bitmap, Buffer, Coded, Column, Flat, Nesting, Selection, Vector};

use super::{lanes::flat, schema_from_arrow};
use crate::{Error, Result, numbers::map};

/// The records of `batch`, under its [`schema_from_arrow`]. Values share their memory wherever a lane has their layout.
pub fn import(batch: &RecordBatch) -> Result<Batch> {
    let schema = Arc::new(schema_from_arrow(batch.schema_ref()));
    Importer::new(schema.clone(), schema.ids()).import(batch)
}

/// Imports some fields of a series of record batches.
pub(super) struct Importer {
    schema: Arc<Schema>,
    /// By field.
    needed: Vec<bool>,
    /// The last dictionary of each leaf, so that batches which share one in Arrow also share it here.
    dictionaries: HashMap<FieldId, (ArrayRef, Arc<Flat>)>,
}

impl Importer {
    /// Imports `fields`, and those around them.
    pub fn new(schema: Arc<Schema>, fields: impl Iterator<Item = FieldId>) -> Self {
        let mut needed = vec![false; schema.ids().len()];
        fields.flat_map(|field| schema.ancestry(field)).for_each(|id| needed[id.0] = true);
        Self { schema, needed, dictionaries: HashMap::new() }
    }

    pub fn import(&mut self, batch: &RecordBatch) -> Result<Batch> {
        let schema = self.schema.clone();
        let mut columns = vec![Column::default(); self.needed.len()];
        for (&root, array) in schema.roots().iter().zip(batch.columns()) {
            self.field(root, array, None, &mut columns)?;
        }
        Ok(Batch::new(schema, batch.num_rows(), columns))
    }

    /// `array` has a slot for each occurrence of the field's scope, and `outer` has the nulls of the structs around it.
    fn field(
        &mut self,
        id: FieldId,
        array: &ArrayRef,
        outer: Option<&NullBuffer>,
        columns: &mut [Column],
    ) -> Result<()> {
        if !self.needed[id.0] {
            return Ok(());
        }
        let schema = self.schema.clone();
        let nulls = NullBuffer::union(outer, array.logical_nulls().as_ref());
        let present = nulls
            .as_ref()
            .map(|nulls| Bitmap::from_bytes(nulls.validity(), nulls.offset()..nulls.offset() + nulls.len()));
        let place = |error: Error| error.at(format!("column {}", schema.path(id)));
        match &schema[id].kind {
            &Kind::Leaf(ty) => columns[id.0].values = Some(self.leaf(id, ty, array, present).map_err(place)?),
            Kind::Unsupported(what) => return Err(place(Error::Unsupported(what.clone()))),
            Kind::Struct => {
                columns[id.0].present = present;
                for (&child, array) in schema[id].children.iter().zip(plain(array)?.as_struct().columns()) {
                    self.field(child, array, nulls.as_ref(), columns)?;
                }
            }
            Kind::List | Kind::Map => {
                let array = plain(array)?;
                let (nesting, elements) = match adjoining_lists(&array, present.as_ref()) {
                    Some(lists) => lists,
                    None => lists(&array, nulls.as_ref()).map_err(place)?,
                };
                columns[id.0] = Column { values: None, present, nesting: Some(nesting) };
                self.field(schema[id].children[0], &elements, None, columns)?;
            }
        }
        Ok(())
    }

    fn leaf(&mut self, id: FieldId, ty: Type, array: &ArrayRef, present: Option<Bitmap>) -> Result<Vector> {
        if ty == Type::Null {
            return Ok(Vector::nulls(Lane::Bool, array.len()));
        }
        let Some((entries, codes)) = coded(array) else { return Ok(Vector::with_validity(flat(array, ty)?, present)) };
        let dictionary = match self.dictionaries.get(&id) {
            Some((known, dictionary)) if known.to_data().ptr_eq(&entries.to_data()) => dictionary.clone(),
            _ => Arc::new(flat(&plain(&entries)?, ty)?.narrowed()),
        };
        self.dictionaries.insert(id, (entries, dictionary.clone()));
        let codes = present.clone().map_or(Selection::All, Selection::new).filter(&codes);
        Ok(Vector::with_validity(Coded::new(codes, dictionary)?, present))
    }
}

/// The entries of a dictionary or run-end encoded array, and each slot's place among them, which for a null is any.
fn coded(array: &ArrayRef) -> Option<(ArrayRef, Buffer<u32>)> {
    if let Some(array) = array.as_any_dictionary_opt() {
        let codes = if array.values().is_empty() { vec![0; array.len()] } else { array.normalized_keys() };
        return Some((array.values().clone(), codes.into_iter().map(|code| code as u32).collect()));
    }
    let array = array.as_ref();
    downcast_run_array!(
        array => Some((array.values().clone(), (0..array.len()).map(|slot| array.get_physical_index(slot) as u32).collect())),
        _ => None,
    )
}

/// The same values with no dictionary and no runs.
fn plain(array: &ArrayRef) -> Result<ArrayRef> {
    let Some((entries, codes)) = coded(array) else { return Ok(array.clone()) };
    plain(&take(&entries, &UInt32Array::new(codes.to_vec().into(), array.logical_nulls()), None)?)
}

/// As [`lists`], straight from the offsets, in the usual case that no null list covers an element.
fn adjoining_lists(array: &ArrayRef, present: Option<&Bitmap>) -> Option<(Nesting, ArrayRef)> {
    fn nesting<O: Pod + ArrowNativeType>(offsets: &[O]) -> Option<(Nesting, usize)> {
        let (first, last) = (offsets[0].as_usize(), offsets[offsets.len() - 1].as_usize());
        i32::try_from(last - first).ok()?;
        Some((Nesting::from_offsets(&map(offsets, |offset| (offset.as_usize() - first) as u32)), first))
    }
    let ((nesting, first), elements): (_, &dyn Array) = match array.data_type() {
        DataType::List(_) => (nesting(array.as_list::<i32>().offsets())?, array.as_list::<i32>().values()),
        DataType::LargeList(_) => (nesting(array.as_list::<i64>().offsets())?, array.as_list::<i64>().values()),
        DataType::Map(..) => (nesting(array.as_map().offsets())?, array.as_map().entries()),
        _ => return None,
    };
    let elements = elements.slice(first, nesting.elements());
    present.is_none_or(|present| !nesting.filled().and_not(present).any()).then_some((nesting, elements))
}

/// The nesting of any kind of list, and the elements of those lists that are not null, in order.
fn lists(array: &ArrayRef, nulls: Option<&NullBuffer>) -> Result<(Nesting, ArrayRef)> {
    fn between<O: ArrowNativeType>(offsets: &[O]) -> Vec<Range<usize>> {
        offsets.windows(2).map(|pair| pair[0].as_usize()..pair[1].as_usize()).collect()
    }
    fn viewed<O: OffsetSizeTrait>(lists: &GenericListViewArray<O>) -> Vec<Range<usize>> {
        lists
            .offsets()
            .iter()
            .zip(lists.sizes())
            .map(|(&start, &len)| start.as_usize()..(start + len).as_usize())
            .collect()
    }
    let (elements, mut ranges) = match *array.data_type() {
        DataType::List(_) => (array.as_list::<i32>().values().clone(), between(array.as_list::<i32>().offsets())),
        DataType::LargeList(_) => (array.as_list::<i64>().values().clone(), between(array.as_list::<i64>().offsets())),
        DataType::ListView(_) => (array.as_list_view::<i32>().values().clone(), viewed::<i32>(array.as_list_view())),
        DataType::LargeListView(_) => {
            (array.as_list_view::<i64>().values().clone(), viewed::<i64>(array.as_list_view()))
        }
        DataType::FixedSizeList(_, len) => {
            let ranges = (0..array.len()).map(|slot| slot * len as usize..(slot + 1) * len as usize);
            (array.as_fixed_size_list().values().clone(), ranges.collect())
        }
        _ => (Arc::new(array.as_map().entries().clone()) as _, between(array.as_map().offsets())),
    };
    // Arrow lets a null list cover elements.
    for slot in nulls.map(|nulls| !nulls.inner()).iter().flat_map(|is_null| is_null.set_indices()) {
        ranges[slot] = 0..0;
    }
    if i32::try_from(ranges.iter().map(Range::len).sum::<usize>()).is_err() {
        return Err(Error::Unsupported("a batch with over 2^31 elements in its lists".into()));
    }
    let nesting = Nesting::from_lengths(ranges.iter().map(Range::len));

    ranges.retain(|range| !range.is_empty());
    if ranges.windows(2).all(|pair| pair[0].end == pair[1].start) {
        let elements = elements.slice(ranges.first().map_or(0, |first| first.start), nesting.elements());
        return Ok((nesting, elements));
    }
    let indices = UInt64Array::from_iter_values(ranges.into_iter().flatten().map(|index| index as u64));
    Ok((nesting, take(&elements, &indices, None)?))
}
