//! Random writer settings.

use parquet::{
    basic::{Compression, Encoding, Type as Physical},
    file::properties::{EnabledStatistics, WriterProperties, WriterVersion},
};

use super::Dice;
use crate::{model::Table, parquet::Layout};

impl Dice {
    /// Settings under which each column of `table` has its own codec, encoding and page breaks.
    pub fn layout(&mut self, table: &Table) -> Layout {
        let row_groups = self.pick(&[1, 1, 2, 3, 9]);
        let usual = WriterProperties::builder().set_max_row_group_row_count(Some(table.records.len() / row_groups + 1));
        // Pages grow with the table. Fast paths are made for large files with a writer's default settings.
        let growth = table.records.len() / 1000 + 1;
        if growth > 1 && self.percent(40) {
            return Layout { properties: usual.set_compression(self.codec()).build(), page_slots: None };
        }
        let mut settings = usual
            .set_writer_version(self.pick(&[WriterVersion::PARQUET_1_0, WriterVersion::PARQUET_2_0]))
            .set_write_batch_size(self.pick(&[1, 7, 64, 1024]))
            .set_statistics_truncate_length(Some(self.pick(&[2, 64])))
            .set_column_index_truncate_length(Some(self.pick(&[2, 64])))
            .set_offset_index_disabled(self.percent(30));
        for column in crate::parquet::schema(&table.ty).columns() {
            let path = || column.path().clone();
            let statistics = self.pick(&[EnabledStatistics::None, EnabledStatistics::Chunk, EnabledStatistics::Page]);
            settings = settings
                .set_column_compression(path(), self.codec())
                .set_column_encoding(path(), self.pick(encodings(column.physical_type())))
                .set_column_dictionary_enabled(path(), self.percent(55))
                .set_column_dictionary_page_size_limit(path(), self.pick(&[40, 1 << 20, 1 << 20]) * growth)
                .set_column_data_page_row_count_limit(path(), self.pick(&[3, 20, 70, 20_000]) * growth)
                .set_column_statistics_enabled(path(), statistics);
            if self.percent(15) {
                settings = settings.set_column_bloom_filter_max_ndv(path(), 100);
            }
        }
        Layout {
            properties: settings.build(),
            page_slots: self.percent(20).then(|| self.pick(&[1, 5, 64, 100]) * growth),
        }
    }

    /// Mostly the cheap codecs, since the others take long to start on each tiny page.
    fn codec(&mut self) -> Compression {
        match self.range(0..=39) {
            0 => Compression::BROTLI(Default::default()),
            1 => Compression::GZIP(Default::default()),
            2..=3 => Compression::ZSTD(Default::default()),
            4 => Compression::LZ4,
            5..=6 => Compression::LZ4_RAW,
            7..=16 => Compression::SNAPPY,
            _ => Compression::UNCOMPRESSED,
        }
    }
}

/// The encodings that a column may have, or fall back on when its dictionary is full.
fn encodings(physical: Physical) -> &'static [Encoding] {
    use Encoding::*;
    match physical {
        Physical::BOOLEAN => &[PLAIN, RLE],
        Physical::INT32 | Physical::INT64 => &[PLAIN, DELTA_BINARY_PACKED, BYTE_STREAM_SPLIT],
        Physical::FLOAT | Physical::DOUBLE => &[PLAIN, BYTE_STREAM_SPLIT],
        Physical::BYTE_ARRAY => &[PLAIN, DELTA_LENGTH_BYTE_ARRAY, DELTA_BYTE_ARRAY],
        Physical::FIXED_LEN_BYTE_ARRAY => &[PLAIN, DELTA_BYTE_ARRAY, BYTE_STREAM_SPLIT],
        Physical::INT96 => &[PLAIN],
    }
}
