//! Costs from the CPU's own counters, which many virtual machines lack.

use std::io;

use perf_event::{Builder, Counter, events::Hardware};
use striate_kernel::Tier;

use crate::{Cost, Costs, Result};

const RUNS: u32 = 1000;

pub struct Counters {
    instructions: Counter,
    cycles: Counter,
}

impl Counters {
    pub fn open() -> io::Result<Self> {
        let open = |event| Builder::new().kind(event).build();
        Ok(Self { instructions: open(Hardware::INSTRUCTIONS)?, cycles: open(Hardware::CPU_CYCLES)? })
    }

    pub fn measure(mut self) -> Result<Costs> {
        let mut by_case = Vec::new();
        for (_, mut case) in striate_benches::all() {
            by_case.push([self.cost(&mut case.kernel)?, self.cost(&mut case.twin)?]);
        }
        Ok(Costs { source: format!("hardware counters, on the {} tier", Tier::current()), by_case })
    }

    fn cost(&mut self, run: &mut dyn FnMut()) -> io::Result<Cost> {
        Ok(Cost { instructions: mean(&mut self.instructions, run)?, cycles: mean(&mut self.cycles, run)? })
    }
}

fn mean(counter: &mut Counter, run: &mut dyn FnMut()) -> io::Result<f64> {
    counter.reset()?;
    counter.enable()?;
    (0..RUNS).for_each(|_| run());
    counter.disable()?;
    Ok(counter.read()? as f64 / f64::from(RUNS))
}
