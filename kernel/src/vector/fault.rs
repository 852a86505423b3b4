//! Lazy errors: slots that failed, which matter only if something consumes them.

use std::{fmt, sync::Arc};

use striate_expr::Value;

use crate::{Bitmap, Error, Result, Vector};

/// The slots that failed in one call of one function.
#[derive(Clone)]
pub(super) struct Fault {
    /// For each failed slot, where it was in that call, and NULL elsewhere. Being a vector, it moves as values do.
    origins: Vector,
    describe: Arc<dyn Fn(usize) -> String + Send + Sync>,
}

impl Fault {
    /// The fault after its slots have moved, unless none of them is left.
    pub(super) fn moved(&self, rearrange: impl Fn(&Vector) -> Vector) -> Option<Self> {
        let origins = rearrange(&self.origins);
        origins.non_null().any().then(|| Self { origins, describe: self.describe.clone() })
    }
}

impl fmt::Debug for Fault {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        f.debug_tuple("Fault").field(&self.origins.non_null()).finish()
    }
}

impl Vector {
    /// Marks the slots in `failed`. `describe` gives the message for one of them, by its place here and now.
    ///
    /// ```
    /// use striate_kernel::{Bitmap, Vector};
    ///
    /// let vector = Vector::new(vec![5, 0]).with_fault(&Bitmap::from([0, 1]), |slot| format!("slot {slot} is bad"));
    /// assert_eq!(vector.check().unwrap_err().to_string(), "slot 1 is bad");
    /// assert!(vector.gather(&[0]).check().is_ok());
    /// ```
    pub fn with_fault(mut self, failed: &Bitmap, describe: impl Fn(usize) -> String + Send + Sync + 'static) -> Self {
        assert_eq!(failed.len(), self.len());
        if failed.any() {
            let origins = Self::with_validity(failed.indices().cast::<i32>(), failed.clone());
            self.faults.push(Fault { origins, describe: Arc::new(describe) });
        }
        self
    }

    /// Adds the faults of `source`, an input with the same slots.
    pub fn with_faults_of(self, source: &Self) -> Self {
        self.with_moved_faults(source, Self::clone)
    }

    /// Adds the faults of `source`, whose slots `rearrange` turns into these.
    pub fn with_moved_faults(mut self, source: &Self, rearrange: impl Fn(&Self) -> Self) -> Self {
        self.faults.extend(source.faults.iter().filter_map(|fault| fault.moved(&rearrange)));
        self
    }

    /// The same values, with every fault forgotten.
    pub fn without_faults(mut self) -> Self {
        self.faults.clear();
        self
    }

    /// Which slots failed, if any did. Their values and validity mean nothing.
    pub fn faulty(&self) -> Option<Bitmap> {
        self.faults.iter().map(|fault| fault.origins.non_null()).reduce(|all, more| &all | &more)
    }

    /// Which slots of a boolean vector are TRUE, or failed and so might have been.
    pub fn possible_truths(&self) -> Bitmap {
        self.faulty().into_iter().fold(self.truths(), |truths, faulty| &truths | &faulty)
    }

    /// Consumes every slot: fails if any of them did.
    pub fn check(&self) -> Result<()> {
        let Some(fault) = self.faults.first() else { return Ok(()) };
        let Value::Exact(origin) = fault.origins.packed().value(0) else { unreachable!("origins are integers") };
        Err(Error::Value((fault.describe)(origin as u32 as usize)))
    }
}
