//! States that wait to be merged.

use std::sync::Arc;

use super::{Shape, States};
use crate::{Error, Result, Spilled, run::Driver};

/// Clones share the states.
#[derive(Clone)]
pub enum Held {
    InMemory(States),
    Spilled(Arc<Spilled>),
}

impl Held {
    /// Holds `states` in memory, unless that is short.
    pub fn new(states: States, driver: &Driver) -> Result<Self> {
        let mut held = Self::InMemory(states);
        if driver.budget.is_short() {
            held.spill(driver)?;
        }
        Ok(held)
    }

    /// Its rows in memory, and what holding a piece costs however small it is.
    pub fn weight(&self) -> usize {
        const OVERHEAD: usize = 256;
        if let Self::InMemory(states) = self { states.rows() + OVERHEAD } else { 0 }
    }

    pub fn spill(&mut self, driver: &Driver) -> Result<()> {
        if let Self::InMemory(states) = self {
            driver.watch.check()?;
            *self = Self::Spilled(Arc::new(driver.options.spill.keep(states.to_arrow()?).map_err(Error::Spill)?));
        }
        Ok(())
    }

    pub fn load(self, shape: &Shape) -> Result<States> {
        match self {
            Self::InMemory(states) => Ok(states),
            Self::Spilled(fetch) => States::from_arrow(&fetch().map_err(Error::Spill)?, shape),
        }
    }
}
