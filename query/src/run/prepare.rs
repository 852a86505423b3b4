//! What is done once before a program runs: the build sides of its joins.

use std::sync::Arc;

use striate_kernel::{Batch, JoinTable, Vector};
use striate_scan::Want;

use super::{
    Driver,
    join::{self, no_records},
    program::{Instruction, Program},
    records::{concat, keyed_records, keyed_size},
};
use crate::{
    Result,
    plan::{Bounded, BuildSide, Input, Step},
};

/// What the hash table takes for each key, besides the key.
const BUCKET_BYTES: usize = 16;

/// Runs the build side, and gives its records and their keys.
pub fn run_side(side: &BuildSide, wants: &[Want], driver: &Driver) -> Result<(Batch, Vec<Vector>)> {
    let (mut parts, mut bytes) = (Vec::new(), 0);
    for part in keyed_records(&side.relation, wants, &side.keys, driver) {
        let part = parts.push_mut(part?);
        bytes += keyed_size(part) + part.0.len() * BUCKET_BYTES;
        driver.budget.require(bytes, "the build side of a join or of IN")?;
    }
    let (records, keys) = if parts.is_empty() {
        (no_records(side.relation.schema()), side.types.iter().map(|ty| Vector::nulls(ty.lane(), 0)).collect())
    } else {
        concat(parts)
    };
    keys.iter().try_for_each(Vector::check)?;
    Ok((records, keys))
}

impl Program {
    /// [Binds](Self::bind) it, and runs the build side of each join.
    pub fn prepare(self, driver: &Driver) -> Result<Arc<Self>> {
        self.prepare_with(driver, |side, wants| run_side(side, wants, driver))
    }

    /// The same, given a way to get the records and keys of each build side in turn.
    pub fn prepare_with(
        mut self,
        driver: &Driver,
        mut records_of: impl FnMut(&BuildSide, &[Want]) -> Result<(Batch, Vec<Vector>)>,
    ) -> Result<Arc<Self>> {
        self = self.bind(&driver.bindings);
        if let Input::Table(table) = &self.input {
            driver.watch.expect(table.tablets());
        }
        for Instruction { id, step, .. } in &self.instructions {
            if let Step::Build(side) = step {
                let (records, keys) = records_of(side, &self.wants_of_side(*id))?;
                let table = JoinTable::new(&records, &keys, &side.types);
                for Bounded { key, place, .. } in self.bounded.iter().filter(|bounded| bounded.table == *id) {
                    self.request.filter.extend(join::among(key.clone(), &keys[*place], side.types[*place]));
                    self.request.sieves.extend(join::sieve(key, &keys, &table));
                }
                self.tables.insert(*id, table);
            }
        }
        Ok(Arc::new(self))
    }
}
