//! Column chunks whose pages break inside records. V1 pages may, but the `parquet` crate writes none that do.

use bytes::Bytes;
use parquet::{
    basic::{Encoding, Type as Physical},
    column::{
        page::{CompressedPage, Page, PageWriter},
        writer::ColumnCloseResult,
    },
    errors::Result,
    file::{
        metadata::ColumnChunkMetaData,
        writer::{SerializedPageWriter, TrackedWrite},
    },
    schema::types::ColumnDescPtr,
};

use super::{bytes, hybrid};
use crate::{model::Value, reference::dremel::Slot};

/// A repeated leaf's chunk, plain and uncompressed, with `page_slots` slots in each page.
pub fn chunk(column: &ColumnDescPtr, slots: &[Slot], page_slots: usize) -> Result<(Bytes, ColumnCloseResult)> {
    let mut out = TrackedWrite::new(Vec::new());
    for slots in slots.chunks(page_slots) {
        let repetitions = levels(slots.iter().map(|slot| slot.repetition), column.max_rep_level());
        let definitions = levels(slots.iter().map(|slot| slot.definition), column.max_def_level());
        let values = slots.iter().map(|slot| &slot.value).filter(|value| !value.is_null());
        let body = [repetitions, definitions, plain(values, column.physical_type())].concat();
        let size = body.len();
        let page = Page::DataPage {
            buf: body.into(),
            num_values: slots.len() as u32,
            encoding: Encoding::PLAIN,
            def_level_encoding: Encoding::RLE,
            rep_level_encoding: Encoding::RLE,
            statistics: None,
        };
        SerializedPageWriter::new(&mut out).write_page(CompressedPage::new(page, size))?;
    }

    let pages = Bytes::from(out.into_inner()?);
    let metadata = ColumnChunkMetaData::builder(column.clone())
        .set_encodings(vec![Encoding::PLAIN, Encoding::RLE])
        .set_num_values(slots.len() as i64)
        .set_total_compressed_size(pages.len() as i64)
        .set_total_uncompressed_size(pages.len() as i64)
        .build()?;
    let chunk = ColumnCloseResult {
        bytes_written: pages.len() as u64,
        rows_written: slots.iter().filter(|slot| slot.repetition == 0).count() as u64,
        metadata,
        bloom_filter: None,
        column_index: None,
        offset_index: None,
    };
    Ok((pages, chunk))
}

fn levels(levels: impl Iterator<Item = usize>, max: i16) -> Vec<u8> {
    let levels: Vec<_> = levels.map(|level| level as u32).collect();
    with_length(&hybrid::encode(&levels, max.ilog2() as u8 + 1, 8))
}

fn plain<'a>(values: impl Iterator<Item = &'a Value>, physical: Physical) -> Vec<u8> {
    match physical {
        Physical::BOOLEAN => hybrid::pack(&values.map(|value| value.is_true().into()).collect::<Vec<_>>(), 1),
        Physical::INT32 => values.flat_map(|value| (value.units() as i32).to_le_bytes()).collect(),
        Physical::INT64 => values.flat_map(|value| (value.units() as i64).to_le_bytes()).collect(),
        Physical::FLOAT => values.flat_map(|value| (value.double() as f32).to_le_bytes()).collect(),
        Physical::DOUBLE => values.flat_map(|value| value.double().to_le_bytes()).collect(),
        Physical::BYTE_ARRAY => values.flat_map(|value| with_length(bytes(value).data())).collect(),
        Physical::FIXED_LEN_BYTE_ARRAY | Physical::INT96 => {
            values.flat_map(|value| bytes(value).data().to_vec()).collect()
        }
    }
}

fn with_length(bytes: &[u8]) -> Vec<u8> {
    [&(bytes.len() as u32).to_le_bytes(), bytes].concat()
}
