//! Operands that are compiled before use: substrings, regular expressions and date formats.

use std::{
    any::Any,
    cell::{RefCell, RefMut},
    sync::Arc,
};

use foldhash::HashMap;

use crate::Texts;

/// The most that one call site keeps, should its patterns come from a column.
const KEPT: usize = 256;

/// Something that is made from a text.
pub(super) trait Pattern: Sized + Send + Sync + 'static {
    /// Fails with the reason.
    fn compile(source: &[u8]) -> Result<Self, String>;
}

/// What one call site has compiled.
#[derive(Default)]
pub(super) struct PatternCache(RefCell<Compiled>);

#[derive(Default)]
struct Compiled {
    by_source: HashMap<Box<[u8]>, Option<Arc<dyn Any + Send + Sync>>>,
    /// Why each bad pattern is bad.
    complaints: Arc<HashMap<Box<[u8]>, String>>,
}

impl PatternCache {
    pub fn open<'a, P: Pattern>(&'a self, sources: &'a Texts) -> Patterns<'a, P> {
        let mut compiled = self.0.borrow_mut();
        if compiled.complaints.len() > KEPT {
            *compiled = Compiled::default();
        }
        let current = (sources.len() == 1).then(|| compiled.get(sources.get(0))).flatten();
        Patterns { sources: (sources.len() > 1).then_some(sources), current, compiled }
    }

    /// Why each bad pattern so far is bad.
    pub fn complaints(&self) -> Arc<HashMap<Box<[u8]>, String>> {
        self.0.borrow().complaints.clone()
    }
}

impl Compiled {
    fn get<P: Pattern>(&mut self, source: &[u8]) -> Option<Arc<P>> {
        if !self.by_source.contains_key(source) {
            if self.by_source.len() == KEPT {
                self.by_source.clear();
            }
            let pattern =
                P::compile(source).map_err(|why| Arc::make_mut(&mut self.complaints).insert(source.into(), why));
            self.by_source.insert(source.into(), pattern.ok().map(|pattern| Arc::new(pattern) as _));
        }
        self.by_source[source].clone()?.downcast().ok()
    }
}

/// The pattern for each slot of one run.
pub(super) struct Patterns<'a, P> {
    /// Absent if one pattern serves every slot.
    sources: Option<&'a Texts>,
    current: Option<Arc<P>>,
    compiled: RefMut<'a, Compiled>,
}

impl<P: Pattern> Patterns<'_, P> {
    /// The slot's pattern, unless it is bad.
    #[inline(always)]
    pub fn get(&mut self, slot: usize) -> Option<&P> {
        if let Some(sources) = self.sources {
            self.current = self.compiled.get(sources.get(slot));
        }
        self.current.as_deref()
    }
}
