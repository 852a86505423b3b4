//! Lazy errors: slots that failed, which matter only if something consumes them.

use std::{fmt, sync::Arc};

use striate_expr::{Lane, Value};

use crate::{Aggregator, Bitmap, Error, Result, Vector};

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

impl Aggregator {
    /// For each slot of `args` on which an accumulator would fail, the message. See [`Vector::spared`].
    pub fn causes(args: &[Vector]) -> Vector {
        let add = |all: Vector, arg| all.with_moved_faults(arg, |origins| origins.masked(&args[0].non_null()));
        let all = args[1..].iter().fold(args[0].clone(), add);
        let Some(faulty) = all.faulty() else { return Vector::nulls(Lane::Text, all.len()) };
        let causes: Vec<_> = faulty.indices().iter().map(|&slot| all.cause(slot as usize)).collect();
        Vector::from_iter(causes.iter().map(String::as_str)).expand(&faulty)
    }
}

impl Vector {
    fn cause(&self, failed: usize) -> String {
        let described = |fault: &Fault| match fault.origins.value(failed) {
            Value::Exact(origin) => Some((fault.describe)(origin as u32 as usize)),
            _ => None,
        };
        self.faults.iter().find_map(described).expect("the slot failed")
    }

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
    pub(crate) fn with_faults_of(self, source: &Self) -> Self {
        self.with_moved_faults(source, Self::clone)
    }

    /// Adds the faults of `source`, whose slots `rearrange` turns into these.
    pub(crate) fn with_moved_faults(mut self, source: &Self, rearrange: impl Fn(&Self) -> Self) -> Self {
        self.faults.extend(source.faults.iter().filter_map(|fault| fault.moved(&rearrange)));
        self
    }

    /// The same values, with every fault forgotten.
    pub fn without_faults(mut self) -> Self {
        self.faults.clear();
        self
    }

    /// The same values, with NULL in each slot that failed.
    ///
    /// ```
    /// use striate_kernel::{Aggregator, Bitmap, Vector};
    ///
    /// let vector = Vector::new(vec![5, 0]).with_fault(&Bitmap::from([0, 1]), |_| "too small".into());
    /// let (spared, causes) = (vector.spared(), Aggregator::causes(&[vector]));
    /// assert_eq!(spared, Vector::from_iter([Some(5), None]));
    /// assert_eq!(spared.with_causes(&causes).check().unwrap_err().to_string(), "too small");
    /// ```
    pub fn spared(&self) -> Self {
        self.faulty().map_or_else(|| self.clone(), |faulty| self.clone().without_faults().masked(&!&faulty))
    }

    /// Marks each slot that has a text in `causes`, which is then its message.
    pub fn with_causes(self, causes: &Self) -> Self {
        let (failed, causes) = (causes.non_null(), causes.clone());
        self.with_fault(&failed, move |slot| match causes.value(slot) {
            Value::Bytes(cause) => String::from_utf8_lossy(&cause).into(),
            other => format!("{other:?}"),
        })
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
