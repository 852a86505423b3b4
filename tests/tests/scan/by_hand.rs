//! Files of one column, built a page at a time, for shapes that the `parquet` crate does not write.

use std::sync::Arc;

use bytes::Bytes;
use parquet::{
    basic::{CompressionCodec, Encoding},
    column::writer::ColumnCloseResult,
    file::{
        metadata::{ColumnChunkMetaData, OffsetIndexBuilder},
        writer::SerializedFileWriter,
    },
    schema::{parser::parse_message_type, types::SchemaDescriptor},
};

/// A page, with the `i32` fields of its header in order.
#[derive(Clone)]
pub struct Page {
    kind: i32,
    fields: Vec<i32>,
    pub body: Vec<u8>,
    pub plain_len: i32,
    pub checksum: Option<u32>,
    /// The records that the offset index says start in it.
    pub rows: i64,
}

impl Page {
    fn new(kind: i32, fields: Vec<i32>, body: Vec<u8>) -> Self {
        Self { kind, rows: fields[0].into(), fields, plain_len: body.len() as i32, body, checksum: None }
    }

    pub fn v1(slots: i32, encoding: Encoding, parts: &[&[u8]]) -> Self {
        Self::new(0, vec![slots, encoding as i32, Encoding::RLE as i32, Encoding::RLE as i32], parts.concat())
    }

    /// The same page, with its levels declared as BIT_PACKED.
    pub fn bit_packed(mut self) -> Self {
        self.fields[2..].fill(4);
        self
    }

    /// A V2 page of a leaf that is in no list.
    pub fn v2(slots: i32, nulls: i32, definition: &[u8], values: &[u8]) -> Self {
        Self::new(
            3,
            vec![slots, nulls, slots, Encoding::PLAIN as i32, definition.len() as i32, 0],
            [definition, values].concat(),
        )
    }

    pub fn dictionary(entries: i32, body: &[u8]) -> Self {
        Self::new(2, vec![entries, Encoding::PLAIN as i32], body.into())
    }

    /// The same page, with `body` as the compressed form of its own.
    pub fn stored_as(self, body: Vec<u8>) -> Self {
        Self { body, ..self }
    }

    fn write(&self, out: &mut Vec<u8>) {
        let mut outer = vec![self.kind, self.plain_len, self.body.len() as i32];
        outer.extend(self.checksum.map(|checksum| checksum as i32));
        write_fields(&outer, out);
        let id = [5, 6, 7, 8][self.kind as usize];
        out.push((id - outer.len() as u8) << 4 | 12);
        write_fields(&self.fields, out);
        out.extend([0, 0].iter().chain(&self.body));
    }
}

/// Thrift's compact form of `i32` fields with consecutive ids.
fn write_fields(fields: &[i32], out: &mut Vec<u8>) {
    for field in fields {
        out.push(0x15);
        let mut zigzag = ((field << 1) ^ (field >> 31)) as u32;
        while zigzag >= 0x80 {
            out.push(zigzag as u8 | 0x80);
            zigzag >>= 7;
        }
        out.push(zigzag as u8);
    }
}

/// V1 levels: their length, then a run for each.
pub fn levels(levels: &[u8]) -> Vec<u8> {
    (2 * levels.len() as u32).to_le_bytes().into_iter().chain(levels.iter().flat_map(|&level| [2, level])).collect()
}

pub fn ints(values: &[i32]) -> Vec<u8> {
    values.iter().flat_map(|value| value.to_le_bytes()).collect()
}

/// An uncompressed file whose one field is declared so.
pub fn file(field: &str, records: u64, pages: &[Page]) -> Bytes {
    file_with(field, records, pages, CompressionCodec::UNCOMPRESSED, |_| {})
}

/// A file whose column's metadata is as `adjust` leaves it. If `field` has several leaves, each gets these pages.
pub fn file_with(
    field: &str,
    records: u64,
    pages: &[Page],
    codec: CompressionCodec,
    adjust: impl Fn(&mut ColumnCloseResult),
) -> Bytes {
    let root = Arc::new(parse_message_type(&format!("message m {{ {field} }}")).unwrap());
    let mut writer = SerializedFileWriter::new(Vec::new(), root.clone(), Default::default()).unwrap();
    let mut group = writer.next_row_group().unwrap();
    for column in SchemaDescriptor::new(root).columns() {
        let (mut chunk, mut offsets, mut slots) = (Vec::new(), OffsetIndexBuilder::new(), 0);
        for page in pages {
            let start = chunk.len();
            page.write(&mut chunk);
            if page.kind != 2 {
                offsets.append_offset_and_size(start as i64, (chunk.len() - start) as i32);
                offsets.append_row_count(page.rows);
                slots += i64::from(page.fields[0]);
            }
        }
        let metadata = ColumnChunkMetaData::builder(column.clone())
            .set_compression_codec(codec)
            .set_num_values(slots)
            .set_total_compressed_size(chunk.len() as i64);
        let mut close = ColumnCloseResult {
            bytes_written: chunk.len() as u64,
            rows_written: records,
            metadata: metadata.build().unwrap(),
            bloom_filter: None,
            column_index: None,
            offset_index: Some(offsets.build()),
        };
        adjust(&mut close);
        group.append_column(&Bytes::from(chunk), close).unwrap();
    }
    group.close().unwrap();
    writer.into_inner().unwrap().into()
}
