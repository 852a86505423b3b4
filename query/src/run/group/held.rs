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
