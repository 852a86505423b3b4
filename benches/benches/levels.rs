//! Decodes the race's definition levels to bytes, as pyarrow wrote them, beside the `parquet` crate's `RleDecoder`.
//!
//! `cargo bench -p striate-benches --features peer --bench levels -- FOLDER`, where `FOLDER` has the race's tables.

use std::{env, error::Error, fs::File, hint::black_box, path::Path, time::Instant};

use bytes::Bytes;
use parquet::{
    column::page::Page,
    encodings::rle::RleDecoder,
    file::reader::{FileReader, SerializedFileReader},
};
use striate_kernel::{BufferMut, Hybrid, Tier};

type Result<T> = std::result::Result<T, Box<dyn Error>>;

/// Each decoder fills a buffer of this many levels again and again, as a scan does.
const BATCH: usize = 8192;
const RUNS: usize = 9;

/// The encoded definition levels of one leaf.
struct Leaf {
    width: u8,
    /// Each page's levels, and how many there are.
    pages: Vec<(Bytes, usize)>,
}

impl Leaf {
    fn read(file: &Path, path: &str) -> Result<Self> {
        let reader =
            SerializedFileReader::new(File::open(file).map_err(|error| format!("{}: {error}", file.display()))?)?;
        let columns = reader.metadata().file_metadata().schema_descr().columns();
        let column = columns.iter().position(|column| column.path().string().replace(".list.element", "") == path);
        let column = column.ok_or_else(|| format!("{} has no {path}", file.display()))?;

        let mut pages = Vec::new();
        for group in 0..reader.num_row_groups() {
            for page in reader.get_row_group(group)?.get_column_page_reader(column)? {
                match page? {
                    Page::DataPage { mut buf, num_values, .. } => {
                        let _repetition = take_levels(&mut buf);
                        pages.push((take_levels(&mut buf), num_values as usize));
                    }
                    Page::DataPageV2 { .. } => return Err("the race's tables have V1 pages".into()),
                    Page::DictionaryPage { .. } => {}
                }
            }
        }
        Ok(Self { width: columns[column].max_def_level().ilog2() as u8 + 1, pages })
    }

    fn decode_ours(&self, mut consume: impl FnMut(&[u8])) -> Result<()> {
        let mut out = BufferMut::with_capacity(BATCH);
        for (levels, count) in &self.pages {
            let mut decoder = Hybrid::new(levels.clone(), self.width)?;
            for done in (0..*count).step_by(BATCH) {
                out.set_len(0);
                decoder.read_bytes(BATCH.min(count - done), &mut out)?;
                consume(&out);
            }
        }
        Ok(())
    }

    fn decode_theirs(&self, mut consume: impl FnMut(&[u8])) -> Result<()> {
        let mut out = vec![0u8; BATCH];
        for (levels, count) in &self.pages {
            let mut decoder = RleDecoder::new(self.width);
            decoder.set_data(levels.clone())?;
            for done in (0..*count).step_by(BATCH) {
                let read = decoder.get_batch(&mut out[..BATCH.min(count - done)])?;
                consume(&out[..read]);
            }
        }
        Ok(())
    }

    /// The least time that `decode` takes for a level, in nanoseconds.
    fn time(&self, decode: impl Fn() -> Result<()>) -> Result<f64> {
        let mut best = f64::INFINITY;
        for _ in 0..RUNS {
            let start = Instant::now();
            decode()?;
            best = best.min(start.elapsed().as_secs_f64());
        }
        Ok(best * 1e9 / self.pages.iter().map(|page| page.1).sum::<usize>() as f64)
    }
}

/// Splits a stream of levels, which follows its length, off the front of a V1 page.
fn take_levels(page: &mut Bytes) -> Bytes {
    let len = bytes::Buf::get_u32_le(page);
    page.split_to(len as usize)
}

fn discard(levels: &[u8]) {
    black_box(levels);
}

fn main() -> Result<()> {
    let folder =
        env::args().nth(1).filter(|arg| !arg.starts_with("--")).ok_or("name the folder of the race's tables")?;
    // Cargo runs a benchmark in its package, but the folder is named from the root of the workspace.
    let folder = Path::new("..").join(folder);

    println!("{:12}{:>6}{:>10}{:>12}{:>12}{:>8}", "ns a level", "width", "tier", "striate", "RleDecoder", "ratio");
    for (file, path) in [("orders.parquet", "item.amount"), ("deep.parquet", "a.b.p.q.r")] {
        let leaf = Leaf::read(&folder.join(file), path)?;
        let mut expected = Vec::new();
        leaf.decode_theirs(|levels| expected.extend_from_slice(levels))?;
        let theirs = leaf.time(|| leaf.decode_theirs(discard))?;

        for tier in Tier::available() {
            let mut decoded = Vec::new();
            tier.enter(|| leaf.decode_ours(|levels| decoded.extend_from_slice(levels)))?;
            assert!(decoded == expected, "the decoders disagree on {path}");
            let ours = tier.enter(|| leaf.time(|| leaf.decode_ours(discard)))?;
            println!("{path:12}{:6}{:>10}{ours:12.3}{theirs:12.3}{:8.1}", leaf.width, tier.name(), theirs / ours);
        }
    }
    Ok(())
}
