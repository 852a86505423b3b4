//! Cutting batches smaller, for programs that multiply records or elements.

use std::sync::Arc;

use striate_expr::Schema;
use striate_kernel::{Batch, Column};
use striate_scan::Want;

use super::{reader::Reader, registers::Datum};
use crate::Result;

/// An input whose batches are read whole, so that they can be given again in smaller pieces.
pub struct Pieces {
    schema: Arc<Schema>,
    wants: Vec<Want>,
    /// The length of a batch that is being read, and the wants read so far. Reading may stop for bytes.
    reading: Option<(usize, Vec<Datum>)>,
    /// The records not yet done with.
    rest: Option<Batch>,
    /// The first of those, which are being worked on.
    current: Option<Batch>,
    /// The most records in a piece. It falls when a piece is too large, and creeps back up.
    size: usize,
}

impl Pieces {
    /// `wants` must have the lists around each of its fields.
    pub fn new(schema: Arc<Schema>, wants: Vec<Want>) -> Self {
        Self { schema, wants, reading: None, rest: None, current: None, size: usize::MAX }
    }

    pub fn current(&self) -> &Batch {
        self.current.as_ref().expect("a piece has been cut")
    }

    /// Moves to the next piece, if there is one, and gives its length.
    pub fn advance(&mut self, reader: &mut Reader) -> Result<Option<usize>> {
        if let Some(done) = self.current.take() {
            let rest = self.rest.take().filter(|rest| done.len() < rest.len());
            self.rest = rest.map(|rest| rest.slice(done.len()..rest.len()));
            self.size = self.size.saturating_add(self.size / 16 + 1);
        }
        if self.rest.is_none() {
            self.rest = self.read(reader)?;
        }
        self.current = self
            .rest
            .as_ref()
            .map(|rest| if rest.len() <= self.size { rest.clone() } else { rest.slice(0..self.size) });
        Ok(self.current.as_ref().map(Batch::len))
    }

    /// Makes the next piece the first part of this one, which is `excess` times too large.
    pub fn shrink(&mut self, excess: usize) {
        self.size = self.current.take().map_or(1, |piece| (piece.len() / excess.saturating_add(1)).max(1));
    }

    fn read(&mut self, reader: &mut Reader) -> Result<Option<Batch>> {
        if self.reading.is_none() {
            self.reading = reader.advance()?.map(|len| (len, Vec::new()));
        }
        let Some((_, data)) = &mut self.reading else { return Ok(None) };
        for &want in &self.wants[data.len()..] {
            data.push(reader.read(want)?);
        }
        let (len, data) = self.reading.take().expect("it was just read");
        let mut columns = vec![Column::default(); self.schema.ids().len()];
        for (datum, want) in data.into_iter().zip(&self.wants) {
            let column = &mut columns[want.field().0];
            match (datum, want) {
                (Datum::Lists(lists), _) => column.nesting = Some(lists),
                (Datum::Vector(values), Want::Values(_)) => column.values = Some(values),
                (Datum::Vector(present), _) => column.present = Some(present.check().map(|()| present.truths())?),
                _ => unreachable!("an input has only lists and vectors"),
            }
        }
        Ok(Some(Batch::new(self.schema.clone(), len, columns)))
    }
}
