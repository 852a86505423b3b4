//! Finds the records of a row group that cannot meet a filter, without decoding any.
//!
//! Metadata only ever spares work, so any that is missing or cannot be read is passed over.

mod bloom;
mod condition;
mod evidence;
mod rows;
mod set;
mod sieve;
mod summary;
mod zone;

use std::ops::Range;

use striate_expr::FieldId;

pub(crate) use self::rows::Rows;
use self::{
    condition::{Outcome, Test},
    evidence::Evidence,
};
pub use self::{sieve::Sieve, summary::Summary};
use crate::{
    ParquetFile, Request, Stop,
    page::{Pages, Window},
};

/// Which kinds of metadata a scan may skip records by. The answers are the same with any of them.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Skipping {
    /// The footer's bounds and counts, for row groups.
    pub statistics: bool,
    /// Bloom filters, for row groups.
    pub bloom_filters: bool,
    /// Dictionaries, for row groups.
    pub dictionaries: bool,
    /// Column and offset indexes, for pages.
    pub page_indexes: bool,
}

impl Skipping {
    /// Every kind.
    pub const ALL: Self = Self { statistics: true, bloom_filters: true, dictionaries: true, page_indexes: true };
    /// Every record is read.
    pub const NONE: Self = Self { statistics: false, bloom_filters: false, dictionaries: false, page_indexes: false };
}

#[derive(Clone, Copy)]
enum Step {
    BloomFilter,
    PageIndex,
    Dictionary,
}

/// The search for the records that may pass. It resumes after it stops for bytes.
pub(crate) struct Skipper {
    test: Test,
    evidence: Evidence,
    /// The steps still to take, each for one atom, from the dearest to the cheapest.
    steps: Vec<(Step, usize)>,
    uses_page_indexes: bool,
    /// The records to choose among.
    among: Range<u64>,
}

impl Skipper {
    pub fn new(file: &ParquetFile, index: usize, request: &Request) -> Self {
        let (skipping, among) = (request.skipping, request.rows.clone().unwrap_or(0..u64::MAX));
        let mut test = Test::all(&request.filter, Outcome::TRUE, file.records(index));
        request.sieves.iter().for_each(|sieve| test.require(sieve));
        if skipping.statistics {
            test.apply_statistics(file, index);
        }
        let kinds = [
            (skipping.dictionaries, Step::Dictionary),
            (skipping.page_indexes, Step::PageIndex),
            (skipping.bloom_filters, Step::BloomFilter),
        ];
        let allowed = kinds.into_iter().filter(|&(allowed, _)| allowed);
        let steps = allowed.flat_map(|(_, step)| (0..test.atoms.len()).map(move |atom| (step, atom))).collect();
        Self {
            test,
            evidence: Evidence::new(file.clone(), index),
            steps,
            uses_page_indexes: skipping.page_indexes,
            among,
        }
    }

    fn candidates(&self) -> Rows {
        self.test.rows().intersection([self.among.clone()].into_iter().collect())
    }

    /// The records that may pass. If they are few, the `leaves` that will be read learn where their pages start.
    pub fn rows(&mut self, leaves: &mut [(FieldId, &mut Pages)], supplied: &Window) -> Result<Rows, Stop> {
        let mut rows = self.candidates();
        while let Some(&(step, atom)) = self.steps.last().filter(|_| !rows.is_empty()) {
            let (atom, evidence) = (&mut self.test.atoms[atom], &mut self.evidence);
            let passing = match step {
                _ if atom.rows.is_empty() => None,
                Step::BloomFilter => evidence.bloom_filter_rules_out(atom, supplied)?.then(Rows::default),
                Step::PageIndex => evidence.passing_pages(atom, supplied)?,
                // Only a dictionary that would be read in any case is worth a look.
                Step::Dictionary => match leaves.iter_mut().find(|(leaf, _)| *leaf == atom.leaf) {
                    Some((_, pages)) => evidence.dictionary_rules_out(atom, pages, supplied)?.then(Rows::default),
                    None => None,
                },
            };
            self.steps.pop();
            if let Some(passing) = passing {
                atom.rows = passing;
                rows = self.candidates();
            }
        }

        // To jump between pages, each repeated leaf must decode repetition levels of its own.
        let is_sparse = self.uses_page_indexes && rows.count() <= self.evidence.records() / 2;
        if !rows.is_empty() && (is_sparse || self.among.start > 0 || self.among.end < self.evidence.records()) {
            for (leaf, pages) in leaves {
                pages.starts = self.evidence.page_starts(*leaf, supplied)?;
            }
        }
        Ok(rows)
    }
}
